//! Shading models, lights and shadows against their formulas.

use super::*;
use kawara::lanes::{Simd, Vec3s};
use kawara::math::{DVec3, Transform};
use kawara::scene::{Encoding, Falloff, Light, LightKind, Map, Texture};
use kawara::shading::{Lights, Shader, Surface};
use std::f32::consts::PI;

const BASE: f32 = 0.6;
/// The square's normal, which is also the direction to the eye.
const NORMAL: Vec3 = Vec3::NEG_Z;

fn red_at_centre(nodes: impl IntoIterator<Item = Node>) -> f32 {
    linear(
        &scene_of(nodes),
        &facing_square(),
        &settings(9, 9, Samples::One),
    )[40][0]
}

fn quad(shading: Shading) -> Node {
    Node::mesh(
        square(0.0),
        Material::new(shading, Colour::linear(BASE, BASE, BASE)),
    )
}

fn directional_light(to_light: Vec3) -> Node {
    Node::light(Light::directional(-to_light.as_dvec3(), PI))
}

#[track_caller]
fn assert_near(found: f32, expected: f32) {
    assert!(
        (found - expected).abs() < 2e-4 * expected.max(1.0),
        "{found} is not {expected}"
    );
}

/// The BRDF of glTF 2.0, appendix B, term by term.
fn gltf_brdf(metallic: f32, roughness: f32, [n, l, v]: [Vec3; 3]) -> f32 {
    let h = (l + v).normalize();
    let a2 = libm::powf(roughness, 4.0);
    let distribution = a2 / (PI * libm::powf(n.dot(h) * n.dot(h) * (a2 - 1.0) + 1.0, 2.0));
    // Smith's Λ for GGX gives the height-correlated masking-shadowing function G.
    let lambda = |cosine: f32| ((1.0 + a2 * (1.0 / (cosine * cosine) - 1.0)).sqrt() - 1.0) / 2.0;
    let masking = 1.0 / (1.0 + lambda(n.dot(l)) + lambda(n.dot(v)));
    let specular = distribution * masking / (4.0 * n.dot(l) * n.dot(v));
    let fresnel = |f0: f32| f0 + (1.0 - f0) * libm::powf(1.0 - v.dot(h).min(1.0), 5.0);
    let dielectric = (1.0 - fresnel(0.04)) * BASE / PI + fresnel(0.04) * specular;
    dielectric * (1.0 - metallic) + fresnel(BASE) * specular * metallic
}

#[test]
fn each_model_follows_its_formula_for_any_direction_of_light_and_eye() {
    let specular = Vec3::splat(0.3);
    let shininess = 12.0;
    let directions = [
        NORMAL,
        Vec3::new(0.2, 0.1, -1.0),
        Vec3::new(-3.0, 1.0, -0.5),
        Vec3::new(3.7, -0.9, -1.0),
    ]
    .map(Vec3::normalize);
    for l in directions {
        for v in directions {
            let camera = Camera::look_at((v * 5.0).as_dvec3(), [0.0; 3], Axes::default())
                .with_lens(Lens::Orthographic(Span::Vertical(2.0)));
            let lit = |shading| {
                let scene = scene_of([quad(shading), directional_light(l)]);
                linear(&scene, &camera, &settings(9, 9, Samples::One))[40][0]
            };
            let n_l = NORMAL.dot(l);
            let highlight = |cosine: f32| 0.3 * libm::powf(cosine.max(0.0), shininess);
            assert_near(lit(Shading::Unlit), BASE);
            assert_near(lit(Shading::Lambert), BASE * n_l);
            let phong = highlight((-l).reflect(NORMAL).dot(v));
            assert_near(
                lit(Shading::Phong {
                    specular,
                    shininess,
                }),
                BASE * n_l + phong,
            );
            let blinn = highlight(NORMAL.dot((l + v).normalize()));
            assert_near(
                lit(Shading::Blinn {
                    specular,
                    shininess,
                }),
                BASE * n_l + blinn,
            );
            for (metallic, roughness) in [(0.0, 0.5), (1.0, 0.3), (0.4, 1.0)] {
                let expected = gltf_brdf(metallic, roughness, [NORMAL, l, v]) * n_l * PI;
                assert_near(
                    lit(Shading::MetallicRoughness {
                        metallic,
                        roughness,
                    }),
                    expected,
                );
            }
        }
    }
    let from_behind = directional_light(Vec3::new(1.0, 0.0, 0.1));
    assert_eq!(
        red_at_centre([
            quad(Shading::Blinn {
                specular,
                shininess
            }),
            from_behind
        ]),
        0.0
    );
}

#[test]
fn normals_are_transformed_by_the_inverse_transpose() {
    let stored = Vec3::new(0.6, 0.3, -1.0).normalize();
    let flat = square(0.0);
    let smooth = Mesh::new(MeshData {
        indices: flat.indices().to_vec(),
        positions: flat.positions().to_vec(),
        normals: vec![stored; 4],
        ..MeshData::default()
    })
    .unwrap();
    let to_light = Vec3::new(0.3, 0.5, -1.0).normalize();
    for scale in [[3.0, 1.0, 0.5], [0.5, 4.0, 1.0], [-2.0, 1.0, 0.25]] {
        // Scaling after a rotation also shears.
        let transform = Transform::from_scale(scale.into()) * Transform::from_rotation_y(0.4);
        for (mesh, normal) in [(&smooth, stored), (&flat, NORMAL)] {
            let expected = transform.matrix3.inverse().transpose() * normal.as_dvec3();
            let expected = expected.normalize().as_vec3();
            let node = Node::mesh(mesh.clone(), Material::default()).with_transform(transform);
            assert_near(
                red_at_centre([node.clone(), directional_light(to_light)]),
                expected.dot(to_light),
            );
            let hit = hits(&scene_of([node]), &facing_square(), &Settings::new(9, 9))[40];
            assert!(hit.unwrap().normal.abs_diff_eq(expected, 1e-4));
        }
    }
}

#[test]
fn lights_are_attenuated_by_distance_and_angle() {
    let lit = |kind| {
        red_at_centre([
            quad(Shading::Lambert),
            Node::light(Light::new(kind, Vec3::splat(PI))).at([0.0, 0.0, -2.0]),
        ]) / BASE
    };
    let inverse_square = Falloff::default();
    assert_near(lit(LightKind::Ambient), PI);
    assert_near(
        lit(LightKind::Point {
            falloff: inverse_square,
        }),
        0.25,
    );
    assert_near(
        lit(LightKind::Point {
            falloff: Falloff {
                range: Some(4.0),
                ..inverse_square
            },
        }),
        0.25 * (1.0 - 0.0625),
    );
    assert_near(
        lit(LightKind::Point {
            falloff: Falloff {
                constant: 1.0,
                linear: 0.5,
                quadratic: 0.25,
                range: None,
            },
        }),
        1.0 / 3.0,
    );
    let spot = |off_axis: f64, exponent| {
        let direction = Transform::from_rotation_y(off_axis).transform_vector3(DVec3::Z);
        lit(LightKind::Spot {
            direction,
            falloff: inverse_square,
            inner_angle: 0.3,
            outer_angle: 0.6,
            exponent,
        }) * 4.0
    };
    assert_near(spot(0.2, 0.0), 1.0);
    assert_near(spot(0.2, 10.0), libm::powf(libm::cosf(0.2), 10.0));
    assert_near(
        spot(0.45, 0.0).sqrt(),
        (libm::cosf(0.45) - libm::cosf(0.6)) / (libm::cosf(0.3) - libm::cosf(0.6)),
    );
    assert_near(spot(0.7, 0.0), 0.0);
}

#[test]
fn a_normal_map_tilts_red_along_u_and_green_up_the_image_even_when_mirrored() {
    let tilted = |texel: [u8; 3], mirror: f64, to_light: Vec3| {
        let normal_map = Some(Map::new(Texture::new(
            image::RgbImage::from_pixel(1, 1, texel.into()),
            Encoding::Linear,
        )));
        let node = Node::mesh(
            square(0.0),
            Material {
                normal_map,
                ..Material::default()
            },
        );
        red_at_centre([
            node.with_transform(Transform::from_scale(DVec3::new(mirror, 1.0, 1.0))),
            directional_light(to_light),
        ])
    };
    for mirror in [1.0, -1.0] {
        assert!(tilted([218, 128, 218], mirror, Vec3::new(mirror as f32, 0.0, -1.0)) > 0.99);
        assert!(tilted([128, 218, 218], mirror, Vec3::new(0.0, 1.0, -1.0)) > 0.99);
    }
}

#[test]
fn a_back_face_is_lit_on_the_side_that_is_seen() {
    let node = Node::mesh(
        square(0.0),
        Material {
            double_sided: true,
            ..Material::default()
        },
    );
    assert_near(
        red_at_centre([
            node.with_transform(Transform::from_rotation_y(PI.into())),
            directional_light(NORMAL),
        ]),
        1.0,
    );
}

#[test]
fn a_shadow_falls_where_the_light_is_blocked_and_nowhere_else() {
    // The occluder is out of view. Its shadow covers x from -0.25 to 0.25 under the directional
    // light, and twice that under the spot light.
    let occluder = quad(Shading::Lambert)
        .with_transform(Transform::from_scale(DVec3::new(0.25, 3.0, 1.0)))
        .at([2.0, 0.0, -2.0]);
    let direction = DVec3::new(-1.0, 0.0, 1.0);
    let spot = LightKind::Spot {
        direction,
        falloff: Falloff::default(),
        inner_angle: 0.5,
        outer_angle: 0.6,
        exponent: 0.0,
    };
    for (kind, half_width) in [(LightKind::Directional { direction }, 0.25), (spot, 0.5)] {
        let [unshadowed, shadowed] = [false, true].map(|shadows| {
            let light = Node::light(Light {
                shadows,
                ..Light::new(kind, Vec3::ONE)
            })
            .at([4.0, 0.0, -4.0]);
            linear(
                &scene_of([quad(Shading::Lambert), occluder.clone(), light]),
                &facing_square(),
                &Settings::new(64, 64),
            )
        });
        for (index, (unshadowed, shadowed)) in unshadowed.iter().zip(shadowed).enumerate() {
            let from_edge = (((index % 64) as f32 + 0.5) / 32.0 - 1.0).abs() - half_width;
            assert!(unshadowed[0] > 0.0);
            assert!(
                from_edge.abs() < 0.06
                    || (shadowed[0] - if from_edge > 0.0 { unshadowed[0] } else { 0.0 }).abs()
                        < 1e-6,
                "{kind:?} {index}"
            );
        }
    }
}

#[test]
fn a_custom_shader_gets_the_surface_and_the_lights() {
    struct Probe;
    impl Shader for Probe {
        #[inline(always)]
        fn shade<S: Simd>(&self, surface: &Surface<S>, mut lights: Lights<S>) -> Vec3s<S> {
            let cosine = surface
                .normal
                .dot(lights.next().expect("one light").to_light);
            Vec3s {
                x: surface.uv[0],
                y: surface.position.z,
                z: surface.base.x * cosine,
            }
        }
    }
    let scene = scene_of([quad(Shading::custom(Probe)), directional_light(NORMAL)]);
    let top_right = linear(&scene, &facing_square(), &Settings::new(2, 2))[1];
    top_right
        .into_iter()
        .zip([0.75, 5.0, BASE, 1.0])
        .for_each(|(found, expected)| assert_near(found, expected));
}

#[test]
fn a_face_thousands_of_kilometres_long_is_lit_on_its_front() {
    let camera = Camera::look_at([0.0, 0.0, -50.0], [0.0; 3], Axes::default());
    for step in 0..20 {
        let rotation =
            Transform::from_rotation_z(f64::from(step) * 0.3) * Transform::from_rotation_y(0.5);
        let road = quad(Shading::Lambert)
            .with_transform(rotation * Transform::from_scale(DVec3::new(3e6, 20.0, 1.0)));
        let pixels = linear(
            &scene_of([road, directional_light(NORMAL)]),
            &camera,
            &Settings::new(3, 3),
        );
        assert_near(pixels[4][0], BASE * libm::cosf(0.5));
    }
}

#[test]
fn a_shadow_catcher_is_as_dark_as_its_opacity_where_light_is_blocked() {
    let catcher = Node::mesh(
        square(0.0),
        Material::new(Shading::ShadowCatcher, Colour::BLACK.with_alpha(0.8)),
    );
    let occluder = quad(Shading::Lambert)
        .with_transform(Transform::from_scale(DVec3::splat(0.3)))
        .at([2.0, 0.0, -2.0]);
    for (range, expected) in [(None, 0.8), (Some(4.0), 0.0)] {
        let direction = DVec3::new(-1.0, 0.0, 1.0);
        let falloff = Falloff {
            range,
            ..Falloff::default()
        };
        let kind = LightKind::Spot {
            direction,
            falloff,
            inner_angle: 0.5,
            outer_angle: 0.6,
            exponent: 0.0,
        };
        let light = Node::light(Light {
            shadows: true,
            ..Light::new(kind, Vec3::ONE)
        })
        .at([4.0, 0.0, -4.0]);
        let pixels = linear(
            &scene_of([catcher.clone(), occluder.clone(), light]),
            &facing_square(),
            &Settings::new(9, 9),
        );
        assert_near(pixels[40][3], expected);
        assert_near(pixels[0][3], 0.0);
    }
}
