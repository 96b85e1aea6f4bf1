//! Finds an OBJ file's material libraries, and the definition that each `usemtl` means.

use super::library::{self, Definition};
use super::map_statement::without_comment;
use super::statements::Name;
use crate::import::context::Context;
use crate::import::exporter::Exporter;
use crate::import::words::{LineAt, LineCounter};
use crate::import::{ImportError, Limit, resolver};
use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

const REMEDY: &str = "plain grey is used";

/// The materials in all of a file's libraries.
pub(super) struct Libraries {
    pub definitions: Vec<Definition>,
    /// Indices into `definitions`, by name and by name in lower case.
    by_name: HashMap<Vec<u8>, usize>,
    by_lower_case_name: HashMap<Vec<u8>, usize>,
    /// Whether every library was found. If not, a missing material needs no second warning.
    is_complete: bool,
}

impl Libraries {
    /// Reads the libraries that the `mtllib` statements in `text` name.
    pub fn read(
        context: &Context,
        text: &[u8],
        statements: &[Name],
        has_usemtl: bool,
    ) -> Result<Self, ImportError> {
        let (paths, is_complete) = library_paths(context, text, statements, has_usemtl)?;
        let exporter = Exporter::of(text);
        let mut definitions = Vec::new();
        for path in &paths {
            if let Some(bytes) = context.tolerate(context.read_path(path), REMEDY)? {
                let count = memchr::memmem::find_iter(&bytes, b"newmtl").count();
                context.spend(Limit::Instances, count)?;
                // Libraries are searched in order. Within one library, the last definition of a name counts.
                let library = library::read(&context.in_file(path), &bytes, exporter);
                definitions.extend(library.into_iter().rev());
            }
        }
        let mut by_name = HashMap::new();
        let mut by_lower_case_name = HashMap::new();
        for (index, definition) in definitions.iter().enumerate() {
            let name = bare_name(&definition.name);
            by_name.entry(name.to_vec()).or_insert(index);
            by_lower_case_name
                .entry(name.to_ascii_lowercase())
                .or_insert(index);
        }
        Ok(Self {
            definitions,
            by_name,
            by_lower_case_name,
            is_complete,
        })
    }

    /// The index of the definition for each group's `usemtl`, if it has one.
    pub fn assign(
        &self,
        context: &Context,
        text: &[u8],
        used: &[Option<Name>],
    ) -> Vec<Option<usize>> {
        let names: HashSet<_> = used.iter().map(|it| it.map(|it| it.name)).collect();
        // If the model needs one material and the libraries define one, that one is meant.
        let only = (names.len() == 1 && self.by_name.len() == 1).then_some(0);
        let assign = |usemtl: &Option<Name>| {
            let Some(Name { name, start }) = *usemtl else {
                if only.is_some() {
                    context.warn(
                        "",
                        "there is no usemtl; the library's only material is used",
                    );
                } else if names.len() == 1 && !self.definitions.is_empty() {
                    let problem = "there is no usemtl to choose among the library's materials";
                    context.warn("", format_args!("{problem}; {REMEDY}"));
                }
                return only;
            };
            let bare = bare_name(name);
            let in_any_case = || self.by_lower_case_name.get(&bare.to_ascii_lowercase());
            if let Some(&index) = self.by_name.get(bare).or_else(in_any_case) {
                return Some(index);
            }
            // Blender writes "(null)" or "None" for no material.
            if !self.is_complete || matches!(name, b"(null)" | b"None") {
                return None;
            }
            let name = String::from_utf8_lossy(name);
            let remedy = only.map_or(REMEDY, |_| "the library's only material is used");
            context.warn(
                LineAt(text, start),
                format_args!("the material \"{name}\" is not defined; {remedy}"),
            );
            only
        };
        used.iter().map(assign).collect()
    }
}

/// A material's name without a comment or quotes.
fn bare_name(name: &[u8]) -> &[u8] {
    match without_comment(name) {
        [b'"', inner @ .., b'"'] => inner,
        name => name,
    }
}

/// Returns the distinct libraries, and whether all were found.
fn library_paths(
    context: &Context,
    text: &[u8],
    statements: &[Name],
    has_usemtl: bool,
) -> Result<(Vec<PathBuf>, bool), ImportError> {
    let exists = |reference: &str| context.resolver.find(reference, context.file).is_ok();
    let mut paths = Vec::new();
    let mut all_found = true;
    let mut seen = HashSet::new();
    let mut line_counter = LineCounter::new(text);
    for statement in statements {
        if statement.name.is_empty() || !seen.insert(statement.name) {
            continue;
        }
        let number = line_counter.number_at(statement.start);
        // The specification has a list of names here, but one name with spaces is more common.
        let line = resolver::reference(without_comment(statement.name));
        let is_list = !exists(&line) && line.split_whitespace().all(|name| name.contains('.'));
        let references = if is_list {
            line.split_whitespace().collect()
        } else {
            vec![&*line]
        };
        for reference in references {
            let found = context.find(format_args!("line {number}"), reference);
            let found = context.tolerate(found, "it is left out")?;
            all_found &= found.is_some();
            paths.extend(found);
        }
    }
    // People rename a model and its library together, and `mtllib` keeps the old name.
    let own_name = context.file.with_extension("mtl");
    let own_name = resolver::reference(own_name.file_name().unwrap_or_default().as_encoded_bytes());
    if (has_usemtl || !statements.is_empty()) && paths.is_empty() && exists(&own_name) {
        context.warn(
            "",
            format_args!("no material library is named and found; \"{own_name}\" is used"),
        );
        return Ok((vec![context.find("", &own_name)?], true));
    }
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(path.clone()));
    Ok((paths, all_found))
}
