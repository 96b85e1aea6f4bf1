//! All tests, in one binary so that they link once. Each subject has a module.

mod animation;
#[cfg(feature = "import")]
mod collada;
mod emitters;
#[cfg(feature = "import")]
mod formats;
mod framing;
#[cfg(all(feature = "import", feature = "output"))]
mod gallery;
mod interactive;
mod library;
mod math;
mod no_panics;
mod one_page;
#[cfg(feature = "output")]
mod output_files;
mod overlays;
mod pipeline;
mod plane;
#[cfg(feature = "cli")]
mod program;
#[cfg(all(feature = "import", feature = "output"))]
mod same_bits;
#[cfg(feature = "import")]
mod scene_file;
mod scene_graph;
#[cfg(all(feature = "import", feature = "serialise"))]
mod serialise;
mod shapes;
mod terrain;
