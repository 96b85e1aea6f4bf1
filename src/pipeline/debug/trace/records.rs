//! The results of tracing a point, a triangle or a pixel through the pipeline.

use crate::math::{ClipPoint, DVec2, DVec3, Projection, Rect, Transform, Vec2, Vec3};
use crate::pipeline::Breaks;
use crate::pipeline::viewport::SUBPIXELS;
use crate::scene::NodeId;

/// A point to trace.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PointSource {
    /// A vertex of a mesh.
    Vertex {
        /// The object.
        node: NodeId,
        /// The index of the node's part.
        part: u32,
        /// The index of the vertex in that part's mesh.
        index: u32,
    },
    /// Any point in world space.
    World(DVec3),
}

/// One point in every space.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PointTrace {
    /// In model space. For a world-space point, the same as `world`.
    pub model: DVec3,
    /// The model matrix: the product of the transforms of the node and its ancestors.
    pub world_from_model: Transform,
    /// In world space.
    pub world: DVec3,
    /// The view matrix: the inverse of the camera's pose.
    pub view_from_world: Transform,
    /// In view space.
    pub view: DVec3,
    /// The projection, with the near and far planes that this frame uses.
    pub projection: Projection,
    /// In homogeneous clip space, computed in `f32` with the pipeline's combined
    /// model-view-projection matrix.
    pub clip: ClipPoint,
    /// The rectangle of pixels that NDC is mapped to.
    pub viewport: Rect,
    /// Normalized device coordinates, after the perspective divide. `None` where `w` is 0, or is
    /// negative while near clipping is on.
    pub ndc: Option<DVec2>,
    /// In pixels from the picture's top left corner, before snapping.
    pub screen: Option<DVec2>,
    /// `None` if its triangles have to be clipped first: it is outside the near or far plane, or the guard band.
    pub snapped: Option<Snapped>,
    /// What was switched off while it was traced.
    pub broken: Breaks,
}

/// A vertex in fixed-point screen space, snapped to the subpixel grid.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Snapped {
    /// In 256ths of a pixel from the picture's top left corner.
    pub subpixel: [i64; 2],
    /// What the depth buffer holds: 1/w, or -z for an orthographic camera. Greater is nearer.
    pub stored_depth: f32,
}

/// A triangle on the subpixel grid: a whole one, or a piece of a clipped one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SnappedTriangle {
    /// Its vertices, in the order of the mesh or of the clipped polygon.
    pub corners: [Snapped; 3],
    /// Whether the top-left fill rule applies. Without it, no edge includes the samples that lie exactly on it.
    pub fill_rule: bool,
}

/// The edge function `a * (x - start[0]) + b * (y - start[1])` of a position in subpixels. It is positive inside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edge {
    /// Its change per subpixel to the right.
    pub a: i64,
    /// Its change per subpixel down.
    pub b: i64,
    /// The vertex that it starts at.
    pub start: [i64; 2],
    /// Whether a sample where the function is exactly 0 is inside.
    pub inclusive: bool,
}

impl Edge {
    /// Its value at a position in subpixels.
    pub fn at(&self, [x, y]: [i64; 2]) -> i64 {
        let term = |slope: i64, position: i64, start: i64| {
            slope.saturating_mul(position.saturating_sub(start))
        };
        term(self.a, x, self.start[0]).saturating_add(term(self.b, y, self.start[1]))
    }

    /// Whether it is a top or left edge, which the fill rule makes inclusive.
    pub fn is_top_left(&self) -> bool {
        self.a > 0 || (self.a == 0 && self.b > 0)
    }
}

impl SnappedTriangle {
    /// Twice its signed area in square subpixels; positive if its winding is clockwise on screen.
    pub fn double_area(&self) -> i64 {
        let [a, b, c] = self.corners.map(|vertex| vertex.subpixel);
        (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
    }

    /// The three edge functions. Edge `i` is opposite vertex `i`, so its value divided by the sum of
    /// all three is that vertex's screen-space barycentric coordinate.
    pub fn edges(&self) -> [Edge; 3] {
        let sign = self.double_area().signum();
        std::array::from_fn(|i| {
            let [start, end] = [1, 2].map(|step| self.corners[(i + step) % 3].subpixel);
            let mut edge = Edge {
                a: sign * (start[1] - end[1]),
                b: sign * (end[0] - start[0]),
                start,
                inclusive: false,
            };
            edge.inclusive = self.fill_rule && edge.is_top_left();
            edge
        })
    }

    /// Whether it covers a position in subpixels.
    pub fn covers(&self, position: [i64; 2]) -> bool {
        self.edges()
            .iter()
            .all(|edge| edge.at(position) > 0 || (edge.at(position) == 0 && edge.inclusive))
    }
}

/// Identifies a triangle of the scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TriangleRef {
    /// The object.
    pub node: NodeId,
    /// The index of the node's part; `None` for its particles.
    pub part: Option<u32>,
    /// Its number in the mesh. Line, point or particle `n` is drawn as triangles `2n` and `2n + 1`.
    pub triangle: u32,
}

/// One triangle at each stage before rasterization.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TriangleTrace {
    /// The triangle's identity.
    pub triangle: TriangleRef,
    /// The indices of its vertices in the mesh.
    pub vertices: [u32; 3],
    /// The traces of its vertices.
    pub corners: [PointTrace; 3],
    /// Whether it crosses the near plane, the far plane or the guard band.
    pub was_clipped: bool,
    /// The clipped polygon. It is empty if the whole triangle is outside the clip volume.
    pub polygon: Vec<ClipPoint>,
    /// That polygon, triangulated and snapped to the subpixel grid.
    pub pieces: Vec<SnappedTriangle>,
    /// Whether its front is towards the eye.
    pub front_facing: bool,
    /// Whether it is removed by face culling.
    pub culled: bool,
}

/// The outcome for a triangle at one sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fate {
    /// The sample is outside its edges.
    Missed,
    /// The sample is exactly on an edge, and is not covered only because the fill rule is switched off.
    OnEdge,
    /// It was removed by face culling.
    Culled,
    /// This part of it is outside the near or far plane.
    Clipped,
    /// Its opacity is under its material's cutoff.
    FailedAlphaTest,
    /// A nearer opaque triangle is there.
    LostDepthTest {
        /// The visible fragment's index in [`PixelTrace::fragments`].
        to: usize,
    },
    /// The depth test is switched off, and an opaque triangle that comes later in the scene is there.
    Overwritten {
        /// The visible fragment's index in [`PixelTrace::fragments`].
        by: usize,
    },
    /// It is the nearest opaque triangle or, without the depth test, the last one.
    Won,
    /// It is translucent, and was blended in.
    Blended,
}

/// A fragment: one triangle at one pixel. Attributes are those at the pixel's centre, where shading happens.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FragmentTrace {
    /// The triangle's identity.
    pub triangle: TriangleRef,
    /// The outcome at each sample.
    pub fates: Vec<Fate>,
    /// By sample, its depth as the depth buffer would hold it; NaN where it misses, or if the depth test is switched off.
    pub stored_depths: Vec<f32>,
    /// The triangle, or the piece of it that is over the pixel.
    pub snapped: SnappedTriangle,
    /// Whether `snapped` is a piece.
    pub was_clipped: bool,
    /// Whether its front is towards the eye.
    pub front_facing: bool,
    /// The screen-space barycentric coordinates in `snapped`, without perspective correction.
    pub screen_barycentrics: [f64; 3],
    /// The weights of the whole triangle's vertices that shading used: perspective-correct, unless that is switched off.
    pub barycentrics: [f32; 3],
    /// View-space z in metres, interpolated with `barycentrics`.
    pub depth: f32,
    /// The surface's true view-space z. It differs from `depth` only without perspective correction.
    pub view_z: f32,
    /// The base map's texture coordinates or, without a base map, the mesh's first set.
    pub uv: Vec2,
    /// The base map's mip level. The fraction is the weight of the next level.
    pub mip_level: Option<f32>,
    /// The base colour and opacity, with maps and vertex colours, in linear light.
    pub base: [f32; 4],
    /// The normal that it was lit with, in view space; `None` if it is unlit.
    pub normal: Option<Vec3>,
    /// The ambient term or, if it is unlit, its base colour. With Gouraud shading it includes the emission.
    pub ambient: Vec3,
    /// The emissive term.
    pub emitted: Vec3,
    /// The contribution of each light.
    pub lights: Vec<LightContribution>,
    /// The weight of the fog's colour, from 0 to 1.
    pub fog: f32,
    /// The sum, fogged and clamped, with premultiplied alpha.
    pub colour: [f32; 4],
}

/// The contribution of one light to a fragment.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LightContribution {
    /// The light's node; `None` for the studio's key, fill and rim lights, which come in that order.
    pub node: Option<NodeId>,
    /// The unit vector towards the light, in view space.
    pub to_light: Vec3,
    /// The incident light, after distance attenuation, spot cone and shadow.
    pub arriving: Vec3,
    /// The light that is reflected towards the eye.
    pub reflected: Vec3,
}

/// One fragment blended over a sample.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BlendStep {
    /// Its index in [`PixelTrace::fragments`].
    pub fragment: usize,
    /// The sample's colour afterwards, in linear light with premultiplied alpha.
    pub result: [f32; 4],
}

/// One sample of a pixel.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SampleTrace {
    /// In 256ths of a pixel from the picture's top left corner.
    pub subpixel: [i64; 2],
    /// The nearest opaque triangle's index in [`PixelTrace::fragments`]; `None` where the background shows.
    pub winner: Option<usize>,
    /// If that triangle is a mirror, the colour that is seen in it. `start` includes a fraction of it.
    pub reflection: Option<[f32; 4]>,
    /// The colour before blending: that of the nearest opaque triangle, or of the skybox or the background.
    pub start: [f32; 4],
    /// In the order of blending: back to front, unless a break changes that.
    pub blends: Vec<BlendStep>,
    /// Its final colour in the colour buffer.
    pub colour: [f32; 4],
}

/// Every step of the pipeline at one pixel.
///
/// In [display space](crate::pipeline::LightingSpace::Display), its `f32` colours are sRGB values, not linear light.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PixelTrace {
    /// Its column and row.
    pub pixel: [u32; 2],
    /// Which of the views drew it; `None` if it lies in no viewport.
    pub view: Option<usize>,
    /// Every triangle over any of its samples, nearest first.
    pub fragments: Vec<FragmentTrace>,
    /// In the order of [`Samples::positions`](crate::pipeline::Samples::positions).
    pub samples: Vec<SampleTrace>,
    /// The MSAA resolve: the mean of the samples, in linear light with premultiplied alpha.
    pub resolved: [f32; 4],
    /// That mean in sRGB with straight alpha.
    pub encoded: [u8; 4],
    /// The pixel of the picture: `encoded`, with any overlay on it.
    pub rgba: [u8; 4],
}

impl PixelTrace {
    /// The pixel's centre, in 256ths of a pixel from the picture's top left corner.
    pub fn centre(&self) -> [i64; 2] {
        self.pixel
            .map(|pixel| i64::from(pixel) * i64::from(SUBPIXELS) + i64::from(SUBPIXELS / 2))
    }
}
