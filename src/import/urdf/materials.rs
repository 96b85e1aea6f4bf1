//! `<material>`: a colour and a texture, written in a visual or shared by name.

use super::element::{Element, parse_numbers};
use crate::colour::Colour;
use crate::import::messages::Result;
use crate::import::textures::{Opacities, TextureLoader, Usage};
use crate::import::{colours, plain};
use crate::scene::{Map, Material};
use std::collections::HashMap;
use std::sync::Arc;

/// The materials that a file's visuals use.
pub(super) struct Materials<'a> {
    /// The first definition of each name.
    named: HashMap<&'a str, Definition<'a>>,
    built: HashMap<Definition<'a>, Arc<Material>>,
}

/// What a `<material>` says, as text.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Definition<'a> {
    name: Option<&'a str>,
    rgba: Option<&'a str>,
    texture: Option<&'a str>,
}

impl<'a> Definition<'a> {
    /// `None` if the element only names a material.
    fn of(material: Element<'a>) -> Option<Self> {
        let attribute = |tag, name| material.child(tag)?.attribute(name);
        let definition = Self {
            name: material.attribute("name"),
            rgba: attribute("color", "rgba"),
            texture: attribute("texture", "filename"),
        };
        definition.rgba.or(definition.texture).map(|_| definition)
    }
}

impl<'a> Materials<'a> {
    pub fn read(robot: Element<'a>) -> Result<Self> {
        let visuals = robot.children("link").flat_map(|it| it.children("visual"));
        let used: Vec<_> = visuals.filter_map(|it| it.child("material")).collect();
        let mut materials = Self {
            named: HashMap::new(),
            built: HashMap::new(),
        };
        for element in robot.children("material").chain(used.iter().copied()) {
            if let Some(definition) = Definition::of(element)
                && let Some(name) = definition.name
            {
                materials.named.entry(name).or_insert(definition);
            }
        }

        let mut loader = TextureLoader::default();
        let mut textured = Vec::new();
        for element in used {
            if let Some(definition) = materials.definition(element)
                && !materials.built.contains_key(&definition)
            {
                let material = untextured(definition, element);
                materials.built.insert(definition, material.into());
                if let Some(file) = definition.texture {
                    let image = loader.file(robot.context, element, file)?;
                    textured.push((definition, loader.request(image, Usage::Colour)));
                }
            }
        }
        let textures = loader.decode(robot.context)?;
        let mut opacities = Opacities::default();
        for (definition, id) in textured {
            if let Some(material) = materials.built.get_mut(&definition).map(Arc::make_mut) {
                material.base_map = textures[id].clone().map(Map::new);
                material.alpha = opacities.alpha_mode(material.base.a < 1.0, &material.base_map);
            }
        }
        Ok(materials)
    }

    fn definition(&self, element: Element<'a>) -> Option<Definition<'a>> {
        Definition::of(element).or_else(|| self.named.get(element.attribute("name")?).copied())
    }

    /// The material of a `<visual>`. It warns if the name is not defined.
    pub fn of(&self, visual: Element<'a>) -> Option<Arc<Material>> {
        let element = visual.child("material")?;
        let definition = self.definition(element);
        if let (None, Some(name)) = (definition, element.attribute("name")) {
            element.warn(format_args!(
                "the material \"{name:.80}\" is not defined; plain grey is used"
            ));
        }
        self.built.get(&definition?).cloned()
    }
}

fn untextured(definition: Definition, place: Element) -> Material {
    let base = definition.rgba.map_or(Colour::WHITE, |text| {
        colour(text).unwrap_or_else(|| {
            place.warn(format_args!(
                "the colour \"{text:.80}\" is not four numbers; plain grey is used"
            ));
            plain::grey()
        })
    });
    Material {
        name: definition.name.unwrap_or_default().into(),
        ..Material::new(Default::default(), base)
    }
}

/// sRGB and alpha, from 0 to 1. People also write 0 to 255, and leave out alpha.
fn colour(text: &str) -> Option<Colour> {
    let opaque = || parse_numbers(text).map(|[red, green, blue]| [red, green, blue, 1.0]);
    let [red, green, blue, alpha] = parse_numbers(text).or_else(opaque)?.map(|it| it as f32);
    let range = colours::range_of(red.max(green).max(blue));
    let [red, green, blue] = [red, green, blue].map(|value| (value / range).clamp(0.0, 1.0));
    let alpha = (alpha / colours::range_of(alpha)).clamp(0.0, 1.0);
    Some(Colour::srgb(red, green, blue).with_alpha(alpha))
}
