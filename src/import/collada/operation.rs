//! `<translate>`, `<rotate>`, `<matrix>` and the other elements of a transform.

use super::document::Element;
use crate::import::messages::Result;
use crate::math::Transform;
use crate::scene::Operation;

/// The step that an element adds to its node's transform, if it is one.
pub(super) fn operation(element: Element) -> Result<Option<Operation>> {
    let at_rest = match element.tag() {
        "translate" => Operation::Translate([0.0; 3]),
        "rotate" => Operation::Rotate([0.0, 0.0, 1.0, 0.0]),
        "scale" => Operation::Scale([1.0; 3]),
        "matrix" | "bind_shape_matrix" => Operation::matrix(&Transform::IDENTITY),
        "lookat" => Operation::LookAt([0.0, 0.0, 0.0, 0.0, 0.0, -1.0, 0.0, 1.0, 0.0]),
        "skew" => Operation::Skew([0.0; 7]),
        _ => return Ok(None),
    };
    let (tag, numbers, mut operation) = (element.tag(), element.floats()?, at_rest);
    if numbers.is_empty() || numbers.iter().any(|number| !number.is_finite()) {
        element.warn(format_args!(
            "a <{tag}> is empty or not finite; it is ignored"
        ));
        return Ok(Some(at_rest));
    }
    let slots = operation.numbers_mut();
    let (found, needed) = (numbers.len(), slots.len());
    // A matrix's last row may be left out.
    if found != needed && (found, needed) != (12, 16) {
        return Err(element.invalid(format_args!(
            "<{tag}> has {found} numbers, but needs {needed}"
        )));
    }
    slots[..found].copy_from_slice(&numbers);
    match numbers.get(12..) {
        Some(row @ [.., w]) if row[..3].iter().any(|it| it.abs() > 1e-4) || *w == 0.0 => {
            element.warn("a matrix's last row is not 0 0 0 1, as if it were written by columns; that row is ignored");
        }
        Some([.., w]) if (w - 1.0).abs() > 1e-4 => slots.iter_mut().for_each(|number| *number /= w),
        _ => {}
    }
    // Maya's exporters, and the conformance suite's pictures, shear along the first axis and not the second.
    if tag == "skew" {
        slots[1..].rotate_left(3);
    }
    Ok(Some(operation))
}
