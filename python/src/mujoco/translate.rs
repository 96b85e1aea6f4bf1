//! From a snapshot of an `mjvScene` to a scene and a camera.

use super::Visual;
use super::appearance::{Appearance, AppearanceKey, Mapping, segment_colour};
use super::assets::{Assets, ModelTexture};
use super::primitives::Primitive;
use super::records::{self, Geom, Kind, LightType};
use super::snapshot::Snapshot;
use kawara::math::{DVec2, DVec3, Lens, Mat3, Span, Transform, Vec3};
use kawara::scene::{AlphaMode, Falloff, Fog, Light, LightKind, MeshError, Skybox};
use kawara::{Camera, Colour, Material, Mesh, Node, Scene};
use std::collections::HashMap;
use std::f32::consts::{FRAC_PI_2, PI};
use std::sync::Arc;

/// MuJoCo draws the skybox at this fraction of the far distance, so it hides what is farther.
const SKYBOX_DISTANCE: f64 = 0.7;
/// A geom with a lower opacity is translucent.
const MIN_OPAQUE_ALPHA: f32 = 0.995;

/// The widest that a spot light's shadow map reaches from its axis.
const MAX_SHADOW_ANGLE: f32 = 80f32.to_radians();

/// What is kept between frames.
#[derive(Default)]
pub struct Caches {
    pub primitives: HashMap<Primitive, Arc<Mesh>>,
    pub materials: HashMap<AppearanceKey, Arc<Material>>,
}

impl Caches {
    /// Empties a cache that random colours or sizes have filled.
    fn limit(&mut self, geoms: usize) {
        if self.primitives.len() > 256 {
            self.primitives.clear();
        }
        if self.materials.len() > 1024 + 2 * geoms {
            self.materials.clear();
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Colour,
    /// Depth and segmentation: every geom is opaque, and has MuJoCo's own divisions.
    Data,
}

pub struct Translation<'a> {
    pub snapshot: &'a Snapshot,
    pub visual: &'a Visual,
    pub caches: &'a mut Caches,
    pub scene: Scene,
    /// The index of the geom that is being added.
    pub label: Option<i32>,
    assets: &'a Assets,
    purpose: Purpose,
}

/// The camera draws the picture upside down: OpenGL's rows go up, and its sample pattern and fill
/// rule are only matched in that direction.
pub fn translate(
    snapshot: &Snapshot,
    purpose: Purpose,
    visual: &Visual,
    assets: &Assets,
    caches: &mut Caches,
) -> Result<(Scene, Camera), MeshError> {
    if snapshot.eye.forward == DVec3::ZERO {
        // The scene has never been updated.
        return Ok(Default::default());
    }
    caches.limit(snapshot.geoms.len());
    let mut translation = Translation {
        snapshot,
        visual,
        caches,
        scene: Scene::new(),
        label: None,
        assets,
        purpose,
    };
    let mut camera = translation.camera();
    translation.add_geoms()?;
    if translation.is_lit() {
        translation.add_lights();
        translation.add_atmosphere(&mut camera);
    }
    Ok((translation.scene, camera))
}

impl Translation<'_> {
    pub fn is_lit(&self) -> bool {
        self.purpose == Purpose::Colour && !self.snapshot.flags.segment
    }

    pub fn material(&mut self, appearance: Appearance) -> Arc<Material> {
        let entry = self.caches.materials.entry(appearance.key());
        entry
            .or_insert_with(|| appearance.material(self.assets).into())
            .clone()
    }

    /// The most pixels that a metre covers, within `reach` of `centre`. It is infinite where the
    /// geometry must be exact.
    pub fn resolution(&self, centre: DVec3, reach: f64) -> f64 {
        let eye = &self.snapshot.eye;
        let [.., near, _] = eye.frustum;
        if !self.is_lit() || self.snapshot.flags.wireframe {
            return f64::INFINITY;
        }
        1.0 / self.pixel_size((centre.distance(eye.position) - reach).max(near))
    }

    /// The height of a pixel in metres, at this depth.
    pub fn pixel_size(&self, depth: f64) -> f64 {
        let eye = &self.snapshot.eye;
        let [_, _, bottom, top, near, _] = eye.frustum;
        let on_near_plane = (top - bottom) / f64::from(self.visual.height);
        if eye.is_orthographic {
            on_near_plane
        } else {
            on_near_plane * depth / near
        }
    }

    fn camera(&self) -> Camera {
        let eye = &self.snapshot.eye;
        let [centre, half_width, bottom, top, near, far] = eye.frustum;
        let image_size = DVec2::new(self.visual.width.into(), self.visual.height.into());
        let width = if half_width == 0.0 {
            (top - bottom) * image_size.x / image_size.y
        } else {
            2.0 * half_width
        };
        let right = eye.forward.cross(eye.up);
        let centre = DVec2::new(centre, top.midpoint(bottom));
        let mut position = eye.position;
        let lens = if eye.is_orthographic {
            position += right * centre.x + eye.up * centre.y;
            Lens::Orthographic(Span::Vertical(top - bottom))
        } else {
            let pixels_per_metre = image_size / DVec2::new(width, top - bottom);
            Lens::Calibrated {
                focal: pixels_per_metre * near,
                principal_point: image_size / 2.0 - 0.5 - centre * pixels_per_metre,
                image_size,
            }
        };
        Camera {
            world_from_view: Transform::from_cols(right, -eye.up, eye.forward, position),
            lens,
            near: Some(near),
            far: Some(far),
        }
    }

    fn add_geoms(&mut self) -> Result<(), MeshError> {
        let Snapshot {
            geoms, eye, flags, ..
        } = self.snapshot;
        let mut may_reflect = flags.reflection && !flags.wireframe;
        let mut to_add = Vec::with_capacity(geoms.len());
        for (index, (geom, _)) in geoms.iter().enumerate() {
            let is_from_behind = geom.kind == Kind::Plane && geom.height_of(eye.position) < 0.0;
            let mut appearance = Appearance {
                double_sided: !flags.cull_face
                    || is_from_behind
                    || geom.is_line()
                    || matches!(geom.kind, Kind::Triangle | Kind::Disc),
                line_width: self.visual.linewidth
                    * match geom.kind {
                        Kind::Line => geom.size.x,
                        Kind::LineBox => 1.5,
                        _ => 1.0,
                    },
                ..Appearance::default()
            };
            let mut copies = 1;
            if self.is_lit() {
                copies = self.shade(geom, is_from_behind, &mut appearance);
                // Only the first plane or box with a reflectance is a mirror.
                if may_reflect
                    && geom.reflectance > 0.0
                    && matches!(geom.kind, Kind::Plane | Kind::Box)
                    && !appearance.alpha.is_blended()
                {
                    may_reflect = false;
                    let surface = if geom.kind == Kind::Box {
                        geom.size.z
                    } else {
                        0.0
                    };
                    // Only a plane of the model is infinite if its size is 0.
                    let has_area = geom.data_id.is_some() || geom.size.x * geom.size.y != 0.0;
                    if has_area
                        && geom.size.is_finite()
                        && geom.height_of(eye.position) > surface.into()
                    {
                        appearance.mirror = geom.reflectance;
                    }
                }
            } else {
                let Some(id) = geom.segment_id else { continue };
                if self.purpose == Purpose::Colour {
                    appearance.rgba = segment_colour(id, flags.id_colour);
                }
            }
            to_add.extend(std::iter::repeat_n((index, appearance), copies));
        }
        // A tie in depth goes to the first node here, and to the last geom drawn in MuJoCo, which
        // draws the opaque ones in order and then the translucent ones in reverse.
        to_add.sort_by_key(|&(index, appearance)| {
            if appearance.alpha.is_blended() {
                index
            } else {
                usize::MAX - index
            }
        });
        for (index, appearance) in to_add {
            let (geom, geometry) = &geoms[index];
            self.label = Some(index as i32);
            self.add_geom(geom, geometry, appearance)?;
        }
        self.label = None;
        Ok(())
    }

    /// Fills in the colour, the lighting and the texture. Returns how many times to draw the geom.
    fn shade(&self, geom: &Geom, is_from_behind: bool, appearance: &mut Appearance) -> usize {
        appearance.rgba = geom.rgba;
        appearance.casts_shadows = geom.casts_shadows
            && !geom.is_line()
            && (geom.kind != Kind::Plane || self.blocks_light(geom));
        if !geom.is_line() {
            appearance.lighting = Some([geom.emission, geom.specular, geom.shininess]);
            appearance.mapping = Mapping::new(geom, self.assets, self.visual);
        }
        if geom.rgba[3] >= MIN_OPAQUE_ALPHA && !is_from_behind {
            if geom.kind == Kind::Line {
                // The pass of each light with shadows adds an unlit geom once more.
                let passes = 1 + self
                    .snapshot
                    .lights
                    .iter()
                    .filter(|light| self.has_shadows(light))
                    .count();
                appearance.rgba = geom.rgba.map(|value| (value * passes as f32).min(1.0));
            }
            return 1;
        }
        let alpha = geom.rgba[3].max(0.0) * if is_from_behind { 0.3 } else { 1.0 };
        let texture = geom
            .texturing
            .and_then(|texturing| self.assets.textures.get(&texturing.id));
        // MuJoCo blends each translucent geom twice. With one opacity for all of it, once is enough.
        let copies;
        (appearance.alpha, appearance.rgba[3], copies) = match texture {
            _ if self.snapshot.flags.additive => (AlphaMode::Add, alpha, 1),
            Some(ModelTexture::Flat {
                has_alpha: true, ..
            }) => (AlphaMode::Blend, alpha, 2),
            _ => (AlphaMode::Blend, 1.0 - (1.0 - alpha) * (1.0 - alpha), 1),
        };
        copies
    }

    /// Whether a plane is between a light and any geom. A floor is not, and leaving it out of the
    /// shadow maps makes them much cheaper.
    fn blocks_light(&self, plane: &Geom) -> bool {
        let Snapshot { lights, geoms, .. } = self.snapshot;
        lights
            .iter()
            .filter(|light| self.has_shadows(light))
            .any(|light| {
                let side = plane.height_of(light.position).signum();
                geoms.iter().any(|(geom, _)| {
                    side * plane.height_of(geom.world_from_geom.translation) < -1e-6
                })
            })
    }

    fn has_shadows(&self, light: &records::Light) -> bool {
        light.casts_shadows && self.snapshot.flags.shadow && self.visual.shadowsize > 0
    }

    fn add_lights(&mut self) {
        let lights = &self.snapshot.lights;
        if lights.is_empty() {
            self.scene.add(Node::light(Light::ambient(0.3)));
        }
        for light in lights {
            let direction = light.direction;
            let [constant, linear, quadratic] = light.attenuation;
            let kind = match light.kind {
                LightType::Directional => LightKind::Directional { direction },
                LightType::Spot => {
                    // In OpenGL, a light whose cutoff is over 90° has no cone.
                    let (angle, exponent) = if light.cutoff <= FRAC_PI_2 {
                        (light.cutoff, light.exponent)
                    } else {
                        (PI, 0.0)
                    };
                    LightKind::Spot {
                        direction,
                        falloff: Falloff {
                            constant,
                            linear,
                            quadratic,
                            range: None,
                        },
                        inner_angle: angle,
                        outer_angle: angle,
                        exponent,
                    }
                }
                LightType::Other => continue,
            };
            let translated = Light {
                shadows: self.has_shadows(light),
                specular: Some(light.specular * PI),
                ambient: light.ambient,
                shadow_extent: Some(match light.kind {
                    LightType::Spot => {
                        (light.cutoff * self.visual.shadow_scale).min(MAX_SHADOW_ANGLE)
                    }
                    _ => self.visual.shadow_clip,
                }),
                ..Light::new(kind, light.diffuse * PI)
            };
            self.scene.add(Node::light(translated).at(light.position));
        }
    }

    /// Adds the fog, the skybox and the haze.
    fn add_atmosphere(&mut self, camera: &mut Camera) {
        let Snapshot {
            geoms, eye, flags, ..
        } = self.snapshot;
        let visual = self.visual;
        if flags.fog {
            let [r, g, b, _] = visual.fog_rgba;
            self.scene.fog = Some(Fog {
                colour: Colour::srgb(r, g, b).rgb(),
                start: visual.fog_start,
                end: visual.fog_end,
            });
        }
        let texture = self
            .assets
            .skybox_id
            .and_then(|id| self.assets.textures.get(&id));
        let Some(ModelTexture::Cube(cube_map)) = texture.filter(|_| flags.skybox) else {
            return;
        };
        let [.., far] = eye.frustum;
        let distance = SKYBOX_DISTANCE * far;
        camera.far = Some(distance);
        let y_up_from_z_up = Mat3::from_cols(Vec3::X, Vec3::NEG_Z, Vec3::Y);
        let mut skybox = Skybox::new(cube_map.clone().with_transform(y_up_from_z_up));
        skybox.fog_depth = Some(distance as f32);
        self.scene.skybox = Some(skybox);

        let is_infinite =
            |geom: &&Geom| geom.kind == Kind::Plane && geom.size.x == 0.0 && geom.size.y == 0.0;
        if let Some(ground) = geoms.iter().map(|(geom, _)| geom).find(is_infinite)
            && flags.haze
            && ground.height_of(eye.position) > 0.0
        {
            let height = ground.height_of(eye.position);
            let below_eye = Transform {
                translation: eye.position - ground.world_from_geom.z_axis * height,
                ..ground.world_from_geom
            };
            let [r, g, b, _] = visual.haze_rgba;
            let material = self.material(Appearance {
                rgba: [r, g, b, 1.0],
                alpha: AlphaMode::Blend,
                is_haze: true,
                ..Appearance::default()
            });
            let haze = Primitive::Haze {
                slices: visual.divisions().slices,
                width: visual.haze.to_bits(),
            };
            self.add(
                haze,
                &material,
                below_eye * Transform::from_scale(DVec3::new(distance, distance, height)),
            );
        }
    }
}
