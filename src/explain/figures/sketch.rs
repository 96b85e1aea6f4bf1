//! Lines, dots and labels for diagrams. All are a scene's own overlays and meshes, so the renderer draws them.

use crate::colour::Colour;
use crate::math::{Axes, Bounds, DMat3, DVec2, DVec3, HeadingPitchBank, Lens, Span, Transform};
use crate::pipeline::{LightChoice, Picture, RenderError, Renderer, Samples, Settings};
use crate::scene::{
    Camera, Figure, Material, Mesh, MeshData, Node, Overlay, Place, Scene, Text, Topology,
};
use crate::shading::Shading;
use std::sync::{Arc, LazyLock};

/// An sRGB colour as `0xRRGGBB`.
#[derive(Clone, Copy)]
pub struct Ink(u32);

impl Ink {
    pub const PAPER: Self = Self(0x1b2130);
    pub const DARK: Self = Self(0x10141d);
    pub const PALE: Self = Self(0xf1f4fa);

    /// The triangle that is followed.
    pub const MARK: Self = Self(0xffc83d);
    /// What is cut away.
    pub const CUT: Self = Self(0xff6b81);
    pub const CAMERA: Self = Self(0x6fdcff);
    const AXES: [Self; 3] = [Self(0xff6b6b), Self(0x5fe08a), Self(0x7aa5ff)];

    pub fn solid(self) -> Colour {
        let [_, r, g, b] = self.0.to_be_bytes().map(|code| f32::from(code) / 255.0);
        Colour::srgb(r, g, b)
    }
}

/// A scene to draw on, and the size of its picture. Widths and sizes are for a picture 800 pixels high.
pub struct Sketch {
    pub scene: Scene,
    pub settings: Settings,
}

impl Sketch {
    /// `scene` without its own overlays, under lights that show any scene.
    pub fn of(mut scene: Scene, [width, height]: [u32; 2]) -> Self {
        scene.overlays.clear();
        let (background, lights) = (Ink::PAPER.solid(), LightChoice::Studio);
        Self {
            scene,
            settings: Settings {
                background,
                lights,
                samples: Samples::Eight,
                ..Settings::new(width, height)
            },
        }
    }

    pub fn blank(size: [u32; 2]) -> Self {
        Self::of(Scene::new(), size)
    }

    pub fn size(&self) -> DVec2 {
        DVec2::new(self.settings.width.into(), self.settings.height.into())
    }

    /// Small pictures get marks that are larger in proportion, so that they stay legible.
    fn scaled(&self, pixels: f64) -> f64 {
        pixels * (self.size().y / 800.0).max(0.62)
    }

    pub fn line(&mut self, from: Place, to: Place, width: f64, colour: Colour) {
        self.scene.overlays.push(Overlay::new(
            from,
            Figure::Line {
                to,
                width: self.scaled(width),
                colour,
            },
        ));
    }

    /// A closed line, with a dark border that shows against any picture.
    pub fn outline(&mut self, corners: &[Place], ink: Ink) {
        for (width, colour) in [(8.0, Ink::DARK.solid().with_alpha(0.8)), (4.0, ink.solid())] {
            for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
                self.line(from, to, width, colour);
            }
        }
    }

    /// The triangle that is followed, or what is left of it, with a name outside each corner that has one.
    pub fn polygon(&mut self, corners: &[DVec2], names: &[impl AsRef<str>]) {
        let middle = corners.iter().sum::<DVec2>() / corners.len() as f64;
        self.outline(
            &corners
                .iter()
                .copied()
                .map(Place::pixel)
                .collect::<Vec<_>>(),
            Ink::MARK,
        );
        for (&corner, name) in corners
            .iter()
            .zip(names)
            .filter(|(_, name)| !name.as_ref().is_empty())
        {
            self.dot(Place::pixel(corner), 12.0, Ink::MARK);
            self.label(
                Place::pixel(corner),
                (corner - middle).normalize_or(DVec2::NEG_Y),
                name.as_ref(),
                Ink::MARK,
            );
        }
    }

    pub fn dot(&mut self, place: Place, diameter: f64, ink: Ink) {
        static DISC: LazyLock<Arc<Picture>> = LazyLock::new(|| {
            let is_inside =
                |x: u32, y: u32| (DVec2::new(x.into(), y.into()) - 31.5).length() < 32.0;
            Arc::new(Picture::from_fn(64, 64, |x, y| {
                [255, 255, 255, if is_inside(x, y) { 255 } else { 0 }].into()
            }))
        });
        let size = Some(DVec2::splat(self.scaled(diameter)));
        let figure = Figure::Image {
            image: DISC.clone(),
            size,
            tint: ink.solid(),
        };
        self.scene.overlays.push(Overlay {
            place,
            align: DVec2::splat(0.5),
            figure,
        });
    }

    /// Words beside `place`, on the side that `towards` points to on screen.
    pub fn label(
        &mut self,
        place: Place,
        towards: impl Into<DVec2>,
        words: impl Into<String>,
        ink: Ink,
    ) {
        let towards = towards.into();
        let side = towards / towards.abs().max_element().max(1e-9);
        let (size, padding) = (self.scaled(27.0) as f32, self.scaled(4.0) as f32);
        let background = Ink::DARK.solid().with_alpha(0.96);
        let text = Text {
            size,
            padding,
            colour: ink.solid(),
            background,
            ..Text::new(words)
        };
        let place = place.moved(side * self.scaled(10.0));
        self.scene.overlays.push(Overlay {
            place,
            align: (1.0 - side) / 2.0,
            figure: text.into(),
        });
    }

    pub fn paste(&mut self, picture: Picture, corner: DVec2, size: DVec2) {
        let figure = Figure::Image {
            image: Arc::new(picture),
            size: Some(size),
            tint: Colour::WHITE,
        };
        self.scene
            .overlays
            .push(Overlay::new(Place::pixel(corner), figure));
    }

    /// The three axes of the scene's space, from its origin.
    pub fn axes(&mut self, length: f64, camera: &Camera) {
        for ((axis, name), ink) in DVec3::AXES.into_iter().zip(["x", "y", "z"]).zip(Ink::AXES) {
            let (tip, seen) = (
                Place::world(axis * length),
                camera.view_from_world().transform_vector3(axis),
            );
            self.line(Place::world(DVec3::ZERO), tip, 3.5, ink.solid());
            self.label(tip, [seen.x, -seen.y], name, ink);
        }
    }

    /// Lines in space, each between two of `ends`, which the scene can hide.
    pub fn wires(&mut self, ends: &[DVec3], width: f64, colour: Colour) {
        self.add_mesh(Topology::Lines, ends, width, colour);
    }

    /// A flat convex polygon in space.
    pub fn face(&mut self, corners: &[DVec3], colour: Colour) {
        let fan: Vec<_> = (2..corners.len())
            .flat_map(|last| [0, last - 1, last].map(|at| corners[at]))
            .collect();
        self.add_mesh(Topology::Triangles, &fan, 0.0, colour);
    }

    fn add_mesh(&mut self, topology: Topology, points: &[DVec3], width: f64, colour: Colour) {
        let Some(&origin) = points.first() else {
            return;
        };
        let positions = points
            .iter()
            .map(|&point| (point - origin).as_vec3())
            .collect();
        let data = MeshData {
            topology,
            positions,
            indices: (0..points.len() as u32).collect(),
            ..MeshData::default()
        };
        let stroke_width = self.scaled(width) as f32;
        let material = Material {
            double_sided: true,
            stroke_width,
            ..Material::new(Shading::Unlit, colour)
        };
        if let Ok(mesh) = Mesh::new(data) {
            self.scene.add(Node::mesh(mesh, material).at(origin));
        }
    }

    /// A camera with parallel rays that looks along `side` and has all `points` in its picture.
    /// It cuts away what is well in front of them, such as a roof.
    pub fn onlooker(&self, side: DMat3, points: impl IntoIterator<Item = DVec3>) -> Camera {
        let seen: Bounds = points
            .into_iter()
            .map(|point| side.transpose() * point)
            .collect();
        let seen = if seen.is_empty() {
            Bounds {
                min: DVec3::NEG_ONE,
                max: DVec3::ONE,
            }
        } else {
            seen
        };
        let height = seen
            .size()
            .y
            .max(seen.size().x / self.settings.picture().aspect())
            / 0.86;
        let height = if height > 1e-12 { height } else { 1.0 };
        // It stands far back, so that no label's point is behind it.
        let eye = side * seen.centre().with_z(seen.min.z - 100.0 * height);
        Camera {
            world_from_view: Transform::from_mat3_translation(side, eye),
            lens: Lens::Orthographic(Span::Vertical(height)),
            near: Some(99.0 * height),
            far: None,
        }
    }

    pub fn draw(&self, renderer: &mut Renderer, camera: &Camera) -> Result<Picture, RenderError> {
        renderer.render(&self.scene, camera, &self.settings)
    }
}

/// The axes of a camera that is turned by so many degrees from a world's forward.
pub fn side(axes: Axes, heading: f64, pitch: f64) -> DMat3 {
    axes.world_from_upright()
        * DMat3::from_quat(HeadingPitchBank::from_degrees(heading, pitch, 0.0).into())
}
