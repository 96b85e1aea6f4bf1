//! The options that choose a camera.

use super::values;
use crate::math::{Axes, DMat3, DQuat, DVec3, Lens, Rect, Span};
use crate::output::SavedView;
use crate::scene::Framing;
use crate::{Camera, NodeId, Scene};
use anyhow::{Context, Result, bail, ensure};
use std::path::PathBuf;

/// With none of these, a model is framed automatically and a scene file uses its own camera.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Camera", group = clap::ArgGroup::new("placed").args(["eye", "tvec"]))]
pub struct CameraOptions {
    /// A camera of the input, or of --camera-file, by name or by index from 0
    #[arg(long, value_name = "NAME|INDEX", conflicts_with_all = ["placed", "target", "up"])]
    pub camera: Option<String>,
    /// A camera from a JSON file, such as --save-camera writes; the file also gives the picture's size
    #[arg(long, value_name = "FILE", conflicts_with = "placed")]
    pub camera_file: Option<PathBuf>,
    /// The camera's position, in the model's own axes and in metres
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    pub eye: Option<DVec3>,
    /// The point that it looks at [default: the centre of the scene]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true, requires = "eye")]
    pub target: Option<DVec3>,
    /// The up vector: the direction that points to the top of the picture [default: the up axis]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::direction, allow_hyphen_values = true, requires = "eye")]
    pub up: Option<DVec3>,
    /// OpenCV's rotation from the world to the camera, as a Rodrigues vector in radians [default: 0,0,0]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true, requires = "tvec")]
    pub rvec: Option<DVec3>,
    /// OpenCV's translation from the world to the camera, in metres
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    pub tvec: Option<DVec3>,
    /// OpenCV's pinhole intrinsics for a picture of --size, with pixel centres at whole numbers
    #[arg(long, value_name = "FX,FY,CX,CY", value_parser = values::intrinsics)]
    #[arg(requires_all = ["placed", "size"], conflicts_with_all = ["fov", "ortho"])]
    pub intrinsics: Option<[f64; 4]>,
    /// The vertical field of view [default: 45 with --eye, 35 when framed automatically]
    #[arg(long, value_name = "DEG", value_parser = values::field_of_view)]
    pub fov: Option<f64>,
    /// Use an orthographic projection that is this many metres high
    #[arg(long, value_name = "HEIGHT", value_parser = values::positive, conflicts_with = "fov")]
    pub ortho: Option<f64>,
    /// The distance to the near clip plane [default: fitted to the scene]
    #[arg(long, value_name = "METRES", value_parser = values::positive)]
    pub near: Option<f64>,
    /// The distance to the far clip plane [default: fitted to the scene]
    #[arg(long, value_name = "METRES", value_parser = values::positive)]
    pub far: Option<f64>,
}

impl CameraOptions {
    /// Whether the user said which camera to use.
    pub fn chooses(&self) -> bool {
        self.camera.is_some()
            || self.camera_file.is_some()
            || self.eye.is_some()
            || self.tvec.is_some()
    }

    /// The projection that the options give, if any.
    pub fn lens(&self) -> Option<Lens> {
        let perspective = self
            .fov
            .map(|degrees| Lens::Perspective(Span::Vertical(degrees.to_radians())));
        perspective.or(self
            .ortho
            .map(|height| Lens::Orthographic(Span::Vertical(height))))
    }

    /// `camera` with the projection and the clip planes that the options give.
    pub fn adjusted(&self, camera: Camera) -> Camera {
        let lens = self.lens().unwrap_or(camera.lens);
        Camera {
            lens,
            near: self.near.or(camera.near),
            far: self.far.or(camera.far),
            ..camera
        }
    }

    /// The camera that `--eye` or `--tvec` places in `scene`, for a picture of this size.
    pub fn placed(&self, scene: &Scene, picture: Rect) -> Result<Option<Camera>> {
        let camera = if let Some(eye) = self.eye {
            let target = self
                .target
                .unwrap_or_else(|| Framing::of(scene).bounds().centre());
            ensure!(
                eye != target,
                "--eye is at the target, so it has no direction; give another --target"
            );
            let world_from_view =
                scene
                    .axes
                    .look_at_with_up(eye, target, self.up.unwrap_or(scene.axes.up()));
            Camera {
                world_from_view,
                ..Camera::default()
            }
        } else if let Some(tvec) = self.tvec {
            ensure!(
                scene.axes.handedness == crate::math::Handedness::Right,
                "--rvec and --tvec are right-handed, and would mirror this left-handed scene; after `version` in the scene file, write axes = \"right-handed y-up\" or \"right-handed z-up\""
            );
            let rotation = DMat3::from_quat(DQuat::from_scaled_axis(self.rvec.unwrap_or_default()));
            Camera::from_opencv_pose(rotation, tvec)
                .context("--rvec is too long; it is in radians")?
        } else {
            return Ok(None);
        };
        let calibrated = self.intrinsics.map(|intrinsics| {
            Lens::calibrated(intrinsics, [picture.width.into(), picture.height.into()])
        });
        Ok(Some(self.adjusted(
            camera.with_lens(calibrated.unwrap_or(camera.lens)),
        )))
    }

    /// The camera of `--camera-file`. A name takes precedence over an index.
    pub fn saved(&self, axes: Axes) -> Result<Option<SavedView>> {
        let Some(file) = &self.camera_file else {
            return Ok(None);
        };
        let mut all = SavedView::load(file, axes)?;
        let index = match &self.camera {
            Some(wanted) => all
                .iter()
                .position(|saved| saved.name == *wanted)
                .or(wanted.parse().ok()),
            None => (all.len() == 1).then_some(0),
        };
        let Some(index) = index.filter(|&index| index < all.len()) else {
            let file = file.display();
            let count = crate::cli::terminal::counted(all.len() as u64, "camera");
            bail!(
                "{file} has {count}; choose one with --camera NAME or INDEX, or draw all with --views"
            );
        };
        Ok(Some(all.swap_remove(index)))
    }

    /// The node that `--camera` names. A name takes precedence over an index.
    pub fn node_in(&self, scene: &Scene) -> Result<Option<NodeId>> {
        let Some(wanted) = &self.camera else {
            return Ok(None);
        };
        let cameras: Vec<_> = scene
            .nodes()
            .filter(|(_, node)| node.camera.is_some())
            .collect();
        let by_name = cameras.iter().find(|(_, node)| node.name == *wanted);
        if let Some(&(id, _)) = by_name.or_else(|| cameras.get(wanted.parse::<usize>().ok()?)) {
            return Ok(Some(id));
        }
        if cameras.is_empty() {
            bail!(
                "the file has no camera; leave out --camera, or place one with --eye and --target"
            );
        }
        const MAX_LISTED: usize = 20;
        let known =
            cameras
                .iter()
                .take(MAX_LISTED)
                .enumerate()
                .map(|(index, (_, node))| match node.name.as_str() {
                    "" => format!("camera {index}"),
                    name => format!("camera {index} {name:?}"),
                });
        let more = if cameras.len() > MAX_LISTED {
            ", and more that `kawara info` lists"
        } else {
            ""
        };
        bail!(
            "there is no camera {wanted:?}; the file has {}{more}",
            known.collect::<Vec<_>>().join(", ")
        )
    }
}
