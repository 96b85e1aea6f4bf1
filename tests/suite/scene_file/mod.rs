//! Scene files.

mod meaning;
mod mistakes;
mod spellings;
mod worlds;

use kawara::import::{self, ImportError, Loaded, MemoryResolver, Options};

fn load_with_files(
    text: &str,
    files: &MemoryResolver,
    options: &Options,
) -> Result<Loaded, ImportError> {
    import::load_bytes(
        "scene.toml",
        format!("version = 1\n{text}").as_bytes(),
        files,
        options,
    )
}

/// Loads a file whose first line is the version, and whose second starts `text`.
fn load(text: &str) -> Result<Loaded, ImportError> {
    load_with_files(text, &MemoryResolver::default(), &Options::default())
}

fn reference_examples() -> impl Iterator<Item = &'static str> {
    let reference = include_str!("../../../docs/scene-files.md");
    reference
        .split("```toml")
        .skip(1)
        .map(|rest| rest.split_once("```").unwrap().0)
}

#[test]
fn the_examples_of_the_reference_load() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/scenes");
    let files = import::FolderResolver::new(folder).unwrap();
    assert!(reference_examples().count() > 10);
    for example in reference_examples() {
        let loaded = import::load_bytes(
            format!("{folder}/example.toml"),
            example.as_bytes(),
            &files,
            &Options::default(),
        );
        let loaded = loaded.unwrap_or_else(|error| panic!("{error}\n{example}"));
        assert_eq!(loaded.warnings, []);
        assert!(!loaded.scene.bounds().is_empty(), "{example}");
    }
}
