//! One row of a PLY element, with the properties that are drawn picked out of it.

use super::header::{Element, Property, Scalar};
use super::numbers::Numbers;
use crate::math::DVec3;

/// The properties that are read, each under all its names. A row keeps them in this order.
const COLUMNS: &[&[&str]] = &[
    &["x"],
    &["y"],
    &["z"],
    &["nx", "normal_x"],
    &["ny", "normal_y"],
    &["nz", "normal_z"],
    &["red", "r", "diffuse_red"],
    &["green", "g", "diffuse_green"],
    &["blue", "b", "diffuse_blue"],
    &["alpha", "diffuse_alpha"],
    &["s", "u", "texture_u", "texture_s"],
    &["t", "v", "texture_v", "texture_t"],
    &["f_dc_0"],
    &["f_dc_1"],
    &["f_dc_2"],
    &["vertex1"],
    &["vertex2"],
    &["texnumber"],
];
pub(super) const POSITION: usize = 0;
pub(super) const NORMAL: usize = 3;
const COLOUR: usize = 6;
const ALPHA: usize = 9;
pub(super) const UV: usize = 10;
/// A Gaussian splat's colour, as the first term of a series of spherical harmonics.
const HARMONIC: usize = 12;
pub(super) const EDGE: usize = 15;
pub(super) const TEXTURE: usize = 17;
/// Where a row keeps what is not read.
const UNREAD: usize = COLUMNS.len();

/// What is done with one property of a row.
#[derive(Clone, Copy)]
enum Step {
    Keep {
        scalar: Scalar,
        column: usize,
    },
    List {
        length: Scalar,
        scalar: Scalar,
        list: List,
    },
}

#[derive(Clone, Copy, PartialEq)]
enum List {
    Indices,
    Uvs,
    Unread,
}

impl Step {
    fn new(
        &Property {
            ref name,
            scalar,
            length,
        }: &Property,
    ) -> Self {
        let list = match name.as_str() {
            "vertex_indices" | "vertex_index" => List::Indices,
            "texcoord" => List::Uvs,
            _ => List::Unread,
        };
        let column = COLUMNS
            .iter()
            .position(|names| names.contains(&name.as_str()))
            .unwrap_or(UNREAD);
        // No colour is negative, whatever its type says.
        let kept = match (column, scalar) {
            (COLOUR..=ALPHA, Scalar::I8) => Scalar::U8,
            (COLOUR..=ALPHA, Scalar::I16) => Scalar::U16,
            _ => scalar,
        };
        length.map_or(
            Self::Keep {
                scalar: kept,
                column,
            },
            |length| Self::List {
                length,
                scalar,
                list,
            },
        )
    }
}

/// One row of an element, and how to read the next.
pub(super) struct Row {
    steps: Vec<Step>,
    pub has: [bool; UNREAD + 1],
    pub values: [f64; UNREAD + 1],
    pub indices: Vec<f64>,
    pub uvs: Vec<f64>,
}

impl Row {
    pub fn new(element: &Element) -> Self {
        let steps: Vec<_> = element.properties.iter().map(Step::new).collect();
        let has = std::array::from_fn(|wanted| {
            steps
                .iter()
                .any(|step| matches!(*step, Step::Keep { column, .. } if column == wanted))
        });
        let mut values = [0.0; _];
        values[ALPHA] = -1.0;
        Self {
            steps,
            has,
            values,
            indices: Vec::new(),
            uvs: Vec::new(),
        }
    }

    #[inline]
    pub fn read(&mut self, numbers: &mut impl Numbers, longest_list: f64) -> Result<(), String> {
        self.indices.clear();
        self.uvs.clear();
        for &step in &self.steps {
            match step {
                Step::Keep { scalar, column } => self.values[column] = numbers.number(scalar)?,
                Step::List {
                    length,
                    scalar,
                    list,
                } => {
                    let length = numbers.number(length)?;
                    if f64::from(length as u32) != length {
                        return Err(format!(
                            "a list cannot have {length} entries; a count in the header may be wrong"
                        ));
                    } else if length > longest_list && list != List::Unread {
                        return Err(format!(
                            "a list of {length} passes the limit; raise it with --limit triangles=N"
                        ));
                    }
                    for _ in 0..length as u32 {
                        let number = numbers.number(scalar)?;
                        match list {
                            List::Indices => self.indices.push(number),
                            List::Uvs => self.uvs.push(number),
                            List::Unread => {}
                        }
                    }
                }
            }
        }
        numbers.end_row()
    }

    pub fn has_indices(&self) -> bool {
        self.steps.iter().any(|step| {
            matches!(
                step,
                Step::List {
                    list: List::Indices,
                    ..
                }
            )
        })
    }

    pub fn vector(&self, first: usize) -> DVec3 {
        DVec3::from_slice(&self.values[first..])
    }

    #[inline]
    pub fn colour(&self) -> Option<[f32; 4]> {
        const FIRST_HARMONIC: f64 = 0.282_094_791_773_878_14;
        let colour = if self.has[COLOUR..ALPHA] == [true; 3] {
            self.vector(COLOUR)
        } else if self.has[HARMONIC] {
            (self.vector(HARMONIC) * FIRST_HARMONIC + 0.5).clamp(DVec3::ZERO, DVec3::ONE)
        } else {
            return None;
        };
        Some([colour.x, colour.y, colour.z, self.values[ALPHA]].map(|value| value as f32))
    }

    /// 255 if colours are whole numbers, and 1 if they may be fractions.
    pub fn least_colour_unit(&self) -> f32 {
        let is_whole = |step: &Step| matches!(*step, Step::Keep { scalar, column: COLOUR } if !matches!(scalar, Scalar::F32 | Scalar::F64));
        if self.steps.iter().any(is_whole) {
            255.0
        } else {
            1.0
        }
    }
}
