//! Cameras and `KHR_lights_punctual` lights. Both point along their node's -z axis.

use super::document::{self, Frustum};
use crate::import::context::Context;
use crate::math::{DVec3, Lens, Span, Transform, Vec3};
use crate::scene::{Camera, Falloff, Light, LightKind};
use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};
use std::f64::consts::PI;
use std::fmt::Display;

pub(super) fn camera(
    context: &Context,
    source: &document::Camera,
    place: impl Display,
) -> Option<Camera> {
    if let Some(error) = &source.parse_error {
        context.warn(place, format_args!("{error}; it is left out"));
        return None;
    }
    let perspective = source.perspective.as_ref();
    let perspective = perspective.filter(|frustum| frustum.yfov > 0.0 && frustum.yfov < PI);
    let orthographic = source.orthographic.as_ref();
    let orthographic = orthographic.filter(|frustum| (2.0 * frustum.ymag).is_normal());
    let (lens, frustum) = match (perspective, orthographic) {
        (_, Some(frustum)) if perspective.is_none() || source.kind == "orthographic" => {
            let aspect = (frustum.xmag / frustum.ymag).abs();
            // A magnification is half of the extent.
            let span = span(2.0 * frustum.ymag.abs(), aspect);
            (Lens::Orthographic(span), frustum)
        }
        (Some(frustum), _) => {
            let span = span(frustum.yfov, frustum.aspect_ratio);
            (Lens::Perspective(span), frustum)
        }
        (None, _) => {
            context.warn(
                place,
                "a camera has no valid field of view; the default is used",
            );
            (Lens::default(), &Frustum::default())
        }
    };
    let is_orthographic = matches!(lens, Lens::Orthographic(_));
    let near = Some(frustum.znear).filter(|&near| near > 0.0 || (near == 0.0 && is_orthographic));
    Some(Camera {
        world_from_view: Transform::from_scale(DVec3::new(1.0, 1.0, -1.0)),
        lens,
        near,
        far: frustum.zfar.filter(|&far| far > near.unwrap_or(0.0)),
    })
}

/// A camera that states its aspect ratio is not cropped in a picture of another shape.
fn span(vertical: f64, aspect: f64) -> Span {
    if aspect > 0.0 && aspect.is_finite() {
        Span::Fit { vertical, aspect }
    } else {
        Span::Vertical(vertical)
    }
}

pub(super) fn light(
    context: &Context,
    source: &document::Light,
    place: impl Display,
) -> Option<Light> {
    if let Some(error) = &source.parse_error {
        context.warn(place, format_args!("{error}; it is left out"));
        return None;
    }
    let direction = DVec3::NEG_Z;
    let falloff = Falloff {
        range: source.range.filter(|&range| range > 0.0),
        ..Falloff::default()
    };
    let kind = match source.kind.as_str() {
        "directional" => LightKind::Directional { direction },
        "point" => LightKind::Point { falloff },
        "spot" => {
            let outer_angle = source.spot.outer_cone_angle.unwrap_or(FRAC_PI_4);
            let outer_angle = outer_angle.clamp(0.0, FRAC_PI_2);
            LightKind::Spot {
                direction,
                falloff,
                inner_angle: source.spot.inner_cone_angle.clamp(0.0, outer_angle),
                outer_angle,
                exponent: 0.0,
            }
        }
        other => {
            let message = format_args!("{other:?} is not a type of light; it is left out");
            context.warn(place, message);
            return None;
        }
    };
    let colour = source.color.map_or(Vec3::ONE, Vec3::from);
    Some(Light::new(kind, colour * source.intensity.unwrap_or(1.0)))
}
