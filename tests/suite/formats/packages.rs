//! `package://`, and the folders that a URDF file may read.

use super::{obj, png, urdf};
use kawara::import::{ImportError, Loaded, Options, load};
use std::fs;
use tempfile::TempDir;

/// Two packages that each have a `meshes/part.obj`, and a mesh outside both. The arm's folder and name differ.
fn workspace() -> TempDir {
    let top = tempfile::tempdir().unwrap();
    let mesh = obj::square("mtllib part.mtl\nusemtl a\nf 1/1 2/2 3/3").bytes;
    let mut files = vec![("secret.obj".into(), mesh.clone())];
    for (folder, name) in [("arm-main", "arm"), ("hand", "hand")] {
        let manifest = format!("<package><name>\n{name}\n</name></package>");
        files.extend([
            (format!("{folder}/package.xml"), manifest.into()),
            (format!("{folder}/meshes/part.obj"), mesh.clone()),
            (
                format!("{folder}/meshes/part.mtl"),
                "newmtl a\nmap_Kd ../maps/a.png".into(),
            ),
            (format!("{folder}/maps/a.png"), png()),
        ]);
    }
    for (name, bytes) in files {
        let path = top.path().join::<String>(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    fs::create_dir_all(top.path().join("arm-main/robots/urdf")).unwrap();
    top
}

fn load_reference(
    top: &TempDir,
    reference: &str,
    options: &Options,
) -> Result<Loaded, ImportError> {
    let path = top.path().join("arm-main/robots/urdf/r.urdf");
    let robot = urdf::with_visual(&format!(r#"<mesh filename="{reference}"/>"#), "");
    fs::write(&path, robot.bytes).unwrap();
    load(path, options)
}

#[test]
fn a_package_is_an_enclosing_folder_or_a_named_one() {
    let top = workspace();
    let check = |reference: &str, options: &Options, folder: &str| {
        let loaded = load_reference(&top, reference, options).unwrap();
        assert_eq!(loaded.warnings, [], "{reference}");
        let texture = loaded.files.last().unwrap();
        assert!(
            texture.ends_with(format!("{folder}/maps/a.png")),
            "{reference}"
        );
    };
    for reference in [
        "package://arm/meshes/part.obj",
        "package://arm-main/meshes/part.obj",
        "package:///arm//meshes\\Part.OBJ",
        "../../meshes/part.obj",
    ] {
        check(reference, &Options::default(), "arm-main");
    }

    let hand = "package://hand/meshes/part.obj";
    let error = load_reference(&top, hand, &Options::default()).unwrap_err();
    assert!(error.to_string().contains("--package"), "{error}");
    for folder in [top.path().join("hand"), top.path().into()] {
        let named = Options {
            packages: [("hand".into(), folder)].into(),
            ..Options::default()
        };
        check(hand, &named, "hand");
    }
    let whole_workspace = Options {
        asset_root: Some(top.path().into()),
        ..Options::default()
    };
    check(hand, &whole_workspace, "hand");
}

#[test]
fn a_package_uri_reads_nothing_else() {
    let top = workspace();
    let secret = top.path().join("secret.obj");
    #[cfg(unix)]
    std::os::unix::fs::symlink(&secret, top.path().join("hand/link.obj")).unwrap();
    let reads_a_mesh = |reference: &str, options: &Options| {
        load_reference(&top, reference, options).is_ok_and(|loaded| loaded.files.len() > 1)
    };
    let named = Options {
        packages: [("hand".into(), top.path().join("hand"))].into(),
        ..Options::default()
    };
    for reference in [
        "package://arm/../secret.obj",
        "package://hand/../secret.obj",
        "package://hand/%2e%2e/secret.obj",
        "package://hand/link.obj",
        "package://../secret.obj",
        "../../../secret.obj",
        &format!("package://arm/{}", secret.display()),
        &format!("file://{}", secret.display()),
    ] {
        assert!(!reads_a_mesh(reference, &named), "{reference}");
    }

    let own = "package://arm-main/meshes/part.obj";
    assert!(reads_a_mesh(own, &Options::default()));
    let narrow = Options {
        asset_root: Some(top.path().join("arm-main/robots")),
        ..Options::default()
    };
    assert!(!reads_a_mesh(own, &narrow));
    fs::remove_file(top.path().join("arm-main/package.xml")).unwrap();
    assert!(!reads_a_mesh(own, &Options::default()));
}
