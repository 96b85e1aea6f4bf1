//! `<effect>`: the common profile's constant, Lambert, Phong and Blinn shaders.

use super::asset::Exporter;
use super::document::Element;
use super::ignored;
use super::parameters::{Images, Mapping, Parameters};
use super::transparency::{self, Image, OpacityMap};
use crate::import::messages::Result;
use crate::import::textures::{ImageId, TextureId, Usage};
use crate::math::Vec3;
use crate::scene::{Map, Material};
use crate::shading::Shading;

/// Which of a material's maps a texture becomes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Slot {
    Base,
    Opacity,
    Emissive,
    Specular,
    Normal,
}

impl Slot {
    pub fn of(self, material: &mut Material) -> &mut Option<Map> {
        match self {
            Self::Base => &mut material.base_map,
            Self::Opacity => &mut material.opacity_map,
            Self::Emissive => &mut material.emissive_map,
            Self::Specular => &mut material.reflectance_map,
            Self::Normal => &mut material.normal_map,
        }
    }
}

/// A material whose textures are not yet decoded or bound to sets of texture coordinates.
#[derive(Default)]
pub(super) struct Effect<'a> {
    pub material: Material,
    pub maps: Vec<(Slot, TextureId, Mapping<'a>)>,
    /// The map whose alpha is the opacity.
    pub opacity_from: Option<Slot>,
    /// Whether the file gives no base colour, so that only the vertex colours count, if there are any.
    pub lacks_base: bool,
}

/// Reads the effect of a `<material>`.
pub(super) fn read<'a>(material: Element<'a>, images: &mut Images<'a>) -> Result<Effect<'a>> {
    material.charge_for_reading()?;
    let mut result = Effect::default();
    result.material.name = material.label().into();
    let instance = material.child("instance_effect").unwrap_or(material);
    let Some(effect) = instance.follow("url", &["effect"], "its material is drawn as white") else {
        return Ok(result);
    };
    effect.charge_for_reading()?;
    let is_shader =
        |element: &Element| matches!(element.tag(), "constant" | "lambert" | "phong" | "blinn");
    let techniques = effect
        .children_named("profile_COMMON")
        .flat_map(|profile| profile.children_named("technique"));
    let Some(shader) = techniques.flat_map(Element::children).find(is_shader) else {
        effect.warn("an effect has no shader in <profile_COMMON>; its material is drawn as white");
        return Ok(result);
    };
    let technique = shader.parent().unwrap_or(effect);
    let parameters = Parameters::new([
        effect,
        technique.parent().unwrap_or(effect),
        technique,
        instance,
    ]);
    Reader {
        shader,
        exporter: Exporter::of(effect),
        parameters,
        images,
        result: &mut result,
    }
    .read(effect)?;
    Ok(result)
}

struct Reader<'r, 'a> {
    shader: Element<'a>,
    exporter: Exporter,
    parameters: Parameters<'a>,
    images: &'r mut Images<'a>,
    result: &'r mut Effect<'a>,
}

impl<'a> Reader<'_, 'a> {
    fn read(&mut self, effect: Element<'a>) -> Result<()> {
        let is_constant = self.shader.tag() == "constant";
        let has = |channel| {
            self.shader
                .child(channel)
                .is_some_and(|it| it.children().next().is_some())
        };
        let mut base_channel = "diffuse";
        if is_constant {
            // A constant shader's only colour is its emission, but SketchUp writes a line's as <transparent>.
            let mut channels = ["diffuse", "emission", "transparent"].into_iter();
            base_channel = channels.find(|channel| has(channel)).unwrap_or("emission");
        } else if !has("diffuse") && ignored::texture_name(self.shader, "ambient").is_some() {
            self.shader.warn(
                "a material has an ambient texture but no diffuse colour; the texture is \
                 used as diffuse",
            );
            base_channel = "ambient";
        }
        let base = self.mapping(base_channel)?;
        let base_colour = if base.is_some() {
            Some(Vec3::ONE)
        } else {
            self.colour(base_channel)
        };
        if base_channel != "emission" {
            self.result.material.emissive = self.colour_or_map("emission", Slot::Emissive)?;
        }
        // Most exporters write black when they have no ambient colour. The base colour is then used.
        self.result.material.ambient = self
            .colour("ambient")
            .filter(|&colour| colour != Vec3::ZERO);
        self.result.material.shading = self.shading()?;

        let material = &mut self.result.material;
        let has_other_colours = material.emissive != Vec3::ZERO
            || material.ambient.is_some()
            || matches!(
                material.shading,
                Shading::Phong { .. } | Shading::Blinn { .. }
            );
        // A missing diffuse colour is black, unless the material would then have no colour at all.
        let default = if has_other_colours {
            Vec3::ZERO
        } else {
            Vec3::ONE
        };
        material.base = base_colour.unwrap_or(default).into();
        material.double_sided = effect
            .descendants()
            .any(|it| it.tag() == "double_sided" && it.is_true());
        self.result.lacks_base = base_colour.is_none();
        self.transparency(base)?;

        let bump = effect
            .descendants()
            .find(|it| it.tag() == "bump" && it.child("texture").is_some());
        if let Some(mapping) = self.parameters.mapping(bump, self.images)? {
            let amount = bump.and_then(|bump| bump.descendant("amount")?.float());
            self.result.material.normal_scale = amount.unwrap_or(1.0) as f32;
            self.add_map(Slot::Normal, mapping, Usage::Bump);
        }
        let is_transparent = self.result.material.base.a < 1.0;
        ignored::warn(effect, self.shader, &self.parameters, is_transparent);
        Ok(())
    }

    fn shading(&mut self) -> Result<Shading> {
        let is_blinn = match self.shader.tag() {
            "constant" => return Ok(Shading::Unlit),
            "lambert" => return Ok(Shading::Lambert),
            model => model == "blinn",
        };
        let shininess = self
            .parameters
            .float(self.shader.child("shininess"))
            .unwrap_or(20.0);
        // An exponent of 0 would spread the highlight over the whole surface. Exporters write it for "none".
        let specular = if shininess > 0.0 {
            self.colour_or_map("specular", Slot::Specular)?
        } else {
            Vec3::ZERO
        };
        Ok(match specular {
            Vec3::ZERO => Shading::Lambert,
            _ if is_blinn => Shading::Blinn {
                specular,
                shininess: self.blinn_exponent(shininess),
            },
            _ => Shading::Phong {
                specular,
                shininess,
            },
        })
    }

    /// The Blinn-Phong exponent for the shininess of a `<blinn>` shader.
    fn blinn_exponent(&self, shininess: f32) -> f32 {
        if shininess > 1.0 {
            shininess
        } else if self.exporter.is("3dsmax") || self.exporter.is("3ds max") {
            // 3ds Max writes its glossiness, a fraction of the largest exponent.
            shininess * 128.0
        } else {
            // It is the roughness c of the Blinn-Torrance-Sparrow model. The exponent 2/c² - 2 gives a
            // highlight of about the same width.
            let roughness = shininess.max(0.01);
            (2.0 / (roughness * roughness) - 2.0).max(1.0)
        }
    }

    /// Sets the opacity, and adds the maps that may affect it.
    fn transparency(&mut self, base: Option<Mapping<'a>>) -> Result<()> {
        let own = self
            .mapping("transparent")?
            .filter(|own| own.image != ImageId::default());
        let image = match (own, base) {
            (None, _) => Image::None,
            (Some(own), Some(base)) if own.image == base.image => Image::SameAsBase,
            (Some(_), _) => Image::Other,
        };
        let transparency = transparency::read(self.shader, &self.exporter, &self.parameters, image);
        self.result.material.base.a = transparency.opacity;
        self.result.opacity_from = match (transparency.map, own) {
            (OpacityMap::Own(usage), Some(own)) => {
                self.add_map(Slot::Opacity, own, usage);
                Some(Slot::Opacity)
            }
            (OpacityMap::BaseAlpha, _) => Some(Slot::Base),
            _ => None,
        };
        if let Some(base) = base {
            let is_transparent = transparency.opacity < 1.0 || transparency.map != OpacityMap::None;
            let ignores_alpha = is_transparent && transparency.map != OpacityMap::BaseAlpha;
            let usage = if ignores_alpha {
                Usage::OpaqueColour
            } else {
                Usage::Colour
            };
            self.add_map(Slot::Base, base, usage);
        }
        Ok(())
    }

    /// A channel's colour, in linear light.
    fn colour(&self, channel: &str) -> Option<Vec3> {
        let [r, g, b, _] = self
            .parameters
            .colour(self.shader.child(channel))?
            .map(|value| value.min(1.0));
        Some(self.exporter.linear_colour(Vec3::new(r, g, b)))
    }

    /// A channel's colour, or white if it has a texture, which is then added as a map.
    fn colour_or_map(&mut self, channel: &str, slot: Slot) -> Result<Vec3> {
        let Some(mapping) = self.mapping(channel)? else {
            return Ok(self.colour(channel).unwrap_or_default());
        };
        self.add_map(slot, mapping, Usage::Colour);
        Ok(Vec3::ONE)
    }

    fn mapping(&mut self, channel: &str) -> Result<Option<Mapping<'a>>> {
        self.parameters
            .mapping(self.shader.child(channel), self.images)
    }

    fn add_map(&mut self, slot: Slot, mapping: Mapping<'a>, usage: Usage) {
        let texture = self.images.loader.request(mapping.image, usage);
        self.result.maps.push((slot, texture, mapping));
    }
}
