//! The frame's lights.
//!
//! In: the scene's lights in their nodes' spaces, or the studio's. Out: lamps in view space.

use super::geometry::Objects;
use super::screen::Screen;
use super::shadows::ShadowMap;
use super::{LightChoice, Look};
use crate::math::{DVec3, Vec3};
use crate::scene::{LightKind, NodeId};
use crate::shading::{Cone, Lamp, Source};

#[derive(Default)]
pub(super) struct Lighting {
    pub lamps: Vec<Lamp>,
    /// Each lamp's node, unless it is the studio's.
    pub nodes: Vec<Option<NodeId>>,
    /// The sum of the scene's ambient lights.
    pub ambient: Vec3,
    /// Ambient light that is not the scene's, and always lights the base colour.
    pub fill: f32,
    pub studio: bool,
    /// Whether shading depends on where a fragment is.
    pub needs_positions: bool,
    /// The lamps that ask for a shadow map.
    pub casters: Vec<usize>,
    pub shadows: Vec<ShadowMap>,
}

/// Towards each of the studio's lamps, in view space, and its intensity: key, fill and rim.
const STUDIO_LAMPS: [(Vec3, f32); 3] = [
    (Vec3::new(-0.5, 0.66, -0.56), 2.3),
    (Vec3::new(0.75, -0.05, -0.66), 0.6),
    (Vec3::new(0.45, 0.5, 0.74), 0.7),
];
const STUDIO_FILL: f32 = 0.16;

impl Lighting {
    pub fn new(objects: &Objects, screen: &Screen) -> Self {
        let settings = screen.settings;
        let mut lighting = Self {
            fill: settings.ambient,
            ..Self::default()
        };
        if !screen.pass.has_colour() || settings.look != Look::Lit {
            return lighting;
        }
        if settings.lights == LightChoice::Studio
            || settings.lights == LightChoice::Auto && objects.all.lights.is_empty()
        {
            (lighting.studio, lighting.fill) = (true, lighting.fill + STUDIO_FILL);
            for (index, (to_light, intensity)) in STUDIO_LAMPS.into_iter().enumerate() {
                let source = Source::Distant {
                    to_light: to_light.normalize(),
                };
                lighting.add(
                    None,
                    source,
                    Vec3::splat(intensity),
                    settings.shadows && index == 0,
                );
            }
            return lighting;
        }
        for &(node, light) in &objects.all.lights {
            let view_from_node = screen.view_from_world * objects.world_from_node(node);
            let position = view_from_node.translation.as_vec3();
            let turned = |direction: DVec3| {
                view_from_node
                    .transform_vector3(direction)
                    .normalize_or_zero()
                    .as_vec3()
            };
            let shadows = light.shadows || settings.shadows;
            match light.kind {
                LightKind::Ambient => lighting.ambient += light.colour,
                LightKind::Directional { direction } => {
                    lighting.add(
                        Some(node),
                        Source::Distant {
                            to_light: -turned(direction),
                        },
                        light.colour,
                        shadows,
                    );
                }
                LightKind::Point { falloff } => lighting.add(
                    Some(node),
                    Source::Near {
                        position,
                        falloff,
                        cone: None,
                    },
                    light.colour,
                    false,
                ),
                LightKind::Spot {
                    direction,
                    falloff,
                    inner_angle,
                    outer_angle,
                    exponent,
                } => {
                    let [inner_cosine, outer_cosine] = [inner_angle, outer_angle].map(libm::cosf);
                    let cone = Some(Cone {
                        axis: turned(direction),
                        inner_cosine,
                        outer_cosine,
                        exponent,
                    });
                    lighting.add(
                        Some(node),
                        Source::Near {
                            position,
                            falloff,
                            cone,
                        },
                        light.colour,
                        shadows,
                    );
                }
            }
        }
        lighting
    }

    fn add(&mut self, node: Option<NodeId>, source: Source, colour: Vec3, shadows: bool) {
        if colour != Vec3::ZERO {
            self.casters.extend(shadows.then_some(self.lamps.len()));
            self.needs_positions |= shadows || matches!(source, Source::Near { .. });
            self.nodes.push(node);
            self.lamps.push(Lamp {
                source,
                colour,
                shadow: None,
            });
        }
    }
}
