//! `<animation>` and `<animation_clip>`.

use super::assemble::Placements;
use super::asset::Exporter;
use super::document::Element;
use super::plan::Plan;
use super::source::{ARRAYS, input, names_of, numbers_of, source_of};
use crate::import::Limit;
use crate::import::messages::Result;
use crate::math::DVec2;
use crate::scene::{
    Animation, Channel, Interpolation, NodeId, Operation, Repeat, Scene, Target, Track,
};
use hashbrown::{HashMap, HashSet};
use std::sync::Arc;

/// The most slashes that are looked at in a channel's address.
const MOST_STEPS: usize = 64;

/// Gives the scene the file's clips; or, if it has none, one animation for each take.
pub(super) fn read<'a>(
    scene: &mut Scene,
    plan: &Plan<'a>,
    placements: &Placements<'a>,
) -> Result<()> {
    let mut reader = Reader {
        scene,
        plan,
        placements,
        by_sid: HashMap::new(),
        known: HashMap::new(),
    };
    let mut animations = Vec::new();
    for clip in plan
        .root
        .in_libraries("library_animation_clips", "animation_clip")
    {
        let mut channels = Vec::new();
        for instance in clip.children_named("instance_animation") {
            let Some(animation) = instance.follow("url", &["animation"], "it is left out") else {
                continue;
            };
            animation.charge_for_reading()?;
            channels.extend(reader.channels_in(animation)?);
        }
        let animation = Animation::new(clip.label(), channels);
        let start = clip.float_attribute("start").unwrap_or(0.0);
        let end = clip
            .float_attribute("end")
            .filter(|&end| end > start)
            .unwrap_or(animation.end);
        animations.push(animation.clip(start, end));
    }

    // Most exporters write an <animation> for each moving part. One that moves a part again is another take.
    let in_clips: HashSet<_> = reader.known.keys().copied().collect();
    let (mut together, mut others, mut driven) = (Vec::new(), Vec::new(), HashSet::new());
    for animation in plan.root.in_libraries("library_animations", "animation") {
        if !animation
            .descendants()
            .any(|element| in_clips.contains(&element))
        {
            let take = Animation::new(animation.label(), reader.channels_in(animation)?);
            if take
                .channels
                .iter()
                .any(|channel| driven.contains(&(channel.node, channel.target)))
            {
                others.push((animation, take));
            } else if !take.channels.is_empty() {
                driven.extend(
                    take.channels
                        .iter()
                        .map(|channel| (channel.node, channel.target)),
                );
                together.push(take);
            }
        }
    }
    if together.len() > 1 {
        together = vec![Animation::new(
            "default",
            together
                .into_iter()
                .flat_map(|take| take.channels)
                .collect(),
        )];
        if let Some((animation, _)) = others.first() {
            animation.warn("an animation moves what an earlier one moves; it plays only if --animation names it");
        }
    }
    let takes = together
        .into_iter()
        .chain(others.into_iter().map(|(_, take)| take));
    scene.animations = animations
        .into_iter()
        .chain(takes)
        .filter(|it| !it.channels.is_empty())
        .collect();
    Ok(())
}

struct Reader<'r, 'a> {
    scene: &'r mut Scene,
    plan: &'r Plan<'a>,
    placements: &'r Placements<'a>,
    /// For each template that has been looked at, its operations by sid.
    by_sid: HashMap<usize, HashMap<&'a str, usize>>,
    known: HashMap<Element<'a>, Vec<Channel>>,
}

impl<'r, 'a> Reader<'r, 'a> {
    fn channels_in(&mut self, animation: Element<'a>) -> Result<Vec<Channel>> {
        let mut channels = Vec::new();
        for element in animation
            .descendants()
            .filter(|element| element.tag() == "channel")
        {
            if !self.known.contains_key(&element) {
                let read = element
                    .context()
                    .tolerate(self.channel(element), "the channel is not played")?;
                self.known.insert(element, read.unwrap_or_default());
            }
            element
                .context()
                .spend(Limit::Instances, self.known[&element].len())?;
            channels.extend_from_slice(&self.known[&element]);
        }
        Ok(channels)
    }

    /// One channel for each place where the `<channel>`'s target stands.
    fn channel(&mut self, channel: Element<'a>) -> Result<Vec<Channel>> {
        let url = channel.attribute("source").unwrap_or_default();
        let scope = channel.parent().unwrap_or(channel);
        let nearby = scope
            .children()
            .take(64)
            .find(|it| it.tag() == "sampler" && it.attribute("id") == url.strip_prefix('#'));
        let sampler = nearby.or_else(|| channel.lookup(url, &["sampler"]));
        let track = Arc::new(track(sampler.ok_or_else(|| {
            channel.invalid(format_args!("there is no sampler \"{url}\""))
        })?)?);

        let address = channel.attribute("target").unwrap_or_default();
        match self.target(channel, address) {
            Some((nodes, target)) => Ok(nodes
                .iter()
                .map(|&node| Channel::new(node, target, track.clone()))
                .collect()),
            None if is_constant(&track) => Ok(Vec::new()),
            None => Err(channel.invalid(format_args!(
                "\"{address}\" is not a node's transform or a morph's weight"
            ))),
        }
    }

    /// Reads an address such as `arm/rotateZ.ANGLE`, `arm/transform(3)(0)` or `face-weights(2)`.
    fn target(&mut self, channel: Element<'a>, address: &str) -> Option<(&'r [NodeId], Target)> {
        let address = address.trim_start_matches('#');
        // An id may not have a slash in it, but exporters make ids of names that do.
        let splits = address
            .match_indices('/')
            .take(MOST_STEPS)
            .map(|(at, _)| (&address[..at], &address[at + 1..]));
        splits
            .chain([(address, "")])
            .find_map(|(id, path)| match channel.lookup(id, &["node"]) {
                Some(node) if !path.is_empty() => self.transform_under(node, path),
                _ => self.weight(channel, id, address),
            })
    }

    fn weight(
        &self,
        channel: Element<'a>,
        id: &str,
        address: &str,
    ) -> Option<(&'r [NodeId], Target)> {
        let holder = channel.lookup(
            split_indices(id).0,
            &[&["source", "controller"], ARRAYS].concat(),
        )?;
        let mut lineage = std::iter::successors(Some(holder), |element| element.parent());
        let morph = holder
            .child("morph")
            .or_else(|| lineage.find(|element| element.tag() == "morph"))?;
        let nodes = self
            .placements
            .of_morph
            .get(&morph)
            .map_or(&[][..], Vec::as_slice);
        Some((
            nodes,
            Target::Weights {
                first: split_indices(address).1.first().copied().unwrap_or(0),
            },
        ))
    }

    /// Follows a path of sids down from a node.
    fn transform_under(
        &mut self,
        mut node: Element<'a>,
        mut path: &str,
    ) -> Option<(&'r [NodeId], Target)> {
        for _ in 0..MOST_STEPS {
            let found = self.transform_of(node, path);
            let (None, Some((sid, rest))) = (found, path.split_once('/')) else {
                return found;
            };
            if !sid.is_empty() {
                node.charge_for_reading().ok()?;
                node = node
                    .descendants()
                    .skip(1)
                    .find(|it| it.tag() == "node" && it.attribute("sid") == Some(sid))?;
            }
            path = rest;
        }
        None
    }

    /// Some numbers of one of a node's own transforms, such as `rotateZ.ANGLE`.
    fn transform_of(
        &mut self,
        node: Element<'a>,
        selector: &str,
    ) -> Option<(&'r [NodeId], Target)> {
        let Some(&index) = self.plan.by_element.get(&node) else {
            // A node that is not in the scene may well be animated.
            return (!selector.contains('/')).then_some((&[], Target::Translation));
        };
        let (template, nodes) = (
            &self.plan.templates[index],
            &self.placements.of_template[index],
        );
        let by_sid = self.by_sid.entry(index).or_insert_with(|| {
            for &node in nodes {
                if let Some(node) = self.scene.node_mut(node) {
                    node.rig
                        .get_or_insert_default()
                        .operations
                        .clone_from(&template.operations);
                }
            }
            template
                .sids
                .iter()
                .enumerate()
                .map(|(index, &sid)| (sid, index))
                .rev()
                .collect()
        });

        let (name, indices) = split_indices(selector);
        let (sid, member) = name
            .rsplit_once('.')
            .filter(|_| !by_sid.contains_key(name))
            .unwrap_or((name, ""));
        let index = *by_sid.get(sid)?;
        let first = match (member.to_ascii_uppercase().as_str(), indices.as_slice()) {
            // Exporters give a matrix's column, then its row.
            (_, &[column, row]) => row.checked_mul(4)?.checked_add(column)?,
            (_, &[first]) => first,
            ("" | "X" | "AXIS", _) => 0,
            ("Y", _) => 1,
            ("Z", _) => 2,
            ("ANGLE", _) if matches!(template.operations[index], Operation::Skew(_)) => 0,
            ("ANGLE" | "W", _) => 3,
            _ => return None,
        };
        Some((nodes, Target::Operation { index, first }))
    }
}

/// Splits `name(1)(2)` into the name and the numbers.
fn split_indices(mut address: &str) -> (&str, Vec<usize>) {
    let mut indices = Vec::new();
    while let Some((rest, index)) = address
        .strip_suffix(')')
        .and_then(|address| address.rsplit_once('('))
        && let Ok(index) = index.parse()
    {
        indices.push(index);
        address = rest;
    }
    indices.reverse();
    (address, indices)
}

/// Exporters key everything, such as each node's visibility. Not playing what never changes is no loss.
fn is_constant(track: &Track) -> bool {
    let at = |time| {
        let mut values = vec![0.0; track.width()];
        track.sample(time, &mut values);
        values
    };
    let last = at(track.end());
    track.times().iter().all(|&time| at(time) == last)
}

fn track(sampler: Element) -> Result<Track> {
    sampler.charge_for_reading()?;
    let source = |semantic| source_of(input(sampler, semantic)?, sampler.parent()?);
    let numbers = |semantic| numbers_of(source(semantic));
    let (times, values) = (numbers("INPUT")?, numbers("OUTPUT")?);
    if values.iter().any(|value| !value.is_finite()) {
        return Err(sampler.invalid("some keyframes are not finite numbers"));
    }
    let broken = |error| sampler.invalid(error);
    let mut track =
        Track::new(times.clone(), values.clone(), Interpolation::Linear).map_err(broken)?;

    let mut names = names_of(source("INTERPOLATION"))?;
    names
        .iter_mut()
        .for_each(|name| name.make_ascii_uppercase());
    names.resize(
        times.len(),
        names
            .last()
            .filter(|name| name.len() < 16)
            .cloned()
            .unwrap_or_default(),
    );
    let straight = if track.width() == 16 {
        Interpolation::Slerp
    } else {
        Interpolation::Linear
    };
    let tangents = [numbers("IN_TANGENT")?, numbers("OUT_TANGENT")?];
    let handles = Keys {
        times: &times,
        values: &values,
        names: &names,
    }
    .handles(sampler, &tangents);
    let interpolations = names.iter().map(|name| match name.as_str() {
        "STEP" => Interpolation::Step,
        "BEZIER" | "HERMITE" if handles.is_some() => Interpolation::Cubic,
        "CARDINAL" | "BSPLINE" => Interpolation::Cubic,
        _ => straight,
    });
    track = track
        .with_interpolations(interpolations.collect())
        .map_err(broken)?;
    track = match handles {
        Some(handles) => track.with_handles(handles).map_err(broken)?,
        None if names
            .iter()
            .any(|name| name == "CARDINAL" || name == "BSPLINE") =>
        {
            track.with_smooth_slopes()
        }
        None => track,
    };
    let [before, after] =
        ["pre_behavior", "post_behavior"].map(|name| match sampler.attribute(name) {
            Some("CYCLE") => Repeat::Loop,
            Some("OSCILLATE") => Repeat::Bounce,
            None | Some("CONSTANT" | "UNDEFINED") => Repeat::Hold,
            Some(other) => {
                sampler.warn(format_args!(
                    "the {name} \"{other:.60}\" is not played; the nearest key is held"
                ));
                Repeat::Hold
            }
        });
    Ok(track.with_repeat(before, after))
}

struct Keys<'k> {
    times: &'k [f64],
    values: &'k [f64],
    /// The interpolation that follows each key.
    names: &'k [String],
}

impl Keys<'_> {
    /// The Bézier control points before and after each value, if the tangents fit the keys.
    fn handles(&self, sampler: Element, tangents: &[Vec<f64>; 2]) -> Option<Vec<[DVec2; 2]>> {
        let (count, width) = (self.values.len(), self.values.len() / self.times.len());
        let has_times = tangents.iter().all(|side| side.len() == 2 * count);
        let fits = has_times || tangents.iter().all(|side| side.len() == count);
        if !fits || tangents.iter().flatten().any(|number| !number.is_finite()) {
            return None;
        }
        // Before version 1.4.1 settled it, FCollada wrote a control point as its distance from the key.
        let is_distance = !has_times && Exporter::of(sampler).is("fcollada");
        let handle = |index: usize, side: usize| {
            let key = index / width;
            let (neighbour, sign) = [
                (key.saturating_sub(1), -1.0),
                ((key + 1).min(self.times.len() - 1), 1.0),
            ][side];
            let at_key = DVec2::new(self.times[key], self.values[index]);
            let third = (self.times[neighbour] - at_key.x) / 3.0;
            let is_hermite = self.names[key.min(neighbour)] == "HERMITE";
            match (has_times, is_hermite, &tangents[side]) {
                (true, true, side) => at_key + sign * DVec2::from_slice(&side[2 * index..]) / 3.0,
                (true, false, side) => DVec2::from_slice(&side[2 * index..]),
                (false, true, side) => at_key + DVec2::new(third, sign * side[index] / 3.0),
                (false, false, side) if is_distance => {
                    at_key + DVec2::new(third, sign * side[index])
                }
                (false, false, side) => DVec2::new(at_key.x + third, side[index]),
            }
        };
        Some(
            (0..count)
                .map(|index| [0, 1].map(|side| handle(index, side)))
                .collect(),
        )
    }
}
