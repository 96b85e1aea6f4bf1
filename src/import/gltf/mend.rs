//! Optional members that are written in the wrong type. Only a file that has failed to parse comes here.

use crate::import::context::Context;
use crate::import::{ImportError, Limit};
use serde_json::Value;

/// The JSON, with a warning for each kind of member that was mended; or `None` if it is not JSON.
pub(super) fn mended(context: &Context, json: &str) -> Result<Option<String>, ImportError> {
    context.check(
        Limit::Elements,
        memchr::memchr3_iter(b',', b'{', b'[', json.as_bytes()).count(),
    )?;
    let Ok(mut tree) = serde_json::from_str(json) else {
        return Ok(None);
    };
    mend(context, &mut tree, format_args!(""));
    Ok(Some(tree.to_string()))
}

fn mend(context: &Context, value: &mut Value, place: std::fmt::Arguments) {
    match value {
        Value::Array(entries) => {
            for (index, entry) in entries.iter_mut().enumerate() {
                mend(context, entry, format_args!("{place}[{index}]"));
            }
        }
        Value::Object(members) => members.retain(|name, member| {
            let Some(meant) = meaning(name, member) else {
                if name != "extras" {
                    mend(context, member, format_args!("{place}.{name:.40}"));
                }
                return true;
            };
            let remedy = if meant.is_null() {
                "it is left out"
            } else {
                "it is converted"
            };
            let message =
                format_args!("\"{name:.40}\" has a value that glTF does not allow; {remedy}");
            context.warn(place.to_string().trim_start_matches('.'), message);
            *member = meant;
            !member.is_null()
        }),
        _ => {}
    }
}

/// What a member stands for, if it is not sound as it is. Null stands for none.
fn meaning(name: &str, member: &Value) -> Option<Value> {
    const OPTIONAL_NUMBERS: &[&str] = &[
        "camera",
        "indices",
        "inverseBindMatrices",
        "light",
        "magFilter",
        "mesh",
        "minFilter",
        "scene",
        "skin",
        "texCoord",
        "wrapS",
        "wrapT",
    ];
    const ATTRIBUTES: &[&str] = &[
        "COLOR_",
        "JOINTS_",
        "NORMAL",
        "TANGENT",
        "TEXCOORD_",
        "WEIGHTS_",
    ];
    let is_optional = || {
        OPTIONAL_NUMBERS.contains(&name) || ATTRIBUTES.iter().any(|start| name.starts_with(start))
    };
    match (name, member) {
        (_, Value::Number(number)) if number.as_f64() == Some(-1.0) && is_optional() => {
            Some(Value::Null)
        }
        ("doubleSided" | "normalized", Value::Number(number)) => {
            Some((number.as_f64() != Some(0.0)).into())
        }
        ("name", Value::Number(number)) => Some(number.to_string().into()),
        ("color" | "emissiveFactor" | "specularFactor", Value::Array(numbers))
            if numbers.len() == 4 =>
        {
            Some(numbers[..3].into())
        }
        // JavaScript writes null for a number that is not finite.
        (
            "color" | "emissiveFactor" | "matrix" | "rotation" | "scale" | "translation",
            Value::Array(numbers),
        ) => (numbers.is_empty() || numbers.contains(&Value::Null)).then_some(Value::Null),
        _ => None,
    }
}
