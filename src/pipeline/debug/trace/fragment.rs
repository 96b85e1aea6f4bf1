//! Traces each triangle over a pixel, by rasterizing and shading it with nothing in front of it.

use super::geometry::{ScreenPolygon, triangle_ref};
use super::pixel::depth_at_sample;
use super::{Fate, FragmentTrace, LightContribution, SnappedTriangle};
use crate::lanes::{PerFragment, Simd, Vec3s};
use crate::math::{Vec2, Vec3};

use crate::pipeline::frame::{Frame, Tile, Worker};
use crate::pipeline::rasterize::{Coverage, DepthMode, RasterJob};
use crate::pipeline::shade::{FragmentShader, Input, Packet, Purpose, mip_level};
use crate::pipeline::transform::{BillboardSet, Faces};
use crate::pipeline::{Break, draw_batch};
use crate::scene::AlphaMode;
use crate::shading::{Illumination, Lights, Shading};
use std::collections::BTreeMap;

/// Runs single triangles through the pipeline, in a tile of one pixel.
pub(super) struct Probe<'a, S: Simd, const SAMPLES: usize> {
    pub simd: S,
    /// The frame as it is drawn.
    pub real: &'a Frame<'a>,
    /// The same frame without culling, and without near and far planes.
    pub open: &'a Frame<'a>,
    pub tile: Tile,
    /// The pixel's centre and its samples, in subpixels from the picture's top left corner.
    pub centre: [i64; 2],
    pub positions: [[i64; 2]; SAMPLES],
    pub worker: Worker,
}

/// Where to find a triangle.
#[derive(Clone, Copy)]
struct Location {
    draw: u32,
    /// For a billboard this is 0, and the billboard is alone in `billboards`.
    batch: u32,
    billboards: [BillboardSet; 1],
    lane: usize,
}

impl<S: Simd, const SAMPLES: usize> Probe<'_, S, SAMPLES> {
    /// Every triangle over the pixel, with its id. A sample that reaches the depth test is marked as
    /// [`Fate::Won`]; the caller corrects that.
    pub fn all_fragments(mut self) -> Vec<(u32, FragmentTrace)> {
        self.worker.clear_depth::<S, SAMPLES>(self.simd, &self.tile);
        let mut found = BTreeMap::new();
        for frame in [self.real, self.open] {
            for entry in frame.bins.overlapping(&self.tile) {
                for batch in entry.batches() {
                    let location = Location {
                        draw: entry.draw,
                        batch: if entry.is_billboard { 0 } else { batch as u32 },
                        billboards: [BillboardSet::new([batch as u32])],
                        lane: 0,
                    };
                    self.rasterize(frame, location, Faces::BOTH);
                    let list = &self.worker.coverage;
                    for &coverage in list.entries() {
                        found.insert(
                            list.plane(coverage).id,
                            Location {
                                lane: coverage.lane(),
                                ..location
                            },
                        );
                    }
                }
            }
        }
        found
            .into_iter()
            .filter_map(|(id, location)| Some((id, self.fragment(id, location)?)))
            .collect()
    }

    /// Fills the coverage list with one batch.
    fn rasterize(&mut self, frame: &Frame, location: Location, faces: Faces) {
        let Worker {
            rasterizer,
            coverage,
            ..
        } = &mut self.worker;
        let draw = &frame.draws[location.draw as usize];
        let job = RasterJob::new(draw, faces, &frame.view, &self.tile, None);
        let batch = draw.batch(location.batch as usize, &location.billboards);
        coverage.clear();
        draw_batch::<S, SAMPLES>(
            self.simd,
            &job,
            batch.positions(),
            DepthMode::TestOnly,
            rasterizer,
            coverage,
        );
    }

    /// By sample: one triangle's depth-buffer value, if it covers that sample.
    fn depths(
        &mut self,
        frame: &Frame,
        location: Location,
        faces: Faces,
    ) -> [Option<f32>; SAMPLES] {
        self.rasterize(frame, location, faces);
        let list = &self.worker.coverage;
        std::array::from_fn(|sample| {
            let (_, &coverage) =
                list.entries()
                    .iter()
                    .enumerate()
                    .find(|&(index, &coverage)| {
                        coverage.lane() == location.lane
                            && list.samples::<SAMPLES>(index, coverage)[sample] != 0
                    })?;
            Some(depth_at_sample::<S, SAMPLES>(
                self.simd,
                list.plane(coverage),
                sample,
            ))
        })
    }

    fn fragment(&mut self, id: u32, location: Location) -> Option<FragmentTrace> {
        let (real, open) = (self.real, self.open);
        let broken = real.view.settings.broken;
        let draw = &real.draws[location.draw as usize];
        let drawn = self.depths(real, location, draw.faces);
        let unculled = self.depths(real, location, Faces::BOTH);
        let unclipped = self.depths(open, location, Faces::BOTH);

        let batch = draw.batch(location.batch as usize, &location.billboards);
        let polygon_in =
            |frame: &Frame| ScreenPolygon::new(batch.positions(), location.lane, draw, &frame.view);
        let covers_with_fill_rule = |piece: &SnappedTriangle, sample: usize| {
            SnappedTriangle {
                fill_rule: true,
                ..*piece
            }
            .covers(self.positions[sample])
        };
        let mut polygon = polygon_in(real);
        let on_edge: [bool; SAMPLES] = std::array::from_fn(|sample| {
            broken.has(Break::FillRule)
                && unculled[sample].is_none()
                && polygon
                    .pieces
                    .iter()
                    .any(|piece| covers_with_fill_rule(piece, sample))
        });
        if unculled.iter().all(Option::is_none) && !on_edge.contains(&true) {
            polygon = polygon_in(open);
        }
        let covers_any = |piece: &&SnappedTriangle| {
            (0..SAMPLES).any(|sample| covers_with_fill_rule(piece, sample))
        };
        let piece = polygon
            .pieces
            .iter()
            .find(covers_any)
            .or(polygon.pieces.first())?;
        let snapped = SnappedTriangle {
            fill_rule: !broken.has(Break::FillRule),
            ..*piece
        };

        // Without the depth test, the buffer holds a triangle's order in the scene, not a depth.
        let stored_depth = |sample: usize| match unculled[sample].or(unclipped[sample]) {
            Some(depth) if !broken.has(Break::DepthTest) => depth,
            _ => f32::NAN,
        };
        let double_area = snapped.double_area().abs() as f64;
        let mut fragment = FragmentTrace {
            triangle: triangle_ref(draw, id - draw.first_id),
            fates: Vec::new(),
            stored_depths: (0..SAMPLES).map(stored_depth).collect(),
            snapped,
            was_clipped: polygon.was_clipped,
            front_facing: polygon.front_facing,
            screen_barycentrics: snapped
                .edges()
                .map(|edge| edge.at(self.centre) as f64 / double_area),
            barycentrics: [0.0; 3],
            depth: 0.0,
            view_z: 0.0,
            uv: Vec2::ZERO,
            mip_level: None,
            base: [0.0; 4],
            normal: None,
            ambient: Vec3::ZERO,
            emitted: Vec3::ZERO,
            lights: Vec::new(),
            fog: 0.0,
            colour: [0.0; 4],
        };
        self.interpolate_and_shade(location, &mut fragment);

        fragment.view_z = fragment.depth;
        if broken.has(Break::PerspectiveCorrection) && real.view.projection.perspective {
            // 1/w is linear on the screen, and w is the view-space z.
            let terms = snapped.corners.iter().zip(fragment.screen_barycentrics);
            let inv_w: f64 = terms
                .map(|(vertex, weight)| weight * f64::from(vertex.stored_depth))
                .sum();
            fragment.view_z = inv_w.recip() as f32;
        }

        let fails_alpha_test =
            matches!(draw.alpha_mode, AlphaMode::Mask(cutoff) if fragment.base[3] < cutoff);
        let fate = |sample: usize| match (drawn[sample], unculled[sample], unclipped[sample]) {
            (Some(_), ..) if fails_alpha_test => Fate::FailedAlphaTest,
            (Some(_), ..) => Fate::Won,
            (_, Some(_), _) => Fate::Culled,
            _ if on_edge[sample] => Fate::OnEdge,
            (.., Some(_)) => Fate::Clipped,
            _ => Fate::Missed,
        };
        fragment.fates = (0..SAMPLES).map(fate).collect();
        Some(fragment)
    }

    /// Shades the triangle at the pixel, whether it covers the pixel or not.
    fn interpolate_and_shade(&mut self, location: Location, fragment: &mut FragmentTrace) {
        let (simd, frame) = (self.simd, self.real);
        let Worker {
            queue,
            coverage,
            packer,
            shader,
            ..
        } = &mut self.worker;
        coverage.clear();
        let start = coverage.start_batch();
        let entry = Coverage {
            block: 0,
            pixels: 1,
            tag: location.lane as u32,
        };
        let lanes = coverage.extend::<1>(1, |_, pixels| *pixels = [1], |_| entry);
        coverage.end_batch(start, location.draw, location.batch, lanes);
        let input = || Input {
            billboard_sets: &location.billboards,
            ..Input::new(frame, &self.tile, coverage, queue)
        };

        packer.for_each_packet(simd, input(), Purpose::Debug, &mut |packet| {
            let [second, third] = packet.fragments.barycentrics.each_ref().map(|it| it.0[0]);
            fragment.barycentrics = [1.0 - second - third, second, third];
            fragment.depth = packet.fragments.view_z.0[0];
            fragment.uv = packet.base_coordinates().at(0);
            fragment.mip_level = mip_level(simd, &packet).map(|levels| levels.0[0]);
        });
        packer.for_each_packet(simd, input(), Purpose::Colour, &mut |packet| {
            shader.compute_colour(simd, &packet, frame);
            fragment.colour = shader.colour.each_ref().map(|channel| channel.0[0]);
        });
        packer.for_each_packet(simd, input(), Purpose::EachLight, &mut |packet| {
            shade_in_steps(simd, &packet, frame, shader, fragment);
        });
    }
}

/// Runs the steps of shading one by one, and clears the sum between them to see what each adds.
fn shade_in_steps<S: Simd>(
    simd: S,
    packet: &Packet,
    frame: &Frame,
    shader: &mut FragmentShader,
    fragment: &mut FragmentTrace,
) {
    let lighting = &frame.lighting;
    let take_rgb = |channels: &mut [PerFragment; 4]| {
        Vec3::from_array([0, 1, 2].map(|channel| std::mem::take(&mut channels[channel].0[0])))
    };
    shader.prepare(simd, packet, frame);
    fragment.base = shader.base.each_ref().map(|channel| channel.0[0]);
    if let Some(fog) = packet.inputs.fog {
        fragment.fog = fog.weight(packet.fragments.view_z.load(simd, 0))[0];
    }
    if packet.inputs.is_lit {
        let material = packet.inputs.material;
        if matches!(material.shading, Shading::Gouraud { .. }) {
            // It has used neither the base factor nor the incident light at this fragment.
            for (base, factor) in fragment.base[..3]
                .iter_mut()
                .zip(frame.objects.space.convert(material.base).to_array())
            {
                *base *= factor;
            }
            shader.compute_incident(simd, material, lighting, 1);
        }
        shader.add_reflected(simd, packet, lighting, 0..0, lighting.is_studio);
        fragment.ambient = take_rgb(&mut shader.colour);
        fragment.normal = Some(Vec3s::load(simd, &shader.normal, 0).lane(0));
        for (index, &node) in frame.lighting.nodes.iter().enumerate() {
            shader.add_reflected(simd, packet, lighting, index..index + 1, false);
            let reflected = take_rgb(&mut shader.colour);
            let illumination = Illumination {
                lights: &shader.incident[index..=index],
                is_studio: false,
            };
            for light in Lights::new(simd, illumination, 0) {
                fragment.lights.push(LightContribution {
                    node,
                    to_light: light.to_light.lane(0),
                    arriving: (light.colour * light.strength).lane(0),
                    reflected,
                });
            }
        }
    } else {
        fragment.ambient = take_rgb(&mut shader.base);
    }
    shader.base[3].0[0] = 1.0;
    shader.add_emission_and_premultiply(simd, packet, None, f32::MAX);
    fragment.emitted = take_rgb(&mut shader.colour);
}
