//! Reports of outcomes: one HTML page for people, and JUnit XML for CI servers.

use super::{Figure, Outcome, Verdict};
use crate::compare::{ChangedObject, Statistics};
use crate::output::Escaped;
use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use std::io::{self, Write};

const MAX_LISTED_OBJECTS: usize = 20;

/// Writes a self-contained page with the golden, the actual picture and their difference, for each case that did not
/// pass.
///
/// # Errors
/// If `page` fails.
pub fn write_html(title: &str, outcomes: &[Outcome], mut page: impl Write) -> io::Result<()> {
    let title = Escaped(title);
    write!(
        page,
        "{}<title>{title}</title>\n<h1>{title}</h1>\n<p>",
        include_str!("page.html")
    )?;
    for verdict in Verdict::ALL {
        let count = verdict.count_in(outcomes);
        if count > 0 {
            write!(
                page,
                "<span class=\"tag {verdict}\">{verdict}: {count}</span> "
            )?;
        }
    }
    let with_verdict = |verdict| {
        outcomes
            .iter()
            .filter(move |outcome| outcome.verdict == verdict)
    };
    for verdict in [Verdict::Failed, Verdict::Error, Verdict::Approved] {
        for outcome in with_verdict(verdict) {
            write_section(outcome, &mut page)?;
        }
    }
    if Verdict::Passed.count_in(outcomes) > 0 {
        write!(
            page,
            "\n<details><summary>The cases that passed</summary><ul>"
        )?;
        for outcome in with_verdict(Verdict::Passed) {
            write!(
                page,
                "\n<li>{}: {}",
                Escaped(&outcome.name),
                Escaped(&outcome.message)
            )?;
        }
        write!(page, "</ul></details>")?;
    }
    writeln!(page)
}

fn write_section(outcome: &Outcome, page: &mut impl Write) -> io::Result<()> {
    let verdict = outcome.verdict;
    write!(
        page,
        "\n<section><h2><span class=\"tag {verdict}\">{verdict}</span> {}</h2>",
        Escaped(&outcome.name)
    )?;
    write!(
        page,
        "<p>{}</p><div class=\"pictures\">",
        Escaped(&outcome.message)
    )?;
    for (&figure, png) in &outcome.pictures {
        let data = Base64Display::new(png, &STANDARD);
        write!(
            page,
            "\n<figure><figcaption>{}</figcaption>",
            caption(figure)
        )?;
        write!(
            page,
            "<img class=\"{figure}\" alt=\"{figure}\" src=\"data:image/png;base64,{data}\"></figure>"
        )?;
    }
    write!(page, "</div>\n<div class=\"tables\">")?;
    if let Some(statistics) = &outcome.statistics {
        write_statistics(statistics, page)?;
    }
    if !outcome.objects.is_empty() {
        write_objects(&outcome.objects, page)?;
    }
    write!(page, "</div>")?;
    if let Some(file) = outcome.files.get(&Figure::Actual) {
        write!(
            page,
            "\n<p>The actual picture is saved as <code>{}</code>.</p>",
            Escaped(file)
        )?;
    }
    if let Some(command) = &outcome.approve_command {
        write!(
            page,
            "\n<p>If the change is intended, approve it with:</p><pre>{}</pre>",
            Escaped(command)
        )?;
    }
    write!(page, "</section>")
}

fn caption(figure: Figure) -> &'static str {
    match figure {
        Figure::Golden => "<b>Golden</b>: the picture that was approved before",
        Figure::Actual => "<b>Actual</b>: drawn now, and compared with the golden",
        Figure::Difference => {
            "<b>Difference</b>: red is changed, amber is within the tolerance, blue is masked"
        }
        Figure::Replacement => {
            "<b>Replacement</b>: the new camera's picture, which approving stores"
        }
    }
}

fn write_statistics(statistics: &Statistics, page: &mut impl Write) -> io::Result<()> {
    let (Some([x, y, width, height]), Some(psnr)) = (statistics.region, statistics.psnr) else {
        return Ok(());
    };
    let rows = [
        (
            "Changed pixels",
            format!("{} of {}", statistics.changed, statistics.compared),
        ),
        ("Pixels beyond the tolerance", statistics.beyond.to_string()),
        (
            "Largest difference in a channel",
            format!("{} of 255", statistics.distance),
        ),
        (
            "Changed region",
            format!("{width}x{height} pixels at x = {x}, y = {y}"),
        ),
        ("PSNR (higher is closer)", format!("{psnr:.2} dB")),
    ];
    write!(page, "<table>")?;
    for (label, value) in rows {
        write!(page, "<tr><th>{label}<td>{value}")?;
    }
    write!(page, "</table>")
}

fn write_objects(objects: &[ChangedObject], page: &mut impl Write) -> io::Result<()> {
    write!(
        page,
        "<table><tr><th>Object<th>Changed pixels in golden<th>In actual"
    )?;
    for object in objects.iter().take(MAX_LISTED_OBJECTS) {
        write!(
            page,
            "<tr><td>{}<td>{}<td>{}",
            Escaped(&object.name),
            object.before,
            object.after
        )?;
    }
    if objects.len() > MAX_LISTED_OBJECTS {
        write!(
            page,
            "<tr><td>and {} more",
            objects.len() - MAX_LISTED_OBJECTS
        )?;
    }
    write!(page, "</table>")
}

/// Writes one JUnit test suite, with a test case for each outcome.
///
/// # Errors
/// If `xml` fails.
pub fn write_junit(suite: &str, outcomes: &[Outcome], mut xml: impl Write) -> io::Result<()> {
    let suite = Escaped(suite);
    let tests = outcomes.len();
    let failures = Verdict::Failed.count_in(outcomes);
    let errors = Verdict::Error.count_in(outcomes);
    let totals =
        format!(r#"name="{suite}" tests="{tests}" failures="{failures}" errors="{errors}""#);
    writeln!(xml, r#"<?xml version="1.0" encoding="UTF-8"?>"#)?;
    writeln!(xml, "<testsuites {totals}>\n  <testsuite {totals}>")?;
    for outcome in outcomes {
        let name = Escaped(&outcome.name);
        let message = Escaped(&outcome.message);
        write!(xml, r#"    <testcase name="{name}" classname="{suite}">"#)?;
        match outcome.verdict {
            Verdict::Failed => {
                write!(xml, r#"<failure message="{message}">{message}"#)?;
                if let Some(command) = &outcome.approve_command {
                    write!(xml, "\nTo approve: {}", Escaped(command))?;
                }
                write!(xml, "</failure>")?;
            }
            Verdict::Error => write!(xml, r#"<error message="{message}">{message}</error>"#)?,
            Verdict::Passed | Verdict::Approved => {}
        }
        writeln!(xml, "</testcase>")?;
    }
    writeln!(xml, "  </testsuite>\n</testsuites>")
}
