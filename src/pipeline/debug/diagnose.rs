//! Finds why a picture is empty. Where it can, it changes one thing and draws again.

use crate::math::{Rect, Topology, Vec3};
use crate::pipeline::frame::{Framebuffer, Pass, Progress, Seen, Timer};
use crate::pipeline::transform::Objects;
use crate::pipeline::{Cull, EmptyReason, Outputs, RenderError, Renderer, Settings, render_view};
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
        let objects = Objects::new(
            scene,
            settings,
            settings.drawn().area(),
            &mut Timer::default(),
        )?;
        let mut try_with = |camera: Camera, cull: Cull| {
            let settings = Settings {
                cull,
                shadows: false,
                ..*settings
            };
            self.draw_and_discard(&objects, &View { camera, ..*view }, &settings)
        };
        let camera = view.camera;
        let cull = settings.cull;
        let as_given = try_with(camera, cull)?;
        if as_given.any_visible {
            return Ok(None);
        }
        let reason = if objects.list.triangles == 0 {
            EmptyReason::NoGeometry
        } else if as_given.any_covered {
            EmptyReason::Transparent
        } else if camera.near.is_some()
            && try_with(
                Camera {
                    near: None,
                    ..camera
                },
                cull,
            )
            .is_ok_and(|seen| seen.any_covered)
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
            .any_covered
        {
            EmptyReason::BeyondFar
        } else if try_with(camera, Cull::None)?.any_covered {
            if cull == Cull::Front {
                EmptyReason::FrontFaces
            } else {
                EmptyReason::BackFaces
            }
        } else {
            reason_from_vertices(&objects, view)
        };
        Ok(Some(reason))
    }

    /// Draws a view only to learn whether anything is visible. It draws in bands, to save memory.
    fn draw_and_discard(
        &mut self,
        objects: &Objects,
        view: &View,
        settings: &Settings,
    ) -> Result<Seen, RenderError> {
        let drawn = settings.drawn();
        let rows = ((1 << 22) / drawn.width).min(drawn.height);
        let mut pixels = vec![[0u8; 4]; (drawn.width * rows) as usize];
        let mut seen = Seen::default();
        for y in (drawn.y..drawn.bottom()).step_by(rows as usize) {
            let rect = Rect {
                y,
                height: rows.min(drawn.bottom() - y),
                ..drawn
            };
            let settings = Settings {
                region: Some(rect),
                ..*settings
            };
            let outputs = Outputs {
                rgba: Some(&mut pixels),
                ..Outputs::default()
            };
            let mut progress = Progress {
                seen,
                ..Progress::new(&settings)
            };
            render_view(
                objects,
                view,
                &settings,
                Pass::SRGB,
                &self.buffers,
                Framebuffer::new(outputs, rect),
                &mut progress,
            )?;
            seen = progress.seen;
        }
        Ok(seen)
    }
}

/// The reason that applies to the vertex which gets farthest through the pipeline.
fn reason_from_vertices(objects: &Objects, view: &View) -> EmptyReason {
    const REASONS: [EmptyReason; 4] = [
        EmptyReason::Degenerate,
        EmptyReason::BehindCamera,
        EmptyReason::OutsideView,
        EmptyReason::TooSmall,
    ];
    let projection = view.camera.projection(view.viewport);
    let view_from_world = view.camera.view_from_world();
    // An index into `REASONS`.
    let reason = |node, point: Vec3, size: f64| {
        let view_from_model = view_from_world * objects.world_from_node(node);
        let clip = projection.clip_from_view(view_from_model.transform_point3(point.as_dvec3()));
        if !(clip.x + clip.y + clip.z).is_finite() || size == 0.0 {
            0
        } else if clip.z <= 0.0 {
            1
        } else if clip.ndc().abs().max_element() > 1.0 {
            2
        } else {
            3
        }
    };
    let of_parts = objects.list.parts.par_iter().flat_map_iter(|part| {
        let mesh = &part.item.mesh;
        let bounds = mesh
            .bounds()
            .transformed(&objects.world_from_node(part.node));
        // Triangles have an area only if their bounding box extends along two axes.
        let mut sides = bounds.size().to_array();
        sides.sort_by(f64::total_cmp);
        let size = if mesh.topology() == Topology::Triangles {
            sides[1].max(0.0)
        } else {
            1.0
        };
        // A sample keeps the time bounded for a large mesh with very many instances.
        let step = (mesh.positions().len() * objects.list.parts.len())
            .div_ceil(1 << 26)
            .max(1);
        mesh.positions()
            .iter()
            .step_by(step)
            .map(move |&point| reason(part.node, point, size))
    });
    let of_particles = objects.list.particles.par_iter().flat_map_iter(|group| {
        let sprites = group.item.sprites.iter();
        sprites.map(|sprite| reason(group.node, sprite.position, sprite.size.into()))
    });
    REASONS[of_parts.chain(of_particles).max().unwrap_or(0)]
}
