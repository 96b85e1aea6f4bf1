//! Animations, including `KHR_animation_pointer`. An invalid channel is left out, with a warning.

use super::document::{self, AnimationSampler, ChannelTarget};
use super::entries::entry;
use super::file::Gltf;
use super::hierarchy::Used;
use super::nodes::{Placed, matrix, operations};
use crate::import::{ImportError, Limit};
use crate::scene::{Animation, Channel, Interpolation, Target, Track};
use std::collections::HashMap;
use std::sync::Arc;

pub(super) fn read(
    gltf: &Gltf,
    used: &Used,
    placed: &mut Placed,
) -> Result<Vec<Animation>, ImportError> {
    let mut animations = Vec::new();
    for (index, source) in gltf.document.animations.iter().enumerate() {
        let mut reader = Reader {
            gltf,
            used,
            source,
            placed,
            tracks: HashMap::new(),
            channels: Vec::new(),
        };
        for (number, channel) in source.channels.iter().enumerate() {
            let added = reader.add(channel, &format!("animations[{index}].channels[{number}]"));
            gltf.context.tolerate(added, "the channel is left out")?;
        }
        let name = source.name.clone().unwrap_or_default();
        animations.push(Animation::new(name, reader.channels));
    }
    Ok(animations)
}

/// Reads the channels of one animation.
struct Reader<'a> {
    gltf: &'a Gltf<'a>,
    used: &'a Used,
    source: &'a document::Animation,
    placed: &'a mut Placed,
    /// The tracks that have been read, by sampler, target and number of components.
    tracks: HashMap<(usize, Target, usize), Arc<Track>>,
    channels: Vec<Channel>,
}

impl Reader<'_> {
    fn add(&mut self, channel: &document::Channel, place: &str) -> Result<(), ImportError> {
        let Gltf {
            context, document, ..
        } = self.gltf;
        let Some((index, property)) = self.node_and_property(&channel.target, place)? else {
            return Ok(());
        };
        let node = entry(context, &document.nodes, "node", index, place)?;
        let Placed {
            scene,
            copies,
            deformed,
        } = &mut *self.placed;
        let (copies, deformed) = (&copies[index], &deformed[index]);
        let one_weight = property.strip_prefix("weights/").map(str::parse);
        let (target, width, ids) = match (property, one_weight) {
            ("translation", _) => (Target::Translation, 3, copies),
            ("rotation", _) => (Target::Rotation, 4, copies),
            ("scale", _) => (Target::Scale, 3, copies),
            ("weights", _) => {
                let rig = deformed
                    .first()
                    .and_then(|&id| scene.node(id)?.rig.as_ref());
                let count = rig.map_or(0, |rig| rig.weights.len());
                (Target::Weights { first: 0 }, count, deformed)
            }
            (_, Some(Ok(first))) => (Target::Weights { first }, 1, deformed),
            _ if copies.is_empty() => return Ok(()),
            (other, _) => {
                let message = format_args!("a node's {other:?} cannot be animated");
                return Err(context.unsupported(place, message));
            }
        };
        if ids.is_empty() || width == 0 {
            return Ok(());
        }
        context.spend(Limit::Instances, ids.len() - 1)?;

        let key = (channel.sampler.0, target, width);
        let track = match self.tracks.get(&key) {
            Some(track) => track.clone(),
            None => {
                let samplers = &self.source.samplers;
                let sampler = entry(context, samplers, "sampler", channel.sampler.0, place)?;
                Arc::new(read_track(self.gltf, sampler, target, width, place)?)
            }
        };
        let needs_operations = matrix(node).is_none() && !matches!(target, Target::Weights { .. });
        for &id in ids {
            if needs_operations && let Some(animated) = scene.node_mut(id) {
                animated.rig.get_or_insert_default().operations = operations(node).into();
            }
            self.channels.push(Channel::new(id, target, track.clone()));
        }
        self.tracks.insert(key, track);
        Ok(())
    }

    /// The node and the property that a channel animates. `None` for a material that is not drawn.
    fn node_and_property<'t>(
        &self,
        target: &'t ChannelTarget,
        place: &str,
    ) -> Result<Option<(usize, &'t str)>, ImportError> {
        let context = &self.gltf.context;
        let Some(pointer) = &target.extensions.pointer.pointer else {
            let node = target.node;
            let node = node.ok_or_else(|| context.invalid(place, "the target has no node"))?;
            return Ok(Some((node.0, &target.path)));
        };
        // A JSON pointer, such as `/nodes/3/rotation`.
        let mut segments = pointer.trim_start_matches('/').splitn(3, '/');
        let list = segments.next().unwrap_or_default();
        let index = segments.next().and_then(|index| index.parse().ok());
        let subject = match (list, index, segments.next()) {
            ("nodes", Some(index), Some(property)) => return Ok(Some((index, property))),
            ("materials", Some(_), _) if !self.used.materials.contains(&index) => return Ok(None),
            ("extensions", ..) if pointer.contains("KHR_lights_punctual") => "lights",
            _ => list,
        };
        let message = format_args!("KHR_animation_pointer is not supported for {subject:.40}");
        Err(context.unsupported(place, message))
    }
}

/// Reads a sampler whose keyframes have `width` components each.
fn read_track(
    gltf: &Gltf,
    sampler: &AnimationSampler,
    target: Target,
    width: usize,
    place: &str,
) -> Result<Track, ImportError> {
    let context = &gltf.context;
    let times = gltf.array(sampler.input, place)?;
    let mut values = gltf.array(sampler.output, place)?;
    // A track stores its times, values and control points as f64.
    let value_bytes = values.count.saturating_mul(16 * values.width());
    context.spend(Limit::UnpackedSize, value_bytes)?;
    context.check_memory(value_bytes)?;
    context.spend(Limit::UnpackedSize, times.count.saturating_mul(8))?;
    values.normalised |= target == Target::Rotation;
    let times = times.read::<1>(context, None)?.into_flattened();
    let values = match values.width() {
        1 => values.read::<1>(context, None)?.into_flattened(),
        3 if width == 3 => values.read::<3>(context, None)?.into_flattened(),
        4 if width == 4 => values.read::<4>(context, None)?.into_flattened(),
        found => {
            let message = format_args!("the values have {found} components, not {width}");
            return Err(context.invalid(place, message));
        }
    };

    let interpolation = match sampler.interpolation.as_deref() {
        Some("STEP") => Interpolation::Step,
        Some("CUBICSPLINE") => Interpolation::Cubic,
        _ if target == Target::Rotation => Interpolation::Slerp,
        _ => Interpolation::Linear,
    };
    // A cubic spline keyframe is its in-tangent, its value and its out-tangent, in that order.
    let is_cubic = interpolation == Interpolation::Cubic;
    let key_size = if is_cubic { 3 * width } else { width };
    let value_offset = if is_cubic { width } else { 0 };
    if values.len() != times.len() * key_size {
        context.warn(
            place,
            "the keyframes' times and values differ in number; the extra ones are left out",
        );
    }
    let (mut key_times, mut key_values, mut tangents) = (Vec::new(), Vec::new(), Vec::new());
    for (&time, key) in times.iter().zip(values.chunks_exact(key_size)) {
        key_times.push(f64::from(time));
        for component in 0..width {
            key_values.push(f64::from(key[value_offset + component]));
            if is_cubic {
                tangents.push([key[component], key[2 * width + component]].map(f64::from));
            }
        }
    }
    let mut track = Track::new(key_times, key_values, interpolation);
    if is_cubic {
        track = track.and_then(|track| track.with_slopes(&tangents));
    }
    track.map_err(|error| context.invalid(place, error))
}
