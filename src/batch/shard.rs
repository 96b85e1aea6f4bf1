//! Sharing work among machines that do not talk to one another.

use std::str::FromStr;

/// One of several equal shares of a list: every N-th item. It parses from `2/8`, and counts from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub(super) number: u32,
    pub(super) count: u32,
}

impl Default for Shard {
    /// Everything.
    fn default() -> Self {
        Self {
            number: 1,
            count: 1,
        }
    }
}

impl Shard {
    /// Share `number` of `count`. `None` unless `number` is from 1 to `count`.
    pub fn new(number: u32, count: u32) -> Option<Self> {
        (1..=count)
            .contains(&number)
            .then_some(Self { number, count })
    }

    /// Whether the item with this index, from 0, falls to this share.
    pub fn has(self, index: usize) -> bool {
        index % self.count as usize + 1 == self.number as usize
    }
}

/// Text that is not a [`Shard`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is no shard; write I/N with I from 1 to N, such as 2/8")]
pub struct ParseShardError(String);

impl FromStr for Shard {
    type Err = ParseShardError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let shard = |(number, count): (&str, &str)| {
            Self::new(number.trim().parse().ok()?, count.trim().parse().ok()?)
        };
        text.split_once('/')
            .and_then(shard)
            .ok_or_else(|| ParseShardError(text.into()))
    }
}
