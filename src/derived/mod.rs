//! Data that the renderer derives from meshes and textures, in the layouts that its kernels read.
//!
//! Users describe a [`Mesh`](crate::Mesh) or a [`Texture`](crate::scene::Texture). Each holds one
//! cache from this module. The first frame that draws it fills the cache, and later frames reuse it.
//!
//! | Source  | Derived data                                           | Files                         |
//! |---------|--------------------------------------------------------|-------------------------------|
//! | mesh    | meshlets: groups of nearby triangles, with their bounds | `partition.rs`, `meshlets.rs` |
//! | texture | a mipmap chain of linear 15-bit texels                 | `texels.rs`, `mipmaps.rs`     |

mod cache;
mod meshlets;
mod mipmaps;
mod partition;
mod primitives;
mod texels;

pub(crate) use cache::{MeshCache, TextureCache};
pub(crate) use meshlets::{MeshletGroup, Meshlets, TriangleBatch, VertexIndices};
pub(crate) use mipmaps::{Levels, Mipmaps};
pub(crate) use primitives::Primitives;
pub use texels::MipFilter;
pub(crate) use texels::{MAX_TEXTURE_SIDE, TEXEL_ONE, Texel};
