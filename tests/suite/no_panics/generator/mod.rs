//! Generates seeded random values of the library's types. Most fields are valid, so that the few
//! extreme ones pass the first checks and reach the code behind them.

mod animation;
mod geometry;
mod materials;
mod scenes;
mod views;

use kawara::math::{Axes, DVec2, DVec3, Ray, Rect, Transform, UpAxis, Vec3};
use kawara::{Colour, Node, NodeId, Scene, Settings};

const EXTREME: [f64; 12] = [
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

pub struct Generator {
    rng: fastrand::Rng,
    /// One value in this list_of_length is extreme.
    rarity: u32,
    /// Ids from another scene, which has more nodes than most generated ones.
    ids: Vec<NodeId>,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let mut other = Scene::new();
        let ids = (0..9).map(|_| other.add(Node::default())).collect();
        Self {
            rng: fastrand::Rng::with_seed(seed),
            rarity: [4, 15, 50, 200][seed as usize % 4],
            ids,
        }
    }

    pub fn one_in(&mut self, chances: u32) -> bool {
        self.rng.u32(..chances) == 0
    }

    pub fn pick<T, const N: usize>(&mut self, choices: [T; N]) -> T {
        self.rng.choice(choices).unwrap()
    }

    pub fn rarely<T, const N: usize>(&mut self, usual: T, extreme: [T; N]) -> T {
        if self.one_in(self.rarity) {
            self.pick(extreme)
        } else {
            usual
        }
    }

    pub fn list<T>(&mut self, max: usize, make: impl Fn(&mut Self) -> T) -> Vec<T> {
        let count = self.rng.usize(..=max);
        self.list_of_length(count, make)
    }

    fn list_of_length<T>(&mut self, count: usize, make: impl Fn(&mut Self) -> T) -> Vec<T> {
        (0..count).map(|_| make(self)).collect()
    }

    fn maybe<T>(&mut self, make: impl Fn(&mut Self) -> T) -> Option<T> {
        self.one_in(3).then(|| make(self))
    }

    /// Overwrites some bytes, most of them near the start, where a file's tables are.
    pub fn corrupt(&mut self, bytes: &mut [u8]) {
        for _ in 0..self.pick([3, 30, 300]) {
            let end = self.pick([600, 30_000, bytes.len(), bytes.len()]);
            let byte = self.rng.u8(..);
            bytes[self.rng.usize(..end)] = self.pick([0, 0x7f, 0x80, 0xff, byte]);
        }
    }

    pub fn number(&mut self) -> f64 {
        let sign = self.pick([1.0, -1.0]);
        let usual = self.rng.f64() * 2.0;
        sign * self.rarely(usual, EXTREME)
    }

    /// Usually between 0 and `max`.
    fn up_to(&mut self, max: f64) -> f64 {
        let sign = self.rarely(1.0, [-1.0]);
        let usual = self.rng.f64() * max;
        sign * self.rarely(usual, EXTREME)
    }

    fn fraction(&mut self) -> f32 {
        self.up_to(1.0) as f32
    }

    pub fn integer(&mut self) -> u32 {
        let usual = self.rng.u32(..12);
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
        let usual = self.rng.usize(..2);
        self.rarely(usual, [3, 17, usize::MAX])
    }

    pub fn id(&mut self) -> NodeId {
        self.ids[self.rng.usize(..self.ids.len())]
    }

    pub fn pair(&mut self) -> DVec2 {
        DVec2::new(self.number(), self.number())
    }

    pub fn vector(&mut self) -> DVec3 {
        let usual = self.pair().extend(self.number());
        self.rarely(usual, [DVec3::ZERO, DVec3::Y, DVec3::NEG_Y])
    }

    fn vector_f32(&mut self) -> Vec3 {
        self.vector().as_vec3()
    }

    pub fn colour(&mut self) -> Colour {
        [(); 4].map(|()| self.fraction()).into()
    }

    pub fn words(&mut self) -> String {
        let words = [
            "#", "rgb(", "hsl(", "from ", "calc(", ")", "f0", "1e99", "%", "/", ",", " ", "\t",
            "\n", "\0", "é", "瓦",
        ];
        self.list(9, |random| random.pick(words)).concat()
    }

    pub fn ray(&mut self) -> Ray {
        Ray {
            origin: self.vector(),
            direction: self.vector(),
        }
    }

    pub fn rect(&mut self) -> Rect {
        Rect {
            x: self.integer(),
            y: self.integer(),
            width: self.integer(),
            height: self.integer(),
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
        let general =
            Transform::from_cols(self.vector(), self.vector(), self.vector(), self.vector());
        let uniform_scale = Transform::from_scale(DVec3::splat(self.number()));
        self.pick([general, uniform_scale, Transform::IDENTITY])
    }
}
