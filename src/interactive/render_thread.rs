//! Drawing on a thread of its own.
//!
//! ```text
//! your thread --submit--> [ newest request ] --> render thread --> [ newest answer ] --take--> your thread
//! ```
//!
//! Each box holds one thing, and a newer one replaces it. So neither side waits, and no backlog builds up.

use crate::pipeline::renderer::blank_picture;
use crate::pipeline::{FrameStats, Picture, RenderError, Renderer, Settings};
use crate::scene::{Scene, View, Views};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fmt, io, thread};

/// All that one frame depends on. The scene that it was taken from is free to change.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// What to draw.
    pub scene: Arc<Scene>,
    /// From where.
    pub views: Vec<View>,
    /// How.
    pub settings: Settings,
}

impl Snapshot {
    /// What a camera sees, or some views. Pass a clone of the scene, which copies no geometry, or an `Arc` of one that is still.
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

/// A [`Snapshot`], drawn.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Frame {
    /// The pixels.
    pub picture: Picture,
    /// What they cost.
    pub stats: FrameStats,
    /// What they show.
    pub snapshot: Snapshot,
}

/// A thread that always draws the newest request, and sleeps when there is none.
///
/// ```
/// use kawara::interactive::{RenderThread, Snapshot};
/// use kawara::{Camera, Scene, Settings};
/// use std::time::Duration;
///
/// let (scene, thread) = (Scene::new(), RenderThread::new()?);
/// thread.submit(Snapshot::new(scene.clone(), &Camera::default(), Settings::new(320, 200)));
/// while thread.is_busy() {
///     // Answer input here.
///     if let Some(frame) = thread.take(Duration::from_millis(4)) {
///         assert_eq!(frame?.picture.width(), 320);
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// Dropping it does not wait: the thread ends after the frame that it is on.
pub struct RenderThread<Request = Snapshot, Answer = Result<Frame, RenderError>> {
    shared: Arc<Shared<Request, Answer>>,
}

struct Shared<Request, Answer> {
    boxes: Mutex<Boxes<Request, Answer>>,
    changed: Condvar,
}

struct Boxes<Request, Answer> {
    request: Option<Request>,
    answer: Option<thread::Result<Answer>>,
    working: bool,
    closed: bool,
}

impl RenderThread {
    /// Starts a thread that draws [`Snapshot`]s on rayon's global pool.
    ///
    /// # Errors
    /// If the system has no thread to give.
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

impl<Request: Send + 'static, Answer: Send + 'static> RenderThread<Request, Answer> {
    /// Starts a thread that answers requests with `draw`, which can pose the scene or convert pixels there too.
    ///
    /// # Errors
    /// If the system has no thread to give.
    pub fn from_fn(mut draw: impl FnMut(Request) -> Answer + Send + 'static) -> io::Result<Self> {
        let boxes = Mutex::new(Boxes {
            request: None,
            answer: None,
            working: false,
            closed: false,
        });
        let shared = Arc::new(Shared {
            boxes,
            changed: Condvar::new(),
        });
        let theirs = shared.clone();
        thread::Builder::new()
            .name("kawara render".into())
            .spawn(move || {
                while let Some(request) = theirs.next_request() {
                    let answer = panic::catch_unwind(AssertUnwindSafe(|| draw(request)));
                    theirs.change(|boxes| {
                        boxes.working = false;
                        boxes.answer.replace(answer)
                    });
                }
            })?;
        Ok(Self { shared })
    }

    /// Asks for a frame, in place of any that has not been begun.
    pub fn submit(&self, request: Request) {
        self.shared.change(|boxes| boxes.request.replace(request));
    }

    /// The newest answer that has not been taken. If there is none, waits for one for up to `patience`.
    ///
    /// # Panics
    /// If the function given to [`from_fn`](Self::from_fn) did.
    pub fn take(&self, patience: Duration) -> Option<Answer> {
        let waited =
            self.shared
                .changed
                .wait_timeout_while(self.shared.lock(), patience, |boxes| boxes.answer.is_none());
        let answer = waited
            .unwrap_or_else(PoisonError::into_inner)
            .0
            .answer
            .take()?;
        Some(answer.unwrap_or_else(|payload| panic::resume_unwind(payload)))
    }

    /// Whether an answer is still to be [taken](Self::take).
    pub fn is_busy(&self) -> bool {
        let boxes = self.shared.lock();
        boxes.working || boxes.request.is_some() || boxes.answer.is_some()
    }
}

impl<Request, Answer> Shared<Request, Answer> {
    fn lock(&self) -> MutexGuard<'_, Boxes<Request, Answer>> {
        self.boxes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// What `change` displaces is freed after the lock is let go, since a scene can take long to free.
    fn change<Displaced>(&self, change: impl FnOnce(&mut Boxes<Request, Answer>) -> Displaced) {
        let _displaced = change(&mut self.lock());
        self.changed.notify_all();
    }

    fn next_request(&self) -> Option<Request> {
        let waited = self.changed.wait_while(self.lock(), |boxes| {
            boxes.request.is_none() && !boxes.closed
        });
        let mut boxes = waited.unwrap_or_else(PoisonError::into_inner);
        boxes.working = !boxes.closed;
        boxes.request.take().filter(|_| !boxes.closed)
    }
}

impl<Request, Answer> Drop for RenderThread<Request, Answer> {
    fn drop(&mut self) {
        self.shared.change(|boxes| boxes.closed = true);
    }
}

impl<Request, Answer> fmt::Debug for RenderThread<Request, Answer> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("RenderThread")
            .finish_non_exhaustive()
    }
}
