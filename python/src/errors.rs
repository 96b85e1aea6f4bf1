//! The library's errors as Python exceptions.

use clap::ValueEnum;
use kawara::RenderError;
use kawara::import::ImportError;
use kawara::output::OutputError;
use kawara::scene::MeshError;
use pyo3::exceptions::{PyMemoryError, PyOSError, PyValueError};
use pyo3::prelude::*;
use std::io;
use std::path::Path;

pyo3::create_exception!(
    kawara,
    LoadError,
    PyValueError,
    "A model or scene file is not valid, is not supported, or exceeds a limit."
);

pub fn value_error(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

pub fn render_error(error: RenderError) -> PyErr {
    match error {
        RenderError::OutOfMemory { .. } | RenderError::SceneOutOfMemory => {
            PyMemoryError::new_err(error.to_string())
        }
        _ => value_error(error),
    }
}

pub fn mesh_error(error: MeshError) -> PyErr {
    match error {
        MeshError::OutOfMemory => PyMemoryError::new_err(error.to_string()),
        _ => value_error(error),
    }
}

pub fn import_error(error: ImportError) -> PyErr {
    match error {
        ImportError::Io { file, source } => os_error(&file, source),
        _ => LoadError::new_err(error.to_string()),
    }
}

pub fn output_error(error: OutputError) -> PyErr {
    match error {
        OutputError::Write { path, cause } => os_error(&path, cause),
        _ => value_error(error),
    }
}

/// The subclass of `OSError` that `open` would raise, such as `FileNotFoundError`.
pub fn os_error(path: &Path, error: io::Error) -> PyErr {
    match error.raw_os_error() {
        Some(code) if cfg!(unix) => {
            let message = error
                .to_string()
                .replace(&format!(" (os error {code})"), "");
            PyOSError::new_err((code, message, path.as_os_str().to_owned()))
        }
        _ => io::Error::new(error.kind(), format!("{}: {error}", path.display())).into(),
    }
}

/// The value that `word` names on the command line. `name` is the argument's.
pub fn choice<T: ValueEnum>(name: &str, word: &str) -> PyResult<T> {
    T::from_str(word, false).map_err(|_| {
        let values = T::value_variants().iter().filter_map(T::to_possible_value);
        let words: Vec<_> = values
            .map(|value| format!("'{}'", value.get_name()))
            .collect();
        value_error(format!(
            "{name} must be one of {}, not '{word}'",
            words.join(", ")
        ))
    })
}
