//! Finds the terrain below a point, by ray casting.

use super::{NodeId, Scene, Terrain};
use crate::math::{DVec3, Ray, Transform, normal_matrix};

/// A point on a scene's terrain.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Ground {
    /// The node that holds the terrain.
    pub node: NodeId,
    /// In world space.
    pub position: DVec3,
    /// The triangle's normal in world space, of length 1.
    pub normal: DVec3,
}

impl Scene {
    /// The nearest terrain straight below a point of the world or, if there is none, straight above it.
    pub fn ground_under(&self, point: impl Into<DVec3>) -> Option<Ground> {
        let point = point.into();
        let terrains = self
            .visible_nodes()
            .filter_map(|(id, node)| Some((id, node.terrain.as_deref()?)));
        let terrains: Vec<_> = terrains
            .map(|(id, terrain)| (id, terrain, self.world_from_node(id)))
            .collect();
        let nearest_hit = |direction: DVec3| {
            let ray = Ray {
                origin: point,
                direction,
            };
            let intersect = |&(node, terrain, world_from_node): &(NodeId, &Terrain, Transform)| {
                if !world_from_node.matrix3.determinant().is_normal() {
                    return None;
                }
                let local_ray = ray.transformed(&world_from_node.inverse());
                let t = terrain.meet_ray(&local_ray)?;
                let normal = normal_matrix(&world_from_node) * terrain.normal_near(local_ray.at(t));
                let ground = Ground {
                    node,
                    position: ray.at(t),
                    normal: normal.normalize_or(self.axes.up()),
                };
                Some((t, ground))
            };
            terrains
                .iter()
                .filter_map(intersect)
                .min_by(|a, b| a.0.total_cmp(&b.0))
        };
        let (_, ground) = nearest_hit(-self.axes.up()).or_else(|| nearest_hit(self.axes.up()))?;
        Some(ground)
    }
}
