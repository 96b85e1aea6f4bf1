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
//! A defect with one sensible interpretation is repaired and reported as a [`Warning`]. Any other is an
//! [`ImportError`]. Each format has a module; they share the mesh builder, the texture loader, the
//! [`Resolver`] and the [`Limits`].

mod byte_colours;
mod collada;
mod colours;
mod context;
mod exporter;
mod formats;
mod gltf;
mod images;
pub(crate) mod joint_values;
mod limits;
mod loaded;
mod loader;
mod mesh;
mod messages;
mod obj;
mod optics;
mod options;
mod plain;
mod ply;
mod resolver;
mod scene_file;
mod showcase;
mod source_line;
mod stl;
mod suggestion;
mod textures;
mod transparency;
mod typos;
mod urdf;
mod words;
mod xml;

pub use formats::{extensions, is_model};
pub use limits::{Limit, LimitError, LimitSetting, Limits, ParseLimitError};
pub use loaded::{Loaded, Unresolved};
pub use loader::{Loader, load, load_bytes};
pub use mesh::{MeshOptions, build_mesh};
pub use messages::{ImportError, Warning};
pub use options::Options;
pub use resolver::{FolderResolver, Found, MemoryResolver, ResolveError, Resolver};
pub use showcase::showcase;
pub use source_line::SourceLine;
#[doc(hidden)]
pub use typos::is_likely_typo;
