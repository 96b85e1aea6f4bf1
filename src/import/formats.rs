//! Chooses a reader by the file's extension.

use super::context::Context;
use super::{ImportError, Loaded, collada, gltf, obj, ply, stl, textures, transparency, urdf};
use std::path::Path;

/// Reads one format of model. The context has the file's name, and collects warnings.
pub(super) type Reader = fn(&Context, &[u8]) -> Result<Loaded, ImportError>;

#[derive(Clone, Copy)]
pub(super) enum Format {
    Model(Reader),
    /// Its reader calls this module to load meshes, so the loader calls it directly.
    Urdf,
    /// Likewise, its reader loads models.
    SceneFile,
}

/// Each extension, in lower case, with its format.
const FORMATS: &[(&str, Format)] = &[
    ("dae", Format::Model(collada::read)),
    ("zae", Format::Model(collada::read_archive)),
    ("glb", Format::Model(gltf::read)),
    ("gltf", Format::Model(gltf::read)),
    ("obj", Format::Model(obj::read)),
    ("ply", Format::Model(ply::read)),
    ("stl", Format::Model(stl::read)),
    ("urdf", Format::Urdf),
    ("toml", Format::SceneFile),
];

impl Format {
    pub fn of(file: &Path) -> Result<Self, ImportError> {
        let extension = file.extension().unwrap_or_default();
        match FORMATS
            .iter()
            .find(|(known, _)| extension.eq_ignore_ascii_case(known))
        {
            Some(&(_, format)) => Ok(format),
            None if extension.eq_ignore_ascii_case("xacro") => Err(urdf::xacro_refusal(file)),
            None => Err(ImportError::UnknownFormat {
                file: file.into(),
                known: extensions().collect(),
            }),
        }
    }
}

/// The file extensions that can be read, in lower case.
pub fn extensions() -> impl Iterator<Item = &'static str> {
    FORMATS.iter().map(|&(extension, _)| extension)
}

/// Whether the name ends in one of the [`extensions`], in any letter case. A scene file counts as a model.
pub fn is_model(path: impl AsRef<Path>) -> bool {
    Format::of(path.as_ref()).is_ok()
}

/// Runs a reader, and then the repairs and checks that apply to every format.
pub(super) fn read_model(
    reader: Reader,
    context: &Context,
    bytes: &[u8],
) -> Result<Loaded, ImportError> {
    let mut loaded = reader(context, bytes)?;
    transparency::show_invisible_model(context, &mut loaded.scene);
    transparency::cull_doubled_faces(&mut loaded.scene);
    textures::warn_of_missing_coordinates(context, &loaded.scene);
    Ok(loaded)
}
