//! An effect's parameters, and the way through them from a `<texture>` to its image.

use super::document::Element;
use crate::import::messages::Result;
use crate::import::textures::{ImageId, LEFT_OUT, TextureLoader};
use crate::math::Vec2;
use crate::scene::{Filter, Sampler, Wrap};
use hashbrown::HashMap;

/// The `<newparam>`s of an effect, as a material's `<setparam>`s leave them.
pub(super) struct Parameters<'a>(HashMap<&'a str, Element<'a>>);

/// A `<texture>`, followed to its end.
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

    /// The element of one of these kinds that a channel, such as `<diffuse>`, holds or refers to.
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

    /// In sRGB.
    pub fn colour(&self, channel: Option<Element<'a>>) -> Option<[f32; 4]> {
        self.value(channel?, &["color", "float4", "float3"])?
            .colour()
    }

    pub fn float(&self, channel: Option<Element<'a>>) -> Option<f32> {
        self.value(channel?, &["float"])?
            .float()
            .map(|number| number as f32)
    }

    /// Follows texture, sampler, surface and image. Exporters leave out any of the steps between.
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
            let instance = sampler.child("instance_image").unwrap_or(sampler);
            let source = sampler
                .child("source")
                .map(|source| source.text().into_owned());
            (name, origin) = (
                source
                    .or(instance.attribute("url").map(String::from))
                    .unwrap_or(name),
                sampler,
            );
        }
        if let Some(surface) = self
            .0
            .get(name.as_str())
            .and_then(|parameter| parameter.descendant("init_from"))
        {
            (name, origin) = (surface.text().into_owned(), surface);
        }
        let image = match origin.lookup(&name, &["image"]) {
            Some(image) => images.read(image)?,
            None => {
                texture.warn(format_args!("there is no image \"{name}\"; {LEFT_OUT}"));
                ImageId::default()
            }
        };
        let texcoord = texture.attribute("texcoord").unwrap_or_default();
        let mut sampler = sampler.map_or(Sampler::default(), read_sampler);
        let uv_transform = placement(texture, &mut sampler);
        Ok(Some(Mapping {
            image,
            sampler,
            texcoord,
            uv_transform,
        }))
    }
}

impl<'a> Images<'a> {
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
    // Exporters write NONE for whatever they have no opinion on.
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
    let minify = setting("minfilter");
    let mipmaps = match (
        minify.as_deref().map(|name| name.split_once("_MIPMAP_")),
        setting("mipfilter"),
    ) {
        (Some(Some((_, between_levels))), _) => Some(filter(between_levels)),
        (_, Some(between_levels)) => Some(filter(&between_levels)),
        // Version 1.4 names its filters as OpenGL does; in 1.5, mipmaps are on unless they are turned off.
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
fn placement(texture: Element, sampler: &mut Sampler) -> [Vec2; 3] {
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
        texture.warn("exporters do not agree on what <rotateUV> means; the texture is not turned");
    }
    let repeat = Vec2::new(number("repeatU", 1.0), number("repeatV", 1.0));
    // The file's offset counts up from the bottom of the image; v counts down from its top.
    let offset = Vec2::new(
        number("offsetU", 0.0),
        1.0 - repeat.y - number("offsetV", 0.0),
    );
    [Vec2::X * repeat, Vec2::Y * repeat, offset]
}
