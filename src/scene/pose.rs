//! Selects the animations that play, and poses a scene at a given time.

use super::{Channel, Node, Operation, Scene, Target};
use rayon::prelude::*;

/// Posing fewer nodes than this is faster than sending them to another thread.
const MIN_NODES_PER_TASK: usize = 512;

/// A name or number that none of a scene's animations has.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no animation {wanted:?}; {}", choices(known))]
#[non_exhaustive]
pub struct UnknownAnimationError {
    /// The requested name or number.
    pub wanted: String,
    /// The names of the scene's animations, in order.
    pub known: Vec<String>,
}

fn choices(names: &[String]) -> String {
    const SHOWN: usize = 30;
    let listed: Vec<_> = names
        .iter()
        .take(SHOWN)
        .enumerate()
        .map(|(i, name)| format!("{i} {name:?}"))
        .collect();
    match names.len() {
        0 => "the scene has none".into(),
        1..=SHOWN => format!(
            "give the number or name of one of these: {}",
            listed.join(", ")
        ),
        count => format!(
            "give the number or name of one of the {count}: {}, ...",
            listed.join(", ")
        ),
    }
}

/// The animated values of one rig at one time.
#[derive(Default)]
struct Pose {
    operations: Vec<Operation>,
    weights: Vec<f64>,
}

impl Pose {
    /// Sets a node's transform from its channels, each sampled at its own time, and returns its morph weights.
    fn apply(&mut self, node: &mut Node, channels: &[(&Channel, f64)]) -> Vec<f64> {
        if channels
            .iter()
            .any(|(channel, _)| !matches!(channel.target, Target::Weights { .. }))
        {
            // When a node is first animated, its transform is stored as its rest pose.
            let rig = node.rig.get_or_insert_default();
            if rig.operations.is_empty() {
                rig.operations = Operation::split(&node.transform).into();
            }
        }
        let Some(rig) = &node.rig else {
            return Vec::new();
        };
        self.operations.clone_from(&rig.operations);
        self.weights.clone_from(&rig.weights);
        for (channel, time) in channels {
            let values = self.target_values(channel.target).unwrap_or_default();
            channel.track.sample(*time, values);
        }
        if !self.operations.is_empty() {
            node.transform = Operation::compose(&self.operations);
        }
        std::mem::take(&mut self.weights)
    }

    fn target_values(&mut self, target: Target) -> Option<&mut [f64]> {
        let mut operations = self.operations.iter_mut();
        let (operation, first) = match target {
            Target::Translation => (
                operations.find(|step| matches!(step, Operation::Translate(_))),
                0,
            ),
            Target::Rotation => (
                operations.find(|step| matches!(step, Operation::Quaternion(_))),
                0,
            ),
            Target::Scale => (
                operations.find(|step| matches!(step, Operation::Scale(_))),
                0,
            ),
            Target::Operation { index, first } => (operations.nth(index), first),
            Target::Weights { first } => return self.weights.get_mut(first..),
        };
        operation?.numbers_mut().get_mut(first..)
    }
}

impl Scene {
    /// Poses the scene as it is `seconds` after its start: transforms, skins, morphs and particles.
    ///
    /// The pose depends on `seconds` and on which animations are playing, and never on the previous pose.
    pub fn set_time(&mut self, seconds: f64) {
        self.time = seconds;
        let mut channels = Vec::new();
        for animation in self.animations.iter().filter(|animation| animation.playing) {
            let time = animation.track_time(seconds);
            channels.extend(animation.channels.iter().map(|channel| (channel, time)));
        }
        // The sort is stable, so if two channels drive one value, the later one still takes precedence.
        channels.sort_by_key(|(channel, _)| channel.node);
        // Node `n` has the channels from `starts[n]` up to `starts[n + 1]`.
        let mut starts = vec![0; self.nodes.len() + 1];
        for (channel, _) in &channels {
            if channel.node.index() < self.nodes.len() {
                starts[channel.node.index() + 1] += 1;
            }
        }
        for node in 1..starts.len() {
            starts[node] += starts[node - 1];
        }

        let pose = |pose: &mut Pose, (index, node): (usize, &mut Node)| {
            let weights = pose.apply(node, &channels[starts[index]..starts[index + 1]]);
            node.emit(seconds);
            weights
        };
        let nodes = self
            .nodes
            .par_iter_mut()
            .enumerate()
            .with_min_len(MIN_NODES_PER_TASK);
        let weights: Vec<Vec<f64>> = nodes.map_init(Pose::default, pose).collect();
        self.deform(&weights);
    }

    /// The time that the scene was last posed at, in seconds.
    pub fn time(&self) -> f64 {
        self.time
    }

    /// The time by which every playing animation has played once, in seconds. 0 if none is playing.
    pub fn duration(&self) -> f64 {
        let playing = self.animations.iter().filter(|animation| animation.playing);
        playing
            .map(|animation| animation.delay.max(0.0) + animation.duration())
            .fold(0.0, f64::max)
    }

    /// Plays only the animation with this name, or else this number counted from 0, and poses the scene again.
    ///
    /// # Errors
    /// If there is no such animation. The scene is then unchanged.
    pub fn select_animation(&mut self, name_or_number: &str) -> Result<(), UnknownAnimationError> {
        let is_name = self
            .animations
            .iter()
            .any(|animation| animation.name == name_or_number);
        let number = name_or_number
            .parse()
            .ok()
            .filter(|&number: &usize| !is_name && number < self.animations.len());
        if !is_name && number.is_none() {
            let known = self
                .animations
                .iter()
                .map(|animation| animation.name.clone())
                .collect();
            return Err(UnknownAnimationError {
                wanted: name_or_number.into(),
                known,
            });
        }
        for (index, animation) in self.animations.iter_mut().enumerate() {
            animation.playing = animation.name == name_or_number || number == Some(index);
        }
        self.set_time(self.time);
        Ok(())
    }

    /// Plays the first animation, and each later one that animates nothing that an earlier one animates.
    ///
    /// So a character plays its first action, and a file with one animation per object plays all of
    /// them. The scene is posed again.
    pub fn select_default_animations(&mut self) {
        let mut already_animated = std::collections::BTreeSet::new();
        for animation in &mut self.animations {
            let channels = animation.channels.iter();
            let targets = channels.map(|channel| {
                (
                    channel.node,
                    matches!(channel.target, Target::Weights { .. }),
                )
            });
            animation.playing = !targets
                .clone()
                .any(|target| already_animated.contains(&target));
            already_animated.extend(targets);
        }
        self.set_time(self.time);
    }
}
