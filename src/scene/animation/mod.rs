//! Keyframe animation.
//!
//! ```text
//! time --Animation--> track time --Track--> numbers --Target--> a node's Rig --> its transform and meshes
//! ```
//!
//! A [`Rig`] keeps a node's rest pose and is never changed by playing, so a pose depends on the time
//! alone, and frames can be drawn in any order.

mod operation;
mod track;

pub use operation::Operation;
pub use track::{Interpolation, Repeat, Track, TrackError};

use super::{Deformer, Joint, NodeId};
use std::sync::Arc;

/// Channels that play together: a walk, a door opening, a clip cut from a longer take.
#[derive(Clone, Debug)]
pub struct Animation {
    /// For people, and for [`Scene::select_animation`](super::Scene::select_animation).
    pub name: String,
    /// What moves. Where two channels drive one number, the later wins.
    pub channels: Vec<Channel>,
    /// The time on the tracks where it begins, in seconds.
    pub start: f64,
    /// The time on the tracks where it ends. Holding there is up to each track, unless `clipped`.
    pub end: f64,
    /// Whether the tracks outside `start..=end` are cut off, as for a clip.
    pub clipped: bool,
    /// What happens after its end.
    pub repeat: Repeat,
    /// Seconds on the tracks for each second of the scene. If negative, it plays from `end` back to `start`.
    pub speed: f64,
    /// The scene's time when it begins.
    pub delay: f64,
    /// Whether it takes part in the scene's pose.
    pub playing: bool,
}

impl Animation {
    /// Plays the channels once, from time 0 to their last key.
    pub fn new(name: impl Into<String>, channels: Vec<Channel>) -> Self {
        let end = channels
            .iter()
            .map(|channel| channel.track.end())
            .fold(0.0, f64::max);
        let (name, repeat) = (name.into(), Repeat::Hold);
        Self {
            name,
            channels,
            start: 0.0,
            end,
            clipped: false,
            repeat,
            speed: 1.0,
            delay: 0.0,
            playing: true,
        }
    }

    /// Only the part between two times on the tracks, which then begins at the scene's time 0.
    #[must_use]
    pub fn clip(self, start: f64, end: f64) -> Self {
        Self {
            start,
            end,
            clipped: true,
            ..self
        }
    }

    /// How many of the scene's seconds it takes to play once.
    pub fn duration(&self) -> f64 {
        Some((self.end - self.start) / self.speed.abs())
            .filter(|time| time.is_finite() && *time > 0.0)
            .unwrap_or(0.0)
    }

    pub(super) fn track_time(&self, scene_time: f64) -> f64 {
        let first = if self.speed < 0.0 {
            self.end
        } else {
            self.start
        };
        let time = first + (scene_time - self.delay) * self.speed;
        if self.clipped || self.repeat != Repeat::Hold {
            self.repeat.fold(time, self.start, self.end)
        } else {
            time
        }
    }
}

/// A track, and the numbers that it drives.
#[derive(Clone, Debug)]
pub struct Channel {
    /// Whose numbers they are.
    pub node: NodeId,
    /// Which numbers. Those that the node lacks are passed over.
    pub target: Target,
    /// Their values over time.
    pub track: Arc<Track>,
}

impl Channel {
    /// Drives a node's `target` by `track`. Pass an `Arc` to share the track with other channels.
    pub fn new(node: NodeId, target: Target, track: impl Into<Arc<Track>>) -> Self {
        Self {
            node,
            target,
            track: track.into(),
        }
    }
}

/// Some numbers of a node's [`Rig`]. A track drives as many in a row as it is wide.
///
/// A node without [`Rig::operations`] gets them from its transform, by [`Operation::split`], when it is first posed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// The first [`Operation::Translate`].
    Translation,
    /// The first [`Operation::Quaternion`].
    Rotation,
    /// The first [`Operation::Scale`].
    Scale,
    /// Any of the operations.
    Operation {
        /// Its place in [`Rig::operations`].
        index: usize,
        /// The first of its numbers that is driven.
        first: usize,
    },
    /// The morph weights.
    Weights {
        /// The first that is driven.
        first: usize,
    },
}

/// The parts of a node that can move, in their rest pose.
#[derive(Clone, Debug, Default)]
pub struct Rig {
    /// If there are any, posing sets the node's transform to their product.
    pub operations: Vec<Operation>,
    /// How much of each morph target shows.
    pub weights: Vec<f64>,
    /// The joints that the deformers' influences name.
    ///
    /// Joints alone place a skinned mesh; its node's transform does not. If the node has no children and
    /// carries nothing else, posing moves it to the mesh, which keeps the mesh precise far from the origin.
    pub joints: Arc<Vec<Joint>>,
    /// Posing replaces the meshes of the node's parts with what these make.
    pub deformers: Vec<Deformer>,
}
