//! The heads-up display (HUD): what the viewer shows over a frame. `panels` lays it out.

use crate::math::DVec3;
use std::time::{Duration, Instant};

const NOTICE_TIME: Duration = Duration::from_secs(4);

/// The viewer presents the frame again whenever this changes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hud {
    pub help: bool,
    pub status_hidden: bool,
    /// The state of the camera and the clock.
    pub status: String,
    /// Why the file does not load.
    pub error: Option<String>,
    /// A clicked point in world space, and the lines of its label.
    pub label: Option<(DVec3, Vec<String>)>,
    /// The pixel under the magnifier, while that is shown.
    pub magnifier: Option<[u32; 2]>,
    /// A temporary message, and when it was posted.
    pub notice: Option<(String, Instant)>,
}

impl Hud {
    /// Shows a message for a few seconds.
    pub fn notify(&mut self, notice: impl ToString) {
        self.notice = Some((notice.to_string(), Instant::now()));
    }

    pub fn expire_notice(&mut self) {
        self.notice
            .take_if(|(_, since)| since.elapsed() > NOTICE_TIME);
    }
}
