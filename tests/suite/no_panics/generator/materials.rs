//! Random images, materials and lights.

use super::Generator;
use kawara::Material;
use kawara::image::RgbaImage;
use kawara::scene::{
    AlphaMode, Encoding, Falloff, Light, LightKind, Map, Mirror, Sampler, Texture, Wrap,
};
use kawara::shading::Shading;

impl Generator {
    /// The `image` crate allows a buffer that is longer than its pixels need.
    pub fn image(&mut self) -> RgbaImage {
        let usual = [self.rng.u32(1..20), self.rng.u32(1..20)];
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
        self.rng.fill(&mut bytes);
        RgbaImage::from_raw(width, height, bytes).unwrap()
    }

    pub fn map(&mut self) -> Map {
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

    pub fn material(&mut self) -> Material {
        let specular = self.vector_f32();
        let shininess = self.up_to(90.0) as f32;
        let cutoff = self.fraction();
        let metal = Shading::MetallicRoughness {
            metallic: self.fraction(),
            roughness: self.fraction(),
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
            emissive: self.vector_f32(),
            emissive_map: self.maybe(Self::map),
            ambient: self.maybe(Self::vector_f32),
            reflectance_map: self.maybe(Self::map),
            normal_map: self.maybe(Self::map),
            normal_scale: self.fraction(),
            occlusion_map: self.maybe(Self::map),
            occlusion_strength: self.fraction(),
            double_sided: self.one_in(2),
            stroke_width: self.up_to(5.0) as f32,
            casts_shadows: self.pick([None, None, Some(false), Some(true)]),
            mirror: self.one_in(16).then(|| Mirror {
                reflectance: self.fraction(),
                shows_background: self.one_in(2),
            }),
            ..Material::default()
        }
    }

    pub fn light(&mut self) -> Light {
        let direction = self.vector();
        let [inner_angle, outer_angle, exponent] = [(); 3].map(|()| self.up_to(2.0) as f32);
        let [constant, linear, quadratic] = [(); 3].map(|()| self.fraction());
        let falloff = Falloff {
            constant,
            linear,
            quadratic,
            range: self.maybe(Self::fraction),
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
            shadows: self.one_in(12),
            shadow_extent: self.maybe(Self::fraction),
            specular: self.maybe(Self::vector_f32),
            ..Light::new(kind, self.vector_f32())
        }
    }
}
