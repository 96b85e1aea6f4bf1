//! glTF, OBJ, STL and PLY. Most tests read a square two metres wide that faces +z.

mod exporters;
mod folders;
mod fuzz_seeds;
mod geometry;
mod gltf;
mod gltf_animation;
mod gltf_file;
mod gltf_materials;
mod gltf_nodes;
mod gltf_shading;
mod habits;
mod kinds;
mod limits;
mod mutation;
mod obj;
mod packages;
mod ply;
mod stl;
mod transparency;
mod urdf;

use kawara::import::{ImportError, Loaded, MemoryResolver, Options, load_bytes};
use kawara::math::{DVec3, Vec2};
use kawara::scene::{Part, Topology};
use kawara::{Colour, Material};

const SQUARE: [[f32; 3]; 4] = [
    [-1.0, -1.0, 0.0],
    [1.0, -1.0, 0.0],
    [1.0, 1.0, 0.0],
    [-1.0, 1.0, 0.0],
];

/// A model, and the files beside it.
#[derive(Clone)]
struct Model {
    name: &'static str,
    bytes: Vec<u8>,
    files: MemoryResolver<'static>,
}

impl Model {
    fn new(name: &'static str, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            name,
            bytes: bytes.into(),
            files: MemoryResolver::default(),
        }
    }

    fn beside(self, name: &str, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            files: self.files.with(name, bytes.into()),
            ..self
        }
    }

    /// The same model with its text changed.
    fn edited(&self, edit: impl Fn(&str) -> String) -> Self {
        Self {
            bytes: edit(str::from_utf8(&self.bytes).unwrap()).into(),
            ..self.clone()
        }
    }

    fn load_with(&self, options: &Options) -> Result<Loaded, ImportError> {
        load_bytes(self.name, &self.bytes, &self.files, options)
    }

    /// Loads a model that needs no repair.
    #[track_caller]
    fn clean(&self) -> Seen {
        let loaded = self
            .load_with(&Options::default())
            .unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(loaded.warnings, [], "{}", self.name);
        Seen(loaded)
    }

    /// Loads a model that gives one warning, with these words in it.
    #[track_caller]
    fn repaired(&self, words: &str) -> Seen {
        let loaded = self
            .load_with(&Options::default())
            .unwrap_or_else(|error| panic!("{error}"));
        assert!(
            matches!(&loaded.warnings[..], [one] if one.to_string().contains(words)),
            "{:?}",
            loaded.warnings
        );
        Seen(loaded)
    }

    /// Checks that the model is refused, in a message with its name and each of these words.
    #[track_caller]
    fn refused(&self, words: &[&str]) {
        let Err(error) = self.load_with(&Options::default()) else {
            panic!("{} was loaded", self.name)
        };
        let message = error.to_string();
        assert!(
            words
                .iter()
                .chain([&self.name])
                .all(|word| message.contains(word)),
            "{message}"
        );
    }
}

/// A loaded model, with helpers that measure it.
struct Seen(Loaded);

impl Seen {
    fn parts(&self) -> Vec<&Part> {
        self.0
            .scene
            .nodes()
            .flat_map(|(_, node)| &node.parts)
            .collect()
    }

    fn material(&self) -> &Material {
        &self.parts()[0].material
    }

    /// The vertices of all triangles, lines or points, in world space.
    fn corners(&self, topology: Topology) -> Vec<DVec3> {
        let mut corners = Vec::new();
        for ((_, node), world_from_node) in
            self.0.scene.nodes().zip(self.0.scene.world_transforms())
        {
            for mesh in node
                .parts
                .iter()
                .map(|part| &part.mesh)
                .filter(|mesh| mesh.topology() == topology)
            {
                let positions = mesh
                    .indices()
                    .iter()
                    .map(|&index| mesh.positions()[index as usize].as_dvec3());
                corners
                    .extend(positions.map(|position| world_from_node.transform_point3(position)));
            }
        }
        corners
    }

    /// The area that faces +z, to five decimal places. No triangle may face away.
    #[track_caller]
    fn area(&self) -> f64 {
        let corners = self.corners(Topology::Triangles);
        let areas: Vec<f64> = corners
            .as_chunks()
            .0
            .iter()
            .map(|[a, b, c]| (b - a).cross(c - a).z / 2.0)
            .collect();
        assert!(areas.iter().all(|&area| area >= 0.0), "{areas:?}");
        (areas.iter().sum::<f64>() * 1e5).round() / 1e5
    }

    fn centre(&self) -> [f64; 3] {
        self.0
            .scene
            .bounds()
            .centre()
            .to_array()
            .map(|number| (number * 1e4).round() / 1e4)
    }

    /// The sRGB codes of the first mesh's colours, without consecutive duplicates.
    fn colours(&self) -> Vec<[u8; 4]> {
        let mut codes: Vec<_> = self.parts()[0]
            .mesh
            .colours()
            .iter()
            .map(|&it| Colour::from(it).to_srgb8())
            .collect();
        codes.dedup();
        codes
    }

    /// Where the base map is read at the square's bottom left corner.
    fn uv_at_bottom_left(&self) -> Vec2 {
        let (mesh, map) = (
            &self.parts()[0].mesh,
            self.material().base_map.as_ref().unwrap(),
        );
        let vertex = mesh
            .positions()
            .iter()
            .position(|position| position.to_array() == SQUARE[0])
            .unwrap();
        let (uv, [along_u, along_v, offset]) =
            (mesh.uv_sets()[map.uv_set][vertex], map.uv_transform);
        ((uv.x * along_u + uv.y * along_v + offset) * 1e4).round() / 1e4
    }
}

/// A red image of 2x1 texels, the second with this alpha.
fn picture(format: image::ImageFormat, alpha: u8) -> Vec<u8> {
    let mut file = std::io::Cursor::new(Vec::new());
    image::RgbaImage::from_vec(2, 1, vec![255, 0, 0, 255, 255, 0, 0, alpha])
        .unwrap()
        .write_to(&mut file, format)
        .unwrap();
    file.into_inner()
}

fn png() -> Vec<u8> {
    picture(image::ImageFormat::Png, 255)
}

/// A line for each point.
fn rows(before: &str, points: &[[impl std::fmt::Debug; 3]], after: &str) -> String {
    points
        .iter()
        .map(|[x, y, z]| format!("{before}{x:?} {y:?} {z:?}{after}\n"))
        .collect()
}
