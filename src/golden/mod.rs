//! Golden images: approved pictures that every later picture is compared with.
//!
//! ```no_run
//! # let picture = kawara::Picture::new(1, 1);
//! kawara::golden::assert_matches(&picture, "tests/goldens/teapot.png");
//! ```
//!
//! Pixels are compared, not file bytes, so a golden stays valid in any release that draws the same picture.

mod assertions;
#[cfg(feature = "import")]
mod case;
mod failures;
#[cfg(feature = "import")]
mod input_pattern;
mod notes;
mod outcome;
mod report;
mod subject;
#[cfg(feature = "import")]
mod suite;

pub use assertions::{assert_matches, assert_matches_within, assert_scene_matches, check};
#[cfg(feature = "import")]
pub use case::Case;
pub use failures::FailureFolder;
pub use notes::{CameraChoice, Notes, Placement};
pub use outcome::{Figure, Outcome, Verdict};
pub use report::{write_html, write_junit};
pub use subject::Subject;
#[cfg(feature = "import")]
pub use suite::{Suite, SuiteError};
