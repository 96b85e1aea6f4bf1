//! `<bind_material>`: which effect each primitive of an instance uses, and with which texture coordinates.

use super::document::Element;
use super::effect::{self, Effect, Slot};
use super::geometry::{NormalMapLayout, Primitive};
use super::parameters::Images;
use crate::colour::Colour;
use crate::import::messages::Result;
use crate::import::textures::{Opacities, Textures};
use crate::math::Vec3;
use crate::scene::{Map, Material};
use crate::shading::Shading;
use hashbrown::HashMap;
use std::sync::Arc;

/// The effects that the scene's instances use. The first is plain white, for primitives without a material.
pub(super) struct Effects<'a> {
    effects: Vec<Effect<'a>>,
    by_material: HashMap<Element<'a>, usize>,
    images: Images<'a>,
}

/// An effect as one `<instance_material>` binds it.
#[derive(Clone, Default)]
pub(super) struct Binding {
    effect: usize,
    /// For each of the effect's maps, the number of the set of texture coordinates that it is bound to.
    sets: Vec<Option<usize>>,
}

/// The binding of each material symbol in one instance.
pub(super) type Bindings<'a> = HashMap<&'a str, Binding>;

impl<'a> Effects<'a> {
    pub fn new() -> Self {
        Self {
            effects: vec![Effect::default()],
            by_material: HashMap::new(),
            images: Images::default(),
        }
    }

    /// Reads what an instance binds to the symbols of a geometry's primitives.
    pub fn bind(
        &mut self,
        instance: Element<'a>,
        primitives: &[Element<'a>],
    ) -> Result<Bindings<'a>> {
        let listed = instance
            .children_named("bind_material")
            .flat_map(Element::descendants);
        let listed: Vec<_> = listed
            .filter(|element| element.tag() == "instance_material")
            .collect();
        let by_symbol: HashMap<_, _> = listed
            .iter()
            .rev()
            .map(|&it| (it.attribute("symbol"), it))
            .collect();
        let mut bindings = Bindings::new();
        for &primitive in primitives {
            let symbol = primitive.attribute("material");
            if bindings.contains_key(symbol.unwrap_or_default()) {
                continue;
            }
            let bound = by_symbol.get(&symbol);
            let by_id = symbol
                .filter(|_| bound.is_none())
                .and_then(|id| primitive.lookup(id, &["material"]));
            let binding = match (bound, by_id, listed.as_slice()) {
                (Some(&bound), ..) => self.binding(bound)?,
                (None, Some(material), _) => Binding {
                    effect: self.effect(material)?,
                    sets: Vec::new(),
                },
                (None, None, &[only]) if symbol.is_none() || primitives.len() == 1 => {
                    self.binding(only)?
                }
                (None, None, _) => {
                    if let Some(symbol) = symbol {
                        instance.warn(format_args!(
                            "no material is bound to \"{symbol}\"; it is drawn as white"
                        ));
                    }
                    Binding::default()
                }
            };
            bindings.insert(symbol.unwrap_or_default(), binding);
        }
        Ok(bindings)
    }

    fn binding(&mut self, bound: Element<'a>) -> Result<Binding> {
        let Some(material) = bound.follow("target", &["material"], "it is drawn as white") else {
            return Ok(Binding::default());
        };
        let effect = self.effect(material)?;
        let set = |texcoord| {
            let mut inputs = bound.children_named("bind_vertex_input");
            inputs
                .find(|input| input.attribute("semantic") == Some(texcoord))?
                .count_attribute("input_set")
        };
        Ok(Binding {
            effect,
            sets: self.effects[effect]
                .maps
                .iter()
                .map(|(.., mapping)| set(mapping.texcoord))
                .collect(),
        })
    }

    fn effect(&mut self, material: Element<'a>) -> Result<usize> {
        if !self.by_material.contains_key(&material) {
            self.effects.push(effect::read(material, &mut self.images)?);
            self.by_material.insert(material, self.effects.len() - 1);
        }
        Ok(self.by_material[&material])
    }

    /// The texture coordinates of a binding's normal map, if it has one.
    pub fn normal_map_layout(&self, binding: &Binding) -> Option<NormalMapLayout> {
        let maps = &self.effects[binding.effect].maps;
        let index = maps.iter().position(|&(slot, ..)| slot == Slot::Normal)?;
        let (.., mapping) = maps[index];
        Some(NormalMapLayout {
            set: binding.sets.get(index).copied().flatten(),
            transform: mapping.uv_transform,
        })
    }

    /// Decodes the textures. `has_ambient_light` is whether the file has an ambient light.
    pub fn finish(mut self, root: Element, has_ambient_light: bool) -> Result<Materials<'a>> {
        /// OpenGL's default ambient colour is 0.2 in sRGB, or 0.033 in linear light.
        const DARK_AMBIENT: f32 = 0.034;
        if !has_ambient_light {
            // A dark ambient colour is then an exporter's default that the author never saw. It would make
            // the model nearly black when it is placed in a scene that has an ambient light.
            for effect in &mut self.effects {
                effect
                    .material
                    .ambient
                    .take_if(|colour| colour.max_element() < DARK_AMBIENT);
            }
        }
        let textures = self.images.loader.decode(&root.context())?;
        Ok(Materials {
            effects: self.effects,
            textures,
            opacities: Opacities::default(),
            cache: HashMap::new(),
        })
    }
}

/// Builds each material once.
pub(super) struct Materials<'a> {
    effects: Vec<Effect<'a>>,
    textures: Textures,
    opacities: Opacities,
    cache: HashMap<Variant, Arc<Material>>,
}

/// Everything in which two uses of one effect can differ.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Variant {
    effect: usize,
    uv_sets: Vec<usize>,
    double_sided: bool,
    has_vertex_colours: bool,
    has_vertex_alpha: bool,
}

impl Materials<'_> {
    pub fn get(
        &mut self,
        bindings: &Bindings,
        primitive: &Primitive,
        double_sided: bool,
    ) -> Arc<Material> {
        let binding = &bindings[primitive.element.attribute("material").unwrap_or_default()];
        let uv_set = |&set: &Option<usize>| {
            primitive
                .uv_sets
                .iter()
                .position(|&it| Some(it) == set)
                .unwrap_or(0)
        };
        let variant = Variant {
            effect: binding.effect,
            uv_sets: binding.sets.iter().map(uv_set).collect(),
            double_sided,
            has_vertex_colours: !primitive.mesh.colours().is_empty(),
            has_vertex_alpha: primitive.has_alpha,
        };
        if let Some(material) = self.cache.get(&variant) {
            return material.clone();
        }
        let material = Arc::new(self.build(&variant));
        self.cache.insert(variant, material.clone());
        material
    }

    fn build(&mut self, variant: &Variant) -> Material {
        let effect = &self.effects[variant.effect];
        let mut material = effect.material.clone();
        material.double_sided |= variant.double_sided;
        if effect.lacks_base && variant.has_vertex_colours {
            material.base = Colour::WHITE.with_alpha(material.base.a);
        }
        for (index, &(slot, id, mapping)) in effect.maps.iter().enumerate() {
            let Some(texture) = self.textures[id].clone() else {
                // A missing map counts as white, which would give full emission or a full highlight.
                match slot {
                    Slot::Emissive => material.emissive = Vec3::ZERO,
                    Slot::Specular => material.shading = Shading::Lambert,
                    _ => {}
                }
                continue;
            };
            let uv_set = variant.uv_sets.get(index).copied().unwrap_or(0);
            *slot.of(&mut material) = Some(Map {
                sampler: mapping.sampler,
                uv_set,
                uv_transform: mapping.uv_transform,
                ..Map::new(texture)
            });
        }
        let map = effect
            .opacity_from
            .and_then(|slot| slot.of(&mut material).clone());
        material.alpha = self
            .opacities
            .alpha_mode(material.base.a < 1.0 || variant.has_vertex_alpha, &map);
        material
    }
}
