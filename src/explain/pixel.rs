//! One pixel's history: the triangles over it, their shading, and the blending that ends in its colour.

use super::address::{object_name, triangle_name};
use super::dark::uses_studio;
use super::sheet::{Cell, Section, Sheet, number, row, tuple};
use super::triangle::{EDGES, edges, pair};
use super::{ExplainError, Explainer, Explanation, json};
use crate::colour::Colour;
use crate::math::Vec3;
use crate::pipeline::trace::{Fate, FragmentTrace, PixelTrace, SampleTrace};
use crate::pipeline::{Renderer, Settings};
use crate::scene::Scene;

/// So many triangles are set out in full as text. JSON has them all.
const MOST_DETAILED: usize = 12;
const STUDIO_LAMPS: [&str; 3] = ["studio key", "studio fill", "studio rim"];

/// A pixel's trace, with the scene that gives its triangles their names.
#[derive(Clone, Copy)]
pub(super) struct History<'a> {
    pub scene: &'a Scene,
    pub settings: &'a Settings,
    pub trace: &'a PixelTrace,
}

impl Explainer<'_> {
    /// All that happens at the pixel in column `x` and row `y`.
    ///
    /// # Errors
    /// If the pixel is outside the picture, or the frame cannot be drawn.
    pub fn pixel(
        &self,
        renderer: &mut Renderer,
        pixel @ [x, y]: [u32; 2],
    ) -> Result<Explanation, ExplainError> {
        let trace = self.trace_pixel(renderer, pixel)?;
        let history = History {
            scene: self.scene,
            settings: self.settings,
            trace: &trace,
        };
        let mut overview = history.fates(Section::new(format!("Pixel {x},{y}")));
        if let Some(view) = trace.view.filter(|_| !trace.fragments.iter().any(shows))
            && let Some(reason) =
                renderer.why_empty(self.scene, &self.views[view], self.settings)?
        {
            overview = overview.say(format!("The whole view is empty: {reason}."));
        }

        // Those that show come first in the choice, but all are set out in order of depth.
        let mut detailed: Vec<usize> = (0..trace.fragments.len()).collect();
        detailed.sort_by_key(|&index| !shows(&trace.fragments[index]));
        detailed.truncate(MOST_DETAILED);
        detailed.sort_unstable();
        let is_cut = detailed.len() < trace.fragments.len();
        let mut sections = vec![overview.say_if(
            is_cut,
            format!("{MOST_DETAILED} are set out below; the JSON has all."),
        )];
        for index in detailed {
            let fragment = &trace.fragments[index];
            let section = history.attributes(
                history.coverage(Section::new(history.name(index)), fragment),
                fragment,
            );
            sections.push(if shows(fragment) {
                history.light(section, fragment)
            } else {
                section
            });
        }
        sections.extend(history.blending());
        Ok(Explanation {
            sheet: Sheet { sections },
            json: json::pixel(self.scene, &trace),
        })
    }

    pub(super) fn trace_pixel(
        &self,
        renderer: &mut Renderer,
        [x, y]: [u32; 2],
    ) -> Result<PixelTrace, ExplainError> {
        let Settings { width, height, .. } = *self.settings;
        if !self.settings.picture().contains(x, y) {
            return Err(ExplainError::Pixel {
                x,
                y,
                width,
                height,
            });
        }
        Ok(renderer.trace_pixel(self.scene, self.views, self.settings, [x, y])?)
    }
}

/// Whether it has a share in the pixel's colour.
pub(super) fn shows(fragment: &FragmentTrace) -> bool {
    fragment
        .fates
        .iter()
        .any(|fate| matches!(fate, Fate::Won | Fate::Blended))
}

impl History<'_> {
    /// `#2 floor:1`.
    pub fn name(&self, index: usize) -> String {
        format!(
            "#{} {}",
            index + 1,
            triangle_name(self.scene, self.trace.fragments[index].triangle)
        )
    }

    /// Adds a line for each triangle over the pixel.
    pub fn fates(&self, section: Section) -> Section {
        let rows = self
            .trace
            .fragments
            .iter()
            .enumerate()
            .map(|(index, fragment)| {
                let groups = grouped(&fragment.fates, |a, b| a == b);
                let tell = |(fate, samples): &(&Fate, Vec<usize>)| match groups.len() {
                    1 => fate_in_words(**fate, fragment),
                    _ => format!(
                        "{} at {}",
                        fate_in_words(**fate, fragment),
                        samples_in_words(samples)
                    ),
                };
                let fates: Vec<_> = groups
                    .iter()
                    .filter(|(fate, _)| **fate != Fate::Missed)
                    .map(tell)
                    .collect();
                let stored = fragment
                    .stored_depths
                    .iter()
                    .copied()
                    .find(|depth| !depth.is_nan())
                    .unwrap_or(f32::NAN);
                row![
                    self.name(index),
                    float(fragment.depth),
                    float(stored),
                    fates.join("; ")
                ]
            });
        section
            .table(&["triangle", "view z", "stored", "fate"], rows)
            .say_if(self.trace.view.is_none(), "It lies in no viewport.")
            .say_if(
                self.trace.view.is_some() && self.trace.fragments.is_empty(),
                "No triangle lies over it.",
            )
    }

    /// Adds the edge functions, and their values and the stored depth at each sample.
    fn coverage(&self, section: Section, fragment: &FragmentTrace) -> Section {
        let values = |at| {
            fragment
                .snapped
                .edges()
                .map(|edge| Cell::from(edge.at(at).to_string()))
        };
        let samples = self
            .trace
            .samples
            .iter()
            .enumerate()
            .map(|(index, sample)| {
                let [bc, ca, ab] = values(sample.subpixel);
                let (depth, fate) = (
                    float(fragment.stored_depths[index]),
                    fate_in_words(fragment.fates[index], fragment),
                );
                row![
                    index.to_string(),
                    pair(sample.subpixel),
                    bc,
                    ca,
                    ab,
                    depth,
                    fate
                ]
            });
        let [bc, ca, ab] = values(self.trace.centre());
        let centre = (self.trace.samples.len() > 1)
            .then(|| row!["centre", pair(self.trace.centre()), bc, ca, ab]);
        let section = section.say_if(
            fragment.was_clipped,
            "It was clipped. A, B and C are those of the piece that is here.",
        );
        let header = [
            "sample",
            "(x, y)",
            EDGES[0],
            EDGES[1],
            EDGES[2],
            "stored depth",
            "fate",
        ];
        edges(section, &fragment.snapped).table(&header, samples.chain(centre))
    }

    /// Adds what is interpolated, all at the pixel's centre.
    pub fn attributes(&self, section: Section, fragment: &FragmentTrace) -> Section {
        let whose = |words| if fragment.was_clipped { words } else { "" };
        let rows = [
            Some(row![
                "screen barycentrics",
                tuple(fragment.screen_barycentrics) + whose(" of the piece")
            ]),
            Some(row![
                "perspective-correct",
                tuple(fragment.barycentrics) + whose(" of the whole")
            ]),
            Some(row!["linear depth", float(fragment.depth) + " m"]),
            Some(row!["texture coordinate", tuple(fragment.uv.to_array())]),
            fragment
                .mip_level
                .map(|level| row!["mip level", number(level)]),
            Some(row![
                "base colour, opacity",
                swatch(tuple(fragment.base), fragment.base.into())
            ]),
            fragment
                .normal
                .map(|normal| row!["normal in view space", tuple(normal.to_array())]),
        ];
        section.table(&[], rows.into_iter().flatten())
    }

    /// Adds each light's share.
    pub fn light(&self, section: Section, fragment: &FragmentTrace) -> Section {
        let share = |light: Vec3| swatch(tuple(light.to_array()), light.into());
        let lamps = fragment.lights.iter().enumerate().map(|(index, light)| {
            let studio = || STUDIO_LAMPS[index % STUDIO_LAMPS.len()].into();
            let name = light
                .node
                .map_or_else(studio, |node| object_name(self.scene, node));
            let cosine = fragment
                .normal
                .map_or(0.0, |normal| normal.dot(light.to_light));
            row![
                name,
                number(light.arriving.max_element()),
                number(cosine),
                share(light.reflected)
            ]
        });
        let is_lit = fragment.normal.is_some();
        let ambient = row![
            if is_lit { "ambient" } else { "unlit" },
            "",
            "",
            share(fragment.ambient)
        ];
        let emitted = (fragment.emitted != Vec3::ZERO)
            .then(|| row!["emitted", "", "", share(fragment.emitted)]);
        let sum = row!["sum x opacity", "", "", premultiplied(fragment.colour)];
        let is_black = is_lit && fragment.colour[..3] == [0.0; 3] && fragment.base[..3] != [0.0; 3];
        let has_lights = uses_studio(self.scene, self.settings)
            || self.scene.nodes().any(|(_, node)| node.light.is_some());
        section
            .table(
                &["light", "arrives", "cosine", "adds"],
                lamps.chain([ambient]).chain(emitted).chain([sum]),
            )
            .say_if(
                is_black && !has_lights,
                "It is black because the scene has no light.",
            )
            .say_if(
                is_black && has_lights,
                "It is black because no light reaches this side of it.",
            )
    }

    /// A section for each group of samples with the same steps, and one for the final colour.
    pub fn blending(&self) -> Vec<Section> {
        let groups = grouped(&self.trace.samples, |a, b| {
            (a.winner, &a.blends) == (b.winner, &b.blends)
        });
        let of_group = |(sample, samples): &(&SampleTrace, Vec<usize>)| {
            let start = row![
                sample
                    .winner
                    .map_or("background".into(), |at| self.name(at)),
                premultiplied(sample.start)
            ];
            let steps = sample.blends.iter().flat_map(|step| {
                let layer = premultiplied(self.trace.fragments[step.fragment].colour);
                [
                    row![format!("then {}", self.name(step.fragment)), layer],
                    row!["gives", premultiplied(step.result)],
                ]
            });
            let title = if groups.len() == 1 {
                "Blending".into()
            } else {
                format!("Blending at {}", samples_in_words(samples))
            };
            Section::new(title)
                .say_if(
                    !sample.blends.is_empty(),
                    "From back to front, each step gives layer + (1 - layer's alpha) * what was there.",
                )
                .table(&[], [start].into_iter().chain(steps))
        };
        let PixelTrace {
            resolved,
            encoded,
            rgba,
            ..
        } = *self.trace;
        let codes = |codes: [u8; 4]| Cell {
            text: tuple(codes),
            swatch: Some(codes),
        };
        let change = if self.settings.look.shows_materials() {
            "under the overlays"
        } else {
            "with materials"
        };
        let rows = [
            Some(row!["mean of the samples", premultiplied(resolved)]),
            (encoded != rgba).then(|| row![format!("in sRGB, {change}"), codes(encoded)]),
            Some(row!["rgba, in sRGB", codes(rgba)]),
        ];
        groups
            .iter()
            .map(of_group)
            .chain([Section::new("Colour").table(&[], rows.into_iter().flatten())])
            .collect()
    }
}

fn fate_in_words(fate: Fate, fragment: &FragmentTrace) -> String {
    match fate {
        Fate::Missed => "outside its edges",
        Fate::Culled if fragment.front_facing => "culled as a front face",
        Fate::Culled => "culled as a back face",
        Fate::Clipped => "clipped by the near or far plane",
        Fate::FailedAlphaTest => "failed the alpha test",
        Fate::LostDepthTest { to } => return format!("lost the depth test to #{}", to + 1),
        Fate::OnEdge => "exactly on an edge, so not covered",
        Fate::Overwritten { by } => return format!("overwritten by #{}", by + 1),
        Fate::Won => "won",
        Fate::Blended => "blended",
    }
    .into()
}

/// Each distinct item, with the places of all that are like it.
fn grouped<T>(items: &[T], alike: impl Fn(&T, &T) -> bool) -> Vec<(&T, Vec<usize>)> {
    let mut groups: Vec<(&T, Vec<usize>)> = Vec::new();
    for (index, item) in items.iter().enumerate() {
        match groups.iter_mut().find(|group| alike(group.0, item)) {
            Some(group) => group.1.push(index),
            None => groups.push((item, vec![index])),
        }
    }
    groups
}

fn samples_in_words(samples: &[usize]) -> String {
    let numbers: Vec<_> = samples.iter().map(usize::to_string).collect();
    format!(
        "sample{} {}",
        if samples.len() == 1 { "" } else { "s" },
        numbers.join(", ")
    )
}

fn swatch(text: String, colour: Colour) -> Cell {
    Cell {
        text,
        swatch: Some(colour.to_srgb8()),
    }
}

fn premultiplied(colour: [f32; 4]) -> Cell {
    swatch(tuple(colour), straight(colour))
}

/// A premultiplied colour, to show. Added light has no alpha, and shows as solid.
pub(super) fn straight([r, g, b, a]: [f32; 4]) -> Colour {
    let light = Vec3::new(r, g, b);
    if a > 0.0 {
        Colour::from(light / a).with_alpha(a)
    } else {
        Colour::from(light).with_alpha(light.max_element().ceil())
    }
}

/// A depth is NaN where a triangle misses.
fn float(value: f32) -> String {
    if value.is_nan() {
        "-".into()
    } else {
        number(value)
    }
}
