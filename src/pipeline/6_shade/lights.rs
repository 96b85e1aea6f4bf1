//! The frame's lights.
//!
//! In: the scene's lights in the spaces of their nodes, or the studio's. Out: lights in view space,
//! with their shadow maps.

use super::shadow_camera::ShadowCamera;
use super::shadows::{ShadowLookup, ShadowMap};
use crate::math::{DVec3, Vec3};
use crate::pipeline::RenderError;
use crate::pipeline::frame::{Buffers, Progress, ViewState};
use crate::pipeline::transform::{Draw, Objects};
use crate::scene::{Fog, Light, LightKind, Material, NodeId, Skybox};
use crate::shading::{Cone, LightSource, ViewLight};
use std::sync::Arc;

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
    pub shadow_maps: Vec<ShadowLookup>,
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
        if view.pass.has_colour() && view.has_background && settings.shading.shows_materials() {
            lighting.skybox.clone_from(&objects.scene.skybox);
        }
        if !view.is_lit() {
            return Ok(lighting);
        }
        lighting.fog = objects.scene.fog.map(|fog| Fog {
            colour: objects.space.convert(fog.colour.into()).rgb(),
            ..fog
        });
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
    pub(super) fn shadow_map(&self, light: usize, material: &Material) -> Option<&ShadowLookup> {
        let index = self.lights[light]
            .shadow_map
            .filter(|_| material.receives_shadows)?;
        Some(&self.shadow_maps[index])
    }

    /// Draws each light's shadow map, unless another view of the scene has drawn the same one.
    pub fn render_shadow_maps(
        &mut self,
        objects: &Objects,
        draws: &[Draw],
        view: &ViewState,
        buffers: &Buffers,
        progress: &Progress,
    ) -> Result<(), RenderError> {
        let count = self.casting.len();
        for &index in &self.casting {
            let of_scene = self.nodes[index].and_then(|node| {
                Some((
                    *objects.scene.node(node)?.light.as_deref()?,
                    objects.world_from_node(node),
                ))
            });
            let key_light = || Light::directional(-STUDIO_LIGHTS[0].0.as_dvec3(), 1.0);
            let (light, pose) =
                of_scene.unwrap_or_else(|| (key_light(), view.camera.world_from_view));
            let Some(camera) = ShadowCamera::fit(&light, &pose, count, objects, draws, view) else {
                continue;
            };
            let map = match objects.shadow_cache.get(&camera) {
                Some(map) => map,
                None => {
                    let progress = progress.for_shadow_map(count);
                    let map = Arc::new(ShadowMap::render(
                        camera,
                        objects,
                        view.settings.simd,
                        buffers,
                        progress,
                    )?);
                    if camera.covers_all && !self.is_studio {
                        objects.shadow_cache.offer(&map);
                    }
                    map
                }
            };
            progress.work.add_all(&map.work)?;
            self.lights[index].shadow_map = Some(self.shadow_maps.len());
            self.shadow_maps.push(ShadowLookup::new(map, &view.camera));
        }
        Ok(())
    }

    /// The same lights and shadow maps, for the reflection of `view` in a mirror.
    pub fn reflected(
        &self,
        objects: &Objects,
        view: &ViewState,
        reflected: &ViewState,
    ) -> Result<Self, RenderError> {
        let mut lighting = Self::new(objects, reflected)?;
        let new_from_old = (reflected.view_from_world * view.camera.world_from_view).as_affine3();
        for (light, original) in lighting.lights.iter_mut().zip(&self.lights) {
            light.shadow_map = original.shadow_map;
            // The studio's lights stay with the real camera.
            if self.is_studio
                && let LightSource::Directional { to_light } = &mut light.source
            {
                *to_light = new_from_old.transform_vector3(*to_light);
            }
        }
        let maps = self.shadow_maps.iter();
        lighting
            .shadow_maps
            .extend(maps.map(|it| ShadowLookup::new(it.map.clone(), &reflected.camera)));
        Ok(lighting)
    }
}
