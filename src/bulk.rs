//! Arrays of many megabytes.
//!
//! Linux hands out ordinary memory 4 kB at a time, and those faults cost more than filling the array does.
//! Asking for huge pages makes building clusters and mipmaps several times faster, and reading them too.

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

pub(crate) enum Bulk<T> {
    Ordinary(Vec<T>),
    #[cfg(target_os = "linux")]
    Huge(memmap2::MmapMut),
}

impl<T: Pod> Bulk<T> {
    pub fn try_zeroed(len: usize) -> Option<Self> {
        #[cfg(target_os = "linux")]
        if let Some(bytes) = len
            .checked_mul(size_of::<T>())
            .filter(|&bytes| bytes >= 2 << 20)
            && let Ok(memory) = memmap2::MmapMut::map_anon(bytes)
        {
            // It is only advice: without it the memory is ordinary.
            _ = memory.advise(memmap2::Advice::HugePage);
            return Some(Self::Huge(memory));
        }
        bytemuck::try_zeroed_vec(len).ok().map(Self::Ordinary)
    }
}

impl<T: Pod> Clone for Bulk<T> {
    fn clone(&self) -> Self {
        Self::Ordinary(self.to_vec())
    }
}

impl<T: Pod> Deref for Bulk<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match self {
            Self::Ordinary(items) => items,
            #[cfg(target_os = "linux")]
            Self::Huge(memory) => bytemuck::cast_slice(memory),
        }
    }
}

impl<T: Pod> DerefMut for Bulk<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        match self {
            Self::Ordinary(items) => items,
            #[cfg(target_os = "linux")]
            Self::Huge(memory) => bytemuck::cast_slice_mut(memory),
        }
    }
}
