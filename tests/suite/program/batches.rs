//! `batch`: names, failures, resuming and shards.

use super::Desk;
use kawara::batch::{Batch, find_inputs};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;

fn triangle(number: usize) -> String {
    format!("v 0 0 0\nv 1 0 0\nv {number} 2 1\nf 1 2 3\n")
}

impl Desk {
    fn with_models(count: usize) -> Self {
        let desk = Self::new();
        (0..count).for_each(|number| desk.put(&format!("in/{number:03}.obj"), triangle(number)));
        desk
    }

    /// Every file under a folder, hidden or not, but for the records.
    fn tree(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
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

    fn record(&self, name: &str) -> Vec<Value> {
        serde_json::Deserializer::from_slice(&self.bytes(name))
            .into_iter()
            .map(Result::unwrap)
            .collect()
    }

    /// Runs a batch, which must draw this many models.
    #[track_caller]
    fn draws(&self, drawn: usize, words: &str) {
        let out = self.succeed(&format!("batch {words}")).out;
        assert!(out.contains(&format!(": {drawn} drawn")), "{out}");
    }
}

#[test]
fn each_input_has_its_own_name_and_a_bad_one_costs_only_itself() {
    let desk = Desk::new();
    for (number, name) in [
        "a/x.obj",
        "b/x.obj",
        "b/deep/x.OBJ",
        "b/.hidden.obj",
        "b/notes.txt",
    ]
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
    ["in/X.obj", "in/x.obj"]
        .into_iter()
        .zip(0..)
        .for_each(|(name, number)| desk.put(name, triangle(number)));
    std::os::unix::fs::symlink(".", desk.path("in/again")).unwrap();
    desk.draws(2, "in -o out --size 8");
    assert_eq!(
        desk.tree("out").into_keys().collect::<Vec<_>>(),
        ["X.obj.png", "x.obj.2.png"]
    );
}

#[test]
fn only_what_changed_is_drawn_again() {
    let (desk, words) = (Desk::with_models(4), "in -o out --size 16");
    desk.put(
        "in/001.obj",
        format!("mtllib paint.mtl\nusemtl a\n{}", triangle(1)),
    );
    desk.draws(4, words);
    let (pictures, record) = (desk.tree("out"), desk.bytes("out/batch.jsonl"));
    desk.draws(
        0,
        &format!("{words} --threads 3 --simd baseline --limit triangles=99"),
    );

    desk.put("out/002.obj.png", &pictures["002.obj.png"][..100]);
    fs::remove_file(desk.path("out/003.obj.png")).unwrap();
    desk.draws(2, words);
    desk.put("out/batch.jsonl", &record[..record.len() - 20]);
    desk.draws(1, words);
    assert!(desk.tree("out") == pictures && desk.bytes("out/batch.jsonl") == record);

    // The model; a file that it missed; that file's contents. Each keeps its length.
    for (name, text) in [
        ("in/000.obj", &*triangle(7)),
        ("in/paint.mtl", "newmtl a\nKd 1 0 0"),
        ("in/paint.mtl", "newmtl a\nKd 0 1 0"),
    ] {
        desk.put(name, text);
        desk.draws(1, words);
    }
    desk.draws(4, &format!("{words} --background red"));
}

#[test]
fn a_killed_run_resumes_and_ends_as_a_whole_run_does() {
    let desk = Desk::with_models(120);
    let words = "in -o out --size 96 --threads 2";
    let mut run = desk.command(&format!("batch {words}")).spawn().unwrap();
    let lines = || {
        fs::read(desk.path("out/batch.jsonl"))
            .unwrap_or_default()
            .windows(2)
            .filter(|it| it == b"}\n")
            .count()
    };
    while lines() < 5 && run.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    run.kill().and_then(|()| run.wait()).unwrap();
    desk.draws(120 - lines(), words);
    desk.draws(120, "in -o whole --size 96");
    assert!(
        desk.tree("out") == desk.tree("whole")
            && desk.bytes("out/batch.jsonl") == desk.bytes("whole/batch.jsonl")
    );
}

#[test]
fn shards_together_are_the_single_run() {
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
fn a_panic_costs_one_model_and_a_second_run_is_kept_out() {
    let desk = Desk::with_models(3);
    let (batch, inputs) = (
        Batch::new(desk.path("out"), ""),
        find_inputs(&[desk.path("in")]).unwrap(),
    );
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
                    Err("it was let in".into())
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
fn another_programs_file_is_not_taken_for_the_record() {
    let (desk, theirs) = (
        Desk::with_models(1),
        "{\"name\": \"a\"}\n{\"name\": \"b\"}\n",
    );
    desk.put("batch.jsonl", theirs);
    desk.fail("batch in -o . --size 8", "not the record of a batch");
    assert_eq!(desk.bytes("batch.jsonl"), theirs.as_bytes());
}
