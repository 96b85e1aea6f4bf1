//! One load, from a path or from memory to a scene.

use super::context::{Context, Ledger};
use super::formats::{self, Format};
use super::resolver::{self, Listings};
use super::{FolderResolver, ImportError, Limit, Loaded, Options, Resolver, scene_file};
use std::path::Path;
use std::sync::Arc;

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
        Self {
            options,
            listings: Arc::default(),
        }
    }

    /// Reads a file, as [`load`] does.
    ///
    /// # Errors
    /// If it cannot be read, has a defect that cannot be repaired, or passes a limit.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Loaded, ImportError> {
        let path = resolver::path_from_uri(path.as_ref());
        std::fs::metadata(&path).map_err(|source| ImportError::Io {
            file: path.clone(),
            source,
        })?;
        Format::of(&path)?;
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
        let (model, root, listings) = (
            model.as_ref(),
            self.options.asset_root.as_deref(),
            self.listings.clone(),
        );
        let resolver = match root {
            Some(root) => FolderResolver::under(root, listings),
            None => FolderResolver::around(model, listings),
        };
        resolver.map_err(|source| ImportError::Io {
            file: root.unwrap_or(model).into(),
            source,
        })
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

fn read(context: &Context, bytes: &[u8]) -> Result<Loaded, ImportError> {
    match Format::of(context.file)? {
        Format::Model(reader) => formats::read_model(reader, context, bytes),
        Format::SceneFile => scene_file::read(context, bytes),
    }
}

/// What is the same for every format, once its reader is done.
fn finish(context: &Context, ledger: &Ledger, mut loaded: Loaded) -> Result<Loaded, ImportError> {
    let parts = loaded
        .scene
        .node_slice()
        .iter()
        .flat_map(|node| &node.parts);
    context.check(
        Limit::DrawnTriangles,
        parts
            .map(|part| part.mesh.primitive_count() as u64)
            .sum::<u64>(),
    )?;
    if let Some(up) = context.options.up_axis {
        loaded.scene.axes.up = up;
    }
    ledger.close(&mut loaded);
    Ok(loaded)
}
