//! From the images that a model names to textures: each is read once, and all are decoded in parallel.

use super::context::{Bytes, Context, data_uri};
use super::{ImportError, Limit};
use crate::math::Vec3;
use crate::scene::{AlphaMode, Encoding, Map, Opacity, Part, Scene, Texture, Topology};
use image::{DynamicImage, ImageFormat, ImageReader, RgbaImage};
use rayon::prelude::*;
use std::collections::HashMap;
use std::fmt::Display;
use std::io::Cursor;
use std::ops::{Deref, Index};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What an image is wanted for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Usage {
    /// sRGB colours.
    Colour,
    /// sRGB colours, without the alpha channel.
    SolidColour,
    /// Numbers, as they are: normals, roughness, or opacity in the alpha channel.
    Data,
    /// A normal map; or, if its texels are no normals, heights to make one from.
    Bump,
    /// An opacity map made from the image.
    Opacity(OpacityChannel),
    /// An opacity map in which a full channel takes `amount` from solid.
    Transparency { channel: OpacityChannel, amount: u8 },
}

/// Where an image keeps an opacity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum OpacityChannel {
    Red,
    Brightness,
    /// Alpha if any texel is less than solid, else brightness.
    Either,
}

/// Names a texture that has been asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TextureId(usize);

/// Names an encoded image. The default is one that could not be had.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ImageId(Option<usize>);

impl ImageId {
    pub fn exists(self) -> bool {
        self.0.is_some()
    }
}

struct EncodedImage<'a> {
    /// The file and place that name the image, and that name.
    origin: (PathBuf, String, String),
    bytes: Bytes<'a>,
    format: ImageFormat,
    texels: u64,
}

/// Collects a model's images. Add each with `file` or `embedded`, `request` it, and `decode` them all.
#[derive(Default)]
pub(crate) struct TextureLoader<'a> {
    images: Vec<EncodedImage<'a>>,
    by_path: HashMap<PathBuf, ImageId>,
    requests: Vec<(ImageId, Usage)>,
    by_request: HashMap<(ImageId, Usage), TextureId>,
}

/// Indexed by [`TextureId`]. `None` could not be had, and has been warned of: leave its map out.
pub(crate) struct Textures(Vec<Option<Arc<Texture>>>);

impl Index<TextureId> for Textures {
    type Output = Option<Arc<Texture>>;

    fn index(&self, id: TextureId) -> &Self::Output {
        &self.0[id.0]
    }
}

/// How the warning of a lost texture ends. A lost colour is then white, and a lost glow dark.
pub(crate) const LEFT_OUT: &str = "the texture is left out";

/// Other features of the crate bring decoders too, such as that of EXR, whose numbers are not sRGB.
const FORMATS: [ImageFormat; 6] = [
    ImageFormat::Png,
    ImageFormat::Jpeg,
    ImageFormat::Tga,
    ImageFormat::Bmp,
    ImageFormat::Gif,
    ImageFormat::WebP,
];

impl<'a> TextureLoader<'a> {
    /// The image in a file, or `data:` URI, that the context's file names. Only a limit makes this fail.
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
        let Some(path) = context.tolerate(context.find(&place, reference), LEFT_OUT)? else {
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

    /// An image that is stored in the context's file. Only a limit makes this fail.
    pub fn embedded(
        &mut self,
        context: &Context,
        place: impl Display,
        name: &str,
        bytes: impl Deref<Target = [u8]> + Send + Sync + 'a,
    ) -> Result<ImageId, ImportError> {
        let origin = (context.file.to_owned(), place.to_string(), name.to_owned());
        let image = match EncodedImage::new(Box::new(bytes), name) {
            Ok(image) => image,
            Err(error) => {
                warn_undecodable(context, &origin, &error);
                return Ok(ImageId(None));
            }
        };
        context
            .in_file(Path::new(name))
            .check(Limit::Texels, image.texels)?;
        self.images.push(EncodedImage { origin, ..image });
        Ok(ImageId(Some(self.images.len() - 1)))
    }

    /// Asks for a texture to be made from an image.
    pub fn request(&mut self, image: ImageId, usage: Usage) -> TextureId {
        *self.by_request.entry((image, usage)).or_insert_with(|| {
            self.requests.push((image, usage));
            TextureId(self.requests.len() - 1)
        })
    }

    /// Makes all the textures. Only a limit makes this fail.
    pub fn decode(self, context: &Context) -> Result<Textures, ImportError> {
        let image = |id: ImageId| id.0.map(|index| &self.images[index]);
        for image in self.requests.iter().filter_map(|&(id, _)| image(id)) {
            context.spend(Limit::TotalTexels, image.texels)?;
        }
        let decode =
            |&(id, usage): &(ImageId, Usage)| image(id).map(|image| (image, image.decode(usage)));
        let decoded: Vec<_> = self
            .requests
            .par_iter()
            .with_max_len(1)
            .map(decode)
            .collect();
        let textures = decoded.into_iter().map(|decoded| {
            let (image, texture) = decoded?;
            texture
                .inspect_err(|error| warn_undecodable(context, &image.origin, error))
                .ok()
                .map(Arc::new)
        });
        Ok(Textures(textures.collect()))
    }
}

/// What is in the textures' alpha channels, by address, so that each is only read through once.
#[derive(Default)]
pub(crate) struct Opacities(HashMap<usize, Opacity>);

impl Opacities {
    /// The cheapest mode that shows all of a material's opacity, for formats that state none.
    pub fn alpha_mode<'m>(
        &mut self,
        is_see_through: bool,
        maps: impl IntoIterator<Item = &'m Map>,
    ) -> AlphaMode {
        let opacity = |map: &Map| {
            *self
                .0
                .entry(Arc::as_ptr(&map.texture).addr())
                .or_insert_with(|| map.texture.opacity())
        };
        let opacities: Vec<_> = maps.into_iter().map(opacity).collect();
        if is_see_through || opacities.contains(&Opacity::Translucent) {
            AlphaMode::Blend
        } else if opacities.contains(&Opacity::Cutout) {
            AlphaMode::Mask(0.5)
        } else {
            AlphaMode::Opaque
        }
    }
}

/// Names the first surface that has a map, but not the texture coordinates to lay it on.
pub(crate) fn warn_of_missing_coordinates(context: &Context, scene: &Scene) {
    let lacks_them = |Part { mesh, material, .. }: &Part| {
        mesh.topology() == Topology::Triangles
            && material
                .maps()
                .any(|map| map.uv_set >= mesh.uv_sets().len())
    };
    if let Some(node) = scene
        .node_slice()
        .iter()
        .find(|node| node.parts.iter().any(lacks_them))
    {
        let message = "a mesh has a texture but no texture coordinates for it; the texture is drawn as one colour";
        context.warn(format_args!("node \"{:.80}\"", node.name), message);
    }
}

/// An image that is wanted for its own pixels, such as a terrain's heights. Nothing can stand in for it.
pub(crate) fn picture(
    context: &Context,
    place: impl Display,
    reference: &str,
) -> Result<DynamicImage, ImportError> {
    let bytes = context.read(&place, reference)?;
    let unsound = |error| {
        context.invalid(
            &place,
            format_args!("\"{reference}\" is not a sound image ({error})"),
        )
    };
    let image = EncodedImage::new(Box::new(bytes), reference).map_err(unsound)?;
    context.check(Limit::Texels, image.texels)?;
    context.spend(Limit::TotalTexels, image.texels)?;
    image.pixels().map_err(unsound)
}

/// Names lie about formats, but TGA has no signature to go by.
fn format_of(bytes: &[u8], name: &str) -> ImageFormat {
    // Other bytes read as TGA would give a made-up size, which could pass a limit and cost the model.
    let could_be_tga = matches!(bytes, [_, 0 | 1, 1..=3 | 9..=11, ..]);
    let unsigned = if could_be_tga {
        Ok(ImageFormat::Tga)
    } else {
        ImageFormat::from_path(name)
    };
    image::guess_format(bytes)
        .or(unsigned)
        .unwrap_or(ImageFormat::Png)
}

fn warn_undecodable(
    context: &Context,
    (file, place, name): &(PathBuf, String, String),
    error: &image::ImageError,
) {
    let message = format!(
        "\"{name}\" is not a sound PNG, JPEG, TGA, BMP, GIF or WebP image ({error}); {LEFT_OUT}"
    );
    context.in_file(file).warn(place, message);
}

fn reader(bytes: &[u8], format: ImageFormat) -> ImageReader<Cursor<&[u8]>> {
    ImageReader::with_format(Cursor::new(bytes), format)
}

impl<'a> EncodedImage<'a> {
    /// Reads only the header.
    fn new(bytes: Bytes<'a>, name: &str) -> image::ImageResult<Self> {
        let format = format_of(&bytes, name);
        if !FORMATS.contains(&format) {
            return Err(image::ImageError::Unsupported(
                image::error::ImageFormatHint::Exact(format).into(),
            ));
        }
        let (width, height) = reader(&bytes, format).into_dimensions()?;
        Ok(Self {
            origin: Default::default(),
            bytes,
            format,
            texels: u64::from(width) * u64::from(height),
        })
    }

    fn pixels(&self) -> image::ImageResult<DynamicImage> {
        const WIDEST_TEXEL: u64 = 16;
        let mut limits = image::Limits::default();
        limits.max_alloc = limits
            .max_alloc
            .map(|spare| spare + self.texels * WIDEST_TEXEL);
        let mut reader = reader(&self.bytes, self.format);
        reader.limits(limits);
        let mut image = reader.decode()?;
        // Many programs that write these two formats leave the fourth byte at zero.
        if let (ImageFormat::Tga | ImageFormat::Bmp, DynamicImage::ImageRgba8(texels)) =
            (self.format, &mut image)
            && texels.pixels().all(|texel| texel[3] == 0)
        {
            texels.pixels_mut().for_each(|texel| texel[3] = 255);
        }
        Ok(image)
    }

    fn decode(&self, usage: Usage) -> image::ImageResult<Texture> {
        let image = self.pixels()?;
        Ok(match usage {
            Usage::Colour => Texture::new(image, Encoding::Srgb),
            Usage::SolidColour => Texture::new(image.into_rgb8(), Encoding::Srgb),
            Usage::Data => Texture::new(image, Encoding::Linear),
            Usage::Bump => Texture::new(normal_map(image.into_rgba8()), Encoding::Linear),
            Usage::Opacity(channel) => opacity_map(image, channel, |value| value),
            Usage::Transparency { channel, amount } => opacity_map(image, channel, |value| {
                255 - (u16::from(value) * u16::from(amount) / 255) as u8
            }),
        })
    }
}

fn opacity_map(
    image: DynamicImage,
    channel: OpacityChannel,
    opacity: impl Fn(u8) -> u8,
) -> Texture {
    let mut image = image.into_rgba8();
    let use_alpha = channel == OpacityChannel::Either && image.pixels().any(|texel| texel[3] < 255);
    for texel in image.pixels_mut() {
        let value = match channel {
            OpacityChannel::Red => texel[0],
            OpacityChannel::Either if use_alpha => texel[3],
            OpacityChannel::Either | OpacityChannel::Brightness => image::Pixel::to_luma(texel)[0],
        };
        texel.0 = [255, 255, 255, opacity(value)];
    }
    Texture::new(image, Encoding::Linear)
}

fn normal_map(image: RgbaImage) -> RgbaImage {
    // JPEG leaves a little colour in a grey picture.
    let is_grey = |[r, g, b, _]: [u8; 4]| r.abs_diff(g).max(g.abs_diff(b)) <= 16;
    let is_normal = |texel @ [r, g, b, _]: [u8; 4]| {
        let normal = Vec3::new(r.into(), g.into(), b.into()) / 127.5 - 1.0;
        !is_grey(texel) && normal.z > 0.0 && (0.6..1.5).contains(&normal.length_squared())
    };
    // What no face uses is often left black.
    let used = image
        .pixels()
        .filter(|texel| texel.0[..3] != [0; 3])
        .count();
    if image.pixels().filter(|texel| is_normal(texel.0)).count() * 2 > used {
        return image;
    }
    /// How far white stands above black, in texels.
    const RELIEF: f32 = 4.0;
    let (width, height) = image.dimensions();
    let level = |x: u32, y: u32| f32::from(image[(x % width, y % height)][1]) / 255.0 * RELIEF;
    RgbaImage::from_fn(width, height, |x, y| {
        let normal = Vec3::new(
            level(x + width - 1, y) - level(x + 1, y),
            level(x, y + 1) - level(x, y + height - 1),
            2.0,
        );
        let [r, g, b] = (normal.normalize() * 127.5 + 128.0)
            .to_array()
            .map(|value| value as u8);
        [r, g, b, 255].into()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_opacity_map_takes_the_channel_that_is_asked_for() {
        let image = RgbaImage::from_pixel(1, 1, [255, 0, 0, 0].into());
        let channels = [
            OpacityChannel::Red,
            OpacityChannel::Brightness,
            OpacityChannel::Either,
        ];
        let opacities = channels
            .map(|channel| opacity_map(image.clone().into(), channel, |value| value).opacity());
        assert_eq!(
            opacities,
            [Opacity::Solid, Opacity::Translucent, Opacity::Cutout]
        );
    }

    #[test]
    fn only_unit_normals_are_taken_for_a_normal_map() {
        let read = |texel: [u8; 4]| normal_map(RgbaImage::from_pixel(2, 2, texel.into()))[(0, 0)].0;
        assert_eq!(read([200, 128, 232, 255]), [200, 128, 232, 255]);
        for level in [[180, 80, 60, 255], [110, 70, 40, 255], [201, 201, 201, 255]] {
            assert_eq!(read(level), [128, 128, 255, 255]);
        }
    }
}
