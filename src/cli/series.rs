//! Many pictures from one load: the frames of an animation, or a list of cameras.

use crate::NodeId;
use crate::cli::options::DrawOptions;
use crate::cli::prepared::{PreparedScene, Viewpoint};
use crate::cli::timeline::{DEFAULT_FRAME_RATE, Timeline, TimelineOptions};
use crate::output::SavedView;
use crate::pipeline::LightChoice;
use crate::scene::View;
use anyhow::{Result, ensure};
use std::path::{Path, PathBuf};

/// The options that ask for more than one picture.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct SeriesOptions {
    #[command(flatten)]
    timeline: TimelineOptions,
    /// Draw a numbered picture through each camera of a JSON file, or through all of the input's own
    #[arg(long, value_name = "FILE|all", help_heading = "Frames")]
    #[arg(conflicts_with_all = ["frames", "turntable", "fps", "camera", "camera_file", "placed"])]
    views: Option<PathBuf>,
}

/// A sequence of pictures. Each depends only on its number.
#[derive(Clone, Debug)]
pub enum Series {
    Timeline(Timeline),
    Saved(Vec<SavedView>),
    Cameras(Vec<NodeId>),
}

impl SeriesOptions {
    /// Whether any of them is given.
    pub fn asks(&self) -> bool {
        self.views.is_some() || self.timeline.is_given()
    }

    /// The file of cameras, if one is named.
    pub fn file(&self) -> Option<&Path> {
        self.views.as_deref().filter(|views| *views != "all")
    }

    /// `None` if one still picture is wanted. An `animated` format gets the whole animation by default.
    pub fn plan(
        &self,
        prepared: &mut PreparedScene,
        options: &DrawOptions,
        animated: bool,
    ) -> Result<Option<Series>> {
        if self.views.is_none() {
            return Ok(self
                .timeline
                .plan(prepared, options, animated)?
                .map(Series::Timeline));
        }
        if let Some(file) = self.file() {
            prepared.files.push(file.into());
            return Ok(Some(Series::Saved(SavedView::load(
                file,
                prepared.scene.axes,
            )?)));
        }
        let cameras: Vec<_> = prepared.scene.cameras().map(|(node, _)| node).collect();
        ensure!(
            !cameras.is_empty(),
            "the file has no camera; give --views a file of them"
        );
        if options.picture.lights.is_none() && !prepared.has_own_settings {
            prepared.settings.lights = LightChoice::Auto;
        }
        Ok(Some(Series::Cameras(cameras)))
    }
}

impl Series {
    pub fn count(&self) -> u32 {
        match self {
            Self::Timeline(timeline) => timeline.frames,
            Self::Saved(saved) => saved.len() as u32,
            Self::Cameras(nodes) => nodes.len() as u32,
        }
    }

    pub fn frames_per_second(&self) -> f64 {
        if let Self::Timeline(timeline) = self {
            timeline.frames_per_second
        } else {
            DEFAULT_FRAME_RATE
        }
    }

    /// Poses the scene for one picture, and returns its cameras.
    pub fn pose(
        &self,
        prepared: &mut PreparedScene,
        options: &DrawOptions,
        number: u32,
    ) -> Result<Vec<View>> {
        match self {
            Self::Timeline(timeline) => return Ok(timeline.pose(prepared, number)),
            Self::Saved(saved) => prepared.use_saved_camera(&saved[number as usize], options)?,
            Self::Cameras(nodes) => prepared.viewpoint = Viewpoint::Node(nodes[number as usize]),
        }
        Ok(prepared.views())
    }

    /// Every picture's cameras.
    fn cameras(&self, prepared: &PreparedScene, options: &DrawOptions) -> Result<Vec<SavedView>> {
        let mut prepared = prepared.clone();
        let camera = |number| {
            let mut camera = SavedView::new(
                &self.pose(&mut prepared, options, number)?,
                prepared.settings.picture(),
            );
            camera.name = match self {
                Self::Timeline(_) => String::new(),
                Self::Saved(saved) => saved[number as usize].name.clone(),
                Self::Cameras(nodes) => prepared
                    .scene
                    .node(nodes[number as usize])
                    .map(|node| node.name.clone())
                    .unwrap_or_default(),
            };
            Ok(camera)
        };
        (0..self.count()).map(camera).collect()
    }
}

/// Writes the cameras of the series, or the scene's current cameras if there is no series.
pub fn save_cameras(
    prepared: &PreparedScene,
    options: &DrawOptions,
    series: Option<&Series>,
    path: &Path,
) -> Result<()> {
    let cameras = match series {
        Some(series) => series.cameras(prepared, options)?,
        None => vec![SavedView::new(
            &prepared.views(),
            prepared.settings.picture(),
        )],
    };
    Ok(SavedView::save(&cameras, path)?)
}
