//! Draws any number of pictures in parallel: each one's views, and then its overlays.

use crate::colour::Colour;
use crate::overlay;
use crate::pipeline::frame::{Background, Buffers, Framebuffer, Progress, Step, Timer, Wanted};
use crate::pipeline::transform::Objects;
use crate::pipeline::{FrameStats, Outputs, RenderError, Settings, render_view};
use crate::scene::{NodeId, Scene, View};
use rayon::prelude::*;
use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// One picture: a [`Shot`](crate::pipeline::Shot) with any number of views.
pub(super) struct Job<'a> {
    pub scene: &'a Scene,
    pub views: Cow<'a, [View]>,
    pub only: Option<NodeId>,
    pub photograph: Option<&'a [[u8; 3]]>,
}

pub(super) fn draw_pictures(
    jobs: &[Job],
    settings: &Settings,
    mut outputs: Outputs,
    buffers: &Buffers,
) -> Result<FrameStats, RenderError> {
    settings.check()?;
    let rect = settings.drawn();
    let needed = rect.area();
    outputs.check_lengths(needed.saturating_mul(jobs.len()))?;
    let mut pictures = Vec::with_capacity(jobs.len());
    for job in jobs {
        let photograph = job.photograph;
        if let Some(found) = photograph.map(<[_]>::len).filter(|&found| found != needed) {
            return Err(RenderError::BufferLength { found, needed });
        }
        let outputs = outputs.split_off(needed);
        pictures.push((
            job,
            Framebuffer {
                outputs,
                rect,
                photograph,
            },
        ));
    }
    let groups =
        pictures.chunk_by_mut(|(a, _), (b, _)| std::ptr::eq(a.scene, b.scene) && a.only == b.only);
    let groups = Vec::from_iter(groups);

    // Entering the pool once saves each parallel step from waking the calling thread.
    rayon::scope(|_| {
        let mut total = Progress::new(settings);
        let threads = total.threads.div_ceil(jobs.len().max(1));
        let triangles = AtomicU64::new(0);
        let results = groups.into_par_iter().with_max_len(1).flat_map(|group| {
            let Job { scene, only, .. } = *group[0].0;
            let mut timer = Timer::start();
            let objects =
                match Objects::of_branch(scene, only, settings, needed * group.len(), &mut timer) {
                    Ok(objects) => objects,
                    Err(error) => return vec![Err(error)],
                };
            triangles.fetch_add(objects.list.triangles * group.len() as u64, Relaxed);
            let results = group
                .par_iter_mut()
                .with_max_len(1)
                .map(|(job, framebuffer)| {
                    let mut progress = Progress {
                        threads,
                        ..Progress::new(settings)
                    };
                    draw_picture(job, &objects, settings, buffers, framebuffer, &mut progress)?;
                    Ok((progress.timer, progress.seen))
                });
            let mut results: Vec<_> = results.collect();
            results.push(Ok((timer, Default::default())));
            results
        });
        total.add_parallel(results.collect())?;
        Ok(total.stats(triangles.into_inner()))
    })
}

fn draw_picture(
    job: &Job,
    objects: &Objects,
    settings: &Settings,
    buffers: &Buffers,
    framebuffer: &mut Framebuffer,
    progress: &mut Progress,
) -> Result<(), RenderError> {
    let mut draw = |outputs: Outputs, settings: &Settings| {
        let framebuffer = Framebuffer {
            outputs,
            rect: settings.drawn(),
            photograph: job.photograph,
        };
        draw_views(job, objects, settings, buffers, framebuffer, progress)
    };
    // One pass draws all outputs, with two exceptions. Fragments are clamped for 8-bit colour, but
    // not for linear. And a debug shading mode may draw surfaces that the data leaves out.
    let mut outputs = framebuffer.outputs.reborrow();
    if outputs.rgb.is_some() || outputs.rgba.is_some() {
        draw(
            Outputs {
                linear: outputs.linear.take(),
                ..Outputs::default()
            },
            settings,
        )?;
    }
    let mut settings = *settings;
    if job.photograph.is_some() && outputs.linear.is_none() {
        settings.background = Colour::TRANSPARENT;
    } else if outputs.rgb.is_some() && outputs.rgba.is_none() && settings.background.a == 0.0 {
        // The pixels are the same, and an opaque background saves work on alpha.
        settings.background = Colour::BLACK;
    }
    if !settings.shading.shows_materials() {
        draw(outputs.take_colour(), &settings)?;
    }
    draw(outputs, &settings)?;

    let (scene, views) = (job.scene, &job.views);
    let areas = [settings.picture(), settings.drawn()];
    let add_work = |work| progress.work.add(work);
    let Outputs {
        rgb, rgba, linear, ..
    } = &mut framebuffer.outputs;
    if let Some(pixels) = rgb {
        overlay::draw_with(scene, views, areas, pixels, overlay::blend_rgb, add_work)?;
    }
    if let Some(pixels) = rgba {
        overlay::draw_with(scene, views, areas, pixels, overlay::blend_srgb, add_work)?;
    }
    if let Some(pixels) = linear {
        overlay::draw_with(scene, views, areas, pixels, overlay::blend_linear, add_work)?;
    }
    progress.timer.end(Step::Overlay);
    Ok(())
}

fn draw_views(
    job: &Job,
    objects: &Objects,
    settings: &Settings,
    buffers: &Buffers,
    mut framebuffer: Framebuffer,
    progress: &mut Progress,
) -> Result<(), RenderError> {
    let wanted = Wanted::of(&framebuffer.outputs);
    if wanted == Wanted::default() {
        return Ok(());
    }
    let (pass, rect) = (wanted.pass(), framebuffer.rect);
    let covers_all = |view: &View| view.viewport.intersection(rect) == Some(rect);
    if !job.views.iter().any(covers_all) {
        const ROWS: u32 = 64;
        let background = Background::new(settings, settings.level()?);
        let mut rest = framebuffer.reborrow();
        let bands = (0..rect.height.div_ceil(ROWS)).map(|_| rest.split_off(ROWS));
        Vec::from_iter(bands)
            .into_par_iter()
            .for_each(|mut band| band.clear(band.rect, &background));
    }
    for view in job.views.iter() {
        render_view(
            objects,
            view,
            settings,
            pass,
            buffers,
            framebuffer.reborrow(),
            progress,
        )?;
    }
    Ok(())
}
