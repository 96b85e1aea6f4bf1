//! Cameras as JSON, in OpenCV's terms. `docs/cameras.md` is the reference.

use super::{OutputError, read_text, write_whole};
use crate::math::{Axes, DMat3, DQuat, DVec2, DVec3, Lens, Rect, Span, Transform};
use crate::scene::{Camera, NodeId, View, Viewport};
use serde::{Deserialize, Serialize};
use std::io::Write;
use std::path::{Path, PathBuf};

/// The newest version of the format. Every later release still reads it.
const VERSION: u32 = 1;
const NO_SIZE: &str = "`size` is a width and a height from 1 up";

/// Why a file of cameras could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {message}", file.display())]
#[non_exhaustive]
pub struct CameraFileError {
    /// The file.
    pub file: PathBuf,
    /// The place in it, and what is wrong there.
    pub message: String,
}

/// The camera of one picture, or the cameras of a split screen, as a file keeps them.
#[derive(Clone, Debug, PartialEq)]
pub struct SavedView {
    /// For people, and for choosing it from a file of many. May be empty.
    pub name: String,
    size: Option<[u32; 2]>,
    /// Their viewports lie in a picture of `size`.
    views: Vec<View>,
}

impl SavedView {
    /// Keeps the cameras that drew `picture`.
    pub fn new(views: &[View], picture: Rect) -> Self {
        Self {
            name: String::new(),
            size: Some([picture.width, picture.height]),
            views: views.into(),
        }
    }

    /// The size of the picture that it was made for, if the file gives one.
    pub fn size(&self) -> Option<[u32; 2]> {
        self.size
    }

    /// The cameras, laid over a picture of any size.
    pub fn views(&self, picture: Rect) -> Vec<View> {
        let size = DVec2::from(self.size.unwrap_or([1, 1]).map(f64::from));
        let share = |x: u32, y: u32| DVec2::new(x.into(), y.into()) / size;
        let scaled = |Rect {
                          x,
                          y,
                          width,
                          height,
                      }| {
            Viewport {
                camera: NodeId(0),
                corner: share(x, y),
                size: share(width, height),
            }
            .within(picture)
        };
        self.views
            .iter()
            .map(|view| View {
                viewport: scaled(view.viewport),
                ..*view
            })
            .collect()
    }

    /// Writes a file from which [`load`](Self::load) gets the very same cameras.
    ///
    /// # Errors
    /// If it cannot be written.
    pub fn save(all: &[Self], path: impl AsRef<Path>) -> Result<(), OutputError> {
        write_whole(path, |file| writeln!(file, "{}", Self::to_json(all)))
    }

    /// Reads a file of one or more. `axes` are the scene's, and say which way is up for a camera placed by `eye`.
    ///
    /// # Errors
    /// If it cannot be read, or is not such a file.
    pub fn load(path: impl AsRef<Path>, axes: Axes) -> Result<Vec<Self>, CameraFileError> {
        let text = read_text(path.as_ref()).map_err(|error| format!("cannot be read: {error}"));
        text.and_then(|text| parse_cameras(&text, axes))
            .map_err(|message| CameraFileError {
                file: path.as_ref().into(),
                message,
            })
    }

    /// One camera to a line.
    pub(super) fn to_json(all: &[Self]) -> String {
        let line = |saved: &Self| serde_json::to_string(&saved.entry()).unwrap_or_default();
        let lines: Vec<String> = all.iter().map(line).collect();
        format!(
            "{{\"version\": {VERSION}, \"cameras\": [\n{}\n]}}",
            lines.join(",\n")
        )
    }

    fn entry(&self) -> Entry {
        let [width, height] = self.size.unwrap_or([1, 1]);
        let placed = |view: &View| Entry {
            corner: Some([view.viewport.x, view.viewport.y]),
            ..Entry::of(view)
        };
        let entry = match &self.views[..] {
            [view] if view.viewport == Rect::of_size(width, height) => Entry::of(view),
            views => Entry {
                viewports: Some(views.iter().map(placed).collect()),
                ..Entry::default()
            },
        };
        // Without a size, a field of view has no focal length in pixels.
        let entry = match (self.size, self.views.first().map(|view| view.camera.lens)) {
            (None, Some(Lens::Perspective(Span::Vertical(angle)))) => Entry {
                intrinsics: None,
                fov: Some(angle.to_degrees()),
                ..entry
            },
            _ => entry,
        };
        Entry {
            name: Some(self.name.clone()).filter(|name| !name.is_empty()),
            size: self.size,
            ..entry
        }
    }
}

pub(crate) fn parse_cameras(text: &str, axes: Axes) -> Result<Vec<SavedView>, String> {
    #[derive(Deserialize)]
    struct Head {
        version: Option<f64>,
    }
    #[derive(Deserialize)]
    struct Body {
        cameras: Vec<Entry>,
    }
    let described = |error: serde_json::Error| {
        if error.is_data() {
            error.to_string()
        } else {
            format!("this is not valid JSON: {error}")
        }
    };
    let start = format!("a camera file starts {{\"version\": {VERSION}, \"cameras\": [");
    if !text.trim_start().starts_with('{') {
        return Err(start);
    }
    match serde_json::from_str::<Head>(text)
        .map_err(described)?
        .version
        .map(|version| version as u32)
    {
        None | Some(0) => return Err(start),
        Some(1..=VERSION) => {}
        Some(newer) => {
            return Err(format!(
                "its version is {newer}, and this release reads {VERSION}; update Kawara"
            ));
        }
    }
    let entries = serde_json::from_str::<Body>(text)
        .map_err(described)?
        .cameras;
    if entries.is_empty() {
        return Err("it has no cameras".into());
    }
    let read = |(index, entry): (usize, &Entry)| {
        entry
            .saved(axes)
            .map_err(|fault| format!("camera {index}: {fault}"))
    };
    entries.iter().enumerate().map(read).collect()
}

/// A camera as the file spells it.
#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
#[rustfmt::skip]
struct Entry {
    #[serde(skip_serializing_if = "Option::is_none")] name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none", default, deserialize_with = "pixels")] corner: Option<[u32; 2]>,
    #[serde(skip_serializing_if = "Option::is_none", default, deserialize_with = "pixels")] size: Option<[u32; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")] intrinsics: Option<Numbers>,
    #[serde(skip_serializing_if = "Option::is_none")] distortion: Option<Numbers>,
    #[serde(skip_serializing_if = "Option::is_none")] fov: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")] ortho: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")] rotation: Option<Numbers>,
    #[serde(skip_serializing_if = "Option::is_none")] translation: Option<Numbers>,
    #[serde(skip_serializing_if = "Option::is_none")] eye: Option<DVec3>,
    #[serde(skip_serializing_if = "Option::is_none")] target: Option<DVec3>,
    #[serde(skip_serializing_if = "Option::is_none")] up: Option<DVec3>,
    #[serde(skip_serializing_if = "Option::is_none")] near: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")] far: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")] exact: Option<Exact>,
    #[serde(skip_serializing_if = "Option::is_none")] viewports: Option<Vec<Entry>>,
}

/// Two whole numbers, which a script may well write as 640.0.
fn pixels<'de, D: serde::Deserializer<'de>>(json: D) -> Result<Option<[u32; 2]>, D::Error> {
    match Option::<[f64; 2]>::deserialize(json)? {
        Some(pair)
            if pair
                .iter()
                .any(|&number| f64::from(number as u32) != number) =>
        {
            Err(serde::de::Error::custom(
                "expected two whole numbers of pixels",
            ))
        }
        pair => Ok(pair.map(|pair| pair.map(|number| number as u32))),
    }
}

/// A list, or a matrix by rows, which is how NumPy's `tolist` gives OpenCV's vectors too.
#[derive(PartialEq, Deserialize, Serialize)]
#[serde(untagged, expecting = "expected a list of numbers, or a list of rows")]
enum Numbers {
    List(Vec<f64>),
    Rows(Vec<Vec<f64>>),
}

impl Numbers {
    fn flat(&self) -> Vec<f64> {
        match self {
            Self::List(list) => list.clone(),
            Self::Rows(rows) => rows.concat(),
        }
    }
}

/// What rounding would lose on the way through OpenCV's terms. It counts only while it gives the numbers beside it.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
struct Exact {
    eye: DVec3,
    #[serde(skip_serializing_if = "Option::is_none")]
    lens: Option<ExactLens>,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum ExactLens {
    VerticalRadians(f64),
    HorizontalRadians(f64),
    HorizontalMetres(f64),
    /// fx, fy, cx, cy, width and height.
    Calibrated([f64; 6]),
}

impl ExactLens {
    fn of(lens: Lens) -> Option<Self> {
        Some(match lens {
            Lens::Perspective(Span::Vertical(angle)) => Self::VerticalRadians(angle),
            Lens::Perspective(Span::Horizontal(angle)) => Self::HorizontalRadians(angle),
            Lens::Orthographic(Span::Horizontal(width)) => Self::HorizontalMetres(width),
            Lens::Orthographic(Span::Vertical(_)) => return None,
            Lens::Calibrated {
                focal,
                principal_point: centre,
                image_size: size,
            } => Self::Calibrated([focal.x, focal.y, centre.x, centre.y, size.x, size.y]),
        })
    }

    fn lens(self) -> Lens {
        match self {
            Self::VerticalRadians(angle) => Lens::Perspective(Span::Vertical(angle)),
            Self::HorizontalRadians(angle) => Lens::Perspective(Span::Horizontal(angle)),
            Self::HorizontalMetres(width) => Lens::Orthographic(Span::Horizontal(width)),
            Self::Calibrated([fx, fy, cx, cy, width, height]) => {
                Lens::calibrated([fx, fy, cx, cy], [width, height])
            }
        }
    }
}

impl Entry {
    fn of(&View { camera, viewport }: &View) -> Self {
        let (rotation, translation) = camera.opencv_pose();
        let matrix = |[fx, fy, cx, cy]: [f64; 4]| {
            vec![vec![fx, 0.0, cx], vec![0.0, fy, cy], vec![0.0, 0.0, 1.0]]
        };
        Self {
            size: Some([viewport.width, viewport.height]),
            intrinsics: camera
                .opencv_intrinsics(viewport)
                .map(matrix)
                .map(Numbers::Rows),
            ortho: match camera.lens {
                Lens::Orthographic(Span::Vertical(height)) => Some(height),
                Lens::Orthographic(Span::Horizontal(width)) => Some(width / viewport.aspect()),
                _ => None,
            },
            rotation: Some(Numbers::Rows(
                rotation
                    .transpose()
                    .to_cols_array_2d()
                    .map(Vec::from)
                    .into(),
            )),
            translation: Some(Numbers::List(translation.to_array().into())),
            near: camera.near,
            far: camera.far.filter(|far| far.is_finite()),
            exact: Some(Exact {
                eye: camera.eye(),
                lens: ExactLens::of(camera.lens),
            }),
            ..Self::default()
        }
    }

    fn saved(&self, axes: Axes) -> Result<SavedView, &'static str> {
        let views = match &self.viewports {
            None if self.corner.is_some() => {
                return Err("only one of the `viewports` has a `corner`");
            }
            None => vec![self.view(axes)?],
            Some(parts) if parts.is_empty() => {
                return Err("a split screen needs one or more `viewports`");
            }
            Some(_) if self.size.is_some_and(|size| size.contains(&0)) => return Err(NO_SIZE),
            Some(parts) if self.size.is_none() || parts.iter().any(|part| part.size.is_none()) => {
                return Err("a split screen and each of its `viewports` need a `size`");
            }
            Some(parts) => parts
                .iter()
                .map(|part| part.view(axes))
                .collect::<Result<_, _>>()?,
        };
        Ok(SavedView {
            name: self.name.clone().unwrap_or_default(),
            size: self.size,
            views,
        })
    }

    fn view(&self, axes: Axes) -> Result<View, &'static str> {
        let ([x, y], [width, height]) =
            (self.corner.unwrap_or_default(), self.size.unwrap_or([1, 1]));
        if width == 0 || height == 0 {
            return Err(NO_SIZE);
        }
        let viewport = Rect {
            x,
            y,
            width,
            height,
        };
        let (world_from_view, lens) = (self.pose(axes)?, self.lens(viewport)?);
        Ok(View {
            camera: Camera {
                world_from_view,
                lens,
                near: self.near,
                far: self.far,
            },
            viewport,
        })
    }

    fn pose(&self, axes: Axes) -> Result<Transform, &'static str> {
        let (rotation, translation) = match (
            self.eye,
            self.target,
            &self.rotation,
            &self.translation,
        ) {
            (Some(eye), Some(target), None, None) if eye == target => {
                return Err("`eye` is at `target`");
            }
            (Some(eye), Some(target), None, None) => {
                return Ok(axes.look_at_with_up(eye, target, self.up.unwrap_or(axes.up())));
            }
            (None, None, Some(rotation), Some(translation)) if self.up.is_none() => {
                (rotation.flat(), translation.flat())
            }
            _ => {
                return Err(
                    "give either `rotation` and `translation`, or `eye`, `target` and perhaps `up`",
                );
            }
        };
        let rotation = match rotation.len() {
            3 => DMat3::from_quat(DQuat::from_scaled_axis(DVec3::from_slice(&rotation))),
            9 => DMat3::from_cols_slice(&rotation).transpose(),
            _ => {
                return Err(
                    "`rotation` is a 3x3 matrix, or the three numbers of a Rodrigues vector",
                );
            }
        };
        let translation = DVec3::from_array(
            translation
                .try_into()
                .map_err(|_| "`translation` is three numbers")?,
        );
        let camera = Camera::from_opencv_pose(rotation, translation)
            .ok_or("`rotation` is no rotation: its rows must be of length 1 and at right angles")?;
        let at = |eye| Camera {
            world_from_view: Transform {
                translation: eye,
                ..camera.world_from_view
            },
            ..camera
        };
        let exact = self
            .exact
            .map(|exact| at(exact.eye))
            .filter(|exact| exact.opencv_pose().1 == translation);
        Ok(exact.unwrap_or(camera).world_from_view)
    }

    fn lens(&self, viewport: Rect) -> Result<Lens, &'static str> {
        if self
            .distortion
            .iter()
            .flat_map(Numbers::flat)
            .any(|term| term != 0.0)
        {
            return Err(
                "lens distortion is not drawn; undistort the photographs, and give their new `intrinsics`",
            );
        }
        let lens = match (
            self.intrinsics.as_ref().map(Numbers::flat).as_deref(),
            self.fov,
            self.ortho,
        ) {
            (None, None, None) => Lens::default(),
            (None, Some(degrees), None) => Lens::Perspective(Span::Vertical(degrees.to_radians())),
            (None, None, Some(height)) => Lens::Orthographic(Span::Vertical(height)),
            (Some(_), None, None) if self.size.is_none() => {
                return Err("`intrinsics` need the image's `size`");
            }
            (Some(&[fx, fy, cx, cy] | &[fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0]), None, None) => {
                Lens::calibrated(
                    [fx, fy, cx, cy],
                    [viewport.width, viewport.height].map(f64::from),
                )
            }
            (Some(_), None, None) => {
                return Err(
                    "`intrinsics` are [fx, fy, cx, cy] or [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], with no skew",
                );
            }
            _ => return Err("give only one of `intrinsics`, `fov` and `ortho`"),
        };
        let spelt = |lens| {
            let entry = Self::of(&View {
                camera: Camera::default().with_lens(lens),
                viewport,
            });
            (entry.intrinsics, entry.ortho)
        };
        let exact = self.exact.and_then(|exact| exact.lens).map(ExactLens::lens);
        Ok(exact
            .filter(|&exact| spelt(exact) == spelt(lens))
            .unwrap_or(lens))
    }
}
