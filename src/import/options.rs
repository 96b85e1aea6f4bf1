//! The options of a load.

use super::Limits;
use crate::math::UpAxis;
use std::collections::BTreeMap;
use std::path::PathBuf;

/// How to read a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    /// The folder from under which a model's own files, such as textures, may be read.
    /// See [`FolderResolver::for_model`](super::FolderResolver::for_model) for the default.
    pub asset_root: Option<PathBuf>,
    /// The folder of each ROS package that `package://NAME/PATH` may refer to. Files under these may be read too.
    pub packages: BTreeMap<String, PathBuf>,
    /// Overrides the up axis that the file states or its format implies.
    pub up_axis: Option<UpAxis>,
    /// The maximum sizes that a file may have.
    pub limits: Limits,
    /// Where normals have to be computed, an edge stays sharp if its faces meet at more than this angle. In radians.
    pub crease_angle: f32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            asset_root: None,
            packages: BTreeMap::new(),
            up_axis: None,
            limits: Limits::default(),
            crease_angle: 40f32.to_radians(),
        }
    }
}
