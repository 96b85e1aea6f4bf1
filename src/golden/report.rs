//! Outcomes for people, as one HTML page, and for CI servers, as JUnit XML.

use super::{Outcome, Verdict};
use crate::output::Escaped;
use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use std::io::{self, Write};

fn count(outcomes: &[Outcome], verdict: Verdict) -> usize {
    outcomes
        .iter()
        .filter(|outcome| outcome.verdict == verdict)
        .count()
}

/// Writes a page that shows before, after and the difference for each case that did not pass. It needs no other file.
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
    for verdict in Verdict::ALL
        .into_iter()
        .filter(|&verdict| count(outcomes, verdict) > 0)
    {
        write!(
            page,
            "<span class=\"tag {verdict}\">{verdict}: {}</span> ",
            count(outcomes, verdict)
        )?;
    }
    for verdict in Verdict::ALL
        .into_iter()
        .filter(|&verdict| verdict != Verdict::Passed)
    {
        for Outcome {
            name,
            message,
            pictures,
            ..
        } in outcomes.iter().filter(|outcome| outcome.verdict == verdict)
        {
            let (name, message) = (Escaped(name), Escaped(message));
            write!(
                page,
                "\n<section><h2><span class=\"tag {verdict}\">{verdict}</span> {name}</h2><p>{message}</p>"
            )?;
            write!(page, "<div class=\"pictures\">")?;
            for (label, png) in ["before", "after", "difference"].into_iter().zip(pictures) {
                let Some(data) = png.as_ref().map(|png| Base64Display::new(png, &STANDARD)) else {
                    continue;
                };
                write!(page, "\n<figure><figcaption>{label}</figcaption>")?;
                write!(
                    page,
                    "<img class=\"{label}\" alt=\"{label}\" src=\"data:image/png;base64,{data}\"></figure>"
                )?;
            }
            write!(page, "</div></section>")?;
        }
    }
    if count(outcomes, Verdict::Passed) > 0 {
        write!(
            page,
            "\n<details><summary>The cases that passed</summary><ul>"
        )?;
        let mut passed = outcomes
            .iter()
            .filter(|outcome| outcome.verdict == Verdict::Passed);
        passed.try_for_each(|it| {
            write!(
                page,
                "\n<li>{}: {}",
                Escaped(&it.name),
                Escaped(&it.message)
            )
        })?;
        write!(page, "</ul></details>")?;
    }
    writeln!(page)
}

/// Writes one JUnit test suite, with a test case for each outcome.
///
/// # Errors
/// If `xml` fails.
pub fn write_junit(suite: &str, outcomes: &[Outcome], mut xml: impl Write) -> io::Result<()> {
    let (suite, failures, errors) = (
        Escaped(suite),
        count(outcomes, Verdict::Failed),
        count(outcomes, Verdict::Error),
    );
    let totals = format!(
        r#"name="{suite}" tests="{}" failures="{failures}" errors="{errors}""#,
        outcomes.len()
    );
    writeln!(
        xml,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  <testsuite {totals}>"
    )?;
    for Outcome {
        name,
        verdict,
        message,
        ..
    } in outcomes
    {
        let (name, message) = (Escaped(name), Escaped(message));
        write!(xml, r#"    <testcase name="{name}" classname="{suite}">"#)?;
        match verdict {
            Verdict::Failed => write!(xml, r#"<failure message="{message}">{message}</failure>"#)?,
            Verdict::Error => write!(xml, r#"<error message="{message}">{message}</error>"#)?,
            Verdict::Passed | Verdict::Approved => {}
        }
        writeln!(xml, "</testcase>")?;
    }
    writeln!(xml, "  </testsuite>\n</testsuites>")
}
