//! The entry points: loading a scene from a path or from memory.

use super::context::{Context, LoadRecord};
use super::formats::{self, Format};
use super::resolver::{self, Listings};
use super::{FolderResolver, ImportError, Limit, Loaded, Options, Resolver, scene_file, urdf};
use std::path::Path;
use std::sync::Arc;

/// Reads the model or scene file at a path or `file:` URI. Its extension gives its format.
///
/// # Errors
/// If it cannot be read, has a defect that cannot be repaired, or exceeds a limit.
pub fn load(path: impl AsRef<Path>, options: &Options) -> Result<Loaded, ImportError> {
    Loader::new(options.clone()).load(path)
}

/// Loads many models, on any threads.
///
/// Searching for a misplaced file requires listing folders. A loader lists each folder only once, so
/// it may miss a file that is added later.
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
    /// If it cannot be read, has a defect that cannot be repaired, or exceeds a limit.
    pub fn load(&self, path: impl AsRef<Path>) -> Result<Loaded, ImportError> {
        let path = resolver::path_from_uri(path.as_ref());
        std::fs::metadata(&path).map_err(|source| ImportError::Io {
            file: path.clone(),
            source,
        })?;
        Format::of(&path)?;
        let resolver = self.resolver(&path)?;
        let record = LoadRecord::default();
        let context = Context::new(&path, &resolver, &self.options, &record);
        let loaded = read(&context, &context.read_path(&path)?)?;
        complete_load(&context, &record, loaded)
    }

    /// The resolver that finds the files which a model names.
    ///
    /// # Errors
    /// If the model's folder, the asset root or a package's folder does not exist.
    pub fn resolver(&self, model: impl AsRef<Path>) -> Result<FolderResolver, ImportError> {
        let model = model.as_ref();
        let root = self.options.asset_root.as_deref();
        let listings = self.listings.clone();
        let resolver = match root {
            Some(root) => FolderResolver::with_root(root, listings),
            None => FolderResolver::with_default_root(model, listings),
        };
        let unreadable = |file: &Path, source| ImportError::Io {
            file: file.into(),
            source,
        };
        let mut resolver = resolver.map_err(|source| unreadable(root.unwrap_or(model), source))?;
        for (name, folder) in &self.options.packages {
            resolver = (resolver.with_package(name, folder))
                .map_err(|source| unreadable(folder, source))?;
        }
        Ok(resolver)
    }
}

/// Reads a model or scene file from memory. The extension of `name` gives its format, and `resolver`
/// finds the files that it names.
///
/// # Errors
/// If it has a defect that cannot be repaired, or exceeds a limit.
pub fn load_bytes(
    name: impl AsRef<Path>,
    bytes: &[u8],
    resolver: &dyn Resolver,
    options: &Options,
) -> Result<Loaded, ImportError> {
    let name = name.as_ref();
    let record = LoadRecord::default();
    let context = Context::new(name, resolver, options, &record);
    context.check(Limit::FileSize, bytes.len())?;
    record.note_file(name, bytes);
    complete_load(&context, &record, read(&context, bytes)?)
}

fn read(context: &Context, bytes: &[u8]) -> Result<Loaded, ImportError> {
    match Format::of(context.file)? {
        Format::Model(reader) => formats::read_model(reader, context, bytes),
        Format::Urdf => formats::read_model(urdf::read, context, bytes),
        Format::SceneFile => scene_file::read(context, bytes),
    }
}

/// Checks the number of triangles to draw, applies the up axis option, and adds the warnings and file lists.
fn complete_load(
    context: &Context,
    record: &LoadRecord,
    mut loaded: Loaded,
) -> Result<Loaded, ImportError> {
    context.check_drawn_triangles(&loaded.scene)?;
    if let Some(up) = context.options.up_axis {
        loaded.scene.axes.up = up;
    }
    record.move_into(&mut loaded);
    Ok(loaded)
}
