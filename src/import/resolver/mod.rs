//! Resolves the file names in a model to files.

mod folder;
mod interface;
mod listings;
mod memory;
mod packages;
mod search;

pub use folder::FolderResolver;
pub use interface::{Found, ResolveError, Resolver};
pub(super) use listings::Listings;
pub use memory::MemoryResolver;
pub(super) use search::{path_from_uri, reference, without_quotes};
