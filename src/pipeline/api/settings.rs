//! The settings of a frame: everything but the scene and the camera.

use crate::colour::{Colour, LightingSpace};
use crate::math::Rect;
use crate::pipeline::{Break, Breaks};

/// How to draw a frame.
///
/// ```
/// use kawara::{Samples, Settings};
///
/// let settings = Settings { samples: Samples::One, background: "skyblue".parse()?, ..Settings::new(640, 480) };
/// # Ok::<(), kawara::ParseColourError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
pub struct Settings {
    /// The picture's width in pixels, up to [`MAX_SIDE`](Self::MAX_SIDE).
    pub width: u32,
    /// The picture's height in pixels, up to [`MAX_SIDE`](Self::MAX_SIDE).
    pub height: u32,
    /// Draw only this part of the picture. The result is exactly that crop of the whole.
    pub region: Option<Rect>,
    /// The number of samples in each pixel, for MSAA (multisample antialiasing).
    pub samples: Samples,
    /// The colour where nothing is drawn.
    pub background: Colour,
    /// The value of [`Outputs::depth`](super::outputs::Outputs::depth) where nothing is hit: infinity by default.
    pub background_depth: f32,
    /// Which lights are used.
    pub lights: LightChoice,
    /// Adds this much of the base colour, times occlusion, to every lit surface.
    pub ambient: f32,
    /// Makes every directional and spot light cast shadows (in the studio, the key light).
    pub shadows: bool,
    /// The values that lighting and blending work on.
    pub lighting_space: LightingSpace,
    /// What the picture shows of each surface.
    pub shading: ShadingMode,
    /// Which faces are culled.
    pub cull: Cull,
    /// What is switched off on purpose, for teaching.
    pub broken: Breaks,
    /// The instruction set. It never changes the picture.
    pub simd: SimdLevel,
    /// A frame is refused if its estimated work exceeds this, plus 65,536 for each pixel that is
    /// drawn. One unit is about one opaque fragment. The estimate is the same on every machine.
    pub work_limit: u64,
}

impl Default for Settings {
    /// A picture of 1280x720.
    fn default() -> Self {
        Self::new(1280, 720)
    }
}

impl Settings {
    /// The longest side of a picture. The rasterizer's fixed-point numbers set this limit.
    pub const MAX_SIDE: u32 = 32_000;

    /// The default [`work_limit`](Self::work_limit): some seconds of drawing.
    pub const DEFAULT_WORK_LIMIT: u64 = 1 << 34;

    /// A picture of this size with four samples, on a transparent background.
    pub fn new(width: u32, height: u32) -> Self {
        Self {
            width,
            height,
            region: None,
            samples: Samples::default(),
            background: Colour::TRANSPARENT,
            background_depth: f32::INFINITY,
            lights: LightChoice::default(),
            ambient: 0.0,
            shadows: false,
            lighting_space: LightingSpace::default(),
            shading: ShadingMode::default(),
            cull: Cull::default(),
            broken: Breaks::default(),
            simd: SimdLevel::default(),
            work_limit: Self::DEFAULT_WORK_LIMIT,
        }
    }

    /// The space that the frame is computed in. [`Break::LinearLight`] selects display space, and debug
    /// shading modes ignore it.
    #[inline]
    pub(crate) fn working_space(&self) -> LightingSpace {
        if !self.shading.shows_materials() {
            LightingSpace::Linear
        } else if self.broken.has(Break::LinearLight) {
            LightingSpace::Display
        } else {
            self.lighting_space
        }
    }

    /// The background in that space, with premultiplied alpha.
    pub(crate) fn clear_colour(&self) -> [f32; 4] {
        self.working_space()
            .convert(self.background)
            .premultiplied()
    }

    /// The whole picture.
    pub fn picture(&self) -> Rect {
        Rect::of_size(self.width, self.height)
    }

    /// The pixels that are drawn: the region, or else the whole picture.
    pub fn drawn(&self) -> Rect {
        self.region.unwrap_or(self.picture())
    }
}

/// Samples in each pixel, at Direct3D's standard positions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum Samples {
    /// The pixel's centre.
    #[cfg_attr(feature = "cli", value(name = "1"))]
    One = 1,
    /// A rotated grid.
    #[default]
    #[cfg_attr(feature = "cli", value(name = "4"))]
    Four = 4,
    /// One sample in each of eight rows and eight columns.
    #[cfg_attr(feature = "cli", value(name = "8"))]
    Eight = 8,
}

impl Samples {
    /// Where each sample lies, in sixteenths of a pixel from its centre, with y down.
    pub const fn positions(self) -> &'static [[i32; 2]] {
        match self {
            Self::One => &[[0, 0]],
            Self::Four => &[[-2, -6], [6, -2], [-6, 2], [2, 6]],
            Self::Eight => &[
                [1, -3],
                [-1, 3],
                [5, 1],
                [-3, -5],
                [-5, 5],
                [-7, -1],
                [3, 7],
                [7, -7],
            ],
        }
    }

    /// Where one sample lies, in pixels from its pixel's centre.
    #[inline(always)]
    pub(crate) const fn offset(self, sample: usize) -> [f32; 2] {
        let [x, y] = self.positions()[sample];
        [x as f32 / 16.0, y as f32 / 16.0]
    }

    /// The farthest that a sample lies from its pixel's centre along either axis, in pixels.
    #[inline(always)]
    pub(crate) fn max_offset(self) -> f32 {
        0.5 - 0.5 / self as u8 as f32
    }

    pub(crate) const fn from_count(count: usize) -> Self {
        match count {
            1 => Self::One,
            4 => Self::Four,
            _ => Self::Eight,
        }
    }
}

/// Which lights are used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum LightChoice {
    /// The scene's own if it has any, else the studio's.
    #[default]
    Auto,
    /// The scene's own, even if it has none.
    #[cfg_attr(feature = "cli", value(name = "file"))]
    Scene,
    /// Three lights that move with the camera, and show the shape of any model.
    Studio,
}

impl LightChoice {
    /// Whether the studio's lights are used, for a scene that has lights of its own or has none.
    pub fn uses_studio(self, scene_has_lights: bool) -> bool {
        match self {
            Self::Auto => !scene_has_lights,
            Self::Scene => false,
            Self::Studio => true,
        }
    }
}

/// What the picture shows of each surface. All but `Lit` and `Unlit` are debug shading modes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum ShadingMode {
    /// Its material under the lights.
    #[default]
    Lit,
    /// Its base colour and texture, with its opacity.
    Unlit,
    /// The edges of its triangles, without the hidden ones.
    Wireframe,
    /// Its view-space z, from white at the near plane to dark at the farthest point of the scene.
    Depth,
    /// Its world-space normal: x, y and z from -1 to 1 as red, green and blue.
    Normals,
    /// Its texture coordinates: u as red and v as green.
    Uvs,
    /// Its base map's mip level, from blue at 0 through green and red to white at 6; grey without a map.
    Mip,
    /// How many triangles cover the pixel: blue for 1, then cyan, green, yellow, red and white for each doubling.
    Overdraw,
    /// How many triangles draw in each tile of 64x64, from blue for 1 to white for 4096.
    Tiles,
    /// In red, the triangles that were clipped at the near plane, the far plane or the guard band.
    Clipped,
}

impl ShadingMode {
    /// Whether it shows materials, and so is not a debug shading mode.
    pub(crate) const fn shows_materials(self) -> bool {
        matches!(self, Self::Lit | Self::Unlit)
    }

    pub(in crate::pipeline) const fn counts_triangles(self) -> bool {
        matches!(self, Self::Overdraw | Self::Tiles)
    }
}

/// Which faces are culled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Cull {
    /// Back faces, unless their material is double-sided.
    #[default]
    Auto,
    /// All back faces.
    Back,
    /// All front faces.
    Front,
    /// None.
    None,
}

/// An instruction set for the kernels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serialise", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
pub enum SimdLevel {
    /// The widest that this processor has.
    #[default]
    Auto,
    /// x86 with 512-bit vectors (Ice Lake, Zen 4 and later).
    Avx512,
    /// x86 with 256-bit vectors.
    Avx2,
    /// x86 with SSE4.2.
    Sse4,
    /// What every processor of this architecture has.
    Baseline,
}

impl SimdLevel {
    /// The named levels that this processor can run, widest first.
    pub fn available() -> impl Iterator<Item = Self> {
        [Self::Avx512, Self::Avx2, Self::Sse4, Self::Baseline]
            .into_iter()
            .filter(|level| level.detect().is_some())
    }

    pub(in crate::pipeline) fn detect(self) -> Option<fearless_simd::Level> {
        use fearless_simd::Level;
        match self {
            Self::Auto => Some(Level::new()),
            Self::Baseline => Some(Level::baseline()),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Avx512 => Level::new().as_avx512().map(Level::Avx512),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Avx2 => Level::new().as_avx2().map(Level::Avx2),
            #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
            Self::Sse4 => Level::new().as_sse4_2().map(Level::Sse4_2),
            #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
            _ => None,
        }
    }
}
