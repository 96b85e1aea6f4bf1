//! Random meshes, particles and terrains.

use super::Generator;
use kawara::Mesh;
use kawara::math::{DVec3, Plane};
use kawara::scene::{
    Birthplace, Emitter, FrameOrder, MeshData, Noise, Particles, Shape, Sprite, Terrain, Topology,
};

impl Generator {
    /// Usually one value for each vertex, or none.
    pub fn attribute<T>(&mut self, vertices: usize, make: impl Fn(&mut Self) -> T) -> Vec<T> {
        let usual = self.pick([vertices, 0]);
        let count = self.rarely(usual, [1, vertices + 1]);
        self.list_of_length(count, make)
    }

    pub fn mesh(&mut self) -> Mesh {
        let vertices = self.pick([0, 1, 3, 12, 12, 40]);
        let usual = self.pick([0, 6, 60, 60, 600]);
        let indices = self.rarely(usual, [1, 7]);
        let data = MeshData {
            topology: self.pick([
                Topology::Triangles,
                Topology::Triangles,
                Topology::Lines,
                Topology::Points,
            ]),
            indices: self
                .list_of_length(indices, |random| random.rng.u32(..vertices.max(1) as u32)),
            positions: self.list_of_length(vertices, Self::vector_f32),
            normals: self.attribute(vertices, Self::vector_f32),
            tangents: self.attribute(vertices, |random| random.colour().into()),
            uv_sets: self.list(2, |random| {
                random.attribute(vertices, |random| random.pair().as_vec2())
            }),
            colours: self.attribute(vertices, |random| random.colour().into()),
        };
        Mesh::new(data).unwrap_or_else(|_| self.shape().mesh())
    }

    fn shape(&mut self) -> Shape {
        let radius = self.up_to(2.0);
        let height = self.up_to(2.0);
        let segments = self.rng.u32(..12);
        let shapes = [
            Shape::Box {
                size: self.vector(),
            },
            Shape::Plane { size: self.pair() },
            Shape::Disc {
                radius,
                segments: self.integer(),
            },
            Shape::Sphere { radius, segments },
            Shape::Cylinder {
                radius,
                height,
                segments,
            },
            Shape::Cone {
                radius,
                height,
                segments,
            },
            Shape::Torus {
                radius,
                tube_radius: height,
                segments,
            },
            Shape::Lathe {
                profile: self.list(4, Self::pair),
                segments,
            },
        ];
        self.pick(shapes)
    }

    pub fn particles(&mut self) -> Particles {
        let sprite = |random: &mut Self| {
            let position = random.vector_f32();
            let colour = random.colour();
            Sprite {
                position,
                size: random.fraction(),
                rotation: random.fraction(),
                colour,
                frame: random.integer(),
            }
        };
        Particles {
            material: self.material().into(),
            sheet: [self.integer(), self.integer()],
            sprites: self.list(9, sprite).into(),
        }
    }

    /// Its rate and lifetimes are either small or not finite. Large values are valid, but would make
    /// the test slow.
    pub fn emitter(&mut self) -> Emitter {
        let [speed, size_factor, rotation, spin] = [(); 4].map(|()| self.pair().to_array());
        let places = [
            Birthplace::Box(self.vector()),
            Birthplace::Sphere(self.number()),
            Birthplace::Disc(self.number()),
        ];
        Emitter {
            seed: self.rng.u64(..),
            rate: self.rarely(9.0, [0.0, -1.0, 5e-324, f64::NAN, f64::INFINITY]),
            burst: self.rng.u32(..9),
            start: self.maybe(Self::number),
            stop: self.maybe(Self::number),
            lifetime: [1.0, 2.0]
                .map(|usual| self.rarely(usual, [0.0, -1.0, 5e-324, f64::NAN, f64::NEG_INFINITY])),
            source: self.pick(places),
            direction: self.vector(),
            spread: self.number(),
            speed,
            gravity: self.vector(),
            drag: self.number(),
            wander: self.number(),
            planes: self
                .list(3, |random| Plane::new(random.vector(), random.vector()))
                .into_iter()
                .flatten()
                .collect(),
            bounce: self.number(),
            friction: self.number(),
            sizes: self.list(3, Self::fraction),
            size_factor,
            colours: self.list(3, Self::colour),
            rotation,
            spin,
            frames: self.pick([FrameOrder::OverLife, FrameOrder::Random]),
        }
    }

    pub fn terrain(&mut self) -> Option<Terrain> {
        let size = DVec3::new(self.up_to(4.0), self.number(), self.up_to(4.0));
        let [hills, roughness, ridges, coast] = [(); 4].map(|()| self.number());
        let noise = Noise {
            seed: self.rng.u64(..),
            hills,
            octaves: self.integer(),
            roughness,
            ridges,
            coast,
        };
        let from_image = || Terrain::from_image(&Self::new(noise.seed).image().into(), size);
        Terrain::from_noise(&noise, [self.integer(), self.integer()], size)
            .or_else(|_| from_image())
            .ok()
    }
}
