//! Background tasks: actions that take at least a frame's time, and so run on threads of their own.

use super::inspection::pixel_history;
use super::navigation::Mode;
use super::{Event, Viewer};
use crate::cli::prepared::{PreparedScene, Viewpoint};
use crate::cli::targets::write_still;
use crate::cli::terminal::{self, short, short_point};
use crate::math::{DVec2, Rect};
use crate::pipeline::Hit;
use crate::scene::{Topology, View};
use crate::{Renderer, Settings};
use anyhow::Result;
use std::path::{Path, PathBuf};
use std::sync::mpsc::Receiver;

impl Viewer {
    /// Runs `work` on the scene as it is on the screen, and then runs `finish` on the main thread with the result.
    pub(super) fn spawn_task<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&PreparedScene) -> Result<T> + Send + 'static,
        finish: impl FnOnce(&mut Viewer, T) + Send + 'static,
    ) {
        let state = match self.scheduler.latest() {
            Some(frame) if self.playback.playing && self.prepared.is_animated => {
                frame.state.clone()
            }
            _ => self.frame_state(),
        };
        let events = self.events.clone();
        let task = move || {
            let result = work(&state.posed());
            let done = move |viewer: &mut Viewer| match result {
                Ok(value) => finish(viewer, value),
                Err(error) => {
                    terminal::report(&error);
                    viewer.hud.notify(format_args!("{error:#}"));
                }
            };
            events.send(Event::TaskDone(Box::new(done))).ok();
        };
        self.tasks.retain(|task| !task.is_finished());
        match std::thread::Builder::new().spawn(task) {
            Ok(task) => self.tasks.push(task),
            Err(error) => self.hud.notify(error),
        }
    }

    /// Waits for all tasks, so that a screenshot requested just before quitting is not lost.
    pub(super) fn finish_tasks(&mut self, events: &Receiver<Event>) {
        for task in self.tasks.drain(..) {
            task.join().ok();
        }
        for event in events.try_iter() {
            if let Event::TaskDone(finish) = event {
                finish(self);
            }
        }
    }

    /// Labels what is under the pointer, and prints the pixel's history.
    pub(super) fn identify(&mut self, pointer: DVec2) {
        let inspect = move |prepared: &PreparedScene| {
            let hit = pick(prepared, pointer)?;
            let description = hit
                .as_ref()
                .map_or(Vec::new(), |hit| describe(hit, prepared));
            Ok((
                hit.map(|hit| hit.node),
                description,
                pixel_history(prepared, pointer)?,
            ))
        };
        self.spawn_task(inspect, |viewer, (node, mut lines, history)| {
            viewer.joint = node.and_then(|node| viewer.joint_that_moves(node));
            if !lines.is_empty() {
                print(&[lines.join("; ")]);
            }
            viewer.hud.label = None;
            if let Some(history) = history {
                print(&history.full_text);
                lines.extend(history.summary);
                viewer.hud.label = Some((history.point, lines));
            }
        });
    }

    /// Centres the view on the point under the pointer, and makes it the pivot.
    pub(super) fn orbit_around(&mut self, pointer: DVec2) {
        self.spawn_task(
            move |prepared| pick(prepared, pointer),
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
                viewer.navigator = Some(viewer.navigator_with_pivot(camera, Some(hit.position)));
                viewer.hud.label = None;
            },
        );
    }

    /// Measures the depth of what a new camera looks at, so that the first drag can orbit around it.
    pub(super) fn measure_focus(&mut self) {
        let viewpoint = self.viewpoint;
        let shown = self
            .scheduler
            .latest()
            .is_some_and(|frame| frame.state.viewpoint == viewpoint);
        if !shown
            || matches!(viewpoint, Viewpoint::Framed(_))
            || self
                .focus
                .is_some_and(|(measured, _)| measured == viewpoint)
        {
            return;
        }
        self.focus = Some((viewpoint, None));
        self.spawn_task(depth_of_subject, move |viewer, depth| {
            if viewer.viewpoint == viewpoint {
                viewer.focus = Some((viewpoint, depth));
            }
        });
    }

    /// Saves the view in full quality and without the viewer's text, in the current folder.
    pub(super) fn screenshot(&mut self) {
        let path = self.unused_screenshot_path();
        self.screenshot_paths.push(path.clone());
        self.spawn_task(
            move |prepared| write_still(prepared, &path).map(|()| path),
            |viewer, path| {
                let saved = format!("saved {}", path.display());
                terminal::note(&saved);
                viewer.hud.notify(saved);
            },
        );
    }

    /// `robot-1.png`, or the first later number that does not exist and is not being saved.
    pub(super) fn unused_screenshot_path(&self) -> PathBuf {
        let name = self.name();
        let stem = Path::new(&name)
            .file_stem()
            .unwrap_or_default()
            .display()
            .to_string();
        let mut names = (1..u32::MAX).map(|number| PathBuf::from(format!("{stem}-{number}.png")));
        names
            .find(|path| path.symlink_metadata().is_err() && !self.screenshot_paths.contains(path))
            .unwrap_or_default()
    }
}

/// Prints results. The window stays open even if standard output is closed.
pub fn print(lines: &[String]) {
    terminal::print_lines(lines).ok();
}

fn pick(prepared: &PreparedScene, pointer: DVec2) -> Result<Option<Hit>> {
    let pixel = [pointer.x as u32, pointer.y as u32];
    if !prepared.settings.picture().contains(pixel[0], pixel[1]) {
        return Ok(None);
    }
    Ok(Renderer::new().pick(
        &prepared.scene,
        &prepared.views(),
        &prepared.settings,
        pixel,
    )?)
}

/// The 33rd percentile of depth in the middle of the picture. It ignores both a distant sky and a small near object.
fn depth_of_subject(prepared: &PreparedScene) -> Result<Option<f64>> {
    let Some(&View { camera, .. }) = prepared.views().first() else {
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
        &prepared.scene,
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

fn describe(hit: &Hit, prepared: &PreparedScene) -> Vec<String> {
    let scene = &prepared.scene;
    let name = match scene.inherited_name(hit.node) {
        "" => "(unnamed)",
        name => name,
    };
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
        if !part.material.name.is_empty() {
            lines.push(format!("material {}", part.material.name));
        }
    }
    lines.push(format!("at {}", short_point(hit.position)));
    lines.push(format!("depth {} m", short(hit.depth.into())));
    lines
}
