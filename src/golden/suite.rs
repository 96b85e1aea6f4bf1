//! A list of cases in TOML. `docs/reference-images.md` is the reference.

use crate::compare::{CompareError, MOST_PIXELS, PictureFile, Tolerance};
use crate::output::text_of;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use toml::{Spanned, Table, Value};

/// The newest version of the format. Every later release still reads it.
const VERSION: i64 = 1;
/// The options that name a file or a folder.
const PATH_KEYS: [&str; 2] = ["asset_root", "camera_file"];

/// Why a suite could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {message}", file.display())]
#[non_exhaustive]
pub struct SuiteError {
    /// The suite's file.
    pub file: PathBuf,
    /// The place in it, and what is wrong there.
    pub message: String,
}

/// Pictures to draw, and the goldens to hold them against.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Suite {
    /// The folder of the suite's file, from which paths in it are counted.
    pub folder: PathBuf,
    /// At least one. No two share a name or a golden.
    pub cases: Vec<Case>,
}

/// One picture of a [`Suite`], with the suite's defaults filled in.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Case {
    /// As given, or else the input's without its extension.
    pub name: String,
    /// Where the case starts in the suite's file.
    pub line: usize,
    /// The model or scene file.
    pub input: PathBuf,
    /// The approved picture.
    pub golden: PathBuf,
    /// The keys that say how to draw it, as arguments of `kawara render`: `--size=64x64`, `--shadows`.
    pub arguments: Vec<String>,
    /// Without its mask, which is only read when it is needed.
    limits: Tolerance,
    mask: Option<PathBuf>,
}

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    #[serde(rename = "version")]
    _version: i64,
    goldens: Option<String>,
    #[serde(default)]
    defaults: Table,
    #[serde(default)]
    case: Vec<Spanned<Table>>,
}

impl Suite {
    /// Reads a suite's file.
    ///
    /// # Errors
    /// If it cannot be read, or has a mistake.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, SuiteError> {
        let path = path.as_ref();
        let text = text_of(path).map_err(|error| format!("cannot be read: {error}"));
        text.and_then(|text| Self::parse(&text, path.parent().unwrap_or(path)))
            .map_err(|message| SuiteError {
                file: path.into(),
                message,
            })
    }

    fn parse(text: &str, folder: &Path) -> Result<Self, String> {
        let newlines: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
        let line_of = |offset| newlines.partition_point(|&at| at < offset) + 1;
        let placed = |error: toml::de::Error| {
            let line = line_of(error.span().unwrap_or_default().start);
            format!(
                "line {line}: {} in {:?}",
                error.message(),
                text.lines().nth(line - 1).unwrap_or_default()
            )
        };
        match text
            .parse::<Table>()
            .map_err(placed)?
            .get("version")
            .and_then(Value::as_integer)
        {
            Some(1..=VERSION) => {}
            Some(newer @ 1..) => {
                return Err(format!(
                    "its version is {newer}, and this release reads {VERSION}; update Kawara"
                ));
            }
            _ => {
                return Err(format!(
                    "a suite starts with the line `version = {VERSION}`"
                ));
            }
        }
        let document: Document = toml::from_str(text).map_err(placed)?;
        let goldens = joined(folder, document.goldens.as_deref().unwrap_or("goldens"));

        let (mut cases, mut lines_by_claim) = (Vec::new(), BTreeMap::new());
        for table in document.case {
            let line = line_of(table.span().start);
            let keys = document
                .defaults
                .clone()
                .into_iter()
                .chain(table.into_inner());
            let keys = keys
                .map(|(key, value)| (key.replace('-', "_"), value))
                .collect();
            let case = Case::read(keys, line, folder, &goldens)
                .map_err(|fault| format!("line {line}: {fault}"))?;
            // Many file systems take no notice of letter case.
            for claim in [
                ("name", case.name.clone()),
                ("golden", case.golden.to_string_lossy().to_lowercase()),
            ] {
                if let Some(first) = lines_by_claim.insert(claim.clone(), line) {
                    let (what, which) = claim;
                    return Err(format!(
                        "lines {first} and {line}: two cases have the {what} {which:?}; give each its own"
                    ));
                }
            }
            cases.push(case);
        }
        if cases.is_empty() {
            return Err("it has no [[case]]".into());
        }
        Ok(Self {
            folder: folder.into(),
            cases,
        })
    }
}

/// Either slash serves, so that one suite does for every system.
fn joined(folder: &Path, path: &str) -> PathBuf {
    folder.join(path.replace('\\', "/")).components().collect()
}

impl Case {
    /// How far the picture may be from its golden.
    ///
    /// # Errors
    /// If its mask cannot be read.
    pub fn tolerance(&self) -> Result<Tolerance, CompareError> {
        let mask = self
            .mask
            .as_ref()
            .map(|mask| PictureFile::read(mask, MOST_PIXELS).map(Into::into))
            .transpose()?;
        Ok(Tolerance {
            mask,
            ..self.limits.clone()
        })
    }

    fn read(
        mut keys: BTreeMap<String, Value>,
        line: usize,
        folder: &Path,
        goldens: &Path,
    ) -> Result<Self, String> {
        // This is how a case takes back one of the defaults.
        keys.retain(|_, value| *value != Value::Boolean(false));
        let mut take = |key: &str| keys.remove(key).map(|value| word(key, &value)).transpose();
        let input = joined(
            folder,
            &take("input")?.ok_or("a case needs an `input`: a model or a scene file")?,
        );
        let name = take("name")?.unwrap_or_else(|| {
            input
                .file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into()
        });
        let golden = match take("golden")? {
            Some(golden) => joined(folder, &golden),
            None if name.split('/').all(is_file_name) => goldens.join(format!("{name}.png")),
            None => {
                return Err(format!(
                    "not every system can name a file {name:?}; give the case a `golden`"
                ));
            }
        };
        let mask = take("mask")?.map(|mask| joined(folder, &mask));
        let limits = Tolerance {
            max_distance: parsed(
                take("max_distance")?,
                "`max_distance` is a whole number from 0 to 255",
            )?
            .unwrap_or(0),
            max_pixels: parsed(
                take("max_pixels")?,
                "`max_pixels` is a whole number, or a share such as \"0.5%\"",
            )?,
            min_psnr: parsed(take("min_psnr")?, "`min_psnr` is a number of decibels")?,
            max_flip: parsed(take("max_flip")?, "`max_flip` is a number from 0 to 1")?,
            mask: None,
        };

        let mut arguments = Vec::new();
        for (key, value) in &keys {
            let option = format!("--{}", key.replace('_', "-"));
            match value {
                Value::Boolean(_) => arguments.push(option),
                Value::Array(items) if items.iter().all(Value::is_str) => {
                    arguments.extend(
                        items
                            .iter()
                            .filter_map(Value::as_str)
                            .map(|item| format!("{option}={item}")),
                    );
                }
                Value::Array(items) => {
                    let numbers = items
                        .iter()
                        .map(|item| word(key, item))
                        .collect::<Result<Vec<_>, _>>()?;
                    arguments.push(format!("{option}={}", numbers.join(",")));
                }
                Value::String(path) if PATH_KEYS.contains(&key.as_str()) => {
                    arguments.push(format!("{option}={}", path.replace('\\', "/")));
                }
                _ => arguments.push(format!("{option}={}", word(key, value)?)),
            }
        }
        Ok(Self {
            name,
            line,
            input,
            golden,
            arguments,
            limits,
            mask,
        })
    }
}

fn is_file_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
        && !name.contains(|it: char| it.is_control() || r#"<>:"\|?*"#.contains(it))
}

fn word(key: &str, value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Integer(number) => Ok(number.to_string()),
        Value::Float(number) => Ok(number.to_string()),
        _ => Err(format!(
            "`{key}` takes text or a number, not this {}",
            value.type_str()
        )),
    }
}

fn parsed<T: std::str::FromStr>(text: Option<String>, rule: &str) -> Result<Option<T>, String> {
    text.map(|text| text.parse().map_err(|_| format!("{rule}, not {text:?}")))
        .transpose()
}
