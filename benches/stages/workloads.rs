//! Scenes that each stress one part of the pipeline. `amount` scales that part.

use fastrand::Rng;
use kawara::lanes::{FloatsExt, Simd, Vec3s};
use kawara::math::{Axes, DVec2, DVec3, Transform, Vec3};
use kawara::scene::{
    AlphaMode, Encoding, Light, Map, MeshData, Particles, Shape, Sprite, Texture, Topology,
};
use kawara::shading::{Lights, Shader, Shading, Surface};
use kawara::{Camera, Colour, Material, Mesh, Node, Scene};
use std::sync::Arc;

pub struct Workload {
    pub name: &'static str,
    /// What `amount` counts, and its usual value.
    pub unit: &'static str,
    pub amount: u32,
    fill: fn(&mut Scene, &mut Rng, u32),
}

const fn workload(
    name: &'static str,
    amount: u32,
    unit: &'static str,
    fill: fn(&mut Scene, &mut Rng, u32),
) -> Workload {
    Workload {
        name,
        unit,
        amount,
        fill,
    }
}

pub const WORKLOADS: [Workload; 14] = [
    workload("mesh", 200_000, "triangles", mesh),
    workload("instances", 5_000, "meshes of 1,024 triangles", instances),
    workload("nodes", 10_000, "boxes in a tree", nodes),
    workload("materials", 500, "textured materials", materials),
    workload("lambert", 4, "point lights", |scene, random, amount| {
        point_lights(scene, random, amount, Shading::Lambert)
    }),
    workload("custom", 4, "point lights", |scene, random, amount| {
        point_lights(scene, random, amount, Shading::custom(OwnLambert))
    }),
    workload("shadows", 500, "casters", shadows),
    workload("particles", 20_000, "sprites", particles),
    workload("layers", 10, "parallel panes", |scene, random, amount| {
        panes(scene, random, amount, 0.0)
    }),
    workload(
        "crossing",
        10,
        "panes that all cross",
        |scene, random, amount| panes(scene, random, amount, 1.2),
    ),
    workload("glass", 20, "overlapping balls", glass),
    workload(
        "slivers",
        2_000,
        "long thin triangles",
        |scene, random, amount| scatter(scene, random, amount, Topology::Triangles, 4.0),
    ),
    workload("lines", 50_000, "lines", |scene, random, amount| {
        scatter(scene, random, amount, Topology::Lines, 0.1)
    }),
    workload("points", 200_000, "points", |scene, random, amount| {
        scatter(scene, random, amount, Topology::Points, 0.0)
    }),
];

impl Workload {
    pub fn build(&self, amount: u32) -> (Scene, Camera) {
        let mut scene = Scene::new();
        (self.fill)(&mut scene, &mut Rng::with_seed(7), amount);
        (
            scene,
            Camera::look_at([1.0, 4.0, -8.0], [0.0; 3], Axes::default()),
        )
    }
}

fn random_position(random: &mut Rng) -> DVec3 {
    DVec3::from_array([5.0, 2.5, 3.0].map(|reach| (random.f64() * 2.0 - 1.0) * reach))
}

fn colour(random: &mut Rng) -> Colour {
    Colour::linear(random.f32(), random.f32(), random.f32())
}

fn random_material(random: &mut Rng) -> Material {
    Material::new(
        Shading::MetallicRoughness {
            metallic: 0.0,
            roughness: 0.4,
        },
        colour(random),
    )
}

fn noise_texture(random: &mut Rng, side: u32) -> Option<Map> {
    let image = image::RgbaImage::from_fn(side, side, |_, _| random.u32(..).to_le_bytes().into());
    Some(Map::new(Texture::new(image, Encoding::Srgb)))
}

fn sphere(radius: f64) -> Arc<Mesh> {
    Arc::new(
        Shape::Sphere {
            radius,
            segments: 32,
        }
        .mesh(),
    )
}

fn floor() -> Mesh {
    Shape::Plane {
        size: DVec2::splat(100.0),
    }
    .mesh()
}

fn mesh(scene: &mut Scene, random: &mut Rng, triangles: u32) {
    scene.add(Node::mesh(
        Shape::Torus {
            radius: 3.0,
            tube_radius: 1.3,
            segments: triangles.isqrt(),
        }
        .mesh(),
        random_material(random),
    ));
}

fn instances(scene: &mut Scene, random: &mut Rng, count: u32) {
    let (mesh, material) = (
        Arc::new(
            Shape::Torus {
                radius: 0.1,
                tube_radius: 0.04,
                segments: 32,
            }
            .mesh(),
        ),
        Arc::new(random_material(random)),
    );
    for _ in 0..count {
        scene.add(Node::mesh(mesh.clone(), material.clone()).at(random_position(random)));
    }
}

fn nodes(scene: &mut Scene, random: &mut Rng, count: u32) {
    let (mesh, material) = (
        Arc::new(
            Shape::Box {
                size: DVec3::splat(0.04),
            }
            .mesh(),
        ),
        Arc::new(random_material(random)),
    );
    let mut ids = Vec::new();
    for index in 0..count as usize {
        let parent = (index / 10).checked_sub(1).map(|parent| ids[parent]);
        ids.push(scene.add_under(
            parent,
            Node::mesh(mesh.clone(), material.clone()).at(random_position(random) * 0.4),
        ));
    }
}

fn materials(scene: &mut Scene, random: &mut Rng, count: u32) {
    let mesh = sphere(0.2);
    for _ in 0..count {
        scene.add(
            Node::mesh(
                mesh.clone(),
                Material {
                    base_map: noise_texture(random, 32),
                    ..random_material(random)
                },
            )
            .at(random_position(random)),
        );
    }
}

/// The same work as the built-in model, through the public `Shader` trait.
struct OwnLambert;

impl Shader for OwnLambert {
    #[inline(always)]
    fn shade<S: Simd>(&self, surface: &Surface<S>, lights: Lights<S>) -> Vec3s<S> {
        let mut sum = surface.black();
        for light in lights {
            sum +=
                light.colour * (surface.normal.dot(light.to_light).at_least(0.0) * light.strength);
        }
        sum * surface.base * std::f32::consts::FRAC_1_PI
    }
}

fn point_lights(scene: &mut Scene, random: &mut Rng, count: u32, shading: Shading) {
    scene.add(Node::mesh(floor(), Material::new(shading, Colour::WHITE)));
    for _ in 0..count {
        scene.add(Node::light(Light::point(5.0)).at(random_position(random) + DVec3::Y * 3.0));
    }
}

fn shadows(scene: &mut Scene, random: &mut Rng, count: u32) {
    instances(scene, random, count);
    scene.add(Node::mesh(floor(), random_material(random)).at([0.0, -2.7, 0.0]));
    scene.add(Node::light(Light {
        shadows: true,
        ..Light::directional([1.0, -2.0, 0.5], 3.0)
    }));
}

fn particles(scene: &mut Scene, random: &mut Rng, count: u32) {
    let material = Material {
        base_map: noise_texture(random, 16),
        alpha: AlphaMode::Blend,
        ..Material::new(Shading::Unlit, Colour::WHITE)
    };
    let sprite = |_| Sprite {
        position: random_position(random).as_vec3(),
        size: 0.05,
        rotation: random.f32() * 6.0,
        ..Sprite::default()
    };
    let sprites = Arc::new((0..count).map(sprite).collect());
    scene.add(Node::particles(Particles {
        material: material.into(),
        sprites,
        ..Particles::default()
    }));
}

fn panes(scene: &mut Scene, random: &mut Rng, count: u32, tilt: f64) {
    let mesh = Arc::new(
        Shape::Plane {
            size: DVec2::splat(4.0),
        }
        .mesh(),
    );
    for index in 0..count {
        let material = Material {
            double_sided: true,
            ..Material::new(Shading::Unlit, colour(random).with_alpha(0.1))
        };
        let turned = Transform::from_rotation_z((random.f64() - 0.5) * tilt);
        scene.add(
            Node::mesh(mesh.clone(), material)
                .with_transform(turned)
                .at([0.0, f64::from(index) * 0.002, 0.0]),
        );
    }
}

fn glass(scene: &mut Scene, random: &mut Rng, count: u32) {
    let mesh = sphere(0.8);
    for _ in 0..count {
        let material = Material {
            double_sided: true,
            alpha: AlphaMode::Blend,
            base: colour(random).with_alpha(0.3),
            ..random_material(random)
        };
        scene.add(Node::mesh(mesh.clone(), material).at(random_position(random) * 0.6));
    }
}

fn scatter(scene: &mut Scene, random: &mut Rng, count: u32, topology: Topology, length: f32) {
    let mut positions = Vec::new();
    for _ in 0..count {
        let (start, along) = (
            random_position(random).as_vec3(),
            random_position(random).as_vec3().normalize() * length,
        );
        positions.extend(
            [start, start + along, start + Vec3::splat(0.005)]
                .into_iter()
                .take(topology.corners()),
        );
    }
    let data = MeshData {
        topology,
        indices: (0..positions.len() as u32).collect(),
        positions,
        ..MeshData::default()
    };
    scene.add(Node::mesh(
        Mesh::new(data).expect("one index for each vertex"),
        Material {
            double_sided: true,
            ..random_material(random)
        },
    ));
}
