//! Which folders a model may read.

use super::gltf_file::Gltf;
use super::{obj, png};
use kawara::import::{Options, load};
use serde_json::json;
use std::fs;
use std::path::PathBuf;

/// A temporary folder.
struct Folder(tempfile::TempDir);

impl Folder {
    /// Each of the files holds a PNG image.
    fn with(files: &[&str]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        for name in files {
            folder.write(name, png());
        }
        folder
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    /// Loads a glTF file, an OBJ file and a scene file in `folder`, each with one texture. They must agree.
    /// Returns whether the texture was read, and the glTF file's warnings.
    #[track_caller]
    fn load_texture(&self, folder: &str, reference: &str) -> (bool, String) {
        let write = |name: &str, bytes: &[u8]| self.write(&format!("{folder}/{name}"), bytes);
        write(
            "my paints.mtl",
            format!("newmtl Paint #2\nmap_Kd {reference}").as_bytes(),
        );
        let models = [
            write(
                "m.glb",
                &Gltf::textured(json!({"uri": reference})).glb().bytes,
            ),
            write("m.obj", &obj::painted("").bytes),
            write("m.toml", b"version = 1\n[[model]]\nfile = \"m.glb\""),
        ];
        let results = models.map(|model| load(model, &Options::default()).unwrap());
        let was_read = results.each_ref().map(|loaded| {
            let mut parts = loaded.scene.nodes().flat_map(|(_, node)| &node.parts);
            parts.any(|part| part.material.base_map.is_some())
        });
        assert_eq!(was_read, [was_read[0]; 3], "{reference}");
        let warnings = results[0].warnings.iter().map(|warning| &*warning.message);
        (was_read[0], warnings.collect())
    }

    #[track_caller]
    fn can_read(&self, folder: &str, reference: &str) -> bool {
        self.load_texture(folder, reference).0
    }
}

#[test]
fn a_robot_package_is_one_root() {
    for manifest in ["package.xml", "model.config", "model.sdf"] {
        let manifest = format!("robot/{manifest}");
        let folder = Folder::with(&[&manifest, "robot/skins/t.png", "private.png"]);
        assert!(folder.can_read("robot/meshes", "../skins/t.png"));
        assert!(folder.can_read("robot/meshes/arm/visual", "../../../skins/t.png"));
        assert!(!folder.can_read("robot/meshes", "../../private.png"));
    }
}

#[test]
fn in_a_package_a_bare_name_is_not_looked_for_in_another_models_folder() {
    let folder = Folder::with(&[
        "package.xml",
        "meshes/leg/other.png",
        "images/a.png",
        "meshes/b.png",
        "meshes/arm/x/y/c.png",
    ]);
    let found =
        ["other.png", "a.png", "b.png", "c.png"].map(|name| folder.can_read("meshes/arm/x", name));
    assert_eq!(found, [false, true, true, true]);
}

#[test]
fn outside_a_package_only_materials_and_textures_are_opened() {
    let private = [
        "a.png",
        "private/b.png",
        "images/c.png",
        "meshes/d.png",
        "meshes/other/e.png",
        "meshes/textures/f.png",
    ];
    let shared = ["materials/textures/g.png", "Textures/h.png"];
    let folder = Folder::with(&[&private[..], &shared].concat());
    for path in private.into_iter().chain(shared) {
        let name = path.rsplit('/').next().unwrap();
        for reference in [
            format!("../../{path}"),
            format!("../../{}", path.to_uppercase()),
            format!("../../textures/../{path}"),
            format!("package://robot/{path}"),
            format!("C:/{path}"),
            name.replace("png", "tga"),
            path.into(),
            name.into(),
        ] {
            let can_read = folder.can_read("meshes/upload", &reference);
            assert_eq!(can_read, shared.contains(&path), "{reference}");
        }
    }
}

#[cfg(unix)]
#[test]
fn links_do_not_lead_out_and_warnings_do_not_reveal_what_is_outside() {
    let references = [
        "../../private/t.png",
        "../../textures/t.png",
        "../other/t.png",
        "file.png",
        "folder/t.png",
        "t.png",
    ];
    let folder = Folder::with(&["meshes/upload/own.png"]);
    for (link, target) in [
        ("textures", "private"),
        ("meshes/upload/file.png", "../../private/t.png"),
        ("meshes/upload/folder", "../../private"),
    ] {
        std::os::unix::fs::symlink(target, folder.0.path().join(link)).unwrap();
    }
    let load_all = || references.map(|reference| folder.load_texture("meshes/upload", reference));
    let while_absent = load_all();
    folder.write("private/t.png", png());
    folder.write("meshes/other/t.png", png());
    assert_eq!(load_all(), while_absent);
    assert!(while_absent.iter().all(|(was_read, _)| !was_read));
    assert!(while_absent[0].1.contains("--asset-root"));
}
