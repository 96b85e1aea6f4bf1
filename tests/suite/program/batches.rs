//! `batch`: names, failures, resuming and shards.

use super::Desk;
use kawara::Digest;
use kawara::batch::{Batch, find_inputs};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;

fn triangle(number: usize) -> String {
    format!("v 0 0 0\nv 1 0 0\nv {number} 2 1\nf 1 2 3\n")
}

impl Desk {
    pub(super) fn with_models(count: usize) -> Self {
        let desk = Self::new();
        for number in 0..count {
            desk.put(&format!("in/{number:03}.obj"), triangle(number));
        }
        desk
    }

    /// Every file under a folder, including hidden ones, except the records.
    pub(super) fn tree(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let root = self.path(folder);
        let files = walkdir::WalkDir::new(&root)
            .into_iter()
            .map(|entry| entry.unwrap().into_path());
        let files =
            files.filter(|path| path.is_file() && path.extension() != Some("jsonl".as_ref()));
        let name = |path: &std::path::Path| {
            path.strip_prefix(&root)
                .unwrap()
                .to_string_lossy()
                .replace('\\', "/")
        };
        files
            .map(|path| (name(&path), fs::read(path).unwrap()))
            .collect()
    }

    pub(super) fn record(&self, name: &str) -> Vec<Value> {
        serde_json::Deserializer::from_slice(&self.bytes(name))
            .into_iter()
            .map(Result::unwrap)
            .collect()
    }

    /// Runs a batch, which must draw this many models.
    #[track_caller]
    pub(super) fn draws(&self, drawn: usize, arguments: &str) {
        let out = self.succeed(&format!("batch {arguments}")).out;
        assert!(out.contains(&format!(": {drawn} drawn")), "{out}");
    }
}

#[test]
fn each_input_has_its_own_name_and_a_bad_one_fails_alone() {
    let desk = Desk::new();
    for (number, name) in ["a/x.obj", "b/x.obj", "b/deep/x.OBJ", "b/.hidden.obj"]
        .into_iter()
        .enumerate()
    {
        desk.put(name, triangle(number));
    }
    desk.put(
        "a/x.stl",
        "solid\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 1 0 0\nvertex 0 0 1\nendloop\nendfacet\nendsolid",
    );
    desk.put("a/broken.dae", "<COLLADA");
    desk.put(
        "a/list.txt",
        "\u{feff}# parts\r\n\r\n\"x.obj\"\r\n..\\cube.gltf \r\ngone.obj\r\n",
    );
    let ran = desk.run("batch a b a/x.obj --list a/list.txt -o out --size 16");
    assert!(
        ran.code == Some(2)
            && ran
                .out
                .starts_with("7 models: 5 drawn, 0 up to date, 2 failed"),
        "{}",
        ran.out
    );
    assert!(ran.err.contains("broken.dae") && ran.err.contains("gone.obj"));
    let names = [
        "a/x.obj.png",
        "a/x.stl.png",
        "b/deep/x.OBJ.png",
        "b/x.obj.png",
        "cube.gltf.png",
    ];
    assert_eq!(desk.tree("out").into_keys().collect::<Vec<_>>(), names);
    let record = desk.record("out/batch.jsonl");
    assert!(
        record.len() == 7 && record[0]["name"] == "a/broken.dae" && record[0]["error"].is_string()
    );
    desk.succeed("render b/x.obj -o alone.png --size 16");
    assert!(desk.bytes("alone.png") == desk.bytes("out/b/x.obj.png"));

    desk.draws(1, "a/x.obj -o apart --size 16");
    for _ in 0..2 {
        assert!(
            desk.run("batch b/x.obj -o apart --size 16")
                .err
                .contains("another folder")
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn names_differ_in_more_than_letter_case_and_links_do_not_loop() {
    let desk = Desk::new();
    desk.put("in/X.obj", triangle(0));
    desk.put("in/x.obj", triangle(1));
    std::os::unix::fs::symlink(".", desk.path("in/again")).unwrap();
    desk.draws(2, "in -o out --size 8");
    assert_eq!(
        desk.tree("out").into_keys().collect::<Vec<_>>(),
        ["X.obj.png", "x.obj.2.png"]
    );
}

#[test]
fn only_what_changed_is_drawn_again() {
    let desk = Desk::with_models(4);
    let arguments = "in -o out --size 16";
    desk.put(
        "in/001.obj",
        format!("mtllib paint.mtl\nusemtl a\n{}", triangle(1)),
    );
    desk.draws(4, arguments);
    let pictures = desk.tree("out");
    let record = desk.bytes("out/batch.jsonl");
    desk.draws(
        0,
        &format!("{arguments} --threads 3 --simd baseline --limit triangles=99"),
    );

    desk.put("out/002.obj.png", &pictures["002.obj.png"][..100]);
    fs::remove_file(desk.path("out/003.obj.png")).unwrap();
    desk.draws(2, arguments);
    desk.put("out/batch.jsonl", &record[..record.len() - 20]);
    desk.draws(1, arguments);
    assert!(desk.tree("out") == pictures && desk.bytes("out/batch.jsonl") == record);

    // The model changes, a missing file appears, and that file changes. No edit changes a file's length.
    for (name, text) in [
        ("in/000.obj", &*triangle(7)),
        ("in/paint.mtl", "newmtl a\nKd 1 0 0"),
        ("in/paint.mtl", "newmtl a\nKd 0 1 0"),
    ] {
        desk.put(name, text);
        desk.draws(1, arguments);
    }
    desk.draws(4, &format!("{arguments} --background red"));
}

#[test]
fn a_killed_run_resumes_and_gives_the_files_of_an_uninterrupted_run() {
    let desk = Desk::with_models(120);
    let arguments = "in -o out --size 96 --threads 2";
    let mut run = desk.command(&format!("batch {arguments}")).spawn().unwrap();
    let lines = || {
        fs::read(desk.path("out/batch.jsonl"))
            .unwrap_or_default()
            .windows(2)
            .filter(|pair| pair == b"}\n")
            .count()
    };
    while lines() < 5 && run.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    run.kill().and_then(|()| run.wait()).unwrap();
    desk.draws(120 - lines(), arguments);
    desk.draws(120, "in -o whole --size 96");
    assert!(
        desk.tree("out") == desk.tree("whole")
            && desk.bytes("out/batch.jsonl") == desk.bytes("whole/batch.jsonl")
    );
}

#[test]
fn shards_together_equal_the_single_run() {
    let desk = Desk::with_models(7);
    let frames = "in/001.obj --turntable --frames 5 --data ids.npy,depth.png --save-camera";
    for (job, files) in [("in", 7), ("in/001.obj", 1), (frames, 17)] {
        desk.succeed(&format!("batch {job} --size 16 -o whole{files}"));
        let mut lines = Vec::new();
        for shard in 1..=3 {
            desk.succeed(&format!(
                "batch {job} --size 16 -o shared{files} --shard {shard}/3"
            ));
            let record = desk.record(&format!("shared{files}/batch-{shard}-of-3.jsonl"));
            assert!(record.len() <= 3);
            lines.extend(record);
        }
        let whole = desk.tree(&format!("whole{files}"));
        assert!(
            whole.len() == files && whole == desk.tree(&format!("shared{files}")),
            "{:?}",
            whole.keys()
        );
        lines.sort_by_key(|line| (line["name"].to_string(), line["frame"].to_string()));
        assert_eq!(lines, desk.record(&format!("whole{files}/batch.jsonl")));
        desk.draws(0, &format!("{job} --size 16 -o shared{files}"));
    }

    for (folder, shard) in [("all", "1/1"), ("halves", "1/2"), ("halves", "2/2")] {
        fs::create_dir_all(desk.path(folder)).unwrap();
        desk.succeed(&format!(
            "render cube.gltf --size 16 --turntable --frames 5 -o {folder}/#.png --shard {shard}"
        ));
        assert_eq!(desk.tree(folder).len(), if shard == "1/2" { 3 } else { 5 });
    }
    assert!(desk.tree("all") == desk.tree("halves"));
}

#[test]
fn a_panic_fails_one_model_and_a_concurrent_run_is_refused() {
    let desk = Desk::with_models(3);
    let batch = Batch::new(desk.path("out"), "");
    let inputs = find_inputs(&[desk.path("in")]).unwrap();
    let summary = batch.run(
        &inputs,
        |_, _| {},
        |loaded, _, job| {
            job.still(|files| {
                fs::write(files.add("txt"), "half")?;
                assert!(!loaded.files[0].ends_with("001.obj"), "on purpose");
                let second = batch.run(&inputs, |_, _| {}, |_, _, _| Ok(()));
                if matches!(second, Err(kawara::batch::BatchError::Busy(_))) {
                    Ok(())
                } else {
                    Err("the second run was not refused".into())
                }
            })
        },
    );
    assert_eq!(
        summary
            .map(|summary| (summary.drawn, summary.failed))
            .unwrap(),
        (2, 1)
    );
    assert_eq!(
        desk.tree("out").into_keys().collect::<Vec<_>>(),
        ["000.obj.txt", "002.obj.txt"]
    );
}

#[test]
fn another_programs_file_is_not_mistaken_for_the_record() {
    let desk = Desk::with_models(1);
    let theirs = "{\"name\": \"a\"}\n{\"name\": \"b\"}\n";
    desk.put("batch.jsonl", theirs);
    desk.fail("batch in -o . --size 8", "not the record of a batch");
    assert_eq!(desk.bytes("batch.jsonl"), theirs.as_bytes());
}

#[test]
fn models_that_cannot_be_read_are_recorded_and_other_files_are_counted() {
    let desk = Desk::with_models(1);
    let unsupported = ["a.FBX", "b.3mf", "c.step", "d.usdz", "e.blend", "f.zip"];
    let companions = [
        "a.png",
        "a.mtl",
        "a.bin",
        "README",
        "licence.txt",
        "meta.json",
        ".hidden.obj",
    ];
    for name in unsupported.into_iter().chain(companions) {
        desk.put(&format!("in/{name}"), "{}");
    }
    desk.put("in/g.obj.txt", triangle(1));
    desk.put("in/h", [&b"glTF\x02\0\0\0"[..], &[0; 20]].concat());
    desk.put("in/i.dat", [&[0; 80][..], &[1, 0, 0, 0], &[0; 50]].concat());
    let ran = desk.run("batch in -o out --size 8");
    let expected = "10 models: 1 drawn, 0 up to date, 9 failed; 7 other files skipped";
    assert!(
        ran.code == Some(2) && ran.out.starts_with(expected),
        "{}",
        ran.out
    );
    let record = desk.record("out/batch.jsonl");
    for (line, cause) in [
        (1, "not supported"),
        (6, "archive"),
        (7, ".obj model"),
        (8, ".glb"),
        (9, ".stl"),
    ] {
        assert!(
            record[line]["error"].to_string().contains(cause),
            "{}",
            record[line]
        );
    }
    assert!(
        desk.run("batch in/README -o named")
            .out
            .contains("1 failed")
    );
}

#[cfg(unix)]
#[test]
fn links_out_of_the_input_folder_are_refused_unless_they_are_named() {
    let desk = Desk::with_models(1);
    desk.put("private/secret.obj", triangle(5));
    for (link, target) in [
        ("in/file.obj", "../private/secret.obj"),
        ("in/folder", "../private"),
        ("in/indirect.obj", "folder/secret.obj"),
        ("in/inside.obj", "000.obj"),
        ("in/parent", ".."),
    ] {
        std::os::unix::fs::symlink(target, desk.path(link)).unwrap();
    }
    let ran = desk.run("batch in -o out --size 8");
    assert_eq!(ran.err.matches("leads out of the input folder").count(), 4);
    assert_eq!(
        desk.tree("out").into_keys().collect::<Vec<_>>(),
        ["000.obj.png", "inside.obj.png"]
    );
    assert_eq!(desk.record("out/batch.jsonl").len(), 6);
    desk.draws(1, "in/folder -o named --size 8");
}

#[test]
fn a_version_1_record_is_read_and_resumed() {
    let desk = Desk::with_models(2);
    let model = desk.path("in/000.obj").canonicalize().unwrap();
    desk.put("out/000.obj.png", "an earlier picture");
    let hashed = |file: &str, path: std::path::PathBuf| json!({"file": file, "xxh128": Digest::of_file(path).unwrap()});
    let line = |options_hash: &Value| {
        let input = hashed(&model.to_str().unwrap().replace('\\', "/"), model.clone());
        let output = hashed("000.obj.png", desk.path("out/000.obj.png"));
        format!(
            r#"{{"name":"000.obj","outputs":[{output}],"inputs":[{input}],"recipe":{options_hash}}}"#
        ) + "\n"
    };
    desk.draws(1, "in/001.obj -o other --size 8");
    desk.put(
        "out/batch.jsonl",
        line(&desk.record("other/batch.jsonl")[0]["recipe"]),
    );
    desk.draws(1, "in -o out --size 8");
    assert_eq!(desk.bytes("out/000.obj.png"), b"an earlier picture");
}

#[test]
fn files_that_the_user_did_not_name_are_kept() {
    let desk = Desk::with_models(1);
    desk.put("out/.batch/mine.txt", "mine");
    desk.draws(1, "in -o out --size 8");
    assert_eq!(desk.bytes("out/.batch/mine.txt"), b"mine");

    desk.put("showcase.png", "mine");
    for _ in 0..2 {
        assert!(desk.succeed("").err.contains("showcase-2.png"));
    }
    assert_eq!(desk.bytes("showcase.png"), b"mine");
    assert!(desk.picture("showcase-2.png").width() > 100);
}
