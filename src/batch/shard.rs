//! Dividing work among machines that do not communicate.

use std::str::FromStr;

/// One of N equal parts of a list: every N-th item. It parses from `2/8`, and counts from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub(super) number: u32,
    pub(super) count: u32,
}

impl Default for Shard {
    /// The whole list.
    fn default() -> Self {
        Self {
            number: 1,
            count: 1,
        }
    }
}

impl Shard {
    /// Shard `number` of `count`. `None` unless `number` is from 1 to `count`.
    pub fn new(number: u32, count: u32) -> Option<Self> {
        (1..=count)
            .contains(&number)
            .then_some(Self { number, count })
    }

    /// Whether the item with this index, from 0, belongs to this shard.
    pub fn has(self, index: usize) -> bool {
        index % self.count as usize + 1 == self.number as usize
    }

    /// `batch`, or `batch-2-of-8`: the name of the shard's record and scratch folder.
    pub(super) fn file_stem(self) -> String {
        if self.count == 1 {
            "batch".into()
        } else {
            format!("batch-{}-of-{}", self.number, self.count)
        }
    }

    /// The inverse of [`file_stem`](Self::file_stem).
    pub(super) fn from_file_stem(stem: &str) -> Option<Self> {
        if stem == "batch" {
            return Some(Self::default());
        }
        stem.strip_prefix("batch-")?
            .replace("-of-", "/")
            .parse()
            .ok()
    }
}

/// Text that is not a [`Shard`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a shard; write I/N with I from 1 to N, such as 2/8")]
pub struct ParseShardError(String);

impl FromStr for Shard {
    type Err = ParseShardError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = |(number, count): (&str, &str)| {
            Self::new(number.trim().parse().ok()?, count.trim().parse().ok()?)
        };
        text.split_once('/')
            .and_then(parse)
            .ok_or_else(|| ParseShardError(text.into()))
    }
}
