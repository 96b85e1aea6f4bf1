//! Reads a suite of cases from TOML. `docs/reference-images.md` is the reference.
//!
//! One `[[case]]` table gives a [`Case`] for each of its inputs and each of its views.

use super::case::{Case, Keys, joined};
use super::input_pattern::{InputPattern, Match};
use crate::math::Axes;
use crate::output::{SavedView, read_text};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use toml::{Spanned, Table, Value};

/// The newest version of the format. Every later release still reads it.
const VERSION: i64 = 1;
/// The keys that place a camera. A view that is given by name replaces them.
const CAMERA_KEYS: [&str; 8] = [
    "camera",
    "camera_file",
    "eye",
    "target",
    "up",
    "rvec",
    "tvec",
    "intrinsics",
];

/// Why a suite could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {message}", file.display())]
#[non_exhaustive]
pub struct SuiteError {
    /// The suite's file.
    pub file: PathBuf,
    /// The line, and what is wrong there.
    pub message: String,
}

/// Pictures to draw, and the goldens to compare them with.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Suite {
    /// The folder of the suite's file. Paths in the file are relative to it.
    pub folder: PathBuf,
    /// At least one. No two have the same name or golden.
    pub cases: Vec<Case>,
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
    /// Reads a suite's file, and searches the folders and globs that it names.
    ///
    /// # Errors
    /// If it cannot be read, or has a mistake.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, SuiteError> {
        let path = path.as_ref();
        let text = read_text(path).map_err(|error| format!("cannot be read: {error}"));
        text.and_then(|text| Self::parse(&text, path))
            .map_err(|message| SuiteError {
                file: path.into(),
                message,
            })
    }

    fn parse(text: &str, file: &Path) -> Result<Self, String> {
        let newlines: Vec<usize> = text.match_indices('\n').map(|(offset, _)| offset).collect();
        let line_of = |offset| newlines.partition_point(|&newline| newline < offset) + 1;
        let describe = |error: toml::de::Error| {
            let line = line_of(error.span().unwrap_or_default().start);
            let source = text.lines().nth(line - 1).unwrap_or_default();
            format!("line {line}: {} in {source:?}", error.message())
        };
        check_version(&text.parse().map_err(describe)?)?;
        let document: Document = toml::from_str(text).map_err(describe)?;

        let folder = file.parent().unwrap_or(file);
        let mut builder = CaseList {
            suite_file: file.canonicalize().ok(),
            folder,
            goldens: joined(folder, document.goldens.as_deref().unwrap_or("goldens")),
            cases: Vec::new(),
            missing_models: Vec::new(),
        };
        let defaults = Keys::default().with(&document.defaults);
        for table in &document.case {
            let line = line_of(table.span().start);
            let added = builder.add_table(defaults.with(table.get_ref()), line);
            added.map_err(|message| format!("line {line}: {message}"))?;
        }
        Ok(Self {
            folder: folder.into(),
            cases: builder.finish()?,
        })
    }
}

fn check_version(document: &Table) -> Result<(), String> {
    match document.get("version").and_then(Value::as_integer) {
        Some(1..=VERSION) => Ok(()),
        Some(newer @ 1..) => Err(format!(
            "its version is {newer}, and this release reads {VERSION}; update Kawara"
        )),
        _ => Err(format!(
            "a suite starts with the line `version = {VERSION}`, with no quotes around the number"
        )),
    }
}

/// The cases of a suite, while it is being read.
struct CaseList<'a> {
    suite_file: Option<PathBuf>,
    folder: &'a Path,
    goldens: PathBuf,
    cases: Vec<Case>,
    /// Cases for goldens whose model has gone from a folder or a glob.
    missing_models: Vec<Case>,
}

impl CaseList<'_> {
    fn add_table(&mut self, mut keys: Keys, line: usize) -> Result<(), String> {
        let input = keys
            .take_text("input")?
            .ok_or("a case needs an `input`: a model, a scene file, a folder or a glob")?;
        let name = keys.take_text("name")?;
        let golden = keys.take_text("golden")?;
        let views = self.read_views(keys, line)?;
        let pattern = InputPattern::parse(&input, self.folder)?;
        if golden.is_some() && (pattern.is_some() || !views[0].name.is_empty()) {
            return Err(
                "a case with `views`, a folder or a glob has many goldens; remove its `golden`"
                    .into(),
            );
        }

        let Some(pattern) = pattern else {
            let path = joined(self.folder, &input);
            let name = name.unwrap_or_else(|| {
                path.file_stem()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into()
            });
            if golden.is_none() && !is_portable(&name) {
                return Err(format!(
                    "not every system can name a file {name:?}; give the case a `golden`"
                ));
            }
            let model = Match {
                relative: String::new(),
                path,
                refusal: None,
            };
            for view in &views {
                let mut case = self.new_case(&name, &model, view);
                if let Some(golden) = &golden {
                    case.golden = joined(self.folder, golden);
                }
                self.cases.push(case);
            }
            return Ok(());
        };

        if let Some(name) = name.as_ref().filter(|name| !is_portable(name)) {
            return Err(format!("not every system can name a folder {name:?}"));
        }
        let prefix = name.as_ref().unwrap_or(&pattern.prefix);
        let mut models = pattern.matches();
        models.retain(|model| model.path.canonicalize().ok() != self.suite_file);
        if models.is_empty() {
            return Err(format!("no model matches {input:?}"));
        }
        for model in &models {
            for view in &views {
                self.cases.push(self.new_case(prefix, model, view));
            }
        }
        let plain = Case::from_keys(Keys::default(), line, self.folder)?;
        for model in pattern.missing_models(&self.goldens.join(prefix)) {
            self.missing_models
                .push(self.new_case(prefix, &model, &plain));
        }
        Ok(())
    }

    /// One case for each view, with no input yet. Its name is the view's, or empty if the case has no `views`.
    fn read_views(&self, mut keys: Keys, line: usize) -> Result<Vec<Case>, String> {
        const EXPECTED: &str = "`views` is a list such as [\"front\", \"top\", { name = \"close\", eye = [1, 1, 1] }], \
                                or a camera file";
        let views = match keys.take("views") {
            None => return Ok(vec![Case::from_keys(keys, line, self.folder)?]),
            Some(Value::Array(views)) if !views.is_empty() => views,
            Some(Value::String(file)) if file.to_lowercase().ends_with(".json") => {
                self.views_in_camera_file(&file)?
            }
            Some(_) => return Err(EXPECTED.into()),
        };
        let mut without_camera = keys.clone();
        for key in CAMERA_KEYS {
            without_camera.take(key);
        }

        let mut cases = Vec::new();
        for (index, view) in views.into_iter().enumerate() {
            let case = match view {
                Value::String(name) => {
                    let mut case = Case::from_keys(without_camera.clone(), line, self.folder)?;
                    case.name = portable_name(&name);
                    case.view = Some(name);
                    case
                }
                Value::Table(table) => {
                    let places_camera = table.keys().any(|key| {
                        ["camera", "camera_file", "camera-file", "eye", "tvec"].contains(&&**key)
                    });
                    let mut keys = if places_camera {
                        &without_camera
                    } else {
                        &keys
                    }
                    .with(&table);
                    let name = keys.take_text("name")?.unwrap_or_else(|| index.to_string());
                    let mut case = Case::from_keys(keys, line, self.folder)?;
                    case.name = portable_name(&name);
                    case
                }
                _ => return Err(EXPECTED.into()),
            };
            cases.push(case);
        }
        Ok(cases)
    }

    /// A table of keys for each camera in the file.
    fn views_in_camera_file(&self, file: &str) -> Result<Vec<Value>, String> {
        let cameras = SavedView::load(joined(self.folder, file), Axes::default())
            .map_err(|error| error.to_string())?;
        let view = |(index, camera): (usize, SavedView)| {
            let name = if camera.name.is_empty() {
                index.to_string()
            } else {
                camera.name
            };
            let keys = [
                ("name", name.as_str()),
                ("camera", name.as_str()),
                ("camera_file", file),
            ];
            Value::Table(
                keys.into_iter()
                    .map(|(key, value)| (key.into(), value.into()))
                    .collect(),
            )
        };
        Ok(cameras.into_iter().enumerate().map(view).collect())
    }

    fn new_case(&self, prefix: &str, model: &Match, view: &Case) -> Case {
        let parts = [prefix, &model.relative, &view.name];
        let name = parts
            .into_iter()
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join("/");
        let mut case = view.clone();
        case.golden = self.goldens.join(format!("{name}.png"));
        case.name = name;
        case.input.clone_from(&model.path);
        case.refusal.clone_from(&model.refusal);
        case
    }

    /// Checks that names and goldens are unique.
    fn finish(mut self) -> Result<Vec<Case>, String> {
        // Many file systems ignore letter case.
        let golden_key = |case: &Case| ("golden", case.golden.to_string_lossy().to_lowercase());
        let mut first_lines = BTreeMap::new();
        for case in &self.cases {
            for key in [("name", case.name.clone()), golden_key(case)] {
                if let Some(first) = first_lines.insert(key.clone(), case.line) {
                    let (kind, value) = key;
                    let line = case.line;
                    return Err(format!(
                        "lines {first} and {line}: two cases have the {kind} {value:?}; give each its own"
                    ));
                }
            }
        }
        for case in self.missing_models {
            if first_lines.insert(golden_key(&case), case.line).is_none() {
                self.cases.push(case);
            }
        }
        if self.cases.is_empty() {
            return Err("it has no [[case]]".into());
        }
        Ok(self.cases)
    }
}

/// Whether `name` is a relative path that is valid on every system and stays inside its folder.
fn is_portable(name: &str) -> bool {
    name.split('/').all(|part| portable_name(part) == part)
}

/// `name` as a file name that is valid on every system.
fn portable_name(name: &str) -> String {
    if matches!(name, "" | "." | "..") {
        return "_".into();
    }
    name.replace(
        |character: char| character.is_control() || r#"<>:"/\|?*"#.contains(character),
        "_",
    )
}
