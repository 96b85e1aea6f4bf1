//! One camera in a camera file, and its conversion to and from a [`View`]. The file uses OpenCV's conventions.

use crate::math::{Axes, DMat3, DQuat, DVec3, Lens, Rect, Span, Transform};
use crate::scene::{Camera, View};
use serde::{Deserialize, Serialize};

pub(super) const INVALID_SIZE: &str = "`size` is a width and a height from 1 up";

/// The keys of one camera in the file.
#[derive(Default, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
#[rustfmt::skip]
pub(super) struct Entry {
    #[serde(skip_serializing_if = "Option::is_none")] pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none", default, deserialize_with = "pixel_pair")] pub corner: Option<[u32; 2]>,
    #[serde(skip_serializing_if = "Option::is_none", default, deserialize_with = "pixel_pair")] pub size: Option<[u32; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")] pub intrinsics: Option<Numbers>,
    #[serde(skip_serializing_if = "Option::is_none")] pub distortion: Option<Numbers>,
    #[serde(skip_serializing_if = "Option::is_none")] pub fov: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")] pub ortho: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")] pub rotation: Option<Numbers>,
    #[serde(skip_serializing_if = "Option::is_none")] pub translation: Option<Numbers>,
    #[serde(skip_serializing_if = "Option::is_none")] pub eye: Option<DVec3>,
    #[serde(skip_serializing_if = "Option::is_none")] pub target: Option<DVec3>,
    #[serde(skip_serializing_if = "Option::is_none")] pub up: Option<DVec3>,
    #[serde(skip_serializing_if = "Option::is_none")] pub near: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")] pub far: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")] pub exact: Option<Exact>,
    #[serde(skip_serializing_if = "Option::is_none")] pub viewports: Option<Vec<Entry>>,
}

/// Reads two whole numbers. A script may write them as floats, such as 640.0.
fn pixel_pair<'de, D: serde::Deserializer<'de>>(json: D) -> Result<Option<[u32; 2]>, D::Error> {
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

/// A list, or a row-major matrix. NumPy's `tolist` writes OpenCV's vectors as matrices of one column.
#[derive(PartialEq, Deserialize, Serialize)]
#[serde(untagged, expecting = "expected a list of numbers, or a list of rows")]
pub(super) enum Numbers {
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

/// The values that conversion to OpenCV's conventions would round. They are used only if they still convert to the
/// other keys' values, so editing those keys takes effect.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Exact {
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
    /// The vertical extent and the aspect ratio.
    FitRadians([f64; 2]),
    FitMetres([f64; 2]),
    /// fx, fy, cx, cy, width and height.
    Calibrated([f64; 6]),
}

impl ExactLens {
    fn of(lens: Lens) -> Option<Self> {
        Some(match lens {
            Lens::Perspective(Span::Vertical(angle)) => Self::VerticalRadians(angle),
            Lens::Perspective(Span::Horizontal(angle)) => Self::HorizontalRadians(angle),
            Lens::Orthographic(Span::Horizontal(width)) => Self::HorizontalMetres(width),
            Lens::Perspective(Span::Fit { vertical, aspect }) => {
                Self::FitRadians([vertical, aspect])
            }
            Lens::Orthographic(Span::Fit { vertical, aspect }) => {
                Self::FitMetres([vertical, aspect])
            }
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
            Self::FitRadians([vertical, aspect]) => {
                Lens::Perspective(Span::Fit { vertical, aspect })
            }
            Self::FitMetres([vertical, aspect]) => {
                Lens::Orthographic(Span::Fit { vertical, aspect })
            }
            Self::Calibrated([fx, fy, cx, cy, width, height]) => {
                Lens::calibrated([fx, fy, cx, cy], [width, height])
            }
        }
    }
}

impl Entry {
    pub fn of(&View { camera, viewport }: &View) -> Self {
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
                Lens::Orthographic(Span::Fit { vertical, aspect }) => {
                    Some(vertical * (aspect / viewport.aspect()).max(1.0))
                }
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

    pub fn view(&self, axes: Axes) -> Result<View, &'static str> {
        let [x, y] = self.corner.unwrap_or_default();
        let [width, height] = self.size.unwrap_or([1, 1]);
        if width == 0 || height == 0 {
            return Err(INVALID_SIZE);
        }
        let viewport = Rect {
            x,
            y,
            width,
            height,
        };
        let world_from_view = self.pose(axes)?;
        let lens = self.lens(viewport)?;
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
        let camera = Camera::from_opencv_pose(rotation, translation).ok_or(
            "`rotation` is not a rotation: its rows must be of length 1 and at right angles",
        )?;
        let with_eye = |eye| Camera {
            world_from_view: Transform {
                translation: eye,
                ..camera.world_from_view
            },
            ..camera
        };
        let exact = self
            .exact
            .map(|exact| with_eye(exact.eye))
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
        let as_written = |lens| {
            let entry = Self::of(&View {
                camera: Camera::default().with_lens(lens),
                viewport,
            });
            (entry.intrinsics, entry.ortho)
        };
        let exact = self.exact.and_then(|exact| exact.lens).map(ExactLens::lens);
        Ok(exact
            .filter(|&exact| as_written(exact) == as_written(lens))
            .unwrap_or(lens))
    }
}
