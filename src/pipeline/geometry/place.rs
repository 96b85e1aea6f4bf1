//! The world and view transforms.
//!
//! In: objects in world space. Out: one [`Draw`] for each part and for each node's particles, with
//! `view_from_model = view_from_world * world_from_model`. The product is taken in `f64`, so that a
//! model and a camera that are both far from the origin lose nothing; vertices then need only `f32`.

use super::objects::{Numbered, Objects};
use super::sprites::{Handful, SpriteBatch, Sprites, UNIT_SQUARE};
use crate::lanes::LANES;
use crate::math::cofactors;
use crate::pipeline::screen::{Pass, Screen};
use crate::pipeline::{Break, Cull, Look};
use crate::scene::{
    AlphaMode, Batch, Clusters, Material, Mesh, NodeId, Part, Particles, Topology, Vertices,
};
use crate::shading::Shading;
use glam::{Affine3, Mat3};
use rayon::prelude::*;

/// One mesh in one place, or one node's particles, as one view sees it.
pub(in crate::pipeline) struct Draw<'a> {
    pub mesh: &'a Mesh,
    pub clusters: &'a Clusters,
    pub material: &'a Material,
    /// These stand in for the mesh, and are in view space already.
    pub sprites: Option<Box<Sprites>>,
    pub view_from_model: Affine3,
    /// Whether `view_from_model` holds a mirror, which reverses every triangle's winding.
    pub mirrored: bool,
    pub faces: Faces,
    pub coverage: Coverage,
    pub node: NodeId,
    pub part: u32,
    pub first_id: u32,
    pub first_group: u32,
}

/// A batch, and where the attributes of its corners are.
#[expect(
    clippy::large_enum_variant,
    reason = "it lives for one batch, on the stack"
)]
pub(in crate::pipeline) enum Triangles<'a> {
    Mesh(&'a Batch, &'a Mesh, &'a Vertices),
    /// With the columns and rows of their sheet.
    Sprites(SpriteBatch, [u32; 2]),
}

impl Triangles<'_> {
    #[inline(always)]
    pub fn positions(&self) -> &Batch {
        match self {
            Self::Mesh(batch, ..) => batch,
            Self::Sprites(sprites, _) => &sprites.triangles,
        }
    }
}

/// Which sides of triangles are drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::pipeline) struct Faces {
    pub front: bool,
    pub back: bool,
}

impl Faces {
    pub const NONE: Self = Self {
        front: false,
        back: false,
    };
    pub const FRONT: Self = Self {
        front: true,
        back: false,
    };
    pub const BACK: Self = Self {
        front: false,
        back: true,
    };
    pub const BOTH: Self = Self {
        front: true,
        back: true,
    };
}

/// How a draw hides what is behind it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::pipeline) enum Coverage {
    Solid,
    /// Solid where its opacity reaches this cutoff.
    Tested(f32),
    Blended,
}

/// A bound on the relative rounding error of a transform in `f32`.
pub(super) const ROUNDING: f32 = 8.0 * f32::EPSILON;

pub(in crate::pipeline) fn depth_ranges(draws: &[Draw]) -> impl ParallelIterator<Item = [f32; 2]> {
    draws.par_iter().with_min_len(1024).map(Draw::depth_range)
}

/// Parts come first, in scene order; then particles.
pub(in crate::pipeline) fn place<'a>(objects: &Objects<'a>, screen: &Screen) -> Vec<Draw<'a>> {
    const CHUNK: usize = 256;
    let particles = if screen.pass.has_colour() {
        &objects.all.particles[..]
    } else {
        &[]
    };
    let mut draws = Vec::with_capacity(objects.all.parts.len() + particles.len());
    draws.par_extend(
        objects
            .all
            .parts
            .par_iter()
            .with_min_len(CHUNK)
            .map(|part| place_part(part, objects, screen)),
    );
    draws.par_extend(
        particles
            .par_iter()
            .map(|particles| place_particles(particles, objects, screen)),
    );
    draws
}

fn place_part<'a>(part: &Numbered<&'a Part>, objects: &Objects, screen: &Screen) -> Draw<'a> {
    let Part { mesh, material, .. } = part.item;
    let world_from_model = objects.world_from_node(part.node);
    let mirrors = [world_from_model, screen.view_from_world]
        .map(|transform| transform.matrix3.determinant() < 0.0);
    let catches_shadows = matches!(material.shading, Shading::ShadowCatcher);
    let faces = match screen.settings.cull {
        _ if catches_shadows
            && !(screen.pass.has_colour() && screen.settings.look == Look::Lit) =>
        {
            Faces::NONE
        }
        _ if mesh.topology() != Topology::Triangles
            || screen.settings.broken.has(Break::BackFaceCulling) =>
        {
            Faces::BOTH
        }
        Cull::Auto if material.double_sided => Faces::BOTH,
        Cull::Auto | Cull::Back => Faces::FRONT,
        Cull::Front => Faces::BACK,
        Cull::None => Faces::BOTH,
    };
    Draw {
        mesh,
        clusters: mesh.clusters(),
        material,
        sprites: None,
        view_from_model: (screen.view_from_world * world_from_model).as_affine3(),
        mirrored: mirrors[0] != mirrors[1],
        faces,
        coverage: if catches_shadows {
            Coverage::Blended
        } else {
            coverage(material.alpha, screen)
        },
        node: part.node,
        part: part.index,
        first_id: part.first_id,
        first_group: part.first_group,
    }
}

fn place_particles<'a>(
    particles: &Numbered<&'a Particles>,
    objects: &Objects,
    screen: &Screen,
) -> Draw<'a> {
    let view_from_node = screen.view_from_world * objects.world_from_node(particles.node);
    Draw {
        mesh: &UNIT_SQUARE,
        clusters: UNIT_SQUARE.clusters(),
        material: &particles.item.material,
        sprites: Some(Box::new(Sprites::place(particles.item, &view_from_node))),
        view_from_model: Affine3::IDENTITY,
        mirrored: false,
        faces: Faces::FRONT,
        coverage: coverage(particles.item.material.alpha, screen),
        node: particles.node,
        part: 0,
        first_id: particles.first_id,
        first_group: objects.all.groups + particles.first_group,
    }
}

fn coverage(alpha: AlphaMode, screen: &Screen) -> Coverage {
    let look = screen.settings.look;
    match (alpha, screen.pass) {
        (_, Pass::Colour { .. }) if look.counts_triangles() || look == Look::Wireframe => {
            Coverage::Solid
        }
        (AlphaMode::Opaque, _) => Coverage::Solid,
        (AlphaMode::Mask(cutoff), _) => Coverage::Tested(cutoff),
        (_, Pass::Colour { .. }) if look.shows_materials() => Coverage::Blended,
        (_, Pass::Colour { .. } | Pass::Hits) => Coverage::Tested(0.5 / 255.0),
        (AlphaMode::Blend, Pass::Shadow) => Coverage::Tested(0.5),
        (AlphaMode::Add, Pass::Shadow) => Coverage::Tested(f32::INFINITY),
    }
}

impl Draw<'_> {
    /// How many groups of 16 clusters, or of 16 sprites, it has.
    #[inline]
    pub fn groups(&self) -> usize {
        self.sprites
            .as_ref()
            .map_or(self.clusters.groups.len(), |sprites| {
                sprites.squares.len().div_ceil(LANES)
            })
    }

    /// One of its batches. Those of particles are among the tile's `handfuls`.
    #[inline(always)]
    pub fn batch(&self, number: usize, handfuls: &[Handful]) -> Triangles<'_> {
        match &self.sprites {
            Some(sprites) => {
                Triangles::Sprites(SpriteBatch::of(sprites, &handfuls[number]), sprites.sheet)
            }
            None => Triangles::Mesh(
                &self.clusters.batches[number],
                self.mesh,
                &self.clusters.vertices[number],
            ),
        }
    }

    /// The least and the greatest view-space z of its box, with room for rounding.
    pub fn depth_range(&self) -> [f32; 2] {
        if let Some(sprites) = &self.sprites {
            return sprites.depth_range;
        }
        let bounds = self.mesh.bounds();
        let centre = self
            .view_from_model
            .transform_point3(bounds.centre().as_vec3())
            .z;
        let slopes = self.view_from_model.matrix3.row(2).abs();
        let reach = slopes.dot((bounds.size() / 2.0).as_vec3());
        let terms = slopes.dot(bounds.centre().as_vec3().abs())
            + reach
            + self.view_from_model.translation.z.abs();
        let reach = reach + terms * ROUNDING;
        [centre - reach, centre + reach]
    }

    /// Carries normals to view space, scaled to stay within the range of `f32`. See `math::normal_matrix`.
    pub fn normal_matrix(&self) -> Mat3 {
        cofactors(self.unit_scale_matrix()) * if self.mirrored { -1.0 } else { 1.0 }
    }

    /// The 3x3 part of `view_from_model`, with its largest entry scaled to 1.
    pub fn unit_scale_matrix(&self) -> Mat3 {
        let matrix = self.view_from_model.matrix3;
        let Mat3 {
            x_axis,
            y_axis,
            z_axis,
        } = matrix.abs();
        matrix * x_axis.max(y_axis).max(z_axis).max_element().recip()
    }
}
