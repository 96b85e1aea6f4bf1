//! Decides when to draw, and how well: quick frames while things move, a sharp one at rest, then nothing.

use super::painter::{Order, Painter, Painting, Shot};
use super::quality::{Governor, Quality};
use anyhow::Result;
use kawara::Picture;
use kawara::interactive::RenderThread;
use std::time::{Duration, Instant};

/// Frames are begun no more often than this: a little over 60 a second.
const FRAME_INTERVAL: Duration = Duration::from_millis(16);
/// How long a picture must stay the same to count as at rest.
const REST: Duration = Duration::from_millis(150);

pub struct Studio {
    moving: RenderThread<Order, Painting>,
    /// A sharp frame of a heavy scene may take seconds. On threads of its own, it cannot hold up the next move.
    resting: RenderThread<Order, Painting>,
    governor: Governor,
    /// The last shot that was ordered, when, and whether in full quality.
    ordered: Option<(Shot, Instant, bool)>,
    latest: Option<Painting>,
    spare: Option<Picture>,
}

impl Studio {
    pub fn new() -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(rayon::current_num_threads())
            .build()?;
        let (mut quick, mut sharp) = (Painter::default(), Painter::default());
        Ok(Self {
            moving: RenderThread::from_fn(move |order| quick.paint(order))?,
            resting: RenderThread::from_fn(move |order| pool.install(|| sharp.paint(order)))?,
            governor: Governor::default(),
            ordered: None,
            latest: None,
            spare: None,
        })
    }

    /// The frame to show.
    pub fn latest(&self) -> Option<&Painting> {
        self.latest.as_ref()
    }

    /// Says what should be on the screen. Call it on every turn of the loop; it orders what is due.
    pub fn want(&mut self, shot: Shot) {
        match &mut self.ordered {
            _ if self.moving.is_busy() => {}
            Some((ordered, when, sharp)) if *ordered == shot => {
                if !*sharp && when.elapsed() >= REST {
                    *sharp = true;
                    self.resting.submit(Order {
                        shot,
                        quality: Quality::FULL,
                        canvas: self.spare.take(),
                    });
                }
            }
            Some((_, when, _)) if when.elapsed() < FRAME_INTERVAL => {}
            _ => {
                let quality = self.governor.choose(shot.settings.picture());
                self.ordered = Some((shot.clone(), Instant::now(), quality == Quality::FULL));
                self.moving.submit(Order {
                    shot,
                    quality,
                    canvas: self.spare.take(),
                });
            }
        }
    }

    /// Waits for up to `patience`, or until the next frame is due. Returns whether there is a new one to show.
    pub fn wait(&mut self, patience: Duration) -> bool {
        let until_due = self
            .ordered
            .as_ref()
            .and_then(|(_, when, _)| FRAME_INTERVAL.checked_sub(when.elapsed()));
        let moved = self
            .moving
            .take(patience.min(until_due.unwrap_or(patience)));
        let mut changed = false;
        for painting in [moved, self.resting.take(Duration::ZERO)]
            .into_iter()
            .flatten()
        {
            if !painting.first {
                self.governor.record(painting.quality, painting.cost);
            }
            // A sharp frame of a view that has since been left is of no use.
            if self
                .ordered
                .as_ref()
                .is_some_and(|(ordered, ..)| *ordered == painting.shot)
            {
                self.spare = self.latest.replace(painting).map(|old| old.picture);
                changed = true;
            }
        }
        changed
    }
}
