//! What a caller gets back.

use super::Warning;
use crate::digest::Digest;
use crate::pipeline::Settings;
use crate::scene::{NodeId, Scene};
use std::path::PathBuf;

/// What a file held.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Loaded {
    /// In the file's own coordinates, scaled to metres.
    pub scene: Scene,
    /// Each repair that was made, once.
    pub warnings: Vec<Warning>,
    /// Every file that was read, starting with the one that was asked for.
    pub files: Vec<PathBuf>,
    /// The contents of each of those files, as they were read.
    pub digests: Vec<Digest>,
    /// The files that were not where they were said to be. Should one turn up, the scene would change.
    pub unresolved: Vec<Unresolved>,
    /// How a scene file asks to be drawn.
    pub settings: Option<Settings>,
    /// The camera that a scene file asks to be seen through.
    pub camera: Option<NodeId>,
}

/// What [`Resolver::find`](super::Resolver::find) was asked, when it found nothing or had to guess.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Unresolved {
    /// The name, as it is written.
    pub reference: String,
    /// The file that has it.
    pub from: PathBuf,
}

impl From<Scene> for Loaded {
    fn from(scene: Scene) -> Self {
        Self {
            scene,
            ..Self::default()
        }
    }
}
