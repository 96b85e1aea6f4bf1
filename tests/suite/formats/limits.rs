//! Files that exceed a limit, or the available memory.

use super::gltf_file::{FLOAT, Gltf, UNSIGNED_BYTE};
use super::{Model, obj, ply, stl};
use kawara::import::{Limit, Limits, Options};
use serde_json::{Value, json};

/// Small files that would take more than 2 GB, each with part of its error message.
fn oversized_files() -> Vec<(Model, &'static str)> {
    let zeros = |count: u64| json!({"componentType": FLOAT, "count": count, "type": "VEC3"});
    let edited = |edit: &dyn Fn(&mut Gltf)| {
        let mut file = Gltf::square();
        edit(&mut file);
        file.glb()
    };
    let unindexed = |file: &mut Gltf, count| {
        file.json["accessors"][0] = zeros(count);
        *file.primitive() = json!({"attributes": {"POSITION": 0}});
    };
    let chain = |length: usize, copies: usize| {
        let nodes = (1..=length)
            .map(|next| json!({"children": vec![next; if next < length { copies } else { 0 }]}));
        Gltf::square().with("nodes", nodes.collect::<Value>()).glb()
    };
    let sparse = edited(&|file| {
        file.json["accessors"][0] = zeros(1 << 32);
        let indices = json!({"bufferView": 2, "componentType": UNSIGNED_BYTE});
        file.json["accessors"][0]["sparse"] =
            json!({"count": 1, "indices": indices, "values": {"bufferView": 0}});
    });
    let instances = edited(&|file| {
        let attributes = json!({"TRANSLATION": file.add("accessors", zeros(1 << 30))});
        file.json["nodes"][0]["extensions"] =
            json!({"EXT_mesh_gpu_instancing": {"attributes": attributes}});
    });
    let keyframes = edited(&|file| {
        file.animate(0, "scale", "STEP", "VEC3", &[1.0; 6]);
        file.json["accessors"][4] = zeros(1 << 28);
    });
    let mut packed = Gltf::meshopt();
    packed.json["bufferViews"][0]["extensions"]["EXT_meshopt_compression"]["count"] =
        json!(1u64 << 40);
    let vertices = |count| {
        ply::square((&[], ""), "", "")
            .edited(|it| it.replace("vertex 4", &format!("vertex {count}")))
    };
    let mut cut_off = stl::binary(b"", u32::MAX, [0; 2]);
    cut_off.bytes.pop();
    vec![
        (
            edited(&|file| unindexed(file, 1 << 32)),
            "--limit triangles",
        ),
        (
            edited(&|file| unindexed(file, 149_000_000)),
            "--limit unpacked-size",
        ),
        (sparse, "--limit unpacked-size"),
        (keyframes, "--limit unpacked-size"),
        (packed.glb(), "--limit unpacked-size"),
        (instances, "--limit instances"),
        (chain(90, 2), "--limit instances"),
        (chain(20_000, 1), "--limit nesting"),
        (vertices(4e9), "--limit triangles"),
        (vertices(4.9e7), "cut off"),
        (
            ply::square((&[], ""), ply::FACE, "4000000000 0 1 2"),
            "4000000000",
        ),
        (cut_off, "cut off"),
    ]
}

#[cfg(all(target_os = "linux", feature = "cli"))]
#[test]
fn oversized_files_are_refused_within_two_gigabytes() {
    let folder = tempfile::tempdir().unwrap();
    // This one is within the raised limit, but it does not fit in the memory.
    let mut strip = Gltf::square();
    strip.json["accessors"][0] =
        json!({"componentType": FLOAT, "count": 30_000_000, "type": "VEC3"});
    *strip.primitive() = json!({"attributes": {"POSITION": 0, "NORMAL": 0}, "mode": 5});
    for (model, words) in oversized_files()
        .into_iter()
        .chain([(strip.glb(), "out of memory")])
    {
        let path = folder.path().join(model.name);
        std::fs::write(&path, &model.bytes).unwrap();
        let mut shell = std::process::Command::new("sh");
        shell
            .args([
                "-c",
                r#"ulimit -v 2000000 && exec "$0" info "$@""#,
                env!("CARGO_BIN_EXE_kawara"),
            ])
            .arg(&path);
        if words == "out of memory" {
            shell.args(["--limit", "unpacked-size=2G"]);
        }
        // Each thread reserves address space of its own.
        let output = shell.env("RAYON_NUM_THREADS", "2").output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(2) && stderr.contains(words),
            "{words}: {stderr}"
        );
    }
}

#[test]
fn oversized_files_are_refused_by_the_library() {
    for (model, words) in oversized_files() {
        model.refused(&[words]);
    }
}

#[test]
fn the_limit_on_triangles_is_exact_in_every_format() {
    let text_stl = stl::text(&[[0., 0., 0.], [1., 0., 0.], [1., 1., 0.], [0., 1., 0.]]);
    let [gltf, draco] = [Gltf::square().glb(), Gltf::draco().glb()];
    for model in [
        gltf,
        draco,
        obj::square("f 1 2 3 4"),
        ply::binary(true, "\n"),
        stl::binary(b"", 2, [0; 2]),
        text_stl,
    ] {
        let within = |max| Options {
            limits: Limits::default().with(Limit::Triangles, max),
            ..Options::default()
        };
        assert!(model.load_with(&within(2)).is_ok());
        assert!(
            model
                .load_with(&within(1))
                .unwrap_err()
                .to_string()
                .contains("--limit triangles")
        );
    }
}
