//! Valid files with random mutations. Each must be loaded and posed, or refused, and never panic or hang.
//!
//! `KAWARA_MUTATIONS=100000 cargo test formats::mutation` tries more of them.

use super::gltf_file::Gltf;
use super::{Model, obj, ply, png, stl, urdf};
use fastrand::Rng;
use kawara::import::{Limit, Limits, Options};
use serde_json::{Value, json};

const EDGE_CASE_TOKENS: &[&str] = &[
    "0",
    "1",
    "-1",
    "2",
    "3",
    "5",
    "255",
    "5121",
    "5126",
    "65536",
    "4294967295",
    "18446744073709551616",
    "1e38",
    "1e308",
    "1e-40",
    "0.5",
    "nan",
    "\"VEC4\"",
    "\"SCALAR\"",
    "null",
    "[]",
    "{}",
    "",
    "\n",
    "\\\n",
    "#",
    "/",
    "1.#",
    "-s",
    "list",
];

fn mutate_bytes(bytes: &mut Vec<u8>, rng: &mut Rng) {
    let at = rng.usize(..=bytes.len());
    let end = bytes.len().min(at + rng.usize(1..40));
    match rng.u8(..7) {
        0 => bytes.truncate(at),
        1 => drop(bytes.drain(at..end)),
        2 => drop(bytes.splice(at..at, bytes[at..end].to_vec())),
        3 => bytes[at..end]
            .iter_mut()
            .take(4)
            .for_each(|byte| *byte = rng.choice([0, 0x7f, 0x80, 0xff]).unwrap()),
        4 => bytes[at..end]
            .iter_mut()
            .take(1)
            .for_each(|byte| *byte = rng.u8(..)),
        _ => {
            let start = bytes[..at]
                .iter()
                .rposition(u8::is_ascii_whitespace)
                .map_or(0, |space| space + 1);
            let length = bytes[start..]
                .iter()
                .take_while(|byte| !byte.is_ascii_whitespace())
                .count();
            bytes.splice(
                start..start + length,
                rng.choice(EDGE_CASE_TOKENS).unwrap().bytes(),
            );
        }
    }
}

/// Keeps the JSON valid, so that the mutation gets past the parser.
fn mutate_json(value: &mut Value, rng: &mut Rng) {
    let inner = match value {
        Value::Array(entries) => rng.choice(entries.iter_mut()),
        Value::Object(members) => rng.choice(members.values_mut()),
        _ => None,
    };
    match inner.filter(|_| rng.u8(..16) > 0) {
        Some(inner) => mutate_json(inner, rng),
        None => {
            *value = rng
                .choice(EDGE_CASE_TOKENS)
                .unwrap()
                .parse()
                .unwrap_or_default()
        }
    }
}

fn load_mutated(mut mutated: impl FnMut(&mut Rng) -> Model) {
    let rounds = std::env::var("KAWARA_MUTATIONS").map_or(1500, |rounds| rounds.parse().unwrap());
    let limits = Limits::default()
        .with(Limit::Triangles, 100_000)
        .with(Limit::UnpackedSize, 10 << 20);
    let options = Options {
        limits: limits.with(Limit::Texels, 1 << 20),
        ..Options::default()
    };
    let mut loaded = 0;
    for seed in 0..rounds {
        let model = mutated(&mut Rng::with_seed(seed));
        let attempt = std::panic::catch_unwind(|| {
            model
                .load_with(&options)
                .map(|mut it| it.scene.set_time(0.7))
        });
        match attempt.unwrap_or_else(|_| panic!("seed {seed} panics")) {
            Ok(()) => loaded += 1,
            Err(error) => assert!(
                !error.to_string().contains(char::is_control),
                "seed {seed}: {error:?}"
            ),
        }
    }
    assert!(
        loaded > rounds / 20 && loaded < rounds,
        "{loaded} loaded: the mutations are too many or too few"
    );
}

fn load_with_mutated_bytes(models: &[Model]) {
    load_mutated(|rng| {
        let mut model = rng.choice(models).unwrap().clone();
        for _ in 0..rng.u8(1..3) {
            mutate_bytes(&mut model.bytes, rng);
        }
        model
    });
}

#[test]
fn mutated_gltf_never_panics() {
    let mut rich = Gltf::rigged();
    let image = rich.view(&png());
    rich.add("images", json!({"bufferView": image}));
    rich.add("textures", json!({"source": 0}));
    rich.add(
        "materials",
        json!({"normalTexture": {"index": 0, "texCoord": 0}}),
    );
    rich.add(
        "cameras",
        json!({"perspective": {"yfov": 1, "znear": 1, "zfar": 9}}),
    );
    rich.animate(1, "rotation", "CUBICSPLINE", "VEC4", &[0.5; 24]);
    rich.primitive()["material"] = json!(0);
    rich.primitive()["mode"] = json!(4);
    rich.primitive()["attributes"]["NORMAL"] = json!(0);
    rich.json["nodes"][2] = json!({"mesh": 0, "camera": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"SCALE": 0}}}});
    rich.json["accessors"][1]["sparse"] = json!({"count": 2, "indices": {"bufferView": 2, "componentType": 5121}, "values": {"bufferView": 0}});
    rich.glb().clean();
    let files = [rich.clone(), rich, Gltf::draco(), Gltf::meshopt()];
    load_with_mutated_bytes(&files.each_ref().map(Gltf::glb));
    load_mutated(|rng| {
        let mut file = rng.choice(&files).unwrap().clone();
        for _ in 0..rng.u8(1..4) {
            let byte = rng.usize(..file.buffer.len());
            if rng.bool() {
                file.buffer[byte] = rng.u8(..)
            } else {
                mutate_json(&mut file.json, rng)
            }
            if !file.json.is_object() {
                file.json = json!({});
            }
        }
        file.glb()
    });
}

#[test]
fn mutated_obj_and_mtl_never_panic() {
    let faces = "mtllib m.mtl\nv 0 0 1 1 0 0\nvn 0 0 1\no a\nusemtl a\nf 1/1/1 2/2/1 \\\n-1/3/1 3/3/1 4/4/1\ng b\nl 1 2 3\np 4";
    let library =
        b"newmtl a\nKd 1 0 0\nKs 1\nNs 9\nd 0.5\nmap_Kd -s 1 2 -clamp on t.png\nmap_d t.png\nbump t.png -bm 2\n";
    let model = obj::square(faces).beside("t.png", png());
    load_mutated(|rng| {
        let (mut model, mut library) = (model.clone(), library.to_vec());
        mutate_bytes(&mut model.bytes, rng);
        mutate_bytes(&mut library, rng);
        model.beside("m.mtl", library)
    });
}

#[test]
fn mutated_stl_never_panics() {
    let text = stl::text(&[[0., 0., 0.], [2., 0., 0.], [0.5, 0.5, 0.], [0., 2., 0.]])
        .edited(|text| text.repeat(2));
    load_with_mutated_bytes(&[
        stl::binary(b"solid", 2, [0; 2]),
        stl::binary(b"COLOR=rgba", 2, [5, 0x8000]),
        text,
    ]);
}

#[test]
fn mutated_ply_never_panics() {
    let elements = "comment TextureFile t.png\nelement face 2\nproperty list uchar int vertex_indices\n\
        property list uchar float texcoord\nproperty int texnumber\nelement edge 1\nproperty int vertex1\n\
        property int vertex2\nelement tristrips 1\nproperty list int int vertex_indices\n";
    let rows = "3 0 1 2 6 0 0 1 0 1 1 0\n4 0 1 2 3 0 1\n0 1\n6 0 1 3 2 -1 0\n";
    let text = ply::square(
        (&["uchar r", "uchar g", "uchar b", "float nx"], " 1 2 3 1"),
        elements,
        rows,
    );
    load_with_mutated_bytes(&[
        text.beside("t.png", png()),
        ply::binary(false, "\n"),
        ply::binary(true, "\r\n"),
    ]);
}

#[test]
fn mutated_urdf_never_panics() {
    let mesh = r#"<mesh filename="package://p/a.stl" scale="1 2 3"/>"#;
    let texture = r#"<material name="t"><texture filename="t.png"/></material>"#;
    let with_files = urdf::with_visual(mesh, texture)
        .beside("p/a.stl", stl::binary(b"COLOR=rgba", 2, [5, 9]).bytes)
        .beside("t.png", png());
    with_files.repaired(r#"node "a": a mesh has a texture but no texture coordinates"#);
    let models = [urdf::arm(), with_files];
    load_with_mutated_bytes(&models);
    // Replacing whole attribute values keeps the XML well-formed.
    load_mutated(|rng| {
        let text = String::from_utf8(urdf::arm().bytes).unwrap();
        let mut pieces: Vec<_> = text.split('"').map(String::from).collect();
        for _ in 0..rng.u8(1..4) {
            let [to, from] = [(); 2].map(|()| 2 * rng.usize(..pieces.len() / 2) + 1);
            let token = rng.choice(EDGE_CASE_TOKENS).unwrap();
            pieces[to] = match rng.u8(..3) {
                0 => token.to_string(),
                1 => [*token; 3].join(" "),
                _ => pieces[from].clone(),
            };
        }
        Model::new("arm.urdf", pieces.join("\""))
    });
}
