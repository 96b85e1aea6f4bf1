//! What the rasterizer is told of a cluster.

use crate::pipeline::Samples;
use crate::pipeline::geometry::{Draw, Faces, Projector};
use crate::pipeline::tiles::{BlockSet, Tile};

/// One cluster's way to one tile.
pub(in crate::pipeline) struct Job<'a> {
    pub draw: &'a Draw<'a>,
    pub projector: Projector,
    pub faces: Faces,
    pub samples: Samples,
    pub tile: &'a Tile,
    /// Where it is known to be behind something.
    pub hidden: Option<&'a BlockSet>,
}
