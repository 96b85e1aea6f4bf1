//! The work on one model: finding what is done already, and putting new files in place.

use super::record::{Entry, Record, Stamped};
use super::{Failure, Input, Shard};
use crate::digest::Digest;
use crate::import::{FolderResolver, Loaded, Loader, Resolver};
use crate::output::OutputError;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// What all the jobs of a run share.
pub(super) struct Run<'a> {
    pub folder: &'a Path,
    pub loader: Loader,
    pub record: Record,
    pub recipe: Digest,
    /// Where files are written before they are moved into place.
    pub scratch: PathBuf,
    /// Which frames of each model are drawn here.
    pub frames: Shard,
}

/// One model's way into the batch's folder.
pub struct Job<'a> {
    run: &'a Run<'a>,
    input: &'a Input,
    /// What every line of this model has in common.
    pub(super) entry: Entry,
    /// What earlier runs drew, and is still right.
    finished: BTreeMap<Option<[u32; 2]>, Entry>,
    pub(super) drawn: bool,
    pub(super) warned: bool,
}

/// The files of one picture or frame, while they are being written.
#[derive(Debug)]
pub struct Files {
    scratch: PathBuf,
    /// Each one's temporary path, and the end of its name.
    added: Vec<(PathBuf, String)>,
    number: String,
    warnings: Vec<String>,
}

impl Files {
    /// Where to write the file whose name is the model's, the frame's number if it has one, a dot and `ending`.
    pub fn add(&mut self, ending: &str) -> PathBuf {
        self.named(&format!("{}.{ending}", self.number))
    }

    /// The same without the number, for a file that serves every frame.
    pub fn add_for_all_frames(&mut self, ending: &str) -> PathBuf {
        self.named(&format!(".{ending}"))
    }

    /// Adds a warning to these files' line of the record.
    pub fn warn(&mut self, warning: impl ToString) {
        self.warnings.push(warning.to_string());
    }

    fn named(&mut self, end: &str) -> PathBuf {
        let end = end.replace(['/', '\\'], "_");
        let path = self.scratch.with_added_extension(format!("file{end}"));
        self.added.push((path.clone(), end));
        path
    }
}

impl std::fmt::Debug for Job<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter
            .debug_struct("Job")
            .field("input", &self.input)
            .finish_non_exhaustive()
    }
}

fn text(path: &Path) -> String {
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

impl Run<'_> {
    /// A file that exists while the model is being worked on. If it is there at the start, a run died at that time.
    pub fn marker(&self, input: &Input) -> PathBuf {
        self.scratch.join(Digest::of(text(&input.name)).to_string())
    }
}

impl<'a> Job<'a> {
    /// Writes the model's files, unless they are there already. They appear only if `write` succeeds.
    ///
    /// # Errors
    /// If it does not, or they cannot be moved into place.
    pub fn still(
        &mut self,
        write: impl FnOnce(&mut Files) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        if self.is_wanted(None) {
            self.produce(None, write)
        } else {
            Ok(())
        }
    }

    /// The same for each of `count` frames that falls to this shard and is not there already.
    ///
    /// # Errors
    /// As for [`still`](Self::still), at the first frame that fails.
    pub fn frames(
        &mut self,
        count: u32,
        mut write: impl FnMut(u32, &mut Files) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        for frame in 0..count {
            if self.is_wanted(Some([frame, count])) {
                self.produce(Some([frame, count]), |files| write(frame, files))?;
            }
        }
        Ok(())
    }

    pub(super) fn new(run: &'a Run, input: &'a Input) -> Self {
        let entry = Entry {
            name: text(&input.name),
            recipe: Some(run.recipe),
            ..Entry::default()
        };
        Self {
            run,
            input,
            entry,
            finished: BTreeMap::new(),
            drawn: false,
            warned: false,
        }
    }

    /// Loads the model, unless all its files are there already.
    pub(super) fn start(&mut self) -> Result<Option<Loaded>, Failure> {
        self.find_finished()?;
        let all_there = self
            .finished
            .keys()
            .next()
            .is_some_and(|frame| match *frame {
                None => true,
                Some([_, count]) => (0..count).all(|frame| !self.is_wanted(Some([frame, count]))),
            });
        if all_there {
            return Ok(None);
        }
        let loaded = self.run.loader.load(&self.input.path)?;
        let stamped = |(file, &xxh128): (&PathBuf, _)| Stamped {
            file: text(file),
            xxh128,
        };
        self.entry.inputs = loaded
            .files
            .iter()
            .zip(&loaded.digests)
            .map(stamped)
            .collect();
        self.entry.unresolved = loaded
            .unresolved
            .iter()
            .map(|it| [it.reference.clone(), text(&it.from)])
            .collect();
        self.entry.warnings = loaded.warnings.iter().map(ToString::to_string).collect();
        self.finished
            .retain(|_, entry| entry.inputs == self.entry.inputs);
        Ok(Some(loaded))
    }

    fn is_wanted(&self, frame: Option<[u32; 2]>) -> bool {
        self.run
            .frames
            .has(frame.map_or(0, |[frame, _]| frame as usize))
            && !self.finished.contains_key(&frame)
    }

    /// Believes a line of the record only if its inputs and its outputs still have the contents that it gives.
    fn find_finished(&mut self) -> Result<(), Failure> {
        let (folder, path) = (self.run.folder, text(&self.input.path));
        let mut checked: Option<(Vec<Stamped>, bool)> = None;
        for entry in self.run.record.earlier(&self.entry.name) {
            let Some(model) = entry.inputs.first().filter(|_| entry.error.is_none()) else {
                continue;
            };
            let outputs_intact = || entry.outputs.iter().all(|output| output.is_intact(folder));
            if model.file != path {
                let is_other = |digest| digest != model.xxh128 && Path::new(&model.file).exists();
                if Digest::of_file(&self.input.path).is_ok_and(is_other) && outputs_intact() {
                    let (name, other) = (&entry.name, &model.file);
                    return Err(format!(
                        "{path}: the files named {name} show {other}; draw into another folder"
                    )
                    .into());
                }
            } else if entry.recipe == self.entry.recipe && self.is_wanted(entry.frame) {
                let known = checked.take().filter(|(inputs, _)| *inputs == entry.inputs);
                let known =
                    checked
                        .insert(known.unwrap_or_else(|| {
                            (entry.inputs.clone(), self.reads_the_same(&entry))
                        }));
                if known.1 && outputs_intact() {
                    self.run.record.add(&entry)?;
                    self.finished.insert(entry.frame, entry);
                }
            }
        }
        Ok(())
    }

    fn reads_the_same(&self, entry: &Entry) -> bool {
        let has_turned_up = |resolver: FolderResolver| {
            let mut found = entry
                .unresolved
                .iter()
                .filter_map(|[reference, from]| resolver.find(reference, from.as_ref()).ok());
            found.any(|found| {
                entry
                    .inputs
                    .iter()
                    .all(|input| input.file != text(&found.path))
            })
        };
        let resolver = || self.run.loader.resolver(&self.input.path);
        entry
            .inputs
            .iter()
            .all(|input| input.is_intact("".as_ref()))
            && (entry.unresolved.is_empty()
                || resolver().is_ok_and(|resolver| !has_turned_up(resolver)))
    }

    fn produce(
        &mut self,
        frame: Option<[u32; 2]>,
        write: impl FnOnce(&mut Files) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let number = frame
            .map(|[frame, _]| format!("-{frame:04}"))
            .unwrap_or_default();
        let mut files = Files {
            scratch: self.run.marker(self.input),
            added: Vec::new(),
            number,
            warnings: Vec::new(),
        };
        write(&mut files)?;
        let mut entry = Entry {
            frame,
            ..self.entry.clone()
        };
        entry.warnings.extend(files.warnings);
        for (written, end) in files.added {
            let mut name = self.input.name.clone();
            name.as_mut_os_string().push(end);
            let path = self.run.folder.join(&name);
            if path
                .canonicalize()
                .is_ok_and(|path| entry.inputs.iter().any(|input| input.file == text(&path)))
            {
                return Err(format!(
                    "{} is one of the model's own files; draw into another folder",
                    path.display()
                )
                .into());
            }
            let place = || {
                let xxh128 = Digest::of_file(&written)?;
                path.parent().map_or(Ok(()), fs::create_dir_all)?;
                fs::rename(&written, &path).map(|()| Stamped {
                    file: text(&name),
                    xxh128,
                })
            };
            entry
                .outputs
                .push(place().map_err(OutputError::writing(&path))?);
        }
        self.drawn = true;
        self.warned |= !entry.warnings.is_empty();
        Ok(self.run.record.add(&entry)?)
    }
}
