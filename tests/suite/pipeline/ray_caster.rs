//! A reference renderer that uses a different algorithm, ray casting, in `f64`. It supports only
//! unlit, untextured materials.

use kawara::math::{DVec2, DVec3, Ray};
use kawara::scene::AlphaMode;
use kawara::{Camera, NodeId, Scene};

pub struct Triangle {
    pub node: NodeId,
    /// `None` for a particle.
    pub number: Option<u32>,
    positions: [DVec3; 3],
    uvs: [DVec2; 3],
    /// The normal of the front face, if back faces are culled.
    front: Option<DVec3>,
    colour: [f64; 4],
    alpha: AlphaMode,
}

pub struct Intersection<'a> {
    pub triangle: &'a Triangle,
    pub depth: f64,
    pub uv: DVec2,
}

pub struct RayCaster {
    triangles: Vec<Triangle>,
    depths: std::ops::Range<f64>,
}

impl RayCaster {
    pub fn new(scene: &Scene, camera: &Camera) -> Self {
        let mut triangles = Vec::new();
        for (id, node) in scene.nodes() {
            let world = scene.world_from_node(id);
            for part in &node.parts {
                let (mesh, material) = (&part.mesh, &part.material);
                for (number, vertices) in mesh.indices().as_chunks::<3>().0.iter().enumerate() {
                    let [a, b, c] =
                        vertices.map(|vertex| mesh.positions()[vertex as usize].as_dvec3());
                    let front = world.matrix3.inverse().transpose() * (b - a).cross(c - a);
                    triangles.push(Triangle {
                        node: id,
                        number: Some(number as u32),
                        positions: [a, b, c].map(|position| world.transform_point3(position)),
                        uvs: vertices.map(|vertex| mesh.uv_sets()[0][vertex as usize].as_dvec2()),
                        front: (!material.double_sided).then_some(front),
                        colour: material.base.to_array().map(f64::from),
                        alpha: material.alpha,
                    });
                }
            }
            for (particles, sprite) in node
                .particles
                .iter()
                .flat_map(|group| group.sprites.iter().map(move |sprite| (group, sprite)))
            {
                let corner = |quarter: u8| {
                    let angle = f64::from(sprite.rotation)
                        + (f64::from(quarter) + 0.5) * std::f64::consts::FRAC_PI_2;
                    let offset = DVec2::from_angle(angle)
                        * f64::from(sprite.size)
                        * std::f64::consts::FRAC_1_SQRT_2;
                    world.transform_point3(sprite.position.as_dvec3())
                        + camera.world_from_view.transform_vector3(offset.extend(0.0))
                };
                triangles.extend([[0, 1, 2], [0, 2, 3]].map(|quarters| Triangle {
                    node: id,
                    number: None,
                    positions: quarters.map(corner),
                    uvs: [DVec2::ZERO; 3],
                    front: None,
                    colour: sprite.colour.to_array().map(f64::from),
                    alpha: particles.material.alpha,
                }));
            }
        }
        triangles.retain(
            |triangle| !matches!(triangle.alpha, AlphaMode::Mask(cutoff) if triangle.colour[3] < cutoff.into()),
        );
        Self {
            triangles,
            depths: camera.near.unwrap_or(0.0)..camera.far.unwrap_or(f64::INFINITY),
        }
    }

    /// All intersections of the ray, nearest first, by the Möller-Trumbore algorithm (1997).
    pub fn cast(&self, ray: Ray) -> Vec<Intersection<'_>> {
        let mut intersections = Vec::new();
        for triangle in &self.triangles {
            let [a, b, c] = triangle.positions;
            let ab = b - a;
            let ac = c - a;
            let from_a = ray.origin - a;
            let (p, q) = (ray.direction.cross(ac), from_a.cross(ab));
            let [u, v, depth] =
                [from_a.dot(p), ray.direction.dot(q), ac.dot(q)].map(|value| value / ab.dot(p));
            let faces_ray = triangle
                .front
                .is_none_or(|front| front.dot(ray.direction) < 0.0);
            if u >= 0.0 && v >= 0.0 && u + v <= 1.0 && faces_ray && self.depths.contains(&depth) {
                let uv =
                    triangle.uvs[0] * (1.0 - u - v) + triangle.uvs[1] * u + triangle.uvs[2] * v;
                intersections.push(Intersection {
                    triangle,
                    depth,
                    uv,
                });
            }
        }
        intersections.sort_by(|a, b| a.depth.total_cmp(&b.depth));
        intersections
    }
}

/// Blends the intersections back to front over a transparent background. The result has premultiplied
/// alpha.
pub fn composite(intersections: &[Intersection]) -> [f64; 4] {
    let mut result = [0.0; 4];
    for Intersection { triangle, .. } in intersections.iter().rev() {
        let [r, g, b, opacity] = triangle.colour;
        let (weight, alpha) = match triangle.alpha {
            AlphaMode::Opaque | AlphaMode::Mask(_) => (1.0, 1.0),
            AlphaMode::Blend => (opacity, opacity),
            AlphaMode::Add => (opacity, 0.0),
            other => panic!("the ray caster does not support {other:?}"),
        };
        let front = [r * weight, g * weight, b * weight, alpha];
        result = std::array::from_fn(|channel| front[channel] + result[channel] * (1.0 - alpha));
    }
    result
}
