//! Elements, the links between them, and their places in their files.

use super::xml;
use crate::bulk::Bulk;
use crate::import::context::Context;
use crate::import::messages::Result;
use crate::import::{ImportError, Limit};
use hashbrown::{HashMap, HashSet};
use percent_encoding::percent_decode_str;
use roxmltree::{Document, Node, NodeId};
use std::borrow::Cow;
use std::fmt::{self, Display};
use std::hash::{Hash, Hasher};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use typed_arena::Arena;

/// The elements that a URL can name.
const LINKED: &[&str] = &[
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

/// Lines are counted ahead for blocks of this many bytes, so that naming a place is cheap.
const LINE_BLOCK: usize = 4096;

/// The file that was opened, and then all that it refers to.
pub(super) struct Library<'a> {
    context: Context<'a>,
    files: Vec<File<'a>>,
}

struct File<'a> {
    path: PathBuf,
    xml: Document<'a>,
    /// One for each of [`LINKED`]. Exporters give an image, an effect and a material one id, so kinds are kept apart.
    kinds: Vec<Kind>,
    /// The elements that name another file, with that name.
    outward: Vec<(NodeId, String)>,
    /// The other files, by the name that this one has for them.
    links: HashMap<String, usize>,
    lines_before_block: OnceLock<Vec<usize>>,
    /// Each message with the first element that it is about, whichever thread got there first.
    repairs: Mutex<HashMap<String, NodeId>>,
    /// One for each XML node.
    read_before: Vec<AtomicBool>,
}

/// All elements with one tag. Most kinds are never looked up, so an index is made when it is first needed.
#[derive(Default)]
struct Kind {
    elements: Vec<NodeId>,
    by_id: OnceLock<HashMap<String, NodeId>>,
    by_name: OnceLock<HashMap<String, NodeId>>,
}

impl<'a> Library<'a> {
    pub fn open(
        context: &Context<'a>,
        bytes: &'a [u8],
        texts: &'a Arena<Bulk<u8>>,
    ) -> Result<Self> {
        let mut library = Self {
            context: *context,
            files: vec![File::parse(context, bytes, texts)?],
        };
        let mut by_path: HashMap<_, _> = HashMap::from([(context.file.to_owned(), Some(0))]);
        let mut next = 0;
        while next < library.files.len() {
            let (from, references) = (library.files[next].path.clone(), library.references(next));
            let context = context.in_file(&from);
            for (reference, place) in references {
                const REMEDY: &str = "what it holds is left out";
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
                library.files[next]
                    .links
                    .extend(by_path[&path].map(|file| (reference, file)));
            }
            next += 1;
        }
        Ok(library)
    }

    /// The `<COLLADA>` element of the file that was opened.
    pub fn root(&'a self) -> Element<'a> {
        self.root_of(0)
    }

    fn root_of(&'a self, file: usize) -> Element<'a> {
        Element {
            library: self,
            file,
            node: self.files[file].xml.root_element(),
        }
    }

    /// The other files that one names, each with the first place that does.
    fn references(&self, file: usize) -> Vec<(String, String)> {
        let mut seen = HashSet::new();
        let firsts = self.files[file]
            .outward
            .iter()
            .filter(|(_, other)| seen.insert(other));
        firsts
            .filter_map(|(id, other)| {
                Some((
                    other.clone(),
                    self.root_of(file).by_node_id(*id)?.to_string(),
                ))
            })
            .collect()
    }

    /// Hands the warnings on, in the order of the file.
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
    fn parse(context: &Context, bytes: &'a [u8], texts: &'a Arena<Bulk<u8>>) -> Result<Self> {
        let xml = xml::parse(context, bytes, texts)?;
        let root = xml.root_element().tag_name().name();
        if root != "COLLADA" {
            return Err(context.invalid(
                "",
                format_args!("this is not COLLADA: its root element is <{root}>"),
            ));
        }
        let mut kinds: Vec<_> = LINKED.iter().map(|_| Kind::default()).collect();
        let mut outward = Vec::new();
        let mut open_until = Vec::new();
        for node in xml.descendants().filter(Node::is_element) {
            while open_until
                .pop_if(|end| *end <= node.range().start)
                .is_some()
            {}
            open_until.push(node.range().end);
            context.check(Limit::Nesting, open_until.len())?;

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
                outward.push((node.id(), other.to_owned()));
            }
        }
        let read_before = (0..xml.descendants().len())
            .map(|_| AtomicBool::new(false))
            .collect();
        let (links, lines_before_block, repairs) = Default::default();
        Ok(Self {
            path: context.file.into(),
            xml,
            kinds,
            outward,
            links,
            lines_before_block,
            repairs,
            read_before,
        })
    }

    /// The first element with this tag whose id, or name, is `value`. An empty one gives way to a later one.
    fn find(&self, tag: &str, attribute: &str, value: &str) -> Option<NodeId> {
        let kind = &self.kinds[kind_of(tag)?];
        let index = if attribute == "id" {
            &kind.by_id
        } else {
            &kind.by_name
        }
        .get_or_init(|| {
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

    fn line_of(&self, at: usize) -> usize {
        let (text, count) = (self.xml.input_text().as_bytes(), |text: &[u8]| {
            memchr::memchr_iter(b'\n', text).count()
        });
        let lines_before_block = self.lines_before_block.get_or_init(|| {
            let blocks = text.chunks(LINE_BLOCK).map(count);
            blocks
                .scan(0, |lines, more| {
                    Some(std::mem::replace(lines, *lines + more))
                })
                .collect()
        });
        1 + lines_before_block[at / LINE_BLOCK] + count(&text[at - at % LINE_BLOCK..at])
    }
}

fn kind_of(tag: &str) -> Option<usize> {
    LINKED.iter().position(|&linked| linked == tag)
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An XML element. It displays as its place in its file.
#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    library: &'a Library<'a>,
    file: usize,
    node: Node<'a, 'a>,
}

impl<'a> Element<'a> {
    pub fn tag(self) -> &'a str {
        self.node.tag_name().name()
    }

    /// An attribute that is not blank.
    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.node
            .attribute(name)
            .map(str::trim_ascii)
            .filter(|value| !value.is_empty())
    }

    /// What people know it by.
    pub fn label(self) -> &'a str {
        ["name", "id", "sid"]
            .into_iter()
            .find_map(|name| self.attribute(name))
            .unwrap_or_default()
    }

    /// The text directly inside it, trimmed. Comments may interrupt it.
    pub fn text(self) -> Cow<'a, str> {
        let mut pieces = self
            .node
            .children()
            .filter(Node::is_text)
            .filter_map(|piece| piece.text());
        match (pieces.next().unwrap_or_default(), pieces.next()) {
            (only, None) => only.trim().into(),
            (first, Some(second)) => [first, second]
                .into_iter()
                .chain(pieces)
                .collect::<String>()
                .trim()
                .to_owned()
                .into(),
        }
    }

    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        self.node
            .children()
            .filter(Node::is_element)
            .map(move |node| Self { node, ..self })
    }

    pub fn children_named(self, tag: &str) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(move |child| child.tag() == tag)
    }

    /// The elements with one tag in all of a file's libraries of one kind.
    pub fn in_libraries(self, library: &str, tag: &str) -> impl Iterator<Item = Self> {
        self.children_named(library)
            .flat_map(move |library| library.children_named(tag))
    }

    pub fn child(self, tag: &str) -> Option<Self> {
        self.children_named(tag).next()
    }

    /// Itself, and then all inside it.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        self.node
            .descendants()
            .filter(Node::is_element)
            .map(move |node| Self { node, ..self })
    }

    pub fn descendant(self, tag: &str) -> Option<Self> {
        self.descendants().find(|element| element.tag() == tag)
    }

    pub fn parent(self) -> Option<Self> {
        self.node.parent_element().map(|node| Self { node, ..self })
    }

    /// The `<COLLADA>` element of its file.
    pub fn root(self) -> Self {
        self.library.root_of(self.file)
    }

    /// The element of one of these kinds that a URL in this element's file means. A bare id or a name will do too.
    pub fn lookup(self, url: &str, tags: &[&str]) -> Option<Self> {
        // 3ds Max's names, such as "Map #1", end up in ids.
        let is_own_id = || {
            tags.iter()
                .any(|tag| self.library.files[self.file].find(tag, "id", url).is_some())
        };
        let (other, id) = url
            .split_once('#')
            .filter(|(other, _)| other.is_empty() || !is_own_id())
            .unwrap_or(("", url));
        let file = if other.is_empty() {
            self.file
        } else {
            *self.library.files[self.file].links.get(other)?
        };
        let find = |attribute, value: &str| {
            tags.iter()
                .find_map(|tag| self.library.files[file].find(tag, attribute, value))
        };
        let found =
            find("id", id).or_else(|| find("id", &percent_decode_str(id).decode_utf8_lossy()));
        self.library
            .root_of(file)
            .by_node_id(found.or_else(|| find("name", id))?)
    }

    /// What the URL in an attribute means. If there is no such thing, this warns, ending with `remedy`.
    pub fn follow(self, attribute: &str, tags: &[&str], remedy: &str) -> Option<Self> {
        let url = self.attribute(attribute).unwrap_or_default();
        let found = self.lookup(url, tags);
        if found.is_none() {
            self.warn(format_args!("there is no {} \"{url}\"; {remedy}", tags[0]));
        }
        found
    }

    /// Call this before reading an element that many others may share. Reading it again counts as
    /// unpacking it, so that a small file cannot ask for endless work.
    pub fn charge_for_reading(self) -> Result<()> {
        let is_again = self.library.files[self.file].read_before[self.node.id().get_usize()]
            .swap(true, Ordering::Relaxed);
        if is_again {
            self.context()
                .spend(Limit::UnpackedSize, self.node.range().len())
        } else {
            Ok(())
        }
    }

    /// Reports a repair. It may be called from any thread.
    pub fn warn(self, message: impl Display) {
        let (message, id) = (message.to_string(), self.node.id());
        let mut repairs = lock(&self.library.files[self.file].repairs);
        let first = repairs.entry(message).or_insert(id);
        if id.get() < first.get() {
            *first = id;
        }
    }

    pub fn invalid(self, message: impl Display) -> ImportError {
        self.context().invalid(self, message)
    }

    pub fn context(self) -> Context<'a> {
        self.library
            .context
            .in_file(&self.library.files[self.file].path)
    }

    fn by_node_id(self, id: NodeId) -> Option<Self> {
        Some(Self {
            node: self.node.document().get_node(id)?,
            ..self
        })
    }
}

impl Display for Element<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "line {}",
            self.library.files[self.file].line_of(self.node.range().start)
        )?;
        let mut lineage = std::iter::successors(Some(*self), |element| element.parent());
        match lineage.find_map(|element| Some((element.tag(), element.attribute("id")?))) {
            Some((tag, id)) => write!(f, ", {tag} \"{id:.80}\""),
            None => Ok(()),
        }
    }
}

impl PartialEq for Element<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.file, self.node.id()) == (other.file, other.node.id())
    }
}

impl Eq for Element<'_> {}

impl Hash for Element<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.file, self.node.id()).hash(state);
    }
}
