//! Renders a scene straight into new NumPy arrays.

use crate::arrays::{Output, values};
use crate::camera::Camera;
use crate::errors::{choice, render_error, value_error};
use crate::material::from_srgb;
use crate::scene::{Key, Scene};
use crate::threads;
use kawara::math::{Handedness, Rect};
use kawara::pipeline::{Outputs, Shot};
use kawara::{NodeId, Settings};
use numpy::{Element, PyReadonlyArrayDyn};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyDict, PyString};
use std::sync::Arc;

const OUTPUTS: [&str; 9] = [
    "rgb",
    "rgba",
    "linear",
    "depth",
    "normals",
    "positions",
    "ids",
    "nodes",
    "triangle_ids",
];

/// Masks are drawn as node indices, which take four times their memory, so only this many pixels are drawn in one call.
const MASK_PIXELS_AT_ONCE: usize = 1 << 20;

/// What a render reads. It stays the same while other threads change the scene.
struct Snapshot {
    graph: Arc<kawara::Scene>,
    cameras: Vec<kawara::Camera>,
    settings: Settings,
}

impl Snapshot {
    /// `options` has the keyword arguments of `Scene.render` that were given.
    fn new(
        scene: &Bound<Scene>,
        cameras: &[PyRef<Camera>],
        [width, height]: [u32; 2],
        options: &Bound<PyDict>,
    ) -> PyResult<Self> {
        let graph = scene.borrow().graph.clone();
        let mut settings = Settings {
            width,
            height,
            background_depth: 0.0,
            ..scene.borrow().settings.unwrap_or_default()
        };
        for (key, value) in options {
            match key.extract()? {
                "samples" => settings.samples = choice("samples", value.extract()?)?,
                "background" => settings.background = from_srgb(value.extract()?),
                "lights" => settings.lights = choice("lights", value.extract()?)?,
                "ambient" => settings.ambient = value.extract()?,
                "shadows" => settings.shadows = value.extract()?,
                "shading" => settings.shading = choice("shading", value.extract()?)?,
                "cull" => settings.cull = choice("cull", value.extract()?)?,
                "work_limit" => settings.work_limit = value.extract()?,
                "region" => {
                    let [x, y, width, height] = value.extract()?;
                    settings.region = Some(Rect {
                        x,
                        y,
                        width,
                        height,
                    });
                }
                other => return Err(value_error(format!("there is no option {other}"))),
            }
        }
        settings.check().map_err(render_error)?;

        let cameras: Vec<_> = cameras.iter().map(|camera| camera.0).collect();
        // View space is left-handed, so the pose of a camera in a right-handed world includes a mirror.
        let is_for_right_handed =
            |camera: &kawara::Camera| camera.world_from_view.matrix3.determinant() < 0.0;
        if graph.axes.handedness == Handedness::Left && cameras.iter().any(is_for_right_handed) {
            return Err(value_error(
                "camera is right-handed, but this scene file is left-handed, so the picture would be mirrored; \
                 add the file to a kawara.Scene, and render that",
            ));
        }
        Ok(Self {
            graph,
            cameras,
            settings,
        })
    }

    fn image_shape(&self) -> [usize; 2] {
        let drawn = self.settings.drawn();
        [drawn.height as usize, drawn.width as usize]
    }
}

/// Allocates the outputs that were asked for.
struct Allocator<'a, 'py> {
    py: Python<'py>,
    names: &'a [PyBackedStr],
    /// The shape of an output with one channel.
    shape: &'a [usize],
}

impl<'py> Allocator<'_, 'py> {
    fn output<T: Element + bytemuck::Pod>(
        &self,
        name: &str,
        channels: &[usize],
    ) -> PyResult<Option<Output<'py, T>>> {
        let is_wanted = self.names.iter().any(|wanted| wanted == name);
        is_wanted
            .then(|| Output::new(self.py, &[self.shape, channels].concat()))
            .transpose()
    }
}

/// The names in the argument `outputs`, which is one name or an iterable of names.
fn output_names(outputs: &Bound<PyAny>) -> PyResult<Vec<PyBackedStr>> {
    let names: PyResult<Vec<PyBackedStr>> = if outputs.is_instance_of::<PyString>() {
        outputs.extract().map(|name| vec![name])
    } else {
        outputs
            .try_iter()
            .and_then(|items| items.map(|item| item?.extract()).collect())
    };
    let names = names.map_err(|_| {
        PyTypeError::new_err("outputs must be a name or a list of names, such as ('rgb', 'depth')")
    })?;
    if let Some(unknown) = names.iter().find(|name| !OUTPUTS.contains(&&***name)) {
        return Err(value_error(format!(
            "outputs must be among '{}', not '{unknown}'",
            OUTPUTS.join("', '")
        )));
    }
    if names.is_empty() {
        return Err(value_error("outputs must not be empty"));
    }
    Ok(names)
}

/// Returns each output by its name. If `is_batch`, the first axis is the camera's index.
#[pyfunction]
pub fn render<'py>(
    scene: &Bound<'py, Scene>,
    cameras: Vec<PyRef<Camera>>,
    is_batch: bool,
    size: [u32; 2],
    outputs: &Bound<PyAny>,
    options: &Bound<PyDict>,
    photographs: Option<PyReadonlyArrayDyn<u8>>,
) -> PyResult<Bound<'py, PyDict>> {
    let py = scene.py();
    let names = output_names(outputs)?;
    let snapshot = Snapshot::new(scene, &cameras, size, options)?;
    let Snapshot {
        graph,
        cameras,
        settings,
    } = &snapshot;
    let [height, width] = snapshot.image_shape();
    let shape = &[cameras.len(), height, width][usize::from(!is_batch)..];

    let photographs: &[[u8; 3]] = photographs.as_ref().map_or(Ok(&[][..]), values)?;
    // One photograph may serve all the cameras.
    let mut photographs = photographs.chunks(height * width).cycle();
    let shots: Vec<_> = (cameras.iter())
        .map(|&camera| {
            let mut shot = Shot::new(graph, camera);
            shot.background = photographs.next();
            shot
        })
        .collect();

    let allocator = Allocator {
        py,
        names: &names,
        shape,
    };
    let mut rgb = allocator.output::<u8>("rgb", &[3])?;
    let mut rgba = allocator.output::<u8>("rgba", &[4])?;
    let mut linear = allocator.output::<f32>("linear", &[4])?;
    let mut depth = allocator.output::<f32>("depth", &[])?;
    let mut normals = allocator.output::<f32>("normals", &[3])?;
    let mut positions = allocator.output::<f64>("positions", &[3])?;
    let mut ids = allocator.output::<i32>("ids", &[])?;
    let mut nodes = allocator.output::<i32>("nodes", &[])?;
    let mut triangle_ids = allocator.output::<i32>("triangle_ids", &[])?;
    let outputs = Outputs {
        rgb: rgb.as_mut().map(Output::values),
        rgba: rgba.as_mut().map(Output::values),
        linear: linear.as_mut().map(Output::values),
        depth: depth.as_mut().map(Output::values),
        normals: normals.as_mut().map(Output::values),
        positions: positions.as_mut().map(Output::values),
        nodes: nodes.as_mut().map(Output::values),
        labels: ids.as_mut().map(Output::values),
        triangles: triangle_ids.as_mut().map(Output::values),
        ..Outputs::default()
    };
    threads::with_renderer(py, |renderer| {
        renderer.render_shots(&shots, settings, outputs)
    })?
    .map_err(render_error)?;

    let arrays = [
        rgb.map(Output::into_any),
        rgba.map(Output::into_any),
        linear.map(Output::into_any),
        depth.map(Output::into_any),
        normals.map(Output::into_any),
        positions.map(Output::into_any),
        ids.map(Output::into_any),
        nodes.map(Output::into_any),
        triangle_ids.map(Output::into_any),
    ];
    let frame = PyDict::new(py);
    for (name, array) in OUTPUTS.into_iter().zip(arrays) {
        if let Some(array) = array {
            frame.set_item(name, array)?;
        }
    }
    Ok(frame)
}

/// The scene without those descendants of `id` that are objects of their own, because they have another label.
/// A group that has no mesh but theirs keeps them.
fn without_other_objects(graph: &Arc<kawara::Scene>, id: NodeId) -> Arc<kawara::Scene> {
    let has_mesh = |&id: &NodeId| graph.node(id).is_some_and(|node| !node.parts.is_empty());
    let label = graph.label(id);
    let with_meshes = graph.branch(id).into_iter().filter(has_mesh);
    let (own, others): (Vec<_>, Vec<_>) = with_meshes.partition(|&id| graph.label(id) == label);
    let mut alone = graph.clone();
    if !own.is_empty() {
        for other in others {
            if let Some(node) = Arc::make_mut(&mut alone).node_mut(other) {
                node.parts.clear();
            }
        }
    }
    alone
}

/// Returns the silhouette of each node as 0 or 1, with shape (cameras, nodes, height, width).
#[pyfunction]
pub fn amodal_masks<'py>(
    scene: &Bound<'py, Scene>,
    cameras: Vec<PyRef<Camera>>,
    size: [u32; 2],
    keys: Vec<Key>,
    options: &Bound<PyDict>,
) -> PyResult<Bound<'py, PyAny>> {
    let ids: Vec<_> = keys
        .iter()
        .map(|&key| scene.borrow().id(key))
        .collect::<PyResult<_>>()?;
    let snapshot = Snapshot::new(scene, &cameras, size, options)?;
    let [height, width] = snapshot.image_shape();
    let py = scene.py();
    let mut masks = Output::<u8>::new(py, &[cameras.len(), ids.len(), height, width])?;
    let shots_at_once = MASK_PIXELS_AT_ONCE
        .div_ceil(height * width)
        .min(cameras.len() * ids.len())
        .max(1);
    let mut hits = Output::<i32>::new(py, &[shots_at_once, height, width])?;
    let (mask_values, hits) = (masks.values::<u8>(), hits.values::<i32>());
    let drawn = threads::with_renderer(py, |renderer| {
        let graphs: Vec<_> = ids
            .iter()
            .map(|&id| without_other_objects(&snapshot.graph, id))
            .collect();
        let mut shots = Vec::new();
        for &camera in &snapshot.cameras {
            for (graph, &id) in graphs.iter().zip(&ids) {
                let mut shot = Shot::new(graph, camera);
                shot.only = Some(id);
                shots.push(shot);
            }
        }
        for (shots, masks) in shots
            .chunks(shots_at_once)
            .zip(mask_values.chunks_mut(hits.len()))
        {
            let outputs = Outputs {
                nodes: Some(&mut hits[..masks.len()]),
                ..Outputs::default()
            };
            renderer.render_shots(shots, &snapshot.settings, outputs)?;
            for (value, &hit) in masks.iter_mut().zip(&*hits) {
                *value = u8::from(hit >= 0);
            }
        }
        Ok(())
    });
    drawn?.map_err(render_error)?;
    Ok(masks.into_any())
}

#[pyfunction]
pub fn why_empty(
    scene: &Bound<Scene>,
    camera: PyRef<Camera>,
    size: [u32; 2],
    options: &Bound<PyDict>,
) -> PyResult<Option<String>> {
    let Snapshot {
        graph,
        cameras,
        settings,
    } = Snapshot::new(scene, &[camera], size, options)?;
    let reason = threads::with_renderer(scene.py(), |renderer| {
        renderer.why_empty(&graph, &cameras[0], &settings)
    })?;
    Ok(reason
        .map_err(render_error)?
        .map(|reason| reason.to_string()))
}
