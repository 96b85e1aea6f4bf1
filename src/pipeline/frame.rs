//! What the stages that see the whole view leave for the tiles.

use super::geometry::{Draw, Entry, Projector};
use super::lighting::Lighting;
use super::raster::Job;
use super::screen::Screen;
use super::tiles::Tile;

/// All that the tiles of one view share.
pub(super) struct Frame<'a> {
    pub screen: Screen<'a>,
    pub draws: Vec<Draw<'a>>,
    pub lighting: Lighting,
}

impl Frame<'_> {
    #[inline]
    pub fn job<'a>(&'a self, entry: &Entry, tile: &'a Tile) -> Job<'a> {
        let (draw, screen) = (&self.draws[entry.draw as usize], &self.screen);
        Job {
            draw,
            projector: Projector::new(draw, screen),
            faces: entry.faces,
            samples: screen.samples,
            tile,
            hidden: None,
        }
    }
}
