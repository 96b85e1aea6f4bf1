//! The actions that show how the picture is made: shading modes, breaks and pixel histories.

use super::Viewer;
use crate::Renderer;
use crate::cli::options::value_name;
use crate::cli::prepared::PreparedScene;
use crate::explain::Explainer;
use crate::math::{DVec2, DVec3};
use crate::pipeline::{Break, Breaks, ShadingMode};
use crate::scene::View;
use anyhow::Result;
use clap::ValueEnum;

/// The maximum number of lines of a pixel's history in its label.
const LABEL_LINES: usize = 10;

impl Viewer {
    pub(super) fn next_shading_mode(&mut self) {
        let mode = after(Some(self.prepared.settings.shading)).unwrap_or_default();
        self.hud
            .notify(format_args!("--shading {}", described(mode)));
        self.change_options(|options| options.picture.shading = Some(mode));
    }

    /// Cycles through the breaks one at a time, and then none.
    pub(super) fn next_break(&mut self) {
        let part = after(self.prepared.settings.broken.iter().last());
        self.set_broken(part.into_iter().collect(), part);
    }

    pub(super) fn toggle_break(&mut self, part: Break) {
        let broken = self.prepared.settings.broken.toggled(part);
        self.set_broken(broken, broken.has(part).then_some(part));
    }

    fn set_broken(&mut self, broken: Breaks, newest: Option<Break>) {
        match newest {
            Some(part) => self.hud.notify(format_args!("--break {}", described(part))),
            None => self.hud.notify("switched back on"),
        }
        self.change_options(|options| options.picture.broken = broken.iter().collect());
    }

    /// The shading mode and the breaks, for the status line, so that a broken picture is not mistaken for a correct one.
    pub(super) fn debug_status(&self) -> String {
        let settings = &self.prepared.settings;
        let mut status = String::new();
        if settings.shading != ShadingMode::Lit {
            status += &format!("  {}", value_name(&settings.shading));
        }
        for part in settings.broken.iter() {
            status += &format!("  no {}", value_name(&part));
        }
        status
    }
}

/// The next of an option's values; the first if there is none yet, and `None` after the last.
fn after<T: ValueEnum + PartialEq + Copy>(value: Option<T>) -> Option<T> {
    let all = T::value_variants();
    let index = all.iter().position(|&each| Some(each) == value);
    all.get(index.map_or(0, |index| index + 1)).copied()
}

/// An option value's name and its help text.
fn described(value: impl ValueEnum) -> String {
    let help = value
        .to_possible_value()
        .and_then(|value| value.get_help().map(ToString::to_string));
    format!("{}: {}", value_name(&value), help.unwrap_or_default())
}

/// The history of a clicked pixel that at least one triangle overlaps.
pub struct PixelHistory {
    /// The point in world space that the label is attached to. It projects to the pixel's centre.
    pub point: DVec3,
    pub summary: Vec<String>,
    pub full_text: Vec<String>,
}

pub fn pixel_history(prepared: &PreparedScene, pointer: DVec2) -> Result<Option<PixelHistory>> {
    let [x, y] = [pointer.x as u32, pointer.y as u32];
    let views = prepared.views();
    let is_under =
        |view: &&View| view.viewport.contains(x, y) && prepared.settings.picture().contains(x, y);
    let Some(view) = views.iter().rfind(is_under) else {
        return Ok(None);
    };
    let explainer = Explainer {
        scene: &prepared.scene,
        views: &views,
        settings: &prepared.settings,
    };
    let explanation = explainer.pixel(&mut Renderer::new(), [x, y])?;
    let json = &explanation.json;

    // The label goes on the visible surface or, if every triangle was discarded, on the nearest one.
    let sample = &json["samples"][0];
    let last_blended = sample["blends"]
        .as_array()
        .and_then(|blends| blends.last()?["triangle"].as_u64());
    let visible = last_blended.or(sample["winner"].as_u64()).unwrap_or(0);
    let Some(depth) = json["triangles"][visible as usize]["view_z"].as_f64() else {
        return Ok(None);
    };
    // Without near clipping the surface may be behind the camera, where no label could be drawn.
    let point = view
        .camera
        .ray_through(pointer.floor() + 0.5, view.viewport)
        .at(depth.abs());

    let full_text: Vec<String> = explanation
        .sheet
        .to_string()
        .lines()
        .map(String::from)
        .collect();
    let triangle_list = full_text
        .iter()
        .skip_while(|line| !line.starts_with("Pixel "))
        .take_while(|line| !line.is_empty());
    let mut summary: Vec<_> = triangle_list.take(LABEL_LINES).cloned().collect();
    summary.push(format!(
        "rgba {}; the rest is in the terminal",
        json["rgba"]
    ));
    Ok(Some(PixelHistory {
        point,
        summary,
        full_text,
    }))
}
