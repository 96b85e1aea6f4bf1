//! Explains a pixel's history: the triangles that overlap it, their shading, and the blending that gives its colour.

use super::address::{object_name, triangle_name};
use super::document::{Cell, Section, number, row, tuple};
use super::exposure::{has_lights, uses_studio_lights};
use super::triangle::{EDGE_NAMES, edge_functions, integer_pair};
use super::{ExplainError, Explainer, Explanation, breaks, json};
use crate::colour::Colour;
use crate::math::Vec3;
use crate::pipeline::trace::{Fate, FragmentTrace, PixelTrace};
use crate::pipeline::{Break, LightingSpace, Renderer, Settings, ShadingMode};
use crate::scene::Scene;
use crate::shading::Shading;

/// The maximum number of triangles that the text describes in full. The JSON has all of them.
const MAX_DETAILED: usize = 12;
const STUDIO_LIGHT_NAMES: [&str; 3] = ["studio key", "studio fill", "studio rim"];

/// A pixel's trace, with the scene that names its triangles and the settings that it was drawn with.
#[derive(Clone, Copy)]
pub(super) struct PixelHistory<'a> {
    pub scene: &'a Scene,
    pub settings: &'a Settings,
    pub trace: &'a PixelTrace,
}

impl Explainer<'_> {
    /// The history of the pixel in column `x` and row `y`.
    ///
    /// # Errors
    /// If the pixel is outside the picture, or the frame cannot be drawn.
    pub fn pixel(
        &self,
        renderer: &mut Renderer,
        [x, y]: [u32; 2],
    ) -> Result<Explanation, ExplainError> {
        let trace = self.trace_pixel(renderer, [x, y])?;
        let history = PixelHistory {
            scene: self.scene,
            settings: self.settings,
            trace: &trace,
        };
        let mut summary = history.triangle_list(Section::new(format!("Pixel {x},{y}")));
        if let Some(view) = trace.view
            && !trace.fragments.iter().any(contributes)
            && let Some(reason) =
                renderer.why_empty(self.scene, &self.views[view], self.settings)?
        {
            summary = summary.paragraph(format!("The whole view is empty: {reason}."));
        }

        // Fragments that contribute to the colour are chosen first. The chosen ones are then listed in depth order.
        let mut detailed: Vec<usize> = (0..trace.fragments.len()).collect();
        detailed.sort_by_key(|&index| !contributes(&trace.fragments[index]));
        detailed.truncate(MAX_DETAILED);
        detailed.sort_unstable();
        let mut sections = vec![summary.paragraph_if(
            detailed.len() < trace.fragments.len(),
            format!("{MAX_DETAILED} of them are described below; the JSON has all of them."),
        )];
        for index in detailed {
            let fragment = &trace.fragments[index];
            let mut section = history.coverage(Section::new(history.name(index)), fragment);
            section = history.attributes(section, fragment);
            if contributes(fragment) {
                section = history.lighting(section, fragment);
            }
            sections.push(section);
        }
        sections.extend(history.blending());
        Ok(self.explanation(sections, json::pixel(self.scene, &trace)))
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

/// Whether the fragment contributes to the pixel's colour.
pub(super) fn contributes(fragment: &FragmentTrace) -> bool {
    fragment
        .fates
        .iter()
        .any(|fate| matches!(fate, Fate::Won | Fate::Blended))
}

impl PixelHistory<'_> {
    fn is_off(&self, part: Break) -> bool {
        self.settings.broken.has(part)
    }

    /// A trace is that of the lit picture, whatever the shading mode.
    fn is_in_display_space(&self) -> bool {
        let lit = Settings {
            shading: ShadingMode::Lit,
            ..*self.settings
        };
        lit.working_space() == LightingSpace::Display && self.trace.view.is_some()
    }

    /// A fragment's number and triangle, such as `#2 floor:1`.
    pub fn name(&self, index: usize) -> String {
        format!(
            "#{} {}",
            index + 1,
            triangle_name(self.scene, self.trace.fragments[index].triangle)
        )
    }

    /// The name of the opaque surface that a sample's blending starts from.
    pub fn winner_name(&self, winner: Option<usize>) -> String {
        match winner {
            Some(index) => self.name(index),
            None if self.scene.skybox.is_some() && self.trace.view.is_some() => "skybox".into(),
            None => "background".into(),
        }
    }

    /// Adds a line for each triangle that overlaps the pixel.
    pub fn triangle_list(&self, section: Section) -> Section {
        let mut rows = Vec::new();
        for (index, fragment) in self.trace.fragments.iter().enumerate() {
            let groups = grouped(&fragment.fates, |a, b| a == b);
            let mut outcomes = Vec::new();
            for (fate, samples) in groups.iter().filter(|(fate, _)| **fate != Fate::Missed) {
                let mut outcome = self.outcome(**fate, fragment);
                if groups.len() > 1 {
                    outcome += &format!(" at {}", sample_list(samples));
                }
                outcomes.push(outcome);
            }
            let stored = fragment
                .stored_depths
                .iter()
                .copied()
                .find(|depth| !depth.is_nan());
            rows.push(row![
                self.name(index),
                depth_text(fragment.view_z),
                depth_text(stored.unwrap_or(f32::NAN)),
                outcomes.join("; ")
            ]);
        }
        section
            .table(&["triangle", "view z", "stored depth", "outcome"], rows)
            .paragraph_if(
                self.settings.lighting_space == LightingSpace::Display && self.trace.view.is_some(),
                "The frame is lit in display space, so the colours below are sRGB values.",
            )
            .paragraph_if(self.trace.view.is_none(), "It is outside every viewport.")
            .paragraph_if(
                self.trace.view.is_some() && self.trace.fragments.is_empty(),
                "No triangle covers it.",
            )
    }

    fn outcome(&self, fate: Fate, fragment: &FragmentTrace) -> String {
        match fate {
            Fate::Missed => "outside its edges".into(),
            Fate::OnEdge => "not covered: exactly on an edge".into(),
            Fate::Culled if fragment.front_facing => "culled as a front face".into(),
            Fate::Culled => "culled as a back face".into(),
            Fate::Clipped if self.is_off(Break::NearClipping) => {
                "clipped by the far plane or the guard band".into()
            }
            Fate::Clipped => "clipped by the near or far plane".into(),
            Fate::FailedAlphaTest => "failed the alpha test".into(),
            Fate::LostDepthTest { to } => format!("lost the depth test to #{}", to + 1),
            Fate::Overwritten { by } => format!("overwritten by #{}", by + 1),
            Fate::Won if self.is_off(Break::DepthTest) => "the last opaque triangle drawn".into(),
            Fate::Won => "won the depth test".into(),
            Fate::Blended => "blended".into(),
        }
    }

    /// Adds the edge functions, and a table of their values and the stored depth at each sample.
    fn coverage(&self, section: Section, fragment: &FragmentTrace) -> Section {
        let edge_values = |position| {
            fragment
                .snapped
                .edges()
                .map(|edge| edge.at(position).to_string())
        };
        let mut rows = Vec::new();
        for (index, sample) in self.trace.samples.iter().enumerate() {
            let [bc, ca, ab] = edge_values(sample.subpixel);
            let depth = depth_text(fragment.stored_depths[index]);
            let outcome = self.outcome(fragment.fates[index], fragment);
            rows.push(row![
                index.to_string(),
                integer_pair(sample.subpixel),
                bc,
                ca,
                ab,
                depth,
                outcome
            ]);
        }
        if self.trace.samples.len() > 1 {
            let [bc, ca, ab] = edge_values(self.trace.centre());
            rows.push(row![
                "centre",
                integer_pair(self.trace.centre()),
                bc,
                ca,
                ab
            ]);
        }
        let section = section.paragraph_if(
            fragment.was_clipped,
            "It was clipped. A, B and C are the vertices of the piece that overlaps this pixel.",
        );
        let [bc, ca, ab] = EDGE_NAMES;
        edge_functions(section, &fragment.snapped).table(
            &["sample", "(x, y)", bc, ca, ab, "stored depth", "outcome"],
            rows,
        )
    }

    /// Adds the interpolated attributes, which are all evaluated at the pixel's centre.
    pub fn attributes(&self, section: Section, fragment: &FragmentTrace) -> Section {
        let [of_piece, of_whole] = if fragment.was_clipped {
            [" of the piece", " of the whole triangle"]
        } else {
            [""; 2]
        };
        let [weights_name, depth_name] = if self.is_off(Break::PerspectiveCorrection) {
            ["uncorrected weights", "uncorrected depth"]
        } else {
            ["perspective-correct", "linear depth"]
        };
        let mut rows = vec![
            row![
                "screen barycentrics",
                tuple(fragment.screen_barycentrics) + of_piece
            ],
            row![weights_name, tuple(fragment.barycentrics) + of_whole],
            row![depth_name, depth_text(fragment.depth) + " m"],
            row!["texture coordinate", tuple(fragment.uv.to_array())],
        ];
        if let Some(level) = fragment.mip_level {
            rows.push(row!["mip level", number(level)]);
        }
        let base = self.displayed(Vec3::from_slice(&fragment.base), fragment.base[3]);
        rows.push(row![
            "base colour, opacity",
            swatch(tuple(fragment.base), base)
        ]);
        if let Some(normal) = fragment.normal {
            rows.push(row!["normal in view space", tuple(normal.to_array())]);
        }
        section.table(&[], rows)
    }

    /// Adds each light's contribution.
    pub fn lighting(&self, section: Section, fragment: &FragmentTrace) -> Section {
        let contribution = |rgb: Vec3| swatch(tuple(rgb.to_array()), self.displayed(rgb, 1.0));
        let mut rows = Vec::new();
        for (light, studio_name) in fragment
            .lights
            .iter()
            .zip(STUDIO_LIGHT_NAMES.iter().cycle())
        {
            let name = match light.node {
                Some(node) => object_name(self.scene, node),
                None => studio_name.to_string(),
            };
            let cosine = fragment
                .normal
                .map_or(0.0, |normal| normal.dot(light.to_light));
            rows.push(row![
                name,
                number(light.arriving.max_element()),
                number(cosine),
                contribution(light.reflected)
            ]);
        }
        let is_lit = fragment.normal.is_some();
        rows.push(row![
            if is_lit { "ambient" } else { "unlit" },
            "",
            "",
            contribution(fragment.ambient)
        ]);
        if fragment.emitted != Vec3::ZERO {
            rows.push(row!["emitted", "", "", contribution(fragment.emitted)]);
        }
        if fragment.fog > 0.0 {
            rows.push(row!["weight of the fog", "", "", number(fragment.fog)]);
        }
        rows.push(row![
            "sum x opacity",
            "",
            "",
            self.premultiplied_cell(fragment.colour)
        ]);

        let is_black = is_lit && fragment.colour[..3] == [0.0; 3] && fragment.base[..3] != [0.0; 3];
        let cause = if uses_studio_lights(self.scene, self.settings) || has_lights(self.scene) {
            "no light reaches this side of it"
        } else {
            "the scene has no light"
        };
        section
            .table(&["light", "incident", "cosine", "contribution"], rows)
            .paragraph_if(
                is_lit && self.is_gouraud(fragment),
                "With Gouraud shading, each contribution is interpolated from the vertices, where their sum is also clamped to 1.",
            )
            .paragraph_if(is_black, format!("It is black because {cause}."))
    }

    fn is_gouraud(&self, fragment: &FragmentTrace) -> bool {
        let node = self.scene.node(fragment.triangle.node);
        let part = node
            .zip(fragment.triangle.part)
            .and_then(|(node, part)| node.parts.get(part as usize));
        part.is_some_and(|part| matches!(part.material.shading, Shading::Gouraud { .. }))
    }

    /// A section for each group of samples with the same blend steps, and one for the final colour.
    pub fn blending(&self) -> Vec<Section> {
        let groups = grouped(&self.trace.samples, |a, b| {
            a.winner == b.winner && a.reflection == b.reflection && a.blends == b.blends
        });
        let order = breaks::blend_order(self.settings.broken);
        let formula =
            format!("Layers are blended {order}: result = layer + (1 - layer's alpha) * previous.");
        let mut sections = Vec::new();
        for (sample, indices) in &groups {
            let mut rows = Vec::new();
            let mut start_name = self.winner_name(sample.winner);
            if let Some(reflection) = sample.reflection {
                rows.push(row![
                    "seen in the mirror",
                    self.premultiplied_cell(reflection)
                ]);
                start_name += ", with its reflection";
            }
            rows.push(row![start_name, self.premultiplied_cell(sample.start)]);
            for step in &sample.blends {
                let layer = self.trace.fragments[step.fragment].colour;
                rows.push(row![
                    format!("layer {}", self.name(step.fragment)),
                    self.premultiplied_cell(layer)
                ]);
                rows.push(row!["result", self.premultiplied_cell(step.result)]);
            }
            let title = if groups.len() == 1 {
                "Blending".into()
            } else {
                format!("Blending at {}", sample_list(indices))
            };
            sections.push(
                Section::new(title)
                    .paragraph_if(!sample.blends.is_empty(), &formula)
                    .table(&[], rows),
            );
        }
        sections.push(self.final_colour());
        sections
    }

    fn final_colour(&self) -> Section {
        let PixelTrace {
            resolved,
            encoded,
            rgba,
            ..
        } = *self.trace;
        let srgb8_cell = |rgba: [u8; 4]| Cell {
            text: tuple(rgba),
            swatch: Some(rgba),
        };
        let mut rows = vec![row![
            "mean of the samples",
            self.premultiplied_cell(resolved)
        ]];
        if encoded != rgba {
            let difference = if self.settings.shading.shows_materials() {
                "before overlays"
            } else {
                "with lit shading"
            };
            rows.push(row![format!("in sRGB, {difference}"), srgb8_cell(encoded)]);
        }
        rows.push(row!["rgba, in sRGB", srgb8_cell(rgba)]);
        Section::new("Colour").table(&[], rows)
    }

    fn premultiplied_cell(&self, colour: [f32; 4]) -> Cell {
        swatch(tuple(colour), self.unpremultiplied(colour))
    }

    /// Converts a premultiplied colour of the trace for display. Additive light has an alpha of 0, and is shown opaque.
    pub fn unpremultiplied(&self, [r, g, b, alpha]: [f32; 4]) -> Colour {
        let rgb = Vec3::new(r, g, b);
        if alpha > 0.0 {
            self.displayed(rgb / alpha, alpha)
        } else {
            self.displayed(rgb, rgb.max_element().ceil())
        }
    }

    /// The colour that these values of the trace give in the picture.
    fn displayed(&self, rgb: Vec3, alpha: f32) -> Colour {
        let colour = if self.is_in_display_space() {
            Colour::srgb(rgb.x, rgb.y, rgb.z)
        } else {
            Colour::from(rgb)
        };
        colour.with_alpha(alpha)
    }
}

/// Each distinct item, with the indices of all the items that are equal to it.
fn grouped<T>(items: &[T], are_equal: impl Fn(&T, &T) -> bool) -> Vec<(&T, Vec<usize>)> {
    let mut groups: Vec<(&T, Vec<usize>)> = Vec::new();
    for (index, item) in items.iter().enumerate() {
        match groups.iter_mut().find(|(first, _)| are_equal(first, item)) {
            Some((_, indices)) => indices.push(index),
            None => groups.push((item, vec![index])),
        }
    }
    groups
}

/// `sample 2`, or `samples 0, 3`.
fn sample_list(samples: &[usize]) -> String {
    let noun = if samples.len() == 1 {
        "sample"
    } else {
        "samples"
    };
    let numbers: Vec<_> = samples.iter().map(usize::to_string).collect();
    format!("{noun} {}", numbers.join(", "))
}

fn swatch(text: String, colour: Colour) -> Cell {
    Cell {
        text,
        swatch: Some(colour.to_srgb8()),
    }
}

/// A trace holds NaN where there is no depth.
fn depth_text(depth: f32) -> String {
    if depth.is_nan() {
        "-".into()
    } else {
        number(depth)
    }
}
