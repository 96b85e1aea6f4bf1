//! The table of node names for [`Data::Ids`](super::Data::Ids).

use super::data::id_colour;
use super::{OutputError, write_whole};
use crate::scene::Scene;
use std::io::Write;
use std::path::Path;

/// Writes, as JSON, the node that each value of [`Data::Ids`](super::Data::Ids) identifies.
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
        #[serde(skip_serializing_if = "Option::is_none")]
        label: Option<i32>,
    }
    write_whole(path, |file| {
        write!(file, "{{\"version\": 1, \"nodes\": [")?;
        for ((id, node), name) in scene.nodes().zip(scene.inherited_names()) {
            let [r, g, b] = id_colour(id.index() as u32);
            let parent = scene.parent(id).map(|parent| parent.index());
            let primitives = node
                .parts
                .iter()
                .map(|part| part.mesh.primitive_count())
                .sum();
            let row = Row {
                id: id.index(),
                name,
                parent,
                colour: format!("#{r:02x}{g:02x}{b:02x}"),
                primitives,
                label: node.label,
            };
            writeln!(file, "{}", if row.id == 0 { "" } else { "," })?;
            serde_json::to_writer(&mut *file, &row)?;
        }
        writeln!(file, "\n]}}")
    })
}
