//! The metadata in a picture file that records how it was made.

use super::SavedView;
use crate::digest::Digest;
use crate::pipeline::{Break, Settings};
use crate::scene::View;
use serde_json::json;
use std::collections::BTreeMap;

pub(crate) const SOFTWARE: &str = concat!("Kawara ", env!("CARGO_PKG_VERSION"));

pub(crate) const CAMERA_NOTE: &str = "Camera";
pub(crate) const INPUTS_NOTE: &str = "Input XXH128";

/// The inputs of a picture, besides its [`Settings`] and cameras. PNG and EXR files record all three.
///
/// Leave out dates and paths, so that the file's bytes are the same on every machine.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Provenance {
    /// The hashes of the files that the scene was read from, such as `Loaded::digests`.
    pub inputs: Vec<Digest>,
    /// Any other choices, by name: the animation that played, or how the files were read.
    pub choices: BTreeMap<String, String>,
}

/// Keywords and their text, for a file's header.
pub(crate) type Notes = Vec<(&'static str, String)>;

impl Provenance {
    pub(crate) fn inputs_note(&self) -> String {
        let hashes: Vec<String> = self.inputs.iter().map(Digest::to_string).collect();
        hashes.join(" ")
    }

    pub(super) fn notes(&self, settings: &Settings, time: f64, views: &[View]) -> Notes {
        // No `..` here: a new setting must be recorded, unless it cannot change the picture.
        let Settings {
            width,
            height,
            region,
            samples,
            background,
            lights,
            ambient,
            shadows,
            lighting_space,
            shading,
            cull,
            broken,
            simd: _,
            work_limit: _,
            background_depth: _,
        } = *settings;
        let lowercase_name = |value: &dyn std::fmt::Debug| format!("{value:?}").to_lowercase();
        let mut recorded = json!({
            "size": [width, height],
            "region": region.map(|region| [region.x, region.y, region.width, region.height]),
            "samples": samples as u8,
            "background": format!("#{:08x}", u32::from_be_bytes(background.to_srgb8())),
            "lights": lowercase_name(&lights).replace("scene", "file"),
            "ambient": ambient.to_string().parse::<f64>().ok(),
            "shadows": shadows,
            "shading": lowercase_name(&shading),
            "cull": lowercase_name(&cull),
            "time": time,
        });
        if lighting_space != Default::default() {
            recorded["lighting_space"] = lowercase_name(&lighting_space).into();
        }
        if broken != Default::default() {
            recorded["break"] = Break::ALL
                .iter()
                .filter(|&&part| broken.has(part))
                .map(|part| lowercase_name(part))
                .collect();
        }
        for (name, value) in &self.choices {
            recorded[name] = json!(value);
        }
        // Another crate can switch serde_json from sorted keys to insertion order.
        recorded.sort_all_objects();

        let camera = SavedView::to_json(&[SavedView::new(views, settings.picture())]);
        let notes = [
            ("Settings", recorded.to_string()),
            (CAMERA_NOTE, camera),
            (INPUTS_NOTE, self.inputs_note()),
        ];
        notes
            .into_iter()
            .filter(|(_, text)| !text.is_empty())
            .collect()
    }
}
