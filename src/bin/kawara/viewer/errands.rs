//! What the user asks for that takes a frame's time or more, and so runs on a thread of its own.

use super::navigation::Mode;
use super::teaching::history;
use super::{Event, Viewer};
use crate::stage::{Aim, Stage};
use crate::targets::write_still;
use crate::terminal::{self, short, short_point};
use anyhow::Result;
use kawara::math::{DVec2, Rect};
use kawara::pipeline::Hit;
use kawara::scene::{Topology, View};
use kawara::{Renderer, Settings};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Receiver;

impl Viewer {
    /// Runs `work` on the stage as it is on the screen, then `finish` here with what it returns.
    pub(super) fn errand<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&Stage) -> Result<T> + Send + 'static,
        finish: impl FnOnce(&mut Viewer, T) + Send + 'static,
    ) {
        let shot = self
            .studio
            .latest()
            .filter(|_| self.playback.playing && self.stage.moves)
            .map_or_else(|| self.shot(), |painting| painting.shot.clone());
        let events = self.events.clone();
        let errand = move || {
            let result = work(&shot.staged());
            let done = move |viewer: &mut Viewer| match result {
                Ok(value) => finish(viewer, value),
                Err(error) => {
                    terminal::report(&error);
                    viewer.hud.tell(format_args!("{error:#}"));
                }
            };
            events.send(Event::Done(Box::new(done))).ok();
        };
        self.errands.retain(|errand| !errand.is_finished());
        match std::thread::Builder::new().spawn(errand) {
            Ok(errand) => self.errands.push(errand),
            Err(error) => self.hud.tell(error),
        }
    }

    /// Waits for them all, so that an image asked for just before quitting is not lost.
    pub(super) fn finish_errands(&mut self, events: &Receiver<Event>) {
        for errand in self.errands.drain(..) {
            errand.join().ok();
        }
        events
            .try_iter()
            .filter(|event| matches!(event, Event::Done(_)))
            .for_each(|event| self.receive(event));
    }

    /// Labels what is under the pointer, and prints the pixel's history.
    pub(super) fn identify(&mut self, pointer: DVec2) {
        let find = move |stage: &Stage| {
            Ok((
                pick(stage, pointer)?.map(|hit| (hit.position, describe(&hit, stage))),
                history(stage, pointer)?,
            ))
        };
        self.errand(find, |viewer, (mut label, history)| {
            if let Some((_, lines)) = &label {
                print(&[lines.join("; ")]);
            }
            if let Some(history) = history {
                print(&history.in_full);
                label
                    .get_or_insert((history.point, Vec::new()))
                    .1
                    .extend(history.in_brief);
            }
            viewer.hud.label = label;
        });
    }

    /// Brings what is under the pointer to the middle, and makes it the pivot.
    pub(super) fn orbit_round(&mut self, pointer: DVec2) {
        self.errand(
            move |stage| pick(stage, pointer),
            move |viewer, hit| {
                let Some(hit) = hit else { return };
                let mut camera = viewer.camera_under(Some(pointer));
                let off_centre = camera
                    .view_from_world()
                    .transform_point3(hit.position)
                    .with_z(0.0);
                camera.world_from_view.translation =
                    camera.world_from_view.transform_point3(off_centre);
                viewer.mode = Mode::Orbit;
                viewer.navigator = Some(viewer.navigator_from(camera, Some(hit.position)));
                viewer.hud.label = None;
            },
        );
    }

    /// Finds how far away the subject of a new camera is, ahead of the first drag, which orbits round it.
    pub(super) fn measure_focus(&mut self) {
        let aim = self.aim;
        let shown = self
            .studio
            .latest()
            .is_some_and(|painting| painting.shot.aim == aim);
        if !shown
            || matches!(aim, Aim::Framed(_))
            || self.focus.is_some_and(|(measured, _)| measured == aim)
        {
            return;
        }
        self.focus = Some((aim, None));
        self.errand(depth_of_subject, move |viewer, depth| {
            if viewer.aim == aim {
                viewer.focus = Some((aim, depth));
            }
        });
    }

    /// Saves the view in full quality and without the viewer's text, in the current folder.
    pub(super) fn screenshot(&mut self) {
        let path = self.unused_picture_name();
        self.pictures_named.push(path.clone());
        self.errand(
            move |stage| write_still(stage, &path).map(|()| path),
            |viewer, path| {
                let saved = format!("saved {}", path.display());
                terminal::note(&saved);
                viewer.hud.tell(saved);
            },
        );
    }

    /// `robot-1.png`, or the first after it that is neither there nor about to be.
    pub(super) fn unused_picture_name(&self) -> PathBuf {
        let name = self.name();
        let stem = Path::new(&name)
            .file_stem()
            .unwrap_or_default()
            .display()
            .to_string();
        let mut names = (1..u32::MAX).map(|number| PathBuf::from(format!("{stem}-{number}.png")));
        names
            .find(|path| path.symlink_metadata().is_err() && !self.pictures_named.contains(path))
            .unwrap_or_default()
    }
}

/// Prints results. The window stays open even if nobody is reading any more.
pub fn print(lines: &[String]) {
    terminal::print_lines(lines).ok();
}

fn pick(stage: &Stage, pointer: DVec2) -> Result<Option<Hit>> {
    let pixel = [pointer.x as u32, pointer.y as u32];
    if !stage.settings.picture().contains(pixel[0], pixel[1]) {
        return Ok(None);
    }
    Ok(Renderer::new().pick(&stage.scene, &stage.views(), &stage.settings, pixel)?)
}

/// A depth that a third of the middle of the picture is nearer than, so that neither a sky nor a leaf decides it.
fn depth_of_subject(stage: &Stage) -> Result<Option<f64>> {
    let Some(&View { camera, .. }) = stage.views().first() else {
        return Ok(None);
    };
    let middle = Rect {
        x: 8,
        y: 6,
        width: 16,
        height: 12,
    };
    let settings = Settings {
        region: Some(middle),
        ..Settings::new(32, 24)
    };
    let mut hits = vec![None; middle.area()];
    Renderer::new().render_hits(
        &stage.scene,
        &[View {
            camera,
            viewport: settings.picture(),
        }],
        &settings,
        &mut hits,
    )?;
    let mut depths: Vec<f64> = hits
        .iter()
        .flatten()
        .map(|hit| hit.depth.into())
        .filter(|&depth| depth > 0.0)
        .collect();
    depths.sort_by(f64::total_cmp);
    Ok(depths.get(depths.len() / 3).copied())
}

fn describe(hit: &Hit, stage: &Stage) -> Vec<String> {
    let scene = &stage.scene;
    let name = Some(scene.inherited_name(hit.node))
        .filter(|name| !name.is_empty())
        .unwrap_or("(unnamed)");
    let mut lines = vec![format!("{name} (node {})", hit.node.index())];
    if let Some(part) = scene
        .node(hit.node)
        .and_then(|node| node.parts.get(hit.part as usize))
    {
        let primitive = match part.mesh.topology() {
            Topology::Triangles => "triangle",
            Topology::Lines => "line",
            Topology::Points => "point",
        };
        lines.push(format!(
            "{primitive} {} of part {}",
            hit.primitive, hit.part
        ));
        lines.extend(
            (!part.material.name.is_empty()).then(|| format!("material {}", part.material.name)),
        );
    }
    lines.push(format!("at {}", short_point(hit.position)));
    lines.push(format!("depth {} m", short(hit.depth.into())));
    lines
}
