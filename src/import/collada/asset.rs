//! `<asset>`: units, the up axis, and the program that wrote the file.

use super::document::Element;
use crate::math::{Axes, DVec3, Transform, UpAxis};

/// How an element's coordinates are to be read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Convention {
    /// The length of one unit.
    pub metres: f64,
    pub up: UpAxis,
}

impl Convention {
    /// Set by the nearest `<asset>` that speaks of it, in the element or around it.
    pub fn of(element: Element) -> Self {
        let lineage: Vec<_> =
            std::iter::successors(Some(element), |element| element.parent()).collect();
        lineage.into_iter().rfold(
            Self {
                metres: 1.0,
                up: UpAxis::Y,
            },
            Self::inside,
        )
    }

    /// The convention inside an element that stands where this one holds.
    pub fn inside(self, element: Element) -> Self {
        // An asset comes first in its element, except where exporters put the file's own asset late.
        let asset = element
            .children()
            .take(16)
            .find(|child| child.tag() == "asset");
        let setting = |tag| asset?.children().take(64).find(|child| child.tag() == tag);
        let metres = setting("unit").and_then(unit).unwrap_or(self.metres);
        Self {
            metres,
            up: setting("up_axis").and_then(up_axis).unwrap_or(self.up),
        }
    }

    pub fn axes(self) -> Axes {
        Axes::right_handed(self.up)
    }

    /// The transform that brings coordinates in another convention into this one.
    pub fn converting(self, other: Self) -> Transform {
        self.axes().world_from_model(other.axes())
            * Transform::from_scale(DVec3::splat(other.metres / self.metres))
    }
}

fn unit(unit: Element) -> Option<f64> {
    let metres = unit.float_attribute("meter")?;
    if metres <= 0.0 {
        unit.warn(format_args!(
            "a unit cannot be {metres} metres long; it is ignored"
        ));
    }
    (metres > 0.0).then_some(metres)
}

fn up_axis(element: Element) -> Option<UpAxis> {
    match element.text().to_ascii_uppercase().trim_end_matches("_UP") {
        "X" => Some(UpAxis::X),
        "Y" => Some(UpAxis::Y),
        "Z" => Some(UpAxis::Z),
        other => {
            element.warn(format_args!(
                "the up axis \"{other:.60}\" is not X_UP, Y_UP or Z_UP; it is ignored"
            ));
            None
        }
    }
}

/// The programs that wrote a file, for the few that must be read in their own way.
pub(super) struct Exporter(String);

impl Exporter {
    pub fn of(element: Element) -> Self {
        let assets = element
            .root()
            .children()
            .take(16)
            .filter(|child| child.tag() == "asset");
        let tools = assets
            .flat_map(|asset| asset.descendants().take(64))
            .filter(|it| it.tag() == "authoring_tool");
        Self(
            tools
                .map(|tool| format!("{:.200} ", tool.text()))
                .collect::<String>()
                .to_lowercase(),
        )
    }

    /// `name` is in lower case.
    pub fn is(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    /// The major and minor version that follow `name`.
    pub fn version_of(&self, name: &str) -> Option<(u32, u32)> {
        let (_, rest) = self.0.split_once(name)?;
        let mut numbers = rest
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(|digits| digits.parse().ok());
        match numbers.next()? {
            // Blender 2.49 calls itself "v:249".
            joined @ 100..1000 => Some((joined / 100, joined % 100)),
            major => Some((major, numbers.next().unwrap_or(0))),
        }
    }
}
