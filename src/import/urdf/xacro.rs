//! Recognises xacro, the macro language from which URDF files are generated. Expanding it runs Python expressions,
//! so it is left to the `xacro` program.

use crate::import::ImportError;
use crate::import::context::Context;
use crate::import::messages::Result;
use roxmltree::{Document, Node};
use std::path::Path;

/// The elements in which an expression would change the picture. Expanded files may still have expressions in others.
const READ_TAGS: &str = "axis box capsule child color cylinder joint limit link mesh mimic origin parent sphere texture";

/// Refuses a file that has xacro's elements or expressions. The namespace alone does not count: expanded files keep it.
pub(super) fn check(context: &Context, document: &Document) -> Result<()> {
    let is_macro = |node: Node| {
        let tag = node.tag_name();
        // The XML repair replaces the colon of an undeclared prefix.
        tag.namespace().is_some_and(|uri| uri.contains("xacro"))
            && node.lookup_namespace_uri(None) != tag.namespace()
            || tag.name().starts_with("xacro_")
    };
    let has_expression = |node: Node| {
        let mut values = node.attributes().map(|attribute| attribute.value());
        values.any(|value| value.contains("${") || value.contains("$("))
            && READ_TAGS
                .split(' ')
                .any(|tag| node.tag_name().name() == tag)
    };
    let root = document.root_element();
    let read = root.children().filter(|node| !node.has_tag_name("gazebo"));
    if root.descendants().any(is_macro) || read.flat_map(|it| it.descendants()).any(has_expression)
    {
        return Err(refusal(context.file));
    }
    Ok(())
}

/// The error for a xacro file, with the command that expands it.
pub(in crate::import) fn refusal(file: &Path) -> ImportError {
    let stem = file.with_extension("");
    let expanded = match stem.extension() {
        _ if file
            .extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("urdf")) =>
        {
            stem.with_added_extension("expanded.urdf")
        }
        Some(extension) if extension.eq_ignore_ascii_case("urdf") => stem,
        _ => stem.with_added_extension("urdf"),
    };
    let [input, output] = [file, &expanded].map(|path| {
        let path = path.to_string_lossy();
        let prefix = if path.starts_with('-') { "./" } else { "" };
        let quoted = shlex::try_quote(&path).unwrap_or_default();
        format!("{prefix}{quoted}")
    });
    ImportError::Unsupported {
        file: file.into(),
        place: String::new(),
        message: format!(
            "this is a xacro file; expand it to URDF with `xacro {input} -o {output}` (`pip install xacro` provides that program)"
        ),
        line: None,
    }
}
