//! Converts options back to a command line, for the viewer to print.

use super::{CameraOptions, DrawOptions, LoadOptions, PictureOptions, PoseOptions};
use crate::Camera;
use crate::cli::terminal::{hex, quoted};
use crate::math::{Axes, DVec3, Rect};
use std::path::Path;

/// The word for a value on the command line.
pub fn value_name(value: &impl clap::ValueEnum) -> String {
    value
        .to_possible_value()
        .map(|value| value.get_name().into())
        .unwrap_or_default()
}

impl DrawOptions {
    /// A `render` command with every option that affects the picture, quoted for a POSIX shell.
    pub fn render_command(&self, input: &Path, output: &Path) -> String {
        // No `..` in these patterns: a new option must not be forgotten here.
        let Self {
            picture,
            camera,
            pose,
            load,
            machine: _,
        } = self;
        let PictureOptions {
            size,
            region,
            samples,
            background,
            lights,
            ambient,
            lighting_space,
            shading,
            cull,
            broken,
            shadows,
            ground,
        } = picture;
        let CameraOptions {
            camera,
            camera_file,
            eye,
            target,
            up,
            rvec,
            tvec,
            intrinsics,
            fov,
            ortho,
            near,
            far,
        } = camera;
        let PoseOptions {
            time,
            animation,
            joints,
        } = pose;
        let LoadOptions {
            asset_root,
            package,
            up_axis,
            crease_angle,
            limit,
        } = load;

        let number = |number: &Option<f64>| number.map(|number| number.to_string());
        let point = |point: &Option<DVec3>| {
            point.map(|point| format!("{},{},{}", point.x, point.y, point.z))
        };
        let values = [
            (
                "size",
                size.map(|[width, height]| format!("{width}x{height}")),
            ),
            (
                "region",
                region.map(
                    |Rect {
                         x,
                         y,
                         width,
                         height,
                     }| format!("{x},{y},{width},{height}"),
                ),
            ),
            ("camera", camera.clone()),
            ("camera-file", camera_file.as_deref().map(path_argument)),
            ("eye", point(eye)),
            ("target", point(target)),
            ("up", point(up)),
            ("rvec", point(rvec)),
            ("tvec", point(tvec)),
            (
                "intrinsics",
                intrinsics.map(|all| all.map(|number| number.to_string()).join(",")),
            ),
            ("fov", number(fov)),
            ("ortho", number(ortho)),
            ("near", number(near)),
            ("far", number(far)),
            (
                "time",
                (*time != 0.0).then(|| rounded(*time, 6).to_string()),
            ),
            ("animation", animation.clone()),
            ("samples", samples.as_ref().map(value_name)),
            ("background", background.map(hex)),
            ("lights", lights.as_ref().map(value_name)),
            ("ambient", number(ambient)),
            ("shading", shading.as_ref().map(value_name)),
            ("cull", cull.as_ref().map(value_name)),
            ("lighting-space", lighting_space.as_ref().map(value_name)),
            (
                "break",
                broken
                    .iter()
                    .map(value_name)
                    .reduce(|all, next| all + "," + &next),
            ),
            ("asset-root", asset_root.as_deref().map(path_argument)),
            ("up-axis", up_axis.as_ref().map(value_name)),
            ("crease-angle", number(crease_angle)),
        ];
        let limits = limit.iter().map(|setting| {
            (
                "limit",
                Some(format!("{}={}", setting.limit, setting.value)),
            )
        });

        let joints = joints.iter().map(|it| ("joints", Some(it.to_string())));
        let packages = (package.iter())
            .map(|(name, folder)| ("package", Some(format!("{name}={}", folder.display()))));

        let mut command = format!(
            "kawara render {} -o {}",
            quoted(&path_argument(input)),
            quoted(&path_argument(output))
        );
        for (name, value) in values
            .into_iter()
            .chain(joints)
            .chain(packages)
            .chain(limits)
        {
            if let Some(value) = value {
                command += &format!(
                    " --{name}{}{}",
                    if value.starts_with('-') { '=' } else { ' ' },
                    quoted(&value)
                );
            }
        }
        if *shadows {
            command += " --shadows";
        }
        if *ground {
            command += " --ground";
        }
        command
    }
}

impl CameraOptions {
    /// Sets the options to choose one of the file's cameras.
    pub fn choose(&mut self, index: usize) {
        let Self {
            fov,
            ortho,
            near,
            far,
            ..
        } = *self;
        *self = Self {
            camera: Some(index.to_string()),
            fov,
            ortho,
            near,
            far,
            ..Self::default()
        };
    }

    /// Sets the options to place `camera`, with its target at `depth`. Rounding moves the picture by much less than a pixel.
    pub fn place(&mut self, camera: &Camera, depth: f64, viewport: Rect, axes: Axes) {
        let pose = camera.world_from_view;
        let projection = camera.projection(viewport);
        let depth = if depth > 0.0 { depth } else { 1.0 };
        let height = 2.0 / projection.scale.y * if projection.perspective { depth } else { 1.0 };
        let decimals = (6.0 - libm::log10(height.min(depth)).floor()).max(0.0) as usize;
        let round_point = |point: DVec3, decimals| point.map(|number| rounded(number, decimals));
        let eye = round_point(camera.eye(), decimals);
        let target = round_point(pose.transform_point3(DVec3::Z * depth), decimals);
        let is_level = axes
            .look_at(eye, target)
            .y_axis
            .abs_diff_eq(pose.y_axis, 1e-5);
        *self = Self {
            eye: Some(eye),
            target: Some(target),
            up: (!is_level).then(|| round_point(pose.y_axis, 6)),
            fov: projection
                .perspective
                .then(|| rounded(2.0 * libm::atan(1.0 / projection.scale.y).to_degrees(), 5)),
            ortho: (!projection.perspective).then(|| rounded(height, decimals)),
            near: camera.near,
            far: camera.far,
            ..Self::default()
        };
    }
}

fn rounded(number: f64, decimals: usize) -> f64 {
    // Adding zero turns -0 into 0.
    format!("{number:.decimals$}").parse().unwrap_or(number) + 0.0
}

/// A path as an argument that cannot be mistaken for an option.
fn path_argument(path: &Path) -> String {
    let path = path.to_string_lossy();
    if path.starts_with('-') {
        format!("./{path}")
    } else {
        path.into()
    }
}
