//! The code that all fuzz targets share.

use kawara::import::{Limit, MemoryResolver, Options, load_bytes};

/// A TGA image of two texels. The second is half transparent.
const IMAGE: &[u8] = b"\0\0\x02\0\0\0\0\0\0\0\0\0\x02\0\x01\0\x20\x08\xff\0\0\xff\0\xff\0\x80";

/// Loads `bytes` as the file `name`, and poses the scene. The file can refer to itself, an image and a model.
pub fn exercise(name: &str, bytes: &[u8]) {
    let model = include_bytes!("../../tests/suite/collada/files/rigged.dae");
    exercise_with(name, bytes, ("rigged.dae", model));
}

/// Like [`exercise`], with the name and contents of another file in place of the model.
pub fn exercise_with(name: &str, bytes: &[u8], other: (&str, &[u8])) {
    let files = MemoryResolver::default()
        .with(name, bytes)
        .with("maps/wall a.png", IMAGE)
        .with(other.0, other.1);
    // Low limits keep each run short, and let the fuzzer reach the limit checks.
    let mut options = Options::default();
    options.limits = Limit::all().fold(options.limits, |limits, limit| match limit {
        Limit::Instances | Limit::Triangles | Limit::Particles => limits.with(limit, 20_000),
        Limit::Texels | Limit::TotalTexels | Limit::UnpackedSize => limits.with(limit, 1 << 20),
        _ => limits,
    });
    match load_bytes(name, bytes, &files, &options) {
        Ok(mut loaded) => {
            let robot = loaded.scene.robots().next();
            if let Some((id, robot)) = robot.map(|(id, robot)| (id, robot.clone())) {
                let joints = robot.joints().iter();
                let positions = joints.map(|it| (&it.name, vec![0.7; it.kind.value_count()]));
                loaded.scene.set_joints(id, positions).unwrap();
            }
            loaded.scene.set_time(0.7);
            let _ = (loaded.scene.bounds(), loaded.scene.cameras().count());
        }
        Err(error) => assert!(!error.to_string().contains(char::is_control)),
    }
}
