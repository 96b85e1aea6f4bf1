//! The bytes that an object is pickled as.

use crate::errors::value_error;
use crate::threads;
use kawara::serialise;
use pyo3::prelude::*;
use serde::{Serialize, de::DeserializeOwned};

pub fn to_bytes(py: Python, value: &(impl Serialize + Sync)) -> PyResult<(Vec<u8>,)> {
    let bytes = threads::install(py, || serialise::to_bytes(value))?;
    Ok((bytes.map_err(value_error)?,))
}

pub fn from_bytes<T: DeserializeOwned + Send>(py: Python, bytes: &[u8]) -> PyResult<T> {
    threads::install(py, || serialise::from_bytes(bytes))?.map_err(value_error)
}
