//! Everything that the program prints. Names come from files, so nothing reaches the terminal unescaped.

use indicatif::{ProgressBar, ProgressStyle};
use std::fmt::Display;
use std::io::{self, BufWriter, Write};

/// Whether a terminal would act on the character instead of showing it.
fn is_unsafe(character: char) -> bool {
    let reorders_text = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    character.is_control() || reorders_text
}

fn escaped(text: &str, escape: impl Fn(char) -> String) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unsafe(character) {
            safe += &escape(character);
        } else {
            safe.push(character);
        }
    }
    safe
}

/// The text on one line, with control characters escaped.
pub fn printable(text: impl Display) -> String {
    escaped(&text.to_string(), |character| {
        character.escape_default().to_string()
    })
}

/// One word of a command for a POSIX shell.
pub fn quoted(word: &str) -> String {
    if word.bytes().all(|byte| b"0123456789.,-".contains(&byte)) && !word.is_empty() {
        return word.into();
    }
    shlex::Quoter::new()
        .allow_nul(true)
        .quote(word)
        .map_or_else(|_| "''".into(), Into::into)
}

/// Prints results to standard output, one to a line.
pub fn print_lines(lines: impl IntoIterator<Item = impl Display>) -> io::Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    for line in lines {
        writeln!(out, "{}", printable(line))?;
    }
    out.flush()
}

/// Prints one JSON value on one line of standard output.
fn print_json(value: &impl serde::Serialize) -> io::Result<()> {
    // JSON itself allows some control characters in a string.
    let json = escaped(&serde_json::to_string(value)?, |character| {
        format!("\\u{:04x}", u32::from(character))
    });
    print_lines([json])
}

/// Prints `value` as JSON, or else the `lines`.
pub fn print<Lines>(
    as_json: bool,
    value: &impl serde::Serialize,
    lines: impl FnOnce() -> Lines,
) -> io::Result<()>
where
    Lines: IntoIterator<Item: Display>,
{
    if as_json {
        print_json(value)
    } else {
        print_lines(lines())
    }
}

/// Ignores a closed pipe, for commands whose exit status matters even if their output is not read.
pub fn ignoring_closed_pipe(printed: io::Result<()>) -> io::Result<()> {
    match printed {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

/// Prints a message on standard error. A failure to write it is ignored.
pub fn note(text: impl Display) {
    writeln!(io::stderr(), "{}", printable(text)).ok();
}

/// Prints a warning.
pub fn warn(text: impl Display) {
    note(format_args!("warning: {text}"));
}

/// Prints the error that stopped a command. Later lines are indented, so that text from a file cannot imitate a new message.
pub fn report(error: &anyhow::Error) {
    for (number, line) in format!("{error:#}").lines().enumerate() {
        note(format_args!(
            "{}{line}",
            if number == 0 { "error: " } else { "  " }
        ));
    }
}

/// A progress bar on standard error. It is hidden unless that is a terminal.
pub fn progress_bar(steps: u64, unit: &str) -> ProgressBar {
    let template = format!("{{wide_bar}} {{pos}}/{{len}} {unit}, {{eta}} left");
    let style =
        ProgressStyle::with_template(&template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(steps)
        .with_style(style)
        .with_finish(indicatif::ProgressFinish::AndClear)
}

/// "1 camera", "12,000 triangles".
pub fn counted(count: u64, noun: &str) -> String {
    let plural = match noun {
        _ if count == 1 => noun.into(),
        "vertex" => "vertices".into(),
        "mesh" => "meshes".into(),
        "pass" => "passes".into(),
        _ => format!("{noun}s"),
    };
    format!("{} {plural}", indicatif::HumanCount(count))
}

/// A number to five significant digits or a thousandth, whichever is finer, without trailing zeros.
pub fn short(number: f64) -> String {
    let decimals = (4.0 - libm::log10(number.abs()).floor()).clamp(3.0, 12.0) as usize;
    match format!("{number:.decimals$}")
        .trim_end_matches('0')
        .trim_end_matches('.')
    {
        "-0" => "0".into(),
        digits => digits.into(),
    }
}

/// A point as `--eye` takes it.
pub fn short_point(point: crate::math::DVec3) -> String {
    point.to_array().map(short).join(",")
}

/// A colour as `--background` takes it.
pub fn hex(colour: crate::Colour) -> String {
    let rgba = u32::from_be_bytes(colour.to_srgb8());
    if colour.a < 1.0 {
        format!("#{rgba:08x}")
    } else {
        format!("#{:06x}", rgba >> 8)
    }
}
