//! Derived data, built when it is first needed.

use super::partition::Partition;
use super::texels::Decoder;
use super::{Levels, Meshlets, MipFilter, Mipmaps, Primitives};
use crate::colour::Encoding;
use crate::large_array::OutOfMemory;
use crate::once::build_once;
use image::DynamicImage;
use std::sync::{Arc, OnceLock};

/// What is derived from one mesh.
#[derive(Default)]
pub(crate) struct MeshCache {
    partition: OnceLock<Arc<Partition>>,
    meshlets: OnceLock<Meshlets>,
}

impl MeshCache {
    /// `None` until [`build`](Self::build) has succeeded.
    #[inline]
    pub fn meshlets(&self) -> Option<&Meshlets> {
        self.meshlets.get()
    }

    pub fn build(&self, mesh: Primitives) -> Result<&Meshlets, OutOfMemory> {
        build_once(&self.meshlets, || {
            Meshlets::new(mesh, self.partition(mesh)?)
        })
    }

    /// The cache for a skinned or morphed pose of `mesh`. Neighbouring triangles stay neighbours, so
    /// every pose uses the same partition.
    pub fn for_deformed(&self, mesh: Primitives) -> Result<Self, OutOfMemory> {
        self.partition(mesh)?;
        Ok(self.clone())
    }

    fn partition(&self, mesh: Primitives) -> Result<&Arc<Partition>, OutOfMemory> {
        build_once(&self.partition, || Partition::new(mesh).map(Arc::new))
    }
}

impl Clone for MeshCache {
    /// Shares the partition. The meshlets are built again if the copy is drawn.
    fn clone(&self) -> Self {
        Self {
            partition: self.partition.clone(),
            meshlets: OnceLock::new(),
        }
    }
}

impl std::fmt::Debug for MeshCache {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("MeshCache").finish_non_exhaustive()
    }
}

/// What is derived from one image, for one meaning of its alpha channel.
#[derive(Default)]
pub(crate) struct TextureCache {
    all_levels: OnceLock<Mipmaps>,
    coarse_levels: OnceLock<Mipmaps>,
}

impl TextureCache {
    /// `None` until [`build`](Self::build) has succeeded.
    #[inline]
    pub fn mipmaps(&self) -> Option<&Mipmaps> {
        self.all_levels.get().or(self.coarse_levels.get())
    }

    /// Whether it has all levels, or no frame has yet read a level that it lacks.
    pub fn is_up_to_date(&self) -> bool {
        self.mipmaps()
            .is_some_and(|mipmaps| !mipmaps.was_missing_level_read())
    }

    /// Builds `levels`. It builds all levels if the image is small, or if the coarse ones exist.
    pub fn build(
        &self,
        image: &Arc<DynamicImage>,
        encoding: Encoding,
        filter: MipFilter,
        alpha_is_opacity: bool,
        levels: Levels,
    ) -> Result<&Mipmaps, OutOfMemory> {
        let is_small = image.width().max(image.height()) <= 256;
        let (cell, levels) = if levels == Levels::All || is_small || self.mipmaps().is_some() {
            (&self.all_levels, Levels::All)
        } else {
            (&self.coarse_levels, Levels::Coarse)
        };
        build_once(cell, || {
            Mipmaps::new(
                Decoder::new(image, encoding, filter, alpha_is_opacity),
                levels,
            )
        })
    }
}
