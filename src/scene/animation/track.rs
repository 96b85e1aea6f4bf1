//! Keyframe tracks and their interpolation.

use crate::math::{DMat3, DQuat, DVec2, DVec3};

/// How a track interpolates between two keyframes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Interpolation {
    /// The first keyframe's value is held until the second keyframe.
    Step,
    /// Linear interpolation of each component.
    #[default]
    Linear,
    /// Spherical linear interpolation t the shorter arc, for quaternions (`x y z w`) and row-major
    /// 4x4 matrices. Any other track is interpolated linearly.
    Slerp,
    /// Each component follows a cubic curve, shaped by [`Track::with_slopes`] or [`Track::with_handles`].
    /// With neither, its slope is zero at each keyframe.
    Cubic,
}

/// What happens outside a time range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Repeat {
    /// The value at the nearer end is held.
    #[default]
    Hold,
    /// The range repeats.
    Loop,
    /// The range plays alternately forwards and backwards.
    Bounce,
}

impl Repeat {
    /// Maps `time` into `start..=end`.
    pub(super) fn wrap(self, time: f64, start: f64, end: f64) -> f64 {
        let length = end - start;
        let wrapped = match self {
            Self::Hold => time,
            Self::Loop => start + (time - start).rem_euclid(length),
            Self::Bounce => end - ((time - start).rem_euclid(2.0 * length) - length).abs(),
        };
        if wrapped > start {
            wrapped.min(end)
        } else {
            start
        }
    }
}

/// Why keyframes cannot form a [`Track`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum TrackError {
    #[error("there are no keyframes; a track needs at least one")]
    Empty,
    #[error("keyframe {key} is at time {time}; times must be finite and must not decrease")]
    Time { key: usize, time: f64 },
    #[error("{found} {what} do not fit {keys} keyframes")]
    Count {
        what: &'static str,
        found: usize,
        keys: usize,
    },
}

/// A value with one or more components, given at keyframes and interpolated between them.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    times: Vec<f64>,
    /// `width()` components for each keyframe.
    values: Vec<f64>,
    /// One for each key, or one for all.
    interpolations: Vec<Interpolation>,
    /// The Bézier control points (time, value) before and after each of `values`, or none.
    handles: Vec<[DVec2; 2]>,
    repeat: [Repeat; 2],
}

impl Track {
    /// Keys at `times`, in seconds. `values` has the same number of components for each, in keyframe order.
    ///
    /// # Errors
    /// If there is no key, the times decrease, or the number of values is not a multiple of the number of keys.
    pub fn new(
        times: Vec<f64>,
        values: Vec<f64>,
        interpolation: Interpolation,
    ) -> Result<Self, TrackError> {
        if times.is_empty() {
            return Err(TrackError::Empty);
        }
        if let Some(key) = (0..times.len())
            .find(|&key| !times[key].is_finite() || times[key] < times[key.max(1) - 1])
        {
            return Err(TrackError::Time {
                key,
                time: times[key],
            });
        }
        if values.is_empty() || !values.len().is_multiple_of(times.len()) {
            return Err(TrackError::Count {
                what: "values",
                found: values.len(),
                keys: times.len(),
            });
        }
        Ok(Self {
            times,
            values,
            interpolations: vec![interpolation],
            handles: Vec::new(),
            repeat: [Repeat::Hold; 2],
        })
    }

    /// Gives each keyframe its own interpolation towards the next.
    ///
    /// # Errors
    /// If there is not one for each key.
    pub fn with_interpolations(
        self,
        interpolations: Vec<Interpolation>,
    ) -> Result<Self, TrackError> {
        self.check_count("interpolations", interpolations.len(), self.times.len())?;
        Ok(Self {
            interpolations,
            ..self
        })
    }

    /// Makes the cubic curves Bézier curves, with a control point (time, value) before and after each value.
    ///
    /// # Errors
    /// If there is not one pair for each value.
    pub fn with_handles(self, handles: Vec<[DVec2; 2]>) -> Result<Self, TrackError> {
        self.check_count("pairs of tangents", handles.len(), self.values.len())?;
        Ok(Self { handles, ..self })
    }

    /// Makes the cubic curves Hermite curves, with the incoming and outgoing slope of each value, per second.
    ///
    /// # Errors
    /// If there is not one pair for each value.
    pub fn with_slopes(self, slopes: &[[f64; 2]]) -> Result<Self, TrackError> {
        self.check_count("pairs of tangents", slopes.len(), self.values.len())?;
        let handles = slopes
            .iter()
            .enumerate()
            .map(|(index, &slopes)| self.handles_from(index, slopes))
            .collect();
        Ok(Self { handles, ..self })
    }

    /// Makes the cubic curves Catmull-Rom splines: each slope is that from the previous keyframe to the next.
    #[must_use]
    pub fn with_smooth_slopes(self) -> Self {
        let width = self.width();
        let handles = (0..self.values.len()).map(|index| {
            let [before, after] = self.neighbours(index / width);
            let value_change = self.values[after * width + index % width]
                - self.values[before * width + index % width];
            let time_change = self.times[after] - self.times[before];
            self.handles_from(
                index,
                [if time_change > 0.0 {
                    value_change / time_change
                } else {
                    0.0
                }; 2],
            )
        });
        Self {
            handles: handles.collect(),
            ..self
        }
    }

    /// Sets what happens before the first key and after the last. By default their values are held.
    #[must_use]
    pub fn with_repeat(self, before: Repeat, after: Repeat) -> Self {
        Self {
            repeat: [before, after],
            ..self
        }
    }

    /// The number of components in each keyframe.
    pub fn width(&self) -> usize {
        self.values.len() / self.times.len()
    }

    /// The times of the keys, in seconds. There is at least one.
    pub fn times(&self) -> &[f64] {
        &self.times
    }

    /// The smallest value at any keyframe.
    #[cfg(feature = "import")]
    pub(crate) fn min_value(&self) -> f64 {
        self.values.iter().copied().fold(f64::INFINITY, f64::min)
    }

    /// The time of the last key.
    pub fn end(&self) -> f64 {
        self.times[self.times.len() - 1]
    }

    /// Writes the track's components at `time` into `out`, as many as fit.
    pub fn sample(&self, time: f64, out: &mut [f64]) {
        let width = self.width();
        let (start, end) = (self.times[0], self.end());
        let time = self.repeat[usize::from(time >= start)].wrap(time, start, end);
        let key = self
            .times
            .partition_point(|&key_time| key_time <= time)
            .max(1)
            - 1;
        let from = &self.values[key * width..][..width];
        if time == self.times[key] {
            return write(out, from.iter().copied());
        }
        let to = &self.values[(key + 1) * width..][..width];
        let fraction = (time - self.times[key]) / (self.times[key + 1] - self.times[key]);
        let interpolation = self
            .interpolations
            .get(key)
            .unwrap_or(&self.interpolations[0]);
        match (interpolation, width) {
            (Interpolation::Step, _) => write(out, from.iter().copied()),
            (Interpolation::Slerp, 4) => write(
                out,
                unit_quaternion(from)
                    .slerp(unit_quaternion(to), fraction)
                    .to_array(),
            ),
            (Interpolation::Slerp, 16) => write(out, slerp_matrices(from, to, fraction)),
            (Interpolation::Linear | Interpolation::Slerp, _) => {
                write(out, lerp(from, to, fraction))
            }
            (Interpolation::Cubic, _) => write(
                out,
                (0..width).map(|component| self.cubic(key, component, fraction)),
            ),
        }
    }

    /// One component of the track, at a `fraction` of the time from `key` to the next keyframe.
    fn cubic(&self, key: usize, component: usize, fraction: f64) -> f64 {
        let [from, to] = [key, key + 1].map(|key| key * self.width() + component);
        let handles = |index| {
            self.handles
                .get(index)
                .copied()
                .unwrap_or_else(|| self.handles_from(index, [0.0; 2]))
        };
        let (outgoing, incoming) = (handles(from)[1], handles(to)[0]);
        // Clamping the control points to the segment keeps time monotonic t the curve.
        let fraction_of = |time: f64| {
            ((time - self.times[key]) / (self.times[key + 1] - self.times[key])).clamp(0.0, 1.0)
        };
        let t = solve_bezier(
            [0.0, fraction_of(outgoing.x), fraction_of(incoming.x), 1.0],
            fraction,
        );
        bezier(
            [self.values[from], outgoing.y, incoming.y, self.values[to]],
            t,
        )
    }

    /// A Hermite curve is the Bézier curve whose control points lie a third of the way to the neighbouring keys.
    fn handles_from(&self, index: usize, slopes: [f64; 2]) -> [DVec2; 2] {
        let key = index / self.width();
        std::array::from_fn(|side| {
            let time_offset = (self.times[self.neighbours(key)[side]] - self.times[key]) / 3.0;
            DVec2::new(
                self.times[key] + time_offset,
                self.values[index] + time_offset * slopes[side],
            )
        })
    }

    fn neighbours(&self, key: usize) -> [usize; 2] {
        [key.saturating_sub(1), (key + 1).min(self.times.len() - 1)]
    }

    fn check_count(
        &self,
        what: &'static str,
        found: usize,
        expected: usize,
    ) -> Result<(), TrackError> {
        if found == expected {
            Ok(())
        } else {
            Err(TrackError::Count {
                what,
                found,
                keys: self.times.len(),
            })
        }
    }
}

fn write(out: &mut [f64], numbers: impl IntoIterator<Item = f64>) {
    for (slot, number) in out.iter_mut().zip(numbers) {
        *slot = number;
    }
}

fn lerp(from: &[f64], to: &[f64], fraction: f64) -> impl Iterator<Item = f64> {
    from.iter()
        .zip(to)
        .map(move |(from, to)| from + (to - from) * fraction)
}

/// B(t) = (1 - t)³ a + 3 (1 - t)² t b + 3 (1 - t) t² c + t³ d
fn bezier([a, b, c, d]: [f64; 4], t: f64) -> f64 {
    let s = 1.0 - t;
    s * s * (a * s + 3.0 * b * t) + t * t * (3.0 * c * s + d * t)
}

/// The parameter t at which an increasing Bézier curve from 0 to 1 equals `value`, found by bisection.
fn solve_bezier(points: [f64; 4], value: f64) -> f64 {
    // The first guess is already right for a Hermite curve.
    let mut t = value;
    let (mut low, mut high) = (0.0, 1.0);
    for _ in 0..48 {
        let error = bezier(points, t) - value;
        if error.abs() < 1e-13 {
            break;
        }
        if error < 0.0 {
            low = t;
        } else {
            high = t;
        }
        t = (low + high) / 2.0;
    }
    t
}

/// Normalises four numbers to a unit quaternion. Four zeros give the identity.
pub(super) fn unit_quaternion(numbers: &[f64]) -> DQuat {
    let rotation = DQuat::from_slice(numbers).normalize();
    if rotation.is_finite() {
        rotation
    } else {
        DQuat::IDENTITY
    }
}

/// Interpolating matrices element by element would shrink a rotating object, so the rotation is slerped separately.
fn slerp_matrices(from: &[f64], to: &[f64], fraction: f64) -> [f64; 16] {
    let mut result = [0.0; 16];
    write(&mut result, lerp(from, to, fraction));
    if let (Some((from_rotation, from_scale)), Some((to_rotation, to_scale))) =
        (decompose(from), decompose(to))
    {
        let scale = from_scale + (to_scale - from_scale) * fraction;
        let matrix = DMat3::from_quat(from_rotation.slerp(to_rotation, fraction)) * scale;
        for row in 0..3 {
            write(&mut result[4 * row..], matrix.row(row).to_array());
        }
    }
    result
}

/// Splits the 3x3 part of a row-major 4x4 matrix into a rotation, and the scale and shear that are applied before it
/// (QR decomposition by Gram-Schmidt).
fn decompose(rows: &[f64]) -> Option<(DQuat, DMat3)> {
    let [x, y, z] =
        [0, 1, 2].map(|column| DVec3::new(rows[column], rows[4 + column], rows[8 + column]));
    let first = x.try_normalize()?;
    let second = y.reject_from_normalized(first).try_normalize()?;
    let rotation = DMat3::from_cols(first, second, first.cross(second));
    Some((
        DQuat::from_mat3(&rotation).normalize(),
        rotation.transpose() * DMat3::from_cols(x, y, z),
    ))
}

#[cfg(feature = "serialise")]
type Parts = (
    Vec<f64>,
    Vec<f64>,
    Vec<Interpolation>,
    Vec<[DVec2; 2]>,
    [Repeat; 2],
);

#[cfg(feature = "serialise")]
impl Track {
    pub(in crate::scene) fn to_parts(&self) -> Parts {
        let Self {
            times,
            values,
            interpolations,
            handles,
            repeat,
        } = self.clone();
        (times, values, interpolations, handles, repeat)
    }

    pub(in crate::scene) fn from_parts(
        (times, values, interpolations, handles, [before, after]): Parts,
    ) -> Option<Self> {
        let mut track = Self::new(times, values, *interpolations.first()?).ok()?;
        if interpolations.len() > 1 {
            track = track.with_interpolations(interpolations).ok()?;
        }
        if !handles.is_empty() {
            track = track.with_handles(handles).ok()?;
        }
        Some(track.with_repeat(before, after))
    }
}
