//! Lays out the text and figures that the viewer draws over a frame.

use super::frame::Frame;
use super::hud::Hud;
use super::keys;
use crate::cli::terminal::printable;
use crate::math::{DVec2, DVec3, Rect};
use crate::scene::{Figure, Overlay, Place, Text};
use crate::{Colour, Picture};

/// Pixels between a panel and the window's edge.
const MARGIN: f64 = 8.0;
/// Pixels between a panel's edge and its text.
const PADDING: f64 = 6.0;
const TEXT_SIZE: f64 = 14.0;
const MIN_TEXT_SIZE: f64 = 8.0;
/// The built-in monospace font's character width, rounded up, and its line height, as multiples of the text size.
const CHARACTER_SIZE: DVec2 = DVec2::new(0.603, 1.25);
/// The maximum number of characters of one line that are shown.
const MAX_LINE_LENGTH: usize = 1000;
/// The number of pixels that the magnifier shows on each side of the pointer's pixel.
const MAGNIFIER_RADIUS: u32 = 9;
/// The size of one magnified pixel, including one grid line.
const MAGNIFICATION: u32 = 12;

const TOP_LEFT: [f64; 2] = [0.0, 0.0];
const TOP_RIGHT: [f64; 2] = [1.0, 0.0];
const CENTRE: [f64; 2] = [0.5, 0.5];
const BOTTOM_LEFT: [f64; 2] = [0.0, 1.0];

pub fn overlays(hud: &Hud, frame: &Frame) -> Vec<Overlay> {
    let window = frame.state.settings.picture();
    let space = size_of(window) - 2.0 * MARGIN;
    let mut overlays = Vec::new();
    if let Some(picture) = &frame.outside_view {
        overlays.push(anchored(TOP_RIGHT, picture.clone()));
    }
    if let Some(pixel) = hud.magnifier {
        overlays.extend(magnifier(frame, pixel, space));
    }
    if let Some(reason) = frame.empty
        && hud.error.is_none()
    {
        let lines = [
            format!("The picture is empty: {reason}."),
            "F frames all; B shows back faces.".into(),
        ];
        overlays.push(anchored(CENTRE, Panel::wrapped(lines, space).text));
    }

    let mut footer = Vec::new();
    if let Some((notice, _)) = &hud.notice {
        footer.push(notice.clone());
    }
    if !hud.status_hidden {
        footer.push(format!(
            "{}  {}  H for help",
            frame_statistics(frame),
            hud.status
        ));
    }
    // In a narrow window the help would overlap the footer.
    if !footer.is_empty() && (!hud.help || window.width >= 1000) {
        overlays.push(anchored(BOTTOM_LEFT, Panel::wrapped(footer, space).text));
    }
    if let Some((point, lines)) = &hud.label {
        overlays.extend(label(*point, lines, frame));
    }
    if hud.help {
        let lines = keys::help().map(|[keys, meaning]| format!("{keys:<14}{meaning}"));
        overlays.push(anchored(TOP_RIGHT, Panel::fitted(lines, space).text));
    }
    let frame_error = frame
        .error
        .as_ref()
        .map(|error| format!("This frame cannot be drawn: {error}"));
    if let Some(error) = hud.error.clone().or(frame_error) {
        let mut text = Panel::wrapped(error.lines(), space).text;
        text.background = Colour::srgb(0.62, 0.1, 0.1);
        overlays.push(anchored(TOP_LEFT, text));
    }
    overlays
}

fn size_of(window: Rect) -> DVec2 {
    DVec2::new(window.width.into(), window.height.into())
}

/// The frame time, and the size and sample count that the frame was drawn with.
fn frame_statistics(frame: &Frame) -> String {
    let drawn = frame.quality.applied_to(frame.state.settings);
    let milliseconds = frame.duration.as_secs_f64() * 1e3;
    format!(
        "{milliseconds:5.1} ms  {}x{} x{}",
        drawn.width, drawn.height, drawn.samples as u32
    )
}

/// Light text on a dark background, no larger than the space that it was made for.
struct Panel {
    text: Text,
    size: DVec2,
}

impl Panel {
    /// Text of the usual size. Long lines are wrapped.
    fn wrapped(lines: impl IntoIterator<Item = impl AsRef<str>>, space: DVec2) -> Self {
        Self::new(&sanitized(lines), TEXT_SIZE, space)
    }

    /// Text that shrinks to fit, so that tables keep their columns. It is wrapped only at the minimum size.
    fn fitted(lines: impl IntoIterator<Item = impl AsRef<str>>, space: DVec2) -> Self {
        let lines = sanitized(lines);
        let mut text_size = TEXT_SIZE;
        while text_size > MIN_TEXT_SIZE && measure(&lines, text_size).cmpgt(space).any() {
            text_size -= 1.0;
        }
        Self::new(&lines, text_size, space)
    }

    fn new(lines: &[String], text_size: f64, space: DVec2) -> Self {
        let capacity = ((space - 2.0 * PADDING) / character_size(text_size)).max(DVec2::ONE);
        let wrapped = lines
            .iter()
            .flat_map(|line| textwrap::wrap(line, capacity.x as usize));
        let lines: Vec<String> = wrapped.take(capacity.y as usize).map(Into::into).collect();
        let text = Text {
            size: text_size as f32,
            background: Colour::srgb(0.06, 0.07, 0.09).with_alpha(0.98),
            padding: PADDING as f32,
            ..Text::new(lines.join("\n"))
        };
        Self {
            text,
            size: measure(&lines, text_size),
        }
    }
}

fn sanitized(lines: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    let truncated = |line: &str| line.chars().take(MAX_LINE_LENGTH).collect::<String>();
    lines
        .into_iter()
        .map(|line| printable(truncated(line.as_ref())))
        .collect()
}

/// Lines are a whole number of pixels high.
fn character_size(text_size: f64) -> DVec2 {
    let size = CHARACTER_SIZE * text_size;
    size.with_y(size.y.round())
}

/// The size of a panel that holds these lines.
fn measure(lines: &[String], text_size: f64) -> DVec2 {
    let columns = lines
        .iter()
        .map(|line| line.chars().count())
        .max()
        .unwrap_or(0);
    (DVec2::new(columns as f64, lines.len() as f64) * character_size(text_size)).ceil()
        + 2.0 * PADDING
}

/// Places a figure just inside a corner of the window, or at its centre. `anchor` is in fractions of the window's size.
fn anchored(anchor: [f64; 2], figure: impl Into<Figure>) -> Overlay {
    let inwards = 1.0 - 2.0 * DVec2::from(anchor);
    Overlay::new(Place::picture(anchor).moved(inwards * MARGIN), figure)
}

/// A dot on the point, and a panel beside it. The panel is on the side with more space, and always inside the window.
fn label(point: DVec3, lines: &[String], frame: &Frame) -> Vec<Overlay> {
    let window = size_of(frame.state.settings.picture());
    let mut overlays = Vec::new();
    for view in &frame.views {
        let Some(pixel) = view.camera.screen_from_world(point, view.viewport) else {
            continue;
        };
        if view.viewport.ndc_from_screen(pixel).abs().max_element() > 1.0 {
            continue;
        }
        let panel = Panel::fitted(lines, window - 2.0 * MARGIN);
        let beside = DVec2::select(
            pixel.cmpgt(window / 2.0),
            pixel - MARGIN - panel.size,
            pixel + MARGIN,
        );
        let top_left = beside
            .min(window - MARGIN - panel.size)
            .max(DVec2::splat(MARGIN));
        overlays.push(Overlay::new(Place::pixel(top_left.floor()), panel.text));
        for (side, colour) in [(8.0, Colour::BLACK), (6.0, Colour::srgb(1.0, 0.8, 0.0))] {
            let figure = Figure::Rectangle {
                size: DVec2::splat(side),
                colour,
            };
            overlays.push(Overlay {
                place: Place::pixel(pixel),
                align: DVec2::splat(0.5),
                figure,
            });
        }
    }
    overlays
}

/// The pixels around the pointer, enlarged. The centre pixel is outlined, and a caption gives its colour.
fn magnifier(frame: &Frame, [x, y]: [u32; 2], space: DVec2) -> [Overlay; 2] {
    const GRID: [u8; 4] = [16, 18, 23, 255];
    const OUTLINE: [u8; 4] = [255, 204, 0, 255];
    let side = (2 * MAGNIFIER_RADIUS + 1) * MAGNIFICATION + 1;
    let centre_cell = MAGNIFIER_RADIUS * MAGNIFICATION..=(MAGNIFIER_RADIUS + 1) * MAGNIFICATION;
    let enlarged = Picture::from_fn(side, side, |column, row| {
        // Left of the picture or above it, these wrap to values that are out of range too.
        let source_x = (x + column / MAGNIFICATION).wrapping_sub(MAGNIFIER_RADIUS);
        let source_y = (y + row / MAGNIFICATION).wrapping_sub(MAGNIFIER_RADIUS);
        let is_grid_line = column % MAGNIFICATION == 0 || row % MAGNIFICATION == 0;
        match frame.picture.get_pixel_checked(source_x, source_y) {
            Some(&pixel) if !is_grid_line => pixel,
            _ if centre_cell.contains(&column) && centre_cell.contains(&row) => OUTLINE.into(),
            _ => GRID.into(),
        }
    });
    let [r, g, b, _] = frame
        .picture
        .get_pixel_checked(x, y)
        .map_or(GRID, |pixel| pixel.0);
    let mut caption = anchored(
        TOP_LEFT,
        Panel::wrapped([format!("{x},{y}  rgb {r} {g} {b}")], space).text,
    );
    caption.place = caption.place.moved([0.0, f64::from(side)]);
    [anchored(TOP_LEFT, enlarged), caption]
}
