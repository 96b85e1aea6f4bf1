//! The messages between the supervisor and the worker: lines of JSON on the worker's standard input and output.

use crate::batch::Status;
use crate::batch::record::Entry;
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use std::io::{self, Write};

/// The first line that the worker reads.
#[derive(Deserialize, Serialize)]
pub(super) struct Setup {
    /// The maximum number of models to draw at once.
    pub jobs: usize,
    /// Whether the batch's shard divides each model's frames, and not the models.
    pub shards_frames: bool,
}

/// Each later line: one model to draw. Paths are `OsString`s, which need not be Unicode.
#[derive(Deserialize, Serialize)]
pub(super) struct Request {
    /// Identifies the model in the replies.
    pub id: usize,
    pub name: OsString,
    pub path: OsString,
    pub refusal: Option<String>,
    /// What earlier runs recorded under its name.
    pub earlier: Vec<Entry>,
}

/// What the worker writes.
#[derive(Deserialize, Serialize)]
pub(super) enum Reply {
    /// Sent before the model is opened.
    Started {
        id: usize,
    },
    /// An entry for the record.
    Entry {
        id: usize,
        entry: Entry,
    },
    Finished {
        id: usize,
        status: Status,
    },
}

/// Writes one message. The first newline separates it from anything that the drawing function printed.
pub(super) fn send(mut pipe: impl Write, message: &impl Serialize) -> io::Result<()> {
    pipe.write_all(format!("\n{}\n", serde_json::to_string(message)?).as_bytes())
}

/// The messages in `pipe`. Other lines are skipped.
pub(super) fn receive<T: serde::de::DeserializeOwned>(
    pipe: impl io::BufRead,
) -> impl Iterator<Item = T> {
    let lines = pipe.split(b'\n').map_while(Result::ok);
    lines
        .filter(|line| !line.is_empty())
        .filter_map(|line| serde_json::from_slice(&line).ok())
}
