//! A lesson as one HTML page that needs no other file. All text passes through [`escape`].

use super::{Lesson, Step};
use crate::explain::document::{Block, Cell, Section, number};
use crate::output::{self, Escaped, Format};
use base64::Engine;
use rayon::prelude::*;
use std::io::{self, Write};

/// The Content Security Policy: the page may fetch nothing.
const POLICY: &str =
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

impl Lesson {
    /// Writes the page, with `title` at its top.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_html(&self, title: &str, mut out: impl Write) -> io::Result<()> {
        let title = escape(title);
        let subject = escape(&self.subject);
        let link = |step: &Step| format!("<a href=\"#{0}\">{0}</a>", step.name);
        let links: String = self.steps.iter().map(link).collect();
        let steps = self
            .steps
            .par_iter()
            .map(step)
            .collect::<io::Result<String>>()?;
        let style = include_str!("page.css");
        let script = include_str!("page.js");
        write!(
            out,
            r#"<!DOCTYPE html>
<html lang="en-GB">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}: from model to pixel</title>
<style>{style}</style>
</head>
<body>
<header>
<h1>{title} <small>{subject}</small></h1>
<div class="buttons" hidden>
<button id="back" title="Left arrow">&larr; Back</button><button id="next" title="Right arrow">Next &rarr;</button>
</div>
<nav aria-label="Stages">{links}</nav>
</header>
<main>{steps}</main>
<script>{script}</script>
</body>
</html>
"#
        )
    }
}

fn step(step: &Step) -> io::Result<String> {
    let mut webp = Vec::new();
    output::encode(&step.picture, Format::WebP, &mut webp)?;
    let webp = base64::engine::general_purpose::STANDARD.encode(webp);
    let Step { name, source, .. } = step;
    let [title, idea, caption] = [step.title, &step.idea, &step.caption].map(escape);
    let numbers: String = step.numbers.sections.iter().map(section).collect();
    Ok(format!(
        r#"
<section id="{name}">
<div class="idea"><h2>{title}</h2><p>{idea}</p></div>
<figure><img alt="{title}" src="data:image/webp;base64,{webp}"><figcaption>{caption}</figcaption></figure>
<div class="numbers" tabindex="0">{numbers}<p class="source">In the source: <code>{source}</code></p></div>
</section>"#
    ))
}

fn section(section: &Section) -> String {
    element("h3", &escape(&section.title)) + &section.blocks.iter().map(block).collect::<String>()
}

fn block(block: &Block) -> String {
    match block {
        Block::Paragraph(paragraph) => element("p", &escape(paragraph)),
        Block::Table { header, rows } => {
            let header: String = header
                .iter()
                .map(|name| element("th", &escape(name)))
                .collect();
            let rows = rows
                .iter()
                .map(|row| element("tr", &row.iter().map(cell).collect::<String>()));
            element(
                "table",
                &(element("tr", &header) + &rows.collect::<String>()),
            )
        }
        Block::Product(terms) => {
            let [matrix, input, output] = terms.each_ref().map(|(name, matrix)| {
                let row = |row: &Vec<f64>| {
                    row.iter()
                        .map(|&value| element("td", &number(value)))
                        .collect::<String>()
                };
                let rows: String = matrix
                    .iter()
                    .map(|numbers| element("tr", &row(numbers)))
                    .collect();
                element("table", &(element("caption", &escape(name)) + &rows))
            });
            format!("<div class=\"product\">{matrix}<b>&times;</b>{input}<b>=</b>{output}</div>")
        }
    }
}

fn cell(cell: &Cell) -> String {
    let swatch = cell.swatch.map(|rgba| {
        format!(
            "<i style=\"--colour:#{:08x}\"></i>",
            u32::from_be_bytes(rgba)
        )
    });
    element("td", &(swatch.unwrap_or_default() + &escape(&cell.text)))
}

fn escape(text: &str) -> String {
    Escaped(text).to_string()
}

fn element(tag: &str, html: &str) -> String {
    format!("<{tag}>{html}</{tag}>")
}
