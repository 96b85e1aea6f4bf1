//! Textures: their images, samplers and `KHR_texture_transform`.

use super::document::{self, Index, TextureInfo};
use super::entries::optional_entry;
use super::file::Gltf;
use crate::import::ImportError;
use crate::import::textures::{ImageId, LEFT_OUT, TextureId, TextureLoader, Textures, Usage};
use crate::math::Vec2;
use crate::scene::{Filter, Map, Sampler, Wrap};
use std::collections::BTreeMap;

/// A map whose image has not been decoded yet.
pub(super) struct PendingMap<'a> {
    texture: TextureId,
    sampler: Sampler,
    info: &'a TextureInfo,
}

impl PendingMap<'_> {
    /// `None` if the image could not be decoded.
    pub fn finish(&self, textures: &Textures) -> Option<Map> {
        Some(Map {
            texture: textures[self.texture].clone()?,
            sampler: self.sampler,
            uv_set: self.info.uv_set(),
            uv_transform: uv_transform(self.info),
        })
    }
}

/// Passes each of the file's images to the texture loader once.
pub(super) struct Images<'a> {
    gltf: &'a Gltf<'a>,
    pub loader: TextureLoader<'a>,
    added: BTreeMap<usize, ImageId>,
}

impl<'a> Images<'a> {
    pub fn new(gltf: &'a Gltf<'a>) -> Self {
        Self {
            gltf,
            loader: TextureLoader::default(),
            added: BTreeMap::new(),
        }
    }

    /// Requests the texture that `info` refers to. `None` if there is no such texture.
    pub fn request(
        &mut self,
        info: &'a TextureInfo,
        usage: Usage,
        place: &str,
    ) -> Result<Option<PendingMap<'a>>, ImportError> {
        let Gltf {
            context, document, ..
        } = self.gltf;
        if info.index.is_none() {
            let message = format_args!("a material's map has no index; {LEFT_OUT}");
            context.warn(place, message);
        }
        let Some(index) = info.index.and_then(Index::get) else {
            return Ok(None);
        };
        let Some(texture) = optional_entry(context, &document.textures, "texture", index, place)
        else {
            return Ok(None);
        };
        let place = format!("textures[{index}]");
        let source = texture.extensions.webp.source.or(texture.source);
        let Some(source) = source.and_then(Index::get) else {
            let message = format_args!("a texture has no PNG, JPEG or WebP image; {LEFT_OUT}");
            context.warn(place, message);
            return Ok(None);
        };
        let image = match self.added.get(&source) {
            Some(&image) => image,
            None => self.add(source, &place)?,
        };
        self.added.insert(source, image);
        let sampler = texture.sampler.and_then(Index::get).and_then(|index| {
            optional_entry(context, &document.samplers, "sampler", index, &place)
        });
        Ok(Some(PendingMap {
            texture: self.loader.request(image, usage),
            sampler: sampler.map(read_sampler).unwrap_or_default(),
            info,
        }))
    }

    fn add(&mut self, index: usize, used_at: &str) -> Result<ImageId, ImportError> {
        let Gltf {
            context,
            document,
            buffers,
        } = self.gltf;
        let place = format!("images[{index}]");
        let Some(image) = optional_entry(context, &document.images, "image", index, used_at) else {
            return Ok(ImageId::default());
        };
        if let Some(view) = image.buffer_view
            && let Some(bytes) = context.tolerate(buffers.view(context, view, &place), LEFT_OUT)?
        {
            return self.loader.embedded(context, &place, &place, bytes);
        }
        if let Some(uri) = &image.uri {
            return self.loader.file(context, &place, &uri.0);
        }
        if image.buffer_view.is_none() {
            let message = format_args!("an image has neither a uri nor a buffer view; {LEFT_OUT}");
            context.warn(place, message);
        }
        Ok(ImageId::default())
    }
}

/// Scale, then a counterclockwise rotation in the image (where v points down), then the offset.
pub(super) fn uv_transform(info: &TextureInfo) -> [Vec2; 3] {
    let transform = &info.extensions.transform;
    let [scale_u, scale_v] = transform.scale.unwrap_or([1.0; 2]);
    let (sin, cos) = libm::sincosf(transform.rotation);
    [
        Vec2::new(cos, 0.0 - sin) * scale_u,
        Vec2::new(sin, cos) * scale_v,
        transform.offset.into(),
    ]
}

/// Reads OpenGL's constants. The default filter is trilinear.
fn read_sampler(source: &document::Sampler) -> Sampler {
    const CLAMP_TO_EDGE: usize = 33071;
    const MIRRORED_REPEAT: usize = 33648;
    const NEAREST: usize = 9728;
    const LINEAR: usize = 9729;
    const NEAREST_MIPMAP_NEAREST: usize = 9984;
    const LINEAR_MIPMAP_NEAREST: usize = 9985;
    const NEAREST_MIPMAP_LINEAR: usize = 9986;
    let wrap = [source.wrap_s, source.wrap_t].map(|mode| match mode.0 {
        CLAMP_TO_EDGE => Wrap::Clamp,
        MIRRORED_REPEAT => Wrap::Mirror,
        _ => Wrap::Repeat,
    });
    let magnify = match source.mag_filter.0 {
        NEAREST => Filter::Nearest,
        _ => Filter::Linear,
    };
    let (minify, mipmaps) = match source.min_filter.0 {
        NEAREST => (Filter::Nearest, None),
        LINEAR => (Filter::Linear, None),
        NEAREST_MIPMAP_NEAREST => (Filter::Nearest, Some(Filter::Nearest)),
        LINEAR_MIPMAP_NEAREST => (Filter::Linear, Some(Filter::Nearest)),
        NEAREST_MIPMAP_LINEAR => (Filter::Nearest, Some(Filter::Linear)),
        _ => (Filter::Linear, Some(Filter::Linear)),
    };
    Sampler {
        wrap,
        magnify,
        minify,
        mipmaps,
    }
}
