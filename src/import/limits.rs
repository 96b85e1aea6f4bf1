//! Limits on the size of what is loaded.

use std::fmt;
use std::str::FromStr;

/// A quantity that is limited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Limit {
    /// Bytes in one file.
    FileSize,
    /// Bytes unpacked from archives and compressed buffers, or read again because they are shared, in all.
    UnpackedSize,
    /// Levels of elements, or of nodes, inside one another.
    Nesting,
    /// Tags and attributes in one XML file.
    Elements,
    /// Nodes and the meshes placed on them, with each instance counted.
    Instances,
    /// Triangles, lines and points stored.
    Triangles,
    /// Triangles, lines and points drawn, with each instance counted.
    DrawnTriangles,
    /// Texels in one texture.
    Texels,
    /// Texels in all textures.
    TotalTexels,
    /// Pixels in a rendered image.
    Pixels,
    /// Particles alive at once.
    Particles,
    /// Triangles that scene files and URDF files generate, for shapes and terrain.
    GeneratedTriangles,
    /// The estimated work of one frame: see [`Settings::work_limit`](crate::Settings::work_limit).
    FrameWork,
}

/// Each limit with its name, what it counts, and its default, in the order of the enum.
const TABLE: &[(Limit, &str, &str, u64)] = &[
    (Limit::FileSize, "file-size", "bytes in one file", 1 << 30),
    (
        Limit::UnpackedSize,
        "unpacked-size",
        "bytes unpacked",
        1 << 30,
    ),
    (Limit::Nesting, "nesting", "levels of nesting", 1000),
    (
        Limit::Elements,
        "elements",
        "XML tags and attributes",
        16_000_000,
    ),
    (
        Limit::Instances,
        "instances",
        "nodes and instances",
        4_000_000,
    ),
    (
        Limit::Triangles,
        "triangles",
        "triangles, lines and points",
        50_000_000,
    ),
    (
        Limit::DrawnTriangles,
        "drawn-triangles",
        "triangles to draw",
        2_000_000_000,
    ),
    (Limit::Texels, "texels", "texels in one texture", 1 << 28),
    (
        Limit::TotalTexels,
        "total-texels",
        "texels in all textures",
        1 << 30,
    ),
    (Limit::Pixels, "pixels", "pixels in one picture", 1 << 28),
    (Limit::Particles, "particles", "live particles", 10_000_000),
    (
        Limit::GeneratedTriangles,
        "generated-triangles",
        "triangles of shapes and terrain",
        20_000_000,
    ),
    (
        Limit::FrameWork,
        "frame-work",
        "units of work in one frame",
        crate::Settings::DEFAULT_WORK_LIMIT,
    ),
];

impl Limit {
    pub(super) const COUNT: usize = TABLE.len();

    /// Every limit.
    pub fn all() -> impl Iterator<Item = Self> {
        TABLE.iter().map(|row| row.0)
    }

    /// Its name in `--limit NAME=VALUE`.
    pub fn name(self) -> &'static str {
        TABLE[self as usize].1
    }

    /// What it counts, such as "bytes in one file".
    pub fn unit(self) -> &'static str {
        TABLE[self as usize].2
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A value for each [`Limit`]. The defaults are well above what real files need.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits([u64; Limit::COUNT]);

impl Default for Limits {
    fn default() -> Self {
        Self(std::array::from_fn(|limit| TABLE[limit].3))
    }
}

impl Limits {
    /// The maximum that is allowed.
    pub fn get(&self, limit: Limit) -> u64 {
        self.0[limit as usize]
    }

    /// The same limits with one raised or lowered.
    #[must_use]
    pub fn with(mut self, limit: Limit, value: u64) -> Self {
        self.0[limit as usize] = value;
        self
    }

    /// Checks an amount against its limit.
    ///
    /// # Errors
    /// If the amount is greater.
    pub fn check(&self, limit: Limit, amount: u64) -> Result<(), LimitError> {
        let allowed = self.get(limit);
        if amount <= allowed {
            Ok(())
        } else {
            Err(LimitError {
                limit,
                allowed,
                amount,
            })
        }
    }
}

impl FromIterator<LimitSetting> for Limits {
    /// The defaults, changed by each setting in turn.
    fn from_iter<I: IntoIterator<Item = LimitSetting>>(settings: I) -> Self {
        settings
            .into_iter()
            .fold(Self::default(), |limits, setting| {
                limits.with(setting.limit, setting.value)
            })
    }
}

/// A limit was exceeded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{amount} or more {} pass the limit of {allowed}; raise it with --limit {limit}=VALUE (in code, Options::limits)",
    limit.unit()
)]
pub struct LimitError {
    /// Which limit.
    pub limit: Limit,
    /// Its value.
    pub allowed: u64,
    /// The amount that had been reached when reading stopped.
    pub amount: u64,
}

/// A new value for one limit. It parses from `NAME=VALUE`, as in `triangles=200M`; k, M and G are powers of 1000.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LimitSetting {
    /// Which limit.
    pub limit: Limit,
    /// The maximum that is allowed.
    pub value: u64,
}

/// Text that is not a [`LimitSetting`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0:?} sets no limit; write NAME=VALUE, as in triangles=200M, with one of the names {names}",
    names = Limit::all().map(Limit::name).collect::<Vec<_>>().join(", ")
)]
pub struct ParseLimitError(String);

impl FromStr for LimitSetting {
    type Err = ParseLimitError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let text = text.to_ascii_lowercase();
            let (name, value) = text.split_once('=')?;
            let limit = Limit::all().find(|limit| limit.name() == name.trim().replace('_', "-"))?;
            let (digits, scale) = [("k", 1e3), ("m", 1e6), ("g", 1e9), ("", 1.0)]
                .into_iter()
                .find_map(|(suffix, scale)| Some((value.trim().strip_suffix(suffix)?, scale)))?;
            let value = digits.parse::<f64>().ok().filter(|value| *value >= 0.0)? * scale;
            Some(Self {
                limit,
                value: value.round() as u64,
            })
        };
        parse().ok_or_else(|| ParseLimitError(text.into()))
    }
}
