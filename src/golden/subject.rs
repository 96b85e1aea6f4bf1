//! Checks a scene against a golden, through the golden's own camera.

use super::{Figure, Notes, Outcome, Placement, Verdict};
use crate::compare::{ObjectMap, Tolerance};
use crate::output::{self, Capture, OutputError, Shown, pixels_of, write_png};
use crate::pipeline::{Picture, Renderer};
use std::io::{self, Write};
use std::path::Path;

/// The scene under test.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    /// The name of the case.
    pub name: &'a str,
    /// The scene, with the camera that an approval would store.
    pub capture: Capture<'a>,
    /// How that camera was placed.
    pub placement: Placement,
    /// The warnings from loading the scene, without paths or line numbers. One that the golden lacks fails the case.
    pub warnings: &'a [String],
}

impl Subject<'_> {
    /// Draws the scene and compares it with `golden`. Also returns what the last picture that was drawn shows.
    ///
    /// With `approve`, the picture replaces a golden that fails or has outdated notes, unless the picture is empty.
    ///
    /// # Errors
    /// If the scene cannot be drawn.
    pub fn check(
        &self,
        golden: &Path,
        tolerance: &Tolerance,
        approve: bool,
        renderer: &mut Renderer,
    ) -> Result<(Outcome, Shown), OutputError> {
        let notes = Notes::read(golden);
        let camera = notes.choose_camera(&self.capture, self.placement);
        let capture = Capture {
            views: &camera.views,
            ..self.capture
        };
        let (mut picture, mut shown) = capture.picture(renderer)?;

        let mut outcome = Outcome::new(self.name, Verdict::Passed, String::new());
        if camera.changed {
            outcome.fail("the camera is not the one stored in the golden");
        }
        if golden.exists() {
            if self.placement != Placement::Fixed && !notes.has_camera() {
                outcome.fail("the golden has no camera note, so a change of scale or position would be missed");
            }
            outcome.new_warnings = notes.new_warnings(&capture, self.warnings);
            for warning in outcome.new_warnings.clone() {
                outcome.fail(format!("new warning: {warning}"));
            }
        }
        outcome.compare(&picture, golden, tolerance, |comparison| {
            let objects = ObjectMap::draw(&capture, renderer).ok();
            comparison.objects_in([notes.objects.as_ref(), objects.as_ref()])
        });
        let is_identical = outcome
            .statistics
            .is_some_and(|statistics| statistics.changed == 0);
        if approve
            && outcome.verdict == Verdict::Passed
            && is_identical
            && notes.are_outdated(self.warnings)
        {
            outcome.fail("the golden's notes were out of date");
        }
        if outcome.verdict != Verdict::Failed {
            return Ok((outcome, shown));
        }
        if let Some(motion) = notes.describe_motion(capture.scene) {
            outcome.explain(motion);
        }
        if self.is_empty(&picture, shown) {
            outcome.explain("the picture is empty");
        }

        let mut encode = |capture: &Capture, picture: &Picture, renderer: &mut Renderer, figure| {
            let png = self
                .encode_golden(capture, picture, renderer)
                .map_err(OutputError::writing(golden))?;
            outcome.pictures.insert(figure, png.clone());
            Ok::<_, OutputError>(png)
        };
        let mut replacement = encode(&capture, &picture, renderer, Figure::Actual)?;
        if camera.views != self.capture.views {
            (picture, shown) = self.capture.picture(renderer)?;
            replacement = encode(&self.capture, &picture, renderer, Figure::Replacement)?;
        }
        if approve {
            if self.is_empty(&picture, shown) {
                outcome.refuse_empty_picture();
            }
            outcome.approve(golden, |path| {
                output::write_whole(path, |file| file.write_all(&replacement))
            });
        }
        Ok((outcome, shown))
    }

    /// Whether the picture is only background. Overlays count as content, and a transparent ground does not.
    fn is_empty(&self, picture: &Picture, shown: Shown) -> bool {
        let pixels = pixels_of(picture);
        let is_uniform = pixels.iter().all(|pixel| *pixel == pixels[0]);
        let background = self.capture.settings.background.to_srgb8();
        is_uniform && (!shown.surface || pixels[0][3] == 0 || pixels[0] == background)
    }

    /// A PNG with the notes that a later check needs.
    fn encode_golden(
        &self,
        capture: &Capture,
        picture: &Picture,
        renderer: &mut Renderer,
    ) -> io::Result<Vec<u8>> {
        let objects = ObjectMap::draw(capture, renderer).map_err(io::Error::other)?;
        let notes = Notes::encode(capture, self.placement, self.warnings, &objects)?;
        let mut png = Vec::new();
        write_png(&mut png, picture.dimensions().into(), &notes, |add| {
            add(pixels_of(picture))
        })?;
        Ok(png)
    }
}
