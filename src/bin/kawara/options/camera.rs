//! The options that choose a camera.

use super::values;
use anyhow::{Result, bail};
use kawara::math::{DVec3, Lens, Span};
use kawara::{Camera, NodeId, Scene};

/// With none of these, a model is framed automatically and a scene file uses its own camera.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Camera")]
pub struct CameraOptions {
    /// A camera of the file, by name or counted from 0
    #[arg(long, value_name = "NAME|INDEX", conflicts_with_all = ["eye", "target", "up"])]
    pub camera: Option<String>,
    /// Where the camera stands, in the model's own axes and in metres
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true)]
    pub eye: Option<DVec3>,
    /// What it looks at [default: the middle of the scene]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::point, allow_hyphen_values = true, requires = "eye")]
    pub target: Option<DVec3>,
    /// The direction that is at the top of the picture [default: the up axis]
    #[arg(long, value_name = "X,Y,Z", value_parser = values::direction, allow_hyphen_values = true, requires = "eye")]
    pub up: Option<DVec3>,
    /// The vertical field of view [default: 45 with --eye, 35 when framed automatically]
    #[arg(long, value_name = "DEG", value_parser = values::field_of_view)]
    pub fov: Option<f64>,
    /// Use parallel rays, with a picture this many metres high
    #[arg(long, value_name = "HEIGHT", value_parser = values::positive, conflicts_with = "fov")]
    pub ortho: Option<f64>,
    /// Draw nothing nearer than this [default: fitted to the scene]
    #[arg(long, value_name = "METRES", value_parser = values::positive)]
    pub near: Option<f64>,
    /// Draw nothing farther than this [default: fitted to the scene]
    #[arg(long, value_name = "METRES", value_parser = values::positive)]
    pub far: Option<f64>,
}

impl CameraOptions {
    /// Whether the user said which camera to use.
    pub fn chooses(&self) -> bool {
        self.camera.is_some() || self.eye.is_some()
    }

    /// The lens asked for, if any.
    pub fn lens(&self) -> Option<Lens> {
        let perspective = self.fov.map(|degrees| Lens::Perspective(Span::Vertical(degrees.to_radians())));
        perspective.or(self.ortho.map(|height| Lens::Orthographic(Span::Vertical(height))))
    }

    /// `camera` with the lens and depths that were asked for.
    pub fn adjusted(&self, camera: Camera) -> Camera {
        let lens = self.lens().unwrap_or(camera.lens);
        Camera { lens, near: self.near.or(camera.near), far: self.far.or(camera.far), ..camera }
    }

    /// The node that `--camera` names. A name wins over an index.
    pub fn node_in(&self, scene: &Scene) -> Result<Option<NodeId>> {
        let Some(wanted) = &self.camera else { return Ok(None) };
        let cameras: Vec<_> = scene.nodes().filter(|(_, node)| node.camera.is_some()).collect();
        let by_name = cameras.iter().find(|(_, node)| node.name == *wanted);
        if let Some(&(id, _)) = by_name.or_else(|| cameras.get(wanted.parse::<usize>().ok()?)) {
            return Ok(Some(id));
        }
        if cameras.is_empty() {
            bail!("the file has no camera; leave out --camera, or place one with --eye and --target");
        }
        const LISTED: usize = 20;
        let known =
            cameras.iter().take(LISTED).enumerate().map(|(index, (_, node))| format!("{index} {:?}", node.name));
        let more = if cameras.len() > LISTED { ", and more that `kawara info` lists" } else { "" };
        bail!("there is no camera {wanted:?}; the file has {}{more}", known.collect::<Vec<_>>().join(", "))
    }
}
