//! COLLADA, as the specification has it and as exporters write it.

mod archives;
mod controllers;
mod effects;
mod geometry;
mod habits;
mod hierarchy;
mod images;
mod limits;
mod motion;
mod mutations;
mod optics;
mod references;
mod text;

use image::{ImageFormat, RgbaImage};
use kawara::import::{Loaded, MemoryResolver, Options, load_bytes};
use kawara::math::DVec3;
use kawara::scene::{Part, Topology};
use kawara::{Material, Scene};

const SHAPES: &str = include_str!("files/shapes.dae");
const RIGGED: &str = include_str!("files/rigged.dae");

const SQUARE: &str = "-1 -1 0  1 -1 0  1 1 0  -1 1 0";
const VERTEX: &str = r##"<input semantic="VERTEX" source="#v" offset="0"/>"##;
const INSTANCE: &str = r##"<instance_geometry url="#g"><bind_material><technique_common>
    <instance_material symbol="m" target="#material"></instance_material>
    </technique_common></bind_material></instance_geometry>"##;

/// A file to vary. By default it is a white square, two metres wide, that faces +z.
#[derive(Clone)]
struct Dae {
    asset: String,
    positions: String,
    /// What follows the positions in the mesh.
    mesh: String,
    /// The contents of the effect's profile.
    profile: String,
    libraries: String,
    nodes: String,
}

impl Dae {
    fn new() -> Self {
        let (asset, mesh, profile, libraries) = Default::default();
        Self {
            asset,
            positions: SQUARE.into(),
            mesh,
            profile,
            libraries,
            nodes: format!("<node>{INSTANCE}</node>"),
        }
        .primitive("polylist", "<vcount>4</vcount><p>0 1 2 3</p>")
        .shader("lambert", "<diffuse><color>1 1 1 1</color></diffuse>")
    }

    fn asset(self, asset: &str) -> Self {
        Self {
            asset: asset.into(),
            ..self
        }
    }

    fn written_by(self, tool: &str) -> Self {
        self.asset(&format!(
            "<contributor><authoring_tool>{tool}</authoring_tool></contributor>"
        ))
    }

    fn positions(self, positions: &str) -> Self {
        Self {
            positions: positions.into(),
            ..self
        }
    }

    fn primitive(self, tag: &str, contents: &str) -> Self {
        Self {
            mesh: format!(r#"<{tag} material="m">{VERTEX}{contents}</{tag}>"#),
            ..self
        }
    }

    fn source(self, id: &str, values: &str, stride: usize) -> Self {
        Self {
            mesh: source(id, values, stride) + &self.mesh,
            ..self
        }
    }

    fn shader(self, tag: &str, contents: &str) -> Self {
        Self {
            profile: format!(r#"<technique sid="t"><{tag}>{contents}</{tag}></technique>"#),
            ..self
        }
    }

    fn library(self, tag: &str, contents: &str) -> Self {
        Self {
            libraries: format!(
                "{}<library_{tag}>{contents}</library_{tag}>\n",
                self.libraries
            ),
            ..self
        }
    }

    fn nodes(self, nodes: &str) -> Self {
        Self {
            nodes: nodes.into(),
            ..self
        }
    }

    /// The square in one node with these transforms.
    fn placed(self, transforms: &str) -> Self {
        self.nodes(&format!(r#"<node id="node">{transforms}{INSTANCE}</node>"#))
    }

    fn image(self, id: &str, reference: &str) -> Self {
        self.library(
            "images",
            &format!(r#"<image id="{id}"><init_from>{reference}</init_from></image>"#),
        )
    }

    fn textured(self, reference: &str) -> Self {
        self.image("image", reference)
            .shader("lambert", &texture("diffuse", "image"))
    }

    fn text(&self) -> String {
        let Self {
            asset,
            positions,
            mesh,
            profile,
            libraries,
            nodes,
        } = self;
        let (mut positions, mut uvs) = (source("p", positions, 3), String::new());
        if profile.contains("<texture") && !mesh.contains("TEXCOORD") {
            positions += &source("corners", "0 0 1 0 1 1 0 1", 2);
            uvs = input("TEXCOORD", "corners", 0);
        }
        format!(
            r##"<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1"><asset>{asset}</asset>
<library_effects><effect id="effect"><profile_COMMON>{profile}</profile_COMMON></effect></library_effects>
<library_materials><material id="material"><instance_effect url="#effect"/></material></library_materials>
<library_geometries><geometry id="g"><mesh>{positions}
<vertices id="v"><input semantic="POSITION" source="#p"/>{uvs}</vertices>
{mesh}</mesh></geometry></library_geometries>
{libraries}<library_visual_scenes><visual_scene id="scene">{nodes}</visual_scene></library_visual_scenes>
<scene><instance_visual_scene url="#scene"/></scene></COLLADA>
"##
        )
    }

    fn load(&self) -> Loaded {
        load(self.text())
    }

    /// The scene of a file that needs no repair.
    #[track_caller]
    fn scene(&self) -> Scene {
        let loaded = self.load();
        assert_eq!(loaded.warnings, []);
        loaded.scene
    }

    fn error(&self) -> String {
        error(self.text())
    }
}

fn source(id: &str, values: &str, stride: usize) -> String {
    let count = values.split_whitespace().count();
    let (array, rows) = (
        if values.starts_with(char::is_uppercase) {
            "Name_array"
        } else {
            "float_array"
        },
        count / stride,
    );
    format!(
        r##"<source id="{id}"><{array} id="{id}-a" count="{count}">{values}</{array}><technique_common><accessor source="#{id}-a" count="{rows}" stride="{stride}"></accessor></technique_common></source>"##
    )
}

fn input(semantic: &str, source: &str, offset: usize) -> String {
    format!(r##"<input semantic="{semantic}" source="#{source}" offset="{offset}"/>"##)
}

fn texture(channel: &str, name: &str) -> String {
    format!(r#"<{channel}><texture texture="{name}" texcoord="UV"/></{channel}>"#)
}

/// An image one texel high.
fn picture(texels: &[[u8; 4]], format: ImageFormat) -> Vec<u8> {
    let image = RgbaImage::from_raw(texels.len() as u32, 1, texels.concat()).unwrap();
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::DynamicImage::from(image)
        .write_to(&mut bytes, format)
        .unwrap();
    bytes.into_inner()
}

/// An opaque PNG that is identified by its width.
fn png(width: usize) -> Vec<u8> {
    picture(&vec![[200, 40, 10, 255]; width], ImageFormat::Png)
}

fn files() -> MemoryResolver<'static> {
    MemoryResolver::default()
        .with("maps/wall a.png", png(1))
        .with("solid.png", png(2))
        .with("cutout.png", picture(&[[255; 4], [0; 4]], ImageFormat::Png))
        .with(
            "misty.png",
            picture(&[[255, 255, 255, 100]], ImageFormat::Png),
        )
        .with(
            "mask.png",
            picture(&[[255; 4], [0, 0, 0, 255]], ImageFormat::Png),
        )
}

#[track_caller]
fn load(bytes: impl AsRef<[u8]>) -> Loaded {
    load_bytes("model.dae", bytes.as_ref(), &files(), &Options::default()).unwrap()
}

#[track_caller]
fn error(bytes: impl AsRef<[u8]>) -> String {
    load_bytes("model.dae", bytes.as_ref(), &files(), &Options::default())
        .map(drop)
        .unwrap_err()
        .to_string()
}

/// The first material of a file, which may need repairs.
fn material(dae: Dae) -> Material {
    Material::clone(&parts(&dae.load().scene)[0].material)
}

fn parts(scene: &Scene) -> Vec<&Part> {
    scene.nodes().flat_map(|(_, node)| &node.parts).collect()
}

/// Every triangle, in the world.
fn triangles(scene: &Scene) -> Vec<[DVec3; 3]> {
    let mut all = Vec::new();
    for ((_, node), world_from_node) in scene.nodes().zip(scene.world_transforms()) {
        for Part { mesh, .. } in node
            .parts
            .iter()
            .filter(|part| part.mesh.topology() == Topology::Triangles)
        {
            let vertex = |vertex: u32| {
                world_from_node.transform_point3(mesh.positions()[vertex as usize].as_dvec3())
            };
            all.extend(
                mesh.indices()
                    .as_chunks::<3>()
                    .0
                    .iter()
                    .map(|triangle| triangle.map(vertex)),
            );
        }
    }
    all
}

/// The area of the triangles, all of which must face +z.
#[track_caller]
fn area(scene: &Scene) -> f64 {
    let areas: Vec<_> = triangles(scene)
        .iter()
        .map(|[a, b, c]| (b - a).cross(c - a).z / 2.0)
        .collect();
    assert!(
        areas.iter().all(|&area| area >= 0.0),
        "some face away: {areas:?}"
    );
    (areas.iter().sum::<f64>() * 1e6).round() / 1e6
}

#[track_caller]
fn assert_near(found: DVec3, expected: [f64; 3]) {
    assert!(
        found.abs_diff_eq(expected.into(), 1e-5),
        "{found} is not {expected:?}"
    );
}

#[track_caller]
fn assert_says(message: impl ToString, words: &[&str]) {
    let message = message.to_string();
    assert!(
        words.iter().all(|word| message.contains(word)),
        "{message:?} lacks one of {words:?}"
    );
}

/// The scene of a file that has exactly one warning, with these words in it.
#[track_caller]
fn repaired(loaded: Loaded, words: &[&str]) -> Scene {
    assert_eq!(loaded.warnings.len(), 1, "{:#?}", loaded.warnings);
    assert_says(&loaded.warnings[0], words);
    loaded.scene
}
