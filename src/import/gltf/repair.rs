//! Repairs JSON members that have the wrong type. It runs only on a file that failed to parse.

use super::document::{Camera, Light, Node, Unsigned};
use crate::import::context::Context;
use crate::import::{ImportError, Limit};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub(super) struct Repair {
    pub json: String,
    /// The nodes whose transform could not be read and was removed, each with the cause.
    pub invalid_transforms: Vec<(usize, String)>,
}

/// Repairs what it can, with one warning for each kind of repair. `None` if the text is not JSON.
pub(super) fn repair(context: &Context, json: &str) -> Result<Option<Repair>, ImportError> {
    let values = memchr::memchr3_iter(b',', b'{', b'[', json.as_bytes()).count();
    context.check(Limit::Elements, values)?;
    let Ok(mut tree @ Value::Object(_)) = serde_json::from_str(json) else {
        return Ok(None);
    };
    convert_members(context, &mut tree, format_args!(""));

    replace_invalid::<Camera>(context, tree.get_mut("cameras"), "camera");
    if let Some(extension) = tree.pointer_mut("/extensions/KHR_lights_punctual") {
        if !extension.is_object() {
            *extension = json!({"lights": extension.take()});
        }
        replace_invalid::<Light>(context, extension.get_mut("lights"), "light");
    }
    let mut invalid_transforms = Vec::new();
    if let Some(Value::Array(nodes)) = tree.get_mut("nodes") {
        for (index, node) in nodes.iter_mut().enumerate() {
            remove_invalid_references(context, node, index);
            if let Some(cause) = remove_invalid_transform(node) {
                invalid_transforms.push((index, cause));
            }
        }
    }
    Ok(Some(Repair {
        json: tree.to_string(),
        invalid_transforms,
    }))
}

/// Replaces each entry of `list` that is not a valid `T` by its parse error, so that the others keep their indices.
fn replace_invalid<T: DeserializeOwned>(context: &Context, list: Option<&mut Value>, kind: &str) {
    match list {
        None | Some(Value::Null) => {}
        Some(Value::Array(entries)) => {
            for (index, entry) in entries.iter_mut().enumerate() {
                if let Err(error) = T::deserialize(&*entry) {
                    // The node that uses the entry gives the warning.
                    *entry =
                        json!({"parseError": format!("{kind} {index} is not valid ({error})")});
                }
            }
        }
        Some(other) => {
            context.warn(
                "",
                format_args!("the {kind}s are not a list; they are left out"),
            );
            *other = Value::Null;
        }
    }
}

/// Removes a node's reference to a camera or a light if it is not an index.
fn remove_invalid_references(context: &Context, node: &mut Value, index: usize) {
    let is_index = |value: &Value| Option::<Unsigned>::deserialize(value).is_ok();
    let warn = |kind| {
        context.warn(
            format_args!("nodes[{index}]"),
            format_args!("a node's {kind} is not an index; it is left out"),
        );
    };
    if let Some(camera) = node.get_mut("camera")
        && !is_index(camera)
    {
        warn("camera");
        *camera = Value::Null;
    }
    if let Some(extension) = node.pointer_mut("/extensions/KHR_lights_punctual")
        && !extension.is_null()
        && !(extension.is_object() && is_index(&extension["light"]))
    {
        warn("light");
        *extension = Value::Null;
    }
}

/// Removes the members of a node's transform that cannot be read, and returns the cause.
fn remove_invalid_transform(node: &mut Value) -> Option<String> {
    let mut cause = None;
    for name in ["matrix", "translation", "rotation", "scale"] {
        if let Some(member) = node.get_mut(name)
            && let Err(error) = Node::deserialize(json!({name: member}))
        {
            cause = Some(format!("the {name} is not valid ({error})"));
            *member = Value::Null;
        }
    }
    cause
}

/// Converts or removes, at any depth, each member whose intended value is clear.
fn convert_members(context: &Context, value: &mut Value, place: std::fmt::Arguments) {
    match value {
        Value::Array(entries) => {
            for (index, entry) in entries.iter_mut().enumerate() {
                convert_members(context, entry, format_args!("{place}[{index}]"));
            }
        }
        Value::Object(members) => members.retain(|name, member| {
            let Some(intended) = intended_value(name, member) else {
                if name != "extras" {
                    convert_members(context, member, format_args!("{place}.{name:.40}"));
                }
                return true;
            };
            let remedy = if intended.is_null() {
                "it is left out"
            } else {
                "it is converted"
            };
            let message =
                format_args!("\"{name:.40}\" has a value that glTF does not allow; {remedy}");
            context.warn(place.to_string().trim_start_matches('.'), message);
            *member = intended;
            !member.is_null()
        }),
        _ => {}
    }
}

/// The value that an invalid member was meant to have, or null if it should be absent.
/// `None` if the member needs no conversion.
fn intended_value(name: &str, member: &Value) -> Option<Value> {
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
        ("doubleSided" | "normalized" | "visible", Value::Number(number)) => {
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
