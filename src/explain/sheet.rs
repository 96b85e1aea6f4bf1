//! Sentences, tables and matrix products: what an explanation is made of, before it is set as text or as a page.

use crate::math::Transform;
use std::fmt::{self, Display};

/// The width that sentences are broken to.
const COLUMNS: usize = 100;

/// An explanation in titled sections. It displays as plain text in which no name can break a line.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sheet {
    pub(super) sections: Vec<Section>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Section {
    pub title: String,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Block {
    Sentence(String),
    /// The header may be empty.
    Table {
        header: Vec<String>,
        rows: Vec<Vec<Cell>>,
    },
    /// `matrix * input = output`, with a name over each.
    Product([(String, Vec<Vec<f64>>); 3]),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Cell {
    pub text: String,
    /// A colour to show beside the text, where colours can be shown.
    pub swatch: Option<[u8; 4]>,
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self {
            text: text.into(),
            swatch: None,
        }
    }
}

/// A row of cells from anything that makes one.
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($crate::explain::sheet::Cell::from($cell)),*] };
}
pub(super) use row;

impl Section {
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            blocks: Vec::new(),
        }
    }

    pub fn say(mut self, sentence: impl Into<String>) -> Self {
        self.blocks.push(Block::Sentence(sentence.into()));
        self
    }

    pub fn say_if(self, condition: bool, sentence: impl Into<String>) -> Self {
        if condition { self.say(sentence) } else { self }
    }

    /// Adds a table, unless it has no rows.
    pub fn table(mut self, header: &[&str], rows: impl IntoIterator<Item = Vec<Cell>>) -> Self {
        let rows: Vec<_> = rows.into_iter().collect();
        if !rows.is_empty() {
            self.blocks.push(Block::Table {
                header: header.iter().map(|&name| name.into()).collect(),
                rows,
            });
        }
        self
    }

    /// Adds the matrix `TO_from_FROM`, times a point of the one space, and the point that this gives in the other.
    pub fn product(
        mut self,
        [to, from]: [&str; 2],
        matrix: Vec<Vec<f64>>,
        input: [f64; 3],
        output: &[f64],
    ) -> Self {
        let column = |numbers: &[f64]| numbers.iter().map(|&number| vec![number]).collect();
        let [x, y, z] = input;
        self.blocks.push(Block::Product([
            (format!("{to}_from_{from}"), matrix),
            (from.into(), column(&[x, y, z, 1.0])),
            (to.into(), column(output)),
        ]));
        self
    }
}

/// The three rows of a transform, with the translation as the fourth column.
pub(super) fn rows_of(transform: &Transform) -> Vec<Vec<f64>> {
    (0..3)
        .map(|row| {
            transform
                .to_cols_array_2d()
                .map(|column| column[row])
                .into()
        })
        .collect()
}

/// A number to four decimals, or to four digits if it is very small or very large. Rounding noise shows as 0.
pub(super) fn number(value: impl Into<f64>) -> String {
    let value = value.into();
    match value.abs() {
        ..2e-7 => "0".into(),
        ..1e-3 | 1e12.. if value.is_finite() => format!("{value:.3e}"),
        _ => format!("{value:.4}")
            .trim_end_matches('0')
            .trim_end_matches('.')
            .into(),
    }
}

/// `(1, 2.5, -3)`.
pub(super) fn tuple(values: impl IntoIterator<Item = impl Into<f64>>) -> String {
    format!(
        "({})",
        values
            .into_iter()
            .map(number)
            .collect::<Vec<_>>()
            .join(", ")
    )
}

impl Display for Sheet {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (index, section) in self.sections.iter().enumerate() {
            writeln!(
                out,
                "{}{}",
                if index == 0 { "" } else { "\n" },
                section.title
            )?;
            for line in section.blocks.iter().flat_map(Block::lines) {
                writeln!(out, "  {}", line.trim_end())?;
            }
        }
        Ok(())
    }
}

impl Block {
    fn lines(&self) -> Vec<String> {
        match self {
            Self::Sentence(sentence) => textwrap::wrap(sentence, COLUMNS)
                .into_iter()
                .map(Into::into)
                .collect(),
            Self::Table { header, rows } => {
                let rows = rows
                    .iter()
                    .map(|row| row.iter().map(|cell| cell.text.clone()).collect());
                let rows: Vec<_> = [header.clone()]
                    .into_iter()
                    .chain(rows)
                    .filter(|row| !row.is_empty())
                    .collect();
                aligned(&rows, "   ", |text, width| format!("{text:<width$}"))
            }
            Self::Product(terms) => {
                let columns = terms
                    .each_ref()
                    .map(|(name, matrix)| [vec![name.clone()], bracketed(matrix)].concat());
                let rows = (0..columns[1].len()).map(|row| {
                    let [matrix, input, output] =
                        columns.each_ref().map(|lines| lines.get(row).cloned());
                    let [times, equals] = ["*", "="].map(|sign| (row == 2).then(|| sign.into()));
                    [matrix, times, input, equals, output]
                        .map(Option::unwrap_or_default)
                        .into()
                });
                aligned(&rows.collect::<Vec<_>>(), " ", |text, width| {
                    format!("{text:<width$}")
                })
            }
        }
    }
}

fn bracketed(matrix: &[Vec<f64>]) -> Vec<String> {
    let rows: Vec<Vec<String>> = matrix
        .iter()
        .map(|row| row.iter().copied().map(number).collect())
        .collect();
    aligned(&rows, "  ", |text, width| format!("{text:>width$}"))
        .iter()
        .map(|row| format!("| {row} |"))
        .collect()
}

/// Each row on a line, with each cell padded to the width of its column.
fn aligned(rows: &[Vec<String>], gap: &str, pad: fn(&str, usize) -> String) -> Vec<String> {
    let width = |column| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|text: &String| text.chars().count())
            .max()
    };
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let line = |row: &Vec<String>| {
        row.iter()
            .zip(&widths)
            .map(|(text, &width)| pad(text, width))
            .collect::<Vec<_>>()
    };
    rows.iter().map(|row| line(row).join(gap)).collect()
}
