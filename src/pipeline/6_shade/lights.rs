//! The frame's lights.
//!
//! In: the scene's lights in the spaces of their nodes, or the studio's. Out: lights in view space,
//! with their shadow maps.

use super::shadows::ShadowMap;
use crate::math::{DVec3, Vec3};
use crate::pipeline::RenderError;
use crate::pipeline::frame::{Buffers, ViewState, Work};
use crate::pipeline::transform::{Draw, Objects};
use crate::scene::{Fog, Light, LightKind, Material, NodeId, Skybox};
use crate::shading::{Cone, LightSource, ViewLight};

/// The most lights in one frame. Each takes about 4 kB on each thread.
pub(in crate::pipeline) const MAX_LIGHTS: usize = 1 << 15;

/// The studio's three-point lighting (key, fill and rim): the direction to each light in view space,
/// and its intensity.
const STUDIO_LIGHTS: [(Vec3, f32); 3] = [
    (Vec3::new(-0.5, 0.66, -0.56), 2.3),
    (Vec3::new(0.75, -0.05, -0.66), 0.6),
    (Vec3::new(0.45, 0.5, 0.74), 0.7),
];
const STUDIO_AMBIENT: f32 = 0.16;

#[derive(Default)]
pub(in crate::pipeline) struct Lighting {
    pub lights: Vec<ViewLight>,
    /// The node of each light, unless it is the studio's.
    pub nodes: Vec<Option<NodeId>>,
    /// The sum of the scene's ambient lights.
    pub ambient: Vec3,
    /// The ambient light of the settings and the studio, which always lights the base colour.
    pub fill: f32,
    pub is_studio: bool,
    /// Whether shading depends on a fragment's position.
    pub needs_positions: bool,
    /// The indices of the lights that cast shadows.
    pub casting: Vec<usize>,
    pub shadow_maps: Vec<ShadowMap>,
    pub skybox: Option<Skybox>,
    pub fog: Option<Fog>,
}

impl Lighting {
    pub fn new(objects: &Objects, view: &ViewState) -> Result<Self, RenderError> {
        let settings = view.settings;
        let scene_lights = &objects.list.lights;
        let mut lighting = Self {
            fill: settings.ambient,
            ..Self::default()
        };
        if view.pass.has_colour() && settings.shading.shows_materials() {
            lighting.skybox.clone_from(&objects.scene.skybox);
        }
        if !view.is_lit() {
            return Ok(lighting);
        }
        lighting.fog = objects.scene.fog;
        if settings.lights.uses_studio(!scene_lights.is_empty()) {
            lighting.is_studio = true;
            lighting.fill += STUDIO_AMBIENT;
            for (index, (to_light, intensity)) in STUDIO_LIGHTS.into_iter().enumerate() {
                let source = LightSource::Directional {
                    to_light: to_light.normalize(),
                };
                lighting.add(
                    None,
                    source,
                    &Light::directional(-to_light.as_dvec3(), intensity),
                    settings.shadows && index == 0,
                );
            }
            return Ok(lighting);
        }
        if scene_lights.len() > MAX_LIGHTS {
            return Err(RenderError::TooManyLights(scene_lights.len()));
        }
        for &(node, light) in scene_lights {
            let view_from_node = view.view_from_world * objects.world_from_node(node);
            let position = view_from_node.translation.as_vec3();
            let to_view_space = |direction: DVec3| {
                view_from_node
                    .transform_vector3(direction)
                    .normalize_or_zero()
                    .as_vec3()
            };
            let mut casts_shadows = light.shadows || settings.shadows;
            let source = match light.kind {
                LightKind::Ambient => {
                    lighting.ambient += light.colour;
                    continue;
                }
                LightKind::Directional { direction } => LightSource::Directional {
                    to_light: -to_view_space(direction),
                },
                LightKind::Point { falloff } => {
                    casts_shadows = false;
                    LightSource::Positional {
                        position,
                        falloff,
                        cone: None,
                    }
                }
                LightKind::Spot {
                    direction,
                    falloff,
                    inner_angle,
                    outer_angle,
                    exponent,
                } => {
                    let cone = Cone {
                        axis: to_view_space(direction),
                        inner_cosine: libm::cosf(inner_angle),
                        outer_cosine: libm::cosf(outer_angle),
                        exponent,
                    };
                    LightSource::Positional {
                        position,
                        falloff,
                        cone: Some(cone),
                    }
                }
            };
            lighting.add(Some(node), source, light, casts_shadows);
        }
        Ok(lighting)
    }

    fn add(
        &mut self,
        node: Option<NodeId>,
        source: LightSource,
        light: &Light,
        casts_shadows: bool,
    ) {
        let Light {
            colour, ambient, ..
        } = *light;
        let specular = light.specular.unwrap_or(colour);
        if [colour, specular, ambient] == [Vec3::ZERO; 3] {
            return;
        }
        if casts_shadows {
            self.casting.push(self.lights.len());
        }
        self.needs_positions |= casts_shadows || matches!(source, LightSource::Positional { .. });
        self.nodes.push(node);
        self.lights.push(ViewLight {
            source,
            colour,
            specular,
            ambient,
            shadow_map: None,
        });
    }

    /// The shadow map of one light, if it has one and `material` receives shadows.
    #[inline]
    pub(super) fn shadow_map(&self, light: usize, material: &Material) -> Option<&ShadowMap> {
        let index = self.lights[light]
            .shadow_map
            .filter(|_| material.receives_shadows)?;
        Some(&self.shadow_maps[index])
    }

    pub fn render_shadow_maps(
        &mut self,
        objects: &Objects,
        draws: &[Draw],
        view: &ViewState,
        buffers: &Buffers,
        work: &mut Work,
    ) -> Result<(), RenderError> {
        for &index in &self.casting {
            let light = &mut self.lights[index];
            if let Some(mut map) =
                ShadowMap::fit(light.source, self.casting.len(), draws, view, buffers)
            {
                map.render(objects, view.settings, buffers, work)?;
                light.shadow_map = Some(self.shadow_maps.len());
                self.shadow_maps.push(map);
            }
        }
        Ok(())
    }
}
