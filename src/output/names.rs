//! The names that go with the ids of [`Data::Ids`](super::Data::Ids).

use super::data::id_colour;
use super::{OutputError, write_whole};
use crate::scene::Scene;
use std::io::Write;
use std::path::Path;

/// Writes, as JSON, the table that says which node each of [`Data::Ids`](super::Data::Ids) stands for.
///
/// # Errors
/// If the file cannot be written.
pub fn save_names(scene: &Scene, path: impl AsRef<Path>) -> Result<(), OutputError> {
    #[derive(serde::Serialize)]
    struct Row<'a> {
        id: usize,
        name: &'a str,
        parent: Option<usize>,
        colour: String,
        primitives: usize,
    }
    write_whole(path, |file| {
        write!(file, "{{\"version\": 1, \"nodes\": [")?;
        for ((id, node), name) in scene.nodes().zip(object_names(scene)) {
            let ([r, g, b], parent) = (id_colour(id.index() as u32), scene.parent(id).map(|parent| parent.index()));
            let primitives = node.parts.iter().map(|part| part.mesh.primitive_count()).sum();
            let row = Row { id: id.index(), name, parent, colour: format!("#{r:02x}{g:02x}{b:02x}"), primitives };
            writeln!(file, "{}", if row.id == 0 { "" } else { "," })?;
            serde_json::to_writer(&mut *file, &row)?;
        }
        writeln!(file, "\n]}}")
    })
}

/// Each node's name or, if it has none, that of its nearest named ancestor.
pub(crate) fn object_names(scene: &Scene) -> Vec<&str> {
    let mut names: Vec<&str> = Vec::with_capacity(scene.nodes().len());
    for (id, node) in scene.nodes() {
        let inherited = scene.parent(id).filter(|_| node.name.is_empty()).map(|parent| names[parent.index()]);
        names.push(inherited.unwrap_or(&node.name));
    }
    names
}
