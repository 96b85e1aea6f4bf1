//! The bytes of a file's buffers and buffer views.

use super::document::{BufferView, Document, Unsigned};
use super::entries::entry;
use super::meshopt::{self, Decoded};
use crate::import::context::{Bytes, Context, data_uri};
use crate::import::{ImportError, Limit};
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fmt::Display;

pub(super) struct Buffers<'a> {
    views: &'a [BufferView],
    /// A buffer that no view uses is empty.
    buffers: Vec<Bytes<'a>>,
    /// The URIs of the buffers that were not found. Only reading such a buffer is an error.
    missing: BTreeMap<usize, &'a str>,
    /// For each view, its decoded contents if it is compressed.
    decoded: Vec<Option<Decoded>>,
}

impl<'a> Buffers<'a> {
    /// `binary` is a GLB file's own buffer, which is not copied.
    pub fn read(
        context: &Context,
        document: &'a Document,
        binary: &'a [u8],
    ) -> Result<Self, ImportError> {
        const EMPTY: &[u8] = &[];
        let views = &document.buffer_views[..];
        let source_buffer = |view: &BufferView| match &view.extensions.meshopt {
            Some(compressed) => compressed.buffer.0,
            None => view.buffer.0,
        };
        let used: BTreeSet<usize> = views.iter().map(source_buffer).collect();
        let has_meshopt = views.iter().any(|view| view.extensions.meshopt.is_some());

        let mut buffers = Vec::<Bytes>::new();
        let mut paths = HashSet::new();
        let mut missing = BTreeMap::new();
        for (index, buffer) in document.buffers.iter().enumerate() {
            let place = format_args!("buffers[{index}]");
            buffers.push(match buffer.uri.as_ref().map(|uri| &*uri.0) {
                _ if !used.contains(&index) => Box::new(EMPTY),
                None if index == 0 => Box::new(binary),
                None => Box::new(EMPTY),
                Some(uri) if data_uri(uri).is_some() => Box::new(context.read(place, uri)?),
                Some(uri) => match context.find(place, uri) {
                    Ok(path) => {
                        let bytes = context.read_path(&path)?;
                        // A small file could refer to one large file many times.
                        if !paths.insert(path) {
                            context.spend(Limit::UnpackedSize, bytes.len())?;
                        }
                        Box::new(bytes)
                    }
                    Err(error) if has_meshopt => return Err(error),
                    Err(_) => {
                        missing.insert(index, uri);
                        Box::new(EMPTY)
                    }
                },
            });
        }

        let decode = |(index, view): (usize, &BufferView)| {
            let Some(extension) = &view.extensions.meshopt else {
                return Ok(None);
            };
            let place = format_args!("bufferViews[{index}]");
            let buffer = entry(context, &buffers, "buffer", extension.buffer.0, place)?;
            let compressed = clamped_slice(buffer, extension.byte_offset, extension.byte_length);
            meshopt::decode(context, extension, compressed, place).map(Some)
        };
        let decoded: Vec<_> = views.par_iter().enumerate().map(decode).collect();
        Ok(Self {
            views,
            decoded: decoded.into_iter().collect::<Result<_, _>>()?,
            buffers,
            missing,
        })
    }

    /// The total size of the buffers, before decompression.
    pub fn stored_size(&self) -> usize {
        self.buffers.iter().map(|buffer| buffer.len()).sum()
    }

    /// The bytes of a buffer view, up to the end of its buffer.
    pub fn view(
        &self,
        context: &Context,
        index: Unsigned,
        place: impl Display,
    ) -> Result<&[u8], ImportError> {
        let view = entry(context, self.views, "buffer view", index.0, place)?;
        if let Some(decoded) = &self.decoded[index.0] {
            return Ok(decoded.bytes());
        }
        if let Some(uri) = self.missing.get(&view.buffer.0) {
            context.find(format_args!("buffers[{}]", view.buffer.0), uri)?;
        }
        let place = format_args!("bufferViews[{}]", index.0);
        let buffer = entry(context, &self.buffers, "buffer", view.buffer.0, place)?;
        Ok(clamped_slice(buffer, view.byte_offset, view.byte_length))
    }
}

fn clamped_slice(buffer: &[u8], offset: Unsigned, length: Unsigned) -> &[u8] {
    let rest = buffer.get(offset.0..).unwrap_or_default();
    &rest[..length.0.min(rest.len())]
}
