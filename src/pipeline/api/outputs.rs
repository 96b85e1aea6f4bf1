//! What to draw, and the arrays to draw it into.

use crate::math::{DVec3, Vec3};
use crate::pipeline::{Hit, RenderError};
use crate::scene::{Camera, NodeId, Scene};

/// One of the pictures that [`Renderer::render_shots`](crate::Renderer::render_shots) draws.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Shot<'a> {
    /// Consecutive shots of one scene share its object list and, where they can, its shadow maps.
    pub scene: &'a Scene,
    /// The camera. It fills the picture.
    pub camera: Camera,
    /// Draws only this node and its descendants, under all the scene's lights. That gives an
    /// object's amodal mask: its outline as if nothing were in front of it.
    pub only: Option<NodeId>,
    /// A photograph that replaces [`Settings::background`](crate::Settings::background) in
    /// [`Outputs::rgb`] and [`Outputs::rgba`]. It has the pixels of
    /// [`Settings::drawn`](crate::Settings::drawn), in sRGB.
    pub background: Option<&'a [[u8; 3]]>,
}

impl<'a> Shot<'a> {
    /// All of `scene`, seen through `camera`.
    pub fn new(scene: &'a Scene, camera: Camera) -> Self {
        Self {
            scene,
            camera,
            only: None,
            background: None,
        }
    }
}

/// The arrays that a frame is drawn into. Each holds the rows of
/// [`Settings::drawn`](crate::Settings::drawn) from the top, for one picture after another.
///
/// The first three are colour. The others are data (a G-buffer), from the nearest surface at each
/// pixel's centre, whatever the sample count. Translucent surfaces count there; particles do not.
///
/// ```
/// use kawara::pipeline::Outputs;
/// # let (scene, camera) = (kawara::Scene::new(), kawara::Camera::default());
/// let settings = kawara::Settings::new(64, 48);
/// let mut rgb = vec![[0; 3]; 64 * 48];
/// let mut depth = vec![0.0; 64 * 48];
/// let outputs = Outputs { rgb: Some(&mut rgb), depth: Some(&mut depth), ..Outputs::default() };
/// kawara::Renderer::new().render_outputs(&scene, &camera, &settings, outputs)?;
/// # Ok::<(), kawara::RenderError>(())
/// ```
#[derive(Debug, Default)]
pub struct Outputs<'a> {
    /// sRGB. Where the background is transparent, this is the picture over black.
    pub rgb: Option<&'a mut [[u8; 3]]>,
    /// sRGB with straight alpha.
    pub rgba: Option<&'a mut [[u8; 4]]>,
    /// Unclamped linear light with premultiplied alpha. With `rgb` or `rgba`, it takes a second pass.
    pub linear: Option<&'a mut [[f32; 4]]>,
    /// [`Hit::depth`], or [`Settings::background_depth`](crate::Settings::background_depth) where nothing is hit.
    pub depth: Option<&'a mut [f32]>,
    /// [`Hit::normal`], or zero.
    pub normals: Option<&'a mut [Vec3]>,
    /// [`Hit::position`], or NaN.
    pub positions: Option<&'a mut [DVec3]>,
    /// The [`NodeId::index`] of the node, or -1.
    pub nodes: Option<&'a mut [i32]>,
    /// The [`label`](crate::Node::label) of the node or of its nearest labelled ancestor, or -1.
    pub labels: Option<&'a mut [i32]>,
    /// The number of the triangle, line or point in its file, or -1.
    pub triangles: Option<&'a mut [i32]>,
    /// The whole record of what is hit.
    pub hits: Option<&'a mut [Option<Hit>]>,
}

/// New [`Outputs`], with each array of `$outputs` replaced by the value of `$body`.
macro_rules! map_arrays {
    ($outputs:ident, |$array:ident| $body:expr) => {
        map_arrays!($outputs, $array, $body, rgb rgba linear depth normals positions nodes labels triangles hits)
    };
    ($outputs:ident, $array:ident, $body:expr, $($field:ident)*) => {
        Outputs { $($field: $outputs.$field.as_mut().and_then(|$array| $body)),* }
    };
}

impl<'a> Outputs<'a> {
    pub(in crate::pipeline) fn check_lengths(&mut self, needed: usize) -> Result<(), RenderError> {
        let mut result = Ok(());
        _ = map_arrays!(self, |array| {
            if array.len() != needed {
                let found = array.len();
                result = Err(RenderError::BufferLength { found, needed });
            }
            None
        });
        result
    }

    /// Removes the first `count` pixels of each array, and returns them.
    pub(in crate::pipeline) fn split_off(&mut self, count: usize) -> Self {
        map_arrays!(self, |array| array.split_off_mut(..count))
    }

    pub(in crate::pipeline) fn reborrow(&mut self) -> Outputs<'_> {
        map_arrays!(self, |array| Some(&mut **array))
    }

    /// Removes the colour arrays, and returns them.
    pub(in crate::pipeline) fn take_colour(&mut self) -> Self {
        Self {
            rgb: self.rgb.take(),
            rgba: self.rgba.take(),
            linear: self.linear.take(),
            ..Self::default()
        }
    }
}
