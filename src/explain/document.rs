//! The structure of an explanation (paragraphs, tables and matrix products), and its layout as plain text.

use crate::math::Transform;
use std::fmt::{self, Display};

/// The line length that paragraphs are wrapped to.
const WRAP_WIDTH: usize = 100;

/// An explanation in titled sections. It displays as plain text, with control characters in names escaped.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    pub(super) sections: Vec<Section>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Section {
    pub title: String,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Block {
    Paragraph(String),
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
    /// A colour to show beside the text, on the lesson page.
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

/// A table row, from values that convert to [`Cell`].
macro_rules! row {
    ($($cell:expr),* $(,)?) => { vec![$($crate::explain::document::Cell::from($cell)),*] };
}
pub(super) use row;

impl Section {
    pub fn new(title: impl Into<String>) -> Self {
        Self {
            title: title.into(),
            blocks: Vec::new(),
        }
    }

    pub fn paragraph(mut self, text: impl Into<String>) -> Self {
        self.blocks.push(Block::Paragraph(text.into()));
        self
    }

    pub fn paragraph_if(self, condition: bool, text: impl Into<String>) -> Self {
        if condition {
            self.paragraph(text)
        } else {
            self
        }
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

    /// Adds `TO_from_FROM * input = output`, with the input as a homogeneous point (x, y, z, 1).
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

impl Display for Document {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (index, section) in self.sections.iter().enumerate() {
            if index > 0 {
                writeln!(out)?;
            }
            writeln!(out, "{}", section.title)?;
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
            Self::Paragraph(text) => textwrap::wrap(text, WRAP_WIDTH)
                .into_iter()
                .map(Into::into)
                .collect(),
            Self::Table { header, rows } => {
                let mut table = Vec::new();
                if !header.is_empty() {
                    table.push(header.clone());
                }
                for row in rows {
                    table.push(row.iter().map(|cell| cell.text.clone()).collect());
                }
                aligned(&table, "   ", pad_right)
            }
            Self::Product(terms) => {
                let columns = terms
                    .each_ref()
                    .map(|(name, matrix)| [vec![name.clone()], bracketed(matrix)].concat());
                let mut table = Vec::new();
                // The input vector is the tallest term.
                for row in 0..columns[1].len() {
                    let [matrix, input, output] = columns
                        .each_ref()
                        .map(|lines| lines.get(row).cloned().unwrap_or_default());
                    let [times, equals] = if row == 2 { ["*", "="] } else { [""; 2] };
                    table.push(vec![matrix, times.into(), input, equals.into(), output]);
                }
                aligned(&table, " ", pad_right)
            }
        }
    }
}

fn bracketed(matrix: &[Vec<f64>]) -> Vec<String> {
    let rows: Vec<Vec<String>> = matrix
        .iter()
        .map(|row| row.iter().copied().map(number).collect())
        .collect();
    aligned(&rows, "  ", pad_left)
        .iter()
        .map(|row| format!("| {row} |"))
        .collect()
}

fn pad_left(text: &str, width: usize) -> String {
    format!("{text:>width$}")
}

fn pad_right(text: &str, width: usize) -> String {
    format!("{text:<width$}")
}

/// A line for each row, with each cell padded to the width of its column.
fn aligned(rows: &[Vec<String>], gap: &str, pad: fn(&str, usize) -> String) -> Vec<String> {
    let mut widths = vec![0; rows.iter().map(Vec::len).max().unwrap_or(0)];
    for row in rows {
        for (width, text) in widths.iter_mut().zip(row) {
            *width = text.chars().count().max(*width);
        }
    }
    let mut lines = Vec::new();
    for row in rows {
        let cells: Vec<_> = row
            .iter()
            .zip(&widths)
            .map(|(text, &width)| pad(text, width))
            .collect();
        lines.push(cells.join(gap));
    }
    lines
}
