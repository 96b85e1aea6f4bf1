//! Serde for the types that have invariants or caches. They are checked when they are read, so that no input makes
//! a later call panic. All other types derive it.

use super::hierarchy::Hierarchy;
use super::robot::{Description, Position};
use super::*;
use crate::math::{Axes, Vec2, Vec3};
use crate::serialise::shared;
use ab_glyph::Font as _;
use image::{DynamicImage, RgbImage, RgbaImage};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::{ByteBuf, Bytes};
use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

/// Implements serde for a type by way of another one. `from` returns `None` for an invalid value.
macro_rules! serde_through {
    ($type:ty, $into:expr, $from:expr) => {
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                $into(self).serialize(serializer)
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                $from(Deserialize::deserialize(deserializer)?)
                    .ok_or_else(|| D::Error::custom(concat!("invalid ", stringify!($type))))
            }
        }
    };
}

/// The fields of [`Scene`]. The compiler checks that none is missing.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Scene")]
struct SceneFields {
    axes: Axes,
    viewports: Vec<Viewport>,
    overlays: Vec<Overlay>,
    animations: Vec<Animation>,
    skybox: Option<Skybox>,
    fog: Option<Fog>,
    time: f64,
    nodes: Vec<Node>,
    hierarchy: Hierarchy,
    referrers: BTreeSet<NodeId>,
}

#[derive(Serialize)]
struct SceneRef<'a>(#[serde(with = "SceneFields")] &'a Scene);

#[derive(Deserialize)]
struct UncheckedScene(#[serde(with = "SceneFields")] Scene);

serde_through!(Scene, SceneRef, |UncheckedScene(scene)| {
    let is_valid = scene.nodes.len() == scene.hierarchy.parents().len()
        && (scene.referrers.iter()).all(|&id| scene.hierarchy.contains(id));
    is_valid.then_some(scene)
});

serde_through!(Hierarchy, Hierarchy::to_parts, Hierarchy::from_parts);
serde_through!(Track, Track::to_parts, Track::from_parts);
serde_through!(Terrain, Terrain::to_parts, Terrain::from_parts);
serde_through!(Influences, Influences::to_parts, Influences::from_parts);

#[derive(Serialize, Deserialize)]
struct MeshFields<'a> {
    topology: Topology,
    indices: Cow<'a, [u32]>,
    positions: Cow<'a, [Vec3]>,
    normals: Cow<'a, [Vec3]>,
    tangents: Cow<'a, [[f32; 4]]>,
    uv_sets: Cow<'a, [Vec<Vec2>]>,
    colours: Cow<'a, [[f32; 4]]>,
    originals: Cow<'a, [u32]>,
}

impl<'a> MeshFields<'a> {
    fn of(mesh: &'a Mesh) -> Self {
        Self {
            topology: mesh.topology(),
            indices: mesh.indices().into(),
            positions: mesh.positions().into(),
            normals: mesh.normals().into(),
            tangents: mesh.tangents().into(),
            uv_sets: mesh.uv_sets().into(),
            colours: mesh.colours().into(),
            originals: (&mesh.shared_vertices().originals).into(),
        }
    }

    fn into_mesh(self) -> Option<Mesh> {
        let source_count = self.positions.len().checked_sub(self.originals.len())?;
        if self.originals.iter().any(|&it| it as usize >= source_count) {
            return None;
        }
        let data = MeshData {
            topology: self.topology,
            indices: self.indices.into(),
            positions: self.positions.into(),
            normals: self.normals.into(),
            tangents: self.tangents.into(),
            uv_sets: self.uv_sets.into(),
            colours: self.colours.into(),
        };
        Some(Mesh::new(data).ok()?.with_originals(self.originals.into()))
    }
}

serde_through!(Mesh, MeshFields::of, MeshFields::into_mesh);

/// The size, whether there is an alpha channel, the encoding, the mip filter, and the texels.
type TextureFields<Texels> = ([u32; 2], bool, Encoding, super::MipFilter, Texels);

fn texture_fields(texture: &Texture) -> TextureFields<&Bytes> {
    let image = texture.image();
    let texels = Bytes::new(image.as_bytes());
    (
        texture.size(),
        image.color().has_alpha(),
        texture.encoding(),
        texture.mip_filter,
        texels,
    )
}

fn texture_from(
    ([width, height], has_alpha, encoding, mip_filter, texels): TextureFields<ByteBuf>,
) -> Option<Texture> {
    let image: DynamicImage = if has_alpha {
        image_from(([width, height], texels))?.into()
    } else {
        let is_whole = texels.len() as u128 == 3 * u128::from(width) * u128::from(height);
        RgbImage::from_raw(width, height, texels.into_vec())
            .filter(|_| is_whole)?
            .into()
    };
    Some(Texture::new(image, encoding).with_mip_filter(mip_filter))
}

fn image_from(([width, height], pixels): ([u32; 2], ByteBuf)) -> Option<RgbaImage> {
    let is_whole = pixels.len() as u128 == 4 * u128::from(width) * u128::from(height);
    RgbaImage::from_raw(width, height, pixels.into_vec()).filter(|_| is_whole)
}

serde_through!(Texture, texture_fields, texture_from);

/// For the image of an overlay.
pub(super) mod overlay_image {
    use super::*;

    pub fn serialize<S: Serializer>(
        image: &Arc<RgbaImage>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        let contents = ([image.width(), image.height()], Bytes::new(image));
        shared::serialize_once(Arc::as_ptr(image).addr(), image, contents, serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(
        deserializer: D,
    ) -> Result<Arc<RgbaImage>, D::Error> {
        shared::deserialize_once(deserializer, |contents| image_from(contents).map(Arc::new))
    }
}

impl Serialize for Font {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let file = self.0.font_data();
        shared::serialize_once(file.as_ptr().addr(), self, Bytes::new(file), serializer)
    }
}

impl<'de> Deserialize<'de> for Font {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        shared::deserialize_once(deserializer, |file: ByteBuf| {
            Font::from_bytes(file.into_vec()).ok()
        })
    }
}

/// For the faces of a cube map.
pub(super) fn six_faces<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Arc<Vec<Map>>, D::Error> {
    let faces: Arc<Vec<Map>> = shared::deserialize(deserializer)?;
    if faces.len() != 6 {
        return Err(D::Error::invalid_length(faces.len(), &"six faces"));
    }
    Ok(faces)
}

fn description_fields(robot: &Description) -> (&str, &[String], &[RobotJoint]) {
    (&robot.name, &robot.links, &robot.joints)
}

fn description_from(
    (name, links, joints): (String, Vec<String>, Vec<RobotJoint>),
) -> Option<Description> {
    let is_valid = |joint: &RobotJoint| {
        joint.child < links.len() && joint.mimic.is_none_or(|mimic| mimic.joint < joints.len())
    };
    (joints.iter().all(is_valid)).then(|| Description::new(name, links, joints))
}

serde_through!(Description, description_fields, description_from);

#[derive(Serialize, Deserialize)]
struct RobotFields(
    #[serde(with = "shared")] Arc<Description>,
    Vec<NodeId>,
    Vec<Position>,
);

serde_through!(
    Robot,
    |robot: &Robot| RobotFields(
        robot.description.clone(),
        robot.nodes.clone(),
        robot.positions.clone()
    ),
    |RobotFields(description, nodes, positions)| {
        let is_valid =
            nodes.len() == description.links.len() && positions.len() == description.joints.len();
        is_valid.then_some(Robot {
            description,
            nodes,
            positions,
        })
    }
);
