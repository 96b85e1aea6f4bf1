//! The bytes of a file's buffers and buffer views.

use super::document::{BufferView, Document, Whole};
use super::entries::entry;
use super::meshopt;
use crate::import::context::{Bytes, Context, data_uri};
use crate::import::{ImportError, Limit};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::Display;

pub(super) struct Buffers<'a> {
    views: &'a [BufferView],
    /// Empty for a buffer that no view uses.
    buffers: Vec<Bytes<'a>>,
    /// The URIs of the buffers that were not found. That is only an error for what reads them.
    lost: BTreeMap<usize, &'a str>,
    /// For each view, its contents if they were compressed.
    unpacked: Vec<Option<Vec<u8>>>,
}

impl<'a> Buffers<'a> {
    /// `binary` is a GLB file's own buffer, which is not copied.
    pub fn read(
        context: &Context,
        document: &'a Document,
        binary: &'a [u8],
    ) -> Result<Self, ImportError> {
        const NONE: &[u8] = &[];
        let views = &document.buffer_views[..];
        let used: BTreeSet<Whole> = views
            .iter()
            .map(|view| {
                view.extensions
                    .meshopt
                    .as_ref()
                    .map_or(view.buffer, |it| it.buffer)
            })
            .collect();
        let (mut buffers, mut files, mut lost) =
            (Vec::<Bytes>::new(), HashSet::new(), BTreeMap::new());
        let is_packed = views.iter().any(|view| view.extensions.meshopt.is_some());
        for (index, buffer) in document.buffers.iter().enumerate() {
            let place = format_args!("buffers[{index}]");
            buffers.push(match buffer.uri.as_ref().map(|uri| &*uri.0) {
                _ if !used.contains(&Whole(index)) => Box::new(NONE),
                None => Box::new(if index == 0 { binary } else { NONE }),
                Some(uri) if data_uri(uri).is_some() => Box::new(context.read(place, uri)?),
                Some(uri) => {
                    let path = match context.find(place, uri) {
                        Err(_) if !is_packed => {
                            lost.insert(index, uri);
                            buffers.push(Box::new(NONE));
                            continue;
                        }
                        path => path?,
                    };
                    let bytes = context.read_path(&path)?;
                    // A small file could name a large one again and again.
                    context.spend(
                        Limit::UnpackedSize,
                        if files.insert(path) { 0 } else { bytes.len() },
                    )?;
                    Box::new(bytes)
                }
            });
        }

        for packed in views
            .iter()
            .filter_map(|view| view.extensions.meshopt.as_ref())
        {
            context.spend(
                Limit::UnpackedSize,
                packed.count.0.saturating_mul(packed.byte_stride.0),
            )?;
        }
        let unpack = |(index, view): (usize, &BufferView)| {
            let Some(packed) = &view.extensions.meshopt else {
                return Ok(None);
            };
            let place = format_args!("bufferViews[{index}]");
            let buffer = entry(context, &buffers, "buffer", packed.buffer.0, place)?;
            let unpacked = meshopt::unpack(
                packed,
                within(buffer, packed.byte_offset, packed.byte_length),
            );
            unpacked
                .map(Some)
                .map_err(|message| context.invalid(place, message))
        };
        let unpacked: Vec<_> = views.par_iter().enumerate().map(unpack).collect();
        Ok(Self {
            views,
            unpacked: unpacked.into_iter().collect::<Result<_, _>>()?,
            buffers,
            lost,
        })
    }

    /// The bytes of a buffer view, as many as its buffer has.
    pub fn view(
        &self,
        context: &Context,
        index: Whole,
        place: impl Display,
    ) -> Result<&[u8], ImportError> {
        let view = entry(context, self.views, "buffer view", index.0, place)?;
        if let Some(unpacked) = &self.unpacked[index.0] {
            return Ok(unpacked);
        }
        if let Some(uri) = self.lost.get(&view.buffer.0) {
            context.find(format_args!("buffers[{}]", view.buffer.0), uri)?;
        }
        let buffer = entry(
            context,
            &self.buffers,
            "buffer",
            view.buffer.0,
            format_args!("bufferViews[{}]", index.0),
        )?;
        Ok(within(buffer, view.byte_offset, view.byte_length))
    }
}

fn within(buffer: &[u8], offset: Whole, length: Whole) -> &[u8] {
    let rest = buffer.get(offset.0..).unwrap_or_default();
    &rest[..length.0.min(rest.len())]
}
