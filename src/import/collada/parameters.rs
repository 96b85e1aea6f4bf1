//! An effect's parameters, and the chain of references from a `<texture>` to its image.

use super::document::Element;
use crate::import::messages::Result;
use crate::import::textures::{ImageId, LEFT_OUT, TextureLoader};
use crate::math::Vec2;
use crate::scene::{Filter, Sampler, Wrap};
use hashbrown::HashMap;

/// The `<newparam>`s of an effect, with a material's `<setparam>`s applied.
pub(super) struct Parameters<'a>(HashMap<&'a str, Element<'a>>);

/// A `<texture>` with its references resolved.
#[derive(Clone, Copy)]
pub(super) struct Mapping<'a> {
    pub image: ImageId,
    pub sampler: Sampler,
    /// The symbol that an instance binds to a set of texture coordinates.
    pub texcoord: &'a str,
    pub uv_transform: [Vec2; 3],
}

/// The `<image>`s that have been read.
#[derive(Default)]
pub(super) struct Images<'a> {
    pub loader: TextureLoader<'a>,
    known: HashMap<Element<'a>, ImageId>,
}

impl<'a> Parameters<'a> {
    /// Later scopes override earlier ones.
    pub fn new(scopes: impl IntoIterator<Item = Element<'a>>) -> Self {
        let parameter = |element: Element<'a>| match element.tag() {
            "newparam" => Some((element.attribute("sid")?, element)),
            "setparam" => Some((element.attribute("ref")?, element)),
            _ => None,
        };
        Self(
            scopes
                .into_iter()
                .flat_map(Element::children)
                .filter_map(parameter)
                .collect(),
        )
    }

    /// The element of one of these kinds that a channel, such as `<diffuse>`, contains or refers to.
    fn value(&self, channel: Element<'a>, tags: &[&str]) -> Option<Element<'a>> {
        let within =
            |holder: Element<'a>| holder.children().find(|child| tags.contains(&child.tag()));
        within(channel).or_else(|| {
            let name = channel.child("param")?.attribute("ref")?;
            if !self.0.contains_key(name) {
                channel.warn(format_args!(
                    "there is no parameter \"{name}\"; <{}> is ignored",
                    channel.tag()
                ));
            }
            within(*self.0.get(name)?)
        })
    }

    /// In the file's colour space.
    pub fn colour(&self, channel: Option<Element<'a>>) -> Option<[f32; 4]> {
        self.value(channel?, &["color", "float4", "float3"])?
            .unit_colour()
    }

    pub fn float(&self, channel: Option<Element<'a>>) -> Option<f32> {
        self.value(channel?, &["float"])?
            .float()
            .map(|number| number as f32)
    }

    /// Follows texture, sampler, surface and image. Exporters may omit any of the intermediate steps.
    pub fn mapping(
        &self,
        channel: Option<Element<'a>>,
        images: &mut Images<'a>,
    ) -> Result<Option<Mapping<'a>>> {
        let Some(texture) = channel.and_then(|channel| channel.child("texture")) else {
            return Ok(None);
        };
        let mut name = texture.attribute("texture").unwrap_or_default().to_owned();
        let mut origin = texture;
        let parameter = self.0.get(name.as_str()).copied();
        let sampler = parameter.and_then(|it| {
            it.children()
                .find(|child| child.tag().starts_with("sampler"))
        });
        if let Some(sampler) = sampler {
            if let Some(source) = sampler.child("source") {
                name = source.text().into_owned();
            } else if let Some(url) = sampler
                .child("instance_image")
                .and_then(|it| it.attribute("url"))
            {
                name = url.into();
            }
            origin = sampler;
        }
        if let Some(&surface) = self.0.get(name.as_str())
            && let Some(image) = surface_image(surface)
        {
            name = image;
            origin = surface;
        }
        let image = images.find(origin, &name)?;
        let texcoord = texture.attribute("texcoord").unwrap_or_default();
        let mut sampler = sampler.map_or(Sampler::default(), read_sampler);
        let uv_transform = uv_transform(texture, &mut sampler);
        Ok(Some(Mapping {
            image,
            sampler,
            texcoord,
            uv_transform,
        }))
    }
}

/// The id of the image that initialises the first mip level of a `<surface>`.
fn surface_image(surface: Element) -> Option<String> {
    surface
        .descendants()
        .find_map(|element| match element.tag() {
            "init_from" if element.count_attribute("mip").unwrap_or(0) == 0 => {
                Some(element.text().into_owned())
            }
            // The children of <init_planar>, <init_cube> and <init_volume>.
            "all" | "primary" | "face" => element.attribute("ref").map(String::from),
            _ => None,
        })
}

impl<'a> Images<'a> {
    /// The image that `origin` refers to. Some exporters write the name of a sampler that they
    /// do not define, or a file name, instead of an image's id.
    fn find(&mut self, origin: Element<'a>, name: &str) -> Result<ImageId> {
        let stem = name
            .trim_end_matches("-sampler")
            .trim_end_matches("-surface");
        if let Some(image) = [name, stem]
            .into_iter()
            .find_map(|id| origin.lookup(id, &["image"]))
        {
            return self.read(image);
        }
        if image::ImageFormat::from_path(name).is_ok() {
            return self.loader.file(&origin.context(), origin, name);
        }
        origin.warn(format_args!("there is no image \"{name}\"; {LEFT_OUT}"));
        Ok(ImageId::default())
    }

    fn read(&mut self, image: Element<'a>) -> Result<ImageId> {
        if let Some(&known) = self.known.get(&image) {
            return Ok(known);
        }
        let context = image.context();
        let reference = image
            .descendant("ref")
            .or_else(|| image.descendant("init_from"))
            .map(Element::text);
        let id = if let Some(data) = image.descendant("hex").or_else(|| image.child("data")) {
            let digits: Vec<_> = data
                .text()
                .chars()
                .filter_map(|digit| Some(digit.to_digit(16)? as u8))
                .collect();
            let bytes: Vec<u8> = digits
                .as_chunks()
                .0
                .iter()
                .map(|[high, low]| high << 4 | low)
                .collect();
            self.loader
                .embedded(&context, image, image.label(), bytes)?
        } else if let Some(reference) = reference.filter(|reference| !reference.is_empty()) {
            self.loader.file(&context, image, &reference)?
        } else {
            image.warn(format_args!(
                "image \"{}\" names no file; {LEFT_OUT}",
                image.label()
            ));
            ImageId::default()
        };
        self.known.insert(image, id);
        Ok(id)
    }
}

fn read_sampler(sampler: Element) -> Sampler {
    // Exporters write NONE for any setting that they leave at its default.
    let setting = |tag| {
        sampler
            .child(tag)
            .map(|it| it.text().to_ascii_uppercase())
            .filter(|it| it != "NONE")
    };
    let filter = |name: &str| {
        if name.starts_with("NEAREST") {
            Filter::Nearest
        } else {
            Filter::Linear
        }
    };
    let wrap = ["wrap_s", "wrap_t"].map(|tag| match setting(tag).as_deref() {
        Some("MIRROR" | "MIRROR_ONCE") => Wrap::Mirror,
        Some("CLAMP" | "BORDER") => Wrap::Clamp,
        _ => Wrap::Repeat,
    });
    for mode in ["wrap_s", "wrap_t"].map(setting).into_iter().flatten() {
        if mode == "BORDER" || mode == "MIRROR_ONCE" {
            sampler.warn(format_args!(
                "the wrap mode {mode} is not supported; the most similar mode is used"
            ));
        }
    }
    let minify = setting("minfilter");
    let mipmaps = match (
        minify.as_deref().map(|name| name.split_once("_MIPMAP_")),
        setting("mipfilter"),
    ) {
        (Some(Some((_, between_levels))), _) => Some(filter(between_levels)),
        (_, Some(between_levels)) => Some(filter(&between_levels)),
        // Version 1.4 names its filters as OpenGL does. In 1.5, mipmaps are enabled by default.
        (Some(None), None)
            if sampler.child("source").is_some() || sampler.child("mipfilter").is_some() =>
        {
            None
        }
        _ => Some(Filter::Linear),
    };
    let [magnify, minify] =
        [setting("magfilter"), minify].map(|name| filter(&name.unwrap_or_default()));
    Sampler {
        wrap,
        magnify,
        minify,
        mipmaps,
    }
}

/// The tiling that Maya's and 3ds Max's exporters put in a texture's extras.
fn uv_transform(texture: Element, sampler: &mut Sampler) -> [Vec2; 3] {
    for (wrap, [wraps, mirrors]) in sampler
        .wrap
        .iter_mut()
        .zip([["wrapU", "mirrorU"], ["wrapV", "mirrorV"]])
    {
        if texture.descendant(mirrors).is_some_and(Element::is_true) {
            *wrap = Wrap::Mirror;
        } else if texture
            .descendant(wraps)
            .is_some_and(|wraps| !wraps.is_true())
        {
            *wrap = Wrap::Clamp;
        }
    }
    let number = |tag, default| {
        texture
            .descendant(tag)
            .and_then(Element::float)
            .map_or(default, |it| it as f32)
    };
    if number("rotateUV", 0.0) != 0.0 {
        texture.warn("exporters do not agree on what <rotateUV> means; the texture is not rotated");
    }
    let repeat = Vec2::new(number("repeatU", 1.0), number("repeatV", 1.0));
    // The file's offset is measured up from the bottom of the image, but v is measured down from the top.
    let offset = Vec2::new(
        number("offsetU", 0.0),
        1.0 - repeat.y - number("offsetV", 0.0),
    );
    [Vec2::X * repeat, Vec2::Y * repeat, offset]
}
