//! Seeded random scenes that use most features.

use super::*;
use fastrand::Rng;
use kawara::math::{DQuat, DVec3, Handedness, Transform, UpAxis};
use kawara::scene::{AlphaMode, Encoding, Light, Map, Particles, Sprite, Texture};
use std::sync::Arc;

fn colour(random: &mut Rng) -> Colour {
    Colour::linear(random.f32(), random.f32(), random.f32()).with_alpha(between(random, 0.2, 0.9))
}

/// Intersecting triangles in a hierarchy, some instanced, mirrored or translucent, and particles
/// among them. The camera is often inside the geometry. With `is_lit`, there are textures, lights and
/// shadows too.
pub fn random_scene(seed: u64, is_lit: bool) -> (Scene, Camera) {
    let random = &mut Rng::with_seed(seed);
    let mut scene = Scene::new();
    scene.axes = Axes {
        handedness: [Handedness::Left, Handedness::Right][random.usize(..2)],
        up: [UpAxis::X, UpAxis::Y, UpAxis::Z][random.usize(..3)],
    };
    // Sometimes far from the origin, as in geographic coordinates.
    let origin = if seed % 5 == 4 {
        DVec3::new(4.5e6, -5e5, 300.0)
    } else {
        DVec3::ZERO
    };
    let mut parents = vec![scene.add(Node::default().at(origin))];
    let meshes = [(2, 3.0), (20, 1.0), (150, 0.25)]
        .map(|(triangles, size)| Arc::new(triangle_soup(random, triangles, size, is_lit)));
    for _ in 0..7 {
        let scale = vector(random, 0.3) + 1.0 - Vec3::X * [0.0, 2.0][random.usize(..2)];
        let rotation = DQuat::from_scaled_axis(vector(random, 3.0).as_dvec3());
        let transform = Transform::from_scale_rotation_translation(
            scale.as_dvec3(),
            rotation,
            vector(random, 1.0).as_dvec3(),
        );
        let node = Node::mesh(meshes[random.usize(..3)].clone(), material(random, is_lit))
            .with_transform(transform);
        parents.push(scene.add_under(parents[random.usize(..parents.len())], node));
    }
    for alpha in [AlphaMode::Blend, AlphaMode::Add] {
        let mut sprite = |_| Sprite {
            position: vector(random, 2.0),
            size: random.f32(),
            rotation: between(random, 0.0, 7.0),
            colour: colour(random),
            frame: 0,
        };
        let sprites = Arc::new((0..15).map(&mut sprite).collect());
        let material = Arc::new(Material {
            alpha,
            base_map: is_lit.then(|| map(random)),
            ..unlit(Colour::WHITE)
        });
        scene.add_under(
            parents[0],
            Node::particles(Particles {
                material,
                sprites,
                ..Particles::default()
            }),
        );
    }
    if is_lit {
        scene.add(Node::light(Light {
            shadows: seed.is_multiple_of(4),
            ..Light::directional(vector(random, 1.0).as_dvec3(), 2.0)
        }));
        scene.add_under(parents[1], Node::light(Light::point(5.0)));
        scene.add(Node::light(Light::ambient(0.2)));
    }

    let lens = if seed % 4 == 3 {
        Lens::Orthographic(Span::Vertical(6.0))
    } else {
        Lens::Perspective(Span::Horizontal(1.2))
    };
    let eye = origin + (vector(random, 1.0).normalize() * between(random, 1.0, 7.0)).as_dvec3();
    let mut camera = Camera::look_at(eye, origin, scene.axes).with_lens(lens);
    if seed.is_multiple_of(3) {
        camera.near = Some(1.0);
        camera.far = Some(7.0);
    }
    (scene, camera)
}

fn triangle_soup(random: &mut Rng, triangles: u32, size: f32, is_lit: bool) -> Mesh {
    let mut data = MeshData {
        indices: (0..3 * triangles).collect(),
        uv_sets: vec![vec![]],
        ..MeshData::default()
    };
    for _ in 0..triangles {
        let centre = vector(random, 1.5);
        for _ in 0..3 {
            data.positions.push(centre + vector(random, size));
            data.uv_sets[0].push(vector(random, 2.0).truncate());
            if is_lit {
                data.normals.push(vector(random, 1.0).normalize());
            }
            if is_lit && triangles == 20 {
                data.colours.push(colour(random).to_array());
            }
        }
    }
    Mesh::new(data).unwrap()
}

fn material(random: &mut Rng, is_lit: bool) -> Material {
    let alpha = [AlphaMode::Opaque, AlphaMode::Blend, AlphaMode::Mask(0.4)][random.usize(..3)];
    let untextured = Material {
        alpha,
        double_sided: random.bool(),
        ..unlit(colour(random))
    };
    if !is_lit {
        return untextured;
    }
    let (specular, shininess) = (Vec3::splat(0.5), 30.0);
    let shading = match random.u8(..4) {
        0 => Shading::Lambert,
        1 => Shading::Phong {
            specular,
            shininess,
        },
        2 => Shading::Blinn {
            specular,
            shininess,
        },
        _ => Shading::MetallicRoughness {
            metallic: random.f32(),
            roughness: random.f32(),
        },
    };
    let mut maybe_map = || random.bool().then(|| map(random));
    let [
        base_map,
        normal_map,
        reflectance_map,
        emissive_map,
        occlusion_map,
    ] = [(); 5].map(|()| maybe_map());
    Material {
        shading,
        base_map,
        normal_map,
        reflectance_map,
        emissive_map,
        occlusion_map,
        emissive: Vec3::splat(0.05),
        ..untextured
    }
}

fn map(random: &mut Rng) -> Map {
    use kawara::scene::{Sampler, Wrap};
    let image = image::RgbaImage::from_fn(random.u32(1..40), random.u32(1..40), |_, _| {
        random.u32(..).to_le_bytes().into()
    });
    let wrap = [(); 2].map(|()| [Wrap::Repeat, Wrap::Clamp, Wrap::Mirror][random.usize(..3)]);
    let sampler = Sampler {
        wrap,
        ..[Sampler::NEAREST, Sampler::BILINEAR, Sampler::TRILINEAR][random.usize(..3)]
    };
    Map {
        sampler,
        ..Map::new(Texture::new(image, Encoding::Srgb))
    }
}
