//! `<source>`: an array, and the accessor that divides it into rows.

use super::document::Element;
use crate::import::messages::Result;

/// The arrays that an accessor can read.
pub(super) const ARRAYS: &[&str] = &[
    "float_array",
    "int_array",
    "Name_array",
    "IDREF_array",
    "SIDREF_array",
];

/// Columns beyond this number are not read. No valid source has so many.
const MAX_ROW_WIDTH: usize = 4096;

/// Rows of numbers, or of names.
pub(super) struct Table<T> {
    values: Vec<T>,
    offset: usize,
    stride: usize,
    /// The offset of each column within a row.
    columns: Vec<usize>,
    rows: usize,
}

/// How many rows to read if an accessor's count is smaller than its array.
#[derive(Clone, Copy, PartialEq)]
enum Rows {
    /// All rows in the array. For indexed data, extra rows are harmless, and this repairs a count that is too low.
    All,
    AsCounted,
}

impl Table<f64> {
    /// Rows that are accessed by index.
    pub fn indexed(source: Element) -> Result<Self> {
        Self::read(source, Rows::All, |array| array.floats())
    }

    /// The first `N` columns of each row. Missing columns are taken from `default`.
    pub fn vectors<const N: usize>(&self, default: [f64; N]) -> impl Iterator<Item = [f64; N]> {
        (0..self.rows).map(move |row| {
            let row = &self.values[self.offset + row * self.stride..];
            std::array::from_fn(|i| {
                self.columns
                    .get(i)
                    .map_or(default[i], |&column| row[column])
            })
        })
    }
}

/// All the numbers of a source, if there is one.
pub(super) fn numbers_of(source: Option<Element>) -> Result<Vec<f64>> {
    source.map_or(Ok(Vec::new()), |source| {
        Ok(Table::read(source, Rows::AsCounted, |array| array.floats())?.flat())
    })
}

/// All the names of a source, if there is one.
pub(super) fn names_of(source: Option<Element>) -> Result<Vec<String>> {
    source.map_or(Ok(Vec::new()), |source| {
        Ok(Table::read(source, Rows::AsCounted, |array| Ok(names_in(array)))?.flat())
    })
}

/// The names in an array. If there are more words than its count, names may contain spaces: consecutive
/// words that form the name of a node are then joined.
fn names_in(array: Element) -> Vec<String> {
    const MAX_WORDS: usize = 6;
    let text = array.text();
    let count = array.count_attribute("count");
    let words: Vec<_> = text.split_whitespace().collect();
    if count.is_some_and(|count| count < words.len()) {
        let (mut names, mut rest) = (Vec::new(), words.as_slice());
        while !rest.is_empty() {
            let is_name = |&length: &usize| {
                array
                    .lookup(&rest[..length].join(" "), &["node", "geometry"])
                    .is_some()
            };
            let (name, after) = rest.split_at(
                (2..=rest.len().min(MAX_WORDS))
                    .rev()
                    .find(is_name)
                    .unwrap_or(1),
            );
            names.push(name.join(" "));
            rest = after;
        }
        if count == Some(names.len()) {
            return names;
        }
    }
    words.into_iter().map(String::from).collect()
}

impl<T: Clone> Table<T> {
    fn read(
        source: Element,
        wanted: Rows,
        parse: impl Fn(Element) -> Result<Vec<T>>,
    ) -> Result<Self> {
        source.charge_for_reading()?;
        let accessor = source.descendant("accessor");
        let url = accessor
            .and_then(|accessor| accessor.attribute("source"))
            .unwrap_or_default();
        let own = source
            .children()
            .find(|child| ARRAYS.contains(&child.tag()));
        let own_by_id = own.filter(|own| own.attribute("id") == url.strip_prefix('#'));
        let array = own_by_id.or_else(|| source.lookup(url, ARRAYS)).or(own);
        let array =
            array.ok_or_else(|| source.invalid(format_args!("there is no array \"{url}\"")))?;
        if Some(array) != own {
            array.charge_for_reading()?;
        }
        let values = parse(array)?;
        if array
            .count_attribute("count")
            .is_some_and(|count| count != values.len())
        {
            array.warn("an array's count is not the number of its values; the values are used");
        }

        let attribute = |name| accessor.and_then(|accessor| accessor.count_attribute(name));
        let offset = attribute("offset").unwrap_or(0);
        let (mut columns, width) = accessor.map(columns).unwrap_or_default();
        let stride = attribute("stride")
            .filter(|&stride| stride > 0)
            .unwrap_or(width.max(1));
        // Parameters are often missing, or one parameter covers a whole matrix or all of a curve's tangents.
        let is_packed =
            offset == 0 && columns.len() == width && values.len().is_multiple_of(stride);
        if columns.is_empty() || (is_packed && wanted == Rows::AsCounted) {
            columns = (0..stride.min(MAX_ROW_WIDTH)).collect();
        }
        columns.retain(|&column| column < stride);
        let first_row_end = offset.saturating_add(columns.last().map_or(1, |last| last + 1));
        let available = values
            .len()
            .checked_sub(first_row_end)
            .map_or(0, |remaining| remaining / stride + 1);

        let counted = attribute("count").unwrap_or(available);
        let is_whole_array = Some(array) == own && offset == 0;
        let rows = if wanted == Rows::All && is_whole_array {
            available
        } else {
            counted.min(available)
        };
        if rows != counted {
            accessor
                .unwrap_or(source)
                .warn("an accessor's count does not fit its array; the array's length is used");
        }
        Ok(Self {
            values,
            offset,
            stride,
            columns,
            rows,
        })
    }

    /// All columns of all rows, row by row.
    fn flat(&self) -> Vec<T> {
        let row = |row: usize| {
            self.columns
                .iter()
                .map(move |column| self.values[self.offset + row * self.stride + column].clone())
        };
        (0..self.rows).flat_map(row).collect()
    }
}

/// The offsets of an accessor's named parameters within a row, and the total width of all parameters.
fn columns(accessor: Element) -> (Vec<usize>, usize) {
    let (mut columns, mut width) = (Vec::new(), 0);
    for parameter in accessor.children_named("param").take(MAX_ROW_WIDTH) {
        // As in "float", "float3" and "float4x4".
        let dimensions = parameter
            .attribute("type")
            .unwrap_or_default()
            .bytes()
            .filter(|byte| (b'2'..=b'4').contains(byte));
        let size: usize = dimensions
            .take(2)
            .map(|side| usize::from(side - b'0'))
            .product();
        if parameter.attribute("name").is_some() {
            columns.extend(width..width + size);
        }
        width += size;
    }
    (columns, width)
}

/// The `<input>` with this semantic directly inside an element.
pub(super) fn input<'a>(parent: Element<'a>, semantic: &str) -> Option<Element<'a>> {
    parent
        .children_named("input")
        .find(|input| input.attribute("semantic") == Some(semantic))
}

/// The `<source>` that an `<input>` refers to. A child of `scope` takes precedence, because ids are not always unique.
pub(super) fn source_of<'a>(input: Element<'a>, scope: Element<'a>) -> Option<Element<'a>> {
    let url = input.attribute("source")?;
    let mut nearby = scope
        .children()
        .take(64)
        .filter(|child| child.tag() == "source");
    nearby
        .find(|source| source.attribute("id") == url.strip_prefix('#'))
        .or_else(|| input.lookup(url, &["source"]))
}
