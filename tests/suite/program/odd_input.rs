//! Whatever they are given, the library's functions for files, comparison and explanation answer or refuse.

use kawara::compare::{Comparison, Pixels, Tolerance};
use kawara::explain::{self, Address, Explainer, Subject};
use kawara::math::{DVec3, Lens, Rect, Span};
use kawara::output::{Capture, Data, DataFormat, Format, Provenance, SavedView};
use kawara::scene::View;
use kawara::{Camera, Picture, Renderer, Scene, Settings};
use std::io::sink;

const NUMBERS: [f64; 10] = [
    0.0,
    -1.0,
    1.0,
    3.0,
    1e-300,
    1e-9,
    1e30,
    1e300,
    f64::INFINITY,
    f64::NAN,
];
const COUNTS: [u32; 8] = [0, 1, 2, 7, 30, 40_000, u32::MAX - 1, u32::MAX];

struct Odd(fastrand::Rng);

impl Odd {
    /// Mostly the usual value, so that much gets past the first check.
    fn or<T: Copy>(&mut self, usual: T, others: &[T]) -> T {
        if self.0.u8(..10) == 0 {
            others[self.0.usize(..others.len())]
        } else {
            usual
        }
    }

    fn point(&mut self, usual: [f64; 3]) -> DVec3 {
        usual.map(|number| self.or(number, &NUMBERS)).into()
    }

    fn rect(&mut self, width: u32, height: u32) -> Rect {
        let [x, y, width, height] = [0, 0, width, height].map(|count| self.or(count, &COUNTS));
        Rect {
            x,
            y,
            width,
            height,
        }
    }

    fn view(&mut self, scene: &Scene) -> View {
        let span = Span::Vertical(self.or(0.8, &NUMBERS));
        let lens = self.or(Lens::Perspective(span), &[Lens::Orthographic(span)]);
        let [near, far] = [(); 2].map(|()| self.or(None, &NUMBERS.map(Some)));
        let camera = Camera::look_at(
            self.point([0.0, 1.5, -5.0]),
            self.point([0.0, 1.0, 0.0]),
            scene.axes,
        );
        View {
            camera: Camera {
                lens,
                near,
                far,
                ..camera
            },
            viewport: self.rect(24, 16),
        }
    }

    fn address(&mut self) -> Address {
        let object = self
            .or("sail", &["path", "", "@", "0", "@4294967296", "glass"])
            .into();
        Address {
            object,
            index: self.or(0, &[1, 2, 3, usize::MAX]),
        }
    }
}

#[test]
fn odd_frames_are_written_and_explained_or_refused() {
    let yard = kawara::import::load("scenes/course/yard.toml", &Default::default())
        .unwrap()
        .scene;
    let (folder, renderer, provenance) = (
        tempfile::tempdir().unwrap(),
        &mut Renderer::new(),
        &Provenance::default(),
    );
    let mut lessons = 0;
    for seed in 0..150 {
        let odd = &mut Odd(fastrand::Rng::with_seed(seed));
        let empty = Scene::new();
        let scene = odd.or(&yard, &[&empty]);
        let views = &(0..odd.or(1, &[0, 2, 3]))
            .map(|_| odd.view(scene))
            .collect::<Vec<_>>();
        let (region, size) = (
            Some(odd.rect(9, 9)),
            [24, 16].map(|side| odd.or(side, &COUNTS)),
        );
        let settings = &Settings {
            region: odd.or(None, &[region]),
            ..Settings::new(size[0], size[1])
        };
        println!("seed {seed}: {views:?} {settings:?}");

        let capture = Capture {
            scene,
            views,
            settings,
            provenance,
        };
        let drawn = capture.picture(renderer).is_ok();
        for format in [Format::Png, Format::Exr, Format::Gif] {
            assert_eq!(
                capture.write(renderer, format, sink()).is_ok(),
                drawn,
                "{format:?}"
            );
        }
        for image in capture
            .data(renderer, &[Data::Depth, Data::Positions, Data::TriangleIds])
            .unwrap_or_default()
        {
            [DataFormat::Png, DataFormat::Exr]
                .into_iter()
                .for_each(|format| image.encode(format, sink()).unwrap());
        }
        let path = folder.path().join("cameras.json");
        SavedView::save(&[SavedView::new(views, settings.picture())], &path).unwrap();
        for saved in SavedView::load(&path, scene.axes).unwrap_or_default() {
            assert_eq!(saved.views(odd.rect(5, 5)).len(), views.len());
        }

        let explainer = Explainer {
            scene,
            views,
            settings,
        };
        let [pixel, figures] =
            [[10, 9], [32, 20]].map(|pair| pair.map(|count| odd.or(count, &COUNTS)));
        let answers = [
            explainer.overview(renderer),
            explainer.pixel(renderer, pixel),
            explainer.point(renderer, odd.point([1.0, 0.0, 2.0])),
            explainer.vertex(renderer, &odd.address()),
            explainer.triangle(renderer, &odd.address()),
        ];
        assert!(
            answers
                .iter()
                .flatten()
                .all(|answer| answer.json.is_object() && !answer.sheet.to_string().is_empty())
        );
        let (triangle, vertex) = (
            odd.0.bool().then(|| odd.address()),
            odd.0.bool().then(|| odd.address()),
        );
        let subject = Subject {
            triangle,
            vertex,
            pixel: odd.0.bool().then_some(pixel),
        };
        lessons += usize::from(explainer.lesson(renderer, &subject, figures).is_ok());
        for view in views {
            explain::is_overexposed(renderer, scene, view, settings).ok();
            explain::outside_view(renderer, scene, view, settings, figures).ok();
        }
    }
    assert!(lessons > 20, "only {lessons} lessons were made");
}

#[test]
fn odd_pictures_and_tolerances_are_compared_or_refused() {
    for seed in 0..300 {
        let odd = &mut Odd(fastrand::Rng::with_seed(seed));
        let size = [5, 4].map(|side| odd.or(side, &COUNTS[..5]));
        let [before, after, mask] = [(); 3].map(|()| {
            let [width, height] = size.map(|side| odd.or(side, &COUNTS[..5]));
            let bytes = (0..width * height * 4 + odd.or(0, &[1, 99]))
                .map(|_| odd.0.u8(..))
                .collect();
            Picture::from_raw(width, height, bytes).unwrap()
        });
        let [share, min_psnr, max_flip] = [(); 3].map(|()| odd.or(None, &NUMBERS.map(Some)));
        let (max_pixels, mask) = (share.map(Pixels::Percent), odd.0.bool().then_some(mask));
        let tolerance = Tolerance {
            max_distance: odd.0.u8(..),
            max_pixels,
            min_psnr,
            max_flip,
            mask,
        };
        if let Ok(comparison) = Comparison::new(&before, &after, &tolerance) {
            assert_eq!(comparison.picture().dimensions(), after.dimensions());
            assert!(
                (0.0..=1.0).contains(&comparison.flip()) && comparison.changed >= comparison.beyond,
                "{seed}"
            );
            comparison.passes();
        }
    }
}
