//! `.zae` files.

use super::*;
use kawara::import::{ImportError, Limit, Limits};
use std::io::{Cursor, Write};

pub(super) fn zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in entries {
        archive
            .start_file(*name, zip::write::SimpleFileOptions::default())
            .unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn open(archive: &[u8], limits: Limits) -> Result<Loaded, ImportError> {
    load_bytes(
        "box.zae",
        archive,
        &files(),
        &Options {
            limits,
            ..Options::default()
        },
    )
}

#[test]
fn the_manifest_names_the_model_and_its_textures_come_from_the_archive() {
    let archive = zip(&[
        ("decoy.dae", b"no"),
        (
            "in/the model.dae",
            Dae::new().textured("../Solid.png").text().as_bytes(),
        ),
        ("solid.png", &png(9)),
        (
            "manifest.xml",
            b"<dae_root>./in/the%20model.dae#scene</dae_root>",
        ),
    ]);
    let loaded = open(&archive, Limits::default()).unwrap();
    assert_eq!(
        parts(&loaded.scene)[0]
            .material
            .base_map
            .as_ref()
            .unwrap()
            .texture
            .size(),
        [9, 1]
    );
    assert_eq!(
        (loaded.files, loaded.warnings),
        (vec!["box.zae".into()], Vec::new())
    );
}

#[test]
fn without_a_valid_manifest_the_topmost_model_is_read() {
    let model = Dae::new().text();
    let entries = [
        ("__MACOSX/._m.dae", &b"no"[..]),
        ("a/b/c.dae", b"no"),
        ("a/M.DAE", model.as_bytes()),
    ];
    assert_eq!(
        area(&open(&zip(&entries), Limits::default()).unwrap().scene),
        4.0
    );
    let misled = zip(&[
        &entries[..],
        &[("manifest.xml", b"<dae_root>gone.dae</dae_root>")],
    ]
    .concat());
    assert_eq!(
        area(&repaired(
            open(&misled, Limits::default()).unwrap(),
            &["manifest.xml", "gone.dae"]
        )),
        4.0
    );
}

#[test]
fn a_broken_archive_is_refused() {
    let archive = zip(&[("m.dae", Dae::new().text().as_bytes())]);
    assert_says(
        open(&archive[..archive.len() / 2], Limits::default()).unwrap_err(),
        &["box.zae", "zip"],
    );
    assert_says(
        open(&zip(&[("a.png", b"")]), Limits::default()).unwrap_err(),
        &["no .dae"],
    );
}

#[test]
fn an_archive_with_a_false_size_cannot_unpack_past_the_limit() {
    let limits = Limits::default().with(Limit::UnpackedSize, 50_000);
    let mut archive = zip(&[(
        "m.dae",
        (Dae::new().text() + &" ".repeat(100_000)).as_bytes(),
    )]);
    assert_says(
        open(&archive, limits).unwrap_err(),
        &["limit", "--limit unpacked-size="],
    );

    let directory = archive
        .windows(4)
        .rposition(|bytes| bytes == b"PK\x01\x02")
        .unwrap();
    archive[directory + 24..][..4].copy_from_slice(&40_000u32.to_le_bytes());
    assert_says(
        open(&archive, limits).unwrap_err(),
        &["box.zae/m.dae", "cannot be read"],
    );
}
