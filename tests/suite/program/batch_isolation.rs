//! A model that crashes, hangs or exhausts memory fails alone, and no worker outlives its batch.

use super::Desk;
use kawara::batch::{Batch, BatchError, WorkerLimits, find_inputs};
use std::hint::black_box;
use std::process::Command;
use std::time::Duration;

/// Tells a copy of this test program to act as a worker, and names its output folder.
const WORKER_VARIABLE: &str = "KAWARA_TEST_WORKER_OUTPUT";

fn overflow_the_stack(depth: u64) -> u64 {
    if black_box(true) {
        overflow_the_stack(depth + 1) + black_box([depth; 64])[7]
    } else {
        0
    }
}

/// Misbehaves on models 1 to 4, each in its own way.
fn serve_badly(batch: &Batch) {
    let served = batch.serve(|loaded, _, job| {
        match loaded.files[0].file_stem().unwrap().to_str().unwrap() {
            "001" => std::process::abort(),
            "002" => _ = overflow_the_stack(0),
            "003" => loop {
                std::thread::park();
            },
            "004" => std::process::exit(0),
            _ => print!("noise on standard output"),
        }
        job.still(|files| Ok(std::fs::write(files.add("txt"), "drawn")?))
    });
    served.unwrap();
}

#[test]
fn crashes_and_hangs_fail_only_their_own_models() {
    if let Some(output) = std::env::var_os(WORKER_VARIABLE) {
        return serve_badly(&Batch::new(output, ""));
    }
    let desk = Desk::with_models(12);
    let batch = Batch::new(desk.path("out"), "");
    let inputs = find_inputs(&[desk.path("in")]).unwrap();
    let mut worker = Command::new(std::env::current_exe().unwrap());
    worker
        .args([
            "crashes_and_hangs_fail_only_their_own_models",
            "--nocapture",
        ])
        .env(WORKER_VARIABLE, &batch.folder)
        .env("RAYON_NUM_THREADS", "3")
        .current_dir(desk.path(""));
    let limits = WorkerLimits {
        time: Duration::from_secs(3),
        ..WorkerLimits::default()
    };

    let summary = batch
        .run_in_worker(&inputs, &mut worker, limits, |_, _| {})
        .unwrap();
    assert_eq!((summary.drawn + summary.kept, summary.failed), (8, 4));
    assert_eq!(desk.tree("out").len(), 8);
    let record = desk.record("out/batch.jsonl");
    for (model, cause) in [
        (1, "died"),
        (2, "died"),
        (3, "time limit of 3 s"),
        (4, "died"),
    ] {
        let error = record[model]["error"].as_str().unwrap();
        assert!(
            error.contains(&format!("00{model}.obj")) && error.contains(cause),
            "{error}"
        );
    }
    if cfg!(unix) {
        assert!(record[1]["error"].as_str().unwrap().contains("SIGABRT"));
        assert!(
            record[2]["error"]
                .as_str()
                .unwrap()
                .contains("stack overflow")
        );
    }
}

#[test]
fn a_worker_that_draws_nothing_is_an_error() {
    let desk = Desk::with_models(1);
    let inputs = find_inputs(&[desk.path("in")]).unwrap();
    let batch = Batch::new(desk.path("out"), "");
    let result = batch.run_in_worker(
        &inputs,
        &mut desk.command("--version"),
        WorkerLimits::default(),
        |_, _| {},
    );
    assert!(matches!(result, Err(BatchError::Worker(_))), "{result:?}");
}

#[test]
fn a_model_past_the_memory_limit_fails_alone_and_is_drawn_with_a_higher_one() {
    let desk = Desk::with_models(6);
    // The file is small, and its texture takes 64 MiB or more.
    let texture = kawara::Picture::from_pixel(4096, 4096, [200, 90, 20, 255].into());
    kawara::output::save(&texture, desk.path("in/big.png")).unwrap();
    desk.put("in/big.mtl", "newmtl a\nmap_Kd big.png");
    desk.put("in/002.obj", "mtllib big.mtl\nusemtl a\nv 0 0 0\nv 1 0 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 0 1\nf 1/1 2/2 3/3");

    let ran = desk.run("batch in -o out --size 16 --threads 2 --memory-limit 48M");
    assert_eq!(ran.code, Some(2), "{}", ran.out);
    assert_eq!(desk.tree("out").len(), 5, "{}", ran.err);
    let error = desk.record("out/batch.jsonl")[2]["error"].to_string();
    assert!(
        error.contains("002.obj") && error.contains("memory limit of 48 MiB"),
        "{error}"
    );
    desk.draws(1, "in -o out --size 16 --memory-limit 1.5GiB");
    desk.fail("batch in -o out --memory-limit 500", "such as 500M");
}

#[cfg(target_os = "linux")]
mod signals {
    use super::*;
    use std::process::{Child, Stdio};

    /// An animation that takes far longer than any of these tests.
    const ENDLESS: &str = "--turntable --frames 1000000 --format apng --size 256 --threads 1";

    fn wait_for<T>(mut condition: impl FnMut() -> Option<T>) -> T {
        for _ in 0..6000 {
            if let Some(value) = condition() {
                return value;
            }
            std::thread::sleep(Duration::from_millis(10));
        }
        panic!("the condition never held");
    }

    /// The fields of `/proc/PID/stat` after the program's name: the state, the parent's id, and so on.
    fn process_fields(pid: &str) -> Option<Vec<String>> {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
        Some(
            stat.rsplit_once(") ")?
                .1
                .split(' ')
                .map(String::from)
                .collect(),
        )
    }

    /// The id of the batch's worker, once it has used a tenth of a second of CPU time and so is drawing.
    fn busy_worker(batch: &Child) -> String {
        const USER_TICKS: usize = 11;
        let is_busy_child = |pid: &String| {
            process_fields(pid).is_some_and(|fields| {
                fields[1] == batch.id().to_string()
                    && fields[USER_TICKS].parse::<u64>().unwrap() >= 10
            })
        };
        wait_for(|| {
            let processes = std::fs::read_dir("/proc").unwrap().flatten();
            processes
                .map(|entry| entry.file_name().display().to_string())
                .find(is_busy_child)
        })
    }

    #[test]
    fn a_worker_that_is_killed_is_recorded_with_the_signal() {
        let desk = Desk::with_models(1);
        desk.put("in/later.fbx", "");
        let mut command = desk.command(&format!("batch in -o out {ENDLESS}"));
        let mut batch = command
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let kill = format!("kill -KILL {}", busy_worker(&batch));
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
        assert_eq!(batch.wait().unwrap().code(), Some(2));
        let record = desk.record("out/batch.jsonl");
        assert!(
            record[0]["error"].to_string().contains("SIGKILL"),
            "{record:?}"
        );
        assert_eq!(record[1]["name"], "later.fbx");
    }

    #[test]
    fn the_worker_exits_when_the_batch_is_killed() {
        let desk = Desk::with_models(1);
        let mut batch = desk
            .command(&format!("batch in -o out {ENDLESS}"))
            .spawn()
            .unwrap();
        let worker = busy_worker(&batch);
        batch.kill().and_then(|()| batch.wait()).unwrap();
        wait_for(|| {
            process_fields(&worker)
                .is_none_or(|fields| fields[0] == "Z")
                .then_some(())
        });

        // Even a run with another number of shards removes what the killed one left.
        assert!(desk.path("out/.batch").exists());
        let ran = desk.run(&format!(
            "batch in -o out {ENDLESS} --time-limit 0.2 --shard 1/2"
        ));
        assert!(
            ran.code == Some(2) && ran.err.contains("time limit of 0.2 s"),
            "{}",
            ran.err
        );
        let names = crate::output_files::names_in(&desk.path("out"));
        assert_eq!(names, ["batch-1-of-2.jsonl", "batch.jsonl"]);
    }
}
