//! `<animation>` and `<animation_clip>`.

use super::address::{Address, Resolver};
use super::assemble::Placements;
use super::document::Element;
use super::plan::Plan;
use super::sampler::{is_constant, read_track};
use crate::import::Limit;
use crate::import::messages::Result;
use crate::scene::{Animation, Channel, Scene};
use hashbrown::{HashMap, HashSet};
use std::sync::Arc;

/// Gives the scene the file's clips, followed by the animations that are in no clip.
pub(super) fn read<'a>(
    scene: &mut Scene,
    plan: &Plan<'a>,
    placements: &Placements<'a>,
) -> Result<()> {
    let mut reader = Reader {
        resolver: Resolver::new(scene, plan, placements),
        cache: HashMap::new(),
    };
    let mut animations = reader.clips(plan.root)?;
    animations.extend(reader.animations_outside_clips(plan.root)?);
    animations.retain(|animation| !animation.channels.is_empty());
    scene.animations = animations;
    Ok(())
}

struct Reader<'r, 'a> {
    resolver: Resolver<'r, 'a>,
    /// The channels that each `<channel>` element has become.
    cache: HashMap<Element<'a>, Vec<Channel>>,
}

impl<'a> Reader<'_, 'a> {
    fn clips(&mut self, root: Element<'a>) -> Result<Vec<Animation>> {
        let mut clips = Vec::new();
        for clip in root.in_libraries("library_animation_clips", "animation_clip") {
            let mut channels = Vec::new();
            for instance in clip.children_named("instance_animation") {
                if let Some(animation) = instance.follow("url", &["animation"], "it is left out") {
                    animation.charge_for_reading()?;
                    channels.extend(self.channels_in(animation)?);
                }
            }
            let animation = Animation::new(clip.label(), channels);
            let start = clip.float_attribute("start").unwrap_or(0.0);
            let end = clip.float_attribute("end").filter(|&end| end > start);
            let end = end.unwrap_or(animation.end);
            clips.push(animation.clip(start, end));
        }
        Ok(clips)
    }

    /// Most exporters write one `<animation>` for each moving part, so these are merged. One that drives
    /// a value again is an alternative, and stays separate.
    fn animations_outside_clips(&mut self, root: Element<'a>) -> Result<Vec<Animation>> {
        let in_clips: HashSet<_> = self.cache.keys().copied().collect();
        let mut parts = Vec::new();
        let mut alternatives = Vec::new();
        let mut driven = HashSet::new();
        for element in root.in_libraries("library_animations", "animation") {
            if element.descendants().any(|it| in_clips.contains(&it)) {
                continue;
            }
            let animation = Animation::new(element.label(), self.channels_in(element)?);
            let targets = animation.channels.iter().map(|it| (it.node, it.target));
            if targets.clone().any(|target| driven.contains(&target)) {
                alternatives.push((element, animation));
            } else if !animation.channels.is_empty() {
                driven.extend(targets);
                parts.push(animation);
            }
        }
        if parts.len() > 1 {
            let channels = parts.into_iter().flat_map(|part| part.channels).collect();
            parts = vec![Animation::new("default", channels)];
            if let Some((element, _)) = alternatives.first() {
                element.warn(
                    "an animation drives the same value as an earlier one; it plays only if \
                     --animation selects it",
                );
            }
        }
        parts.extend(alternatives.into_iter().map(|(_, animation)| animation));
        Ok(parts)
    }

    fn channels_in(&mut self, animation: Element<'a>) -> Result<Vec<Channel>> {
        let mut channels = Vec::new();
        for element in animation.descendants().filter(|it| it.tag() == "channel") {
            let context = element.context();
            if !self.cache.contains_key(&element) {
                let read = context.tolerate(self.channel(element), "the channel is not played")?;
                self.cache.insert(element, read.unwrap_or_default());
            }
            context.spend(Limit::Instances, self.cache[&element].len())?;
            channels.extend_from_slice(&self.cache[&element]);
        }
        Ok(channels)
    }

    /// One channel for each instance of the `<channel>`'s target.
    fn channel(&mut self, channel: Element<'a>) -> Result<Vec<Channel>> {
        let url = channel.attribute("source").unwrap_or_default();
        // Ids are not always unique, so a sibling takes precedence.
        let mut siblings = channel.parent().unwrap_or(channel).children().take(64);
        let sampler = siblings
            .find(|it| it.tag() == "sampler" && it.attribute("id") == url.strip_prefix('#'))
            .or_else(|| channel.lookup(url, &["sampler"]))
            .ok_or_else(|| channel.invalid(format_args!("there is no sampler \"{url}\"")))?;
        let track = Arc::new(read_track(sampler)?);

        let address = channel.attribute("target").unwrap_or_default();
        match self.resolver.resolve(channel, address) {
            Some(Address::Values(nodes, target)) => {
                let channel = |&node| Channel::new(node, target, track.clone());
                Ok(nodes.iter().map(channel).collect())
            }
            Some(Address::Unused) => Ok(Vec::new()),
            // Exporters write keyframes for every property. Skipping one that never changes is harmless.
            _ if is_constant(&track) => Ok(Vec::new()),
            Some(Address::Unsupported(subject)) => {
                Err(channel.invalid(format_args!("the animation of {subject} is not supported")))
            }
            None => Err(channel.invalid(format_args!(
                "\"{address}\" is not a node's transform or a morph's weight"
            ))),
        }
    }
}
