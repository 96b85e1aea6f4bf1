//! What the viewer has to say over a frame. `panels` lays it out.

use kawara::math::DVec3;
use std::time::{Duration, Instant};

const NOTICE_TIME: Duration = Duration::from_secs(4);

/// The viewer shows the screen again whenever this differs from what it last showed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hud {
    pub help: bool,
    pub status_hidden: bool,
    /// The state of the camera and the clock.
    pub status: String,
    /// Why the scene on the screen is not the one in the file.
    pub error: Option<String>,
    /// A point of the world, and what is known of it.
    pub label: Option<(DVec3, Vec<String>)>,
    /// The pixel under the magnifier, while that is shown.
    pub magnifier: Option<[u32; 2]>,
    pub notice: Option<(String, Instant)>,
}

impl Hud {
    /// Says something for a few seconds.
    pub fn tell(&mut self, notice: impl ToString) {
        self.notice = Some((notice.to_string(), Instant::now()));
    }

    pub fn drop_old_notice(&mut self) {
        self.notice
            .take_if(|(_, since)| since.elapsed() > NOTICE_TIME);
    }
}
