//! The views that a case can ask for by name.

use crate::Camera;
use crate::cli::options::DrawOptions;
use crate::cli::prepared::{PreparedScene, Viewpoint};
use crate::golden::Placement;
use crate::import::Loaded;
use crate::math::{DMat3, HeadingPitchBank, Transform};
use crate::scene::Framing;
use anyhow::{Result, bail};

/// The name of the view that the case would have without `views`.
const DEFAULT_VIEW: &str = "auto";
/// Each side's name, with the camera's heading and pitch in degrees.
const SIDES: [(&str, f64, f64); 6] = [
    ("front", 0.0, 0.0),
    ("back", 180.0, 0.0),
    ("left", 90.0, 0.0),
    ("right", -90.0, 0.0),
    ("top", 0.0, -90.0),
    ("bottom", 0.0, 90.0),
];

/// Applies the options and the view. A camera of the input takes priority over a side with the same name.
pub fn stage_for(
    loaded: Loaded,
    options: &DrawOptions,
    view: Option<&str>,
) -> Result<(PreparedScene, Placement)> {
    let view = view.unwrap_or(DEFAULT_VIEW);
    if view == DEFAULT_VIEW {
        let prepared = PreparedScene::new(loaded, options)?;
        let placement = crate::cli::targets::placement(&prepared);
        return Ok((prepared, placement));
    }
    if loaded
        .scene
        .nodes()
        .any(|(_, node)| node.camera.is_some() && node.name == view)
    {
        let mut options = options.clone();
        options.camera.camera = Some(view.into());
        return Ok((PreparedScene::new(loaded, &options)?, Placement::Fixed));
    }
    let Some(&(_, heading, pitch)) = SIDES
        .iter()
        .find(|(name, ..)| view.eq_ignore_ascii_case(name))
    else {
        let sides = SIDES.map(|(name, ..)| name).join(", ");
        bail!(
            "there is no view {view:?}; name one of the input's cameras, or one of {DEFAULT_VIEW}, {sides}"
        );
    };

    let mut prepared = PreparedScene::new(loaded, options)?;
    let rotation = DMat3::from_quat(HeadingPitchBank::from_degrees(heading, pitch, 0.0).into());
    let camera = Camera {
        world_from_view: Transform::from_mat3(prepared.scene.axes.world_from_upright() * rotation),
        lens: options.camera.lens().unwrap_or(Framing::LENS),
        ..Camera::default()
    };
    let fitted = Framing::of(&prepared.scene).fit(camera, prepared.settings.picture().aspect());
    prepared.set_viewpoint(Viewpoint::Framed(fitted));
    Ok((prepared, Placement::Fitted))
}
