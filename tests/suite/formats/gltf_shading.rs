//! The colours that glTF's texture maps produce, compared with values computed from the specification.
//!
//! The camera and a directional light of intensity 1 both face the square, so n = l = v = h.

use super::gltf_file::Gltf;
use kawara::Colour;
use kawara::math::Vec3;
use serde_json::{Value, json};
use std::f32::consts::PI;

const BASE: Vec3 = Vec3::new(0.8, 0.4, 0.1);

/// Appendix B of the specification at normal incidence, where F = f0, D = 1 / (π α²) and V = 1/4.
fn brdf(c_diff: Vec3, f0: Vec3, roughness: f32) -> Vec3 {
    let alpha = roughness * roughness;
    c_diff * (1.0 - 0.04) / PI + f0 / (4.0 * PI * alpha * alpha)
}

/// The colour of a material whose texture `i` has the single texel `texels[i]`.
fn colour(material: Value, texels: &[[u8; 4]], ambient: f32) -> Vec3 {
    Gltf::lit(material, texels)
        .glb()
        .clean()
        .linear_colour_at_centre(ambient)
}

#[track_caller]
fn assert_close(found: Vec3, expected: Vec3, relative_error: f32) {
    let tolerance = relative_error * expected.max_element();
    assert!(
        found.abs_diff_eq(expected, tolerance),
        "{found} is not {expected}"
    );
}

#[test]
fn roughness_is_the_linear_green_channel_and_metallic_the_blue_times_their_factors() {
    for (texel, metallic_factor, roughness_factor) in [
        ([0, 153, 255, 255], 1.0, 1.0),
        ([255, 153, 0, 255], 1.0, 1.0),
        ([17, 204, 102, 0], 1.0, 1.0),
        ([17, 204, 102, 255], 0.5, 0.75),
    ] {
        let material = json!({"pbrMetallicRoughness": {
            "baseColorFactor": [BASE.x, BASE.y, BASE.z, 1],
            "metallicFactor": metallic_factor,
            "roughnessFactor": roughness_factor,
            "metallicRoughnessTexture": {"index": 0},
        }});
        let roughness = f32::from(texel[1]) / 255.0 * roughness_factor;
        let metallic = f32::from(texel[2]) / 255.0 * metallic_factor;
        let f0 = Vec3::splat(0.04).lerp(BASE, metallic);
        let expected = brdf(BASE * (1.0 - metallic), f0, roughness);
        assert_close(colour(material, &[texel], 0.0), expected, 0.002);
    }
}

#[test]
fn occlusion_is_the_linear_red_channel_and_scales_only_ambient_light() {
    const AMBIENT: f32 = 0.5;
    let texels = [[102, 255, 0, 255], [255, 255, 0, 255]];
    let direct = brdf(BASE, Vec3::splat(0.04), 1.0);
    // Texture 0 is also the metallic-roughness map in the first case, as exporters often pack them.
    for metallic_roughness in [0, 1] {
        for (strength, visibility) in [(json!(null), 0.4), (json!(0.5), 0.7), (json!(0), 1.0)] {
            let material = json!({
                "pbrMetallicRoughness": {
                    "baseColorFactor": [BASE.x, BASE.y, BASE.z, 1],
                    "metallicRoughnessTexture": {"index": metallic_roughness},
                },
                "occlusionTexture": {"index": 0, "strength": strength},
            });
            let expected = direct + BASE * AMBIENT * visibility;
            assert_close(colour(material, &texels, AMBIENT), expected, 0.002);
        }
    }
}

#[test]
fn specular_glossiness_textures_give_the_same_colour_as_equal_factors() {
    let material =
        |values: Value| json!({"extensions": {"KHR_materials_pbrSpecularGlossiness": values}});
    let white = [255; 4];
    for (diffuse, specular) in [
        ([0, 0, 255, 255], [255, 226, 157, 102]),
        ([200, 120, 40, 255], [56, 56, 56, 102]),
        ([200, 120, 40, 255], [160, 160, 160, 77]),
    ] {
        let diffuse_factor = Colour::from_srgb8(diffuse);
        let specular_factor = Colour::from_srgb8(specular);
        let f0 = specular_factor.rgb();
        let c_diff = diffuse_factor.rgb() * (1.0 - f0.max_element());
        let factors = json!({
            "diffuseFactor": diffuse_factor.to_array(),
            "specularFactor": f0,
            "glossinessFactor": specular_factor.a,
        });
        let from_factors = colour(material(factors.clone()), &[], 0.0);
        // Metallic-roughness cannot have every pair of hues, so only the brightest channel is exact.
        let expected = brdf(c_diff, f0, 1.0 - specular_factor.a);
        assert!(
            (from_factors.x / expected.x - 1.0).abs() < 0.02,
            "{from_factors} {expected}"
        );

        let mut textures =
            json!({"diffuseTexture": {"index": 0}, "specularGlossinessTexture": {"index": 1}});
        assert_close(
            colour(material(textures.clone()), &[diffuse, specular], 0.0),
            from_factors,
            0.02,
        );
        textures
            .as_object_mut()
            .unwrap()
            .extend(factors.as_object().unwrap().clone());
        assert_close(
            colour(material(textures), &[white, white], 0.0),
            from_factors,
            0.02,
        );
    }
}
