//! Conversions between NumPy arrays and the library's types.

use bytemuck::Pod;
use kawara::glam::DMat4;
use kawara::math::Transform;
use numpy::prelude::*;
use numpy::{Element, PyArrayDyn, PyReadonlyArray2, PyReadonlyArrayDyn, PyReadwriteArrayDyn};
use pyo3::exceptions::{PyMemoryError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;

/// A new array, for Rust to fill.
pub struct Output<'py, T: Element>(PyReadwriteArrayDyn<'py, T>);

impl<'py, T: Element + Pod> Output<'py, T> {
    /// The values are not initialised. This calls `numpy.empty`, which raises `MemoryError` where the `numpy` crate's
    /// constructors would panic.
    pub fn new(py: Python<'py>, shape: &[usize]) -> PyResult<Self> {
        static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let empty = EMPTY.import(py, "numpy", "empty")?;
        let array = empty.call1((PyTuple::new(py, shape)?, T::get_dtype(py)))?;
        Ok(Self(array.cast_into::<PyArrayDyn<T>>()?.try_readwrite()?))
    }

    /// The values, grouped into a type such as `[u8; 3]` or `Vec3`.
    pub fn values<Group: Pod>(&mut self) -> &mut [Group] {
        bytemuck::cast_slice_mut(self.0.as_slice_mut().expect("a new array is contiguous"))
    }

    pub fn into_any(self) -> Bound<'py, PyAny> {
        self.0.as_any().clone()
    }
}

/// A new array with a copy of `values`.
pub fn to_array<'py, T: Element + Pod>(
    py: Python<'py>,
    shape: &[usize],
    values: &[T],
) -> PyResult<Bound<'py, PyAny>> {
    let mut array = Output::<T>::new(py, shape)?;
    array.values().copy_from_slice(values);
    Ok(array.into_any())
}

/// The values of a contiguous array, grouped into a type such as `[u8; 3]` or `Vec3`.
pub fn values<'a, T: Element + Pod, Group: Pod>(
    array: &'a PyReadonlyArrayDyn<T>,
) -> PyResult<&'a [Group]> {
    bytemuck::try_cast_slice(array.as_slice()?)
        .map_err(|_| PyValueError::new_err("an array has the wrong shape"))
}

/// Like [`values`], as a copy.
pub fn to_vec<T: Element + Pod, Group: Pod>(array: &PyReadonlyArrayDyn<T>) -> PyResult<Vec<Group>> {
    let values = values(array)?;
    let mut copy = Vec::new();
    copy.try_reserve_exact(values.len())
        .map_err(|_| PyMemoryError::new_err("there is not enough memory to copy an array"))?;
    copy.extend_from_slice(values);
    Ok(copy)
}

/// The affine transform in a 4x4 matrix. `name` is the argument's.
pub fn to_transform(name: &str, matrix: &PyReadonlyArray2<f64>) -> PyResult<Transform> {
    let invalid = |rule| PyValueError::new_err(format!("{name} {rule}"));
    let rows = matrix
        .as_slice()?
        .try_into()
        .map_err(|_| invalid("must have shape (4, 4)"))?;
    let matrix = DMat4::from_cols_array(rows).transpose();
    if !matrix.is_finite() {
        return Err(invalid("must hold only finite numbers"));
    }
    if !matrix.row(3).abs_diff_eq([0.0, 0.0, 0.0, 1.0].into(), 1e-5) {
        return Err(invalid(
            "must have (0, 0, 0, 1) as its last row; the translation goes in the last column",
        ));
    }
    Ok(Transform::from_mat4(matrix))
}

/// A transform as a 4x4 matrix.
pub fn to_matrix(py: Python<'_>, transform: Transform) -> PyResult<Bound<'_, PyAny>> {
    to_array(
        py,
        &[4, 4],
        &DMat4::from(transform).transpose().to_cols_array(),
    )
}
