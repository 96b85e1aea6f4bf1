//! What the program offers for teaching: `explain`, the lesson page, the debug shading modes, the breaks, and the course.

mod breaks;
mod course;
mod explain;
mod explain_broken;
mod lesson;
mod mistakes;

use super::Desk;
use serde_json::Value;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// A file of `scenes/`, as one word of a command.
fn scene(name: &str) -> String {
    shlex::try_quote(&format!("{ROOT}/scenes/{name}"))
        .unwrap()
        .into()
}

impl Desk {
    fn write_scene(&self, tables: &str) {
        std::fs::write(self.path("scene.toml"), format!("version = 1\n{tables}")).unwrap();
    }

    #[track_caller]
    fn explained(&self, words: &str) -> Value {
        serde_json::from_str(&self.succeed(&format!("explain {words} --json")).out).unwrap()
    }
}

/// A `[[mesh]]` table: an unlit square of 32 metres at depth `z`, which faces -z.
fn square(name: &str, z: f64, material: &str) -> String {
    format!(
        "[[mesh]]\nname = '{name}'\nposition = [0, 0, {z}]\nmaterial = {{ shading = 'unlit', {material} }}
         positions = [[-16, -16, 0], [-16, 16, 0], [16, 16, 0], [16, -16, 0]]
         uvs = [[0, 1], [0, 0], [1, 0], [1, 1]]\ntriangles = [[0, 1, 2], [0, 2, 3]]\n"
    )
}

/// Options under which a metre is a pixel, and the origin is at the top left corner of pixel 32,32.
const FLAT: &str = "--eye 0,0,-50 --target 0,0,0 --ortho 64";

#[track_caller]
fn assert_near(found: impl IntoIterator<Item = impl Into<f64>>, expected: &[f64], tolerance: f64) {
    let found: Vec<f64> = found.into_iter().map(Into::into).collect();
    let is_near = found.len() == expected.len()
        && found
            .iter()
            .zip(expected)
            .all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(is_near, "{found:?} is not {expected:?}");
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|number| number.as_f64().unwrap())
        .collect()
}
