//! What a trace finds.

use crate::math::{ClipPoint, DVec2, DVec3, Projection, Rect, Transform, Vec2, Vec3};
use crate::pipeline::Breaks;
use crate::pipeline::viewport::SUBPIXELS;
use crate::scene::NodeId;

/// A point to follow.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PointSource {
    /// A vertex of a mesh.
    Vertex {
        /// The object.
        node: NodeId,
        /// Which of the node's parts.
        part: u32,
        /// Which of that mesh's vertices.
        index: u32,
    },
    /// Any point of the world.
    World(DVec3),
}

/// One point in every space.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PointTrace {
    /// As the mesh holds it. For a point of the world, the same as `world`.
    pub model: DVec3,
    /// The node's transform with all its ancestors'.
    pub world_from_model: Transform,
    /// In world space.
    pub world: DVec3,
    /// The inverse of the camera's pose.
    pub view_from_world: Transform,
    /// In view space.
    pub view: DVec3,
    /// With the near and far planes that this frame uses.
    pub projection: Projection,
    /// From the pipeline's one combined matrix, in `f32`.
    pub clip: ClipPoint,
    /// The pixels that NDC is stretched over.
    pub viewport: Rect,
    /// After the divide. `None` where `w` is 0, or is negative while near clipping is on.
    pub ndc: Option<DVec2>,
    /// In pixels from the picture's top left corner, before snapping.
    pub screen: Option<DVec2>,
    /// `None` if its triangles have to be clipped first: it is outside the near or far plane, or the guard band.
    pub snapped: Option<Snapped>,
    /// What was switched off while it was traced.
    pub broken: Breaks,
}

/// A vertex as the rasterizer has it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Snapped {
    /// In 256ths of a pixel from the picture's top left corner.
    pub subpixel: [i64; 2],
    /// What the depth buffer holds: 1/w, or -z for an orthographic camera. Greater is nearer.
    pub stored_depth: f32,
}

/// A triangle on the sub-pixel grid: a whole one, or a piece of a clipped one.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SnappedTriangle {
    /// In the order of the mesh's corners, or of the clipped polygon's.
    pub corners: [Snapped; 3],
    /// Whether the top-left fill rule applies. Without it, no edge includes the samples that lie exactly on it.
    pub fill_rule: bool,
}

/// The function `a * (x - start[0]) + b * (y - start[1])` of a position in sub-pixels. It is positive inside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Edge {
    /// Its change per sub-pixel to the right.
    pub a: i64,
    /// Its change per sub-pixel down.
    pub b: i64,
    /// The corner that it starts at.
    pub start: [i64; 2],
    /// Whether a sample where the function is exactly 0 is inside.
    pub inclusive: bool,
}

impl Edge {
    /// Its value at a position in sub-pixels.
    pub fn at(&self, [x, y]: [i64; 2]) -> i64 {
        let term = |slope: i64, position: i64, start: i64| {
            slope.saturating_mul(position.saturating_sub(start))
        };
        term(self.a, x, self.start[0]).saturating_add(term(self.b, y, self.start[1]))
    }

    /// Whether it is a top or left edge, which the fill rule makes inclusive.
    pub fn is_top_left(&self) -> bool {
        self.a > 0 || self.a == 0 && self.b > 0
    }
}

impl SnappedTriangle {
    /// Twice its area in square sub-pixels; positive if it runs clockwise on screen.
    pub fn double_area(&self) -> i64 {
        let [a, b, c] = self.corners.map(|corner| corner.subpixel);
        (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
    }

    /// Edge `i` lies opposite corner `i`, so its value over the sum of all three is that corner's screen barycentric.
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

    /// Whether it covers a position in sub-pixels.
    pub fn covers(&self, position: [i64; 2]) -> bool {
        self.edges()
            .iter()
            .all(|edge| edge.at(position) > 0 || edge.at(position) == 0 && edge.inclusive)
    }
}

/// Names a triangle of the scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TriangleRef {
    /// The object.
    pub node: NodeId,
    /// Which of the node's parts; `None` for its particles.
    pub part: Option<u32>,
    /// Its number in the mesh. Line, point or particle `n` is drawn as triangles `2n` and `2n + 1`.
    pub triangle: u32,
}

/// One triangle's way to the rasterizer.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TriangleTrace {
    /// Which it is.
    pub triangle: TriangleRef,
    /// Its corners' numbers in the mesh.
    pub vertices: [u32; 3],
    /// Its corners.
    pub corners: [PointTrace; 3],
    /// Whether it crosses the near plane, the far plane or the guard band.
    pub was_clipped: bool,
    /// What clipping leaves of it. Empty if nothing.
    pub polygon: Vec<ClipPoint>,
    /// That polygon as the rasterizer gets it.
    pub pieces: Vec<SnappedTriangle>,
    /// Whether its front is towards the eye.
    pub front_facing: bool,
    /// Whether it is dropped for the way that it faces.
    pub culled: bool,
}

/// What became of a triangle at one sample.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fate {
    /// The sample is outside its edges.
    Missed,
    /// The sample is exactly on an edge, and is not covered only because the fill rule is switched off.
    OnEdge,
    /// It was dropped for the way that it faces.
    Culled,
    /// This part of it is outside the near or far plane.
    Clipped,
    /// Its opacity is under its material's cutoff.
    FailedAlphaTest,
    /// A nearer opaque triangle is there.
    LostDepthTest {
        /// The winner's place in [`PixelTrace::fragments`].
        to: usize,
    },
    /// The depth test is switched off, and an opaque triangle that comes later in the scene is there.
    Overwritten {
        /// The winner's place in [`PixelTrace::fragments`].
        by: usize,
    },
    /// It is the nearest opaque triangle or, without the depth test, the last one.
    Won,
    /// It is translucent, and was blended in.
    Blended,
}

/// One triangle over a pixel. Attributes are those at the pixel's centre, where shading happens.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FragmentTrace {
    /// Which it is.
    pub triangle: TriangleRef,
    /// By sample.
    pub fates: Vec<Fate>,
    /// By sample, its depth as the depth buffer would hold it; NaN where it misses, or if the depth test is switched off.
    pub stored_depths: Vec<f32>,
    /// The triangle, or the piece of it that is over the pixel.
    pub snapped: SnappedTriangle,
    /// Whether `snapped` is a piece.
    pub was_clipped: bool,
    /// Whether its front is towards the eye.
    pub front_facing: bool,
    /// The shares of the corners of `snapped`, by area on screen.
    pub screen_barycentrics: [f64; 3],
    /// The weights of the whole triangle's vertices that shading used: perspective-correct, unless that is switched off.
    pub barycentrics: [f32; 3],
    /// View-space z in metres, interpolated with `barycentrics`.
    pub depth: f32,
    /// The surface's true view-space z. It differs from `depth` only without perspective correction.
    pub view_z: f32,
    /// The base map's coordinates or, without one, the mesh's first.
    pub uv: Vec2,
    /// The base map's mip level. The fraction is the share of the next level.
    pub mip_level: Option<f32>,
    /// The base colour and opacity, with maps and vertex colours, in linear light.
    pub base: [f32; 4],
    /// The normal that it was lit with, in view space; `None` if it is unlit.
    pub normal: Option<Vec3>,
    /// What it has from ambient light; if it is unlit, its base colour.
    pub ambient: Vec3,
    /// What it gives off.
    pub emitted: Vec3,
    /// What it reflects of each lamp.
    pub lights: Vec<LightContribution>,
    /// The sum, clamped, with premultiplied alpha.
    pub colour: [f32; 4],
}

/// What one lamp gives to a fragment.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LightContribution {
    /// The light's node; `None` for the studio's key, fill and rim lamps, which come in that order.
    pub node: Option<NodeId>,
    /// Of length 1, in view space.
    pub to_light: Vec3,
    /// What arrives, after distance, cone and shadow.
    pub arriving: Vec3,
    /// What goes on to the eye.
    pub reflected: Vec3,
}

/// One fragment laid over a sample.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BlendStep {
    /// Its place in [`PixelTrace::fragments`].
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
    /// The nearest opaque triangle's place in [`PixelTrace::fragments`]; `None` where the background shows.
    pub winner: Option<usize>,
    /// The winner's colour, or the background's.
    pub start: [f32; 4],
    /// In the order of blending: back to front, unless a break changes that.
    pub blends: Vec<BlendStep>,
    /// What the tile holds for it at the end.
    pub colour: [f32; 4],
}

/// All that happened at one pixel.
///
/// Under [`Break::LinearLight`](crate::pipeline::Break::LinearLight), its `f32` colours are sRGB values, not linear light.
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
    /// The mean of the samples, in linear light with premultiplied alpha.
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
