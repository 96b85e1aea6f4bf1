//! Keyframe animation.
//!
//! ```text
//! time --Animation--> track time --Track--> values --Target--> a node's Rig --> its transform and meshes
//! ```
//!
//! A [`Rig`] stores a node's rest pose, which playback never changes. So a pose depends only on
//! the time, and frames can be drawn in any order.

mod operation;
mod track;

pub use operation::Operation;
pub use track::{Interpolation, Repeat, Track, TrackError};

use super::{Deformer, Joint, MorphOrder, NodeId};
use std::sync::Arc;

/// Channels that play together, such as a walk cycle or a clip from a longer recording.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Animation {
    /// A label, also used by [`Scene::select_animation`](super::Scene::select_animation).
    pub name: String,
    /// If two channels drive one value, the later one takes precedence.
    pub channels: Vec<Channel>,
    /// The time on the tracks where it begins, in seconds.
    pub start: f64,
    /// The time on the tracks where it ends. Unless `clipped`, each track decides what happens after it.
    pub end: f64,
    /// Whether the tracks outside `start..=end` are cut off, as for a clip.
    pub clipped: bool,
    /// What happens after its end.
    pub repeat: Repeat,
    /// Seconds on the tracks for each second of the scene. If negative, it plays from `end` back to `start`.
    pub speed: f64,
    /// The scene's time when it begins.
    pub delay: f64,
    /// Whether it affects the scene's pose.
    pub playing: bool,
}

impl Animation {
    /// Plays the channels once, from time 0 to their last key.
    pub fn new(name: impl Into<String>, channels: Vec<Channel>) -> Self {
        let end = channels
            .iter()
            .map(|channel| channel.track.end())
            .fold(0.0, f64::max);
        Self {
            name: name.into(),
            channels,
            start: 0.0,
            end,
            clipped: false,
            repeat: Repeat::Hold,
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
        let seconds = (self.end - self.start) / self.speed.abs();
        if seconds.is_finite() && seconds > 0.0 {
            seconds
        } else {
            0.0
        }
    }

    pub(super) fn track_time(&self, scene_time: f64) -> f64 {
        let first = if self.speed < 0.0 {
            self.end
        } else {
            self.start
        };
        let time = first + (scene_time - self.delay) * self.speed;
        if self.clipped || self.repeat != Repeat::Hold {
            self.repeat.wrap(time, self.start, self.end)
        } else {
            time
        }
    }
}

/// A track, and the values that it drives.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Channel {
    /// The node that is animated.
    pub node: NodeId,
    /// Which of its values are animated. A target that the node does not have is ignored.
    pub target: Target,
    /// The keyframes.
    #[cfg_attr(feature = "serialise", serde(with = "crate::serialise::shared"))]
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

/// Values in a node's [`Rig`]. A track drives one consecutive value for each of its components.
///
/// A node without [`Rig::operations`] gets them from its transform, by [`Operation::split`], when it is first posed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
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
        /// Its index in [`Rig::operations`].
        index: usize,
        /// The index of the first of its values that is driven.
        first: usize,
    },
    /// The morph weights.
    Weights {
        /// The index of the first weight that is driven.
        first: usize,
    },
}

/// The properties of a node that can be animated, in their rest pose.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Rig {
    /// If there are any, posing sets the node's transform to their product.
    pub operations: Vec<Operation>,
    /// The weight of each morph target.
    pub weights: Vec<f64>,
    /// The joints that the deformers' influences refer to.
    ///
    /// The transform of a skinned mesh's own node has no effect. If the node has no children and nothing
    /// else attached, posing moves it to the mesh, which keeps the mesh precise far from the origin.
    #[cfg_attr(feature = "serialise", serde(with = "crate::serialise::shared"))]
    pub joints: Arc<Vec<Joint>>,
    /// How many of the node's ancestors, starting with its parent, transform the mesh after skinning.
    /// With 0, as in glTF, only the joints place the mesh.
    pub placing_ancestors: usize,
    /// How morphing and skinning are combined.
    pub morph_order: MorphOrder,
    /// Posing replaces the meshes of the node's parts with the output of these.
    pub deformers: Vec<Deformer>,
}
