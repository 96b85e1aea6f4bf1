//! The pipeline on one page: every stage in textbook order, in plain scalar code.
//!
//! `cargo run --example pipeline` writes pipeline.png. Read from the top; docs/course explains each
//! step. The stages are numbered like the folders of src/pipeline, which draw the same picture fast.
//! Stage 2 (cull and bin) only saves time, so it is not here.
#![allow(
    missing_docs,
    missing_debug_implementations,
    reason = "public only for the test"
)]

#[path = "pipeline/scene.rs"]
pub mod scene;

use kawara::glam::{Affine3, DVec2, DVec3, DVec4};
use kawara::image::{Rgb, RgbImage};
use kawara::math::{Projection, Transform};
use kawara::{Camera, Colour, Mesh, Settings};
use std::f64::consts::PI;

/// The direction to the one light in world space, and its intensity.
pub const TO_LIGHT: DVec3 = DVec3::new(-0.48, 0.64, -0.6);
pub const LIGHT: f64 = 2.4;
/// Screen positions are integers, in 1/256 of a pixel.
const SUBPIXELS: i64 = 256;
/// The sides of the clip volume are this many pixels from the centre of the picture.
const GUARD_BAND: f64 = 16_100.0;

/// A triangle mesh with normals and texture coordinates, its model matrix and its material.
pub struct Object {
    pub mesh: Mesh,
    pub world_from_model: Transform,
    /// The object is translucent if alpha is below 1.
    pub colour: Colour,
    pub texture: Option<RgbImage>,
}

/// A position in homogeneous clip space, with its attributes.
#[derive(Clone, Copy)]
struct Vertex {
    clip: DVec4,
    normal: DVec3,
    uv: DVec2,
}

/// A vertex after the viewport transform.
#[derive(Clone, Copy)]
struct ScreenVertex {
    xy: [i64; 2],
    depth: f64,
    vertex: Vertex,
}

/// A fragment's depth and colour at one sample. The colour is linear RGBA, premultiplied by alpha.
#[derive(Clone, Copy)]
pub struct Fragment {
    pub id: usize,
    pub depth: f32,
    colour: DVec4,
}

/// What the framebuffer holds at one sample point of one pixel.
#[derive(Clone, Default)]
pub struct Sample {
    /// The nearest opaque fragment so far. Its depth is this sample's entry in the z-buffer.
    pub opaque: Option<Fragment>,
    pub translucent: Vec<Fragment>,
}

/// Stages 1 to 6, for one triangle after another. Returns the samples of each pixel, row by row.
pub fn draw(objects: &[Object], camera: &Camera, settings: &Settings) -> Vec<Vec<Sample>> {
    let projection = camera.projection(settings.picture());
    let size = settings.picture().size();
    let empty_pixel = vec![Sample::default(); settings.samples.positions().len()];
    let mut pixels = vec![empty_pixel; settings.picture().area()];
    let mut id = 0;
    for object in objects {
        let view_from_model = camera.view_from_world() * object.world_from_model;
        let is_mirrored = view_from_model.matrix3.determinant() < 0.0;
        let vertices = transform(object, &view_from_model, &projection);
        for indices in object.mesh.indices().chunks(3) {
            let triangle = indices.iter().map(|&i| vertices[i as usize]).collect();
            let polygon = clip(triangle, &projection, size);
            // Clipping leaves a convex polygon, which is drawn as a triangle fan.
            for i in 2..polygon.len() {
                // A reflection reverses the winding. Swapping two vertices restores it.
                let (b, c) = if is_mirrored { (i, i - 1) } else { (i - 1, i) };
                let triangle = [0, b, c].map(|i| to_screen(polygon[i], &projection, size));
                rasterize(triangle, id, object, settings, &mut pixels);
            }
            id += 1;
        }
    }
    pixels
}

/// Stage 1: the model, view and projection transforms. Fast version: 1_transform/mod.rs.
///
///     clip   = projection * view * model * (x, y, z, 1)
///     normal = transpose(inverse(model)) * normal
///
/// The projection scales y by 1 / tan(fov / 2), and x by that divided by the aspect ratio. Its
/// fourth row copies z to w for a perspective camera, and leaves w = 1 for an orthographic one.
fn transform(object: &Object, view_from_model: &Transform, projection: &Projection) -> Vec<Vertex> {
    let clip_from_view = Affine3::from_scale(projection.scale.as_vec2().extend(1.0));
    let clip_from_model = clip_from_view * view_from_model.as_affine3();
    let normal_matrix = object.world_from_model.matrix3.inverse().transpose();
    let mut vertices = Vec::new();
    for (i, &position) in object.mesh.positions().iter().enumerate() {
        let xyz = clip_from_model.transform_point3(position).as_dvec3();
        vertices.push(Vertex {
            clip: xyz.extend(if projection.perspective { xyz.z } else { 1.0 }),
            normal: normal_matrix * object.mesh.normals()[i].as_dvec3(),
            uv: object.mesh.uv_sets()[0][i].as_dvec2(),
        });
    }
    vertices
}

/// Stage 3: Sutherland-Hodgman clipping, in homogeneous coordinates. Fast version: 3_clip/mod.rs.
///
///     near <= z <= far,   |x| <= guard.x * w,   |y| <= guard.y * w
///
/// A guard of 1 would clip at the sides of the picture. The rasterizer never leaves the picture, so
/// the sides can be far outside it (a guard band), where they only prevent integer overflow.
fn clip(mut polygon: Vec<Vertex>, projection: &Projection, size: DVec2) -> Vec<Vertex> {
    let guard = GUARD_BAND / (size / 2.0);
    let planes = [
        (DVec4::Z, -f64::from(projection.near as f32)),
        (-DVec4::Z, f64::from(projection.far as f32)),
        (DVec4::W * guard.x + DVec4::X, 0.0),
        (DVec4::W * guard.x - DVec4::X, 0.0),
        (DVec4::W * guard.y + DVec4::Y, 0.0),
        (DVec4::W * guard.y - DVec4::Y, 0.0),
    ];
    for (normal, offset) in planes {
        let distance = |vertex: Vertex| normal.dot(vertex.clip) + offset;
        let is_inside = |vertex: Vertex| distance(vertex) >= 0.0;
        if polygon.iter().all(|&vertex| is_inside(vertex)) {
            continue;
        }
        let mut kept = Vec::new();
        for (i, &from) in polygon.iter().enumerate() {
            let to = polygon[(i + 1) % polygon.len()];
            if is_inside(from) != is_inside(to) {
                // The edge crosses the plane at from + t * (to - from).
                let t = distance(from) / (distance(from) - distance(to));
                kept.push(weighted_sum(&[(from, 1.0 - t), (to, t)]));
            }
            if is_inside(to) {
                kept.push(to);
            }
        }
        polygon = kept;
    }
    // Any vertex could start the fan. The fast version starts at the farthest, so this does too.
    let z = |i: usize| polygon[i].clip.z as f32;
    let farthest = (0..polygon.len()).max_by(|&a, &b| z(a).total_cmp(&z(b)));
    polygon.rotate_left(farthest.unwrap_or(0));
    polygon
}

/// Linear interpolation of the position and of every attribute. The weights must add up to 1.
fn weighted_sum(terms: &[(Vertex, f64)]) -> Vertex {
    Vertex {
        clip: terms.iter().map(|(v, weight)| v.clip * weight).sum(),
        normal: terms.iter().map(|(v, weight)| v.normal * weight).sum(),
        uv: terms.iter().map(|(v, weight)| v.uv * weight).sum(),
    }
}

/// Stage 4: the perspective divide and the viewport transform. Fast version: 4_viewport/mod.rs.
///
///     ndc    = (x / w, y / w)
///     screen = centre + (ndc.x * width / 2, -ndc.y * height / 2),   rounded to 1/256 of a pixel
///     depth  = 1 / w, or -z if orthographic: linear on the screen, and greater is nearer
fn to_screen(vertex: Vertex, projection: &Projection, size: DVec2) -> ScreenVertex {
    let [x, y, z, w] = vertex.clip.to_array().map(|value| value as f32);
    let inv_w = 1.0 / w;
    let (ndc_x, ndc_y) = (x * inv_w, y * inv_w);
    let centre = (size / 2.0 * SUBPIXELS as f64).as_vec2();
    let viewport = |ndc: f32, centre: f32| centre as i64 + (ndc * centre).round_ties_even() as i64;
    ScreenVertex {
        xy: [viewport(ndc_x, centre.x), viewport(-ndc_y, centre.y)],
        depth: f64::from(if projection.perspective { inv_w } else { -z }),
        vertex,
    }
}

/// The edge function: twice the signed area of the triangle (p, q, point). It is positive if that
/// triangle is clockwise on the screen. Fast version: 5_rasterize/setup.rs.
fn edge([px, py]: [i64; 2], [qx, qy]: [i64; 2], [x, y]: [i64; 2]) -> i64 {
    (py - qy) * (x - px) + (qx - px) * (y - py)
}

/// Whether a point is on the inner side of an edge of a clockwise triangle. By the top-left rule, a
/// point exactly on the edge counts only for a left edge or a horizontal top edge.
fn is_inside_edge(p: [i64; 2], q: [i64; 2], point: [i64; 2]) -> bool {
    let is_left = q[1] < p[1];
    let is_top = q[1] == p[1] && q[0] > p[0];
    edge(p, q, point) > 0 || (edge(p, q, point) == 0 && (is_left || is_top))
}

/// Stage 5: back-face culling, the coverage test and the depth test. Fast version: 5_rasterize/.
fn rasterize(
    triangle: [ScreenVertex; 3],
    id: usize,
    object: &Object,
    settings: &Settings,
    pixels: &mut [Vec<Sample>],
) {
    let [a, b, c] = triangle.map(|vertex| vertex.xy);
    let double_area = edge(a, b, c);
    if double_area <= 0 {
        return; // Back-face culling: only clockwise triangles face the camera.
    }
    let edges = [(b, c), (c, a), (a, b)];
    // A vertex's barycentric coordinate is the edge function opposite it, divided by the area.
    let barycentrics = |point| edges.map(|(p, q)| edge(p, q, point) as f64 / double_area as f64);
    let depths = DVec3::from(triangle.map(|vertex| vertex.depth));
    // The pixels of the bounding box along one axis, within the picture.
    let bounding_box = |axis: usize, side: u32| {
        let first = a[axis].min(b[axis]).min(c[axis]) / SUBPIXELS;
        let last = a[axis].max(b[axis]).max(c[axis]) / SUBPIXELS;
        first.max(0)..=last.min(i64::from(side) - 1)
    };
    for row in bounding_box(1, settings.height) {
        for column in bounding_box(0, settings.width) {
            let [x, y] = [column, row].map(|pixel| pixel * SUBPIXELS + SUBPIXELS / 2);
            let samples = &mut pixels[(row * i64::from(settings.width) + column) as usize];
            // MSAA: every sample is tested, but the pixel is shaded only once, at its centre.
            let mut shaded = None;
            let shade_centre = || shade(triangle, barycentrics([x, y]), object, settings.ambient);
            for (sample, offset) in samples.iter_mut().zip(settings.samples.positions()) {
                let [dx, dy] = offset.map(|sixteenths| i64::from(sixteenths) * SUBPIXELS / 16);
                let point = [x + dx, y + dy];
                if !edges.iter().all(|&(p, q)| is_inside_edge(p, q, point)) {
                    continue;
                }
                // The depth test. In a tie, the triangle that was drawn first stays.
                let depth = depths.dot(barycentrics(point).into()) as f32;
                if sample.opaque.is_some_and(|nearest| depth <= nearest.depth) {
                    continue;
                }
                let colour = *shaded.get_or_insert_with(shade_centre);
                if object.colour.a < 1.0 {
                    sample.translucent.push(Fragment { id, depth, colour });
                } else {
                    sample.opaque = Some(Fragment { id, depth, colour });
                }
            }
        }
    }
}

/// Stage 6: perspective-correct interpolation, texturing and Lambert lighting.
/// Fast version: 6_shade/barycentrics.rs, 6_shade/surface.rs and src/shading/models.rs.
///
///     weightᵢ = (screenᵢ / wᵢ) / Σ (screenⱼ / wⱼ),   from the barycentrics on the screen
///     colour  = base * (ambient + light * max(n·l, 0) / π)
fn shade(triangle: [ScreenVertex; 3], screen: [f64; 3], object: &Object, ambient: f32) -> DVec4 {
    let [a, b, c] = triangle.map(|screen_vertex| screen_vertex.vertex);
    let weights = DVec3::from(screen) / DVec3::new(a.clip.w, b.clip.w, c.clip.w);
    let weights = weights / weights.element_sum();
    let Vertex { normal, uv, .. } = weighted_sum(&[(a, weights.x), (b, weights.y), (c, weights.z)]);

    let mut base = object.colour.rgb().as_dvec3();
    if let Some(texture) = &object.texture {
        base *= bilinear(texture, uv);
    }
    let cosine = normal.normalize().dot(TO_LIGHT).max(0.0);
    let colour = base * (f64::from(ambient) + LIGHT * cosine / PI);
    colour.extend(1.0) * f64::from(object.colour.a)
}

/// Bilinear filtering of a repeating texture: the four nearest texels are decoded from sRGB, and
/// interpolated along x and then along y. Fast version, with mipmaps: 6_shade/texture.rs.
fn bilinear(texture: &RgbImage, uv: DVec2) -> DVec3 {
    let size = DVec2::new(texture.width().into(), texture.height().into());
    let position = uv * size - 0.5; // Texel centres are at 0.5, 1.5 and so on.
    let fraction = position - position.floor();
    let texel = |dx: f64, dy: f64| {
        let at = (position.floor() + DVec2::new(dx, dy)).rem_euclid(size);
        let Rgb([r, g, b]) = texture[(at.x as u32, at.y as u32)];
        Colour::from_srgb8([r, g, b, 255]).rgb().as_dvec3()
    };
    let top = texel(0.0, 0.0).lerp(texel(1.0, 0.0), fraction.x);
    let bottom = texel(0.0, 1.0).lerp(texel(1.0, 1.0), fraction.x);
    top.lerp(bottom, fraction.y)
}

/// Stage 7: alpha blending, back to front, on an opaque background. Fast version: 7_blend/.
///
///     result = front + behind * (1 - front.alpha)
fn blend(sample: &Sample, background: Colour) -> DVec3 {
    let mut fragments = sample.translucent.clone();
    fragments.extend(sample.opaque); // Its alpha is 1, so it hides all that is behind it.
    fragments.sort_by(|a, b| a.depth.total_cmp(&b.depth).then(b.id.cmp(&a.id)));
    let mut result = background.rgb().as_dvec3();
    for front in fragments {
        result = front.colour.truncate() + result * (1.0 - front.colour.w);
    }
    result
}

/// Stage 8: each pixel is the mean of its blended samples. Fast version: 8_resolve/mod.rs.
pub fn resolve(pixels: &[Vec<Sample>], settings: &Settings) -> RgbImage {
    RgbImage::from_fn(settings.width, settings.height, |x, y| {
        let samples = &pixels[(y * settings.width + x) as usize];
        let sum: DVec3 = samples.iter().map(|s| blend(s, settings.background)).sum();
        Rgb((sum / samples.len() as f64).to_array().map(encode_srgb))
    })
}

/// The sRGB transfer function, from linear light to an 8-bit value. Fast version: 8_resolve/srgb.rs.
fn encode_srgb(linear: f64) -> u8 {
    let encoded = if linear <= 0.003_130_8 {
        12.92 * linear
    } else {
        1.055 * libm::pow(linear, 1.0 / 2.4) - 0.055
    };
    (encoded * 255.0).round() as u8
}

fn main() -> kawara::image::ImageResult<()> {
    let (objects, camera, settings) = scene::still_life();
    let pixels = draw(&objects, &camera, &settings);
    resolve(&pixels, &settings).save("pipeline.png")
}
