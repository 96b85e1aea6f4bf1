//! Golden tests for `cargo test`.

use super::{Figure, Outcome, Placement, Subject, Verdict, write_html};
use crate::compare::Tolerance;
use crate::output::{self, Capture, Provenance};
use crate::pipeline::{Picture, Renderer, Settings};
use crate::scene::{Scene, View};
use std::fs;
use std::io::Write;
use std::path::Path;

/// If this environment variable is 1, the assertions approve the new picture instead of failing.
const UPDATE_VARIABLE: &str = "KAWARA_UPDATE";
const UPDATE_COMMAND: &str = "KAWARA_UPDATE=1 cargo test";

/// Asserts that `picture` has exactly the pixels of the PNG at `golden`.
///
/// With `KAWARA_UPDATE=1` in the environment, a golden that is missing or different is written instead, unless the
/// picture is fully transparent.
///
/// Draw the picture through a fixed camera. An automatic one follows the scene, and so hides a change of scale or
/// position; [`assert_scene_matches`] does not.
///
/// # Panics
/// If the pixels differ. `NAME.failed.html` and `NAME.failed.png` are then written beside the golden.
#[track_caller]
pub fn assert_matches(picture: &Picture, golden: impl AsRef<Path>) {
    assert_matches_within(picture, golden, &Tolerance::default());
}

/// Like [`assert_matches`] with a tolerance, for pictures whose input is not deterministic.
///
/// # Panics
/// If the pictures differ by more than `tolerance`.
#[track_caller]
pub fn assert_matches_within(picture: &Picture, golden: impl AsRef<Path>, tolerance: &Tolerance) {
    if let Err(message) = check(picture, golden, tolerance, is_updating(), UPDATE_COMMAND) {
        panic!("{message}");
    }
}

/// What [`assert_matches_within`] does, for other test frameworks. If `approve` is set, a golden that is missing or
/// different is written. `approve_command` is the command that sets it.
///
/// # Errors
/// If the pictures differ by more than `tolerance`. The message names the report, and `approve_command`.
pub fn check(
    picture: &Picture,
    golden: impl AsRef<Path>,
    tolerance: &Tolerance,
    approve: bool,
    approve_command: &str,
) -> Result<(), String> {
    let golden = golden.as_ref();
    let mut outcome = Outcome::of(golden.display().to_string(), picture, golden, tolerance);
    if approve {
        if picture.pixels().all(|pixel| pixel[3] == 0) {
            outcome.refuse_empty_picture();
        }
        outcome.approve(golden, |path| output::save(picture, path));
    }
    conclude(outcome, golden, approve_command)
}

/// Draws `scene` through the camera that is stored in `golden`, and asserts that the pixels are the same.
///
/// With `KAWARA_UPDATE=1`, a scene that differs is framed automatically and written as the golden, with its camera.
///
/// # Panics
/// If the pixels differ, or the scene cannot be drawn. The message names the objects that changed.
#[track_caller]
pub fn assert_scene_matches(scene: &Scene, settings: &Settings, golden: impl AsRef<Path>) {
    let golden = golden.as_ref();
    let viewport = settings.picture();
    let views = [View {
        camera: scene.framed_camera(viewport.aspect()),
        viewport,
    }];
    let subject = Subject {
        name: &golden.display().to_string(),
        capture: Capture {
            scene,
            views: &views,
            settings,
            provenance: &Provenance::default(),
        },
        placement: Placement::Automatic,
        warnings: &[],
    };
    let checked = subject.check(
        golden,
        &Tolerance::default(),
        is_updating(),
        &mut Renderer::new(),
    );
    let outcome = checked.map_or_else(
        |error| Outcome::error(subject.name, error),
        |(outcome, _)| outcome,
    );
    if let Err(message) = conclude(outcome, golden, UPDATE_COMMAND) {
        panic!("{message}");
    }
}

fn is_updating() -> bool {
    std::env::var_os(UPDATE_VARIABLE).is_some_and(|value| value == "1")
}

/// Removes an earlier report after a success. Otherwise writes the report, and returns the message of the failure.
fn conclude(mut outcome: Outcome, golden: &Path, approve_command: &str) -> Result<(), String> {
    let page = golden.with_extension("failed.html");
    let actual = golden.with_extension("failed.png");
    fs::remove_file(&actual).ok();
    if outcome.verdict.is_success() {
        fs::remove_file(page).ok();
        return Ok(());
    }
    let mut message = format!("{}: {}\n", outcome.name, outcome.message);
    if let Some(png) = outcome.pictures.get(&Figure::Actual)
        && output::write_whole(&actual, |file| file.write_all(png)).is_ok()
    {
        outcome
            .files
            .insert(Figure::Actual, actual.display().to_string());
    }
    if outcome.verdict == Verdict::Failed {
        outcome.approve_command = Some(approve_command.into());
    }
    let outcomes = std::slice::from_ref(&outcome);
    if output::write_whole(&page, |file| write_html(&outcome.name, outcomes, file)).is_ok() {
        message += &format!("Look at {}. ", page.display());
    }
    if outcome.verdict == Verdict::Failed {
        message += &format!("To approve the new picture, run `{approve_command}`.");
    }
    Err(message)
}
