//! Sets text in lines, and turns its letters into masks of coverage.

use crate::math::DVec2;
use crate::scene::Text;
use ab_glyph::{Font, FontArc, GlyphId, OutlinedGlyph, PxScaleFont, ScaleFont, point};
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

/// Letters start on quarters of a pixel: fine enough for even spacing, and few enough to share masks.
const PHASES: f64 = 4.0;

/// No letter reaches farther from its pen than this many times the font's size. One that claims to is left out.
const REACH: f64 = 4.0;

/// Where each letter of a text stands, measured from the top left of its panel.
pub(super) struct Layout<'a> {
    /// The panel's width and height, in whole pixels.
    pub(super) size: DVec2,
    font: PxScaleFont<&'a FontArc>,
    reach: f64,
    pens: Vec<(GlyphId, DVec2)>,
}

/// One glyph at one size and subpixel phase.
pub(super) struct Glyph {
    /// The top left corner of its bounding box, from the pen, and the size of that box, in pixels.
    from_pen: DVec2,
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
        let (font, em) = (
            &text.font.0,
            if text.size > 0.0 {
                text.size.min(Text::MAX_SIZE)
            } else {
                0.0
            },
        );
        let font =
            font.as_scaled(em * font.height_unscaled() / font.units_per_em().unwrap_or(1000.0));
        let padding = f64::from(text.padding.max(0.0)).round();
        let line_height = (1.25 * f64::from(em)).round();
        let baseline = ((line_height + f64::from(font.ascent() + font.descent())) / 2.0).round();

        let limit = text.wrap.map_or(f64::INFINITY, f64::from);
        let (mut pens, mut extent) = (Vec::new(), DVec2::ZERO);
        for paragraph in text.text.lines() {
            let mut rest = paragraph;
            loop {
                let (line, width, next) = set_line(&font, rest, limit);
                pens.extend(
                    line.into_iter()
                        .map(|(glyph, x)| (glyph, DVec2::new(x, extent.y + baseline) + padding)),
                );
                (extent, rest) = (
                    DVec2::new(extent.x.max(width), extent.y + line_height),
                    next,
                );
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
            reach: REACH * f64::from(em),
            pens,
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
        let is_near = move |pen: DVec2| {
            pen.cmpge(min - self.reach - 1.0).all() && pen.cmple(max + self.reach + 1.0).all()
        };
        self.pens
            .iter()
            .filter(move |(_, pen)| is_near(*pen))
            .filter_map(move |&(id, pen)| {
                if cache.bytes > super::MAX_BYTES {
                    *cache = GlyphCache::default();
                }
                let phase = (pen.x.fract() * PHASES) as u8;
                let glyph = cache
                    .glyphs
                    .entry((font, size, id, phase))
                    .or_insert_with(|| {
                        let glyph = self.outline(id, phase);
                        cache.bytes += 1024 + glyph.as_ref().map_or(0, |glyph| glyph.bytes());
                        glyph
                    });
                let glyph = glyph.clone()?;
                Some((pen.floor() + glyph.from_pen, glyph))
            })
    }

    fn outline(&self, id: GlyphId, phase: u8) -> Option<Arc<Glyph>> {
        let pen = point(f32::from(phase) / PHASES as f32, 0.0);
        let outline = self
            .font
            .outline_glyph(id.with_scale_and_position(self.font.scale, pen))?;
        let bounds = outline.px_bounds();
        let [min, max] =
            [bounds.min, bounds.max].map(|corner| DVec2::new(corner.x.into(), corner.y.into()));
        if !(min.cmplt(max).all() && min.abs().max(max.abs()).max_element() <= self.reach) {
            return None;
        }
        Some(Arc::new(Glyph {
            from_pen: min,
            size: max - min,
            outline,
            coverage: OnceLock::new(),
        }))
    }
}

/// As much of `text` as fits in `limit` pixels: each letter's place, the line's width, and what is left over.
fn set_line<'t>(
    font: &PxScaleFont<&FontArc>,
    text: &'t str,
    limit: f64,
) -> (Vec<(GlyphId, f64)>, f64, &'t str) {
    let (mut line, mut x) = (Vec::<(GlyphId, f64)>::new(), 0.0);
    let mut last_space = None;
    for (at, letter) in text
        .char_indices()
        .filter(|&(_, letter)| letter == '\t' || !letter.is_control())
    {
        let is_space = letter == ' ' || letter == '\t';
        let glyph = font.glyph_id(if is_space { ' ' } else { letter });
        let start = x + line
            .last()
            .map_or(0.0, |&(before, _)| f64::from(font.kern(before, glyph)));
        let advance = f64::from(font.h_advance(glyph));
        if is_space {
            last_space = Some((line.len(), x, at + 1));
        } else if start + advance > limit && !line.is_empty() {
            let (letters, width, rest) = last_space.unwrap_or((line.len(), x, at));
            line.truncate(letters);
            return (line, width, &text[rest..]);
        }
        line.push((glyph, start));
        let tab = 4.0 * advance;
        x = if letter == '\t' && tab > 0.0 {
            ((start / tab + 0.01).floor() + 1.0) * tab
        } else {
            start + advance
        };
    }
    (line, x, "")
}

impl Glyph {
    /// The size of its coverage.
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
