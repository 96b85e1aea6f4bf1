//! What a golden stores besides its pixels, in PNG text chunks, and the camera that a comparison with it uses.

use crate::compare::ObjectMap;
use crate::math::{Axes, DVec2, DVec3, Transform};
use crate::output::{CAMERA_NOTE, Capture, INPUTS_NOTE, SavedView, parse_cameras};
use crate::scene::{Camera, Framing, Scene, View};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

const APPROVAL_NOTE: &str = "Golden";
const OBJECTS_NOTE: &str = "Objects";
/// The limit on the size of a PNG's text, in bytes after decompression.
const MAX_TEXT_LENGTH: usize = 1 << 28;
/// Two cameras are the same if they agree to this relative error, a little more than an `f32` has.
const CAMERA_EPSILON: f64 = 1e-6;

/// How a camera was placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// The user or the input file placed it.
    Fixed,
    /// Its direction is given, and its position was fitted to the scene.
    Fitted,
    /// Its direction and its position were both chosen to suit the scene.
    Automatic,
}

/// The notes of a golden, or of any picture that Kawara drew. Each may be missing.
#[derive(Clone, Debug, Default)]
pub struct Notes {
    camera: Option<SavedView>,
    input_hashes: Option<String>,
    approval: Approval,
    /// The object at each pixel. Only goldens have it.
    pub objects: Option<ObjectMap>,
}

/// The `Golden` note: the state of a case when it was approved.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
struct Approval {
    fixed_camera: bool,
    /// The minimum and maximum corners of the scene's bounding box.
    bounds: Option<[DVec3; 2]>,
    warnings: Vec<String>,
}

/// The cameras to draw through for a comparison.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CameraChoice {
    /// The stored cameras if they can be used, and otherwise the current ones.
    pub views: Vec<View>,
    /// Whether the current camera differs from the stored one in a way that automatic framing does not explain.
    pub changed: bool,
}

impl Notes {
    /// Reads the notes of a PNG or an EXR. Any other file has none.
    pub fn read(path: impl AsRef<Path>) -> Self {
        let path = path.as_ref();
        let mut texts = read_png_notes(path)
            .ok()
            .or_else(|| read_exr_notes(path))
            .unwrap_or_default();
        let camera = texts
            .get(CAMERA_NOTE)
            .and_then(|text| parse_cameras(text, Axes::default()).ok()?.pop());
        let approval = texts
            .get(APPROVAL_NOTE)
            .and_then(|text| serde_json::from_str(text).ok());
        Self {
            camera,
            input_hashes: texts.remove(INPUTS_NOTE),
            approval: approval.unwrap_or_default(),
            objects: texts
                .get(OBJECTS_NOTE)
                .and_then(|text| serde_json::from_str(text).ok()),
        }
    }

    /// Whether the picture records its camera.
    pub fn has_camera(&self) -> bool {
        self.camera.is_some()
    }

    /// Chooses the cameras through which to draw `current`, to compare it with this picture.
    ///
    /// A camera that is fitted again would follow the scene, and hide a change of its scale or position.
    pub fn choose_camera(&self, current: &Capture, placement: Placement) -> CameraChoice {
        let picture = current.settings.picture();
        let keep_current = CameraChoice {
            views: current.views.into(),
            changed: false,
        };
        let stored = match &self.camera {
            Some(stored) if stored.size() == Some([picture.width, picture.height]) => {
                stored.views(picture)
            }
            _ => return keep_current,
        };
        // If the stored camera was fixed, any difference from it is a change.
        let placement = if self.approval.fixed_camera {
            Placement::Fixed
        } else {
            placement
        };
        let up = current.scene.axes.up();
        let changed = stored.len() != current.views.len()
            || stored
                .iter()
                .zip(current.views)
                .any(|(stored, view)| !matches(stored, view, placement, up));
        if placement == Placement::Fixed && !changed {
            return keep_current;
        }
        CameraChoice {
            views: stored,
            changed,
        }
    }

    /// Those of `warnings` that the golden was not approved with.
    pub(super) fn new_warnings(&self, current: &Capture, warnings: &[String]) -> Vec<String> {
        // If no input file changed, a different warning comes from a different release.
        if self.input_hashes == Some(current.provenance.inputs_note()) {
            return Vec::new();
        }
        let is_new = |warning: &&String| !self.approval.warnings.contains(warning);
        warnings.iter().filter(is_new).cloned().collect()
    }

    /// Whether the golden lacks notes that are now stored, or lists other warnings.
    pub(super) fn are_outdated(&self, warnings: &[String]) -> bool {
        self.objects.is_none() || self.approval.warnings != warnings
    }

    /// Describes a change of more than 1% in the scene's size or position.
    pub(super) fn describe_motion(&self, scene: &Scene) -> Option<String> {
        let [old_min, old_max] = self.approval.bounds?;
        let [min, max] = bounds_of(scene);
        let old_size = old_min.distance(old_max);
        let scale = min.distance(max) / old_size;
        let offset = min.midpoint(max).distance(old_min.midpoint(old_max));
        if (scale - 1.0).abs() > 0.01 {
            Some(format!("the scene is {scale:.3} times its earlier size"))
        } else if offset > 0.01 * old_size {
            Some(format!("the scene moved by {offset:.3} m"))
        } else {
            None
        }
    }

    /// The keywords and text to store in a golden.
    pub(super) fn encode(
        capture: &Capture,
        placement: Placement,
        warnings: &[String],
        objects: &ObjectMap,
    ) -> serde_json::Result<Vec<(&'static str, String)>> {
        let approval = Approval {
            fixed_camera: placement == Placement::Fixed,
            bounds: Some(bounds_of(capture.scene)),
            warnings: warnings.into(),
        };
        let mut notes = capture.notes();
        notes.push((APPROVAL_NOTE, serde_json::to_string(&approval)?));
        notes.push((OBJECTS_NOTE, serde_json::to_string(objects)?));
        Ok(notes)
    }
}

fn bounds_of(scene: &Scene) -> [DVec3; 2] {
    let bounds = Framing::of(scene).bounds();
    [bounds.min, bounds.max]
}

/// Whether `current` is the `stored` camera, apart from what `placement` fits to the scene.
fn matches(stored: &View, current: &View, placement: Placement, up: DVec3) -> bool {
    let stored_pose = stored.camera.world_from_view;
    let current_pose = current.camera.world_from_view;
    let world_from_view = match placement {
        Placement::Fixed => current_pose,
        Placement::Fitted => Transform {
            translation: stored_pose.translation,
            ..current_pose
        },
        // An automatic camera is level. If the stored one is not, the scene's up axis has changed.
        Placement::Automatic if stored_pose.x_axis.dot(up).abs() > CAMERA_EPSILON => return false,
        Placement::Automatic => stored_pose,
    };
    let camera = Camera {
        world_from_view,
        ..current.camera
    };

    let is_near = |a: DVec3, b: DVec3| a.distance(b) <= CAMERA_EPSILON * a.length();
    // Two rays determine the position, the orientation and the projection.
    let has_same_ray = |pixel: DVec2| {
        let [a, b] =
            [stored.camera, camera].map(|camera| camera.ray_through(pixel, stored.viewport));
        is_near(a.origin, b.origin) && is_near(a.direction, b.direction)
    };
    let is_same_plane =
        |a: Option<f64>, b: Option<f64>| match (a, b.filter(|depth| depth.is_finite())) {
            (Some(a), Some(b)) => (a - b).abs() <= CAMERA_EPSILON * a.abs(),
            (a, b) => a == b,
        };
    stored.viewport == current.viewport
        && [DVec2::ZERO, stored.viewport.size()]
            .into_iter()
            .all(has_same_ray)
        && is_same_plane(stored.camera.near, camera.near)
        && is_same_plane(stored.camera.far, camera.far)
}

/// A PNG optimiser may move the chunks after the pixels, or convert them to another of the three kinds.
fn read_png_notes(path: &Path) -> Result<BTreeMap<String, String>, png::DecodingError> {
    let limits = png::Limits {
        bytes: MAX_TEXT_LENGTH,
    };
    let mut reader =
        png::Decoder::new_with_limits(BufReader::new(File::open(path)?), limits).read_info()?;
    reader.finish()?;
    let info = reader.info();
    let mut texts = BTreeMap::new();
    for chunk in &info.uncompressed_latin1_text {
        texts.insert(chunk.keyword.clone(), chunk.text.clone());
    }
    for mut chunk in info.compressed_latin1_text.iter().cloned() {
        chunk.decompress_text_with_limit(MAX_TEXT_LENGTH)?;
        texts.insert(chunk.keyword.clone(), chunk.get_text()?);
    }
    for mut chunk in info.utf8_text.iter().cloned() {
        chunk.decompress_text_with_limit(MAX_TEXT_LENGTH)?;
        texts.insert(chunk.keyword.clone(), chunk.get_text()?);
    }
    Ok(texts)
}

/// An EXR has its notes in its comments, as `KEYWORD: text`. Only the camera is needed.
fn read_exr_notes(path: &Path) -> Option<BTreeMap<String, String>> {
    let metadata = exr::meta::MetaData::read_from_file(path, false).ok()?;
    let comments = metadata
        .headers
        .first()?
        .own_attributes
        .comments
        .as_ref()?
        .to_string();
    let (_, rest) = comments.split_once(&format!("\n{CAMERA_NOTE}: "))?;
    let camera = rest.split(&format!("\n{INPUTS_NOTE}: ")).next()?;
    Some([(CAMERA_NOTE.into(), camera.into())].into())
}
