//! The memory that a renderer reuses between frames. It holds no results.

use super::Worker;
use crate::pipeline::cull::Bins;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, PoisonError};

#[derive(Default)]
pub(in crate::pipeline) struct Buffers {
    pub bins: Pool<Bins>,
    pub shadow_texels: Pool<Vec<f32>>,
    /// By thread, so that a worker stays in one core's cache. Threads may share one.
    workers: [Pool<Worker>; 32],
}

impl Buffers {
    pub fn worker(&self) -> Pooled<Worker> {
        self.workers[rayon::current_thread_index().unwrap_or(0) % self.workers.len()].take()
    }
}

/// An object pool: values that are not in use.
#[derive(Default)]
pub(in crate::pipeline) struct Pool<T>(Arc<Mutex<Vec<Box<T>>>>);

impl<T: Default> Pool<T> {
    /// The value that was used last, or a new one.
    pub fn take(&self) -> Pooled<T> {
        let free = self.0.lock().unwrap_or_else(PoisonError::into_inner).pop();
        Pooled {
            value: Some(free.unwrap_or_default()),
            pool: Self(self.0.clone()),
        }
    }
}

/// A value that goes back to its pool when it is dropped.
pub(in crate::pipeline) struct Pooled<T> {
    /// `None` only during the drop.
    value: Option<Box<T>>,
    pool: Pool<T>,
}

impl<T> Deref for Pooled<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        self.value.as_ref().expect("it has not been dropped")
    }
}

impl<T> DerefMut for Pooled<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut T {
        self.value.as_mut().expect("it has not been dropped")
    }
}

impl<T> Drop for Pooled<T> {
    fn drop(&mut self) {
        let mut free = self.pool.0.lock().unwrap_or_else(PoisonError::into_inner);
        free.extend(self.value.take());
    }
}
