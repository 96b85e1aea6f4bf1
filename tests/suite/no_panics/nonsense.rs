//! Seeded values of the library's types. Most of their parts are ordinary, so that the odd ones get deep inside.

use kawara::image::RgbaImage;
use kawara::math::{Axes, DVec2, DVec3, Lens, Plane, Ray, Rect, Span, Transform, UpAxis, Vec3};
use kawara::pipeline::{Break, Cull, LightChoice, ShadingMode};
use kawara::scene::*;
use kawara::shading::Shading;
use kawara::{Camera, Colour, Material, Mesh, Node, NodeId, Samples, Scene, Settings};
use std::sync::Arc;

const ODD: [f64; 12] = [
    f64::NAN,
    f64::INFINITY,
    f64::MAX,
    3e38,
    1e20,
    4.3e9,
    1e6,
    1.0,
    1e-20,
    1e-44,
    5e-324,
    0.0,
];

pub struct Nonsense {
    random: fastrand::Rng,
    /// One value in so many is odd.
    rarity: u32,
    /// From a scene with more nodes than most.
    ids: Vec<NodeId>,
}

impl Nonsense {
    pub fn new(seed: u64) -> Self {
        let mut other = Scene::new();
        let ids = (0..9).map(|_| other.add(Node::default())).collect();
        Self {
            random: fastrand::Rng::with_seed(seed),
            rarity: [4, 15, 50, 200][seed as usize % 4],
            ids,
        }
    }

    pub fn one_in(&mut self, chances: u32) -> bool {
        self.random.u32(..chances) == 0
    }

    pub fn pick<T, const N: usize>(&mut self, choices: [T; N]) -> T {
        self.random.choice(choices).unwrap()
    }

    pub fn rarely<T, const N: usize>(&mut self, usual: T, odd: [T; N]) -> T {
        if self.one_in(self.rarity) {
            self.pick(odd)
        } else {
            usual
        }
    }

    pub fn some<T>(&mut self, most: usize, make: impl Fn(&mut Self) -> T) -> Vec<T> {
        let count = self.random.usize(..=most);
        self.many(count, make)
    }

    fn many<T>(&mut self, count: usize, make: impl Fn(&mut Self) -> T) -> Vec<T> {
        (0..count).map(|_| make(self)).collect()
    }

    fn maybe<T>(&mut self, make: impl Fn(&mut Self) -> T) -> Option<T> {
        self.one_in(3).then(|| make(self))
    }

    /// Overwrites some bytes, most of them near the start, where a file's tables are.
    pub fn damage(&mut self, bytes: &mut [u8]) {
        for _ in 0..self.pick([3, 30, 300]) {
            let reach = self.pick([600, 30_000, bytes.len(), bytes.len()]);
            let byte = self.random.u8(..);
            bytes[self.random.usize(..reach)] = self.pick([0, 0x7f, 0x80, 0xff, byte]);
        }
    }

    pub fn number(&mut self) -> f64 {
        let (sign, usual) = (self.pick([1.0, -1.0]), self.random.f64() * 2.0);
        sign * self.rarely(usual, ODD)
    }

    /// Usually between 0 and `most`.
    fn up_to(&mut self, most: f64) -> f64 {
        let (sign, usual) = (self.rarely(1.0, [-1.0]), self.random.f64() * most);
        sign * self.rarely(usual, ODD)
    }

    fn share(&mut self) -> f32 {
        self.up_to(1.0) as f32
    }

    pub fn whole(&mut self) -> u32 {
        let usual = self.random.u32(..12);
        self.rarely(
            usual,
            [
                0,
                Settings::MAX_SIDE,
                Settings::MAX_SIDE + 1,
                1 << 31,
                u32::MAX - 1,
                u32::MAX,
            ],
        )
    }

    fn index(&mut self) -> usize {
        let usual = self.random.usize(..2);
        self.rarely(usual, [3, 17, usize::MAX])
    }

    pub fn id(&mut self) -> NodeId {
        self.ids[self.random.usize(..self.ids.len())]
    }

    pub fn pair(&mut self) -> DVec2 {
        DVec2::new(self.number(), self.number())
    }

    pub fn vector(&mut self) -> DVec3 {
        let usual = self.pair().extend(self.number());
        self.rarely(usual, [DVec3::ZERO, DVec3::Y, DVec3::NEG_Y])
    }

    fn short_vector(&mut self) -> Vec3 {
        self.vector().as_vec3()
    }

    pub fn colour(&mut self) -> Colour {
        [(); 4].map(|()| self.share()).into()
    }

    pub fn words(&mut self) -> String {
        let words = [
            "#", "rgb(", "hsl(", "from ", "calc(", ")", "f0", "1e99", "%", "/", ",", " ", "\t",
            "\n", "\0", "é", "瓦",
        ];
        self.some(9, |any| any.pick(words)).concat()
    }

    pub fn ray(&mut self) -> Ray {
        Ray {
            origin: self.vector(),
            direction: self.vector(),
        }
    }

    pub fn rect(&mut self) -> Rect {
        Rect {
            x: self.whole(),
            y: self.whole(),
            width: self.whole(),
            height: self.whole(),
        }
    }

    pub fn axes(&mut self) -> Axes {
        self.pick([
            Axes::default(),
            Axes::right_handed(UpAxis::X),
            Axes::right_handed(UpAxis::Z),
        ])
    }

    pub fn transform(&mut self) -> Transform {
        let any = Transform::from_cols(self.vector(), self.vector(), self.vector(), self.vector());
        let even = Transform::from_scale(DVec3::splat(self.number()));
        self.pick([any, even, Transform::IDENTITY])
    }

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
        let (near, far) = (
            self.maybe(|any| any.up_to(1.0)),
            self.maybe(|any| any.up_to(30.0)),
        );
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
        let look = self.pick([
            Unlit, Wireframe, Depth, Normals, Uvs, Mip, Overdraw, Tiles, Clipped,
        ]);
        Settings {
            region: self.one_in(6).then(|| self.rect()),
            samples: self.pick([Samples::One, Samples::Four, Samples::Eight]),
            background: self.colour(),
            lights: self.pick([LightChoice::Auto, LightChoice::Scene, LightChoice::Studio]),
            ambient: self.share(),
            shadows: self.one_in(20),
            shading: self.pick([Lit, Lit, look]),
            cull: self.pick([Cull::Auto, Cull::Back, Cull::Front, Cull::None]),
            broken: Break::ALL
                .iter()
                .copied()
                .filter(|_| self.one_in(12))
                .collect(),
            ..Settings::new(width, height)
        }
    }

    /// `image` lets a buffer be longer than its pixels need.
    fn image(&mut self) -> RgbaImage {
        let usual = [self.random.u32(1..20), self.random.u32(1..20)];
        let [width, height] = self.rarely(
            usual,
            [
                [0, 0],
                [0, 3],
                [3, 0],
                [1, Texture::MAX_SIDE + 1],
                [0, u32::MAX],
                [u32::MAX, 0],
            ],
        );
        let mut bytes = vec![0; 4 * (width * height) as usize + self.rarely(0, [1, 4, 999])];
        self.random.fill(&mut bytes);
        RgbaImage::from_raw(width, height, bytes).unwrap()
    }

    fn map(&mut self) -> Map {
        let texture = Texture::new(self.image(), self.pick([Encoding::Srgb, Encoding::Linear]));
        _ = texture.opacity();
        let wrap = [(); 2].map(|()| self.pick([Wrap::Repeat, Wrap::Clamp, Wrap::Mirror]));
        let sampler = Sampler {
            wrap,
            ..self.pick([Sampler::NEAREST, Sampler::BILINEAR, Sampler::TRILINEAR])
        };
        Map {
            texture: texture.into(),
            sampler,
            uv_set: self.index(),
            uv_transform: [(); 3].map(|()| self.pair().as_vec2()),
        }
    }

    fn material(&mut self) -> Material {
        let (specular, shininess, cutoff) =
            (self.short_vector(), self.up_to(90.0) as f32, self.share());
        let metal = Shading::MetallicRoughness {
            metallic: self.share(),
            roughness: self.share(),
        };
        let [phong, blinn] = [
            Shading::Phong {
                specular,
                shininess,
            },
            Shading::Blinn {
                specular,
                shininess,
            },
        ];
        Material {
            name: String::new(),
            shading: self.pick([
                Shading::Unlit,
                Shading::Lambert,
                Shading::ShadowCatcher,
                metal,
                phong,
                blinn,
            ]),
            base: self.colour(),
            base_map: self.maybe(Self::map),
            opacity_map: self.maybe(Self::map),
            alpha: self.pick([
                AlphaMode::Opaque,
                AlphaMode::Mask(cutoff),
                AlphaMode::Blend,
                AlphaMode::Add,
            ]),
            emissive: self.short_vector(),
            emissive_map: self.maybe(Self::map),
            ambient: self.maybe(Self::short_vector),
            reflectance_map: self.maybe(Self::map),
            normal_map: self.maybe(Self::map),
            normal_scale: self.share(),
            occlusion_map: self.maybe(Self::map),
            occlusion_strength: self.share(),
            double_sided: self.one_in(2),
            stroke_width: self.up_to(5.0) as f32,
        }
    }

    /// Usually one value for each vertex, or none.
    fn attribute<T>(&mut self, vertices: usize, make: impl Fn(&mut Self) -> T) -> Vec<T> {
        let usual = self.pick([vertices, 0]);
        let count = self.rarely(usual, [1, vertices + 1]);
        self.many(count, make)
    }

    fn mesh(&mut self) -> Mesh {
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
            indices: self.many(indices, |any| any.random.u32(..vertices.max(1) as u32)),
            positions: self.many(vertices, Self::short_vector),
            normals: self.attribute(vertices, Self::short_vector),
            tangents: self.attribute(vertices, |any| any.colour().into()),
            uv_sets: self.some(2, |any| any.attribute(vertices, |any| any.pair().as_vec2())),
            colours: self.attribute(vertices, |any| any.colour().into()),
        };
        Mesh::new(data).unwrap_or_else(|_| self.shape().mesh())
    }

    fn shape(&mut self) -> Shape {
        let (radius, height, segments) = (self.up_to(2.0), self.up_to(2.0), self.random.u32(..12));
        let shapes = [
            Shape::Box {
                size: self.vector(),
            },
            Shape::Plane { size: self.pair() },
            Shape::Disc {
                radius,
                segments: self.whole(),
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
                profile: self.some(4, Self::pair),
                segments,
            },
        ];
        self.pick(shapes)
    }

    fn light(&mut self) -> Light {
        let (direction, [inner_angle, outer_angle, exponent]) =
            (self.vector(), [(); 3].map(|()| self.up_to(2.0) as f32));
        let [constant, linear, quadratic] = [(); 3].map(|()| self.share());
        let falloff = Falloff {
            constant,
            linear,
            quadratic,
            range: self.maybe(Self::share),
        };
        let spot = LightKind::Spot {
            direction,
            falloff,
            inner_angle,
            outer_angle,
            exponent,
        };
        let kind = self.pick([
            LightKind::Ambient,
            LightKind::Directional { direction },
            LightKind::Point { falloff },
            spot,
        ]);
        Light {
            kind,
            colour: self.short_vector(),
            shadows: self.one_in(12),
        }
    }

    fn particles(&mut self) -> Particles {
        let sprite = |any: &mut Self| {
            let (position, colour) = (any.short_vector(), any.colour());
            Sprite {
                position,
                size: any.share(),
                rotation: any.share(),
                colour,
                frame: any.whole(),
            }
        };
        Particles {
            material: self.material().into(),
            sheet: [self.whole(), self.whole()],
            sprites: self.some(9, sprite).into(),
        }
    }

    /// Its rate and lifetimes are finite and small, or not finite: millions of particles are no fault, but are slow.
    pub fn emitter(&mut self) -> Emitter {
        let [speed, size_factor, rotation, spin] = [(); 4].map(|()| self.pair().to_array());
        let places = [
            Birthplace::Box(self.vector()),
            Birthplace::Sphere(self.number()),
            Birthplace::Disc(self.number()),
        ];
        Emitter {
            seed: self.random.u64(..),
            rate: self.rarely(9.0, [0.0, -1.0, 5e-324, f64::NAN, f64::INFINITY]),
            burst: self.random.u32(..9),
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
                .some(3, |any| Plane::new(any.vector(), any.vector()))
                .into_iter()
                .flatten()
                .collect(),
            bounce: self.number(),
            friction: self.number(),
            sizes: self.some(3, Self::share),
            size_factor,
            colours: self.some(3, Self::colour),
            rotation,
            spin,
            frames: self.pick([FrameOrder::OverLife, FrameOrder::Random]),
        }
    }

    pub fn terrain(&mut self) -> Option<Terrain> {
        let size = DVec3::new(self.up_to(4.0), self.number(), self.up_to(4.0));
        let [hills, roughness, ridges, coast] = [(); 4].map(|()| self.number());
        let noise = Noise {
            seed: self.random.u64(..),
            hills,
            octaves: self.whole(),
            roughness,
            ridges,
            coast,
        };
        let from_image = || Terrain::from_image(&Self::new(noise.seed).image().into(), size);
        Terrain::from_noise(&noise, [self.whole(), self.whole()], size)
            .or_else(|_| from_image())
            .ok()
    }

    fn repeat(&mut self) -> Repeat {
        self.pick([Repeat::Hold, Repeat::Loop, Repeat::Bounce])
    }

    pub fn track(&mut self) -> Option<Track> {
        use Interpolation::*;
        let mut times = self.some(5, Self::number);
        times.sort_by(f64::total_cmp);
        let (keys, count) = (
            times.len(),
            times.len() * self.pick([1, 3, 4, 16]) + self.rarely(0, [1]),
        );
        let track = Track::new(
            times,
            self.many(count, Self::number),
            self.pick([Step, Linear, Slerp, Cubic]),
        )
        .ok()?;
        let track = match self.random.u8(..5) {
            0 => track
                .with_handles(self.attribute(count, |any| [any.pair(), any.pair()]))
                .ok()?,
            1 => track
                .with_slopes(&self.attribute(count, |any| any.pair().to_array()))
                .ok()?,
            2 => track
                .with_interpolations(self.attribute(keys, |any| any.pick([Step, Slerp, Cubic])))
                .ok()?,
            3 => track.with_smooth_slopes(),
            _ => track,
        };
        Some(track.with_repeat(self.repeat(), self.repeat()))
    }

    fn animation(&mut self) -> Animation {
        let channel = |any: &mut Self| {
            let (index, first) = (any.index(), any.index());
            let others = [
                Target::Operation { index, first },
                Target::Weights { first },
            ];
            let (usual, other) = (
                any.pick([Target::Translation, Target::Rotation, Target::Scale]),
                any.pick(others),
            );
            Some(Channel::new(
                any.id(),
                any.pick([usual, other]),
                any.track()?,
            ))
        };
        let whole = Animation::new("", self.some(5, channel).into_iter().flatten().collect());
        let played = if self.one_in(2) {
            whole.clip(self.number(), self.number())
        } else {
            whole
        };
        Animation {
            repeat: self.repeat(),
            speed: self.number(),
            delay: self.number(),
            ..played
        }
    }

    fn operation(&mut self) -> Operation {
        use Operation::*;
        let (three, four) = ([0.0; 3], [0.0; 4]);
        let long = self.pick([Matrix([0.0; 16]), LookAt([0.0; 9]), Skew([0.0; 7])]);
        let mut operation = self.pick([
            Translate(three),
            Rotate(four),
            Quaternion(four),
            Scale(three),
            long,
        ]);
        operation.numbers_mut().fill_with(|| self.number());
        operation
    }

    fn rig(&mut self) -> Rig {
        let deformer = |any: &mut Self| {
            let rest = any.mesh();
            let vertices = rest.positions().len().min(100);
            let target = |any: &mut Self| {
                let [positions, normals, tangents] =
                    [(); 3].map(|()| any.attribute(vertices, Self::short_vector));
                MorphTarget {
                    positions,
                    normals,
                    tangents,
                }
            };
            let weights = |any: &mut Self| any.some(5, |any| (any.whole() / 4, any.share()));
            let influences = any
                .one_in(2)
                .then(|| Arc::new(any.attribute(vertices, weights).into_iter().collect()));
            Deformer {
                part: any.index(),
                rest: rest.into(),
                targets: any.some(2, target).into(),
                influences,
            }
        };
        Rig {
            operations: self.some(3, Self::operation),
            weights: self.some(3, Self::number),
            joints: self
                .some(3, |any| Joint {
                    node: any.id(),
                    joint_from_mesh: any.transform(),
                })
                .into(),
            deformers: self.some(2, deformer),
            ..Rig::default()
        }
    }

    fn place(&mut self) -> Place {
        let places = [
            Place::picture(self.pair().abs() / 2.0),
            Place::on_node(self.maybe(Self::id), self.vector()),
        ];
        self.pick(places).moved(self.pair() * 5.0)
    }

    pub fn overlay(&mut self) -> Overlay {
        let (colour, size) = (
            self.colour(),
            DVec2::new(self.up_to(30.0), self.up_to(30.0)),
        );
        let figure = match self.random.u8(..4) {
            0 => Figure::Rectangle { size, colour },
            1 => Figure::Line {
                to: self.place(),
                width: self.up_to(4.0),
                colour,
            },
            2 => Figure::Image {
                image: self.image().into(),
                size: self.pick([Some(size), None]),
                tint: colour,
            },
            _ => Figure::Text(Text {
                size: self.up_to(20.0).min(99.0) as f32,
                padding: self.up_to(4.0) as f32,
                wrap: self.maybe(|any| any.up_to(30.0) as f32),
                background: colour,
                ..Text::new(self.words())
            }),
        };
        Overlay {
            place: self.place(),
            align: self.pair() / 2.0,
            figure,
        }
    }

    fn node(&mut self) -> Node {
        Node {
            name: String::new(),
            transform: self.transform(),
            parts: self.some(2, |any| Part::new(any.mesh(), any.material())),
            particles: self.maybe(Self::particles).map(Box::new),
            emitter: self.one_in(8).then(|| self.emitter().into()),
            terrain: self.maybe(Self::terrain).flatten().map(Arc::new),
            camera: self.maybe(Self::camera).map(Box::new),
            light: self.maybe(Self::light).map(Box::new),
            rig: self.maybe(Self::rig).map(Box::new),
        }
    }

    /// Posed. Its ids are another scene's, so some name no node, some a later one, and some the node that holds them.
    pub fn scene(&mut self) -> Scene {
        let mut scene = Scene::new();
        scene.axes = self.axes();
        for node in [vec![self.node()], self.some(5, Self::node)].concat() {
            scene.add_under(self.id(), node);
        }
        scene.animations = self.some(2, Self::animation);
        scene.overlays = self.some(1, Self::overlay);
        scene.viewports = self.some(2, |any| Viewport {
            camera: any.id(),
            corner: any.pair(),
            size: any.pair(),
        });
        if self.one_in(6) {
            scene.insert(self.id(), scene.clone());
        }
        scene.set_time(self.number());
        scene
    }
}
