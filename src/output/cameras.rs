//! Reads and writes camera files, which are JSON. `docs/cameras.md` is the reference.

use super::camera_json::{Entry, INVALID_SIZE};
use super::{OutputError, read_text, write_whole};
use crate::math::{Axes, DVec2, Lens, Rect, Span};
use crate::scene::{NodeId, View, Viewport};
use serde::Deserialize;
use std::io::Write;
use std::path::{Path, PathBuf};

/// The newest version of the format. Every later release still reads it.
const VERSION: u32 = 1;

/// Why a file of cameras could not be read.
#[derive(Debug, thiserror::Error)]
#[error("{}: {message}", file.display())]
#[non_exhaustive]
pub struct CameraFileError {
    /// The file.
    pub file: PathBuf,
    /// The location in it, and what is wrong there.
    pub message: String,
}

/// The camera of one picture, or the cameras of a split screen, as a file stores them.
#[derive(Clone, Debug, PartialEq)]
pub struct SavedView {
    /// Selects it in a file of many cameras. May be empty.
    pub name: String,
    size: Option<[u32; 2]>,
    /// Their viewports lie in a picture of `size`.
    views: Vec<View>,
}

impl SavedView {
    /// Stores the cameras that drew `picture`.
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

    /// The cameras, with their viewports scaled to a picture of any size.
    pub fn views(&self, picture: Rect) -> Vec<View> {
        let size = DVec2::from(self.size.unwrap_or([1, 1]).map(f64::from));
        let fraction = |x: u32, y: u32| DVec2::new(x.into(), y.into()) / size;
        let scaled = |rect: Rect| {
            let viewport = Viewport {
                camera: NodeId(0),
                corner: fraction(rect.x, rect.y),
                size: fraction(rect.width, rect.height),
            };
            viewport.within(picture)
        };
        self.views
            .iter()
            .map(|view| View {
                viewport: scaled(view.viewport),
                ..*view
            })
            .collect()
    }

    /// Writes a file from which [`load`](Self::load) reads exactly the same cameras.
    ///
    /// # Errors
    /// If it cannot be written.
    pub fn save(all: &[Self], path: impl AsRef<Path>) -> Result<(), OutputError> {
        write_whole(path, |file| writeln!(file, "{}", Self::to_json(all)))
    }

    /// Reads a file of one or more cameras. `axes` are the scene's, and say which way is up for a camera placed by `eye`.
    ///
    /// # Errors
    /// If it cannot be read, or is not a camera file.
    pub fn load(path: impl AsRef<Path>, axes: Axes) -> Result<Vec<Self>, CameraFileError> {
        let text = read_text(path.as_ref()).map_err(|error| format!("cannot be read: {error}"));
        text.and_then(|text| parse_cameras(&text, axes))
            .map_err(|message| CameraFileError {
                file: path.as_ref().into(),
                message,
            })
    }

    /// The text of a camera file, with one camera on each line.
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
    struct VersionOnly {
        version: Option<f64>,
    }
    #[derive(Deserialize)]
    struct CamerasOnly {
        cameras: Vec<Entry>,
    }
    let describe = |error: serde_json::Error| {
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
    match serde_json::from_str::<VersionOnly>(text)
        .map_err(describe)?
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
    let entries = serde_json::from_str::<CamerasOnly>(text)
        .map_err(describe)?
        .cameras;
    if entries.is_empty() {
        return Err("it has no cameras".into());
    }
    let read = |(index, entry): (usize, &Entry)| {
        entry
            .to_saved_view(axes)
            .map_err(|message| format!("camera {index}: {message}"))
    };
    entries.iter().enumerate().map(read).collect()
}

impl Entry {
    fn to_saved_view(&self, axes: Axes) -> Result<SavedView, &'static str> {
        let views = match &self.viewports {
            None if self.corner.is_some() => {
                return Err("only one of the `viewports` has a `corner`");
            }
            None => vec![self.view(axes)?],
            Some(parts) if parts.is_empty() => {
                return Err("a split screen needs one or more `viewports`");
            }
            Some(_) if self.size.is_some_and(|size| size.contains(&0)) => return Err(INVALID_SIZE),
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
}
