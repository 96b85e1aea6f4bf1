//! `<camera>` and `<light>`. Both face down their node's -z axis.

use super::asset::{Convention, Exporter};
use super::document::Element;
use crate::colour::Colour;
use crate::math::{DVec3, Lens, Span, Transform, Vec3};
use crate::scene::{Camera, Falloff, Light, LightKind};
use std::f32::consts::PI;

/// The element inside `<technique_common>` that says what kind of camera or light this is.
fn kind_of<'a>(element: Element<'a>, kinds: &[&str]) -> Option<Element<'a>> {
    let kind = element
        .descendant("technique_common")
        .and_then(|it| it.children().find(|it| kinds.contains(&it.tag())));
    if kind.is_none() {
        element.warn(format_args!(
            "{} \"{}\" is of no common kind; it is left out",
            element.tag(),
            element.label()
        ));
    }
    kind
}

pub(super) fn camera(camera: Element) -> Option<Camera> {
    let optics = kind_of(camera, &["perspective", "orthographic"])?;
    let metres = Convention::of(camera).metres;
    let span = |[across, up]: [&str; 2], most: f64, scale: f64| {
        let size = |tag| {
            optics
                .float_of(tag)
                .filter(|&size| size > 0.0 && size < most)
                .map(|size| size * scale)
        };
        size(up)
            .map(Span::Vertical)
            .or_else(|| size(across).map(Span::Horizontal))
    };
    let lens = match optics.tag() {
        "perspective" => span(["xfov", "yfov"], 180.0, 1f64.to_radians()).map(Lens::Perspective),
        // A magnification is half of the extent.
        _ => span(["xmag", "ymag"], f64::MAX, 2.0 * metres).map(Lens::Orthographic),
    };
    if lens.is_none() {
        optics.warn(format_args!(
            "camera \"{}\" has no sound field of view; the default is used",
            camera.label()
        ));
    }
    let [near, far] = ["znear", "zfar"].map(|tag| {
        optics
            .float_of(tag)
            .filter(|&it| it > 0.0)
            .map(|it| it * metres)
    });
    Some(Camera {
        world_from_view: Transform::from_scale(DVec3::new(1.0, 1.0, -1.0)),
        lens: lens.unwrap_or_default(),
        near,
        far: far.filter(|&far| near.is_none_or(|near| far > near)),
    })
}

pub(super) fn light(light: Element) -> Option<Light> {
    let shape = kind_of(light, &["ambient", "directional", "point", "spot"])?;
    let [r, g, b, _] = shape
        .child("color")
        .and_then(Element::colour)
        .unwrap_or([1.0; 4]);
    let written = Vec3::new(r, g, b);
    // What goes beyond 1 is an intensity, not a colour.
    let excess = written.max_element().max(1.0);
    let intensity = ["intensity", "multiplier"]
        .into_iter()
        .find_map(|tag| light.descendant(tag)?.float());
    let mut colour = Colour::srgb(r / excess, g / excess, b / excess).rgb()
        * excess
        * intensity.unwrap_or(1.0) as f32;

    let metres = Convention::of(light).metres;
    let term =
        |tag, default, per: f64| (shape.float_of(tag).unwrap_or(default).max(0.0) / per) as f32;
    let mut falloff = Falloff {
        constant: term("constant_attenuation", 1.0, 1.0),
        linear: term("linear_attenuation", 0.0, metres),
        quadratic: term("quadratic_attenuation", 0.0, metres * metres),
        range: None,
    };
    if falloff.constant + falloff.linear + falloff.quadratic == 0.0 {
        falloff.constant = 1.0;
    }

    let is_in_watts = Exporter::of(light)
        .version_of("blender")
        .is_some_and(|version| version >= (2, 80));
    match shape.tag() {
        "ambient" => {}
        "directional" if is_in_watts => colour = written,
        _ if is_in_watts => (colour, falloff) = (written / (4.0 * PI), Falloff::default()),
        // COLLADA's white light makes a matt surface show its own colour.
        _ => colour *= PI,
    }
    let direction = DVec3::NEG_Z;
    let kind = match shape.tag() {
        "ambient" => LightKind::Ambient,
        "directional" => LightKind::Directional { direction },
        "point" => LightKind::Point { falloff },
        _ => {
            let outer_angle = (shape
                .float_of("falloff_angle")
                .unwrap_or(180.0)
                .clamp(0.0, 180.0)
                / 2.0)
                .to_radians() as f32;
            let exponent = term("falloff_exponent", 0.0, 1.0);
            LightKind::Spot {
                direction,
                falloff,
                inner_angle: outer_angle * 0.99,
                outer_angle,
                exponent,
            }
        }
    };
    Some(Light::new(kind, colour.max(Vec3::ZERO)))
}
