//! Why a picture is empty. Where it can, this asks the pipeline: would anything show if one thing were changed?

use super::geometry::Objects;
use super::report::Tally;
use super::{Cull, EmptyReason, RenderError, Renderer, Settings};
use crate::scene::{Camera, Scene, View, Views};
use rayon::prelude::*;

impl Renderer {
    /// Why the picture shows no surface, or `None` if it shows one. Of several empty views, the first gives the reason.
    ///
    /// # Errors
    /// As for [`render`](Self::render).
    pub fn why_empty(
        &mut self,
        scene: &Scene,
        views: &(impl Views + ?Sized),
        settings: &Settings,
    ) -> Result<Option<EmptyReason>, RenderError> {
        settings.check()?;
        let mut first_reason = None;
        for view in views.over(settings.picture()).iter() {
            if view.viewport.intersection(settings.drawn()).is_some() {
                let Some(reason) = self.why_view_is_empty(scene, view, settings)? else {
                    return Ok(None);
                };
                first_reason.get_or_insert(reason);
            }
        }
        Ok(first_reason.or(Some(EmptyReason::NoView)))
    }

    fn why_view_is_empty(
        &mut self,
        scene: &Scene,
        view: &View,
        settings: &Settings,
    ) -> Result<Option<EmptyReason>, RenderError> {
        let objects = Objects::of(scene, settings.drawn().area(), &mut Tally::default())?;
        let mut try_with = |camera: Camera, cull: Cull| -> Result<Tally, RenderError> {
            self.draw_unseen(
                &objects,
                &View { camera, ..*view },
                &Settings {
                    cull,
                    shadows: false,
                    ..*settings
                },
            )
        };
        let (camera, cull) = (view.camera, settings.cull);
        let as_given = try_with(camera, cull)?;
        Ok(Some(if as_given.marked {
            return Ok(None);
        } else if objects.all.triangles == 0 {
            EmptyReason::NoGeometry
        } else if as_given.covered {
            EmptyReason::Transparent
        } else if camera.near.is_some()
            && try_with(
                Camera {
                    near: None,
                    ..camera
                },
                cull,
            )
            .is_ok_and(|tally| tally.covered)
        {
            EmptyReason::BeforeNear
        } else if camera.far.is_some()
            && try_with(
                Camera {
                    far: None,
                    ..camera
                },
                cull,
            )?
            .covered
        {
            EmptyReason::BeyondFar
        } else if try_with(camera, Cull::None)?.covered {
            if cull == Cull::Front {
                EmptyReason::FrontFaces
            } else {
                EmptyReason::BackFaces
            }
        } else {
            from_vertices(&objects, view)
        }))
    }
}

/// The most hopeful thing that can be said of any vertex.
fn from_vertices(objects: &Objects, view: &View) -> EmptyReason {
    use EmptyReason::{BehindCamera, Degenerate, OutsideView, TooSmall};
    let (projection, view_from_world) = (
        view.camera.projection(view.viewport),
        view.camera.view_from_world(),
    );
    let hope = |node, point: crate::math::Vec3, size: f64| {
        let view_from_model = view_from_world * objects.world_from_node(node);
        let clip = projection.clip_from_view(view_from_model.transform_point3(point.as_dvec3()));
        match clip.ndc().abs().max_element() {
            _ if !(clip.x + clip.y + clip.z).is_finite() || size == 0.0 => 0,
            _ if clip.z <= 0.0 => 1,
            across if across > 1.0 => 2,
            _ => 3,
        }
    };
    let of_parts = objects.all.parts.par_iter().flat_map_iter(|part| {
        let mesh = &part.item.mesh;
        let mut size = mesh
            .bounds()
            .transformed(&objects.world_from_node(part.node))
            .size()
            .to_array();
        size.sort_by(f64::total_cmp);
        let size = if mesh.topology() == crate::scene::Topology::Triangles {
            size[1].max(0.0)
        } else {
            1.0
        };
        mesh.positions()
            .iter()
            .map(move |&point| hope(part.node, point, size))
    });
    let of_particles = objects.all.particles.par_iter().flat_map_iter(|group| {
        group
            .item
            .sprites
            .iter()
            .map(|sprite| hope(group.node, sprite.position, sprite.size.into()))
    });
    [Degenerate, BehindCamera, OutsideView, TooSmall]
        [of_parts.chain(of_particles).max().unwrap_or(0)]
}
