//! What applies to the whole world: its axes, its skybox and its fog.

use super::table::Table;
use super::texture::TextureSet;
use super::value::Value;
use crate::colour::Colour;
use crate::import::messages::Result;
use crate::math::{Axes, Handedness, UpAxis};
use crate::scene::{Fog, Skybox};

/// The axes of a file's world.
#[derive(Clone, Copy)]
pub(super) struct World {
    pub axes: Axes,
    /// Whether the file has the key `axes`.
    is_stated: bool,
}

impl World {
    pub fn read(file: &mut Table) -> Result<Self> {
        let choices = [
            ("left-handed y-up", Axes::default()),
            ("right-handed y-up", Axes::right_handed(UpAxis::Y)),
            ("right-handed z-up", Axes::right_handed(UpAxis::Z)),
        ];
        let stated = file.read("axes", |value| value.choice(&choices))?;
        Ok(Self {
            axes: stated.unwrap_or_default(),
            is_stated: stated.is_some(),
        })
    }

    pub fn is_right_handed(self) -> bool {
        self.axes.handedness == Handedness::Right
    }

    /// For a value that usually comes from a right-handed program, and would be misread in the default world.
    pub fn require_stated(self, value: Value) -> Result<()> {
        if self.is_stated {
            return Ok(());
        }
        Err(value.error(format_args!(
            "`{}` needs the world's axes; after `version`, write axes = \"right-handed z-up\", \
             \"right-handed y-up\" or \"left-handed y-up\"",
            value.key
        )))
    }
}

/// `None` if one of its images could not be loaded.
pub(super) fn skybox(table: &mut Table, textures: &TextureSet) -> Result<Option<Skybox>> {
    let cube_map = textures.cube_map(table.require("faces")?)?;
    let fog_depth = table.read("fog_depth", Value::not_negative)?;
    Ok(cube_map.map(|cube_map| {
        let mut skybox = Skybox::new(cube_map);
        skybox.fog_depth = fog_depth.map(|depth| depth as f32);
        skybox
    }))
}

pub(super) fn fog(table: &mut Table) -> Result<Fog> {
    let colour = table.read("colour", Value::colour)?;
    let start = table.read("start", Value::number)?.unwrap_or(0.0) as f32;
    let end = table.require("end")?;
    match end.number()? as f32 {
        end if end > start => Ok(Fog {
            colour: colour.unwrap_or(Colour::WHITE).rgb(),
            start,
            end,
        }),
        _ => Err(end.error("`end` must be beyond `start`")),
    }
}
