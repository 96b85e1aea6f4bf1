//! `kawara._native`, the extension module under the Python package.
//!
//! It converts between NumPy arrays and the library's types. The public classes, with their documentation, their
//! defaults and the checks of their arguments, are in `python/kawara`.

#[cfg(target_os = "linux")]
mod affinity;
mod arrays;
mod camera;
mod errors;
mod images;
mod light;
mod material;
mod mesh;
mod mujoco;
mod pickle;
mod program;
mod render;
mod scene;
mod threads;

#[pyo3::pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use crate::{
        camera::Camera,
        errors::LoadError,
        images::{check_golden, encode_png, read_image, save_bytes, save_depth, save_image},
        material::{Material, Texture, parse_color},
        mesh::Mesh,
        mujoco::MujocoRenderer,
        program::run_program,
        render::{amodal_masks, render, why_empty},
        scene::{Scene, load},
        threads::{forget_threads, set_thread_count, thread_count},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
