//! Text layout (line breaking and kerning), and the rasterization of glyphs to coverage masks.

use crate::math::DVec2;
use crate::scene::Text;
use ab_glyph::{Font, FontArc, GlyphId, OutlinedGlyph, PxScaleFont, ScaleFont, point};
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

/// Subpixel positioning: a glyph starts at a multiple of 1/4 pixel, its *phase*. That gives even
/// spacing, and each glyph needs at most four coverage masks.
const PHASES: f64 = 4.0;

/// A glyph is skipped if it extends farther from its origin than this many times the font size.
const MAX_EXTENT: f64 = 4.0;

/// The position of each glyph of a text, from the top left corner of its panel.
pub(super) struct Layout<'a> {
    /// The panel's width and height, in whole pixels.
    pub(super) size: DVec2,
    font: PxScaleFont<&'a FontArc>,
    /// [`MAX_EXTENT`] in pixels.
    max_extent: f64,
    /// Each glyph with its origin on the baseline.
    origins: Vec<(GlyphId, DVec2)>,
}

/// One glyph at one size and subpixel phase.
pub(super) struct Glyph {
    /// The top left corner of its bounding box, relative to its origin, in pixels.
    bearing: DVec2,
    /// The size of its bounding box, in pixels.
    pub size: DVec2,
    outline: OutlinedGlyph,
    /// How much of each pixel it covers, from 0 to 255. It is rasterized when it is first drawn.
    coverage: OnceLock<Vec<u8>>,
}

/// Recent glyphs, by the address of the font, its size, the glyph and its phase.
#[derive(Default)]
pub(super) struct GlyphCache {
    glyphs: BTreeMap<(usize, u32, GlyphId, u8), Option<Arc<Glyph>>>,
    bytes: usize,
}

impl<'a> Layout<'a> {
    pub(super) fn new(text: &'a Text) -> Self {
        let font = &text.font.0;
        let em = if text.size > 0.0 {
            text.size.min(Text::MAX_SIZE)
        } else {
            0.0
        };
        let font =
            font.as_scaled(em * font.height_unscaled() / font.units_per_em().unwrap_or(1000.0));
        let padding = f64::from(text.padding.max(0.0)).round();
        let line_height = (1.25 * f64::from(em)).round();
        let baseline = ((line_height + f64::from(font.ascent() + font.descent())) / 2.0).round();

        let max_width = text.wrap.map_or(f64::INFINITY, f64::from);
        let mut origins = Vec::new();
        let mut extent = DVec2::ZERO;
        for paragraph in text.text.lines() {
            let mut rest = paragraph;
            loop {
                let (line, width, next) = lay_out_line(&font, rest, max_width);
                origins.extend(
                    line.into_iter()
                        .map(|(glyph, x)| (glyph, DVec2::new(x, extent.y + baseline) + padding)),
                );
                extent = DVec2::new(extent.x.max(width), extent.y + line_height);
                rest = next;
                if rest.is_empty() {
                    break;
                }
            }
        }
        let size = if extent.y > 0.0 {
            extent.ceil() + 2.0 * padding
        } else {
            DVec2::ZERO
        };
        Self {
            size,
            font,
            max_extent: MAX_EXTENT * f64::from(em),
            origins,
        }
    }

    /// The glyphs that may be visible between `min` and `max`, each with its top left pixel.
    pub(super) fn glyphs(
        &self,
        min: DVec2,
        max: DVec2,
        cache: &mut GlyphCache,
    ) -> impl Iterator<Item = (DVec2, Arc<Glyph>)> {
        let font = self.font.font.font_data().as_ptr().addr();
        let size = self.font.scale.y.to_bits();
        let is_near = move |origin: DVec2| {
            origin.cmpge(min - self.max_extent - 1.0).all()
                && origin.cmple(max + self.max_extent + 1.0).all()
        };
        self.origins
            .iter()
            .filter(move |(_, origin)| is_near(*origin))
            .filter_map(move |&(id, origin)| {
                if cache.bytes > super::MAX_BYTES {
                    *cache = GlyphCache::default();
                }
                let phase = (origin.x.fract() * PHASES) as u8;
                let glyph = cache
                    .glyphs
                    .entry((font, size, id, phase))
                    .or_insert_with(|| {
                        let glyph = self.outline(id, phase);
                        cache.bytes += 1024 + glyph.as_ref().map_or(0, |glyph| glyph.bytes());
                        glyph
                    });
                let glyph = glyph.clone()?;
                Some((origin.floor() + glyph.bearing, glyph))
            })
    }

    fn outline(&self, id: GlyphId, phase: u8) -> Option<Arc<Glyph>> {
        let origin = point(f32::from(phase) / PHASES as f32, 0.0);
        let outline = self
            .font
            .outline_glyph(id.with_scale_and_position(self.font.scale, origin))?;
        let bounds = outline.px_bounds();
        let [min, max] =
            [bounds.min, bounds.max].map(|corner| DVec2::new(corner.x.into(), corner.y.into()));
        if !(min.cmplt(max).all() && min.abs().max(max.abs()).max_element() <= self.max_extent) {
            return None;
        }
        Some(Arc::new(Glyph {
            bearing: min,
            size: max - min,
            outline,
            coverage: OnceLock::new(),
        }))
    }
}

/// Greedy line breaking: lays out as much of `text` as fits in `max_width` pixels. Returns each glyph
/// with its x, the width of the line, and the remaining text.
fn lay_out_line<'t>(
    font: &PxScaleFont<&FontArc>,
    text: &'t str,
    max_width: f64,
) -> (Vec<(GlyphId, f64)>, f64, &'t str) {
    let mut line = Vec::<(GlyphId, f64)>::new();
    let mut x = 0.0;
    let mut last_space = None;
    for (at, character) in text
        .char_indices()
        .filter(|&(_, character)| character == '\t' || !character.is_control())
    {
        let is_space = character == ' ' || character == '\t';
        let glyph = font.glyph_id(if is_space { ' ' } else { character });
        let start = x + line
            .last()
            .map_or(0.0, |&(before, _)| f64::from(font.kern(before, glyph)));
        let advance = f64::from(font.h_advance(glyph));
        if is_space {
            last_space = Some((line.len(), x, at + 1));
        } else if start + advance > max_width && !line.is_empty() {
            let (glyph_count, width, rest) = last_space.unwrap_or((line.len(), x, at));
            line.truncate(glyph_count);
            return (line, width, &text[rest..]);
        }
        line.push((glyph, start));
        let tab = 4.0 * advance;
        x = if character == '\t' && tab > 0.0 {
            ((start / tab + 0.01).floor() + 1.0) * tab
        } else {
            start + advance
        };
    }
    (line, x, "")
}

impl Glyph {
    /// The size of its coverage mask, in bytes.
    pub(super) fn bytes(&self) -> usize {
        self.size.element_product() as usize
    }

    /// The coverage of one row of its bounding box.
    pub(super) fn row(&self, y: usize) -> &[u8] {
        let width = self.size.x as usize;
        let coverage = self.coverage.get_or_init(|| {
            let mut coverage = vec![0; self.bytes()];
            self.outline.draw(|x, y, covered| {
                coverage[y as usize * width + x as usize] =
                    (covered.min(1.0) * 255.0).round() as u8;
            });
            coverage
        });
        &coverage[y * width..][..width]
    }
}
