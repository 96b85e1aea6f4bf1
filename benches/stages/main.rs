//! The pipeline's stages at each instruction set, and how they scale: `cargo bench --bench stages [-- WORDS]`.
//!
//! WORDS select tables (`levels`, `scaling`) and workloads by name. Frames are 1920x1080 with four samples, and each
//! figure is the fastest of several frames, in milliseconds.

mod workloads;

use kawara::pipeline::{FrameStats, SimdLevel};
use kawara::scene::View;
use kawara::{Camera, Renderer, Samples, Scene, Settings};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use std::alloc::System;
use std::time::{Duration, Instant};
use workloads::{WORKLOADS, Workload};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

struct Timing {
    ms: f64,
    stats: FrameStats,
    allocations: usize,
}

fn main() {
    let words: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let chosen = |name: &str, among: &[&str]| {
        words.iter().any(|word| word == name)
            || !words.iter().any(|word| among.contains(&word.as_str()))
    };
    let names = WORKLOADS.each_ref().map(|workload| workload.name);
    let workloads: Vec<_> = WORKLOADS
        .iter()
        .filter(|workload| chosen(workload.name, &names))
        .collect();
    if chosen("levels", &["levels", "scaling"]) {
        levels(&workloads);
    }
    if chosen("scaling", &["levels", "scaling"]) {
        scaling(&workloads);
    }
}

fn full_hd() -> Settings {
    Settings::new(1920, 1080)
}

fn levels(workloads: &[&Workload]) {
    for (row, workload) in workloads.iter().enumerate() {
        let shot = workload.build(workload.amount);
        for (turn, simd) in SimdLevel::available().enumerate() {
            let Timing { ms, stats, .. } = time(&shot, &Settings { simd, ..full_hd() });
            if (row, turn) == (0, 0) {
                println!(
                    "{:<20}{:>8}{}",
                    "",
                    "frame",
                    String::from_iter(stats.stages.iter().map(|(name, _)| format!("{name:>10}")))
                );
            }
            let stages = stats
                .stages
                .iter()
                .map(|(_, time)| format!("{:>10.2}", time.as_secs_f64() * 1e3));
            println!(
                "{:<11}{:<9}{ms:>8.2}{}",
                workload.name,
                format!("{simd:?}"),
                String::from_iter(stages)
            );
        }
    }
}

fn scaling(workloads: &[&Workload]) {
    let one_thread = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .expect("a thread");
    println!("\n{} threads", rayon::current_num_threads());
    let heads = [
        "frame",
        "ten times",
        "1 sample",
        "8 samples",
        "speed-up",
        "serial %",
        "allocs",
    ];
    println!(
        "{:<44}{}",
        "",
        String::from_iter(heads.map(|head| format!("{head:>10}")))
    );
    for workload in workloads {
        let shot = workload.build(workload.amount);
        let (usual, alone) = (
            time(&shot, &full_hd()),
            one_thread.install(|| time(&shot, &full_hd())),
        );
        let serial = alone.stats.stages[0].1.as_secs_f64() * 1e5 / alone.ms;
        let [one, eight] = [Samples::One, Samples::Eight].map(|samples| {
            time(
                &shot,
                &Settings {
                    samples,
                    ..full_hd()
                },
            )
            .ms
        });
        let tenfold = time(&workload.build(workload.amount * 10), &full_hd()).ms;
        let figures = [usual.ms, tenfold, one, eight, alone.ms / usual.ms, serial]
            .map(|figure| format!("{figure:>10.2}"));
        let what = format!("{} {}", workload.amount, workload.unit);
        println!(
            "{:<11}{what:<33}{}{:>10}",
            workload.name,
            String::from_iter(figures),
            usual.allocations
        );
    }
}

fn time((scene, camera): &(Scene, Camera), settings: &Settings) -> Timing {
    let (mut renderer, mut pixels) = (Renderer::new(), vec![[0; 4]; settings.picture().area()]);
    let views = [View {
        camera: *camera,
        viewport: settings.picture(),
    }];
    let mut frame = || {
        let (start, allocator) = (Instant::now(), Region::new(ALLOCATOR));
        let stats = renderer
            .render_into(scene, &views, settings, &mut pixels)
            .expect("a frame");
        let change = allocator.change();
        Timing {
            ms: start.elapsed().as_secs_f64() * 1e3,
            stats,
            allocations: change.allocations + change.reallocations,
        }
    };
    frame();
    let start = Instant::now();
    let frames = (0..)
        .take_while(|&count| count < 3 || start.elapsed() < Duration::from_millis(250))
        .map(|_| frame());
    frames
        .min_by(|a, b| a.ms.total_cmp(&b.ms))
        .expect("three frames")
}
