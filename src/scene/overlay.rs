//! Text, images, rectangles and lines laid over the finished picture.

use super::NodeId;
use crate::colour::Colour;
use crate::math::{DVec2, DVec3};
use ab_glyph::FontArc;
use image::RgbaImage;
use std::sync::{Arc, LazyLock};

/// A flat figure over the picture. It is measured in pixels, so no viewport squeezes it.
///
/// ```
/// use kawara::scene::{Overlay, Place, Text};
///
/// let mut scene = kawara::Scene::new();
/// let caption = Text { background: "#000a".parse()?, ..Text::new("16.2 ms") };
/// scene.overlays.push(Overlay::new(Place::picture([1.0, 0.0]).moved([-8.0, 8.0]), caption));
/// scene.overlays.push(Overlay::new(Place::world([0.0, 2.0, 0.0]), Text::new("the summit")));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Overlay {
    /// Where it goes.
    pub place: Place,
    /// Which point of the figure goes there, from (0, 0) for its top left to (1, 1) for its bottom right.
    /// A line simply starts there.
    pub align: DVec2,
    /// What is drawn.
    pub figure: Figure,
}

impl Overlay {
    /// Aligns the figure so that it stays inside the picture's corner or edge, or stands above its 3D point.
    pub fn new(place: Place, figure: impl Into<Figure>) -> Self {
        let align = match place.anchor {
            Anchor::Picture(fractions) => fractions,
            Anchor::Point { .. } => DVec2::new(0.5, 1.0),
        };
        Self {
            place,
            align,
            figure: figure.into(),
        }
    }
}

/// A point of the screen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    /// What it is measured from.
    pub anchor: Anchor,
    /// Pixels to the right and down.
    pub offset: DVec2,
}

impl Place {
    /// Pixels from the picture's top left corner.
    pub fn pixel(offset: impl Into<DVec2>) -> Self {
        Self::picture(DVec2::ZERO).moved(offset)
    }

    /// Fractions of the picture's width and height: (1, 0) is its top right corner.
    pub fn picture(fractions: impl Into<DVec2>) -> Self {
        Self {
            anchor: Anchor::Picture(fractions.into()),
            offset: DVec2::ZERO,
        }
    }

    /// Wherever a point of the world is seen.
    pub fn world(point: impl Into<DVec3>) -> Self {
        Self::on_node(None, point)
    }

    /// Wherever a point of a node's space is seen, so that it follows the node.
    pub fn on_node(node: impl Into<Option<NodeId>>, point: impl Into<DVec3>) -> Self {
        Self {
            anchor: Anchor::Point {
                node: node.into(),
                point: point.into(),
            },
            offset: DVec2::ZERO,
        }
    }

    /// The place that is so many pixels to the right and down.
    #[must_use]
    pub fn moved(self, pixels: impl Into<DVec2>) -> Self {
        Self {
            offset: self.offset + pixels.into(),
            ..self
        }
    }
}

/// What a [`Place`] is measured from.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Anchor {
    /// Fractions of the whole picture's width and height.
    Picture(DVec2),
    /// A 3D point. Its overlay is drawn in each viewport, except where the point is behind the camera.
    Point {
        /// Whose space the point is in; `None` for the world's.
        node: Option<NodeId>,
        /// The point.
        point: DVec3,
    },
}

/// What an [`Overlay`] draws. Sizes are in pixels.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Figure {
    /// Lines of text.
    Text(Text),
    /// A picture. Shrinking averages its pixels; enlarging keeps them square.
    Image {
        /// In sRGB, with straight alpha.
        image: Arc<RgbaImage>,
        /// The width and height to draw it at, if not its own.
        size: Option<DVec2>,
        /// Multiplies its colour and opacity.
        tint: Colour,
    },
    /// A filled rectangle.
    Rectangle {
        /// Its width and height.
        size: DVec2,
        /// Its colour.
        colour: Colour,
    },
    /// A smooth straight line with square ends.
    Line {
        /// Where it ends.
        to: Place,
        /// Its thickness.
        width: f64,
        /// Its colour.
        colour: Colour,
    },
}

impl From<Text> for Figure {
    fn from(text: Text) -> Self {
        Self::Text(text)
    }
}

impl From<RgbaImage> for Figure {
    fn from(image: RgbaImage) -> Self {
        Self::Image {
            image: Arc::new(image),
            size: None,
            tint: Colour::WHITE,
        }
    }
}

/// Lines of text on an optional panel.
#[derive(Clone, Debug)]
pub struct Text {
    /// The words. A newline starts a new line.
    pub text: String,
    /// Their typeface.
    pub font: Font,
    /// The font's size in pixels, as in CSS, up to [`MAX_SIZE`](Self::MAX_SIZE).
    pub size: f32,
    /// The colour of the letters.
    pub colour: Colour,
    /// The colour of the panel behind them.
    pub background: Colour,
    /// Pixels between the letters and the panel's edge.
    pub padding: f32,
    /// Breaks lines that are wider than this many pixels, at a space where there is one.
    pub wrap: Option<f32>,
}

impl Text {
    /// The largest size that is drawn.
    pub const MAX_SIZE: f32 = 1024.0;

    /// White monospaced text of 16 pixels, on a clear panel with 4 pixels of padding.
    pub fn new(text: impl Into<String>) -> Self {
        let (colour, background) = (Colour::WHITE, Colour::TRANSPARENT);
        Self {
            text: text.into(),
            font: Font::mono(),
            size: 16.0,
            colour,
            background,
            padding: 4.0,
            wrap: None,
        }
    }
}

/// A typeface. Cloning it is cheap.
#[derive(Clone, Debug)]
pub struct Font(pub(crate) FontArc);

/// Bytes that are not a font.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this is not a TrueType or OpenType font; give the contents of a .ttf or .otf file")]
#[non_exhaustive]
pub struct FontError;

impl Font {
    /// Hack, which is built in. All its letters have one width, so columns line up.
    pub fn mono() -> Self {
        static MONO: LazyLock<Font> =
            LazyLock::new(|| Font::built_in(epaint_default_fonts::HACK_REGULAR));
        MONO.clone()
    }

    /// Ubuntu Light, which is built in.
    pub fn sans() -> Self {
        static SANS: LazyLock<Font> =
            LazyLock::new(|| Font::built_in(epaint_default_fonts::UBUNTU_LIGHT));
        SANS.clone()
    }

    /// The contents of a `.ttf` or `.otf` file.
    ///
    /// # Errors
    /// If the bytes are not such a file.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, FontError> {
        FontArc::try_from_vec(bytes)
            .map(Self)
            .map_err(|_| FontError)
    }

    fn built_in(bytes: &'static [u8]) -> Self {
        Self(FontArc::try_from_slice(bytes).expect("the built-in fonts are sound"))
    }
}
