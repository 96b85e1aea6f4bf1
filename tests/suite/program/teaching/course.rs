//! Checks the course and the illustrated manual pages: each command runs and prints what is shown,
//! and each link resolves.

use super::{Desk, ROOT, scene};
use std::fs;
use std::path::{Path, PathBuf};

fn pages() -> Vec<(PathBuf, String)> {
    let chapters = fs::read_dir(format!("{ROOT}/docs/course"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let pages = chapters.filter(|path| path.is_file()).chain(
        ["explain", "gallery", "viewer"].map(|name| format!("{ROOT}/docs/{name}.md").into()),
    );
    pages
        .map(|path| {
            (
                path.clone(),
                fs::read_to_string(path).unwrap().replace('\r', ""),
            )
        })
        .collect()
}

/// In a `console` block, the lines under a command are those that it prints. `...` stands for any
/// lines that are left out.
#[test]
fn commands_print_what_the_pages_show() {
    let desk = Desk::new();
    let mut lines_checked = 0;
    for (path, page) in pages() {
        let blocks = page
            .split("```console")
            .skip(1)
            .map(|rest| rest.split("```").next().unwrap());
        for session in blocks.flat_map(|block| block.split("\n$ kawara ").skip(1)) {
            let (command, shown) = session.split_once('\n').unwrap_or((session, ""));
            let word = |word: &str| word.strip_prefix("scenes/").map_or(word.into(), scene);
            let ran = desk.succeed(&command.split(' ').map(word).collect::<Vec<_>>().join(" "));
            let printed = format!("\n{}{}", ran.out, ran.err);
            let mut rest = &printed[..];
            for run in format!("\n{}\n", shown.trim_end())
                .split("\n...")
                .filter(|run| !run.trim().is_empty())
            {
                let run = format!("{}\n", run.trim_end());
                let Some(at) = rest.find(&run) else {
                    panic!(
                        "{}: `kawara {command}` does not print{run}It prints:{printed}",
                        path.display()
                    );
                };
                rest = &rest[at + run.len() - 1..];
                lines_checked += run.trim().lines().count();
            }
        }
    }
    assert!(
        lines_checked > 100,
        "only {lines_checked} lines were checked"
    );
}

/// A page names a function as "`name` in [file](path)" or "`Type::name` in [file](path)".
#[test]
fn the_functions_that_pages_name_exist() {
    let mut checked = 0;
    for (path, page) in pages() {
        let page = page.split_whitespace().collect::<Vec<_>>().join(" ");
        let pieces: Vec<&str> = page.split("` in [").collect();
        for pair in pieces.windows(2) {
            let full_name = pair[0].rsplit('`').next().unwrap();
            let (owner, name) = full_name.rsplit_once("::").unwrap_or(("", full_name));
            let link = pair[1].split(['(', ')']).nth(1).unwrap();
            let source = fs::read_to_string(path.parent().unwrap().join(link)).unwrap();
            let has_function =
                source.contains(&format!("fn {name}(")) || source.contains(&format!("fn {name}<"));
            assert!(
                has_function && source.contains(owner),
                "{}: {link} has no {full_name}",
                path.display()
            );
            checked += 1;
        }
    }
    assert!(checked > 30, "only {checked} functions were checked");
}

#[test]
fn every_chapter_has_a_figure_an_equation_a_command_both_sources_and_an_exercise() {
    let parts = [
        "](figures/",
        "```text",
        "```console",
        "](../../examples/pipeline.rs)",
        "](../../src/pipeline/",
        "## Exercise",
    ];
    for (path, page) in pages() {
        let file_name = path.file_name().unwrap().to_string_lossy();
        if file_name.starts_with(char::is_numeric) {
            for part in parts {
                assert!(page.contains(part), "{file_name} has no {part}");
            }
        }
    }
}

#[test]
fn the_files_that_the_one_page_pipeline_names_exist() {
    let example = fs::read_to_string(format!("{ROOT}/examples/pipeline.rs")).unwrap();
    let mut checked = 0;
    for word in example.split_whitespace() {
        let is_in_a_stage = word.starts_with(char::is_numeric) && word.contains('_');
        if is_in_a_stage && word.contains('/') {
            let path = format!("{ROOT}/src/pipeline/{}", word.trim_end_matches(['.', ',']));
            assert!(Path::new(&path).exists(), "{path} does not exist");
            checked += 1;
        }
    }
    assert!(checked >= 8, "only {checked} files were checked");
}

#[test]
fn links_lead_to_files_and_every_figure_is_used() {
    let mut targets = Vec::new();
    for (path, page) in pages() {
        for rest in page.split("](").skip(1) {
            let link = rest.split([')', '#']).next().unwrap();
            let Ok(target) = path.parent().unwrap().join(link).canonicalize() else {
                panic!("{} links to {link}, which does not exist", path.display());
            };
            targets.push(target);
        }
    }
    let folders = ["docs/course/figures", "docs/figures"]
        .map(|folder| fs::read_dir(Path::new(ROOT).join(folder)).unwrap());
    for figure in folders.into_iter().flatten() {
        let figure = figure.unwrap().path().canonicalize().unwrap();
        assert!(
            targets.contains(&figure),
            "{} is not used",
            figure.display()
        );
    }
}

#[test]
fn the_gallery_page_shows_every_scene() {
    let page = fs::read_to_string(format!("{ROOT}/docs/gallery.md")).unwrap();
    for entry in fs::read_dir(format!("{ROOT}/scenes")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        if let Some(stem) = name.strip_suffix(".toml") {
            assert!(
                page.contains(&format!("$ kawara render scenes/{name} -o {stem}.jpg")),
                "{name}"
            );
            assert!(page.contains(&format!("](figures/{stem}.jpg)")), "{name}");
        }
    }
}
