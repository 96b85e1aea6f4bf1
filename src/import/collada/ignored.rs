//! Warns of the features of an effect that would change the picture but are not supported.

use super::document::Element;
use super::parameters::Parameters;

/// The elements whose `<texture>` is read, or is checked separately.
const KNOWN_TEXTURE_SLOTS: &[&str] = &[
    "ambient",
    "bump",
    "diffuse",
    "emission",
    "reflective",
    "specular",
    "transparent",
];

/// Gives one warning for each such feature. `is_transparent` is whether the opacity is below 1.
pub(super) fn warn<'a>(
    effect: Element<'a>,
    shader: Element<'a>,
    parameters: &Parameters<'a>,
    is_transparent: bool,
) {
    let warn = |element: Element, feature: &str| {
        element.warn(format_args!(
            "{feature} is not supported; the material is drawn without it"
        ));
    };
    let reflectivity = parameters.float(shader.child("reflectivity"));
    let reflects = if texture_name(shader, "reflective").is_some() {
        reflectivity.is_none_or(|factor| factor > 0.0)
    } else {
        let colour = parameters.colour(shader.child("reflective"));
        let is_black = colour.is_none_or(|colour| colour[..3] == [0.0; 3]);
        !is_black && reflectivity.is_some_and(|factor| factor > 0.0)
    };
    if reflects {
        warn(shader, "mirror reflection (<reflective>)");
    }

    let index_of_refraction = parameters.float(shader.child("index_of_refraction"));
    if is_transparent && index_of_refraction.is_some_and(|index| index > 1.0) {
        warn(shader, "refraction (<index_of_refraction>)");
    }

    // The base colour reflects ambient light, so a copy of the diffuse texture changes nothing.
    let ambient = texture_name(shader, "ambient");
    let has_diffuse = shader
        .child("diffuse")
        .is_some_and(|it| it.children().next().is_some());
    if ambient.is_some() && has_diffuse && ambient != texture_name(shader, "diffuse") {
        warn(shader, "a texture in <ambient>");
    }

    for profile in effect.children() {
        match profile.tag() {
            "profile_COMMON" | "extra" => {}
            tag if tag.starts_with("profile_") => {
                warn(profile, "a shader profile other than <profile_COMMON>");
                continue;
            }
            _ => continue,
        }
        for slot in profile
            .descendants()
            .filter(|it| it.child("texture").is_some())
        {
            if !KNOWN_TEXTURE_SLOTS.contains(&slot.tag()) {
                warn(slot, &format!("a texture in <{:.40}>", slot.tag()));
            }
        }
    }
}

/// The sampler or image that the texture of one of a shader's channels refers to.
pub(super) fn texture_name<'a>(shader: Element<'a>, channel: &str) -> Option<&'a str> {
    shader
        .child(channel)?
        .child("texture")?
        .attribute("texture")
}
