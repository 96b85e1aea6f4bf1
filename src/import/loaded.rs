//! The result of a load.

use super::Warning;
use crate::digest::Digest;
use crate::pipeline::Settings;
use crate::scene::{NodeId, Scene};
use std::path::PathBuf;

/// The contents of a file, and what happened while it was read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Loaded {
    /// In the file's own coordinates, scaled to metres.
    pub scene: Scene,
    /// Each repair that was made, once.
    pub warnings: Vec<Warning>,
    /// Every file that was read, starting with the one that was asked for.
    pub files: Vec<PathBuf>,
    /// A hash of each of those files, as it was read.
    pub digests: Vec<Digest>,
    /// The references whose files were not at the path given. If one of those files appears, the scene may change.
    pub unresolved: Vec<Unresolved>,
    /// The render settings in a scene file.
    pub settings: Option<Settings>,
    /// The camera that a scene file selects.
    pub camera: Option<NodeId>,
}

/// The arguments of a call to [`Resolver::find`](super::Resolver::find) that found nothing or had to guess.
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
