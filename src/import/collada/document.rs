//! XML elements, with the references between them and their locations for messages.

use super::library::{File, Library, lock};
use crate::import::context::Context;
use crate::import::messages::Result;
use crate::import::{ImportError, Limit};
use percent_encoding::percent_decode_str;
use roxmltree::{Node, NodeId};
use std::borrow::Cow;
use std::fmt::{self, Display};
use std::hash::{Hash, Hasher};
use std::sync::atomic::Ordering;

/// An XML element. It displays as its place in its file.
#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    library: &'a Library<'a>,
    file: usize,
    node: Node<'a, 'a>,
}

impl<'a> Element<'a> {
    /// The `<COLLADA>` element of one of a library's files.
    pub fn root_of(library: &'a Library<'a>, file: usize) -> Self {
        let node = library.files[file].xml.root_element();
        Self {
            library,
            file,
            node,
        }
    }

    fn source_file(self) -> &'a File<'a> {
        &self.library.files[self.file]
    }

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

    /// Its name, or else its id or sid.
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

    /// Itself and its descendants, in document order.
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

    /// Itself, its parent, and so on up to the root.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |element| element.parent())
    }

    /// The `<COLLADA>` element of its file.
    pub fn root(self) -> Self {
        self.library.root_of(self.file)
    }

    /// Resolves a URL in this element's file to an element with one of these tags. A bare id or a name also works.
    pub fn lookup(self, url: &str, tags: &[&str]) -> Option<Self> {
        // 3ds Max's names, such as "Map #1", appear in ids.
        let is_own_id = || {
            tags.iter()
                .any(|tag| self.source_file().find(tag, "id", url).is_some())
        };
        let (other, id) = url
            .split_once('#')
            .filter(|(other, _)| other.is_empty() || !is_own_id())
            .unwrap_or(("", url));
        let file = if other.is_empty() {
            self.file
        } else {
            *self.source_file().links.get(other)?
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

    /// Resolves the URL in an attribute. If that fails, it gives a warning that ends with `remedy`.
    pub fn follow(self, attribute: &str, tags: &[&str], remedy: &str) -> Option<Self> {
        let url = self.attribute(attribute).unwrap_or_default();
        let found = self.lookup(url, tags);
        if found.is_none() {
            self.warn(format_args!("there is no {} \"{url}\"; {remedy}", tags[0]));
        }
        found
    }

    /// Call this before reading an element that many others may share. Each repeated read counts towards
    /// [`Limit::UnpackedSize`], so that a small file cannot cause unbounded work.
    pub fn charge_for_reading(self) -> Result<()> {
        let was_read = self.source_file().read_before[self.node.id().get_usize()]
            .swap(true, Ordering::Relaxed);
        if was_read {
            self.context()
                .spend(Limit::UnpackedSize, self.node.range().len())
        } else {
            Ok(())
        }
    }

    /// Whether [`charge_for_reading`](Self::charge_for_reading) has been called, which shows that the scene uses it.
    pub fn was_read(self) -> bool {
        self.source_file().read_before[self.node.id().get_usize()].load(Ordering::Relaxed)
    }

    /// Reports a repair. It may be called from any thread.
    pub fn warn(self, message: impl Display) {
        let id = self.node.id();
        let mut repairs = lock(&self.source_file().repairs);
        let first = repairs.entry(message.to_string()).or_insert(id);
        if id.get() < first.get() {
            *first = id;
        }
    }

    pub fn invalid(self, message: impl Display) -> ImportError {
        self.context().invalid(self, message)
    }

    pub fn context(self) -> Context<'a> {
        self.library.context.in_file(&self.source_file().path)
    }

    pub fn by_node_id(self, id: NodeId) -> Option<Self> {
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
            self.source_file().line_of(self.node.range().start)
        )?;
        match self
            .ancestors()
            .find_map(|element| Some((element.tag(), element.attribute("id")?)))
        {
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
