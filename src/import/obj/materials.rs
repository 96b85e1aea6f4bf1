//! From the materials that an OBJ file names to those that it is drawn in.

use super::library::{self, Definition, MapStatement, Role, without_comment};
use super::statements::Mention;
use crate::colour::Colour;
use crate::import::context::Context;
use crate::import::textures::{
    ImageId, Opacities, OpacityChannel, TextureId, TextureLoader, Textures, Usage,
};
use crate::import::words::LineAt;
use crate::import::{ImportError, Limit, plain, resolver};
use crate::math::{Vec2, Vec3};
use crate::scene::{AlphaMode, Map, Material, Mesh, Sampler, Texture, Wrap};
use crate::shading::Shading;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

/// The materials in use, by name, with an image and a texture for each of their maps.
pub(super) struct Pending<'a>(BTreeMap<&'a [u8], (Arc<Definition>, Vec<MapIds>)>);

type MapIds = (ImageId, TextureId);

/// Reads the libraries, and the image files of the materials that are `used`. Places are in `text`.
pub(super) fn request<'a>(
    context: &Context,
    text: &[u8],
    libraries: &[Mention],
    used: impl Iterator<Item = Mention<'a>>,
) -> Result<(Pending<'a>, TextureLoader<'static>), ImportError> {
    let mut used = used.peekable();
    let (paths, all_found) = library_paths(context, text, libraries, used.peek().is_some())?;
    let (mut defined, mut in_any_case) = (HashMap::new(), HashMap::new());
    for path in &paths {
        let Some(bytes) = context.tolerate(context.read_path(path), REMEDY)? else {
            continue;
        };
        context.spend(
            Limit::Instances,
            memchr::memmem::find_iter(&bytes, b"newmtl").count(),
        )?;
        for definition in library::read(&context.in_file(path), &bytes)
            .into_iter()
            .map(Arc::new)
        {
            let name = without_comment(&definition.name).to_vec();
            in_any_case.insert(name.to_ascii_lowercase(), definition.clone());
            defined.insert(name, definition);
        }
    }

    let (mut pending, mut loader) = (BTreeMap::new(), TextureLoader::default());
    for Mention { name, start } in used {
        let bare = without_comment(name);
        let Some(definition) = defined
            .get(bare)
            .or_else(|| in_any_case.get(&bare.to_ascii_lowercase()))
        else {
            // Blender writes "(null)" or "None" for no material.
            if all_found && !matches!(name, b"(null)" | b"None") {
                let name = String::from_utf8_lossy(name);
                context.warn(
                    LineAt(text, start),
                    format_args!("the material \"{name}\" is not defined; {REMEDY}"),
                );
            }
            continue;
        };
        if !pending.contains_key(name) {
            let textures = definition.maps.iter().map(|map| {
                let place = format_args!("line {}", map.line);
                let image = loader.file(&context.in_file(&map.library), place, &map.reference)?;
                Ok((image, loader.request(image, usage(map.role))))
            });
            pending.insert(
                name,
                (
                    definition.clone(),
                    textures.collect::<Result<_, ImportError>>()?,
                ),
            );
        }
    }
    Ok((Pending(pending), loader))
}

const REMEDY: &str = "plain grey is used";

/// The distinct libraries, and whether none was missing.
fn library_paths(
    context: &Context,
    text: &[u8],
    libraries: &[Mention],
    needed: bool,
) -> Result<(Vec<PathBuf>, bool), ImportError> {
    let exists = |reference: &str| context.resolver.find(reference, context.file).is_ok();
    let (mut paths, mut all_found, mut seen) = (Vec::new(), true, HashSet::new());
    for library in libraries
        .iter()
        .filter(|library| !library.name.is_empty() && seen.insert(library.name))
    {
        // The line is a list of names, but is more often one name with spaces in it.
        let line = resolver::reference(without_comment(library.name));
        let is_list = !exists(&line) && line.split_whitespace().all(|name| name.contains('.'));
        for reference in if is_list {
            line.split_whitespace().collect()
        } else {
            vec![&*line]
        } {
            let found = context.tolerate(
                context.find(LineAt(text, library.start), reference),
                "it is left out",
            )?;
            all_found &= found.is_some();
            paths.extend(found);
        }
    }
    // People rename a model and its library together, and the line inside keeps the old name.
    let namesake = context.file.with_extension("mtl");
    let namesake = resolver::reference(namesake.file_name().unwrap_or_default().as_encoded_bytes());
    if needed && paths.is_empty() && exists(&namesake) {
        context.warn(
            "",
            format_args!("no material library is named and found; \"{namesake}\" is used"),
        );
        (paths, all_found) = (vec![context.find("", &namesake)?], true);
    }
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(path.clone()));
    Ok((paths, all_found))
}

fn usage(role: Role) -> Usage {
    match role {
        Role::Diffuse | Role::Specular | Role::Emissive => Usage::Colour,
        Role::Opacity => Usage::Opacity(OpacityChannel::Either),
        Role::Bump => Usage::Bump,
    }
}

impl<'a> Pending<'a> {
    pub fn has_normal_map(&self, name: &[u8]) -> bool {
        self.0
            .get(name)
            .is_some_and(|(definition, _)| definition.map(Role::Bump).is_some())
    }

    pub fn has_base_map(&self, name: &[u8]) -> bool {
        self.0
            .get(name)
            .and_then(|(definition, ids)| ids_for(definition, ids, Role::Diffuse))
            .is_some_and(|(image, _)| image.exists())
    }

    pub fn finish(self, textures: &Textures) -> Materials<'a> {
        let mut opacities = Opacities::default();
        let defined = self.0.into_iter().map(|(name, (definition, ids))| {
            let image = |role| ids_for(&definition, &ids, role).map(|(image, _)| image);
            let map = |role| {
                // The base map's alpha counts already, and a picture without alpha is not its own mask.
                if role == Role::Opacity && image(role) == image(Role::Diffuse) {
                    return None;
                }
                Some(map(
                    definition.map(role)?,
                    textures[ids_for(&definition, &ids, role)?.1].clone()?,
                ))
            };
            (name, Arc::new(material(&definition, map, &mut opacities)))
        });
        Materials {
            defined: defined.collect(),
            blended: BTreeMap::new(),
            plain: Vec::new(),
        }
    }
}

fn ids_for(definition: &Definition, ids: &[MapIds], role: Role) -> Option<MapIds> {
    Some(ids[definition.maps.iter().position(|map| map.role == role)?])
}

pub(super) struct Materials<'a> {
    defined: BTreeMap<&'a [u8], Arc<Material>>,
    /// Their twins for meshes with alpha at the vertices.
    blended: BTreeMap<&'a [u8], Arc<Material>>,
    /// Those made for meshes without one.
    plain: Vec<Arc<Material>>,
}

impl Materials<'_> {
    pub fn for_mesh(&mut self, name: Option<&[u8]>, mesh: &Mesh) -> Arc<Material> {
        let defined = name.and_then(|name| self.defined.get_key_value(name));
        if let Some((&name, material)) = defined.filter(|_| plain::has_alpha(mesh)) {
            let blended = || {
                Arc::new(Material {
                    alpha: AlphaMode::Blend,
                    ..Material::clone(material)
                })
            };
            return self.blended.entry(name).or_insert_with(blended).clone();
        }
        defined
            .map(|(_, material)| material.clone())
            .unwrap_or_else(|| {
                let wanted = plain::material_for(mesh);
                let known = self
                    .plain
                    .iter()
                    .find(|it| (it.base, it.alpha) == (wanted.base, wanted.alpha))
                    .cloned();
                known.unwrap_or_else(|| {
                    self.plain.push(Arc::new(wanted));
                    self.plain[self.plain.len() - 1].clone()
                })
            })
    }
}

fn map(statement: &MapStatement, texture: Arc<Texture>) -> Map {
    let MapStatement { scale, offset, .. } = *statement;
    let wrap = [if statement.clamp {
        Wrap::Clamp
    } else {
        Wrap::Repeat
    }; 2];
    // The file scales and offsets a v that points up the image; the mesh's points down.
    let uv_transform = [
        Vec2::X * scale,
        Vec2::Y * scale,
        Vec2::new(offset.x, 1.0 - scale.y - offset.y),
    ];
    Map {
        texture,
        sampler: Sampler {
            wrap,
            ..Sampler::default()
        },
        uv_set: 0,
        uv_transform,
    }
}

fn material(
    definition: &Definition,
    map: impl Fn(Role) -> Option<Map>,
    opacities: &mut Opacities,
) -> Material {
    // Exporters leave a colour black where a map takes its place, though it should multiply the map.
    let factor = |colour: Option<Colour>, mapped: bool| match colour.map(Colour::rgb) {
        None | Some(Vec3::ZERO) if mapped => Some(Vec3::ONE),
        colour => colour,
    };
    let (base_map, emissive_map) = (map(Role::Diffuse), map(Role::Emissive));
    // Some write Tr as they would d. Nobody means a material to be wholly invisible.
    let opacity = definition.dissolve.or(definition
        .transparency
        .filter(|&it| it < 1.0)
        .map(|it| 1.0 - it));
    let opacity =
        opacity.filter(|&opacity| opacity > 0.0 || definition.map(Role::Opacity).is_none());
    // A lost glow, taken as white, would outshine the rest.
    let glow = definition
        .emissive
        .filter(|_| emissive_map.is_some() || definition.map(Role::Emissive).is_none());
    let base =
        factor(definition.diffuse, definition.map(Role::Diffuse).is_some()).unwrap_or(Vec3::ONE);

    let opacity_map = map(Role::Opacity);
    let alpha = opacities.alpha_mode(
        opacity.is_some_and(|opacity| opacity < 1.0),
        base_map.iter().chain(&opacity_map),
    );

    let shading = shading(definition);
    Material {
        name: String::from_utf8_lossy(&definition.name).into(),
        base: Colour::from(base).with_alpha(opacity.unwrap_or(1.0)),
        emissive: factor(glow, emissive_map.is_some()).unwrap_or_default(),
        finish_map: map(Role::Specular).filter(|_| matches!(shading, Shading::Blinn { .. })),
        normal_map: map(Role::Bump),
        normal_scale: definition.map(Role::Bump).map_or(1.0, |map| map.bump_scale),
        double_sided: true,
        shading,
        base_map,
        emissive_map,
        opacity_map,
        alpha,
        ..Material::default()
    }
}

fn shading(definition: &Definition) -> Shading {
    let Definition {
        metallic,
        roughness,
        ..
    } = *definition;
    let specular = definition.specular.map_or(Vec3::ZERO, Colour::rgb);
    // An exponent below 1 spreads the highlight over everything. It is how "fully rough" is exported.
    let shininess = definition.shininess.unwrap_or(0.0);
    if metallic.is_some() || roughness.is_some() {
        Shading::MetallicRoughness {
            metallic: metallic.unwrap_or(0.0),
            roughness: roughness.unwrap_or(0.5),
        }
    } else if specular != Vec3::ZERO
        && shininess > 1.0
        && definition.illumination.is_none_or(|model| model >= 2.0)
    {
        Shading::Blinn {
            specular,
            shininess,
        }
    } else {
        Shading::Lambert
    }
}
