//! Places the camera of a shadow map, and chooses the map's size.
//!
//! The camera looks along the light, and its picture just contains the objects that cast shadows.
//! It is placed in world space. So views that show most of those objects, from a similar distance,
//! get the same camera, and can share the map.

use crate::math::{Bounds, DVec2, DVec3, Lens, Rect, Span, Transform, rigid_inverse};
use crate::pipeline::frame::ViewState;
use crate::pipeline::transform::{Draw, Objects};
use crate::scene::outliers::bounds_without_outliers;
use crate::scene::{Camera, Light, LightKind, View};

/// For all shadow maps of a view together.
pub(super) const MAX_TEXELS: usize = 1 << 26;
const MAX_HALF_ANGLE: f64 = 85f64.to_radians();
/// With this many along a pixel's side, the filter and the bias move a shadow's edge by less than a pixel.
const TEXELS_PER_PIXEL: f64 = 4.0;
/// The texels around the shadows, which leave room for the filter and the bias.
const MARGIN: f64 = 6.0;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct ShadowCamera {
    pub view: View,
    /// The width of a texel in metres, where w is 1.
    pub texel_width: f64,
    /// Whether it covers every shadow, and not only those that one view can see.
    pub covers_all: bool,
}

/// A rectangle in the light's picture, as x/w and y/w in the light's view space.
#[derive(Clone, Copy)]
struct Window {
    min: DVec2,
    max: DVec2,
}

impl ShadowCamera {
    /// For one of the `map_count` lights that cast shadows in `view`. `None` if no shadow can be seen.
    pub fn fit(
        light: &Light,
        world_from_node: &Transform,
        map_count: usize,
        objects: &Objects,
        draws: &[Draw],
        view: &ViewState,
    ) -> Option<Self> {
        let extent = light.shadow_extent.map(f64::from);
        let (direction, perspective, half_width) = match light.kind {
            LightKind::Directional { direction } => {
                (direction, false, extent.unwrap_or(f64::INFINITY))
            }
            LightKind::Spot {
                direction,
                outer_angle,
                ..
            } => {
                let angle = extent.unwrap_or(outer_angle.into());
                (direction, true, libm::tan(angle.clamp(0.0, MAX_HALF_ANGLE)))
            }
            _ => return None,
        };
        let direction = world_from_node.transform_vector3(direction);
        let mut world_from_light = objects.scene.axes.look_at(DVec3::ZERO, direction);
        world_from_light.translation = world_from_node.translation;
        let light_from_world = rigid_inverse(&world_from_light);
        let light_from_view = light_from_world * view.camera.world_from_view;
        let is_behind_origin_excluded = perspective || extent.is_some();
        let limit = Window {
            min: DVec2::splat(-half_width),
            max: DVec2::splat(half_width),
        };

        // The window around all casters, and the texels per unit that the nearest one needs.
        let (casters, nearest) = shadow_casters(objects, &light_from_world);
        let pixels_per_metre = view.projection.scale.x * f64::from(view.pixels_per_ndc.x);
        let eye = light_from_view.translation;
        let mut covered: Option<Window> = None;
        let mut density = 0.0f64;
        for bounds in casters {
            if is_behind_origin_excluded && bounds.max.z <= 0.0 {
                continue;
            }
            let Some(window) = Window::around(bounds, perspective).intersection(limit) else {
                continue;
            };
            covered = Some(covered.map_or(window, |covered| covered.union(window)));
            let distance = eye.distance(eye.max(bounds.min).min(bounds.max));
            let light_w = if perspective { bounds.max.z } else { 1.0 };
            let eye_w = view.projection.clip_w(distance, 1.0);
            density = density.max(TEXELS_PER_PIXEL * pixels_per_metre * light_w / eye_w);
        }
        let covered = covered?;
        let frustum =
            frustum_corners(draws, view).map(|corner| light_from_view.transform_point3(corner));
        let visible = covered.intersection(Window::around(frustum.collect(), perspective))?;
        let covers_all = visible.longest_side() > 0.75 * covered.longest_side();
        let window = if covers_all { covered } else { visible };

        let side = choose_side(density * window.longest_side(), map_count, view.viewport);
        let texel_width = window.longest_side() / (side - 2.0 * MARGIN);
        // The filter reads 1.5 texels to each side, so with this border the shadows end at the limit.
        let window = window
            .grown(MARGIN * texel_width)
            .intersection(limit.grown(2.0 * texel_width))?;
        let size = ((window.max - window.min) / texel_width)
            .round()
            .max(DVec2::splat(4.0));
        let centre = window.min.midpoint(window.max);

        let lens = if perspective {
            Lens::Calibrated {
                focal: DVec2::splat(1.0 / texel_width),
                principal_point: size / 2.0 - 0.5 + DVec2::new(-centre.x, centre.y) / texel_width,
                image_size: size,
            }
        } else {
            let z = if is_behind_origin_excluded {
                0.0
            } else {
                nearest - 0.01 * window.longest_side()
            };
            world_from_light.translation = world_from_light.transform_point3(centre.extend(z));
            Lens::Orthographic(Span::Vertical(size.y * texel_width))
        };
        let camera = Camera {
            world_from_view: world_from_light,
            lens,
            near: None,
            far: None,
        };
        let viewport = Rect::of_size(size.x as u32, size.y as u32);
        let is_valid = world_from_light.is_finite() && (texel_width as f32).is_normal();
        is_valid.then_some(Self {
            view: View { camera, viewport },
            texel_width,
            covers_all,
        })
    }
}

/// The bounding boxes that the map must cover, in the light's space, and the minimum z of any caster.
fn shadow_casters(objects: &Objects, light_from_world: &Transform) -> (Vec<Bounds>, f64) {
    let mut casters = Vec::new();
    let mut nearest = f64::INFINITY;
    let mut largest_flat: Option<(usize, f64)> = None;
    for part in &objects.list.parts {
        let mesh = &part.item.mesh;
        if let Some(meshlets) = mesh.meshlets()
            && part.item.material.may_cast_shadows()
        {
            // One stray vertex must not spread the map so wide that every shadow is blurred.
            let in_model = meshlets
                .shadow_bounds
                .get_or_init(|| bounds_without_outliers(mesh));
            let bounds =
                in_model.transformed(&(*light_from_world * objects.world_from_node(part.node)));
            let diagonal = bounds.size().length();
            if in_model.size().min_element() == 0.0
                && largest_flat.is_none_or(|(_, longest)| diagonal >= longest)
            {
                largest_flat = Some((casters.len(), diagonal));
            }
            nearest = nearest.min(bounds.min.z);
            casters.push(bounds);
        }
    }
    // A flat object cannot shadow itself. So if every object is a caster, the map need not cover the
    // largest flat one, which is often a wide ground plane.
    if casters.len() == objects.list.parts.len()
        && let Some((ground, _)) = largest_flat
    {
        casters.swap_remove(ground);
    }
    (casters, nearest)
}

/// The corners of the view frustum as far as the farthest object, in view space.
fn frustum_corners(draws: &[Draw], view: &ViewState) -> impl Iterator<Item = DVec3> {
    let projection = &view.projection;
    let max_z = draws
        .iter()
        .map(|draw| f64::from(draw.z_range()[1]))
        .fold(projection.near, f64::max);
    let corners = [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]];
    corners.into_iter().flat_map(move |ndc| {
        let ray = projection.ray_through(DVec2::from(ndc));
        [ray.at(projection.near), ray.at(max_z.min(projection.far))]
    })
}

/// The map's longest side in texels. A large picture gets its own size, but at least 1024. A small
/// one gets fewer if that is enough: the next of a few sizes above `needed`.
fn choose_side(needed: f64, map_count: usize, viewport: Rect) -> f64 {
    let picture = viewport.width.max(viewport.height);
    let needed = needed.max(2.0 * f64::from(picture));
    let small = [128, 192, 256, 384, 512, 768]
        .into_iter()
        .find(|&side| f64::from(side) >= needed);
    let side = small.unwrap_or(picture.clamp(1024, 4096).next_multiple_of(128));
    side.min((MAX_TEXELS / map_count).isqrt().max(16) as u32)
        .into()
}

impl Window {
    /// Around the projection of a box. It is infinite on the sides where the box passes the light.
    fn around(Bounds { min, max }: Bounds, perspective: bool) -> Self {
        let [min_w, max_w] = if perspective {
            [min.z, max.z].map(|z| z.max(f64::MIN_POSITIVE))
        } else {
            [1.0; 2]
        };
        let (min, max) = (min.truncate(), max.truncate());
        Self {
            min: (min / min_w).min(min / max_w),
            max: (max / min_w).max(max / max_w),
        }
    }

    fn union(self, other: Self) -> Self {
        Self {
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }

    fn intersection(self, other: Self) -> Option<Self> {
        // Comparing each pair also rejects NaN.
        let overlaps = self.min.cmple(other.max).all() && other.min.cmple(self.max).all();
        overlaps.then(|| Self {
            min: self.min.max(other.min),
            max: self.max.min(other.max),
        })
    }

    fn grown(self, margin: f64) -> Self {
        Self {
            min: self.min - margin,
            max: self.max + margin,
        }
    }

    fn longest_side(self) -> f64 {
        (self.max - self.min).max_element()
    }
}
