//! What the fuzz targets share.

use kawara::import::{Limit, MemoryResolver, Options, load_bytes};

/// A TGA file of two texels, one of them half clear.
const PICTURE: &[u8] = b"\0\0\x02\0\0\0\0\0\0\0\0\0\x02\0\x01\0\x20\x08\xff\0\0\xff\0\xff\0\x80";

/// Loads `bytes` as the file `name`, which can name itself, a picture and a model. Then poses the scene.
pub fn exercise(name: &str, bytes: &[u8]) {
    let files = MemoryResolver::default()
        .with(name, bytes)
        .with("maps/wall a.png", PICTURE)
        .with(
            "rigged.dae",
            include_bytes!("../../tests/suite/collada/files/rigged.dae"),
        );
    // Low limits keep each run short, and put the checks themselves within the fuzzer's reach.
    let mut options = Options::default();
    options.limits = Limit::all().fold(options.limits, |limits, limit| match limit {
        Limit::Instances | Limit::Triangles | Limit::Particles => limits.with(limit, 20_000),
        Limit::Texels | Limit::TotalTexels | Limit::UnpackedSize => limits.with(limit, 1 << 20),
        _ => limits,
    });
    match load_bytes(name, bytes, &files, &options) {
        Ok(mut loaded) => {
            loaded.scene.set_time(0.7);
            let _ = (loaded.scene.bounds(), loaded.scene.cameras().count());
        }
        Err(error) => assert!(!error.to_string().contains(char::is_control)),
    }
}
