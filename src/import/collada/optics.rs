//! `<camera>` and `<light>`. Both point along their node's -z axis.

use super::asset::Exporter;
use super::document::Element;
use crate::math::{DVec3, Lens, Span, Transform, Vec3};
use crate::scene::{Camera, Falloff, Light, LightKind};
use std::f32::consts::PI;

/// The child of `<technique_common>` that gives the type of a camera or a light.
fn kind_of<'a>(element: Element<'a>, kinds: &[&str]) -> Option<Element<'a>> {
    let technique = element.descendant("technique_common");
    let kind = technique.and_then(|it| it.children().find(|child| kinds.contains(&child.tag())));
    if kind.is_none() {
        let (tag, label) = (element.tag(), element.label());
        element.warn(format_args!(
            "{tag} \"{label}\" has no type in <technique_common>; it is left out"
        ));
    }
    kind
}

/// Reads a camera. `metres` is the length of one unit.
pub(super) fn camera(camera: Element, metres: f64) -> Option<Camera> {
    let optics = kind_of(camera, &["perspective", "orthographic"])?;
    let positive = |tag| optics.float_of(tag).filter(|&value| value > 0.0);
    // Maya keeps the stated extent in a picture of any shape, as the conformance suite's pictures show.
    let aspect = positive("aspect_ratio").filter(|_| !Exporter::of(camera).is("maya"));
    let lens = if optics.tag() == "perspective" {
        let radians = |tag| {
            Some(
                positive(tag)
                    .filter(|&degrees| degrees < 180.0)?
                    .to_radians(),
            )
        };
        let to_size = |angle: f64| libm::tan(angle / 2.0);
        let from_size = |size: f64| 2.0 * libm::atan(size);
        span(radians("xfov"), radians("yfov"), aspect, to_size, from_size).map(Lens::Perspective)
    } else {
        // A magnification is half of the extent.
        let extent = |tag| Some(positive(tag)? * 2.0 * metres);
        let same = std::convert::identity;
        span(extent("xmag"), extent("ymag"), aspect, same, same).map(Lens::Orthographic)
    };
    if lens.is_none() {
        optics.warn(format_args!(
            "camera \"{}\" has no valid field of view; the default is used",
            camera.label()
        ));
    }
    let [near, far] = ["znear", "zfar"].map(|tag| Some(positive(tag)? * metres));
    Some(Camera {
        world_from_view: Transform::from_scale(DVec3::new(1.0, 1.0, -1.0)),
        lens: lens.unwrap_or_default(),
        near,
        far: far.filter(|&far| near.is_none_or(|near| far > near)),
    })
}

/// Any two of the three values fix the shape of the view, which is then never cropped.
/// `to_size` and `from_size` convert between a span and a size on the image plane.
fn span(
    horizontal: Option<f64>,
    vertical: Option<f64>,
    aspect: Option<f64>,
    to_size: fn(f64) -> f64,
    from_size: fn(f64) -> f64,
) -> Option<Span> {
    Some(match (horizontal, vertical, aspect) {
        (Some(horizontal), Some(vertical), _) => Span::Fit {
            vertical,
            aspect: to_size(horizontal) / to_size(vertical),
        },
        (None, Some(vertical), Some(aspect)) => Span::Fit { vertical, aspect },
        (Some(horizontal), None, Some(aspect)) => Span::Fit {
            vertical: from_size(to_size(horizontal) / aspect),
            aspect,
        },
        (None, Some(vertical), None) => Span::Vertical(vertical),
        (Some(horizontal), None, None) => Span::Horizontal(horizontal),
        (None, None, _) => return None,
    })
}

/// Reads a light. `metres` is the length of one unit.
pub(super) fn light(light: Element, metres: f64) -> Option<Light> {
    let shape = kind_of(light, &["ambient", "directional", "point", "spot"])?;
    let exporter = Exporter::of(light);
    let [r, g, b, _] = shape
        .child("color")
        .and_then(Element::colour)
        .unwrap_or([1.0; 4]);
    let written = Vec3::new(r, g, b);
    // A component above 1 includes an intensity, which must not go through the sRGB curve.
    let scale = written.max_element().max(1.0);
    let intensity = ["intensity", "multiplier"]
        .into_iter()
        .find_map(|tag| light.descendant(tag)?.float());
    let mut colour =
        exporter.linear_colour(written / scale) * scale * intensity.unwrap_or(1.0) as f32;

    let term =
        |tag, default, unit: f64| (shape.float_of(tag).unwrap_or(default).max(0.0) / unit) as f32;
    let mut falloff = Falloff {
        constant: term("constant_attenuation", 1.0, 1.0),
        linear: term("linear_attenuation", 0.0, metres),
        quadratic: term("quadratic_attenuation", 0.0, metres * metres),
        range: None,
    };
    if falloff.constant + falloff.linear + falloff.quadratic == 0.0 {
        falloff.constant = 1.0;
    }

    let is_in_watts = exporter
        .version_of("blender")
        .is_some_and(|version| version >= (2, 80));
    match shape.tag() {
        "ambient" => {}
        "directional" if is_in_watts => colour = written,
        _ if is_in_watts => {
            colour = written / (4.0 * PI);
            falloff = Falloff::default();
        }
        // COLLADA's diffuse term has no factor of 1/π, and the renderer's has.
        _ => colour *= PI,
    }
    let direction = DVec3::NEG_Z;
    let kind = match shape.tag() {
        "ambient" => LightKind::Ambient,
        "directional" => LightKind::Directional { direction },
        "point" => LightKind::Point { falloff },
        _ => {
            let full_angle = shape.float_of("falloff_angle").unwrap_or(180.0);
            let outer_angle = (full_angle.clamp(0.0, 180.0) / 2.0).to_radians() as f32;
            LightKind::Spot {
                direction,
                falloff,
                inner_angle: outer_angle * 0.99,
                outer_angle,
                exponent: term("falloff_exponent", 0.0, 1.0),
            }
        }
    };
    Some(Light::new(kind, colour))
}
