//! Lines, dots and labels for diagrams. They are ordinary overlays and meshes, so the renderer draws them.

use crate::colour::Colour;
use crate::math::{Axes, Bounds, DMat3, DVec2, DVec3, HeadingPitchBank, Lens, Span, Transform};
use crate::pipeline::{LightChoice, Picture, RenderError, Renderer, Samples, Settings};
use crate::scene::{
    Camera, Figure, Material, Mesh, MeshData, Node, Overlay, Place, Scene, Text, Topology,
};
use crate::shading::Shading;
use std::sync::{Arc, LazyLock};

/// A colour of the diagrams' palette, in sRGB as `0xRRGGBB`.
#[derive(Clone, Copy)]
pub struct Palette(u32);

impl Palette {
    pub const BACKGROUND: Self = Self(0x1b2130);
    pub const DARK: Self = Self(0x10141d);
    pub const LIGHT: Self = Self(0xf1f4fa);

    /// The triangle that is followed.
    pub const TRIANGLE: Self = Self(0xffc83d);
    /// What clipping removes.
    pub const CLIPPED: Self = Self(0xff6b81);
    pub const CAMERA: Self = Self(0x6fdcff);
    const AXES: [Self; 3] = [Self(0xff6b6b), Self(0x5fe08a), Self(0x7aa5ff)];

    pub fn colour(self) -> Colour {
        let [_, r, g, b] = self.0.to_be_bytes().map(|code| f32::from(code) / 255.0);
        Colour::srgb(r, g, b)
    }
}

/// A scene to draw on, and the size of its picture. Widths and sizes are for a picture 800 pixels high.
pub struct Diagram {
    pub scene: Scene,
    pub settings: Settings,
}

impl Diagram {
    /// `scene` without its own overlays, under the studio lights.
    pub fn new(mut scene: Scene, [width, height]: [u32; 2]) -> Self {
        scene.overlays.clear();
        Self {
            scene,
            settings: Settings {
                background: Palette::BACKGROUND.colour(),
                lights: LightChoice::Studio,
                samples: Samples::Eight,
                ..Settings::new(width, height)
            },
        }
    }

    pub fn blank(size: [u32; 2]) -> Self {
        Self::new(Scene::new(), size)
    }

    pub fn size(&self) -> DVec2 {
        DVec2::new(self.settings.width.into(), self.settings.height.into())
    }

    /// Scales a length to the picture's height. The scale has a minimum, so that small pictures stay legible.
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

    /// A closed polyline, with a dark border that is visible against any picture.
    pub fn outline(&mut self, vertices: &[Place], colour: Palette) {
        for (width, colour) in [
            (8.0, Palette::DARK.colour().with_alpha(0.8)),
            (4.0, colour.colour()),
        ] {
            for (&from, &to) in vertices.iter().zip(vertices.iter().cycle().skip(1)) {
                self.line(from, to, width, colour);
            }
        }
    }

    /// The triangle that is followed, or its clipped polygon, with a label outside each vertex that has a name.
    pub fn polygon(&mut self, vertices: &[DVec2], names: &[impl AsRef<str>]) {
        let centroid = vertices.iter().sum::<DVec2>() / vertices.len() as f64;
        self.outline(
            &vertices
                .iter()
                .copied()
                .map(Place::pixel)
                .collect::<Vec<_>>(),
            Palette::TRIANGLE,
        );
        for (&vertex, name) in vertices
            .iter()
            .zip(names)
            .filter(|(_, name)| !name.as_ref().is_empty())
        {
            self.dot(Place::pixel(vertex), 12.0, Palette::TRIANGLE);
            self.label(
                Place::pixel(vertex),
                (vertex - centroid).normalize_or(DVec2::NEG_Y),
                name.as_ref(),
                Palette::TRIANGLE,
            );
        }
    }

    pub fn dot(&mut self, place: Place, diameter: f64, colour: Palette) {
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
            tint: colour.colour(),
        };
        self.scene.overlays.push(Overlay {
            place,
            align: DVec2::splat(0.5),
            figure,
        });
    }

    /// Text beside `place`, on the side that `towards` points to on screen.
    pub fn label(
        &mut self,
        place: Place,
        towards: impl Into<DVec2>,
        text: impl Into<String>,
        colour: Palette,
    ) {
        let towards = towards.into();
        let side = towards / towards.abs().max_element().max(1e-9);
        let text = Text {
            size: self.scaled(27.0) as f32,
            padding: self.scaled(4.0) as f32,
            colour: colour.colour(),
            background: Palette::DARK.colour().with_alpha(0.96),
            ..Text::new(text)
        };
        let place = place.moved(side * self.scaled(10.0));
        self.scene.overlays.push(Overlay {
            place,
            align: (1.0 - side) / 2.0,
            figure: text.into(),
        });
    }

    pub fn rectangle(&mut self, top_left: DVec2, size: DVec2, colour: Colour) {
        let figure = Figure::Rectangle { size, colour };
        self.scene
            .overlays
            .push(Overlay::new(Place::pixel(top_left), figure));
    }

    pub fn paste(&mut self, picture: Picture, top_left: DVec2, size: DVec2) {
        let figure = Figure::Image {
            image: Arc::new(picture),
            size: Some(size),
            tint: Colour::WHITE,
        };
        self.scene
            .overlays
            .push(Overlay::new(Place::pixel(top_left), figure));
    }

    /// The three axes of the scene's space, from its origin.
    pub fn axes(&mut self, length: f64, camera: &Camera) {
        for ((axis, name), colour) in DVec3::AXES
            .into_iter()
            .zip(["x", "y", "z"])
            .zip(Palette::AXES)
        {
            let tip = Place::world(axis * length);
            let in_view_space = camera.view_from_world().transform_vector3(axis);
            self.line(Place::world(DVec3::ZERO), tip, 3.5, colour.colour());
            self.label(tip, [in_view_space.x, -in_view_space.y], name, colour);
        }
    }

    /// Depth-tested line segments in 3D. Each pair of `ends` is one segment.
    pub fn segments(&mut self, ends: &[DVec3], width: f64, colour: Colour) {
        self.add_mesh(Topology::Lines, ends, width, colour);
    }

    /// A flat convex polygon in 3D.
    pub fn face(&mut self, vertices: &[DVec3], colour: Colour) {
        let fan: Vec<_> = (2..vertices.len())
            .flat_map(|last| [0, last - 1, last].map(|index| vertices[index]))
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

    /// An orthographic camera with this orientation that has all `points` in its picture.
    /// Its near plane removes what is well in front of them, such as a roof.
    pub fn observer(&self, orientation: DMat3, points: impl IntoIterator<Item = DVec3>) -> Camera {
        let bounds: Bounds = points
            .into_iter()
            .map(|point| orientation.transpose() * point)
            .collect();
        let bounds = if bounds.is_empty() {
            Bounds {
                min: DVec3::NEG_ONE,
                max: DVec3::ONE,
            }
        } else {
            bounds
        };
        let height = bounds
            .size()
            .y
            .max(bounds.size().x / self.settings.picture().aspect())
            / 0.86;
        let height = if height > 1e-12 { height } else { 1.0 };
        // The eye is far back, so that no label's anchor is behind it.
        let eye = orientation * bounds.centre().with_z(bounds.min.z - 100.0 * height);
        Camera {
            world_from_view: Transform::from_mat3_translation(orientation, eye),
            lens: Lens::Orthographic(Span::Vertical(height)),
            near: Some(99.0 * height),
            far: None,
        }
    }

    pub fn draw(&self, renderer: &mut Renderer, camera: &Camera) -> Result<Picture, RenderError> {
        renderer.render(&self.scene, camera, &self.settings)
    }
}

/// The orientation of a camera with this heading and pitch, in degrees from the world's forward axis.
pub fn orientation(axes: Axes, heading: f64, pitch: f64) -> DMat3 {
    axes.world_from_upright()
        * DMat3::from_quat(HeadingPitchBank::from_degrees(heading, pitch, 0.0).into())
}
