//! `<asset>`: units, the up axis, and the program that wrote the file.

use super::document::Element;
use crate::colour::linear_from_srgb;
use crate::math::{Axes, DVec3, Transform, UpAxis, Vec3};

/// The unit and up axis of an element's coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Convention {
    /// The length of one unit, in metres.
    pub metres: f64,
    pub up: UpAxis,
}

impl Convention {
    /// The convention that the nearest enclosing `<asset>` sets.
    pub fn of(element: Element) -> Self {
        let default = Self {
            metres: 1.0,
            up: UpAxis::Y,
        };
        let ancestors: Vec<_> = element.ancestors().collect();
        ancestors.into_iter().rfold(default, Self::inside)
    }

    /// The convention of a library element that is instanced in `node`, where this convention applies.
    ///
    /// It is inherited from the node, unless the element or its library has its own, or is in another file.
    pub fn of_instanced(self, node: Element, element: Element) -> Self {
        if element.root() != node.root() {
            return Self::of(element);
        }
        let mut ancestors: Vec<_> = element.ancestors().collect();
        ancestors.pop();
        ancestors.into_iter().rfold(self, Self::inside)
    }

    /// The convention inside an element whose parent has this convention.
    pub fn inside(self, element: Element) -> Self {
        // `<asset>` should be the first child, but some exporters write it later.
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

    /// The transform that converts coordinates from another convention to this one.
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
        return None;
    }
    Some(metres)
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

/// The programs that wrote a file, used to detect those that deviate from the specification.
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

    /// Converts a material or light colour to linear light. Colours are sRGB, except that Blender has
    /// written linear values since version 2.50.
    pub fn linear_colour(&self, written: Vec3) -> Vec3 {
        if self.is("blender") && !matches!(self.version_of("blender"), Some((2, 10..50))) {
            written
        } else {
            written.map(linear_from_srgb)
        }
    }

    /// The major and minor version that follow `name`.
    pub fn version_of(&self, name: &str) -> Option<(u32, u32)> {
        let (_, rest) = self.0.split_once(name)?;
        let mut numbers = rest
            .split(|c: char| !c.is_ascii_digit())
            .filter_map(|digits| digits.parse().ok());
        match numbers.next()? {
            // Blender 2.49 writes its version as "v:249".
            joined @ 100..1000 => Some((joined / 100, joined % 100)),
            major => Some((major, numbers.next().unwrap_or(0))),
        }
    }
}
