//! Dynamic resolution: lowers the quality during motion, to keep the frame rate up.

use crate::math::Rect;
use crate::{Samples, Settings};
use std::time::Duration;

/// The target frame time during motion.
const BUDGET: Duration = Duration::from_millis(33);
/// After this many frames well within the budget, the next higher quality is tried again.
const FRAMES_BETWEEN_TRIES: u32 = 90;
/// The minimum length of the picture's longer side, in pixels.
const MIN_SIDE: u32 = 320;

/// A quality level, from full quality at 0 down to a quarter of the width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Quality(usize);

impl Quality {
    pub const FULL: Self = Self(0);
    const LEVELS: usize = 5;

    /// The side of the square of window pixels that one drawn pixel fills.
    pub fn pixel_size(self) -> u32 {
        self.0.max(1) as u32
    }

    /// Level 1 turns MSAA off, and each later level lowers the resolution.
    pub fn applied_to(self, settings: Settings) -> Settings {
        let [width, height] =
            [settings.width, settings.height].map(|side| side.div_ceil(self.pixel_size()));
        let samples = if self == Self::FULL {
            settings.samples
        } else {
            Samples::One
        };
        Settings {
            width,
            height,
            samples,
            ..settings
        }
    }
}

/// Measures the frame time of each [`Quality`], and chooses one.
#[derive(Debug, Default)]
pub struct QualityController {
    costs: [Option<Duration>; Quality::LEVELS],
    fast_frames: u32,
}

impl QualityController {
    /// The highest quality that is within the budget or untried. If there is none, the highest that is nearly as
    /// fast as any: when geometry is the bottleneck, a lower resolution gains nothing.
    pub fn choose(&self, window: Rect) -> Quality {
        let lowest =
            (window.width.max(window.height) / MIN_SIDE).clamp(1, Quality::LEVELS as u32 - 1);
        let costs = &self.costs[..=lowest as usize];
        let fastest = costs.iter().flatten().min().copied().unwrap_or_default();
        let within = |limit: Duration| {
            costs
                .iter()
                .position(|cost| cost.is_none_or(|cost| cost <= limit))
        };
        Quality(
            within(BUDGET)
                .or_else(|| within(fastest.mul_f64(1.25)))
                .unwrap_or_default(),
        )
    }

    pub fn record(&mut self, Quality(level): Quality, cost: Duration) {
        // A moving average, so that one slow frame does not lower the quality.
        let cost = self.costs[level].map_or(cost, |known| (known * 3 + cost) / 4);
        self.costs[level] = Some(cost);
        self.fast_frames = if cost < BUDGET * 2 / 3 {
            self.fast_frames + 1
        } else {
            0
        };
        if level > 0 && (self.fast_frames >= FRAMES_BETWEEN_TRIES || cost < BUDGET / 5) {
            self.costs[level - 1] = None;
            self.fast_frames = 0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The level that the controller settles on, when the levels take these times in milliseconds.
    fn settled_level(controller: &mut QualityController, costs: [u64; Quality::LEVELS]) -> usize {
        let mut chosen = [0; Quality::LEVELS];
        for frame in 0..1000 {
            let quality = controller.choose(Rect::of_size(1280, 720));
            controller.record(quality, Duration::from_millis(costs[quality.0]));
            chosen[quality.0] += usize::from(frame >= 900);
        }
        chosen
            .iter()
            .position(|&count| count > 90)
            .expect("it settles on one level")
    }

    #[test]
    fn quality_drops_only_as_far_as_it_helps() {
        assert_eq!(
            settled_level(&mut QualityController::default(), [10, 5, 2, 1, 1]),
            0
        );
        assert_eq!(
            settled_level(&mut QualityController::default(), [160, 80, 21, 10, 6]),
            2
        );
        assert_eq!(
            settled_level(
                &mut QualityController::default(),
                [2000, 1000, 250, 110, 60]
            ),
            4
        );
        assert_eq!(
            settled_level(&mut QualityController::default(), [300, 220, 205, 202, 200]),
            1
        );
    }

    #[test]
    fn quality_rises_again_when_the_view_gets_cheaper() {
        let mut controller = QualityController::default();
        assert_eq!(settled_level(&mut controller, [800, 400, 100, 45, 25]), 4);
        assert_eq!(settled_level(&mut controller, [25, 18, 12, 10, 9]), 0);
    }
}
