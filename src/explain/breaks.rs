//! What an explanation says about each part of the pipeline that is switched off.

use super::document::Section;
use crate::pipeline::{Break, Breaks};
use serde_json::Value;

/// The break's name on the command line, and its effect on the numbers that follow.
fn describe(part: Break) -> (&'static str, &'static str) {
    match part {
        Break::PerspectiveCorrection => (
            "perspective-correction",
            "Perspective correction is off: attributes are interpolated linearly on screen (affine interpolation).",
        ),
        Break::DepthTest => (
            "depth-test",
            "The depth test is off: no depth is stored, and each triangle is drawn over those before it in the scene.",
        ),
        Break::NearClipping => (
            "near-clipping",
            "Near clipping is off: a vertex behind the camera is divided by its negative w.",
        ),
        Break::BackFaceCulling => (
            "back-face-culling",
            "Back-face culling is off: both sides of every triangle are rasterized.",
        ),
        Break::FillRule => (
            "fill-rule",
            "The top-left fill rule is off: a sample exactly on an edge is covered by neither triangle.",
        ),
        Break::SubPixelPrecision => (
            "sub-pixel-precision",
            "Sub-pixel precision is off: vertices snap to whole pixels.",
        ),
        Break::Mipmaps => (
            "mipmaps",
            "Mipmapping is off: every texture is sampled at level 0.",
        ),
        Break::AlphaSorting => (
            "alpha-sorting",
            "Alpha sorting is off: translucent surfaces are not sorted by depth.",
        ),
        Break::PerPixelAlphaOrder => (
            "per-pixel-alpha-order",
            "Per-pixel alpha order is off: translucent surfaces are not sorted at each sample.",
        ),
        Break::LinearLight => (
            "linear-light",
            "Colours are not decoded from sRGB: lighting, blending and the resolve all work on sRGB values.",
        ),
    }
}

/// The section that opens an explanation of a broken pipeline. `None` if nothing is switched off.
pub(super) fn notice(broken: Breaks) -> Option<Section> {
    let mut section = Section::new("Switched off");
    for part in broken.iter() {
        section = section.paragraph(describe(part).1);
    }
    (!section.blocks.is_empty()).then_some(section)
}

/// The names of the breaks, as a JSON list.
pub(super) fn names(broken: Breaks) -> Value {
    broken.iter().map(|part| describe(part).0).collect()
}

/// The order in which translucent fragments are blended, as an adverbial phrase.
pub(super) fn blend_order(broken: Breaks) -> &'static str {
    if broken.has(Break::AlphaSorting) {
        "in scene order"
    } else if broken.has(Break::PerPixelAlphaOrder) {
        "in the order of their objects' depths"
    } else if broken.has(Break::DepthTest) {
        "in scene order"
    } else {
        "from back to front"
    }
}
