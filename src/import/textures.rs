//! Loads the textures that a model names. Each image is read once, and all are decoded in parallel.

use super::context::{Context, data_uri};
pub(crate) use super::images::OpacityChannel;
use super::images::{self, EncodedImage};
use super::resolver::without_quotes;
use super::{ImportError, Limit};
use crate::scene::{AlphaMode, Encoding, Map, Opacity, Part, Scene, Texture, Topology};
use image::DynamicImage;
use rayon::prelude::*;
use std::collections::HashMap;
use std::fmt::Display;
use std::ops::{Deref, Index};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What an image is used for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Usage {
    /// sRGB colours.
    Colour,
    /// sRGB colours, without the alpha channel.
    OpaqueColour,
    /// Linear values: normals, roughness, or opacity in the alpha channel.
    Data,
    /// A normal map, or a height map to make one from.
    Bump,
    /// An opacity map made from the image.
    Opacity(OpacityChannel),
    /// An opacity map with the value `1 - amount * channel`, where 255 stands for 1.
    Transparency { channel: OpacityChannel, amount: u8 },
}

/// Identifies a texture that has been requested.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TextureId(usize);

/// Identifies an encoded image. The default is an image that could not be read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ImageId(Option<usize>);

impl ImageId {
    pub fn exists(self) -> bool {
        self.0.is_some()
    }
}

/// Collects a model's images. Add each with `file` or `embedded`, `request` it, and `decode` them all.
#[derive(Default)]
pub(crate) struct TextureLoader<'a> {
    images: Vec<(Origin, EncodedImage<'a>)>,
    by_path: HashMap<PathBuf, ImageId>,
    requests: Vec<(ImageId, Usage)>,
    by_request: HashMap<(ImageId, Usage), TextureId>,
}

/// Indexed by [`TextureId`]. `None` could not be loaded, and has had a warning: leave its map out.
pub(crate) struct Textures(Vec<Option<Arc<Texture>>>);

impl Index<TextureId> for Textures {
    type Output = Option<Arc<Texture>>;

    fn index(&self, id: TextureId) -> &Self::Output {
        &self.0[id.0]
    }
}

/// How the warning for a missing texture ends. A missing base map counts as white, and an emissive map as black.
pub(crate) const LEFT_OUT: &str = "the texture is left out";

/// A decoded texel takes 4 bytes, and decoders and conversions need working memory.
const BYTES_PER_TEXEL: u64 = 6;

impl<'a> TextureLoader<'a> {
    /// The image in a file, or `data:` URI, that the context's file names. Fails only on a limit or a lack of memory.
    pub fn file(
        &mut self,
        context: &Context,
        place: impl Display,
        reference: &str,
    ) -> Result<ImageId, ImportError> {
        if data_uri(reference).is_some() {
            let Some(bytes) = context.tolerate(context.read(&place, reference), LEFT_OUT)? else {
                return Ok(ImageId(None));
            };
            return self.embedded(context, place, "data URI", bytes);
        }
        let found = context.find_any(&place, reference, alternative_names(reference));
        let Some(path) = context.tolerate(found, LEFT_OUT)? else {
            return Ok(ImageId(None));
        };
        if let Some(&image) = self.by_path.get(&path) {
            return Ok(image);
        }
        let image = match context.tolerate(context.read_path(&path), LEFT_OUT)? {
            Some(bytes) => self.embedded(context, place, reference, bytes)?,
            None => ImageId(None),
        };
        self.by_path.insert(path, image);
        Ok(image)
    }

    /// An image that is stored in the context's file. Fails only on a limit or a lack of memory.
    pub fn embedded(
        &mut self,
        context: &Context,
        place: impl Display,
        name: &str,
        bytes: impl Deref<Target = [u8]> + Send + Sync + 'a,
    ) -> Result<ImageId, ImportError> {
        let origin = Origin {
            file: context.file.to_owned(),
            place: place.to_string(),
            name: name.to_owned(),
        };
        let image = match EncodedImage::new(Box::new(bytes), name) {
            Ok(image) => image,
            Err(error) => {
                origin.warn_undecodable(context, &error);
                return Ok(ImageId(None));
            }
        };
        context
            .in_file(Path::new(name))
            .check(Limit::Texels, image.texels)?;
        if image.has_wrong_checksum {
            origin.warn(context, "has a wrong checksum; it is read all the same");
        }
        self.images.push((origin, image));
        Ok(ImageId(Some(self.images.len() - 1)))
    }

    /// Requests a texture made from an image.
    pub fn request(&mut self, image: ImageId, usage: Usage) -> TextureId {
        *self.by_request.entry((image, usage)).or_insert_with(|| {
            self.requests.push((image, usage));
            TextureId(self.requests.len() - 1)
        })
    }

    /// Makes all the textures. Fails only on a limit or a lack of memory.
    pub fn decode(self, context: &Context) -> Result<Textures, ImportError> {
        let image = |id: ImageId| id.0.map(|index| &self.images[index]);
        let mut texels = 0;
        for (_, image) in self.requests.iter().filter_map(|&(id, _)| image(id)) {
            context.spend(Limit::TotalTexels, image.texels)?;
            texels += image.texels;
        }
        context.check_memory(texels * BYTES_PER_TEXEL)?;
        let decode = |&(id, usage): &(ImageId, Usage)| {
            let (origin, image) = image(id)?;
            Some((
                origin,
                image.decode().map(|image| make_texture(image, usage)),
            ))
        };
        let decoded: Vec<_> = self
            .requests
            .par_iter()
            .with_max_len(1)
            .map(decode)
            .collect();
        let textures = decoded.into_iter().map(|decoded| match decoded? {
            (_, Ok(texture)) => Some(Arc::new(texture)),
            (origin, Err(error)) => {
                origin.warn_undecodable(context, &error);
                None
            }
        });
        Ok(Textures(textures.collect()))
    }
}

/// What the textures' alpha channels hold, cached by address so that each is scanned once.
#[derive(Default)]
pub(crate) struct Opacities(HashMap<usize, Opacity>);

impl Opacities {
    /// The cheapest mode that shows all of a material's opacity, for formats that state none.
    pub fn alpha_mode<'m>(
        &mut self,
        is_translucent: bool,
        maps: impl IntoIterator<Item = &'m Map>,
    ) -> AlphaMode {
        let opacity = |map: &Map| {
            *self
                .0
                .entry(Arc::as_ptr(&map.texture).addr())
                .or_insert_with(|| map.texture.opacity())
        };
        let opacities: Vec<_> = maps.into_iter().map(opacity).collect();
        if is_translucent || opacities.contains(&Opacity::Translucent) {
            AlphaMode::Blend
        } else if opacities.contains(&Opacity::Cutout) {
            AlphaMode::Mask(0.5)
        } else {
            AlphaMode::Opaque
        }
    }
}

/// Warns of the first mesh that has a map but no texture coordinates for it.
pub(crate) fn warn_of_missing_coordinates(context: &Context, scene: &Scene) {
    let lacks_them = |Part { mesh, material, .. }: &Part| {
        mesh.topology() == Topology::Triangles
            && material
                .maps()
                .any(|map| map.uv_set >= mesh.uv_sets().len())
    };
    if let Some((id, _)) = scene
        .nodes()
        .find(|(_, node)| node.parts.iter().any(lacks_them))
    {
        let message = "a mesh has a texture but no texture coordinates for it; the texture is drawn as one colour";
        context.warn(
            format_args!("node \"{:.80}\"", scene.inherited_name(id)),
            message,
        );
    }
}

/// Reads an image that the file cannot do without, such as a terrain's height map.
pub(crate) fn picture(
    context: &Context,
    place: impl Display,
    reference: &str,
) -> Result<DynamicImage, ImportError> {
    let bytes = context.read(&place, reference)?;
    let invalid = |error| {
        context.invalid(
            &place,
            format_args!("\"{reference}\" is not a valid image ({error})"),
        )
    };
    let image = EncodedImage::new(Box::new(bytes), reference).map_err(invalid)?;
    context.check(Limit::Texels, image.texels)?;
    context.spend(Limit::TotalTexels, image.texels)?;
    context.check_memory(image.texels * BYTES_PER_TEXEL)?;
    image.decode().map_err(invalid)
}

/// Other names that a missing image may have: textures are often converted to another format after the model is
/// exported, and some exporters replace the spaces in a name.
fn alternative_names(reference: &str) -> impl Iterator<Item = String> {
    let reference = without_quotes(reference.trim());
    let stem = match reference.rsplit_once('.') {
        Some((stem, extension)) if !extension.contains(['/', '\\']) => stem,
        _ => reference,
    };
    let extensions = images::FORMATS
        .iter()
        .flat_map(|format| format.extensions_str());
    let respelled = [reference.replace('_', " "), reference.replace(' ', "_")];
    (extensions.map(move |extension| format!("{stem}.{extension}")))
        .chain(respelled)
        .filter(move |name| name != reference)
}

/// The file and the place that name an image, and that name.
struct Origin {
    file: PathBuf,
    place: String,
    name: String,
}

impl Origin {
    fn warn(&self, context: &Context, problem: impl Display) {
        let message = format_args!("\"{}\" {problem}", self.name);
        context.in_file(&self.file).warn(&self.place, message);
    }

    fn warn_undecodable(&self, context: &Context, error: &image::ImageError) {
        const FORMATS: &str = "PNG, JPEG, TGA, BMP, TIFF, GIF or WebP";
        self.warn(
            context,
            format_args!("is not a valid {FORMATS} image ({error}); {LEFT_OUT}"),
        );
    }
}

fn make_texture(image: DynamicImage, usage: Usage) -> Texture {
    let data = match usage {
        Usage::Colour => return Texture::new(image, Encoding::Srgb),
        Usage::OpaqueColour => return Texture::new(image.into_rgb8(), Encoding::Srgb),
        Usage::Data => image,
        Usage::Bump => images::normal_map(image.into_rgba8()).into(),
        Usage::Opacity(channel) => {
            images::opacity_map(image.into_rgba8(), channel, |value| value).into()
        }
        Usage::Transparency { channel, amount } => {
            let opacity = |value| 255 - (u16::from(value) * u16::from(amount) / 255) as u8;
            images::opacity_map(image.into_rgba8(), channel, opacity).into()
        }
    };
    Texture::new(data, Encoding::Linear)
}
