//! Materials, textures and colours.

use crate::errors::value_error;
use crate::images::to_image;
use crate::pickle;
use kawara::Colour;
use kawara::scene::{AlphaMode, Encoding, Map, Mirror, Opacity, Sampler, Wrap};
use kawara::shading::Shading;
use numpy::PyReadonlyArrayDyn;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::sync::Arc;

/// A colour from sRGB values and alpha.
pub fn from_srgb([r, g, b, a]: [f32; 4]) -> Colour {
    Colour::srgb(r, g, b).with_alpha(a)
}

/// The sRGB values and alpha of a CSS colour.
#[pyfunction]
pub fn parse_color(text: &str) -> PyResult<[f32; 4]> {
    text.parse().map(Colour::to_srgb).map_err(value_error)
}

#[pyclass(frozen, module = "kawara._native")]
pub struct Texture {
    map: Map,
    opacity: Opacity,
}

#[pymethods]
impl Texture {
    #[new]
    fn new(
        image: PyReadonlyArrayDyn<u8>,
        is_srgb: bool,
        filter: &str,
        wrap: &str,
    ) -> PyResult<Self> {
        let encoding = if is_srgb {
            Encoding::Srgb
        } else {
            Encoding::Linear
        };
        let texture = kawara::scene::Texture::new(to_image(&image)?, encoding);
        let sampler = match filter {
            "nearest" => Sampler::NEAREST,
            "bilinear" => Sampler::BILINEAR,
            _ => Sampler::TRILINEAR,
        };
        let wrap = match wrap {
            "clamp" => Wrap::Clamp,
            "mirror" => Wrap::Mirror,
            _ => Wrap::Repeat,
        };
        let sampler = Sampler {
            wrap: [wrap; 2],
            ..sampler
        };
        Ok(Self {
            opacity: texture.opacity(),
            map: Map {
                sampler,
                ..Map::new(texture)
            },
        })
    }
}

#[pyclass(frozen, module = "kawara._native")]
pub struct Material(pub Arc<kawara::Material>);

#[pymethods]
impl Material {
    #[new]
    fn from_bytes(py: Python, bytes: &[u8]) -> PyResult<Self> {
        Ok(Self(Arc::new(pickle::from_bytes(py, bytes)?)))
    }

    fn __getnewargs__(&self, py: Python) -> PyResult<(Vec<u8>,)> {
        pickle::to_bytes(py, &*self.0)
    }

    #[staticmethod]
    fn plain() -> Self {
        Self(Arc::new(kawara::Material {
            double_sided: true,
            ..kawara::Material::default()
        }))
    }

    fn changed(&self, changes: &Bound<PyDict>) -> PyResult<Self> {
        let mut material = kawara::Material::clone(&self.0);
        for (key, value) in changes {
            change(&mut material, key.extract()?, &value)?;
        }
        Ok(Self(Arc::new(material)))
    }

    fn name(&self) -> &str {
        &self.0.name
    }

    fn color(&self) -> [f32; 4] {
        self.0.base.to_srgb()
    }

    fn metallic_roughness(&self) -> Option<(f32, f32)> {
        match self.0.shading {
            Shading::MetallicRoughness {
                metallic,
                roughness,
            } => Some((metallic, roughness)),
            _ => None,
        }
    }
}

/// Applies one keyword argument of `kawara.Material`. The colour and the texture choose an alpha mode, so an explicit
/// one must come after them.
fn change(material: &mut kawara::Material, key: &str, value: &Bound<PyAny>) -> PyResult<()> {
    let texture = || value.extract::<Option<PyRef<Texture>>>();
    let map = || PyResult::Ok(texture()?.map(|texture| texture.map.clone()));
    let (metallic, roughness) = match material.shading {
        Shading::MetallicRoughness {
            metallic,
            roughness,
        } => (metallic, roughness),
        _ => (0.0, 0.5),
    };
    match key {
        "color" => {
            let was_translucent = material.base.a < 1.0;
            material.base = from_srgb(value.extract()?);
            if material.base.a < 1.0 && !material.alpha.is_blended() {
                material.alpha = AlphaMode::Blend;
            } else if was_translucent
                && material.base.a == 1.0
                && material.alpha == AlphaMode::Blend
                && material.base_map.is_none()
                && material.opacity_map.is_none()
            {
                material.alpha = AlphaMode::Opaque;
            }
        }
        "texture" => {
            material.base_map = map()?;
            material.alpha = match texture()?.map(|texture| texture.opacity) {
                _ if material.base.a < 1.0 || material.opacity_map.is_some() => material.alpha,
                Some(Opacity::Translucent) => AlphaMode::Blend,
                Some(Opacity::Cutout) => AlphaMode::Mask(0.5),
                _ => AlphaMode::Opaque,
            };
        }
        "metallic" => {
            material.shading = Shading::MetallicRoughness {
                metallic: value.extract()?,
                roughness,
            }
        }
        "roughness" => {
            material.shading = Shading::MetallicRoughness {
                metallic,
                roughness: value.extract()?,
            }
        }
        "metallic_roughness_texture" => material.reflectance_map = map()?,
        "normal_texture" => material.normal_map = map()?,
        "occlusion_texture" => material.occlusion_map = map()?,
        "emissive" => material.emissive = from_srgb(value.extract()?).rgb(),
        "emissive_texture" => material.emissive_map = map()?,
        "shading" => {
            material.shading = match value.extract()? {
                "unlit" => Shading::Unlit,
                "lambert" => Shading::Lambert,
                "shadow-catcher" => Shading::ShadowCatcher,
                _ => Shading::MetallicRoughness {
                    metallic,
                    roughness,
                },
            };
        }
        "alpha_mode" => {
            material.alpha = match value.extract()? {
                "mask" => AlphaMode::Mask(0.5),
                "blend" => AlphaMode::Blend,
                "add" => AlphaMode::Add,
                _ => AlphaMode::Opaque,
            };
        }
        "alpha_cutoff" => material.alpha = AlphaMode::Mask(value.extract()?),
        "double_sided" => material.double_sided = value.extract()?,
        "mirror" => {
            let reflectance = value.extract()?;
            material.mirror = (reflectance > 0.0).then(|| Mirror {
                reflectance,
                ..Mirror::default()
            });
        }
        "stroke_width" => material.stroke_width = value.extract()?,
        "name" => material.name = value.extract()?,
        _ => return Err(value_error(format!("a material has no {key}"))),
    }
    Ok(())
}
