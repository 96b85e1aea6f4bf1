//! Reading models and scene files.
//!
//! ```no_run
//! let loaded = kawara::import::load("duck.dae", &kawara::import::Options::default())?;
//! for warning in &loaded.warnings {
//!     eprintln!("warning: {warning}");
//! }
//! # Ok::<(), kawara::import::ImportError>(())
//! ```
//!
//! A defect with one sensible reading is repaired and reported as a [`Warning`]. One with none is an
//! [`ImportError`]. Each format has a module; they share the mesh builder, the texture loader, the
//! [`Resolver`] and the [`Limits`].

mod collada;
mod context;
mod gltf;
mod limits;
mod mesh;
mod messages;
mod obj;
mod plain;
mod ply;
mod resolver;
mod scene_file;
mod showcase;
mod stl;
mod textures;
mod words;

pub use limits::{Limit, LimitError, LimitSetting, Limits, ParseLimitError};
pub use messages::{ImportError, Warning};
pub use resolver::{FolderResolver, Found, MemoryResolver, ResolveError, Resolver};
pub use showcase::showcase;

use crate::digest::Digest;
use crate::math::UpAxis;
use crate::pipeline::Settings;
use crate::scene::{NodeId, Scene};
use context::{Context, Ledger};
use resolver::Listings;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Reads one format. The context knows the file's name, and takes warnings.
type Reader = fn(&Context, &[u8]) -> Result<Loaded, ImportError>;

/// Each extension, in lower case, with its reader.
#[rustfmt::skip]
const READERS: &[(&str, Reader)] = &[
    ("dae", collada::read),
    ("zae", collada::read_archive),
    ("glb", gltf::read),
    ("gltf", gltf::read),
    ("obj", obj::read),
    ("ply", ply::read),
    ("stl", stl::read),
    ("toml", scene_file::read),
];

/// How to read a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// The folder from under which a model's own files, such as textures, may be read.
    /// See [`FolderResolver::for_model`] for the default.
    pub asset_root: Option<PathBuf>,
    /// Overrides the up axis that the file states or its format implies.
    pub up_axis: Option<UpAxis>,
    /// What is too much.
    pub limits: Limits,
    /// Where normals have to be computed, an edge that bends by more than this stays sharp. In radians.
    pub crease_angle: f32,
}

impl Default for Options {
    fn default() -> Self {
        Self { asset_root: None, up_axis: None, limits: Limits::default(), crease_angle: 40f32.to_radians() }
    }
}

/// What a file held.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Loaded {
    /// In the file's own coordinates, scaled to metres.
    pub scene: Scene,
    /// Each repair that was made, once.
    pub warnings: Vec<Warning>,
    /// Every file that was read, starting with the one that was asked for.
    pub files: Vec<PathBuf>,
    /// The contents of each of those files, as they were read.
    pub digests: Vec<Digest>,
    /// The files that were not where they were said to be. Should one turn up, the scene would change.
    pub unresolved: Vec<Unresolved>,
    /// How a scene file asks to be drawn.
    pub settings: Option<Settings>,
    /// The camera that a scene file asks to be seen through.
    pub camera: Option<NodeId>,
}

/// What [`Resolver::find`] was asked, when it found nothing or had to guess.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Unresolved {
    /// The name, as it is written.
    pub reference: String,
    /// The file that has it.
    pub from: PathBuf,
}

impl From<Scene> for Loaded {
    fn from(scene: Scene) -> Self {
        Self { scene, ..Self::default() }
    }
}

/// The file extensions that can be read, in lower case.
pub fn extensions() -> impl Iterator<Item = &'static str> {
    READERS.iter().map(|&(extension, _)| extension)
}

/// Reads the model or scene file at a path or `file:` URI. Its extension gives its format.
///
/// # Errors
/// If it cannot be read, has a defect that cannot be repaired, or passes a limit.
pub fn load(path: impl AsRef<Path>, options: &Options) -> Result<Loaded, ImportError> {
    Loader::new(options.clone()).load(path)
}

/// Loads many models, on any threads.
///
/// Looking for a file that is not where its model says means listing folders. A loader lists each only once, so
/// it may overlook a file that is added later.
#[derive(Debug, Default)]
pub struct Loader {
    options: Options,
    listings: Arc<Listings>,
}

impl Loader {
    /// A loader that has listed no folder yet.
    pub fn new(options: Options) -> Self {
        Self { options, listings: Arc::default() }
    }

    /// Reads a file, as [`load`] does.
    ///
    /// # Errors
    /// If it cannot be read, has a defect that cannot be repaired, or passes a limit.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Loaded, ImportError> {
        let path = resolver::path_from_uri(path.as_ref());
        std::fs::metadata(&path).map_err(|source| ImportError::Io { file: path.clone(), source })?;
        reader_for(&path)?;
        let (resolver, ledger) = (self.resolver(&path)?, Ledger::default());
        let context = Context::new(&path, &resolver, &self.options, &ledger);
        let loaded = read(&context, &context.read_path(&path)?)?;
        finish(&context, &ledger, loaded)
    }

    /// What finds the files that a model names.
    ///
    /// # Errors
    /// If the model's folder, or the asset root, does not exist.
    pub fn resolver(&self, model: impl AsRef<Path>) -> Result<FolderResolver, ImportError> {
        let (model, root, listings) = (model.as_ref(), self.options.asset_root.as_deref(), self.listings.clone());
        let resolver = match root {
            Some(root) => FolderResolver::under(root, listings),
            None => FolderResolver::around(model, listings),
        };
        resolver.map_err(|source| ImportError::Io { file: root.unwrap_or(model).into(), source })
    }
}

/// Reads a model or scene file from memory. The extension of `name` gives its format, and `resolver`
/// finds the files that it names.
///
/// # Errors
/// If it has a defect that cannot be repaired, or passes a limit.
pub fn load_bytes(
    name: impl AsRef<Path>,
    bytes: &[u8],
    resolver: &dyn Resolver,
    options: &Options,
) -> Result<Loaded, ImportError> {
    let (name, ledger) = (name.as_ref(), Ledger::default());
    let context = Context::new(name, resolver, options, &ledger);
    context.check(Limit::FileSize, bytes.len())?;
    ledger.note_file(name, bytes);
    finish(&context, &ledger, read(&context, bytes)?)
}

/// Reads the context's file with its format's reader.
fn read(context: &Context, bytes: &[u8]) -> Result<Loaded, ImportError> {
    let loaded = reader_for(context.file)?(context, bytes)?;
    // A scene file's models have been through here already.
    if !context.file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
        textures::warn_of_missing_coordinates(context, &loaded.scene);
    }
    Ok(loaded)
}

fn reader_for(file: &Path) -> Result<Reader, ImportError> {
    let extension = file.extension().unwrap_or_default();
    match READERS.iter().find(|(known, _)| extension.eq_ignore_ascii_case(known)) {
        Some(&(_, reader)) => Ok(reader),
        None => Err(ImportError::UnknownFormat { file: file.into(), known: extensions().collect() }),
    }
}

/// What is the same for every format, once its reader is done.
fn finish(context: &Context, ledger: &Ledger, mut loaded: Loaded) -> Result<Loaded, ImportError> {
    let parts = loaded.scene.node_slice().iter().flat_map(|node| &node.parts);
    context.check(Limit::DrawnTriangles, parts.map(|part| part.mesh.primitive_count() as u64).sum::<u64>())?;
    if let Some(up) = context.options.up_axis {
        loaded.scene.axes.up = up;
    }
    ledger.close(&mut loaded);
    Ok(loaded)
}
