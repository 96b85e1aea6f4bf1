//! Overlays.

use kawara::math::{Axes, DVec2, Rect};
use kawara::scene::{Figure, Font, Overlay, Place, Text, View};
use kawara::{Camera, Colour, Node, Picture, Scene, overlay};

const PICTURE: Rect = Rect::of_size(120, 80);
const BLACK: [u8; 4] = [0, 0, 0, 255];

fn draw(scene: &Scene, views: &[View], drawn: Rect, background: [u8; 4]) -> Picture {
    let mut picture = Picture::from_pixel(drawn.width, drawn.height, background.into());
    overlay::draw(scene, views, PICTURE, drawn, picture.as_chunks_mut().0);
    picture
}

fn scene_with(place: Place, figure: impl Into<Figure>) -> Scene {
    let mut scene = Scene::new();
    scene.overlays.push(Overlay::new(place, figure));
    scene
}

fn rectangle(width: f64, height: f64, colour: Colour) -> Figure {
    Figure::Rectangle {
        size: DVec2::new(width, height),
        colour,
    }
}

/// The bounding box of all that is drawn: its left, top, width and height.
fn drawn_bounds(scene: &Scene, views: &[View]) -> Option<[u32; 4]> {
    let picture = draw(scene, views, PICTURE, [0; 4]);
    let covered = || {
        picture
            .enumerate_pixels()
            .filter(|(.., pixel)| pixel[3] > 0)
    };
    let x = covered().map(|pixel| pixel.0).min()?;
    let y = covered().map(|pixel| pixel.1).min()?;
    Some([
        x,
        y,
        covered().map(|pixel| pixel.0).max()? + 1 - x,
        covered().map(|pixel| pixel.1).max()? + 1 - y,
    ])
}

fn view(eye_z: f64, viewport: Rect) -> View {
    View {
        camera: Camera::look_at([0.0, 0.0, eye_z], [0.0, 0.0, eye_z + 1.0], Axes::default()),
        viewport,
    }
}

#[test]
fn blending_is_in_linear_light_with_no_fringe() {
    let translucent = scene_with(
        Place::pixel([0.0, 0.0]),
        rectangle(1.0, 1.0, Colour::WHITE.with_alpha(0.5)),
    );
    assert_eq!(
        draw(&translucent, &[], PICTURE, BLACK)[(0, 0)].0,
        [188, 188, 188, 255]
    );
    assert_eq!(
        draw(&translucent, &[], PICTURE, [0; 4])[(0, 0)].0,
        [255, 255, 255, 128]
    );
    let mut linear = [[0.25, 0.0, 4.0, 0.5]; 2];
    overlay::draw_linear(&translucent, &[], PICTURE, Rect::of_size(2, 1), &mut linear);
    assert_eq!(linear, [[0.625, 0.5, 2.5, 0.75], [0.25, 0.0, 4.0, 0.5]]);
}

#[test]
fn an_image_is_copied_exactly_and_shrunk_by_averaging() {
    let codes = Picture::from_fn(16, 16, |x, y| {
        [(x + 16 * y) as u8, 255 - x as u8, y as u8, 255].into()
    });
    assert_eq!(
        draw(
            &scene_with(Place::pixel([5.0, 3.0]), codes.clone()),
            &[],
            Rect {
                x: 5,
                y: 3,
                width: 16,
                height: 16
            },
            BLACK
        ),
        codes
    );

    let checkerboard = Picture::from_fn(8, 8, |x, y| {
        if (x + y) % 2 == 0 { [255; 4] } else { BLACK }.into()
    });
    let shrunk = Figure::Image {
        image: checkerboard.into(),
        size: Some(DVec2::splat(2.0)),
        tint: Colour::WHITE,
    };
    assert_eq!(
        draw(
            &scene_with(Place::pixel([0.0, 0.0]), shrunk),
            &[],
            PICTURE,
            BLACK
        )[(1, 1)]
            .0,
        [188, 188, 188, 255]
    );
}

#[test]
fn a_line_covers_its_area_at_any_slope() {
    for step in 0..24 {
        let start = DVec2::new(60.3, 40.1);
        let offset = DVec2::from_angle(f64::from(step) * 0.2618) * 30.0;
        let line = Figure::Line {
            to: Place::pixel(start + offset),
            width: 2.5,
            colour: Colour::WHITE,
        };
        let picture = draw(&scene_with(Place::pixel(start), line), &[], PICTURE, BLACK);
        let area: f32 = picture
            .pixels()
            .map(|pixel| Colour::from_srgb8(pixel.0).r)
            .sum();
        assert!((area / 75.0 - 1.0).abs() < 0.04, "{area} at step {step}");
    }
}

#[test]
fn a_figure_at_a_corner_stays_inside_the_picture() {
    let scene = scene_with(
        Place::picture([1.0, 1.0]).moved([-2.0, -3.0]),
        rectangle(10.0, 5.0, Colour::WHITE),
    );
    assert_eq!(drawn_bounds(&scene, &[]), Some([108, 72, 10, 5]));
}

#[test]
fn a_label_follows_its_node_keeps_its_size_and_hides_behind_the_camera() {
    let mut scene = Scene::new();
    let node = scene.add(Node::default().at([0.0, 0.0, 5.0]));
    scene.overlays.push(Overlay::new(
        Place::on_node(node, [0.0; 3]),
        rectangle(10.0, 6.0, Colour::WHITE),
    ));
    let narrow = Rect {
        x: 90,
        y: 0,
        width: 30,
        height: 80,
    };
    assert_eq!(
        drawn_bounds(&scene, &[view(0.0, PICTURE)]),
        Some([55, 34, 10, 6])
    );
    assert_eq!(
        drawn_bounds(&scene, &[view(0.0, narrow)]),
        Some([100, 34, 10, 6])
    );
    assert_eq!(drawn_bounds(&scene, &[view(6.0, PICTURE)]), None);
    // It neither leaves its viewport nor shows through one that is drawn later.
    assert_eq!(
        drawn_bounds(&scene, &[view(0.0, Rect { width: 4, ..narrow })]),
        Some([90, 34, 4, 6])
    );
    assert_eq!(
        drawn_bounds(
            &scene,
            &[view(0.0, PICTURE), view(6.0, Rect::of_size(60, 80))]
        ),
        Some([60, 34, 5, 6])
    );
}

#[test]
fn text_is_laid_out_in_lines_and_wraps_at_spaces() {
    let drawn = |text: &str, wrap| {
        let text = Text {
            wrap,
            background: Colour::BLACK,
            size: 10.0,
            padding: 2.0,
            ..Text::new(text)
        };
        scene_with(Place::pixel([0.0, 0.0]), text)
    };
    // In the font Hack, the advance is 0.602 of the font size. The line height is 1.25 of it.
    assert_eq!(
        drawn_bounds(&drawn("ab cd", None), &[]),
        Some([0, 0, 31 + 4, 13 + 4])
    );
    assert_eq!(drawn_bounds(&drawn("", None), &[]), None);
    let picture = |text, wrap| draw(&drawn(text, wrap), &[], PICTURE, [0; 4]);
    assert_eq!(
        picture("ab cd efghijk", Some(31.0)),
        picture("ab cd\r\nefghi\njk", None)
    );
    assert_eq!(picture("a\tb\u{1b}", None), picture("a   b", None));
    assert_ne!(picture("ab", None), picture("ba", None));
    assert!(Font::from_bytes(b"no font".into()).is_err());
}

#[test]
fn the_glyph_cache_distinguishes_fonts_and_sizes() {
    let styles = [
        (Font::mono(), 12.0),
        (Font::sans(), 12.0),
        (Font::mono(), 15.0),
    ];
    let overlays = (0..).zip(styles).map(|(row, (font, size))| {
        Overlay::new(
            Place::pixel([0.0, 20.0 * f64::from(row)]),
            Text {
                font,
                size,
                padding: 0.0,
                ..Text::new("abba")
            },
        )
    });
    let whole = Rect::of_size(64, 64);
    let mut scene = Scene::new();
    let mut one_by_one = vec![[0, 0, 0, 255]; whole.area()];
    let mut together = one_by_one.clone();
    for overlay in overlays.clone() {
        scene.overlays = vec![overlay];
        kawara::overlay::draw(&scene, &[], whole, whole, &mut one_by_one);
    }
    // Drawn together, these texts share cached glyphs.
    scene.overlays = overlays
        .chain(vec![
            Overlay::new(Place::pixel([0.0; 2]), Text::new(""));
            60
        ])
        .collect();
    let pool = kawara::rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    pool.install(|| kawara::overlay::draw(&scene, &[], whole, whole, &mut together));
    assert!(together == one_by_one && together.iter().any(|pixel| pixel[0] > 0));
}

#[test]
fn a_region_is_exactly_a_crop_even_with_extreme_values() {
    let mut rng = fastrand::Rng::with_seed(1);
    let views = [
        view(-3.0, PICTURE),
        view(
            -1.0,
            Rect {
                x: 70,
                y: 10,
                width: 40,
                height: 30,
            },
        ),
    ];
    for _ in 0..60 {
        let mut number = |scale: f64| match rng.u8(..60) {
            0 => rng
                .choice([f64::NAN, f64::INFINITY, -1e30, 1e30, 0.0])
                .unwrap(),
            _ => (rng.f64() * 1.2 - 0.2) * scale,
        };
        let mut scene = Scene::new();
        for index in 0..12 {
            let [from, to] = [index % 3 == 0, index % 5 == 0].map(|is_in_3d| match is_in_3d {
                true => Place::world([number(1.0), number(1.0), number(1.0)]),
                false => Place::pixel([number(120.0), number(80.0)]),
            });
            let colour = Colour::from([0; 4].map(|_| number(1.0) as f32));
            let size = DVec2::new(number(60.0), number(60.0));
            let image =
                Picture::from_fn(7, 9, |x, y| [x as u8 * 30, y as u8 * 20, 9, 200].into()).into();
            let text = Text {
                size: size.x as f32,
                colour,
                font: Font::sans(),
                ..Text::new("Åg 瓦\nW")
            };
            let figure = match index % 4 {
                0 => text.into(),
                1 => Figure::Rectangle { size, colour },
                2 => Figure::Line {
                    to,
                    width: number(5.0),
                    colour,
                },
                _ => Figure::Image {
                    image,
                    size: Some(size),
                    tint: colour,
                },
            };
            scene.overlays.push(Overlay::new(from, figure));
        }
        let x = rng.u32(..60);
        let y = rng.u32(..40);
        let width = rng.u32(1..=60);
        let height = rng.u32(1..=40);
        let whole = draw(&scene, &views, PICTURE, [9, 90, 200, 128]);
        let part = draw(
            &scene,
            &views,
            Rect {
                x,
                y,
                width,
                height,
            },
            [9, 90, 200, 128],
        );
        assert!(part == image::imageops::crop_imm(&whole, x, y, width, height).to_image());
    }
}
