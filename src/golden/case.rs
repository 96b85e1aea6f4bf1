//! One case of a suite, and the keys that describe it.

use crate::compare::{CompareError, MAX_PIXELS, PictureFile, Tolerance};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use toml::{Table, Value};

/// The options whose value is a path.
const PATH_KEYS: [&str; 2] = ["asset_root", "camera_file"];

/// The options whose values have names.
const TABLE_KEYS: [&str; 2] = ["joints", "package"];

/// One picture of a [`Suite`](super::Suite), with the suite's defaults applied.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Case {
    /// Unique in its suite.
    pub name: String,
    /// The line of the suite's file on which the case starts.
    pub line: usize,
    /// The model or scene file.
    pub input: PathBuf,
    /// Why the input must not be loaded, if it was found in a folder or by a glob.
    pub refusal: Option<String>,
    /// The approved picture.
    pub golden: PathBuf,
    /// A name from `views`: one of the input's cameras, or a side such as `front`.
    pub view: Option<String>,
    /// The keys that say how to draw it, as arguments of `kawara render`: `--size=64x64`, `--shadows`.
    pub arguments: Vec<String>,
    /// The picture that selects the pixels to compare.
    pub mask: Option<PathBuf>,
    /// The tolerance without its mask, which is read only when it is needed.
    limits: Tolerance,
}

/// The keys of a case that have not been read yet.
#[derive(Clone, Default)]
pub(super) struct Keys(BTreeMap<String, Value>);

impl Keys {
    /// These keys, overridden by those of `table`. The value `false` removes a key.
    pub fn with(&self, table: &Table) -> Self {
        let mut keys = self.0.clone();
        keys.extend(
            table
                .iter()
                .map(|(key, value)| (key.replace('-', "_"), value.clone())),
        );
        keys.retain(|_, value| *value != Value::Boolean(false));
        Self(keys)
    }

    pub fn take(&mut self, key: &str) -> Option<Value> {
        self.0.remove(key)
    }

    pub fn take_text(&mut self, key: &str) -> Result<Option<String>, String> {
        self.take(key)
            .map(|value| scalar_text(key, &value))
            .transpose()
    }

    fn take_parsed<T: std::str::FromStr>(
        &mut self,
        key: &str,
        expected: &str,
    ) -> Result<Option<T>, String> {
        let parse = |text: String| {
            text.parse()
                .map_err(|_| format!("`{key}` is {expected}, not {text:?}"))
        };
        self.take_text(key)?.map(parse).transpose()
    }

    fn into_arguments(self) -> Result<Vec<String>, String> {
        let mut arguments = Vec::new();
        for (key, value) in &self.0 {
            let option = format!("--{}", key.replace('_', "-"));
            match value {
                Value::Boolean(_) => arguments.push(option),
                // A list of strings repeats the option.
                Value::Array(items) if key != "joints" && items.iter().all(Value::is_str) => {
                    for item in items.iter().filter_map(Value::as_str) {
                        arguments.push(format!("{option}={item}"));
                    }
                }
                Value::Array(items) => {
                    let numbers: Result<Vec<_>, _> =
                        items.iter().map(|item| scalar_text(key, item)).collect();
                    arguments.push(format!("{option}={}", numbers?.join(",")));
                }
                // A table repeats the option too, as `NAME=VALUE`.
                Value::Table(table) if TABLE_KEYS.contains(&key.as_str()) => {
                    for (name, item) in table {
                        let items = item.as_array().map_or(std::slice::from_ref(item), |it| it);
                        let texts: Result<Vec<_>, _> =
                            items.iter().map(|it| scalar_text(key, it)).collect();
                        arguments.push(format!("{option}={name}={}", texts?.join(",")));
                    }
                }
                Value::String(path) if PATH_KEYS.contains(&key.as_str()) => {
                    arguments.push(format!("{option}={}", path.replace('\\', "/")));
                }
                _ => arguments.push(format!("{option}={}", scalar_text(key, value)?)),
            }
        }
        Ok(arguments)
    }
}

impl Case {
    /// How much the picture may differ from its golden.
    ///
    /// # Errors
    /// If its mask cannot be read.
    pub fn tolerance(&self) -> Result<Tolerance, CompareError> {
        let mut tolerance = self.limits.clone();
        if let Some(mask) = &self.mask {
            tolerance.mask = Some(PictureFile::read(mask, MAX_PIXELS)?.into());
        }
        Ok(tolerance)
    }

    /// A case with the tolerance and the drawing options in `keys`. The caller sets its name, input and golden.
    pub(super) fn from_keys(mut keys: Keys, line: usize, folder: &Path) -> Result<Self, String> {
        let mask = keys.take_text("mask")?.map(|mask| joined(folder, &mask));
        let limits = Tolerance {
            max_distance: keys
                .take_parsed("max_distance", "a whole number from 0 to 255")?
                .unwrap_or(0),
            max_pixels: keys.take_parsed(
                "max_pixels",
                "a whole number, or a percentage such as \"0.5%\"",
            )?,
            min_psnr: keys.take_parsed("min_psnr", "a number of decibels")?,
            max_flip: keys.take_parsed("max_flip", "a number from 0 to 1")?,
            mask: None,
        };
        Ok(Self {
            name: String::new(),
            line,
            input: PathBuf::new(),
            refusal: None,
            golden: PathBuf::new(),
            view: None,
            arguments: keys.into_arguments()?,
            mask,
            limits,
        })
    }
}

/// Resolves a path from a suite. Both kinds of slash are accepted, so that a suite works on every system.
pub(super) fn joined(folder: &Path, path: &str) -> PathBuf {
    folder.join(path.replace('\\', "/")).components().collect()
}

fn scalar_text(key: &str, value: &Value) -> Result<String, String> {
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
