//! The work on one model: finding which files are up to date, and moving new ones into place.

use super::record::{Entry, Frame, HashedFile};
use super::{Failure, Input, Shard};
use crate::digest::Digest;
use crate::import::{Loaded, Loader, Resolver};
use crate::output::OutputError;
use crate::pipeline::Renderer;
use std::any::Any;
use std::collections::BTreeMap;
use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

/// What became of one model.
#[derive(Clone, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[non_exhaustive]
pub enum Status {
    /// Its files were written.
    Drawn {
        /// Whether the record has warnings about it.
        warned: bool,
    },
    /// Its files were up to date.
    Kept,
    /// It failed, for this reason.
    Failed(String),
}

/// What all the jobs of a run have in common.
pub(super) struct Context<'a> {
    pub folder: &'a Path,
    pub loader: Loader,
    pub options_hash: Digest,
    /// Where files are written before they are moved into place.
    pub scratch: PathBuf,
}

/// Adds an entry to the record.
pub(super) type AddEntry<'a> = &'a (dyn Fn(&Entry) -> Result<(), OutputError> + Sync);

/// Writes one model's files into the batch's folder, and records them.
pub struct Job<'a> {
    context: &'a Context<'a>,
    input: &'a Input,
    /// The frames that this run draws.
    frame_shard: Shard,
    add_entry: AddEntry<'a>,
    /// The fields that all of this model's entries have in common.
    entry: Entry,
    /// The entries of earlier runs that are up to date.
    finished: BTreeMap<Frame, Entry>,
    status: Status,
}

/// The files of one picture or frame, while they are being written.
#[derive(Debug)]
pub struct Files {
    scratch_path: PathBuf,
    /// Each file's temporary path, and the suffix that follows the model's name.
    added: Vec<(PathBuf, String)>,
    frame_suffix: String,
    warnings: Vec<String>,
}

impl Files {
    /// Where to write a file. Its final name is the model's name, the frame's number if any, a dot and `ending`.
    pub fn add(&mut self, ending: &str) -> PathBuf {
        self.add_with_suffix(&format!("{}.{ending}", self.frame_suffix))
    }

    /// Like [`add`](Self::add) without the frame's number, for a file that applies to every frame.
    pub fn add_for_all_frames(&mut self, ending: &str) -> PathBuf {
        self.add_with_suffix(&format!(".{ending}"))
    }

    /// Adds a warning to these files' entry in the record.
    pub fn warn(&mut self, warning: impl ToString) {
        self.warnings.push(warning.to_string());
    }

    fn add_with_suffix(&mut self, suffix: &str) -> PathBuf {
        let suffix = suffix.replace(['/', '\\'], "_");
        let path = self
            .scratch_path
            .with_added_extension(format!("file{suffix}"));
        self.added.push((path.clone(), suffix));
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

/// A path as the record stores it, with forward slashes.
pub(super) fn path_text(path: &Path) -> String {
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

impl Context<'_> {
    /// A path in the scratch folder that belongs to this model alone.
    pub fn scratch_path(&self, input: &Input) -> PathBuf {
        self.scratch
            .join(Digest::of(path_text(&input.name)).to_string())
    }

    /// An entry with only the model's name and the hash of the options.
    pub fn new_entry(&self, input: &Input) -> Entry {
        Entry {
            name: path_text(&input.name),
            options_hash: Some(self.options_hash),
            ..Entry::default()
        }
    }
}

impl<'a> Job<'a> {
    /// Writes the model's files, unless they are up to date. They appear only if `write` succeeds.
    ///
    /// # Errors
    /// If `write` fails, or the files cannot be moved into place.
    pub fn still(
        &mut self,
        write: impl FnOnce(&mut Files) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        if self.needs_drawing(None) {
            self.write_files(None, write)?;
        }
        Ok(())
    }

    /// Like [`still`](Self::still), for each of `count` frames that belongs to this shard and is not up to date.
    ///
    /// # Errors
    /// As for [`still`](Self::still), at the first frame that fails.
    pub fn frames(
        &mut self,
        count: u32,
        mut write: impl FnMut(u32, &mut Files) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        for frame in 0..count {
            if self.needs_drawing(Some([frame, count])) {
                self.write_files(Some([frame, count]), |files| write(frame, files))?;
            }
        }
        Ok(())
    }

    pub(super) fn new(
        context: &'a Context,
        input: &'a Input,
        frame_shard: Shard,
        add_entry: AddEntry<'a>,
    ) -> Self {
        Self {
            context,
            input,
            frame_shard,
            add_entry,
            entry: context.new_entry(input),
            finished: BTreeMap::new(),
            status: Status::Kept,
        }
    }

    /// Loads and draws the model, unless `earlier` shows that it is up to date. An error or a panic is recorded.
    pub(super) fn run(
        mut self,
        earlier: Vec<Entry>,
        renderer: &mut Renderer,
        draw: &impl Fn(Loaded, &mut Renderer, &mut Job) -> Result<(), Failure>,
    ) -> Result<Status, OutputError> {
        let attempt = || match self.load_if_needed(earlier)? {
            Some(loaded) => draw(loaded, renderer, &mut self),
            None => Ok(()),
        };
        let error = match catch_unwind(AssertUnwindSafe(attempt)) {
            Ok(Ok(())) => return Ok(self.status),
            Ok(Err(failure)) => failure.to_string(),
            Err(panic) => {
                *renderer = Renderer::new();
                format!(
                    "{}: drawing it panicked: {}",
                    self.input.path.display(),
                    panic_message(&*panic)
                )
            }
        };
        (self.add_entry)(&Entry {
            error: Some(error.clone()),
            ..self.entry
        })?;
        Ok(Status::Failed(error))
    }

    fn load_if_needed(&mut self, earlier: Vec<Entry>) -> Result<Option<Loaded>, Failure> {
        if let Some(refusal) = &self.input.refusal {
            return Err(refusal.clone().into());
        }
        self.find_finished(earlier)?;
        let is_up_to_date = match self.finished.keys().next() {
            None => false,
            Some(None) => true,
            Some(&Some([_, count])) => {
                (0..count).all(|frame| !self.needs_drawing(Some([frame, count])))
            }
        };
        if is_up_to_date {
            return Ok(None);
        }

        let loaded = self.context.loader.load(&self.input.path)?;
        for (file, &xxh128) in loaded.files.iter().zip(&loaded.digests) {
            self.entry.inputs.push(HashedFile {
                file: path_text(file),
                xxh128,
            });
        }
        for unresolved in &loaded.unresolved {
            self.entry
                .unresolved
                .push([unresolved.reference.clone(), path_text(&unresolved.from)]);
        }
        self.entry.warnings = loaded.warnings.iter().map(ToString::to_string).collect();
        self.finished
            .retain(|_, entry| entry.inputs == self.entry.inputs);
        Ok(Some(loaded))
    }

    fn needs_drawing(&self, frame: Frame) -> bool {
        let index = frame.map_or(0, |[number, _]| number as usize);
        self.frame_shard.has(index) && !self.finished.contains_key(&frame)
    }

    /// Keeps each earlier entry whose options, inputs and outputs are all unchanged.
    fn find_finished(&mut self, earlier: Vec<Entry>) -> Result<(), Failure> {
        let path = path_text(&self.input.path);
        // Frames have the same inputs, so the last answer is reused.
        let mut checked_inputs = Vec::new();
        let mut inputs_unchanged = false;
        for entry in earlier {
            if entry.error.is_some() || entry.inputs.is_empty() {
                continue;
            }
            if entry.inputs[0].file != path {
                self.protect_other_model(&entry)?;
            } else if entry.options_hash == self.entry.options_hash
                && self.needs_drawing(entry.frame)
            {
                if entry.inputs != checked_inputs {
                    checked_inputs.clone_from(&entry.inputs);
                    inputs_unchanged = self.inputs_are_unchanged(&entry);
                }
                if inputs_unchanged && self.outputs_are_unchanged(&entry) {
                    (self.add_entry)(&entry)?;
                    self.finished.insert(entry.frame, entry);
                }
            }
        }
        Ok(())
    }

    /// Fails if `entry`, which has this model's name, records the files of a different model that still exists.
    fn protect_other_model(&self, entry: &Entry) -> Result<(), Failure> {
        let other = &entry.inputs[0];
        if Path::new(&other.file).exists()
            && Digest::of_file(&self.input.path).is_ok_and(|digest| digest != other.xxh128)
            && self.outputs_are_unchanged(entry)
        {
            let message = format!(
                "{}: the files named {} show {}; draw into another folder",
                self.input.path.display(),
                entry.name,
                other.file
            );
            return Err(message.into());
        }
        Ok(())
    }

    fn outputs_are_unchanged(&self, entry: &Entry) -> bool {
        entry
            .outputs
            .iter()
            .all(|output| output.is_unchanged(self.context.folder))
    }

    /// A file that was missing and now exists counts as a change.
    fn inputs_are_unchanged(&self, entry: &Entry) -> bool {
        if !entry
            .inputs
            .iter()
            .all(|input| input.is_unchanged("".as_ref()))
        {
            return false;
        }
        if entry.unresolved.is_empty() {
            return true;
        }
        let Ok(resolver) = self.context.loader.resolver(&self.input.path) else {
            return false;
        };
        let mut found = entry
            .unresolved
            .iter()
            .filter_map(|[reference, from]| resolver.find(reference, from.as_ref()).ok());
        found.all(|found| entry.has_input(&found.path))
    }

    fn write_files(
        &mut self,
        frame: Frame,
        write: impl FnOnce(&mut Files) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        // A killed run's worker takes a moment to exit. The process id keeps its files apart from this run's.
        let process = std::process::id().to_string();
        let mut files = Files {
            scratch_path: self
                .context
                .scratch_path(self.input)
                .with_added_extension(process),
            added: Vec::new(),
            frame_suffix: frame
                .map(|[number, _]| format!("-{number:04}"))
                .unwrap_or_default(),
            warnings: Vec::new(),
        };
        write(&mut files)?;

        let mut entry = Entry {
            frame,
            ..self.entry.clone()
        };
        entry.warnings.extend(files.warnings);
        for (temporary, suffix) in files.added {
            let mut name = self.input.name.clone();
            name.as_mut_os_string().push(suffix);
            let path = self.context.folder.join(&name);
            if path.canonicalize().is_ok_and(|real| entry.has_input(&real)) {
                let message = format!(
                    "{} is one of the model's own files; draw into another folder",
                    path.display()
                );
                return Err(message.into());
            }
            let xxh128 = move_into_place(&temporary, &path).map_err(OutputError::writing(&path))?;
            entry.outputs.push(HashedFile {
                file: path_text(&name),
                xxh128,
            });
        }
        let warned = self.status == Status::Drawn { warned: true } || !entry.warnings.is_empty();
        self.status = Status::Drawn { warned };
        Ok((self.add_entry)(&entry)?)
    }
}

impl Entry {
    fn has_input(&self, path: &Path) -> bool {
        let path = path_text(path);
        self.inputs.iter().any(|input| input.file == path)
    }
}

/// Returns the hash of the file.
fn move_into_place(temporary: &Path, path: &Path) -> std::io::Result<Digest> {
    let digest = Digest::of_file(temporary)?;
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::rename(temporary, path)?;
    Ok(digest)
}

fn panic_message(panic: &(dyn Any + Send)) -> &str {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    formatted
        .or_else(|| panic.downcast_ref::<&str>().copied())
        .unwrap_or("no message")
}
