//! Rectangles of pixels, and the viewport transform from normalized device coordinates (NDC) to
//! screen space.

use glam::DVec2;

/// A rectangle of whole pixels. The screen's origin is at the top left, and pixel centres are at +0.5.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Rect {
    /// The leftmost column.
    pub x: u32,
    /// The top row.
    pub y: u32,
    /// The number of columns.
    pub width: u32,
    /// The number of rows.
    pub height: u32,
}

impl Rect {
    /// A rectangle of this size at the origin.
    pub const fn of_size(width: u32, height: u32) -> Self {
        Self {
            x: 0,
            y: 0,
            width,
            height,
        }
    }

    /// The first column to the right of it.
    pub const fn right(self) -> u32 {
        self.x.saturating_add(self.width)
    }

    /// The first row below it.
    pub const fn bottom(self) -> u32 {
        self.y.saturating_add(self.height)
    }

    /// The number of pixels in it.
    pub const fn area(self) -> usize {
        (self.width as usize).saturating_mul(self.height as usize)
    }

    /// Its top left corner, on the screen.
    pub fn corner(self) -> DVec2 {
        DVec2::new(self.x.into(), self.y.into())
    }

    /// Its width and height.
    pub fn size(self) -> DVec2 {
        DVec2::new(self.width.into(), self.height.into())
    }

    /// The aspect ratio: width divided by height.
    pub fn aspect(self) -> f64 {
        f64::from(self.width) / f64::from(self.height)
    }

    /// Whether the pixel is in it.
    pub fn contains(self, x: u32, y: u32) -> bool {
        (self.x..self.right()).contains(&x) && (self.y..self.bottom()).contains(&y)
    }

    /// The pixels that are in both, if any.
    pub fn intersection(self, other: Self) -> Option<Self> {
        let x = self.x.max(other.x);
        let y = self.y.max(other.y);
        let right = self.right().min(other.right());
        let bottom = self.bottom().min(other.bottom());
        (x < right && y < bottom).then(|| Self {
            x,
            y,
            width: right - x,
            height: bottom - y,
        })
    }

    /// The viewport transform. It maps NDC, from -1 to 1, onto this rectangle, and flips y to point
    /// down.
    ///
    /// ```text
    /// screen.x = centre.x + ndc.x * width / 2
    /// screen.y = centre.y - ndc.y * height / 2
    /// ```
    pub fn screen_from_ndc(self, ndc: DVec2) -> DVec2 {
        self.centre() + ndc * self.pixels_per_ndc()
    }

    /// The inverse of [`screen_from_ndc`](Self::screen_from_ndc).
    pub fn ndc_from_screen(self, screen: DVec2) -> DVec2 {
        (screen - self.centre()) / self.pixels_per_ndc()
    }

    pub(crate) fn centre(self) -> DVec2 {
        self.corner() + self.size() / 2.0
    }

    pub(crate) fn pixels_per_ndc(self) -> DVec2 {
        self.size() * DVec2::new(0.5, -0.5)
    }
}
