//! Resolving the files that a model refers to.

use super::*;
use kawara::import::{ImportError, Loader, Resolver};
use std::fs;
use std::path::PathBuf;

/// A folder with these images in it. The first is 1 texel wide, the next 2, and so on.
struct Folder(tempfile::TempDir);

impl Folder {
    fn with(pictures: &[&str]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        pictures
            .iter()
            .zip(1..)
            .for_each(|(name, width)| drop(folder.write(name, png(width))));
        folder
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, bytes).unwrap();
        path
    }

    /// Which image a model gets, if any, and the warnings.
    fn resolve(&self, model: &str, reference: &str, options: &Options) -> (Option<u32>, String) {
        let loaded = kawara::import::load(
            self.write(model, Dae::new().textured(reference).text()),
            options,
        )
        .unwrap();
        let width = parts(&loaded.scene)[0]
            .material
            .base_map
            .as_ref()
            .map(|map| map.texture.size()[0]);
        assert_eq!(loaded.files.len(), 1 + usize::from(width.is_some()));
        (
            width,
            loaded.warnings.iter().map(ToString::to_string).collect(),
        )
    }
}

#[test]
fn any_spelling_of_a_path_finds_its_file() {
    let folder = Folder::with(&[
        "Maps/old wall.png",
        "old wall.png",
        "50%20.png",
        "Größe.png",
    ]);
    let absolute = format!(
        "file://{}/Maps/old%20wall.png",
        folder.0.path().canonicalize().unwrap().display()
    );
    for (reference, width) in [
        ("Maps/old%20wall.png", 1),
        (".\\maps\\OLD WALL.PNG", 1),
        ("Maps%5Cold wall.png", 1),
        ("\n  Maps/../old wall.png\n", 2),
        ("file://old wall.png", 2),
        ("50%20.png", 3),
        ("GR%C3%96%C3%9FE.png", 4),
        (&absolute, 1),
    ] {
        assert_eq!(
            folder.resolve("m.dae", reference, &Options::default()),
            (Some(width), String::new()),
            "{reference}"
        );
    }
}

#[test]
fn an_absolute_path_is_matched_by_its_suffix() {
    let folder = Folder::with(&["a/wall.png", "b/wall.png", "textures/wood/oak.png"]);
    for (reference, width) in [
        ("C:\\Work\\B\\WALL.PNG", Some(2)),
        ("file:///C:/Work/a/wall.png", Some(1)),
        ("/home/author/oak.png", Some(3)),
        ("package://robot/b/wall.png", Some(2)),
        ("../../oak.png", Some(3)),
        ("wall.png", None),
    ] {
        let (found, said) = folder.resolve("m.dae", reference, &Options::default());
        assert_eq!(found, width, "{reference}");
        assert_says(said, &[reference]);
    }
}

#[test]
fn a_name_is_found_in_either_unicode_form_and_in_latin_1() {
    for stored in ["é/béton.png", "e\u{301}/be\u{301}ton.png"] {
        let folder = Folder::with(&[stored]);
        let resolve = |reference| folder.resolve("m.dae", reference, &Options::default());
        let in_memory = MemoryResolver::default().with(stored, Vec::new());
        for reference in [
            "é/béton.png",
            "E\u{301}/be\u{301}ton.png",
            "%E9/b%E9ton.png",
            "C:/be%CC%81ton.png",
        ] {
            assert_eq!(resolve(reference).0, Some(1), "{reference}");
            assert!(
                in_memory.find(reference, "m.dae".as_ref()).is_ok(),
                "{reference}"
            );
        }
        assert_eq!(resolve("é/beton.png").0, None);
        assert_says(resolve("%BA%EC.png").1, &["UTF-8"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_whose_own_name_is_in_latin_1_is_found() {
    use std::os::unix::ffi::OsStrExt;
    let folder = Folder::with(&[]);
    fs::write(
        folder
            .0
            .path()
            .join(std::ffi::OsStr::from_bytes(b"b\xe9ton.png")),
        png(1),
    )
    .unwrap();
    assert_eq!(
        folder.resolve("m.dae", "béton.png", &Options::default()),
        (Some(1), String::new())
    );
}

#[test]
fn a_loader_lists_a_folder_once_for_all_its_models() {
    let (folder, loader) = (Folder::with(&[]), Loader::default());
    let [first, second] =
        ["1.dae", "2.dae"].map(|name| folder.write(name, Dae::new().textured("a.png").text()));
    let files_read = |loader: &Loader, model| loader.load(model).unwrap().files.len();
    assert_eq!(files_read(&loader, &first), 1);
    folder.write("maps/A.png", png(1));
    assert_eq!(
        [&loader, &Loader::default()].map(|loader| files_read(loader, &second)),
        [1, 2]
    );
}

#[test]
fn nothing_outside_the_root_is_read_until_the_root_is_moved() {
    let folder = Folder::with(&["private.png", "upload-other/private.png", "upload/own.png"]);
    let top = folder.0.path().canonicalize().unwrap();
    let absolute = top.join("private.png").display().to_string();
    let uri = format!("file://{absolute}");
    let mut references = vec![
        "../private.png",
        "..\\private.png",
        "%2e%2e%2fprivate.png",
        "../upload-other/private.png",
        &absolute,
        &uri,
    ];
    #[cfg(unix)]
    for (link, target, reference) in [
        ("link.png", "../private.png", "link.png"),
        ("up", "..", "UP/private.png"),
    ] {
        std::os::unix::fs::symlink(target, top.join("upload").join(link)).unwrap();
        references.push(reference);
    }
    for reference in references {
        let (found, said) = folder.resolve("upload/m.dae", reference, &Options::default());
        assert_eq!(found, None, "{reference}");
        assert_says(said, &["--asset-root"]);
        let options = Options {
            asset_root: Some(top.clone()),
            ..Options::default()
        };
        assert!(
            folder
                .resolve("upload/m.dae", reference, &options)
                .0
                .is_some(),
            "{reference}"
        );
    }
    assert_says(
        folder
            .resolve("upload/m.dae", "../absent.png", &Options::default())
            .1,
        &["--asset-root"],
    );
}

#[test]
fn no_network_request_is_made() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let url = format!("http://{}/a.png", server.local_addr().unwrap());
    assert_says(
        Folder::with(&[])
            .resolve("m.dae", &url, &Options::default())
            .1,
        &[&url, "not fetched"],
    );
    assert!(server.accept().is_err());
}

#[test]
fn a_model_opens_by_uri_and_what_cannot_be_opened_says_why() {
    let folder = Folder::with(&["a.png", "folder.dae/a.png"]);
    let open = |path: PathBuf| kawara::import::load(path, &Options::default());
    let path = folder.write("my model.Dae", Dae::new().text());
    assert_eq!(
        area(
            &open(
                format!("file://{}", path.display())
                    .replace(' ', "%20")
                    .into()
            )
            .unwrap()
            .scene
        ),
        4.0
    );
    assert!(matches!(
        open(path.with_file_name("absent.dae")),
        Err(ImportError::Io { .. })
    ));
    assert_says(
        open(path.with_file_name("folder.dae")).unwrap_err(),
        &["is a folder"],
    );
    assert_says(
        open(path.with_file_name("a.png")).unwrap_err(),
        &["a.png", ".dae"],
    );
}
