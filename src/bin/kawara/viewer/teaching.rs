//! The keys and clicks that show how the picture is made.

use super::Viewer;
use crate::options::value_name;
use crate::stage::Stage;
use anyhow::Result;
use clap::ValueEnum;
use kawara::Renderer;
use kawara::explain::Explainer;
use kawara::math::{DVec2, DVec3};
use kawara::pipeline::{Break, Breaks, Look};
use kawara::scene::View;

/// The most lines of a pixel's history that go in its label.
const LABEL_LINES: usize = 10;

impl Viewer {
    pub(super) fn next_look(&mut self) {
        let look = after(Some(self.stage.settings.look)).unwrap_or_default();
        self.hud.tell(format_args!("--shading {}", described(look)));
        self.change(|options| options.picture.shading = Some(look));
    }

    /// Breaks each thing alone in turn, and then none.
    pub(super) fn next_break(&mut self) {
        let part = after(self.stage.settings.broken.iter().last());
        self.set_broken(part.into_iter().collect(), part);
    }

    pub(super) fn toggle_break(&mut self, part: Break) {
        let broken = self.stage.settings.broken.toggled(part);
        self.set_broken(broken, broken.has(part).then_some(part));
    }

    fn set_broken(&mut self, broken: Breaks, newest: Option<Break>) {
        self.hud.tell(newest.map_or("mended".into(), |part| {
            format!("--break {}", described(part))
        }));
        self.change(|options| options.picture.broken = broken.iter().collect());
    }

    /// For the status line, so that nobody takes a broken picture for a right one.
    pub(super) fn oddities(&self) -> String {
        let settings = &self.stage.settings;
        let look =
            (settings.look != Look::Lit).then(|| format!("  {}", value_name(&settings.look)));
        look.into_iter()
            .chain(
                settings
                    .broken
                    .iter()
                    .map(|part| format!("  no {}", value_name(&part))),
            )
            .collect()
    }
}

/// The next of an option's values; the first if there is none yet, and `None` after the last.
fn after<T: ValueEnum + PartialEq + Copy>(value: Option<T>) -> Option<T> {
    let all = T::value_variants();
    all.get(
        all.iter()
            .position(|&each| Some(each) == value)
            .map_or(0, |index| index + 1),
    )
    .copied()
}

fn described(value: impl ValueEnum) -> String {
    let help = value
        .to_possible_value()
        .and_then(|value| value.get_help().map(ToString::to_string));
    format!("{}: {}", value_name(&value), help.unwrap_or_default())
}

/// What a click finds out about a pixel that has triangles over it.
pub struct History {
    /// A point of the world that lands on the pixel.
    pub point: DVec3,
    pub in_brief: Vec<String>,
    pub in_full: Vec<String>,
}

pub fn history(stage: &Stage, pointer: DVec2) -> Result<Option<History>> {
    let (pixel @ [x, y], views) = ([pointer.x as u32, pointer.y as u32], stage.views());
    let is_under =
        |view: &&View| view.viewport.contains(x, y) && stage.settings.picture().contains(x, y);
    let Some(view) = views.iter().rfind(is_under) else {
        return Ok(None);
    };
    let explainer = Explainer {
        scene: &stage.scene,
        views: &views,
        settings: &stage.settings,
    };
    let explanation = explainer.pixel(&mut Renderer::new(), pixel)?;
    let Some(depth) = explanation.json["triangles"][0]["depth"].as_f64() else {
        return Ok(None);
    };
    let in_full: Vec<String> = explanation
        .sheet
        .to_string()
        .lines()
        .map(String::from)
        .collect();
    let fates = in_full
        .iter()
        .skip_while(|line| !line.starts_with("Pixel "))
        .take_while(|line| !line.is_empty())
        .take(LABEL_LINES)
        .cloned();
    let in_brief = fates
        .chain([format!(
            "rgba {}; the rest is in the terminal",
            explanation.json["rgba"]
        )])
        .collect();
    let point = view
        .camera
        .ray_through(pointer.floor() + 0.5, view.viewport)
        .at(depth);
    Ok(Some(History {
        point,
        in_brief,
        in_full,
    }))
}
