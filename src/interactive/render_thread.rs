//! Drawing on a thread of its own.
//!
//! ```text
//! your thread --submit--> [ newest request ] --> render thread --> [ newest response ] --take--> your thread
//! ```
//!
//! Each slot holds one item, and a newer one replaces it. So neither side waits, and no backlog builds up.

use crate::pipeline::api::renderer::blank_picture;
use crate::pipeline::{FrameStats, Picture, RenderError, Renderer, Settings};
use crate::scene::{Scene, View, Views};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fmt, io, thread};

/// Everything that one frame depends on. The scene that it was taken from is free to change.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// The scene.
    pub scene: Arc<Scene>,
    /// The cameras and their viewports.
    pub views: Vec<View>,
    /// The render settings.
    pub settings: Settings,
}

impl Snapshot {
    /// A snapshot for one camera or several views. Pass a clone of the scene, which copies no geometry, or an `Arc` of one that does not change.
    pub fn new(
        scene: impl Into<Arc<Scene>>,
        views: &(impl Views + ?Sized),
        settings: Settings,
    ) -> Self {
        Self {
            scene: scene.into(),
            views: views.over(settings.picture()).into_owned(),
            settings,
        }
    }
}

/// A rendered [`Snapshot`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Frame {
    /// The pixels.
    pub picture: Picture,
    /// The frame's statistics.
    pub stats: FrameStats,
    /// The snapshot that was drawn.
    pub snapshot: Snapshot,
}

/// A thread that always draws the newest request, and sleeps when there is none.
///
/// ```
/// use kawara::interactive::{RenderThread, Snapshot};
/// use kawara::{Camera, Scene, Settings};
/// use std::time::Duration;
///
/// let scene = Scene::new();
/// let thread = RenderThread::new()?;
/// thread.submit(Snapshot::new(scene.clone(), &Camera::default(), Settings::new(320, 200)));
/// while thread.is_busy() {
///     // Handle input here.
///     if let Some(frame) = thread.take(Duration::from_millis(4)) {
///         assert_eq!(frame?.picture.width(), 320);
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Dropping it does not wait: the thread ends after its current frame.
pub struct RenderThread<Request = Snapshot, Response = Result<Frame, RenderError>> {
    shared: Arc<Shared<Request, Response>>,
}

struct Shared<Request, Response> {
    slots: Mutex<Slots<Request, Response>>,
    changed: Condvar,
}

struct Slots<Request, Response> {
    request: Option<Request>,
    response: Option<thread::Result<Response>>,
    working: bool,
    closed: bool,
}

impl RenderThread {
    /// Starts a thread that draws [`Snapshot`]s on rayon's global pool.
    ///
    /// # Errors
    /// If the thread cannot be created.
    pub fn new() -> io::Result<Self> {
        let mut renderer = Renderer::new();
        Self::from_fn(move |snapshot: Snapshot| {
            let Snapshot {
                scene,
                views,
                settings,
            } = &snapshot;
            let mut picture = blank_picture(settings)?;
            let stats = renderer.render_into(scene, views, settings, picture.as_chunks_mut().0)?;
            Ok(Frame {
                picture,
                stats,
                snapshot,
            })
        })
    }
}

impl<Request: Send + 'static, Response: Send + 'static> RenderThread<Request, Response> {
    /// Starts a thread that answers requests with `draw`, which can pose the scene or convert pixels there too.
    ///
    /// # Errors
    /// If the thread cannot be created.
    pub fn from_fn(mut draw: impl FnMut(Request) -> Response + Send + 'static) -> io::Result<Self> {
        let slots = Mutex::new(Slots {
            request: None,
            response: None,
            working: false,
            closed: false,
        });
        let shared = Arc::new(Shared {
            slots,
            changed: Condvar::new(),
        });
        let worker = shared.clone();
        thread::Builder::new()
            .name("kawara render".into())
            .spawn(move || {
                while let Some(request) = worker.next_request() {
                    let response = panic::catch_unwind(AssertUnwindSafe(|| draw(request)));
                    worker.change(|slots| {
                        slots.working = false;
                        slots.response.replace(response)
                    });
                }
            })?;
        Ok(Self { shared })
    }

    /// Requests a frame. This replaces any request that has not been started.
    pub fn submit(&self, request: Request) {
        self.shared.change(|slots| slots.request.replace(request));
    }

    /// The newest response that has not been taken. If there is none, waits for one for up to `timeout`.
    ///
    /// # Panics
    /// If the function given to [`from_fn`](Self::from_fn) did.
    pub fn take(&self, timeout: Duration) -> Option<Response> {
        let waited = self
            .shared
            .changed
            .wait_timeout_while(self.shared.lock(), timeout, |slots| {
                slots.response.is_none()
            });
        let response = waited
            .unwrap_or_else(PoisonError::into_inner)
            .0
            .response
            .take()?;
        Some(response.unwrap_or_else(|payload| panic::resume_unwind(payload)))
    }

    /// Whether a response is still to be [taken](Self::take).
    pub fn is_busy(&self) -> bool {
        let slots = self.shared.lock();
        slots.working || slots.request.is_some() || slots.response.is_some()
    }
}

impl<Request, Response> Shared<Request, Response> {
    fn lock(&self) -> MutexGuard<'_, Slots<Request, Response>> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The value that `change` returns is dropped after the lock is released, since a scene can be slow to free.
    fn change<Displaced>(&self, change: impl FnOnce(&mut Slots<Request, Response>) -> Displaced) {
        let _displaced = change(&mut self.lock());
        self.changed.notify_all();
    }

    fn next_request(&self) -> Option<Request> {
        let waited = self.changed.wait_while(self.lock(), |slots| {
            slots.request.is_none() && !slots.closed
        });
        let mut slots = waited.unwrap_or_else(PoisonError::into_inner);
        slots.working = !slots.closed;
        slots.request.take().filter(|_| !slots.closed)
    }
}

impl<Request, Response> Drop for RenderThread<Request, Response> {
    fn drop(&mut self) {
        self.shared.change(|slots| slots.closed = true);
    }
}

impl<Request, Response> fmt::Debug for RenderThread<Request, Response> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("RenderThread")
            .finish_non_exhaustive()
    }
}
