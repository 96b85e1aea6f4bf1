//! Picture files: what they hold, and that they appear whole or not at all.

use image::AnimationDecoder;
use kawara::Picture;
use kawara::output::{self, AnimationWriter, OutputError};
use std::fs;
use std::io::{self, Cursor, Write};
use std::path::Path;

pub fn names_in(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().display().to_string()).collect();
    names.sort();
    names
}

/// The frames of a GIF or an APNG, each with its milliseconds.
pub fn frames_of(path: &Path) -> Vec<(Picture, f64)> {
    let bytes = Cursor::new(fs::read(path).unwrap());
    let frames = if path.extension().unwrap() == "gif" {
        image::codecs::gif::GifDecoder::new(bytes).unwrap().into_frames()
    } else {
        image::codecs::png::PngDecoder::new(bytes).unwrap().apng().unwrap().into_frames()
    };
    let timed =
        |frame: image::Frame| (frame.buffer().clone(), std::time::Duration::from(frame.delay()).as_secs_f64() * 1e3);
    frames.map(|frame| timed(frame.unwrap())).collect()
}

/// A solid bar on a clear ground.
fn bar(column: u32) -> Picture {
    Picture::from_fn(12, 5, |x, y| if x == column { [200, 40 * y as u8, 9, 255] } else { [0; 4] }.into())
}

#[test]
fn lossless_formats_keep_every_byte() {
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
    let noise = Picture::from_fn(37, 19, |_, _| rng.u32(..).to_le_bytes().into());
    for (name, picture) in [("a.png", &noise), ("b.PNG", &noise), ("c.webp", &noise), ("d.gif", &bar(3))] {
        output::save(picture, folder.path().join(name)).unwrap();
        assert_eq!(image::open(folder.path().join(name)).unwrap().to_rgba8(), *picture, "{name}");
    }
    assert!(matches!(output::save(&noise, folder.path().join("e.tiff")), Err(OutputError::UnknownFormat(_))));
    for name in ["f.png", "f.jpg", "f.webp", "f.gif"] {
        assert!(output::save(&Picture::new(0, 0), folder.path().join(name)).is_err(), "{name}");
    }
    assert_eq!(names_in(folder.path()), ["a.png", "b.PNG", "c.webp", "d.gif"]);
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kept.png");
    fs::write(&path, "old").unwrap();
    let failure =
        output::write_whole(&path, |file| file.write_all(&[7; 100_000]).and(Err(io::Error::other("disk full"))));
    assert!(failure.unwrap_err().to_string().ends_with("kept.png: disk full"));

    let mut unfinished = AnimationWriter::new(folder.path().join("film.gif"), [12, 5], 2, 25.0).unwrap();
    unfinished.add(&bar(0)).unwrap();
    assert!(unfinished.add(&Picture::new(3, 3)).is_err());
    assert_eq!(names_in(folder.path()), ["kept.png"]);
    assert!(unfinished.finish().is_err());
    assert_eq!((names_in(folder.path()).len(), fs::read(&path).unwrap()), (1, b"old".into()));
}

#[cfg(unix)]
#[test]
fn permissions_are_ordinary_and_links_and_devices_survive() {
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

    assert!(std::process::Command::new("mkfifo").arg(at("pipe.png")).status().unwrap().success());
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
        assert_eq!(pictures, (0..12).map(bar).collect::<Vec<_>>(), "{name}: no frame shows through the next");
        assert!((delays.iter().sum::<f64>() - 400.0).abs() < 0.1, "{name}: {delays:?}");
    }
}

#[test]
fn frames_are_numbered_in_the_name_and_not_in_the_folder() {
    for (given, seventh) in
        [("a.png", "a-0007.png"), ("#1/v1.2.png", "#1/v1.2-0007.png"), ("#_##x.jpg", "#_07x.jpg"), ("#.png", "7.png")]
    {
        assert_eq!(output::numbered_path(given.as_ref(), 7), Path::new(seventh));
    }
}
