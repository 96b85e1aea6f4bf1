//! Checks the course and the illustrated manual pages: each command runs and prints what is shown, and each link resolves.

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

/// In a `console` block, the lines under a command are those that it prints, with `...` for any that are left out.
#[test]
fn commands_print_what_the_pages_show() {
    let (desk, mut lines_checked) = (Desk::new(), 0);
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

#[test]
fn links_lead_to_files_and_every_figure_is_used() {
    let mut targets = Vec::new();
    for (path, page) in pages() {
        for link in page
            .split("](")
            .skip(1)
            .map(|rest| rest.split([')', '#']).next().unwrap())
        {
            let target = path.parent().unwrap().join(link).canonicalize();
            targets.push(target.unwrap_or_else(|_| {
                panic!("{} links to {link}, which is not there", path.display())
            }));
        }
        // A function is named as "`name` in [file](path)".
        for (before, after) in page.split("` in [").zip(page.split("` in [").skip(1)) {
            let (name, link) = (
                before.rsplit('`').next().unwrap(),
                after.split(['(', ')']).nth(1).unwrap(),
            );
            let source = fs::read_to_string(path.parent().unwrap().join(link)).unwrap();
            assert!(
                source.contains(&format!("fn {name}")),
                "{}: {link} has no {name}",
                path.display()
            );
        }
        if path
            .file_name()
            .unwrap()
            .to_string_lossy()
            .starts_with(char::is_numeric)
        {
            for part in ["](figures/", "```console", "](../../src/", "## Exercise"] {
                assert!(page.contains(part), "{} has no {part}", path.display());
            }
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
