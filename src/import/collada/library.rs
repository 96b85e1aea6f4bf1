//! The parsed XML files of one model, with an index of their elements by id and by name.

use super::document::Element;
use crate::import::Limit;
use crate::import::context::Context;
use crate::import::messages::Result;
use crate::import::xml;
use crate::large_array::LargeArray;
use hashbrown::{HashMap, HashSet};
use roxmltree::{Document, Node, NodeId};
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use typed_arena::Arena;

/// The elements that a URL can refer to.
const REFERENCED_TAGS: &[&str] = &[
    "IDREF_array",
    "Name_array",
    "SIDREF_array",
    "float_array",
    "int_array",
    "animation",
    "camera",
    "controller",
    "effect",
    "geometry",
    "image",
    "light",
    "material",
    "node",
    "sampler",
    "source",
    "vertices",
    "visual_scene",
];

/// Line counts are stored for blocks of this many bytes, so that finding a line number is fast.
const LINE_BLOCK: usize = 4096;

/// The file that was opened, followed by all files that it refers to.
pub(super) struct Library<'a> {
    pub context: Context<'a>,
    pub files: Vec<File<'a>>,
}

pub(super) struct File<'a> {
    pub path: PathBuf,
    pub xml: Document<'a>,
    /// One for each of [`REFERENCED_TAGS`]. Exporters give an image, an effect and a material the same id, so each tag has its own index.
    kinds: Vec<TagIndex>,
    /// The elements that refer to another file, each with the reference.
    external_references: Vec<(NodeId, String)>,
    /// The other files, by the reference that this file uses.
    pub links: HashMap<String, usize>,
    lines_before_block: OnceLock<Vec<usize>>,
    /// Each warning, with the earliest element that caused it. That does not depend on thread timing.
    pub repairs: Mutex<HashMap<String, NodeId>>,
    /// For each XML node, whether it has been read.
    pub read_before: Vec<AtomicBool>,
}

/// All elements with one tag. Most kinds are never looked up, so an index is built when it is first needed.
#[derive(Default)]
struct TagIndex {
    elements: Vec<NodeId>,
    by_id: OnceLock<HashMap<String, NodeId>>,
    by_name: OnceLock<HashMap<String, NodeId>>,
}

impl<'a> Library<'a> {
    pub fn open(
        context: &Context<'a>,
        bytes: &'a [u8],
        texts: &'a Arena<LargeArray<u8>>,
    ) -> Result<Self> {
        let mut library = Self {
            context: *context,
            files: vec![File::parse(context, bytes, texts)?],
        };
        let mut by_path: HashMap<_, _> = HashMap::from([(context.file.to_owned(), Some(0))]);
        let mut next = 0;
        while next < library.files.len() {
            let from = library.files[next].path.clone();
            let references = library.references(next);
            let context = context.in_file(&from);
            for (reference, place) in references {
                const REMEDY: &str = "its contents are left out";
                let Some(path) = context.tolerate(context.find(place, &reference), REMEDY)? else {
                    continue;
                };
                if !by_path.contains_key(&path) {
                    let parse =
                        |bytes| File::parse(&context.in_file(&path), texts.alloc(bytes), texts);
                    let file =
                        context.tolerate(context.read_path(&path).and_then(parse), REMEDY)?;
                    by_path.insert(path.clone(), file.is_some().then_some(library.files.len()));
                    library.files.extend(file);
                }
                if let Some(file) = by_path[&path] {
                    library.files[next].links.insert(reference, file);
                }
            }
            next += 1;
        }
        Ok(library)
    }

    /// The `<COLLADA>` element of the file that was opened.
    pub fn root(&'a self) -> Element<'a> {
        self.root_of(0)
    }

    pub fn root_of(&'a self, file: usize) -> Element<'a> {
        Element::root_of(self, file)
    }

    /// The references from one file to others, each with the place where it first appears.
    fn references(&self, file: usize) -> Vec<(String, String)> {
        let mut seen = HashSet::new();
        let first_uses = self.files[file]
            .external_references
            .iter()
            .filter(|(_, other)| seen.insert(other));
        first_uses
            .filter_map(|(id, other)| {
                Some((
                    other.clone(),
                    self.root_of(file).by_node_id(*id)?.to_string(),
                ))
            })
            .collect()
    }

    /// Reports the warnings, in the order of the file.
    pub fn report_repairs(&self) {
        for (index, file) in self.files.iter().enumerate() {
            let mut repairs: Vec<_> = lock(&file.repairs)
                .drain()
                .map(|(message, id)| (id.get(), message))
                .collect();
            repairs.sort();
            for (id, message) in repairs {
                if let Some(element) = self.root_of(index).by_node_id(NodeId::new(id)) {
                    element.context().warn(element, message);
                }
            }
        }
    }
}

impl<'a> File<'a> {
    fn parse(context: &Context, bytes: &'a [u8], texts: &'a Arena<LargeArray<u8>>) -> Result<Self> {
        let dialect = xml::Dialect {
            name: "COLLADA",
            root: "COLLADA",
        };
        let xml = xml::parse(context, bytes, texts, dialect)?;
        let mut kinds: Vec<_> = REFERENCED_TAGS
            .iter()
            .map(|_| TagIndex::default())
            .collect();
        let mut external_references = Vec::new();
        // The end offset of each element that encloses the current one.
        let mut ancestor_ends = Vec::new();
        for node in xml.descendants().filter(Node::is_element) {
            while ancestor_ends
                .last()
                .is_some_and(|&end| end <= node.range().start)
            {
                ancestor_ends.pop();
            }
            ancestor_ends.push(node.range().end);
            context.check(Limit::Nesting, ancestor_ends.len())?;

            let tag = node.tag_name().name();
            if let Some(kind) = kind_of(tag) {
                kinds[kind].elements.push(node.id());
            }
            let url = match tag {
                "instance_material" => node.attribute("target"),
                "skin" | "morph" => node.attribute("source"),
                _ => tag
                    .strip_prefix("instance_")
                    .and_then(kind_of)
                    .and_then(|_| node.attribute("url")),
            };
            if let Some((other, _)) = url
                .and_then(|url| url.trim().split_once('#'))
                .filter(|(it, _)| !it.is_empty())
            {
                external_references.push((node.id(), other.to_owned()));
            }
        }
        let read_before = (0..xml.descendants().len())
            .map(|_| AtomicBool::new(false))
            .collect();

        Ok(Self {
            path: context.file.into(),
            xml,
            kinds,
            external_references,
            links: HashMap::new(),
            lines_before_block: OnceLock::new(),
            repairs: Mutex::default(),
            read_before,
        })
    }

    /// The first element with this tag whose id, or name, is `value`. An element with children takes precedence over an empty one.
    pub fn find(&self, tag: &str, attribute: &str, value: &str) -> Option<NodeId> {
        let kind = &self.kinds[kind_of(tag)?];
        let index = if attribute == "id" {
            &kind.by_id
        } else {
            &kind.by_name
        };
        let index = index.get_or_init(|| {
            let backwards = kind
                .elements
                .iter()
                .rev()
                .filter_map(|&id| self.xml.get_node(id));
            let (full, empty): (Vec<_>, Vec<_>) = backwards.partition(Node::has_children);
            let entry =
                |node: Node| Some((node.attribute(attribute)?.trim().to_owned(), node.id()));
            empty.into_iter().chain(full).filter_map(entry).collect()
        });
        index.get(value).copied()
    }

    pub fn line_of(&self, offset: usize) -> usize {
        let text = self.xml.input_text().as_bytes();
        let count = |text: &[u8]| memchr::memchr_iter(b'\n', text).count();
        let lines_before_block = self.lines_before_block.get_or_init(|| {
            let blocks = text.chunks(LINE_BLOCK).map(count);
            blocks
                .scan(0, |lines, more| {
                    Some(std::mem::replace(lines, *lines + more))
                })
                .collect()
        });
        1 + lines_before_block[offset / LINE_BLOCK]
            + count(&text[offset - offset % LINE_BLOCK..offset])
    }
}

fn kind_of(tag: &str) -> Option<usize> {
    REFERENCED_TAGS.iter().position(|&linked| linked == tag)
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
