//! Parses an MTL material library.

use super::map_statement::{MapStatement, Slot};
use crate::colour::Colour;
use crate::import::colours::range_of;
use crate::import::context::Context;
use crate::import::exporter::Exporter;
use crate::import::words::{self, Line, LineCounter};
use crate::math::Vec3;
use std::path::Path;
use std::sync::Arc;

/// A material as its file defines it. Colours are in linear light.
pub(super) struct Definition {
    pub name: Vec<u8>,
    /// The library that defines it, and the program that wrote that.
    pub library: Arc<Path>,
    pub exporter: Exporter,
    pub values: Values,
    /// At most one for each slot.
    pub maps: Vec<MapStatement>,
    /// The statements that would change the look but are not supported, each with its line number.
    pub ignored: Vec<(&'static str, usize)>,
}

#[derive(Default)]
pub(super) struct Values {
    pub diffuse: Option<Vec3>,
    pub specular: Option<Vec3>,
    pub emissive: Option<Vec3>,
    pub shininess: Option<f32>,
    /// `d`: the opacity.
    pub dissolve: Option<f32>,
    /// `Tr`: one minus the opacity.
    pub transparency: Option<f32>,
    /// `illum`: model 0 is unlit, and model 1 has no specular highlight.
    pub illumination: Option<f32>,
    pub roughness: Option<f32>,
    pub metallic: Option<f32>,
}

/// Unsupported maps.
const IGNORED_MAPS: [&str; 15] = [
    "decal", "disp", "map_ao", "map_disp", "map_Ns", "map_ORM", "map_Pc", "map_Pm", "map_Pr",
    "map_Ps", "map_refl", "map_RMA", "map_Tf", "map_Tr", "refl",
];

/// Unsupported factors: sheen, clear coat and anisotropy. Zero has no effect.
const IGNORED_FACTORS: [&str; 3] = ["Ps", "Pc", "aniso"];

/// The materials in the context's file. A line that cannot be parsed is skipped, with a warning.
///
/// `obj_exporter` wrote the OBJ file. It is assumed if the library names no exporter.
pub(super) fn read(context: &Context, bytes: &[u8], obj_exporter: Exporter) -> Vec<Definition> {
    let text = &*words::without_byte_order_mark(bytes);
    let library = Arc::from(context.file);
    let exporter = Exporter::of(text).or(obj_exporter);
    let mut definitions: Vec<Definition> = Vec::new();
    let mut buffer = [0; _];
    let mut line_counter = LineCounter::new(text);
    for mut line in words::lines(text, 0..text.len()) {
        let number = line_counter.number_at(line.start);
        let keyword = line.keyword(&mut buffer);
        if keyword == b"newmtl" {
            definitions.push(Definition {
                name: line.name().into(),
                library: Arc::clone(&library),
                exporter,
                values: Values::default(),
                maps: Vec::new(),
                ignored: Vec::new(),
            });
        } else if let Some(definition) = definitions.last_mut()
            && let Err(message) = definition.set(keyword, line, number)
        {
            context.warn(
                format_args!("line {number}"),
                format_args!("{message}; the line is skipped"),
            );
        }
    }
    correct_inverted_transparency(&mut definitions);
    definitions
}

/// MeshLab, CloudCompare and many scanners have written the opacity as `Tr`. Such a library has `Tr 1` for its opaque
/// materials, where a correct library has `Tr 0`.
fn correct_inverted_transparency(definitions: &mut [Definition]) {
    let has = |value: f32| {
        let mut all = definitions.iter().map(|definition| &definition.values);
        all.any(|values| values.dissolve.is_none() && values.transparency == Some(value))
    };
    let is_inverted = has(1.0) && !has(0.0);
    for Definition { values, .. } in definitions {
        if let Some(transparency) = &mut values.transparency
            && (is_inverted || *transparency == 1.0)
        {
            *transparency = 1.0 - *transparency;
        }
    }
}

impl Definition {
    fn set(&mut self, keyword: &[u8], mut line: Line, number: usize) -> Result<(), String> {
        // Blender writes its base and emission colours without encoding them as sRGB.
        let is_linear = self.exporter == Exporter::Blender;
        let values = &mut self.values;
        match keyword {
            b"kd" => values.diffuse = Some(reflectance(line, is_linear)?),
            b"ks" => values.specular = Some(reflectance(line, false)?),
            b"ke" => values.emissive = Some(emission(line, is_linear)?),
            b"ns" => values.shininess = Some(non_negative(&mut line)?),
            b"d" => {
                if line.name().starts_with(b"-halo") {
                    line.word();
                }
                values.dissolve = Some(non_negative(&mut line)?.min(1.0));
            }
            b"tr" => values.transparency = Some(non_negative(&mut line)?.min(1.0)),
            b"tf" | b"kt" => self.set_transmission_filter(line, number),
            b"illum" => values.illumination = Some(non_negative(&mut line)?),
            b"pr" => values.roughness = Some(non_negative(&mut line)?.min(1.0)),
            b"pm" => values.metallic = Some(non_negative(&mut line)?.min(1.0)),
            _ if line.name().is_empty() => {}
            _ => self.set_other(keyword, line, number),
        }
        Ok(())
    }

    /// Maya writes the opacity as `Tf`. Other programs write a grey `Tf` that repeats `d`, or has no meaning.
    fn set_transmission_filter(&mut self, line: Line, number: usize) {
        match channels(line) {
            Ok(filter) if self.exporter == Exporter::Maya => {
                let opacity = filter.element_sum() / 3.0;
                self.values.dissolve.get_or_insert(opacity.min(1.0));
            }
            Ok(filter) if filter.min_element() == filter.max_element() => {}
            _ => self.ignore("Tf", number),
        }
    }

    fn set_other(&mut self, keyword: &[u8], mut line: Line, number: usize) {
        let is_keyword = |name: &&str| name.as_bytes().eq_ignore_ascii_case(keyword);
        if let Some(slot) = Slot::of(keyword) {
            self.maps.retain(|map| map.slot != slot);
            let map = MapStatement::parse(line, slot, number);
            if map.remaps_values {
                self.ignore("the option -mm", number);
            }
            self.maps.push(map);
        } else if let Some(name) = IGNORED_MAPS.into_iter().find(is_keyword) {
            self.ignore(name, number);
        } else if let Some(name) = IGNORED_FACTORS.into_iter().find(is_keyword)
            && line.optional_number() != Some(0.0)
        {
            self.ignore(name, number);
        }
    }

    fn ignore(&mut self, name: &'static str, number: usize) {
        if self.ignored.iter().all(|&(earlier, _)| earlier != name) {
            self.ignored.push((name, number));
        }
    }

    /// The map that is used for a slot. `norm` is preferred to `bump`, and `map_Ka` replaces a missing `map_Kd`.
    pub fn map(&self, slot: Slot) -> Option<&MapStatement> {
        let find = |slot| self.maps.iter().find(|map| map.slot == slot);
        find(slot).or_else(|| match slot {
            Slot::Normal => find(Slot::Bump),
            Slot::Diffuse => find(Slot::Ambient),
            _ => None,
        })
    }
}

fn non_negative(line: &mut Line) -> Result<f32, String> {
    let number = line.number()? as f32;
    if number.is_finite() {
        Ok(number.max(0.0))
    } else {
        Err(format!("{number} is not a finite number"))
    }
}

/// Three numbers, or one for a grey.
fn channels(mut line: Line) -> Result<Vec3, String> {
    let red = non_negative(&mut line)?;
    if line.is_finished() {
        return Ok(Vec3::splat(red));
    }
    Ok(Vec3::new(
        red,
        non_negative(&mut line)?,
        non_negative(&mut line)?,
    ))
}

/// A colour from 0 to 1, or from 0 to 255. One that is a little too bright is scaled down, and keeps its hue.
fn reflectance(line: Line, is_linear: bool) -> Result<Vec3, String> {
    let channels = channels(line)?;
    let max = channels.max_element();
    let range = if max > 2.0 { range_of(max) } else { 1.0 };
    Ok(decode(channels / range.max(max), is_linear))
}

/// An emission above 1 is a colour times a strength.
fn emission(line: Line, is_linear: bool) -> Result<Vec3, String> {
    let channels = channels(line)?;
    let strength = channels.max_element().max(1.0);
    Ok(decode(channels / strength, is_linear) * strength)
}

fn decode(channels: Vec3, is_linear: bool) -> Vec3 {
    if is_linear {
        channels
    } else {
        Colour::srgb(channels.x, channels.y, channels.z).rgb()
    }
}
