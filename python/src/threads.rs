//! The thread pool, and the renderers that are reused between calls.
//!
//! `fork` copies only the calling thread, so a child process cannot use its parent's pool. Rayon's global pool cannot
//! be replaced. Every call into the library that may use rayon must therefore go through this module.

use kawara::Renderer;
use kawara::rayon::{ThreadPool, ThreadPoolBuilder};
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use std::cell::Cell;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

struct Threads {
    /// 0 for one thread on each core that the process may use.
    count: usize,
    /// Started on first use.
    pool: Option<Pool>,
}

struct Pool {
    threads: Arc<ThreadPool>,
    #[cfg(target_os = "linux")]
    affinity: Option<crate::affinity::Affinity>,
}

/// The lock is held only with the GIL, so it is never held during a fork.
fn threads(_: Python) -> MutexGuard<'static, Threads> {
    static THREADS: Mutex<Threads> = Mutex::new(Threads {
        count: 0,
        pool: None,
    });
    THREADS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn pool(py: Python) -> PyResult<Arc<ThreadPool>> {
    let Threads { count, pool } = &mut *threads(py);
    let pool = match pool {
        Some(pool) => pool,
        None => {
            let threads = ThreadPoolBuilder::new()
                .num_threads(*count)
                .thread_name(|index| format!("kawara-{index}"))
                .build()
                .map_err(|error| {
                    PyRuntimeError::new_err(format!("cannot start the threads: {error}"))
                })?;
            pool.insert(Pool {
                #[cfg(target_os = "linux")]
                affinity: crate::affinity::Affinity::of(&threads),
                threads: Arc::new(threads),
            })
        }
    };
    // The threads are not moved while they work for another caller.
    #[cfg(target_os = "linux")]
    if let Some(affinity) = &mut pool.affinity
        && Arc::strong_count(&pool.threads) == 1
    {
        affinity.follow_caller();
    }
    Ok(pool.threads.clone())
}

/// Runs `work` on the pool, with the GIL released.
pub fn install<T: Send>(py: Python, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    let pool = pool(py)?;
    Ok(py.detach(|| pool.install(work)))
}

/// Runs `work` on the pool and keeps the GIL, for work that changes an object which other Python threads can reach.
pub fn install_with_gil<T: Send>(py: Python, work: impl FnOnce() -> T + Send) -> PyResult<T> {
    Ok(pool(py)?.install(work))
}

/// Like [`install`], with the calling thread's renderer.
pub fn with_renderer<T: Send>(
    py: Python,
    work: impl FnOnce(&mut Renderer) -> T + Send,
) -> PyResult<T> {
    thread_local! {
        static RENDERER: Cell<Option<Box<Renderer>>> = const { Cell::new(None) };
    }
    let mut renderer = RENDERER.take().unwrap_or_default();
    let result = install(py, || work(&mut renderer));
    RENDERER.set(Some(renderer));
    result
}

#[pyfunction]
pub fn thread_count(py: Python) -> PyResult<usize> {
    Ok(pool(py)?.current_num_threads())
}

#[pyfunction]
pub fn set_thread_count(py: Python, count: usize) {
    *threads(py) = Threads { count, pool: None };
}

/// Called in the child after a fork. Dropping the pool would take locks that the parent's threads may have held.
#[pyfunction]
pub fn forget_threads(py: Python) {
    std::mem::forget(threads(py).pool.take());
}
