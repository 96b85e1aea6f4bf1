//! From view space (x right, y up, z forward) to clip space, and from there to NDC.

use super::Ray;
use glam::{DVec2, DVec3};

/// How much a lens takes in, along one side of the picture. The other side follows from the aspect ratio.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Span {
    /// From the bottom edge to the top edge.
    Vertical(f64),
    /// From the left edge to the right edge.
    Horizontal(f64),
    /// A view with its own aspect ratio. The picture shows all of it, and more along one axis.
    Fit {
        /// From the view's bottom edge to its top edge.
        vertical: f64,
        /// The view's width divided by its height.
        aspect: f64,
    },
}

/// A camera's optics, apart from the shape of the picture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lens {
    /// A pinhole, with its field of view in radians.
    Perspective(Span),
    /// Parallel rays, with the picture's extent in metres.
    Orthographic(Span),
    /// A measured pinhole in OpenCV's terms: pixel centres are at whole numbers, and y points down.
    /// A picture of another size than `image_size` shows the same field, stretched to fit.
    Calibrated {
        /// fx and fy, in pixels.
        focal: DVec2,
        /// cx and cy, in pixels.
        principal_point: DVec2,
        /// The width and height of the image that was calibrated.
        image_size: DVec2,
    },
}

impl Default for Lens {
    fn default() -> Self {
        Self::Perspective(Span::Vertical(45f64.to_radians()))
    }
}

/// A point in homogeneous clip space. It is in view if `|x| <= w`, `|y| <= w` and `near <= z <= far`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ClipPoint {
    /// Becomes NDC x when divided by `w`.
    pub x: f64,
    /// Becomes NDC y when divided by `w`.
    pub y: f64,
    /// View-space depth, unchanged.
    pub z: f64,
    /// The divisor: `z` for a perspective lens, 1 for an orthographic one.
    pub w: f64,
}

impl ClipPoint {
    /// The perspective divide. The picture spans -1 to 1 on both axes, with y up.
    pub fn ndc(self) -> DVec2 {
        DVec2::new(self.x, self.y) / self.w
    }
}

/// A [`Lens`] fitted to one picture. It is applied last, and is the only step that is not 4x3.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Projection {
    /// Whether `w` is `z`, so that far things shrink, or 1.
    pub perspective: bool,
    /// Multiplies view-space x and y.
    pub scale: DVec2,
    /// Where the optical axis meets the picture, in NDC.
    pub centre: DVec2,
    /// The least view-space z that is drawn.
    pub near: f64,
    /// The greatest view-space z that is drawn. May be infinite.
    pub far: f64,
}

impl Projection {
    /// The projection of `lens` onto a picture that is `aspect` times as wide as it is high.
    pub fn new(lens: Lens, aspect: f64, near: f64, far: f64) -> Self {
        let scale = |span, half_extent: fn(f64) -> f64| match span {
            Span::Vertical(span) => DVec2::new(1.0 / aspect, 1.0) / half_extent(span),
            Span::Horizontal(span) => DVec2::new(1.0, aspect) / half_extent(span),
            Span::Fit {
                vertical,
                aspect: own,
            } => DVec2::new(1.0 / aspect, 1.0) / (half_extent(vertical) * (own / aspect).max(1.0)),
        };
        let (scale, centre) = match lens {
            Lens::Perspective(span) => (scale(span, |angle| libm::tan(angle / 2.0)), DVec2::ZERO),
            Lens::Orthographic(span) => (scale(span, |metres| metres / 2.0), DVec2::ZERO),
            Lens::Calibrated {
                focal,
                principal_point,
                image_size,
            } => {
                let centre = (principal_point + 0.5) / image_size * 2.0 - 1.0;
                (focal / image_size * 2.0, DVec2::new(centre.x, -centre.y))
            }
        };
        Self {
            perspective: !matches!(lens, Lens::Orthographic(_)),
            scale,
            centre,
            near,
            far,
        }
    }

    /// Projects a point of view space.
    pub fn clip_from_view(&self, view: DVec3) -> ClipPoint {
        let w = if self.perspective { view.z } else { 1.0 };
        let DVec2 { x, y } = view.truncate() * self.scale + self.centre * w;
        ClipPoint { x, y, z: view.z, w }
    }

    /// View-space depth as the third axis of the NDC cube: 0 at the near plane, 1 at the far one,
    /// and linear on screen.
    pub fn ndc_depth(&self, z: f64) -> f64 {
        let screen_linear = |z: f64| if self.perspective { 1.0 / z } else { z };
        (screen_linear(z) - screen_linear(self.near))
            / (screen_linear(self.far) - screen_linear(self.near))
    }

    /// The view-space ray of all that lands on `ndc`. It starts at z = 0 and gains 1 in z per step.
    pub fn ray_through(&self, ndc: DVec2) -> Ray {
        let across = (ndc - self.centre) / self.scale;
        if self.perspective {
            Ray {
                origin: DVec3::ZERO,
                direction: across.extend(1.0),
            }
        } else {
            Ray {
                origin: across.extend(0.0),
                direction: DVec3::Z,
            }
        }
    }
}
