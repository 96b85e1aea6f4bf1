//! `kawara._native`, the extension module under the Python package.
//!
//! It converts between NumPy arrays and the library's types. The public classes, with their documentation and
//! defaults, are in `python/kawara`.

mod mujoco;
mod program;
mod threads;

#[pyo3::pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use crate::mujoco::MujocoRenderer;
    #[pymodule_export]
    use crate::program::run_program;
    #[pymodule_export]
    use crate::threads::{forget_threads, set_thread_count, thread_count};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
