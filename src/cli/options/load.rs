//! The options that say how a file is read.

use super::values;
use crate::import::{self, ImportError, Limit, LimitSetting, Limits, Loaded};
use crate::math::UpAxis;
use std::path::{Path, PathBuf};

/// How a file is read.
#[derive(clap::Args, Clone, Debug, Default, PartialEq)]
#[command(next_help_heading = "Reading")]
pub struct LoadOptions {
    /// Read textures and other named files from anywhere under this folder [default: the model's own]
    #[arg(long, value_name = "DIR")]
    pub asset_root: Option<PathBuf>,
    /// The folder of a ROS package that a URDF file names in package://NAME/...; may be repeated
    #[arg(long, value_name = "NAME=DIR", value_parser = values::package)]
    pub package: Vec<(String, PathBuf)>,
    /// The axis that points up, if the file's is wrong
    #[arg(long, value_name = "AXIS", ignore_case = true)]
    pub up_axis: Option<UpAxis>,
    /// Where a model has no normals, an edge is sharp if its faces meet at more than this angle [default: 40]
    #[arg(long, value_name = "DEG", value_parser = values::crease_angle)]
    pub crease_angle: Option<f64>,
    /// Raise or lower a limit, as in triangles=200M; may be repeated
    #[arg(long, value_name = "NAME=VALUE", long_help = limits_help())]
    pub limit: Vec<LimitSetting>,
}

fn limits_help() -> String {
    let row = |limit: Limit| {
        format!(
            "\n  {:<16}{:>11} {}",
            limit.name(),
            Limits::default().get(limit),
            limit.unit()
        )
    };
    let rows: String = Limit::all().map(row).collect();
    format!(
        "Raise or lower a limit, as in triangles=200M; may be repeated. The names and defaults are:{rows}"
    )
}

impl LoadOptions {
    /// The input name of the built-in showcase. It cannot conflict with a model's name, since that needs an extension.
    pub const SHOWCASE: &str = "showcase";

    /// The default limits, changed by `--limit`.
    pub fn limits(&self) -> Limits {
        self.limit.iter().copied().collect()
    }

    /// The same options as the library takes them.
    pub fn for_import(&self) -> import::Options {
        let defaults = import::Options::default();
        import::Options {
            asset_root: self.asset_root.clone(),
            packages: self.package.iter().cloned().collect(),
            up_axis: self.up_axis,
            limits: self.limits(),
            crease_angle: self
                .crease_angle
                .map_or(defaults.crease_angle, |degrees| degrees.to_radians() as f32),
        }
    }

    /// Reads a model or a scene file. Its warnings are left for the caller to show.
    pub fn load(&self, input: &Path) -> Result<Loaded, ImportError> {
        let options = self.for_import();
        if input == Self::SHOWCASE {
            import::showcase(&options)
        } else {
            import::load(input, &options)
        }
    }
}
