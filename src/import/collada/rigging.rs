//! Finds the skin and the morph that an instance applies to its geometry.

use super::document::Element;
use super::source::{input, names_of, source_of};
use crate::import::Limit;
use crate::import::messages::Result;

/// A geometry, with the controllers that an instance applies to it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Rigging<'a> {
    pub geometry: Element<'a>,
    pub skin: Option<Element<'a>>,
    pub morph: Option<Element<'a>>,
    /// Whether the skin is the source of the morph, instead of the usual reverse order.
    pub is_skinned_first: bool,
}

impl<'a> Rigging<'a> {
    /// Follows a chain of controllers down to its geometry, if it has one.
    pub fn of(mut target: Element<'a>) -> Result<Option<Self>> {
        let (mut skin, mut morph) = (None, None);
        let mut is_skinned_first = false;
        let mut seen = Vec::new();
        while target.tag() == "controller" {
            if seen.contains(&target) {
                let id = target.attribute("id").unwrap_or(target.label());
                return Err(target.invalid(format_args!("controller \"{id}\" is its own source")));
            }
            seen.push(target);
            target.context().check(Limit::Nesting, seen.len())?;
            let control = target
                .children()
                .take(8)
                .find(|it| matches!(it.tag(), "skin" | "morph"))
                .unwrap_or(target);
            let slot = if control.tag() == "skin" {
                is_skinned_first |= skin.is_none() && morph.is_some();
                &mut skin
            } else {
                &mut morph
            };
            if *slot.get_or_insert(control) != control {
                control.warn("a mesh can have one skin and one morph; the others are ignored");
            }
            let Some(source) =
                control.follow("source", &["geometry", "controller"], "it is left out")
            else {
                return Ok(None);
            };
            target = source;
        }
        Ok(Some(Self {
            geometry: target,
            skin,
            morph,
            is_skinned_first,
        }))
    }

    pub fn deforms(&self) -> bool {
        self.skin.is_some() || self.morph.is_some()
    }

    /// The geometry of each morph target, or `None` if it is missing.
    pub fn morph_targets(&self) -> Result<Vec<Option<Element<'a>>>> {
        let Some(source) = self
            .morph
            .and_then(|morph| morph_source(morph, "MORPH_TARGET"))
        else {
            return Ok(Vec::new());
        };
        let target = |id: &String| {
            let target = source.lookup(id, &["geometry"]);
            if target.is_none() {
                source.warn(format_args!(
                    "there is no geometry \"{id}\"; that morph target is left out"
                ));
            }
            target
        };
        Ok(names_of(Some(source))?.iter().map(target).collect())
    }
}

/// One of the two sources of a `<morph>`.
pub(super) fn morph_source<'a>(morph: Element<'a>, semantic: &str) -> Option<Element<'a>> {
    source_of(input(morph.child("targets")?, semantic)?, morph)
}
