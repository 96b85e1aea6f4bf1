//! Joint positions as people type them, in scene files and on the command line.

use crate::scene::{JointKind, Robot};

/// Limits are often rounded, as in 3.14, and measured positions exceed them slightly.
const LIMIT_TOLERANCE: f64 = 0.01;

/// Each joint's name and position.
pub(crate) type JointValues = Vec<(String, Vec<f64>)>;

/// A number in radians or metres, or an angle such as `90deg`.
pub(crate) fn parse(text: &str) -> Option<f64> {
    let text = text.trim();
    let (number, unit) = match text.strip_suffix("deg").or(text.strip_suffix('°')) {
        Some(degrees) => (degrees, 1f64.to_radians()),
        None => (text, 1.0),
    };
    let number: f64 = number.trim().parse().ok()?;
    number.is_finite().then_some(number * unit)
}

/// Assigns values to the robot's independent joints, in the order of its file.
pub(crate) fn in_order(robot: &Robot, values: &[f64]) -> Result<JointValues, String> {
    let joints = robot.joints().iter().filter(|it| it.is_independent());
    let needed: usize = joints.clone().map(|it| it.kind.value_count()).sum();
    if values.len() != needed {
        return Err(format!(
            "a list without names needs {needed} values for this robot, not {}; `kawara info` lists its joints",
            values.len()
        ));
    }
    let mut values = values.iter().copied();
    let mut take = |count| values.by_ref().take(count).collect();
    Ok(joints
        .map(|it| (it.name.clone(), take(it.kind.value_count())))
        .collect())
}

/// A warning for each of these joints that is outside its limits. The usual cause is an angle in degrees.
pub(crate) fn limit_warnings(robot: &Robot, joints: &JointValues) -> Vec<String> {
    let warning = |(name, values): &(String, Vec<f64>)| {
        let joint = robot.joint(name)?;
        let [min, max] = joint.limits?;
        let value = *values.first()?;
        let unit = match joint.kind {
            JointKind::Prismatic => "metres",
            _ => "radians (write degrees as \"90deg\")",
        };
        (value < min - LIMIT_TOLERANCE || value > max + LIMIT_TOLERANCE).then(|| {
            format!("the joint {name:?} is at {value}, outside its limits of {min} to {max} {unit}")
        })
    };
    joints.iter().filter_map(warning).collect()
}
