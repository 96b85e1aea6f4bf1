//! The values in a trace agree with the rendered picture.

use super::random_scene::random_scene;
use super::*;
use kawara::pipeline::trace::{Fate, PointSource};

#[test]
fn a_pixel_trace_agrees_with_the_picture() {
    let mut renderer = Renderer::new();
    let mut random = fastrand::Rng::with_seed(1);
    let mut fates = Vec::new();
    for seed in (1..20).filter(|seed| seed % 4 != 0) {
        let (scene, camera) = random_scene(seed, true);
        let settings = settings(90, 70, SAMPLE_COUNTS[seed as usize / 2 % 3]);
        let picture = renderer.render(&scene, &camera, &settings).unwrap();
        for _ in 0..20 {
            let [x, y] = [random.u32(20..70), random.u32(15..55)];
            let trace = renderer
                .trace_pixel(&scene, &[view(&camera, &settings)], &settings, [x, y])
                .unwrap();
            assert_eq!([trace.encoded, trace.rgba], [picture[(x, y)].0; 2]);
            for (number, sample) in trace.samples.iter().enumerate() {
                assert_eq!(
                    sample
                        .blends
                        .last()
                        .map_or(sample.start, |step| step.result),
                    sample.colour,
                    "seed {seed}, {x},{y}"
                );
                for fragment in trace
                    .fragments
                    .iter()
                    .filter(|fragment| !fragment.was_clipped)
                {
                    let fate = fragment.fates[number];
                    assert_eq!(
                        fragment.snapped.covers(sample.subpixel),
                        fate != Fate::Missed
                    );
                    assert_eq!(
                        fate == Fate::Won,
                        sample.winner.is_some_and(
                            |winner| trace.fragments[winner].triangle == fragment.triangle
                        )
                    );
                }
            }
            for fragment in trace
                .fragments
                .iter()
                .filter(|fragment| fragment.fates.contains(&Fate::Won))
            {
                let sum = fragment
                    .lights
                    .iter()
                    .map(|light| light.reflected)
                    .sum::<Vec3>()
                    + fragment.ambient
                    + fragment.emitted;
                assert!(
                    sum.clamp(Vec3::ZERO, Vec3::ONE)
                        .abs_diff_eq(Vec3::from_slice(&fragment.colour), 1e-5)
                );
            }
            fates.extend(
                trace
                    .fragments
                    .into_iter()
                    .flat_map(|fragment| fragment.fates),
            );
        }
    }
    for fate in [
        Fate::Missed,
        Fate::Culled,
        Fate::Clipped,
        Fate::FailedAlphaTest,
        Fate::LostDepthTest { to: 0 },
        Fate::Won,
        Fate::Blended,
    ] {
        assert!(fates.contains(&fate), "no {fate:?}");
    }
}

#[test]
fn a_traced_vertex_agrees_with_the_cameras_projection() {
    let settings = Settings::new(640, 480);
    let mut snapped = 0;
    for seed in 0..10 {
        let (scene, camera) = random_scene(seed, false);
        for (node, _) in scene.nodes().filter(|(_, node)| !node.parts.is_empty()) {
            let source = PointSource::Vertex {
                node,
                part: 0,
                index: 4,
            };
            let trace = Renderer::new()
                .trace_point(&scene, &view(&camera, &settings), &settings, source)
                .unwrap()
                .unwrap();
            let Some(vertex) = trace.snapped.filter(|_| trace.view.z > 0.5) else {
                continue;
            };
            let expected = camera
                .screen_from_world(trace.world, settings.picture())
                .unwrap()
                * 256.0;
            assert!(
                expected.abs_diff_eq(vertex.subpixel.map(|at| at as f64).into(), 0.8),
                "{trace:?}"
            );
            snapped += 1;
        }
    }
    assert!(snapped > 30);
}
