//! An XML element of a URDF file: its attributes as numbers and poses, and messages that say where it is.

use crate::import::ImportError;
use crate::import::context::Context;
use crate::import::messages::Result;
use crate::math::{DQuat, Transform};
use crate::scene::robot::from_xyz_rpy;
use std::fmt::{self, Display};

#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    pub context: &'a Context<'a>,
    node: roxmltree::Node<'a, 'a>,
}

impl<'a> Element<'a> {
    pub fn new(context: &'a Context<'a>, node: roxmltree::Node<'a, 'a>) -> Self {
        Self { context, node }
    }

    pub fn tag(self) -> &'a str {
        self.node.tag_name().name()
    }

    pub fn elements(self) -> impl Iterator<Item = Self> {
        let elements = self.node.children().filter(|node| node.is_element());
        elements.map(move |node| Self { node, ..self })
    }

    pub fn children(self, tag: &str) -> impl Iterator<Item = Self> {
        self.elements().filter(move |child| child.tag() == tag)
    }

    pub fn child(self, tag: &str) -> Option<Self> {
        self.children(tag).next()
    }

    /// An attribute without the white space around it. An empty one counts as absent.
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        Some(self.node.attribute(name)?.trim()).filter(|value| !value.is_empty())
    }

    pub fn required(self, name: &str) -> Result<&'a str> {
        self.attribute(name).ok_or_else(|| self.missing(name))
    }

    fn missing(self, name: &str) -> ImportError {
        self.error(format_args!("<{}> needs the attribute {name}", self.tag()))
    }

    /// An attribute of `N` numbers, if the element has it.
    pub fn numbers<const N: usize>(self, name: &str) -> Result<Option<[f64; N]>> {
        let Some(text) = self.attribute(name) else {
            return Ok(None);
        };
        let tag = self.tag();
        let numbers = parse_numbers(text).ok_or_else(|| {
            let expected = match N {
                1 => "a number".into(),
                _ => format!("{N} numbers separated by spaces"),
            };
            self.error(format_args!(
                "<{tag} {name}=\"{text:.80}\"> must be {expected}"
            ))
        })?;
        if text.contains(',') {
            self.warn(format_args!(
                "<{tag} {name}> has commas; they are read as separators, or else as decimal points"
            ));
        }
        Ok(Some(numbers))
    }

    pub fn number(self, name: &str) -> Result<Option<f64>> {
        Ok(self.numbers(name)?.map(|[number]| number))
    }

    /// A required attribute of `N` lengths.
    pub fn lengths<const N: usize>(self, name: &str) -> Result<[f64; N]> {
        let lengths = self.numbers(name)?.ok_or_else(|| self.missing(name))?;
        if lengths.iter().any(|&length| length < 0.0) {
            return Err(self.error(format_args!("<{} {name}> is negative", self.tag())));
        }
        Ok(lengths)
    }

    /// The pose that its `<origin>` gives, or the identity.
    pub fn origin(self) -> Result<Transform> {
        let Some(origin) = self.child("origin") else {
            return Ok(Transform::IDENTITY);
        };
        let xyz = origin.numbers("xyz")?.unwrap_or_default();
        match (origin.numbers("rpy")?, origin.numbers("quat_xyzw")?) {
            (rpy, None) => Ok(from_xyz_rpy(xyz, rpy.unwrap_or_default())),
            (None, Some(xyzw)) if DQuat::from_array(xyzw).length().is_normal() => {
                let rotation = DQuat::from_array(xyzw).normalize();
                Ok(Transform::from_rotation_translation(rotation, xyz.into()))
            }
            _ => Err(self.error("<origin> takes either rpy, or a quat_xyzw that is not zero")),
        }
    }

    pub fn error(self, message: impl Display) -> ImportError {
        self.context.invalid(self, message)
    }

    pub fn warn(self, message: impl Display) {
        self.context.warn(self, message);
    }
}

impl Display for Element<'_> {
    /// The link, joint or material that it is in, or else its line.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let is_top_level = |node: &roxmltree::Node| {
            let parent = node.parent_element();
            parent.is_some_and(|parent| parent.parent_element().is_none())
        };
        if let Some(node) = self.node.ancestors().find(is_top_level)
            && let Some(name) = (Self { node, ..*self }).attribute("name")
        {
            return write!(f, "{} \"{name:.80}\"", node.tag_name().name());
        }
        let position = self.node.document().text_pos_at(self.node.range().start);
        write!(f, "line {}", position.row)
    }
}

/// Exactly `N` finite numbers. People separate them with commas, and some exporters write decimal commas.
pub(super) fn parse_numbers<const N: usize>(text: &str) -> Option<[f64; N]> {
    fn parse<'t, const N: usize>(words: impl Iterator<Item = &'t str>) -> Option<[f64; N]> {
        let number = |word: &str| {
            let number: f64 = word.trim_matches(',').replace(',', ".").parse().ok()?;
            number.is_finite().then_some(number)
        };
        let numbers: Option<Vec<_>> = words.take(N + 1).map(number).collect();
        numbers?.try_into().ok()
    }
    parse(text.split_whitespace()).or_else(|| parse(text.split(',').map(str::trim)))
}
