//! Picture files: their contents, and that they are written atomically.

use image::AnimationDecoder;
use kawara::Picture;
use kawara::compare::PictureFile;
use kawara::output::{self, AnimationWriter, Format, OutputError};
use std::fs;
use std::io::{self, Cursor, Write};
use std::path::Path;

pub fn names_in(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> = fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().display().to_string())
        .collect();
    names.sort();
    names
}

/// The frames of a GIF or an APNG, each with its milliseconds.
pub fn frames_of(path: &Path) -> Vec<(Picture, f64)> {
    let bytes = Cursor::new(fs::read(path).unwrap());
    let frames = if path.extension().unwrap() == "gif" {
        image::codecs::gif::GifDecoder::new(bytes)
            .unwrap()
            .into_frames()
    } else {
        image::codecs::png::PngDecoder::new(bytes)
            .unwrap()
            .apng()
            .unwrap()
            .into_frames()
    };
    let timed = |frame: image::Frame| {
        (
            frame.buffer().clone(),
            std::time::Duration::from(frame.delay()).as_secs_f64() * 1e3,
        )
    };
    frames.map(|frame| timed(frame.unwrap())).collect()
}

/// An opaque bar on a transparent background.
fn bar(column: u32) -> Picture {
    Picture::from_fn(12, 5, |x, y| {
        if x == column {
            [200, 40 * y as u8, 9, 255]
        } else {
            [0; 4]
        }
        .into()
    })
}

#[test]
fn lossless_formats_keep_every_byte() {
    let folder = tempfile::tempdir().unwrap();
    let mut rng = fastrand::Rng::with_seed(1);
    let noise = Picture::from_fn(37, 19, |_, _| rng.u32(..).to_le_bytes().into());
    for (name, picture) in [
        ("a.png", &noise),
        ("b.PNG", &noise),
        ("c.webp", &noise),
        ("d.gif", &bar(3)),
    ] {
        output::save(picture, folder.path().join(name)).unwrap();
        assert_eq!(
            image::open(folder.path().join(name)).unwrap().to_rgba8(),
            *picture,
            "{name}"
        );
    }
    assert!(matches!(
        output::save(&noise, folder.path().join("e.tiff")),
        Err(OutputError::UnknownFormat(_))
    ));
    for name in ["f.png", "f.jpg", "f.webp", "f.gif"] {
        assert!(
            output::save(&Picture::new(0, 0), folder.path().join(name)).is_err(),
            "{name}"
        );
    }
    assert_eq!(
        names_in(folder.path()),
        ["a.png", "b.PNG", "c.webp", "d.gif"]
    );
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kept.png");
    fs::write(&path, "old").unwrap();
    let failure = output::write_whole(&path, |file| {
        file.write_all(&[7; 100_000])
            .and(Err(io::Error::other("disk full")))
    });
    assert!(
        failure
            .unwrap_err()
            .to_string()
            .ends_with("kept.png: disk full")
    );

    let mut unfinished =
        AnimationWriter::new(folder.path().join("film.gif"), [12, 5], 2, 25.0).unwrap();
    unfinished.add(&bar(0)).unwrap();
    assert!(unfinished.add(&Picture::new(3, 3)).is_err());
    assert_eq!(names_in(folder.path()), ["kept.png"]);
    assert!(unfinished.finish().is_err());
    assert_eq!(
        (names_in(folder.path()).len(), fs::read(&path).unwrap()),
        (1, b"old".into())
    );
}

#[cfg(unix)]
#[test]
fn permissions_are_the_default_and_links_and_devices_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    let mode = |name: &str| fs::metadata(at(name)).unwrap().permissions().mode() & 0o777;
    fs::write(at("plain"), "").unwrap();
    output::save(&bar(0), at("new.png")).unwrap();
    assert_eq!(mode("new.png"), mode("plain"));

    fs::set_permissions(at("new.png"), fs::Permissions::from_mode(0o600)).unwrap();
    for (link, target) in [("link.png", "new.png"), ("dangling.png", "later.png")] {
        symlink(target, at(link)).unwrap();
        output::save(&bar(1), at(link)).unwrap();
        assert!(at(link).is_symlink());
        assert_eq!(image::open(at(target)).unwrap().to_rgba8(), bar(1));
    }
    assert_eq!(mode("new.png"), 0o600);

    assert!(
        std::process::Command::new("mkfifo")
            .arg(at("pipe.png"))
            .status()
            .unwrap()
            .success()
    );
    let reader = std::thread::spawn({
        let pipe = at("pipe.png");
        || fs::read(pipe).unwrap()
    });
    output::save(&bar(1), at("pipe.png")).unwrap();
    assert!(!at("pipe.png").is_file());
    assert_eq!(reader.join().unwrap(), fs::read(at("new.png")).unwrap());
}

#[test]
fn animations_keep_their_frames_and_their_length() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["film.gif", "film.apng"] {
        let path = folder.path().join(name);
        let mut writer = AnimationWriter::new(&path, [12, 5], 12, 30.0).unwrap();
        (0..12).for_each(|column| writer.add(&bar(column)).unwrap());
        writer.finish().unwrap();
        let (pictures, delays): (Vec<_>, Vec<f64>) = frames_of(&path).into_iter().unzip();
        assert_eq!(
            pictures,
            (0..12).map(bar).collect::<Vec<_>>(),
            "{name}: no frame shows through the next"
        );
        assert!(
            (delays.iter().sum::<f64>() - 400.0).abs() < 0.1,
            "{name}: {delays:?}"
        );
    }
}

/// Noise with smooth runs, so that the compressed stripes end at every bit offset.
fn noise_with_runs(width: u32, height: u32, rng: &mut fastrand::Rng) -> Picture {
    let mut pixel = [0; 4];
    let mean_run_length = rng.u8(1..);
    Picture::from_fn(width, height, |_, _| {
        if rng.u8(..mean_run_length) == 0 {
            pixel = rng.u32(..).to_le_bytes();
        }
        pixel[1] = pixel[1].wrapping_add(rng.u8(..2));
        pixel.into()
    })
}

fn encoded(picture: &Picture, format: Format, threads: usize) -> Vec<u8> {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()
        .unwrap();
    let mut bytes = Vec::new();
    pool.install(|| output::encode(picture, format, &mut bytes))
        .unwrap();
    bytes
}

#[test]
fn a_png_of_many_stripes_is_one_valid_stream_at_any_thread_count() {
    let mut rng = fastrand::Rng::with_seed(2);
    for (width, height) in [
        (1, 1),
        (1, 70_000),
        (40_000, 3),
        (256, 128),
        (256, 129),
        (700, 1500),
    ] {
        let picture = noise_with_runs(width, height, &mut rng);
        let file = encoded(&picture, Format::Png, 1);
        let mut options = png::DecodeOptions::default();
        options.set_ignore_adler32(false);
        let mut reader = png::Decoder::new_with_options(Cursor::new(&file), options)
            .read_info()
            .unwrap();
        let mut decoded = vec![0; picture.len()];
        reader
            .next_frame(&mut decoded)
            .and_then(|_| reader.finish())
            .unwrap();
        assert!(
            decoded == *picture && file == encoded(&picture, Format::Png, 3),
            "{width}x{height}"
        );
    }
}

#[test]
fn a_jpeg_is_composited_over_white_in_linear_light() {
    for (pixel, grey) in [
        ([0, 0, 0, 0], 255),
        ([0, 0, 0, 128], 187),
        ([0, 0, 0, 255], 0),
    ] {
        let file = encoded(&Picture::from_pixel(8, 8, pixel.into()), Format::Jpeg, 1);
        let shown = image::load_from_memory(&file).unwrap().into_rgb8()[(4, 4)];
        assert!(
            shown.0.iter().all(|code| code.abs_diff(grey) <= 1),
            "{pixel:?} shows as {shown:?}"
        );
    }
}

#[test]
fn a_gif_keeps_its_background_and_stays_close_to_the_rest() {
    let picture = Picture::from_fn(300, 200, |x, y| match (x, y) {
        (..100, _) => [255; 4].into(),
        (100, 0) => [9, 9, 9, 127].into(),
        _ => [x as u8, y as u8, 0, 255].into(),
    });
    let shown = image::load_from_memory(&encoded(&picture, Format::Gif, 1))
        .unwrap()
        .into_rgba8();
    for ((x, y, drawn), shown) in picture.enumerate_pixels().zip(shown.pixels()) {
        let distance = drawn
            .0
            .iter()
            .zip(shown.0)
            .map(|(a, b)| a.abs_diff(b))
            .max()
            .unwrap();
        let is_right = if (x, y) == (100, 0) {
            shown[3] == 0
        } else {
            distance <= if x < 100 { 0 } else { 12 }
        };
        assert!(is_right, "{drawn:?} at {x},{y} shows as {shown:?}");
    }
}

#[test]
fn no_picture_or_timing_causes_a_panic() {
    let folder = tempfile::tempdir().unwrap();
    let oversized_buffer = Picture::from_raw(2, 3, vec![255; 101]).unwrap();
    for extension in ["png", "jpg", "webp", "gif", "apng", "exr"] {
        let path = folder.path().join("a").with_extension(extension);
        for (width, height) in [(0, 0), (0, 3), (3, 0)] {
            assert!(
                output::save(&Picture::new(width, height), &path).is_err(),
                "{extension}"
            );
        }
        let holds_any_size = ["png", "apng", "exr"].contains(&extension);
        for (width, height) in [(70_000, 1), (1, 70_000)] {
            assert_eq!(
                output::save(&Picture::new(width, height), &path).is_ok(),
                holds_any_size,
                "{extension}"
            );
        }
        output::save(&oversized_buffer, &path).unwrap();
        assert_eq!(
            PictureFile::read(&path, 6).unwrap().picture(),
            &Picture::from_pixel(2, 3, [255; 4].into())
        );
    }
    for name in ["b.gif", "b.apng"] {
        let start =
            |size, frames, rate| AnimationWriter::new(folder.path().join(name), size, frames, rate);
        for (size, frames, rate) in [
            ([0, 3], 1, 1.0),
            ([2, 3], 0, 1.0),
            ([2, 3], 1, 0.0),
            ([2, 3], 1, f64::NAN),
        ] {
            assert!(
                start(size, frames, rate).is_err(),
                "{name} {size:?} {frames} {rate}"
            );
        }
        let mut writer = start([2, 3], 1, 1e-300).unwrap();
        writer
            .add(&oversized_buffer)
            .and_then(|()| writer.finish())
            .unwrap();
    }
}

#[test]
fn a_file_has_no_name_until_it_is_complete_and_abandoned_parts_are_removed() {
    let folder = tempfile::tempdir().unwrap();
    let yesterday = std::time::SystemTime::now() - std::time::Duration::from_secs(86_400);
    for name in [".kawara-killed.part", "download.part"] {
        let file = fs::File::create(folder.path().join(name)).unwrap();
        file.set_modified(yesterday).unwrap();
    }
    fs::write(folder.path().join(".kawara-active.part"), "").unwrap();
    let written = output::write_whole(folder.path().join("new.txt"), |file| {
        // Windows lists a temporary file until it is closed.
        if cfg!(unix) {
            assert_eq!(
                names_in(folder.path()),
                [".kawara-active.part", "download.part"]
            );
        }
        file.write_all(b"new")
    });
    written.unwrap();
    assert_eq!(
        names_in(folder.path()),
        [".kawara-active.part", "download.part", "new.txt"]
    );
}

#[test]
fn a_depth_png_is_rounded_and_never_wraps() {
    use kawara::output::{DepthError, MILLIMETRE, encode_depth_png};
    let depths = [
        f32::INFINITY,
        f32::NAN,
        0.0,
        1e-6,
        1.2344,
        1.2346,
        0.256,
        65.5354,
    ];
    let decoded = |unit| {
        let file = encode_depth_png([4, 2], &depths, unit).unwrap();
        let image = image::load_from_memory(&file).unwrap();
        assert_eq!((image.width(), image.color()), (4, image::ColorType::L16));
        image.into_luma16().into_raw()
    };
    assert_eq!(decoded(MILLIMETRE), [0, 0, 0, 1, 1234, 1235, 256, 65535]);
    assert_eq!(decoded(0.1), [0, 0, 0, 1, 12, 12, 3, 655]);
    for depth in [65.536, -0.5] {
        let error = encode_depth_png([1, 2], &[1.0, depth], MILLIMETRE);
        assert!(matches!(
            error,
            Err(DepthError::Range { pixel: [0, 1], .. })
        ));
    }
    for (size, unit) in [([3, 3], 1.0), ([4, 2], 0.0), ([4, 2], f64::NAN)] {
        assert!(encode_depth_png(size, &depths, unit).is_err());
    }
    assert!(encode_depth_png([0, 0], &[], 1.0).is_err());
}
