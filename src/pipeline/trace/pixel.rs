//! Tracing a pixel: it is drawn alone, as a tile of its own, and the worker's buffers are then read.

use super::geometry::{Shape, triangle_ref};
use super::{BlendStep, Fate, FragmentTrace, LightShare, PixelTrace, SampleTrace, SnappedTriangle};
use crate::lanes::{Lanes, Simd, Strip, Vec3s};
use crate::math::{Rect, Vec3};
use crate::pipeline::fragment::{Packed, Shaded, Wanted, Work, mip_level};
use crate::pipeline::frame::Frame;
use crate::pipeline::geometry::{Coverage, Faces, Handful, Objects, Projector};
use crate::pipeline::merge::{Rgbas, encode_one};
use crate::pipeline::raster::{DepthPlane, Job, Passing, SUBPIXELS, Stamp, Visit};
use crate::pipeline::report::Tally;
use crate::pipeline::screen::Pass;
use crate::pipeline::threads::Buffers;
use crate::pipeline::tiles::{MAX_TILE, Tile};
use crate::pipeline::worker::Worker;
use crate::pipeline::{
    Break, Cull, RenderError, Renderer, Samples, Settings, draw_tile, prepare_frame,
};
use crate::scene::{Camera, Scene, View};
use crate::shading::{Illumination, Lights};
use fearless_simd::dispatch;

const PASS: Pass = Pass::Colour { ceiling: 1.0 };

impl Renderer {
    /// All that happens at one pixel when `views` are drawn.
    ///
    /// Under a look that shows the pipeline's numbers, the history is that of the lit picture; `rgba` is the look's.
    ///
    /// # Errors
    /// As for [`render`](Self::render).
    pub fn trace_pixel(
        &mut self,
        scene: &Scene,
        views: &[View],
        settings: &Settings,
        pixel @ [x, y]: [u32; 2],
    ) -> Result<PixelTrace, RenderError> {
        let mut settings = Settings {
            region: Some(Rect {
                x,
                y,
                width: 1,
                height: 1,
            }),
            ..*settings
        };
        let mut rgba = [[0; 4]];
        self.render_into(scene, views, &settings, &mut rgba)?;
        if !settings.look.shows_materials() {
            settings.look = Default::default();
        }
        let view = views.iter().rposition(|view| view.viewport.contains(x, y));
        let (resolved, encoded) = (
            crate::pipeline::screen::premultiplied(settings.background),
            settings.background.to_srgb8(),
        );
        let mut trace = PixelTrace {
            pixel,
            view,
            fragments: vec![],
            samples: vec![],
            resolved,
            encoded,
            rgba: rgba[0],
        };
        let Some(view) = view.map(|view| &views[view]) else {
            return Ok(trace);
        };

        // A second frame, in which nothing is culled, cut by depth or lost on an edge, finds the triangles that the real one drops.
        let open_settings = Settings {
            cull: Cull::None,
            shadows: false,
            look: crate::pipeline::Look::Unlit,
            broken: settings
                .broken
                .iter()
                .filter(|&part| part != Break::FillRule)
                .collect(),
            ..settings
        };
        let near = view.camera.near.filter(|&near| near < 0.0);
        let open_view = View {
            camera: Camera {
                near,
                far: None,
                ..view.camera
            },
            ..*view
        };
        let (objects, mut buffers) = (
            Objects::of(scene, 1, &mut Tally::default())?,
            [Buffers::default(), Buffers::default()],
        );
        let real = prepare_frame(
            &objects,
            view,
            &settings,
            PASS,
            &mut buffers[0],
            &mut Tally::default(),
        )?;
        let open = prepare_frame(
            &objects,
            &open_view,
            &open_settings,
            PASS,
            &mut buffers[1],
            &mut Tally::default(),
        )?;
        if let (Some(real), Some(open)) = (&real, &open) {
            let tracer = Tracer {
                real,
                open,
                buffers: &buffers,
                tile: real.screen.tiles.tile(0),
            };
            dispatch!(real.screen.level, simd => match settings.samples {
                Samples::One => tracer.trace::<_, 1>(simd, &mut trace),
                Samples::Four => tracer.trace::<_, 4>(simd, &mut trace),
                Samples::Eight => tracer.trace::<_, 8>(simd, &mut trace),
            });
        }
        Ok(trace)
    }
}

struct Tracer<'a> {
    real: &'a Frame<'a>,
    open: &'a Frame<'a>,
    /// The real frame's, and the open one's.
    buffers: &'a [Buffers; 2],
    tile: Tile,
}

/// A triangle over the pixel.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Found {
    id: u32,
    draw: u32,
    /// For a particle, its own number.
    batch: u32,
    lane: usize,
}

impl Found {
    /// Its batch's number, and the tile's handfuls: a particle gets one to itself.
    fn alone(&self, frame: &Frame) -> (usize, [Handful; 1]) {
        let is_sprite = frame.draws[self.draw as usize].sprites.is_some();
        (
            if is_sprite { 0 } else { self.batch as usize },
            [Handful::of([self.batch])],
        )
    }
}

/// By sample, a triangle's stored depth where it covers that sample.
type Cover<const SAMPLES: usize> = [Option<f32>; SAMPLES];

impl Tracer<'_> {
    fn is_off(&self, part: Break) -> bool {
        self.real.screen.settings.broken.has(part)
    }

    fn trace<S: Simd, const SAMPLES: usize>(&self, simd: S, trace: &mut PixelTrace) {
        let (mut drawn, mut pixels) = (Worker::default(), [[0f32; 4]; 4 * MAX_TILE]);
        draw_tile::<S, SAMPLES, _>(
            simd,
            &mut drawn,
            self.real,
            &self.buffers[0].bins,
            &self.tile,
            &mut pixels,
        );
        trace.encoded = encode_one(simd.level(), pixels[0]);
        trace.resolved = drawn
            .canvas
            .resolved::<S, SAMPLES>(simd, 0)
            .map_or(self.real.screen.background(), first_lane);
        let centre = trace.centre();
        let positions = Samples::of_count(SAMPLES).positions();
        let position = |sample: usize| {
            [0, 1].map(|axis| centre[axis] + i64::from(positions[sample][axis] * SUBPIXELS / 16))
        };

        let mut probe = Worker::default();
        probe.depth.clear::<S, SAMPLES>(simd, &self.tile);
        let found = self.find_all::<S, SAMPLES>(simd, &mut probe).into_iter();
        let examine = |found| {
            Some((
                found,
                self.examine::<S, SAMPLES>(simd, &mut probe, found, centre, &position)?,
            ))
        };
        let mut examined: Vec<_> = found.filter_map(examine).collect();
        examined.sort_by(|a, b| a.1.view_z.total_cmp(&b.1.view_z));
        let place_of_id: std::collections::BTreeMap<_, _> = examined
            .iter()
            .enumerate()
            .map(|(at, (found, _))| (found.id, at))
            .collect();
        trace.fragments = examined.into_iter().map(|(_, fragment)| fragment).collect();

        for sample in 0..SAMPLES {
            let winner = place_of_id
                .get(&drawn.depth.blocks::<SAMPLES>()[0][sample].id.0[0])
                .copied();
            let start = winner.map_or(self.real.screen.background(), |winner| {
                trace.fragments[winner].colour
            });
            let mut colour = start;
            let mut blends = Vec::new();
            for fragment in blend_order::<S, SAMPLES>(simd, &drawn, sample)
                .iter()
                .filter_map(|id| place_of_id.get(id))
            {
                let [front, behind] = [trace.fragments[*fragment].colour, colour]
                    .map(|c| Rgbas::load(simd, &c.map(Lanes::splat)));
                colour = first_lane(front.over(behind));
                blends.push(BlendStep {
                    fragment: *fragment,
                    result: colour,
                });
                trace.fragments[*fragment].fates[sample] = Fate::Blended;
            }
            for (at, fragment) in trace.fragments.iter_mut().enumerate() {
                if fragment.fates[sample] == Fate::Won && winner != Some(at) {
                    fragment.fates[sample] = match winner {
                        Some(by) if self.is_off(Break::DepthTest) => Fate::Overwritten { by },
                        Some(to) => Fate::LostDepthTest { to },
                        None => Fate::Culled,
                    };
                }
            }
            let colour = first_lane(drawn.canvas.sample(simd, 0, sample));
            trace.samples.push(SampleTrace {
                subpixel: position(sample),
                winner,
                start,
                blends,
                colour,
            });
        }
    }

    fn find_all<S: Simd, const SAMPLES: usize>(&self, simd: S, probe: &mut Worker) -> Vec<Found> {
        let mut found = Vec::new();
        for (frame, buffers) in [self.real, self.open].into_iter().zip(self.buffers) {
            for entry in buffers.bins.of(self.tile.number).flatten() {
                for batch in entry.batches().map(|batch| batch as u32) {
                    let any = Found {
                        id: 0,
                        draw: entry.draw,
                        batch,
                        lane: 0,
                    };
                    self.rasterize::<S, SAMPLES>(simd, probe, frame, any, Faces::BOTH);
                    let of_stamp = |&stamp: &Stamp| Found {
                        id: probe.drawn.plane(stamp).id,
                        lane: stamp.lane(),
                        ..any
                    };
                    found.extend(probe.drawn.stamps().iter().map(of_stamp));
                }
            }
        }
        found.sort();
        found.dedup();
        found
    }

    /// Logs one batch's stamps, with nothing in front of it.
    fn rasterize<S: Simd, const SAMPLES: usize>(
        &self,
        simd: S,
        probe: &mut Worker,
        frame: &Frame,
        found: Found,
        faces: Faces,
    ) {
        let (draw, (batch, handfuls)) = (&frame.draws[found.draw as usize], found.alone(frame));
        let job = Job {
            draw,
            projector: Projector::new(draw, &frame.screen),
            faces,
            samples: frame.screen.samples,
            tile: &self.tile,
            hidden: None,
        };
        probe.drawn.clear();
        let batch = draw.batch(batch, &handfuls);
        probe.rasterizer.batch::<S, SAMPLES>(
            simd,
            &job,
            batch.positions(),
            &mut probe.depth,
            Passing::Log,
            &mut probe.drawn,
        );
    }

    fn cover<S: Simd, const SAMPLES: usize>(
        &self,
        simd: S,
        probe: &mut Worker,
        frame: &Frame,
        found: Found,
        faces: Faces,
    ) -> Cover<SAMPLES> {
        self.rasterize::<S, SAMPLES>(simd, probe, frame, found, faces);
        let stamps = probe
            .drawn
            .stamps()
            .iter()
            .enumerate()
            .filter(|(_, stamp)| stamp.lane() == found.lane);
        std::array::from_fn(|sample| {
            let (_, &stamp) = stamps.clone().find(|&(index, &stamp)| {
                probe.drawn.samples::<SAMPLES>(index, stamp)[sample] != 0
            })?;
            Some(stored_depth::<S, SAMPLES>(
                simd,
                probe.drawn.plane(stamp),
                sample,
            ))
        })
    }

    /// All but the outcome of the depth test: a sample that gets that far is marked as won.
    fn examine<S: Simd, const SAMPLES: usize>(
        &self,
        simd: S,
        probe: &mut Worker,
        found: Found,
        centre: [i64; 2],
        position: &dyn Fn(usize) -> [i64; 2],
    ) -> Option<FragmentTrace> {
        let draw = &self.real.draws[found.draw as usize];
        let kept = self.cover::<S, SAMPLES>(simd, probe, self.real, found, draw.faces);
        let unculled = self.cover::<S, SAMPLES>(simd, probe, self.real, found, Faces::BOTH);
        let unclipped = self.cover::<S, SAMPLES>(simd, probe, self.open, found, Faces::BOTH);
        let (number, handfuls) = &found.alone(self.real);
        let batch = draw.batch(*number, handfuls);
        let covers_by_rule = |piece: &SnappedTriangle, sample: usize| {
            SnappedTriangle {
                fill_rule: true,
                ..*piece
            }
            .covers(position(sample))
        };
        let mut shape = Shape::of(batch.positions(), found.lane, draw, &self.real.screen);
        let on_edge: [bool; SAMPLES] = std::array::from_fn(|sample| {
            self.is_off(Break::FillRule)
                && unculled[sample].is_none()
                && shape
                    .pieces
                    .iter()
                    .any(|piece| covers_by_rule(piece, sample))
        });
        if unculled.iter().all(Option::is_none) && !on_edge.contains(&true) {
            shape = Shape::of(batch.positions(), found.lane, draw, &self.open.screen);
        }
        let covers_any =
            |piece: &&SnappedTriangle| (0..SAMPLES).any(|sample| covers_by_rule(piece, sample));
        let snapped = SnappedTriangle {
            fill_rule: !self.is_off(Break::FillRule),
            ..*shape
                .pieces
                .iter()
                .find(covers_any)
                .or(shape.pieces.first())?
        };
        // Without the depth test, the buffer holds a triangle's order in the scene, which is not a depth.
        let has_depth = !self.is_off(Break::DepthTest);

        let mut fragment = FragmentTrace {
            triangle: triangle_ref(draw, found.id - draw.first_id),
            fates: Vec::new(),
            stored_depths: unculled
                .iter()
                .zip(unclipped)
                .map(|(real, open)| real.or(open).filter(|_| has_depth).unwrap_or(f32::NAN))
                .collect(),
            snapped,
            was_clipped: shape.was_clipped,
            front_facing: shape.front_facing,
            screen_barycentrics: snapped
                .edges()
                .map(|edge| edge.at(centre) as f64 / snapped.double_area().abs() as f64),
            barycentrics: [0.0; 3],
            depth: 0.0,
            view_z: 0.0,
            uv: Default::default(),
            mip_level: None,
            base: [0.0; 4],
            normal: None,
            ambient: Vec3::ZERO,
            emitted: Vec3::ZERO,
            lights: Vec::new(),
            colour: [0.0; 4],
        };
        let stamps = &[Stamp {
            block: 0,
            pixels: 1,
            tag: found.lane as u32,
        }];
        let visits = &[Visit {
            draw: found.draw,
            batch: *number as u32,
            lanes: 1 << found.lane,
            stamps: 0..1,
        }];
        let work = |wanted| Work {
            frame: self.real,
            tile: &self.tile,
            visits,
            stamps,
            handfuls,
            wanted,
        };
        probe
            .packer
            .for_each_strip(simd, work(Wanted::Inspection), &mut |strip| {
                let [second, third] = strip
                    .fragments
                    .barycentrics
                    .each_ref()
                    .map(|share| share.0[0]);
                fragment.barycentrics = [1.0 - second - third, second, third];
                (fragment.depth, fragment.uv) =
                    (strip.fragments.depth.0[0], strip.base_coordinates().at(0));
                fragment.mip_level = mip_level(simd, &strip).map(|levels| levels.0[0]);
            });
        probe
            .packer
            .for_each_strip(simd, work(Wanted::Colour), &mut |strip| {
                self.shade(simd, &strip, &mut probe.shaded, &mut fragment);
            });

        fragment.view_z = fragment.depth;
        if self.is_off(Break::PerspectiveCorrection) && self.real.screen.projection.perspective {
            // 1/w is linear on screen, and w is the view-space z.
            let terms = snapped.corners.iter().zip(fragment.screen_barycentrics);
            let inv_w: f64 = terms
                .map(|(vertex, weight)| weight * f64::from(vertex.stored_depth))
                .sum();
            fragment.view_z = inv_w.recip() as f32;
        }

        let fails_alpha_test =
            matches!(draw.coverage, Coverage::Tested(cutoff) if fragment.base[3] < cutoff);
        let fate = |sample: usize| match (kept[sample], unculled[sample], unclipped[sample]) {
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

    /// Runs the steps of shading one by one, clearing the sum in between to see what each adds.
    fn shade<S: Simd>(
        &self,
        simd: S,
        strip: &Packed,
        shaded: &mut Shaded,
        fragment: &mut FragmentTrace,
    ) {
        let first = |strips: &[Strip; 4]| strips.each_ref().map(|strip| strip.0[0]);
        let take_rgb = |strips: &mut [Strip; 4]| {
            Vec3::from_array([0, 1, 2].map(|channel| std::mem::take(&mut strips[channel].0[0])))
        };
        shaded.find_colour(simd, strip, self.real, 1.0);
        (fragment.colour, fragment.base) = (first(&shaded.colour), first(&shaded.base));

        shaded.prepare(simd, strip, self.real);
        let lighting = &self.real.lighting;
        if strip.recipe.lit {
            shaded.reflect(simd, strip, 0..0, lighting.studio);
            fragment.ambient = take_rgb(&mut shaded.colour);
            fragment.normal = Some(Vec3s::load(simd, &shaded.normal, 0).lane(0));
            for (lamp, &node) in lighting.nodes.iter().enumerate() {
                shaded.reflect(simd, strip, lamp..lamp + 1, false);
                let illumination = Illumination {
                    arrivals: &shaded.arrivals[lamp..=lamp],
                    studio: false,
                };
                let reflected = take_rgb(&mut shaded.colour);
                let shares = Lights::new(simd, illumination, 0).map(|light| LightShare {
                    node,
                    to_light: light.to_light.lane(0),
                    arriving: (light.colour * light.strength).lane(0),
                    reflected,
                });
                fragment.lights.extend(shares);
            }
        } else {
            fragment.ambient = take_rgb(&mut shaded.base);
        }
        shaded.base[3].0[0] = 1.0;
        shaded.finish(simd, strip, f32::MAX);
        fragment.emitted = take_rgb(&mut shaded.colour);
    }
}

/// The ids of the translucent triangles at one sample, in the order that they were blended.
fn blend_order<S: Simd, const SAMPLES: usize>(simd: S, drawn: &Worker, sample: usize) -> Vec<u32> {
    if drawn.queue.blended().is_empty() {
        return Vec::new();
    }
    let (log, stamps) = (&drawn.drawn, drawn.drawn.stamps().iter().enumerate());
    let here = stamps.filter(|&(index, &stamp)| log.samples::<SAMPLES>(index, stamp)[sample] != 0);
    let mut layers: Vec<_> = here.map(|(_, &stamp)| log.plane(stamp)).collect();
    if drawn.order.out_of_order[0] {
        let key = |plane: &DepthPlane| {
            (
                stored_depth::<S, SAMPLES>(simd, plane, sample),
                std::cmp::Reverse(plane.id),
            )
        };
        layers.sort_by(|a, b| {
            key(a)
                .partial_cmp(&key(b))
                .unwrap_or(std::cmp::Ordering::Equal)
        });
    }
    layers.into_iter().map(|plane| plane.id).collect()
}

fn stored_depth<S: Simd, const SAMPLES: usize>(simd: S, plane: &DepthPlane, sample: usize) -> f32 {
    plane.at_sample::<S, SAMPLES>(plane.at_pixels(simd, 0), sample)[0]
}

fn first_lane<S: Simd>(colours: Rgbas<S>) -> [f32; 4] {
    colours.0.map(|channel| channel[0])
}
