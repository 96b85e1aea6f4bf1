//! Procedural textures. Each is a function of a point in the unit square, with (0, 0) at the top
//! left. Colours are sRGB.

use fastrand::Rng;
use glam::{DVec2, DVec3};
use image::{DynamicImage, ImageBuffer, Luma, RgbaImage};
use std::f64::consts::{PI, TAU};

pub fn all() -> Vec<(&'static str, DynamicImage)> {
    vec![
        ("blossom.png", blossom()),
        ("glass.png", translucent([128, 128], glass)),
        ("island.png", island()),
        (
            "lacquer.png",
            opaque([64, 64], |at| {
                srgb(0xd4452a) * (0.82 + 0.3 * fractal_noise(1, at, [2, 16], 2))
            }),
        ),
        ("lantern.png", opaque([4, 64], lantern)),
        ("moon.png", translucent([128, 128], moon)),
        ("petals.png", translucent([64, 64], petals)),
        ("shoji.png", opaque([96, 128], shoji)),
        ("sky.png", opaque([512, 256], sky)),
        ("smoke.png", translucent([128, 128], smoke)),
        ("stone.png", opaque([128, 128], stone)),
        ("tile.png", opaque([128, 128], tile)),
        ("water.png", translucent([128, 256], water)),
    ]
}

pub fn srgb(hex: u32) -> DVec3 {
    DVec3::from([16, 8, 0].map(|shift| f64::from((hex >> shift) & 255))) / 255.0
}

fn translucent([width, height]: [u32; 2], paint: impl Fn(DVec2) -> (DVec3, f64)) -> DynamicImage {
    let texel = |x: u32, y: u32| {
        let (colour, alpha) =
            paint((DVec2::new(x.into(), y.into()) + 0.5) / DVec2::new(width.into(), height.into()));
        [colour.x, colour.y, colour.z, alpha]
            .map(|value| (value * 255.0).round() as u8)
            .into()
    };
    RgbaImage::from_fn(width, height, texel).into()
}

fn opaque(size: [u32; 2], paint: impl Fn(DVec2) -> DVec3) -> DynamicImage {
    translucent(size, |at| (paint(at), 1.0)).into_rgb8().into()
}

/// A random value from 0 to 1 for one cell of an integer grid.
fn cell_hash(seed: u64, cell: DVec2) -> f64 {
    Rng::with_seed((seed << 40) ^ ((cell.x as u64) << 20) ^ (cell.y as u64))
        .fork()
        .f64()
}

/// Fractal value noise from 0 to 1 that tiles the unit square. Its first octave has this many
/// `cells`.
pub fn fractal_noise(seed: u64, at: DVec2, cells: [u32; 2], octaves: u32) -> f64 {
    let octave = |octave: u32| {
        let cells = DVec2::from(cells.map(|count| f64::from(count << octave)));
        let cell = (at * cells).floor();
        let within = (at * cells).fract_gl();
        let corner = |x, y| {
            cell_hash(
                seed * 8 + u64::from(octave),
                (cell + DVec2::new(x, y)).rem_euclid(cells),
            )
        };
        let row = |y| {
            lerp(
                corner(0.0, y),
                corner(1.0, y),
                smoothstep(0.0, 1.0, within.x),
            )
        };
        lerp(row(0.0), row(1.0), smoothstep(0.0, 1.0, within.y)) / f64::from(1 << octave)
    };
    (0..octaves).map(octave).sum::<f64>() / (2.0 - 2.0 / f64::from(1 << octaves))
}

fn lerp(from: f64, to: f64, t: f64) -> f64 {
    from + (to - from) * t
}

/// Rises smoothly from 0 at `from` to 1 at `to`.
fn smoothstep(from: f64, to: f64, value: f64) -> f64 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

fn gradient(stops: &[(f64, u32)], at: f64) -> DVec3 {
    let next = |colour: DVec3, pair: &[(f64, u32)]| {
        colour.lerp(
            srgb(pair[1].1),
            ((at - pair[0].0) / (pair[1].0 - pair[0].0)).clamp(0.0, 1.0),
        )
    };
    stops.windows(2).fold(srgb(stops[0].1), next)
}

/// From the zenith down to the horizon, in all directions.
fn sky(at: DVec2) -> DVec3 {
    let elevation = 90.0 * (1.0 - at.y);
    let afterglow = 0.5 + 0.5 * libm::cos(TAU * (at.x - 0.08));
    let stops = [
        (0.0, 0xffc48a),
        (3.5, 0xf79d86),
        (7.0, 0xc47a9a),
        (12.0, 0x6c5a9c),
        (19.0, 0x303870),
        (30.0, 0x161d48),
        (90.0, 0x0a0e2a),
    ];
    let clear_sky = |elevation: f64| {
        gradient(
            &stops,
            elevation * (2.0 - afterglow * afterglow) + 3.0 * (1.0 - afterglow),
        )
    };
    let blurred = (-2..=2)
        .map(|step| clear_sky(elevation + f64::from(step) * 0.8))
        .sum::<DVec3>()
        / 5.0;
    let cloud =
        smoothstep(0.52, 0.8, fractal_noise(3, at, [14, 44], 3)) * smoothstep(26.0, 8.0, elevation);
    blurred.lerp(clear_sky(elevation * 0.45), cloud * 0.7)
}

/// Dark water of varying opacity, with the sky's colour on each ripple.
fn water(at: DVec2) -> (DVec3, f64) {
    let ripple = fractal_noise(4, at, [5, 28], 3);
    (
        srgb(0x0d1436).lerp(srgb(0x4a4888), smoothstep(0.55, 0.85, ripple)),
        0.5 + 0.42 * smoothstep(0.3, 0.75, ripple),
    )
}

/// Four tiles by four, each with a bright lip and a shadow where the next one overlaps it.
fn tile(at: DVec2) -> DVec3 {
    let cell = (at * 4.0).floor();
    let within = (at * 4.0).fract();
    let colour = srgb(0x56647a).lerp(srgb(0x7d8999), cell_hash(5, cell))
        * (0.88 + 0.24 * fractal_noise(6, at, [16, 16], 2));
    colour * (0.4 + 0.6 * smoothstep(0.0, 0.35, within.y) + 0.25 * smoothstep(0.8, 0.95, within.y))
}

fn stone(at: DVec2) -> DVec3 {
    let wobble = DVec2::new(
        fractal_noise(7, at, [6, 6], 2),
        fractal_noise(8, at, [6, 6], 2),
    ) * 0.2
        - 0.1;
    let row = at.y * 4.0 + wobble.y;
    let course =
        DVec2::new(at.x * 3.0 + wobble.x + 0.5 * row.floor(), row).rem_euclid(DVec2::new(3.0, 4.0));
    let from_joint = (0.5 - (course.fract() - 0.5).abs()).min_element();
    let block = srgb(0x77767c).lerp(srgb(0xa39d94), cell_hash(9, course.floor()));
    block
        * (0.8 + 0.4 * fractal_noise(10, at, [16, 16], 2))
        * (0.35 + 0.65 * smoothstep(0.0, 0.09, from_joint))
}

/// Two sliding screens, lit from behind.
fn shoji(at: DVec2) -> DVec3 {
    let from_light = ((at - DVec2::new(0.5, 0.55)) * DVec2::new(1.0, 1.25)).length();
    let paper = gradient(
        &[(0.0, 0xfff0c0), (0.35, 0xffd382), (0.8, 0xee9440)],
        from_light,
    );
    let from_bar =
        |at: f64, bars: f64, texels: f64| (0.5 - ((at * bars).fract() - 0.5).abs()) * texels / bars;
    let lattice = smoothstep(
        1.3,
        0.3,
        from_bar(at.x, 6.0, 96.0).min(from_bar(at.y, 8.0, 128.0)),
    );
    let frame = smoothstep(2.6, 1.6, from_bar(at.x, 2.0, 96.0)).max(smoothstep(0.87, 0.88, at.y));
    paper.lerp(srgb(0x54281a), frame.max(lattice * 0.8))
}

fn lantern(at: DVec2) -> DVec3 {
    let ribs = 0.95 + 0.05 * libm::cos(at.y * TAU * 8.0);
    gradient(
        &[(0.0, 0xfff2c4), (0.22, 0xffbd62), (0.5, 0xe8502a)],
        (at.y - 0.5).abs(),
    ) * ribs
}

/// For a sphere whose pole points at the viewer: more opaque at the silhouette, with a highlight in
/// the upper half.
fn glass(at: DVec2) -> (DVec3, f64) {
    let outline = libm::sin(at.y * PI);
    let on_ball = DVec2::from_angle(at.x * TAU) * outline;
    let arc = |towards: DVec2, width: f64| {
        smoothstep(width, 1.0, on_ball.normalize().dot(towards.normalize()))
    };
    let band = smoothstep(0.62, 0.7, outline)
        * smoothstep(0.88, 0.8, outline)
        * smoothstep(0.55, 0.5, at.y);
    let gleam = band * (arc(DVec2::new(1.0, 0.9), 0.78) + 0.3 * arc(DVec2::new(-1.0, -0.9), 0.5));
    let shine = 0.2 + 0.8 * gleam + 0.45 * smoothstep(0.9, 1.0, outline);
    (
        DVec3::splat(shine.min(1.0)),
        (0.42 + 0.4 * libm::pow(outline, 8.0) + 0.5 * gleam).min(1.0),
    )
}

fn moon(at: DVec2) -> (DVec3, f64) {
    let seas = smoothstep(0.45, 0.7, fractal_noise(12, at, [5, 5], 3));
    (
        srgb(0xfff6dc).lerp(srgb(0xeedfd0), seas),
        smoothstep(0.485, 0.47, (at - 0.5).length()),
    )
}

/// The frame of a two-by-two sprite sheet, and the point in it from -1 to 1.
fn frame(at: DVec2) -> (f64, DVec2) {
    (
        (at * 2.0).floor().dot(DVec2::new(1.0, 2.0)),
        (at * 2.0).fract() * 2.0 - 1.0,
    )
}

fn smoke(at: DVec2) -> (DVec3, f64) {
    let billow = fractal_noise(13, at, [8, 8], 3);
    (
        DVec3::ONE,
        smoothstep(0.95, 0.1, frame(at).1.length()) * smoothstep(0.15, 0.85, billow),
    )
}

/// A notched petal at four angles of rotation.
fn petals(at: DVec2) -> (DVec3, f64) {
    let (number, point) = frame(at);
    let width = [0.62, 0.42, 0.2, 0.45][number as usize] * (1.0 - 0.3 * point.y);
    let outline = DVec2::new(point.x / width, point.y / 0.85).length();
    let notch = smoothstep(0.0, 0.12, point.y + 0.6 + 2.0 * point.x.abs());
    (
        srgb(0xfff0f4).lerp(srgb(0xf7a8c4), smoothstep(-0.6, 0.9, point.y)),
        smoothstep(1.0, 0.85, outline) * notch,
    )
}

/// A spray of five-petalled flowers. Every texel is opaque or fully transparent, so that it needs no blending.
fn blossom() -> DynamicImage {
    let mut rng = Rng::with_seed(14);
    let mut flower = |_| {
        let centre = DVec2::from_angle(rng.f64() * TAU) * libm::pow(rng.f64(), 0.6) * 0.42 + 0.5;
        (centre, 0.04 + 0.025 * rng.f64(), rng.f64())
    };
    let flowers: Vec<_> = (0..80).map(&mut flower).collect();
    translucent([128, 128], |at| {
        let petal = |&(centre, radius, variation): &(DVec2, f64, f64)| {
            let outline = radius
                * (0.85 + 0.15 * libm::cos(5.0 * (at - centre).to_angle() + variation * TAU));
            let distance = (at - centre).length() / outline;
            (distance < 1.0).then(|| {
                srgb(0xe8789f).lerp(
                    srgb(0xffc2d8).lerp(srgb(0xfff4f6), variation),
                    smoothstep(0.0, 0.5, distance),
                )
            })
        };
        flowers
            .iter()
            .find_map(petal)
            .map_or((srgb(0xffd6e4), 0.0), |colour| (colour, 1.0))
    })
}

/// Heights, in 16 bits: a volcano with a crater.
fn island() -> DynamicImage {
    let height = |x: u32, y: u32| {
        let at = DVec2::new(x.into(), y.into()) / 96.0;
        let distance = (at - 0.5).length() * 2.0;
        let cone = libm::exp(-3.0 * distance) * 1.3 - 0.75 * smoothstep(0.16, 0.0, distance);
        let rough = (0.8 + 0.3 * fractal_noise(15, at, [9, 9], 3)) * cone
            + 0.22 * fractal_noise(16, at, [5, 5], 3);
        Luma([(rough * smoothstep(1.0, 0.6, distance) * 60_000.0) as u16])
    };
    ImageBuffer::from_fn(97, 97, height).into()
}
