//! Animations. A channel that cannot be read is left out, with a warning.

use super::document::{self, Keyframes, Whole};
use super::entries::entry;
use super::file::Gltf;
use super::nodes::{Placed, matrix, operations};
use crate::import::{ImportError, Limit};
use crate::scene::{Animation, Channel, Interpolation, Target, Track};
use std::collections::HashMap;
use std::sync::Arc;

pub(super) fn read(gltf: &Gltf, placed: &mut Placed) -> Result<Vec<Animation>, ImportError> {
    let mut animations = Vec::new();
    for (index, source) in gltf.document.animations.iter().enumerate() {
        let mut reader = Reader {
            gltf,
            source,
            placed,
            tracks: HashMap::new(),
            channels: Vec::new(),
        };
        for (number, channel) in source.channels.iter().enumerate() {
            let added = reader.add(channel, &format!("animations[{index}].channels[{number}]"));
            gltf.context.tolerate(added, "the channel is left out")?;
        }
        animations.push(Animation::new(
            source.name.clone().unwrap_or_default(),
            reader.channels,
        ));
    }
    Ok(animations)
}

/// Reads the channels of one animation.
struct Reader<'a> {
    gltf: &'a Gltf<'a>,
    source: &'a document::Animation,
    placed: &'a mut Placed,
    /// By sampler, target and width.
    tracks: HashMap<(usize, Target, usize), Arc<Track>>,
    channels: Vec<Channel>,
}

impl Reader<'_> {
    fn add(&mut self, channel: &document::Channel, place: &str) -> Result<(), ImportError> {
        let Gltf {
            context, document, ..
        } = self.gltf;
        let Placed {
            scene,
            copies,
            deformed,
        } = &mut *self.placed;
        let (target, Some(Whole(index))) = (channel.target.path.as_str(), channel.target.node)
        else {
            return Err(context.unsupported(place, "only nodes can be animated"));
        };
        let node = entry(context, &document.nodes, "node", index, place)?;
        let (target, width, ids) = match target {
            "translation" => (Target::Translation, 3, &copies[index]),
            "rotation" => (Target::Rotation, 4, &copies[index]),
            "scale" => (Target::Scale, 3, &copies[index]),
            "weights" => {
                let rig = deformed[index]
                    .first()
                    .and_then(|&id| scene.node(id)?.rig.as_ref());
                (
                    Target::Weights { first: 0 },
                    rig.map_or(0, |rig| rig.weights.len()),
                    &deformed[index],
                )
            }
            other => {
                return Err(context
                    .unsupported(place, format_args!("a node's {other:?} cannot be animated")));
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
                let keyframes = entry(
                    context,
                    &self.source.samplers,
                    "sampler",
                    channel.sampler.0,
                    place,
                )?;
                Arc::new(track(self.gltf, keyframes, target, width, place)?)
            }
        };
        for &id in ids {
            if let Some(moved) = scene
                .node_mut(id)
                .filter(|_| matrix(node).is_none() && !is_weights(target))
            {
                moved.rig.get_or_insert_default().operations = operations(node).into();
            }
            self.channels.push(Channel::new(id, target, track.clone()));
        }
        self.tracks.insert(key, track);
        Ok(())
    }
}

fn is_weights(target: Target) -> bool {
    matches!(target, Target::Weights { .. })
}

fn track(
    gltf: &Gltf,
    source: &Keyframes,
    target: Target,
    width: usize,
    place: &str,
) -> Result<Track, ImportError> {
    let context = &gltf.context;
    let (times, mut values) = (
        gltf.array(source.input, place)?,
        gltf.array(source.output, place)?,
    );
    // Times, values and handles are all kept as f64.
    context.spend(
        Limit::UnpackedSize,
        values.count.saturating_mul(16 * values.width()),
    )?;
    context.spend(Limit::UnpackedSize, times.count.saturating_mul(8))?;
    values.normalised |= target == Target::Rotation;
    let times = times.read::<1>(context, None)?.into_flattened();
    let values = match values.width() {
        1 => values.read::<1>(context, None)?.into_flattened(),
        3 if width == 3 => values.read::<3>(context, None)?.into_flattened(),
        4 if width == 4 => values.read::<4>(context, None)?.into_flattened(),
        found => {
            return Err(context.invalid(
                place,
                format_args!("the values have {found} numbers, not {width}"),
            ));
        }
    };

    let interpolation = match source.interpolation.as_deref() {
        Some("STEP") => Interpolation::Step,
        Some("CUBICSPLINE") => Interpolation::Cubic,
        _ if target == Target::Rotation => Interpolation::Slerp,
        _ => Interpolation::Linear,
    };
    // A cubic key is its incoming slopes, its values, then its outgoing slopes.
    let (key_size, first) = if interpolation == Interpolation::Cubic {
        (3 * width, width)
    } else {
        (width, 0)
    };
    if values.len() != times.len() * key_size {
        context.warn(
            place,
            "keyframes' times and values differ in number; the spare ones are left out",
        );
    }
    let keys = || values.chunks_exact(key_size).take(times.len());
    let times = times
        .iter()
        .take(keys().len())
        .map(|&time| time.into())
        .collect();
    let numbers = keys()
        .flat_map(|key| &key[first..][..width])
        .map(|&number| number.into())
        .collect();
    let mut track = Track::new(times, numbers, interpolation);
    if interpolation == Interpolation::Cubic {
        let slopes = keys()
            .flat_map(|key| (0..width).map(move |i| [key[i], key[2 * width + i]].map(f64::from)));
        track = track.and_then(|track| track.with_slopes(&slopes.collect::<Vec<_>>()));
    }
    track.map_err(|error| context.invalid(place, error))
}
