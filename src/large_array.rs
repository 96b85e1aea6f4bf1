//! Arrays of many megabytes.
//!
//! Linux maps ordinary memory in pages of 4 kB, and the page faults cost more than filling the array.
//! With huge pages, meshlets and mipmaps are several times faster to build, and faster to read.

use bytemuck::Pod;
use std::ops::{Deref, DerefMut};

/// The system refused a large allocation.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OutOfMemory;

impl From<std::collections::TryReserveError> for OutOfMemory {
    fn from(_: std::collections::TryReserveError) -> Self {
        Self
    }
}

/// An array of fixed length, in huge pages if it is large and the system has them.
pub(crate) enum LargeArray<T> {
    Heap(Vec<T>),
    #[cfg(target_os = "linux")]
    HugePages(memmap2::MmapMut),
}

impl<T: Pod> LargeArray<T> {
    pub fn try_zeroed(len: usize) -> Option<Self> {
        #[cfg(target_os = "linux")]
        if let Some(bytes) = len
            .checked_mul(size_of::<T>())
            .filter(|&bytes| bytes >= (2 << 20))
            && let Ok(memory) = memmap2::MmapMut::map_anon(bytes)
        {
            // This is only a hint. If it fails, the memory has ordinary pages.
            _ = memory.advise(memmap2::Advice::HugePage);
            return Some(Self::HugePages(memory));
        }
        bytemuck::try_zeroed_vec(len).ok().map(Self::Heap)
    }
}

impl<T: Pod> Clone for LargeArray<T> {
    fn clone(&self) -> Self {
        Self::Heap(self.to_vec())
    }
}

impl<T: Pod> Deref for LargeArray<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Heap(items) => items,
            #[cfg(target_os = "linux")]
            Self::HugePages(memory) => bytemuck::cast_slice(memory),
        }
    }
}

impl<T: Pod> DerefMut for LargeArray<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Heap(items) => items,
            #[cfg(target_os = "linux")]
            Self::HugePages(memory) => bytemuck::cast_slice_mut(memory),
        }
    }
}
