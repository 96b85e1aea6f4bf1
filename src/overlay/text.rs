//! Sets text in lines, and turns its letters into masks of coverage.

use crate::math::DVec2;
use crate::scene::Text;
use ab_glyph::{Font, FontArc, GlyphId, PxScaleFont, ScaleFont, point};
use std::collections::BTreeMap;
use std::sync::Arc;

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

/// How much of each pixel a letter covers.
pub(super) struct Mask {
    from_pen: DVec2,
    width: usize,
    coverage: Vec<f32>,
}

/// The masks made so far, by the address of the font, its size, the letter and its phase.
#[derive(Default)]
pub(super) struct Masks(BTreeMap<(usize, u32, GlyphId, u8), Option<Arc<Mask>>>);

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

    /// The letters that may show between `min` and `max`, each with its mask's top left pixel.
    pub(super) fn masks(
        &self,
        min: DVec2,
        max: DVec2,
        made: &mut Masks,
    ) -> impl Iterator<Item = (DVec2, Arc<Mask>)> {
        let (font, size) = (
            self.font.font.font_data().as_ptr().addr(),
            self.font.scale.y.to_bits(),
        );
        let near = move |pen: DVec2| {
            pen.cmpge(min - self.reach - 1.0).all() && pen.cmple(max + self.reach + 1.0).all()
        };
        self.pens
            .iter()
            .filter(move |(_, pen)| near(*pen))
            .filter_map(move |&(glyph, pen)| {
                let phase = (pen.x.fract() * PHASES) as u8;
                let mask = made
                    .0
                    .entry((font, size, glyph, phase))
                    .or_insert_with(|| self.mask(glyph, phase))
                    .clone()?;
                Some((pen.floor() + mask.from_pen, mask))
            })
    }

    fn mask(&self, glyph: GlyphId, phase: u8) -> Option<Arc<Mask>> {
        let pen = point(f32::from(phase) / PHASES as f32, 0.0);
        let outline = self
            .font
            .outline_glyph(glyph.with_scale_and_position(self.font.scale, pen))?;
        let bounds = outline.px_bounds();
        let [min, max] =
            [bounds.min, bounds.max].map(|corner| DVec2::new(corner.x.into(), corner.y.into()));
        if !(min.cmplt(max).all() && min.abs().max(max.abs()).max_element() <= self.reach) {
            return None;
        }
        let width = bounds.width() as usize;
        let mut coverage = vec![0.0; width * bounds.height() as usize];
        // Whole 255ths, so that the rasterizer's running sum leaves no dust beside the letter.
        outline.draw(|x, y, share| {
            coverage[y as usize * width + x as usize] = (share.min(1.0) * 255.0).round() / 255.0
        });
        Some(Arc::new(Mask {
            from_pen: min,
            width,
            coverage,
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

impl Mask {
    pub(super) fn size(&self) -> DVec2 {
        DVec2::new(self.width as f64, (self.coverage.len() / self.width) as f64)
    }

    pub(super) fn row(&self, y: usize) -> &[f32] {
        &self.coverage[y * self.width..][..self.width]
    }
}
