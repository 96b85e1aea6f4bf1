//! The view transform, for whole objects.
//!
//! In: objects in world space. Out: one [`Draw`] for each, with its model-view matrix.
//!
//! ```text
//! view_from_model = view_from_world * world_from_model
//! ```
//!
//! The product is computed in `f64`, so that a model and a camera that are both far from the origin
//! lose no precision. It is then rounded to `f32`, which is enough for vertices.

use super::billboards::{BillboardBatch, BillboardSet, Billboards, UNIT_SQUARE};
use super::objects::{Object, Objects};
use crate::derived::{Meshlets, TriangleBatch, VertexIndices};
use crate::lanes::LANES;
use crate::large_array::OutOfMemory;
use crate::math::{Topology, Vec3, normal_matrix_columns};
use crate::pipeline::frame::{Pass, ViewState};
use crate::pipeline::{Break, Cull, ShadingMode};
use crate::scene::{AlphaMode, Material, Mesh, NodeId, Part, Particles};
use crate::shading::Shading;
use glam::{Affine3, Mat3};
use rayon::prelude::*;

/// One instance of a mesh, or one node's particles, as one view sees it. It is like a draw call.
pub(in crate::pipeline) struct Draw<'a> {
    pub mesh: &'a Mesh,
    pub meshlets: &'a Meshlets,
    pub material: &'a Material,
    /// For particles, these replace the meshlets. They are already in view space.
    pub billboards: Option<Box<Billboards>>,
    pub view_from_model: Affine3,
    /// Whether `view_from_model` includes a reflection, which reverses every triangle's winding.
    pub mirrored: bool,
    pub faces: Faces,
    /// The material's alpha mode, as this pass treats it.
    pub alpha_mode: AlphaMode,
    pub node: NodeId,
    pub part: u32,
    pub first_id: u32,
    pub first_group: u32,
}

/// Up to 16 triangles of a draw, with the source of their vertex attributes.
#[expect(
    clippy::large_enum_variant,
    reason = "it lives on the stack, for one batch"
)]
pub(in crate::pipeline) enum Batch<'a> {
    Mesh(&'a TriangleBatch, &'a Mesh, &'a VertexIndices),
    /// With the number of columns and rows in their sprite sheet.
    Billboards(BillboardBatch, [u32; 2]),
}

impl Batch<'_> {
    #[inline(always)]
    pub fn positions(&self) -> &TriangleBatch {
        match self {
            Self::Mesh(batch, ..) => batch,
            Self::Billboards(batch, _) => &batch.triangles,
        }
    }
}

/// Which faces are drawn. The others are culled.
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

    /// Whether triangles that are clockwise on the screen are drawn, and whether counterclockwise ones
    /// are. View space is left-handed, so a front face is clockwise unless the draw is `mirrored`.
    #[inline(always)]
    pub fn windings(self, mirrored: bool) -> [bool; 2] {
        if mirrored {
            [self.back, self.front]
        } else {
            [self.front, self.back]
        }
    }
}

/// Where nothing is blended, a translucent fragment counts as opaque if it has this opacity.
pub(in crate::pipeline) const MIN_VISIBLE_OPACITY: f32 = 0.5 / 255.0;

/// A bound on the relative rounding error of a transform in `f32`.
pub(in crate::pipeline) const MAX_ROUNDING_ERROR: f32 = 8.0 * f32::EPSILON;

/// The draws of one view: first the parts, in scene order, and then the particles.
pub(in crate::pipeline) fn to_view_space<'a>(
    objects: &Objects<'a>,
    view: &ViewState,
) -> Result<Vec<Draw<'a>>, OutOfMemory> {
    let parts = &objects.list.parts;
    let particles = if view.pass == Pass::Shadow {
        &[]
    } else {
        &objects.list.particles[..]
    };
    let mut draws = Vec::new();
    draws.try_reserve_exact(parts.len() + particles.len())?;
    draws.par_extend(
        parts
            .par_iter()
            .with_min_len(256)
            .map(|part| draw_part(part, objects, view)),
    );
    let particles = particles
        .par_iter()
        .map(|particles| draw_particles(particles, objects, view));
    draws.extend(particles.collect::<Result<Vec<_>, _>>()?);
    Ok(draws)
}

fn draw_part<'a>(part: &Object<&'a Part>, objects: &Objects, view: &ViewState) -> Draw<'a> {
    let Part { mesh, material, .. } = part.item;
    let world_from_model = objects.world_from_node(part.node);
    let view_from_model = view.view_from_world * world_from_model;
    let model_is_mirrored = world_from_model.matrix3.determinant() < 0.0;
    let view_is_mirrored = view.view_from_world.matrix3.determinant() < 0.0;
    Draw {
        mesh,
        meshlets: mesh.meshlets().expect("`Objects::new` has built them"),
        material,
        billboards: None,
        view_from_model: view_from_model.as_affine3(),
        mirrored: model_is_mirrored != view_is_mirrored,
        faces: faces_to_draw(mesh, material, view),
        alpha_mode: match material.shading {
            Shading::ShadowCatcher => AlphaMode::Blend,
            _ => alpha_mode_in_pass(material, view),
        },
        node: part.node,
        part: part.index,
        first_id: part.first_id,
        first_group: part.first_group,
    }
}

fn draw_particles<'a>(
    particles: &Object<&'a Particles>,
    objects: &Objects,
    view: &ViewState,
) -> Result<Draw<'a>, OutOfMemory> {
    static NO_MESHLETS: Meshlets = Meshlets::empty();
    let view_from_node = view.view_from_world * objects.world_from_node(particles.node);
    Ok(Draw {
        mesh: &UNIT_SQUARE,
        meshlets: &NO_MESHLETS,
        material: &particles.item.material,
        billboards: Some(Box::new(Billboards::new(particles.item, &view_from_node)?)),
        view_from_model: Affine3::IDENTITY,
        mirrored: false,
        // Without colour they only count towards the depth range, which must be the same in each pass.
        faces: if view.pass.has_colour() {
            Faces::FRONT
        } else {
            Faces::NONE
        },
        alpha_mode: alpha_mode_in_pass(&particles.item.material, view),
        node: particles.node,
        part: 0,
        first_id: particles.first_id,
        first_group: objects.list.meshlet_groups + particles.first_group,
    })
}

fn faces_to_draw(mesh: &Mesh, material: &Material, view: &ViewState) -> Faces {
    let is_left_out = match view.pass {
        Pass::Shadow => !material.may_cast_shadows(),
        _ => matches!(material.shading, Shading::ShadowCatcher) && !view.is_lit(),
    };
    if is_left_out {
        return Faces::NONE;
    }

    if mesh.topology() != Topology::Triangles || view.settings.broken.has(Break::BackFaceCulling) {
        return Faces::BOTH;
    }
    match view.settings.cull {
        Cull::Auto if material.double_sided => Faces::BOTH,
        Cull::Auto | Cull::Back => Faces::FRONT,
        Cull::Front => Faces::BACK,
        Cull::None => Faces::BOTH,
    }
}

/// Only a picture of materials can blend. Every other pass uses an alpha test instead.
fn alpha_mode_in_pass(material: &Material, view: &ViewState) -> AlphaMode {
    let alpha = material.alpha;
    let shading = view.settings.shading;
    let shows_all_triangles = shading.counts_triangles() || shading == ShadingMode::Wireframe;
    match (alpha, view.pass) {
        (_, Pass::Colour { .. }) if shows_all_triangles => AlphaMode::Opaque,
        (_, Pass::Shadow) if material.casts_shadows == Some(true) => AlphaMode::Opaque,
        (AlphaMode::Opaque | AlphaMode::Mask(_), _) => alpha,
        (_, Pass::Colour { .. }) if shading.shows_materials() => alpha,
        (_, Pass::Colour { .. } | Pass::Data) => AlphaMode::Mask(MIN_VISIBLE_OPACITY),
        (AlphaMode::Blend, Pass::Shadow) => AlphaMode::Mask(0.5),
        (AlphaMode::Add, Pass::Shadow) => AlphaMode::Mask(f32::INFINITY),
    }
}

impl Draw<'_> {
    /// Whether data outputs show it.
    pub fn is_surface(&self) -> bool {
        self.billboards.is_none() && !matches!(self.material.shading, Shading::ShadowCatcher)
    }

    /// The number of its groups of 16 meshlets, or of 16 billboards.
    #[inline]
    pub fn group_count(&self) -> usize {
        match &self.billboards {
            Some(billboards) => billboards.list.len().div_ceil(LANES),
            None => self.meshlets.groups.len(),
        }
    }

    /// One of its batches. For particles, `number` is an index into the tile's `billboard_sets`.
    #[inline(always)]
    pub fn batch(&self, number: usize, billboard_sets: &[BillboardSet]) -> Batch<'_> {
        match &self.billboards {
            Some(billboards) => {
                let batch = BillboardBatch::new(billboards, &billboard_sets[number]);
                Batch::Billboards(batch, billboards.sheet)
            }
            None => {
                let meshlets = self.meshlets;
                Batch::Mesh(
                    &meshlets.batches[number],
                    self.mesh,
                    &meshlets.indices[number],
                )
            }
        }
    }

    /// The minimum and maximum view-space z of its bounding box, with a margin for rounding.
    pub fn z_range(&self) -> [f32; 2] {
        if let Some(billboards) = &self.billboards {
            return billboards.z_range;
        }
        let bounds = self.mesh.bounds();
        let centre = bounds.centre().as_vec3();
        let z_row = self.view_from_model.matrix3.row(2).abs();
        let half_depth = z_row.dot((bounds.size() / 2.0).as_vec3());
        let magnitude =
            z_row.dot(centre.abs()) + half_depth + self.view_from_model.translation.z.abs();
        let half_depth = half_depth + magnitude * MAX_ROUNDING_ERROR;
        let z = self.view_from_model.transform_point3(centre).z;
        [z - half_depth, z + half_depth]
    }

    /// Transforms normals to view space: the inverse transpose of `view_from_model`, up to a scale.
    pub fn normal_matrix(&self) -> Mat3 {
        let Mat3 {
            x_axis,
            y_axis,
            z_axis,
        } = self.tangent_matrix();
        let [x, y, z] = normal_matrix_columns([x_axis, y_axis, z_axis], Vec3::cross, self.mirrored);
        Mat3::from_cols(x, y, z)
    }

    /// Transforms tangents to view space: the 3x3 part of `view_from_model`. Its largest entry is
    /// scaled to 1, so that products stay within the range of `f32`.
    pub fn tangent_matrix(&self) -> Mat3 {
        let matrix = self.view_from_model.matrix3;
        let Mat3 {
            x_axis,
            y_axis,
            z_axis,
        } = matrix.abs();
        matrix * x_axis.max(y_axis).max(z_axis).max_element().recip()
    }
}
