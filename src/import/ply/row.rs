//! One row of a PLY element, reduced to the properties that are drawn.

use super::header::{Element, Property, Scalar, U_NAMES};
use super::numbers::Numbers;
use crate::import::colours::NO_VALUE;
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
    &["alpha", "a", "diffuse_alpha"],
    U_NAMES,
    &["t", "v", "texture_v", "texture_t"],
    &["f_dc_0"],
    &["f_dc_1"],
    &["f_dc_2"],
    &["vertex1"],
    &["vertex2"],
    &["texnumber"],
    &["rgb", "rgba"],
];
pub(super) const POSITION: usize = 0;
pub(super) const NORMAL: usize = 3;
const COLOUR: usize = 6;
const ALPHA: usize = 9;
pub(super) const UV: usize = 10;
/// A Gaussian splat's colour, as the constant term of its spherical harmonics.
const HARMONIC: usize = 12;
pub(super) const EDGE: usize = 15;
pub(super) const TEXTURE: usize = 17;
/// Red, green and blue in the bytes of one 32-bit number, as the Point Cloud Library stores them.
const PACKED_COLOUR: usize = 18;
/// The column that receives the properties which are not used.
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
        // Colours are unsigned, even if the header declares a signed type.
        let kept = match (column, scalar) {
            (COLOUR..=ALPHA, Scalar::I8) => Scalar::U8,
            (COLOUR..=ALPHA, Scalar::I16) => Scalar::U16,
            (PACKED_COLOUR, Scalar::F32 | Scalar::I32) => Scalar::U32,
            _ => scalar,
        };
        match length {
            Some(length) => Self::List {
                length,
                scalar,
                list,
            },
            None => Self::Keep {
                scalar: kept,
                column,
            },
        }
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
        let has = std::array::from_fn(|index| {
            steps
                .iter()
                .any(|step| matches!(*step, Step::Keep { column, .. } if column == index))
        });
        let mut values = [0.0; _];
        values[ALPHA] = NO_VALUE.into();
        Self {
            steps,
            has,
            values,
            indices: Vec::new(),
            uvs: Vec::new(),
        }
    }

    #[inline]
    pub fn read(&mut self, numbers: &mut impl Numbers, max_list_length: f64) -> Result<(), String> {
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
                    } else if length > max_list_length && list != List::Unread {
                        return Err(format!(
                            "a list of {length} exceeds the limit; raise it with --limit triangles=N"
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
        } else if self.has[PACKED_COLOUR] {
            // In a text file, a float property is printed as the float that has these bits.
            let value = self.values[PACKED_COLOUR];
            let bits = if value.fract() == 0.0 && value.abs() < 5e9 {
                value as i64 as u32
            } else {
                (value as f32).to_bits()
            };
            let [_, red, green, blue] = bits.to_be_bytes().map(f64::from);
            DVec3::new(red, green, blue)
        } else {
            return None;
        };
        Some([colour.x, colour.y, colour.z, self.values[ALPHA]].map(|value| value as f32))
    }

    /// 255 if colours are stored as integers, and otherwise 1.
    pub fn min_colour_range(&self) -> f32 {
        let is_integer_colour = |step: &Step| match *step {
            Step::Keep {
                scalar,
                column: COLOUR | PACKED_COLOUR,
            } => !matches!(scalar, Scalar::F32 | Scalar::F64),
            _ => false,
        };
        if self.steps.iter().any(is_integer_colour) {
            255.0
        } else {
            1.0
        }
    }
}
