//! Text, images, rectangles and lines drawn over the finished picture.

use super::NodeId;
use crate::colour::Colour;
use crate::math::{DVec2, DVec3};
use ab_glyph::FontArc;
use image::RgbaImage;
use std::sync::{Arc, LazyLock};

/// A 2D figure over the picture. Its size is in pixels, and does not depend on any viewport.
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
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Overlay {
    /// Its position.
    pub place: Place,
    /// The point of the figure that is put at `place`, from (0, 0) for its top left to (1, 1) for its
    /// bottom right. A line ignores this, and starts at `place`.
    pub align: DVec2,
    /// What is drawn.
    pub figure: Figure,
}

impl Overlay {
    /// A figure at a corner or an edge of the picture is aligned to stay inside it. A figure at a 3D
    /// point is centred above that point.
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

/// A position on the screen: an anchor and an offset.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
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

    /// The projection of a world-space point.
    pub fn world(point: impl Into<DVec3>) -> Self {
        Self::on_node(None, point)
    }

    /// The projection of a point in a node's space. It follows the node.
    pub fn on_node(node: impl Into<Option<NodeId>>, point: impl Into<DVec3>) -> Self {
        Self {
            anchor: Anchor::Point {
                node: node.into(),
                point: point.into(),
            },
            offset: DVec2::ZERO,
        }
    }

    /// The same place, offset by `pixels` to the right and down.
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
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Anchor {
    /// Fractions of the whole picture's width and height.
    Picture(DVec2),
    /// A 3D point. Its overlay is drawn in each viewport, except where the point is behind the camera.
    Point {
        /// The node in whose space the point is given; `None` for world space.
        node: Option<NodeId>,
        /// The point.
        point: DVec3,
    },
}

/// What an [`Overlay`] draws. Sizes are in pixels.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Figure {
    /// Lines of text.
    Text(Text),
    /// An image. It is resized with a box filter: shrinking averages its pixels, and enlarging keeps
    /// them square.
    Image {
        /// In sRGB, with straight alpha.
        #[cfg_attr(feature = "serialise", serde(with = "super::serialise::overlay_image"))]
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
    /// An antialiased straight line with square ends.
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
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Text {
    /// The string. A newline starts a new line.
    pub text: String,
    /// The typeface.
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

    /// White monospaced text of 16 pixels, on a transparent panel with 4 pixels of padding.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            font: Font::mono(),
            size: 16.0,
            colour: Colour::WHITE,
            background: Colour::TRANSPARENT,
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
    /// Hack, which is built in. It is monospaced.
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
        Self(FontArc::try_from_slice(bytes).expect("the built-in fonts are valid"))
    }
}
