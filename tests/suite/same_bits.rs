//! Golden tests of what an 8-bit picture does not show: the exact bits of floats, and the output of
//! decoders and encoders.

use kawara::Digest;
use kawara::golden::assert_matches;
use kawara::import::{self, Options};
use kawara::math::{Lens, Span};
use kawara::output::{Capture, Data, DataFormat, Format, Provenance};
use kawara::pipeline::ShadingMode;
use kawara::scene::View;
use kawara::{Camera, Picture, Renderer, Samples, Settings};

#[test]
fn jpeg_textures_decode_to_the_same_pixels() {
    let scene = import::load("tests/goldens/inputs/jpeg.obj", &Options::default())
        .unwrap()
        .scene;
    // One texel to a pixel.
    let camera = Camera::look_at([26.5, 37.0, 9.0], [26.5, 37.0, 0.0], scene.axes)
        .with_lens(Lens::Orthographic(Span::Vertical(74.0)));
    let settings = Settings {
        shading: ShadingMode::Unlit,
        samples: Samples::One,
        ..Settings::new(53, 74)
    };
    assert_matches(
        &Renderer::new().render(&scene, &camera, &settings).unwrap(),
        "tests/goldens/jpeg-textures.png",
    );
}

/// Each row of the golden image encodes the digest of one file. So a row that differs identifies the
/// file that has changed.
#[test]
fn files_have_the_same_bytes() {
    let mut scene = import::showcase(&Options::default()).unwrap().scene;
    scene.set_time(1.25);
    let settings = Settings::new(160, 90);
    let views = [View {
        camera: scene.cameras().next().unwrap().1,
        viewport: settings.picture(),
    }];
    let mut renderer = Renderer::new();
    let provenance = Provenance::default();
    let capture = Capture {
        scene: &scene,
        views: &views,
        settings: &settings,
        provenance: &provenance,
    };

    let mut files = Vec::new();
    for format in [
        Format::Png,
        Format::Jpeg,
        Format::WebP,
        Format::Gif,
        Format::Exr,
    ] {
        let mut file = Vec::new();
        assert!(
            capture
                .write(&mut renderer, format, &mut file)
                .unwrap()
                .surface
        );
        files.push(file);
    }
    let all = [
        Data::Depth,
        Data::Normals,
        Data::Positions,
        Data::Ids,
        Data::TriangleIds,
    ];
    for image in capture.data(&mut renderer, &all).unwrap() {
        let mut file = Vec::new();
        image.encode(DataFormat::Npy, &mut file).unwrap();
        files.push(file);
    }
    // The headers of PNG and EXR name the release, so only the pixels after them count.
    let pixels = files[0]
        .windows(4)
        .position(|bytes| bytes == b"IDAT")
        .unwrap();
    files[0].drain(..pixels);
    let pixels = first_block(&files[4]);
    files[4].drain(..pixels);

    let digits: Vec<String> = files
        .iter()
        .map(|file| Digest::of(file).to_string())
        .collect();
    let digit_as_pixel = |x, y| [digits[y as usize].as_bytes()[x as usize], 0, 0, 255].into();
    assert_matches(
        &Picture::from_fn(32, files.len() as u32, digit_as_pixel),
        "tests/goldens/file-digests.png",
    );
}

/// Where the pixels of an EXR file start: the header is followed by a table of their offsets.
fn first_block(exr: &[u8]) -> usize {
    let mut rest = exr;
    exr::meta::MetaData::read_from_buffered(&mut rest, true).unwrap();
    u64::from_le_bytes(*rest.first_chunk().unwrap()) as usize
}
