//! The text and figures that the viewer lays over a frame.

use super::hud::Hud;
use super::keys;
use super::painter::Painting;
use crate::terminal::printable;
use kawara::math::{DVec2, DVec3, Rect};
use kawara::scene::{Figure, Overlay, Place, Text};
use kawara::{Colour, Picture};

/// Pixels between a panel and the window's edge.
const MARGIN: f64 = 8.0;
const TEXT_SIZE: f32 = 14.0;
/// The most characters of one message that are shown.
const LONGEST: usize = 1000;
/// The magnifier shows this many pixels on each side of the pointer's.
const REACH: u32 = 9;
/// The side of one magnified pixel, with its share of the grid.
const ZOOM: u32 = 12;

pub fn overlays(hud: &Hud, painting: &Painting) -> Vec<Overlay> {
    let window = painting.shot.settings.picture();
    let mut overlays = Vec::new();
    overlays.extend(
        painting
            .outside
            .clone()
            .map(|outside| at([1.0, 0.0], outside)),
    );
    overlays.extend(
        hud.magnifier
            .into_iter()
            .flat_map(|pixel| magnifier(painting, pixel)),
    );
    if let Some((point, lines)) = &hud.label {
        overlays.extend(label(*point, lines, painting));
    }
    if let Some(reason) = painting.empty {
        overlays.push(at(
            [0.5, 0.5],
            panel(
                [
                    format!("Nothing to see: {reason}."),
                    "F frames all; B shows back faces.".into(),
                ],
                window,
            ),
        ));
    }
    let status =
        (!hud.status_hidden).then(|| format!("{}  {}  H for help", cost(painting), hud.status));
    let foot: Vec<String> = hud
        .notice
        .iter()
        .map(|(notice, _)| notice.clone())
        .chain(status)
        .collect();
    // In a narrow window the help would lie over it.
    if !foot.is_empty() && (!hud.help || window.width >= 1000) {
        overlays.push(at([0.0, 1.0], panel(foot, window)));
    }
    if hud.help {
        overlays.push(at([1.0, 0.0], help(window)));
    }
    let kept = hud
        .error
        .iter()
        .map(|error| format!("{error}\nThis is the last scene that loaded."));
    if let Some(error) = kept
        .chain(painting.error.iter().map(ToString::to_string))
        .next()
    {
        overlays.push(at(
            [0.0, 0.0],
            Text {
                background: Colour::srgb(0.62, 0.1, 0.1),
                ..panel(error.lines(), window)
            },
        ));
    }
    overlays
}

/// The time that the frame took, and the size that it was drawn at.
fn cost(painting: &Painting) -> String {
    let drawn = painting.quality.applied_to(painting.shot.settings);
    format!(
        "{:5.1} ms  {}x{} x{}",
        painting.cost.as_secs_f64() * 1e3,
        drawn.width,
        drawn.height,
        drawn.samples as u32
    )
}

/// Light text on a dark panel that fits the window's width.
fn panel(lines: impl IntoIterator<Item = impl AsRef<str>>, window: Rect) -> Text {
    let line = |line: &str| printable(line.chars().take(LONGEST).collect::<String>());
    let text = lines
        .into_iter()
        .map(|text| line(text.as_ref()))
        .collect::<Vec<_>>()
        .join("\n");
    let (background, padding) = (Colour::srgb(0.06, 0.07, 0.09).with_alpha(0.98), 6.0);
    let wrap = Some((window.width as f32 - 2.0 * (MARGIN as f32 + padding)).max(TEXT_SIZE));
    Text {
        size: TEXT_SIZE,
        background,
        padding,
        wrap,
        ..Text::new(text)
    }
}

/// Just inside a corner, an edge or the middle of the window, given as fractions of its size.
fn at(fractions: [f64; 2], figure: impl Into<Figure>) -> Overlay {
    Overlay::new(
        Place::picture(fractions).moved((1.0 - 2.0 * DVec2::from(fractions)) * MARGIN),
        figure,
    )
}

fn help(window: Rect) -> Text {
    let lines: Vec<String> = keys::help()
        .map(|[keys, meaning]| format!("{keys:<14}{meaning}"))
        .collect();
    // In a low window the text shrinks, so that no line is lost.
    let size = ((window.height as f32 - 30.0) / (1.2 * lines.len() as f32)).clamp(7.0, TEXT_SIZE);
    Text {
        size,
        ..panel(lines, window)
    }
}

/// A dot on the point, and a panel beside it on whichever side has more room.
fn label(point: DVec3, lines: &[String], painting: &Painting) -> Vec<Overlay> {
    let window = painting.shot.settings.picture();
    let mut overlays = Vec::new();
    for view in &painting.views {
        let Some(pixel) = view.camera.screen_from_world(point, view.viewport) else {
            continue;
        };
        if view.viewport.ndc_from_screen(pixel).abs().max_element() <= 1.0 {
            let dot = |side, colour| Overlay {
                align: DVec2::splat(0.5),
                ..Overlay::new(
                    Place::pixel(pixel),
                    Figure::Rectangle {
                        size: DVec2::splat(side),
                        colour,
                    },
                )
            };
            let ndc = window.ndc_from_screen(pixel);
            let align = DVec2::new(f64::from(ndc.x > 0.0), f64::from(ndc.y < 0.0));
            let text = Overlay {
                align,
                ..Overlay::new(
                    Place::pixel(pixel + (1.0 - 2.0 * align) * MARGIN),
                    panel(lines, window),
                )
            };
            overlays.extend([
                dot(8.0, Colour::BLACK),
                dot(6.0, Colour::srgb(1.0, 0.8, 0.0)),
                text,
            ]);
        }
    }
    overlays
}

/// The pixels round the pointer, enlarged, with the middle one outlined and named.
fn magnifier(painting: &Painting, [x, y]: [u32; 2]) -> [Overlay; 2] {
    const GRID: [u8; 4] = [16, 18, 23, 255];
    const OUTLINE: [u8; 4] = [255, 204, 0, 255];
    let (picture, side) = (&painting.picture, (2 * REACH + 1) * ZOOM + 1);
    let enlarged = Picture::from_fn(side, side, |across, down| {
        let in_middle = [across, down]
            .iter()
            .all(|at| (REACH * ZOOM..=(REACH + 1) * ZOOM).contains(at));
        let source = (x + across / ZOOM)
            .checked_sub(REACH)
            .zip((y + down / ZOOM).checked_sub(REACH));
        match source.and_then(|(x, y)| picture.get_pixel_checked(x, y)) {
            Some(&pixel) if across % ZOOM != 0 && down % ZOOM != 0 => pixel,
            _ => if in_middle { OUTLINE } else { GRID }.into(),
        }
    });
    let [r, g, b, _] = picture
        .get_pixel_checked(x, y)
        .map_or(GRID, |pixel| pixel.0);
    let mut caption = at(
        [0.0, 0.0],
        panel(
            [format!("{x},{y}  rgb {r} {g} {b}")],
            painting.shot.settings.picture(),
        ),
    );
    caption.place = caption.place.moved([0.0, f64::from(side)]);
    [at([0.0, 0.0], enlarged), caption]
}
