//! An animation's `<sampler>`: keyframes, interpolations and tangents.

use super::asset::Exporter;
use super::document::Element;
use super::source::{input, names_of, numbers_of, source_of};
use crate::import::messages::Result;
use crate::math::DVec2;
use crate::scene::{Interpolation, Repeat, Track};

/// Whether all keyframes have the same value.
pub(super) fn is_constant(track: &Track) -> bool {
    let sample = |time| {
        let mut values = vec![0.0; track.width()];
        track.sample(time, &mut values);
        values
    };
    let last = sample(track.end());
    track.times().iter().all(|&time| sample(time) == last)
}

pub(super) fn read_track(sampler: Element) -> Result<Track> {
    sampler.charge_for_reading()?;
    let source = |semantic| source_of(input(sampler, semantic)?, sampler.parent()?);
    let numbers = |semantic| numbers_of(source(semantic));
    let (times, values) = (numbers("INPUT")?, numbers("OUTPUT")?);
    if values.iter().any(|value| !value.is_finite()) {
        return Err(sampler.invalid("some keyframes are not finite numbers"));
    }
    let invalid = |error| sampler.invalid(error);
    let mut track =
        Track::new(times.clone(), values.clone(), Interpolation::Linear).map_err(invalid)?;

    let mut names = names_of(source("INTERPOLATION"))?;
    for name in &mut names {
        name.make_ascii_uppercase();
    }
    // A short list is padded with its last name. The length check bounds the memory for the copies.
    let last = names.last().filter(|name| name.len() < 16).cloned();
    names.resize(times.len(), last.unwrap_or_default());
    let linear = if track.width() == 16 {
        Interpolation::Slerp
    } else {
        Interpolation::Linear
    };
    let tangents = [numbers("IN_TANGENT")?, numbers("OUT_TANGENT")?];
    let handles = Keyframes {
        times: &times,
        values: &values,
        names: &names,
    }
    .handles(sampler, &tangents);
    let interpolations = names.iter().map(|name| match name.as_str() {
        "STEP" => Interpolation::Step,
        "BEZIER" | "HERMITE" if handles.is_some() => Interpolation::Cubic,
        "CARDINAL" | "BSPLINE" => Interpolation::Cubic,
        _ => linear,
    });
    track = track
        .with_interpolations(interpolations.collect())
        .map_err(invalid)?;
    track = match handles {
        Some(handles) => track.with_handles(handles).map_err(invalid)?,
        None if names
            .iter()
            .any(|name| name == "CARDINAL" || name == "BSPLINE") =>
        {
            track.with_smooth_slopes()
        }
        None => track,
    };
    let [before, after] =
        ["pre_behavior", "post_behavior"].map(|name| match sampler.attribute(name) {
            Some("CYCLE") => Repeat::Loop,
            Some("OSCILLATE") => Repeat::Bounce,
            None | Some("CONSTANT" | "UNDEFINED") => Repeat::Hold,
            Some(other) => {
                sampler.warn(format_args!(
                    "the {name} \"{other:.60}\" is not played; the nearest key is held"
                ));
                Repeat::Hold
            }
        });
    Ok(track.with_repeat(before, after))
}

struct Keyframes<'k> {
    times: &'k [f64],
    values: &'k [f64],
    /// The interpolation that follows each key.
    names: &'k [String],
}

impl Keyframes<'_> {
    /// The Bézier control points before and after each value, if the tangents fit the keys.
    fn handles(&self, sampler: Element, tangents: &[Vec<f64>; 2]) -> Option<Vec<[DVec2; 2]>> {
        let count = self.values.len();
        let width = count / self.times.len();
        // A tangent is a (time, value) pair, or only a value.
        let has_times = tangents.iter().all(|side| side.len() == 2 * count);
        let fits = has_times || tangents.iter().all(|side| side.len() == count);
        if !fits || tangents.iter().flatten().any(|number| !number.is_finite()) {
            return None;
        }
        // Before COLLADA 1.4.1 defined tangents, FCollada wrote a control point as an offset from its keyframe.
        let is_offset = !has_times && Exporter::of(sampler).is("fcollada");
        // Side 0 is the incoming tangent, and side 1 the outgoing one.
        let handle = |index: usize, side: usize| {
            let key = index / width;
            let (neighbour, sign) = if side == 0 {
                (key.saturating_sub(1), -1.0)
            } else {
                ((key + 1).min(self.times.len() - 1), 1.0)
            };
            let at_key = DVec2::new(self.times[key], self.values[index]);
            // A control point without a time is a third of the way to the neighbouring keyframe.
            let third = (self.times[neighbour] - at_key.x) / 3.0;
            let is_hermite = self.names[key.min(neighbour)] == "HERMITE";
            match (has_times, is_hermite, &tangents[side]) {
                (true, true, tangents) => {
                    at_key + sign * DVec2::from_slice(&tangents[2 * index..]) / 3.0
                }
                (true, false, tangents) => DVec2::from_slice(&tangents[2 * index..]),
                (false, true, tangents) => at_key + DVec2::new(third, sign * tangents[index] / 3.0),
                (false, false, tangents) if is_offset => {
                    at_key + DVec2::new(third, sign * tangents[index])
                }
                (false, false, tangents) => DVec2::new(at_key.x + third, tangents[index]),
            }
        };
        Some(
            (0..count)
                .map(|index| [0, 1].map(|side| handle(index, side)))
                .collect(),
        )
    }
}
