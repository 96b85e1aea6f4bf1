//! Reads model and scene files.

use super::{Key, Scene};
use crate::errors::{choice, import_error, value_error};
use crate::threads;
use kawara::import::{self, LimitSetting, MemoryResolver, Options};
use kawara::scene::Anchor;
use pyo3::prelude::*;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// The keyword arguments of `kawara.load`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct LoadOptions {
    /// If given, the files are read from here instead of the disk. It has the main file too.
    files: Option<BTreeMap<PathBuf, pyo3::pybacked::PyBackedBytes>>,
    packages: BTreeMap<String, PathBuf>,
    asset_root: Option<PathBuf>,
    up: Option<String>,
    crease_degrees: f32,
    /// As `NAME=VALUE`.
    limits: Vec<String>,
}

/// Returns the scene, the camera that a scene file selects, and the warnings.
#[pyfunction]
pub fn load(
    py: Python,
    path: PathBuf,
    arguments: LoadOptions,
) -> PyResult<(Scene, Option<Key>, Vec<String>)> {
    let mut options = Options {
        packages: arguments.packages,
        asset_root: arguments.asset_root,
        up_axis: arguments.up.map(|up| choice("up", &up)).transpose()?,
        crease_angle: arguments.crease_degrees.to_radians(),
        ..Options::default()
    };
    for limit in arguments.limits {
        let LimitSetting { limit, value } = limit
            .parse()
            .map_err(|error| value_error(format!("limits: {error}")))?;
        options.limits = options.limits.with(limit, value);
    }
    let read = || {
        let mut loaded = match &arguments.files {
            None => import::load(&path, &options)?,
            Some(files) => {
                let others = files.iter().filter(|(name, _)| **name != path);
                let resolver = others.fold(MemoryResolver::default(), |resolver, (name, bytes)| {
                    resolver.with(name, bytes.to_vec())
                });
                import::load_bytes(
                    &path,
                    files.get(&path).map_or(&[], |bytes| bytes),
                    &resolver,
                    &options,
                )?
            }
        };
        loaded.scene.set_time(0.0);
        if !loaded.scene.viewports.is_empty() {
            // A split screen is not drawn, so neither are its dividers and captions.
            let overlays = &mut loaded.scene.overlays;
            overlays.retain(|overlay| !matches!(overlay.place.anchor, Anchor::Picture(_)));
        }
        Ok(loaded)
    };
    let loaded = threads::install(py, read)?.map_err(import_error)?;
    let scene = Scene::new(loaded.scene, loaded.settings);
    let camera = loaded.camera.map(|id| scene.key(id));
    Ok((
        scene,
        camera,
        loaded.warnings.iter().map(ToString::to_string).collect(),
    ))
}
