//! How much to give up, while things move, to keep them moving.

use kawara::math::Rect;
use kawara::{Samples, Settings};
use std::time::Duration;

/// A moving picture should take no longer than this.
const BUDGET: Duration = Duration::from_millis(33);
/// After this many frames with time to spare, the next sharper step is tried again.
const FRAMES_BETWEEN_TRIES: u32 = 90;
/// A picture is never made smaller than this along its longer side, since nothing could be made out in it.
const FEWEST_PIXELS: u32 = 320;

/// A step on the ladder from the picture as asked for down to a quarter of its width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Quality(usize);

impl Quality {
    pub const FULL: Self = Self(0);
    const STEPS: usize = 5;

    /// The side of the square of window pixels that one drawn pixel fills.
    pub fn pixel_size(self) -> u32 {
        self.0.max(1) as u32
    }

    /// The first step down gives up multisampling; each later one gives up resolution.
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

/// Learns what each [`Quality`] costs, and chooses one.
#[derive(Debug, Default)]
pub struct Governor {
    costs: [Option<Duration>; Quality::STEPS],
    easy_frames: u32,
}

impl Governor {
    /// The sharpest step that is within the budget or untried. If none is, the sharpest that is nearly as
    /// quick as any: where geometry is the cost, fewer pixels would blur the picture for nothing.
    pub fn choose(&self, window: Rect) -> Quality {
        let coarsest =
            (window.width.max(window.height) / FEWEST_PIXELS).clamp(1, Quality::STEPS as u32 - 1);
        let costs = &self.costs[..=coarsest as usize];
        let quickest = costs.iter().flatten().min().copied().unwrap_or_default();
        let within = |most: Duration| {
            costs
                .iter()
                .position(|cost| cost.is_none_or(|cost| cost <= most))
        };
        Quality(
            within(BUDGET)
                .or_else(|| within(quickest.mul_f64(1.25)))
                .unwrap_or_default(),
        )
    }

    pub fn record(&mut self, Quality(step): Quality, cost: Duration) {
        // An average, so that one slow frame does not blur the next.
        let cost = self.costs[step].map_or(cost, |known| (known * 3 + cost) / 4);
        self.costs[step] = Some(cost);
        self.easy_frames = if cost < BUDGET * 2 / 3 {
            self.easy_frames + 1
        } else {
            0
        };
        if step > 0 && (self.easy_frames >= FRAMES_BETWEEN_TRIES || cost < BUDGET / 5) {
            (self.costs[step - 1], self.easy_frames) = (None, 0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The step chosen most often in the last of many frames whose steps cost these milliseconds.
    fn settles(governor: &mut Governor, costs: [u64; Quality::STEPS]) -> usize {
        let mut chosen = [0; Quality::STEPS];
        for frame in 0..1000 {
            let quality = governor.choose(Rect::of_size(1280, 720));
            governor.record(quality, Duration::from_millis(costs[quality.0]));
            chosen[quality.0] += usize::from(frame >= 900);
        }
        chosen
            .iter()
            .position(|&count| count > 90)
            .expect("it keeps to one step")
    }

    #[test]
    fn it_gives_up_no_more_than_helps() {
        assert_eq!(settles(&mut Governor::default(), [10, 5, 2, 1, 1]), 0);
        assert_eq!(settles(&mut Governor::default(), [160, 80, 21, 10, 6]), 2);
        assert_eq!(
            settles(&mut Governor::default(), [2000, 1000, 250, 110, 60]),
            4
        );
        assert_eq!(
            settles(&mut Governor::default(), [300, 220, 205, 202, 200]),
            1
        );
    }

    #[test]
    fn it_sharpens_again_when_the_view_gets_cheaper() {
        let mut governor = Governor::default();
        assert_eq!(settles(&mut governor, [800, 400, 100, 45, 25]), 4);
        assert_eq!(settles(&mut governor, [25, 18, 12, 10, 9]), 0);
    }
}
