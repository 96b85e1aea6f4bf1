//! Random tracks, animations and rigs.

use super::Generator;
use kawara::scene::{
    Animation, Channel, Deformer, Interpolation, Joint, MorphTarget, Operation, Repeat, Rig,
    Target, Track,
};
use std::sync::Arc;

impl Generator {
    fn repeat(&mut self) -> Repeat {
        self.pick([Repeat::Hold, Repeat::Loop, Repeat::Bounce])
    }

    pub fn track(&mut self) -> Option<Track> {
        use Interpolation::*;
        let mut times = self.list(5, Self::number);
        times.sort_by(f64::total_cmp);
        let keys = times.len();
        let count = times.len() * self.pick([1, 3, 4, 16]) + self.rarely(0, [1]);
        let track = Track::new(
            times,
            self.list_of_length(count, Self::number),
            self.pick([Step, Linear, Slerp, Cubic]),
        )
        .ok()?;
        let track = match self.rng.u8(..5) {
            0 => track
                .with_handles(self.attribute(count, |random| [random.pair(), random.pair()]))
                .ok()?,
            1 => track
                .with_slopes(&self.attribute(count, |random| random.pair().to_array()))
                .ok()?,
            2 => track
                .with_interpolations(
                    self.attribute(keys, |random| random.pick([Step, Slerp, Cubic])),
                )
                .ok()?,
            3 => track.with_smooth_slopes(),
            _ => track,
        };
        Some(track.with_repeat(self.repeat(), self.repeat()))
    }

    pub fn animation(&mut self) -> Animation {
        let channel = |random: &mut Self| {
            let index = random.index();
            let first = random.index();
            let others = [
                Target::Operation { index, first },
                Target::Weights { first },
            ];
            let usual = random.pick([Target::Translation, Target::Rotation, Target::Scale]);
            let other = random.pick(others);
            Some(Channel::new(
                random.id(),
                random.pick([usual, other]),
                random.track()?,
            ))
        };
        let full = Animation::new("", self.list(5, channel).into_iter().flatten().collect());
        let played = if self.one_in(2) {
            full.clip(self.number(), self.number())
        } else {
            full
        };
        Animation {
            repeat: self.repeat(),
            speed: self.number(),
            delay: self.number(),
            ..played
        }
    }

    fn operation(&mut self) -> Operation {
        use Operation::*;
        let (three, four) = ([0.0; 3], [0.0; 4]);
        let long = self.pick([Matrix([0.0; 16]), LookAt([0.0; 9]), Skew([0.0; 7])]);
        let mut operation = self.pick([
            Translate(three),
            Rotate(four),
            Quaternion(four),
            Scale(three),
            long,
        ]);
        operation.numbers_mut().fill_with(|| self.number());
        operation
    }

    pub fn rig(&mut self) -> Rig {
        let deformer = |random: &mut Self| {
            let rest = random.mesh();
            let vertices = rest.positions().len().min(100);
            let target = |random: &mut Self| {
                let [positions, normals, tangents] =
                    [(); 3].map(|()| random.attribute(vertices, Self::vector_f32));
                MorphTarget {
                    positions,
                    normals,
                    tangents,
                }
            };
            let weights = |random: &mut Self| {
                random.list(5, |random| (random.integer() / 4, random.fraction()))
            };
            let influences = random
                .one_in(2)
                .then(|| Arc::new(random.attribute(vertices, weights).into_iter().collect()));
            Deformer {
                part: random.index(),
                rest: rest.into(),
                targets: random.list(2, target).into(),
                influences,
            }
        };
        Rig {
            operations: self.list(3, Self::operation),
            weights: self.list(3, Self::number),
            joints: self
                .list(3, |random| Joint {
                    node: random.id(),
                    joint_from_mesh: random.transform(),
                })
                .into(),
            deformers: self.list(2, deformer),
            ..Rig::default()
        }
    }
}
