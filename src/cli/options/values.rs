//! Parsers for the values of options. Each error says what to write instead.

use crate::Settings;
use crate::math::{DVec3, Rect};
use std::path::PathBuf;

/// `1280x720`, or `512` for a square.
pub fn size(text: &str) -> Result<[u32; 2], String> {
    let (width, height) = text
        .split_once(['x', 'X', '×', '*', ','])
        .unwrap_or((text, text));
    let side = |side: &str| match side.trim().parse::<u64>() {
        Ok(0) | Err(_) => Err("write a width and a height in pixels, such as 1280x720".to_owned()),
        Ok(side) if side > Settings::MAX_SIDE.into() => Err(format!(
            "a side exceeds the rasterizer's fixed limit of {} pixels",
            Settings::MAX_SIDE
        )),
        Ok(side) => Ok(side as u32),
    };
    Ok([side(width)?, side(height)?])
}

/// `1,2,3`, or the same as other programs print it: `(1, 2, 3)`, `[1 2 3]`.
pub fn point(text: &str) -> Result<DVec3, String> {
    numbers(text, "write three numbers, such as 0,1.5,-4").map(DVec3::from_array)
}

/// `X,Y,W,H`, in pixels.
pub fn region(text: &str) -> Result<Rect, String> {
    const RULE: &str =
        "write the left column, the top row, the width and the height, such as 0,0,640,360";
    match numbers(text, RULE)?.map(whole) {
        [Some(x), Some(y), Some(width @ 1..), Some(height @ 1..)] => Ok(Rect {
            x,
            y,
            width,
            height,
        }),
        _ => Err(RULE.into()),
    }
}

/// `X,Y`, in pixels.
pub fn pixel(text: &str) -> Result<[u32; 2], String> {
    const RULE: &str = "write a column and a row, whole numbers from 0, such as 640,360";
    match numbers(&text.replace('x', ","), RULE).map(|pair| pair.map(whole)) {
        Ok([Some(x), Some(y)]) => Ok([x, y]),
        _ => Err(RULE.into()),
    }
}

fn whole(number: f64) -> Option<u32> {
    Some(number as u32).filter(|&whole| f64::from(whole) == number)
}

/// OpenCV's `fx,fy,cx,cy`.
pub fn intrinsics(text: &str) -> Result<[f64; 4], String> {
    numbers(
        text,
        "write fx, fy, cx and cy in pixels, such as 525,525,319.5,239.5",
    )
}

fn numbers<const N: usize>(text: &str, rule: &str) -> Result<[f64; N], String> {
    let inside = text
        .trim()
        .trim_start_matches(['(', '['])
        .trim_end_matches([')', ']']);
    let parts: Vec<&str> = if inside.contains(',') {
        inside.split(',').collect()
    } else {
        inside.split_whitespace().collect()
    };
    if parts.len() != N {
        return Err(rule.into());
    }
    parts
        .into_iter()
        .map(number)
        .collect::<Result<Vec<_>, _>>()?
        .try_into()
        .map_err(|_| rule.into())
}

/// A vector that is not zero. It is normalised.
pub fn direction(text: &str) -> Result<DVec3, String> {
    point(text)?
        .try_normalize()
        .ok_or("a direction cannot be 0,0,0".into())
}

/// `NAME=DIR`.
pub fn package(text: &str) -> Result<(String, PathBuf), String> {
    match text.split_once('=') {
        Some((name, folder)) if !name.trim().is_empty() && !folder.is_empty() => {
            Ok((name.trim().into(), folder.into()))
        }
        _ => Err(
            "write a package's name and its folder, such as ur_description=src/ur_description"
                .into(),
        ),
    }
}

/// Any finite number.
pub fn number(text: &str) -> Result<f64, String> {
    let number = text
        .trim()
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| format!("{text:?} is not a number; write it like -1.5"))
}

/// A number above 0.
pub fn positive(text: &str) -> Result<f64, String> {
    number_where(text, |number| number > 0.0, "above 0")
}

/// A number that is 0 or more.
pub fn not_negative(text: &str) -> Result<f64, String> {
    number_where(text, |number| number >= 0.0, "0 or more")
}

/// A field of view, in degrees.
pub fn field_of_view(text: &str) -> Result<f64, String> {
    number_where(
        text,
        |degrees| degrees > 0.0 && degrees < 180.0,
        "between 0 and 180 degrees",
    )
}

/// The angle between two faces, in degrees.
pub fn crease_angle(text: &str) -> Result<f64, String> {
    number_where(
        text,
        |degrees| (0.0..=180.0).contains(&degrees),
        "from 0 to 180 degrees",
    )
}

/// Frames per second.
pub fn frame_rate(text: &str) -> Result<f64, String> {
    number_where(
        text,
        |rate| (0.1..=1000.0).contains(&rate),
        "from 0.1 to 1000",
    )
}

fn number_where(text: &str, allowed: fn(f64) -> bool, rule: &str) -> Result<f64, String> {
    let number = number(text)?;
    if allowed(number) {
        Ok(number)
    } else {
        Err(format!("it must be {rule}"))
    }
}
