//! Random cameras, views and settings.

use super::Generator;
use kawara::math::{Lens, Span};
use kawara::pipeline::{Break, Cull, LightChoice, ShadingMode};
use kawara::scene::View;
use kawara::{Camera, Samples, Scene, Settings};

impl Generator {
    pub fn lens(&mut self) -> Lens {
        let calibrated = Lens::calibrated(
            [(); 4].map(|()| self.up_to(9.0)),
            [self.up_to(9.0), self.up_to(9.0)],
        );
        let span = self.pick([Span::Vertical, Span::Horizontal])(self.up_to(3.0));
        self.pick([
            Lens::Perspective(span),
            Lens::Orthographic(span),
            calibrated,
        ])
    }

    pub fn camera(&mut self) -> Camera {
        let aimed = self
            .axes()
            .look_at(self.vector() * 2.0, self.vector() / 4.0);
        let world_from_view = if self.one_in(self.rarity) {
            self.transform()
        } else {
            aimed
        };
        let near = self.maybe(|random| random.up_to(1.0));
        let far = self.maybe(|random| random.up_to(30.0));
        Camera {
            world_from_view,
            lens: self.lens(),
            near,
            far,
        }
    }

    pub fn view(&mut self, scene: &Scene, settings: &Settings) -> View {
        let camera = if self.one_in(2) {
            scene.framed_camera(1.0)
        } else {
            self.camera()
        };
        View {
            camera,
            viewport: if self.one_in(5) {
                self.rect()
            } else {
                settings.picture()
            },
        }
    }

    pub fn settings(&mut self) -> Settings {
        use ShadingMode::*;
        let usual = self.pick([[40, 30], [40, 30], [1, 3], [150, 9], [5, 150]]);
        let [width, height] = self.rarely(
            usual,
            [
                [0, 5],
                [Settings::MAX_SIDE, 1],
                [1, Settings::MAX_SIDE + 1],
                [u32::MAX; 2],
            ],
        );
        let mode = self.pick([
            Unlit, Wireframe, Depth, Normals, Uvs, Mip, Overdraw, Tiles, Clipped,
        ]);
        Settings {
            region: self.one_in(6).then(|| self.rect()),
            samples: self.pick([Samples::One, Samples::Four, Samples::Eight]),
            background: self.colour(),
            lights: self.pick([LightChoice::Auto, LightChoice::Scene, LightChoice::Studio]),
            ambient: self.fraction(),
            shadows: self.one_in(20),
            shading: self.pick([Lit, Lit, mode]),
            cull: self.pick([Cull::Auto, Cull::Back, Cull::Front, Cull::None]),
            broken: Break::ALL
                .iter()
                .copied()
                .filter(|_| self.one_in(12))
                .collect(),
            ..Settings::new(width, height)
        }
    }
}
