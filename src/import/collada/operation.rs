//! `<translate>`, `<rotate>`, `<matrix>` and the other elements of a transform.

use super::document::Element;
use crate::import::messages::Result;
use crate::math::Transform;
use crate::scene::Operation;

/// The operation that an element adds to its node's transform. `None` for any other element.
pub(super) fn operation(element: Element) -> Result<Option<Operation>> {
    let identity = match element.tag() {
        "translate" => Operation::Translate([0.0; 3]),
        "rotate" => Operation::Rotate([0.0, 0.0, 1.0, 0.0]),
        "scale" => Operation::Scale([1.0; 3]),
        "matrix" | "bind_shape_matrix" => Operation::matrix(&Transform::IDENTITY),
        "lookat" => Operation::LookAt([0.0, 0.0, 0.0, 0.0, 0.0, -1.0, 0.0, 1.0, 0.0]),
        // Maya's exporters and the conformance suite shear along the first axis. The specification says the second.
        "skew" => Operation::Shear([0.0; 7]),
        _ => return Ok(None),
    };
    let tag = element.tag();
    let numbers = element.floats()?;
    let mut operation = identity;
    if numbers.is_empty() || numbers.iter().any(|number| !number.is_finite()) {
        element.warn(format_args!(
            "a <{tag}> is empty or not finite; it is ignored"
        ));
        return Ok(Some(identity));
    }
    let values = operation.numbers_mut();
    let (found, needed) = (numbers.len(), values.len());
    // A matrix's last row may be left out.
    if found != needed && (found, needed) != (12, 16) {
        return Err(element.invalid(format_args!(
            "<{tag}> has {found} numbers, but needs {needed}"
        )));
    }
    values[..found].copy_from_slice(&numbers);
    match numbers.get(12..) {
        Some(row @ [.., w]) if row[..3].iter().any(|it| it.abs() > 1e-4) || *w == 0.0 => {
            element.warn("a matrix's last row is not 0 0 0 1, as if it were column-major; that row is ignored");
        }
        Some([.., w]) if (w - 1.0).abs() > 1e-4 => {
            for number in values {
                *number /= w;
            }
        }
        _ => {}
    }
    Ok(Some(operation))
}
