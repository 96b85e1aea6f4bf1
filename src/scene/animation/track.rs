//! Numbers that change with time, given at keyframes.

use crate::math::{DMat3, DQuat, DVec2, DVec3};

/// How a track gets from one key to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Interpolation {
    /// It keeps the first key's value, then jumps.
    Step,
    /// Each number changes at a steady rate.
    #[default]
    Linear,
    /// It turns at a steady rate, the shorter way round. For quaternions (`x y z w`) and 4x4 matrices
    /// (row by row); any other track is linear.
    Slerp,
    /// Each number follows a cubic curve, shaped by [`Track::with_slopes`] or [`Track::with_handles`].
    /// With neither, it eases out of one key and into the next.
    Cubic,
}

/// What happens outside a span of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Repeat {
    /// Time stands still at the nearer end.
    #[default]
    Hold,
    /// The span starts again.
    Loop,
    /// The span runs backwards, then forwards again.
    Bounce,
}

impl Repeat {
    /// The moment within `start..=end` that stands for `time`.
    pub(super) fn fold(self, time: f64, start: f64, end: f64) -> f64 {
        let length = end - start;
        let folded = match self {
            Self::Hold => time,
            Self::Loop => start + (time - start).rem_euclid(length),
            Self::Bounce => end - ((time - start).rem_euclid(2.0 * length) - length).abs(),
        };
        if folded > start {
            folded.min(end)
        } else {
            start
        }
    }
}

/// Why some keyframes are not a [`Track`].
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum TrackError {
    #[error("there are no keyframes; a track needs at least one")]
    Empty,
    #[error("keyframe {key} is at time {time}; times must be finite and must not go back")]
    Time { key: usize, time: f64 },
    #[error("{found} {what} do not fit {keys} keyframes")]
    Count {
        what: &'static str,
        found: usize,
        keys: usize,
    },
}

/// One or more numbers, given at keyframes and interpolated between them.
#[derive(Clone, Debug, PartialEq)]
pub struct Track {
    times: Vec<f64>,
    /// `width()` numbers for each key.
    values: Vec<f64>,
    /// One for each key, or one for all.
    interpolations: Vec<Interpolation>,
    /// The Bézier control points (time, value) before and after each of `values`, or none.
    handles: Vec<[DVec2; 2]>,
    repeat: [Repeat; 2],
}

impl Track {
    /// Keys at `times`, in seconds. `values` holds equally many numbers for each, key by key.
    ///
    /// # Errors
    /// If there is no key, time goes back, or the values do not divide among the keys.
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

    /// Gives each key its own way of getting to the next.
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

    /// Makes the cubic curves Hermite curves, with the change per second on reaching and leaving each value.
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

    /// Makes the cubic curves glide through the keys: each slope is that from the key before to the key after.
    #[must_use]
    pub fn with_smooth_slopes(self) -> Self {
        let width = self.width();
        let handles = (0..self.values.len()).map(|index| {
            let [before, after] = self.neighbours(index / width);
            let rise = self.values[after * width + index % width]
                - self.values[before * width + index % width];
            let run = self.times[after] - self.times[before];
            self.handles_from(index, [if run > 0.0 { rise / run } else { 0.0 }; 2])
        });
        Self {
            handles: handles.collect(),
            ..self
        }
    }

    /// Sets what happens before the first key and after the last. By default their values hold.
    #[must_use]
    pub fn with_repeat(self, before: Repeat, after: Repeat) -> Self {
        Self {
            repeat: [before, after],
            ..self
        }
    }

    /// How many numbers each key has.
    pub fn width(&self) -> usize {
        self.values.len() / self.times.len()
    }

    /// The times of the keys, in seconds. There is at least one.
    pub fn times(&self) -> &[f64] {
        &self.times
    }

    /// The time of the last key.
    pub fn end(&self) -> f64 {
        self.times[self.times.len() - 1]
    }

    /// Writes the track's numbers at `time` into `out`, as many as fit.
    pub fn sample(&self, time: f64, out: &mut [f64]) {
        let (start, end, width) = (self.times[0], self.end(), self.width());
        let time = self.repeat[usize::from(time >= start)].fold(time, start, end);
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
        let share = (time - self.times[key]) / (self.times[key + 1] - self.times[key]);
        match (
            self.interpolations
                .get(key)
                .unwrap_or(&self.interpolations[0]),
            width,
        ) {
            (Interpolation::Step, _) => write(out, from.iter().copied()),
            (Interpolation::Slerp, 4) => write(
                out,
                unit_quaternion(from)
                    .slerp(unit_quaternion(to), share)
                    .to_array(),
            ),
            (Interpolation::Slerp, 16) => write(out, slerp_matrices(from, to, share)),
            (Interpolation::Linear | Interpolation::Slerp, _) => write(out, lerp(from, to, share)),
            (Interpolation::Cubic, _) => {
                write(out, (0..width).map(|number| self.cubic(key, number, share)))
            }
        }
    }

    /// One number of the track, a `share` of the time from `key` to the next.
    fn cubic(&self, key: usize, number: usize, share: f64) -> f64 {
        let [from, to] = [key, key + 1].map(|key| key * self.width() + number);
        let handles = |index| {
            self.handles
                .get(index)
                .copied()
                .unwrap_or_else(|| self.handles_from(index, [0.0; 2]))
        };
        let (leaving, reaching) = (handles(from)[1], handles(to)[0]);
        // Handles that stay within the span of time keep the curve from doubling back.
        let share_of = |time: f64| {
            ((time - self.times[key]) / (self.times[key + 1] - self.times[key])).clamp(0.0, 1.0)
        };
        let along = solve_bezier([0.0, share_of(leaving.x), share_of(reaching.x), 1.0], share);
        bezier(
            [self.values[from], leaving.y, reaching.y, self.values[to]],
            along,
        )
    }

    /// A Hermite curve is the Bézier curve whose handles lie a third of the way to the neighbouring keys.
    fn handles_from(&self, index: usize, slopes: [f64; 2]) -> [DVec2; 2] {
        let key = index / self.width();
        std::array::from_fn(|side| {
            let reach = (self.times[self.neighbours(key)[side]] - self.times[key]) / 3.0;
            DVec2::new(
                self.times[key] + reach,
                self.values[index] + reach * slopes[side],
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
        wanted: usize,
    ) -> Result<(), TrackError> {
        if found == wanted {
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
    out.iter_mut()
        .zip(numbers)
        .for_each(|(slot, number)| *slot = number);
}

fn lerp(from: &[f64], to: &[f64], share: f64) -> impl Iterator<Item = f64> {
    from.iter()
        .zip(to)
        .map(move |(from, to)| from + (to - from) * share)
}

fn bezier([a, b, c, d]: [f64; 4], along: f64) -> f64 {
    let rest = 1.0 - along;
    rest * rest * (a * rest + 3.0 * b * along) + along * along * (3.0 * c * rest + d * along)
}

/// How far along a rising Bézier curve from 0 to 1 it reaches `wanted`, by bisection.
fn solve_bezier(points: [f64; 4], wanted: f64) -> f64 {
    // The first guess is already right for a Hermite curve.
    let (mut low, mut along, mut high) = (0.0, wanted, 1.0);
    for _ in 0..48 {
        let error = bezier(points, along) - wanted;
        if error.abs() < 1e-13 {
            break;
        }
        *(if error < 0.0 { &mut low } else { &mut high }) = along;
        along = (low + high) / 2.0;
    }
    along
}

/// The rotation that four numbers stand for, whatever their length. Zeros stand for none.
pub(super) fn unit_quaternion(numbers: &[f64]) -> DQuat {
    Some(DQuat::from_slice(numbers).normalize())
        .filter(|turn| turn.is_finite())
        .unwrap_or_default()
}

/// Mixing two matrices number by number would shrink a turning object, so their rotations are mixed apart.
fn slerp_matrices(from: &[f64], to: &[f64], share: f64) -> [f64; 16] {
    let mut mixed = [0.0; 16];
    write(&mut mixed, lerp(from, to, share));
    if let (Some((from_turn, from_stretch)), Some((to_turn, to_stretch))) =
        (factorise(from), factorise(to))
    {
        let stretch = from_stretch + (to_stretch - from_stretch) * share;
        let matrix = DMat3::from_quat(from_turn.slerp(to_turn, share)) * stretch;
        (0..3).for_each(|row| write(&mut mixed[4 * row..], matrix.row(row).to_array()));
    }
    mixed
}

/// Splits the 3x3 part of a row-major 4x4 matrix into a rotation, and the scale and shear that come before it.
fn factorise(rows: &[f64]) -> Option<(DQuat, DMat3)> {
    let [x, y, z] =
        [0, 1, 2].map(|column| DVec3::new(rows[column], rows[4 + column], rows[8 + column]));
    let first = x.try_normalize()?;
    let second = y.reject_from_normalized(first).try_normalize()?;
    let turn = DMat3::from_cols(first, second, first.cross(second));
    Some((
        DQuat::from_mat3(&turn).normalize(),
        turn.transpose() * DMat3::from_cols(x, y, z),
    ))
}
