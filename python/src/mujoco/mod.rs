//! The native half of `kawara.mujoco.Renderer`: it translates MuJoCo's abstract scene, and draws it.
//!
//! | File            | Step                                                      |
//! |-----------------|-----------------------------------------------------------|
//! | `records.rs`    | MuJoCo's structs, from bytes                              |
//! | `assets.rs`     | the model's meshes and textures                           |
//! | `snapshot.rs`   | a copy of the scene, which needs no GIL                   |
//! | `translate.rs`  | the camera, the lights, the skybox, haze and fog          |
//! | `appearance.rs` | a geom's material and texture mapping                     |
//! | `geoms.rs`      | a geom's nodes, at the level of detail that it needs      |
//! | `primitives.rs` | the meshes of spheres, boxes and the other primitives     |
//! | `plane.rs`      | the grid of a plane                                       |

mod appearance;
mod assets;
mod geoms;
mod plane;
mod primitives;
mod records;
mod snapshot;
mod translate;

use crate::{errors, threads};
use assets::Assets;
use kawara::pipeline::{LightChoice, LightingSpace, Outputs, Shot};
use kawara::rayon::prelude::*;
use kawara::{Colour, Renderer, Samples, Settings};
use numpy::PyReadwriteArrayDyn;
use primitives::Divisions;

use pyo3::prelude::*;
use snapshot::{SceneLayout, SceneReader, Snapshot};
use translate::{Caches, Purpose, translate};

/// The picture's size, and what `mjrContext` copies from the model. Lengths are in metres.
#[derive(FromPyObject)]
struct Visual {
    width: u32,
    height: u32,
    numslices: u32,
    numstacks: u32,
    numquads: u32,
    offsamples: i32,
    shadowsize: i32,
    /// Half the width of a directional light's shadow map.
    shadow_clip: f32,
    /// The fraction of a spot light's cutoff that its shadow map covers.
    shadow_scale: f32,
    linewidth: f32,
    far: f32,
    fog_start: f32,
    fog_end: f32,
    fog_rgba: [f32; 4],
    haze: f32,
    haze_rgba: [f32; 4],
    /// Whether primitives have texture coordinates, as they do from MuJoCo 3.12.
    has_primitive_uvs: bool,
}

impl Visual {
    fn divisions(&self) -> Divisions {
        Divisions {
            slices: self.numslices,
            stacks: self.numstacks / 2 * 2,
            rings: 0,
        }
    }
}

#[pyclass(module = "kawara._native")]
pub struct MujocoRenderer {
    reader: SceneReader,
    visual: Visual,
    assets: Assets,
    /// One for each thread that has translated a part of a batch.
    caches: Vec<Caches>,
    /// The frames that the next `draw` shows.
    snapshots: Vec<Snapshot>,
}

#[pymethods]
impl MujocoRenderer {
    #[new]
    fn new(layout: SceneLayout, visual: Visual, assets: Bound<PyAny>) -> PyResult<Self> {
        Ok(Self {
            reader: SceneReader::new(layout),
            visual,
            assets: Assets::new(assets)?,
            caches: Vec::new(),
            snapshots: Vec::new(),
        })
    }

    /// Copies the scene as frame `index` of the next `draw`, and drops any later frames.
    fn capture(&mut self, py: Python, index: usize, needs_textures: bool) -> PyResult<()> {
        self.snapshots.truncate(index);
        self.snapshots
            .push(self.reader.read(py, &mut self.assets, needs_textures)?);
        Ok(())
    }

    /// Draws the captured frames into the arrays that are given.
    fn draw(
        &mut self,
        py: Python,
        mut rgb: Option<PyReadwriteArrayDyn<u8>>,
        mut depth: Option<PyReadwriteArrayDyn<f32>>,
        mut segmentation: Option<PyReadwriteArrayDyn<i32>>,
    ) -> PyResult<()> {
        let rgb = rgb.as_mut().map(|array| array.as_slice_mut()).transpose()?;
        let depth = depth
            .as_mut()
            .map(|array| array.as_slice_mut())
            .transpose()?;
        let segmentation = segmentation
            .as_mut()
            .map(|array| array.as_slice_mut())
            .transpose()?;
        threads::with_renderer(py, |renderer| {
            let snapshots = self.snapshots.par_iter_mut();
            snapshots
                .try_for_each(Snapshot::pose_skins)
                .map_err(errors::mesh_error)?;
            if let Some(rgb) = rgb {
                self.draw_colour(renderer, rgb.as_chunks_mut().0)?;
            }
            if depth.is_some() || segmentation.is_some() {
                self.draw_data(
                    renderer,
                    depth,
                    segmentation.map(|values| values.as_chunks_mut().0),
                )?;
            }
            Ok(())
        })?
    }

    fn forget_texture(&mut self, id: usize) {
        self.assets.textures.remove(&id);
        self.caches
            .iter_mut()
            .for_each(|caches| caches.materials.clear());
    }

    fn forget_mesh(&mut self, id: usize) {
        // A mesh's convex hull has the next data id.
        self.assets
            .meshes
            .retain(|&(method, data_id), _| method != "mesh" || data_id / 2 != id);
    }
}

impl MujocoRenderer {
    fn draw_colour(&mut self, renderer: &mut Renderer, rgb: &mut [[u8; 3]]) -> PyResult<()> {
        let outputs = Outputs {
            rgb: Some(rgb),
            ..Outputs::default()
        };
        self.render(renderer, Purpose::Colour, outputs)?;
        self.flip(rgb);
        Ok(())
    }

    fn draw_data(
        &mut self,
        renderer: &mut Renderer,
        mut depth: Option<&mut [f32]>,
        segmentation: Option<&mut [[i32; 2]]>,
    ) -> PyResult<()> {
        let mut labels = segmentation.as_ref().map(|pixels| vec![0; pixels.len()]);
        let outputs = Outputs {
            depth: depth.as_deref_mut(),
            labels: labels.as_deref_mut(),
            ..Outputs::default()
        };
        self.render(renderer, Purpose::Data, outputs)?;
        let area = self.visual.width as usize * self.visual.height as usize;
        if let Some(depth) = depth {
            depth
                .par_chunks_mut(area)
                .zip(&self.snapshots)
                .for_each(|(depths, snapshot)| {
                    let [.., far] = snapshot.eye.frustum;
                    depths
                        .iter_mut()
                        .for_each(|depth| *depth = depth.min(far as f32));
                });
            self.flip(depth);
        }
        if let Some((segmentation, labels)) = segmentation.zip(labels) {
            let frames = segmentation
                .par_chunks_mut(area)
                .zip(labels.par_chunks(area));
            frames
                .zip(&self.snapshots)
                .for_each(|((pixels, labels), snapshot)| {
                    for (pixel, &label) in pixels.iter_mut().zip(labels) {
                        *pixel = snapshot
                            .geoms
                            .get(label as usize)
                            .map_or([-1; 2], |(geom, _)| geom.object);
                    }
                });
            self.flip(segmentation);
        }
        Ok(())
    }

    fn render(
        &mut self,
        renderer: &mut Renderer,
        purpose: Purpose,
        outputs: Outputs,
    ) -> PyResult<()> {
        let Self {
            visual,
            assets,
            caches,
            snapshots,
            ..
        } = self;
        let threads = kawara::rayon::current_num_threads();
        caches.resize_with(threads.max(caches.len()), Caches::default);
        let parts = snapshots.par_chunks(snapshots.len().div_ceil(threads).max(1));
        let parts = parts.zip(caches).map(|(snapshots, caches)| {
            let frames = snapshots
                .iter()
                .map(|snapshot| translate(snapshot, purpose, visual, assets, caches));
            frames.collect::<Result<Vec<_>, _>>()
        });
        let parts: Vec<_> = parts
            .collect::<Result<_, _>>()
            .map_err(errors::mesh_error)?;
        let frames = parts.iter().flatten();
        let shots: Vec<_> = frames
            .map(|(scene, camera)| Shot::new(scene, *camera))
            .collect();
        let shows_segments = snapshots.iter().any(|snapshot| snapshot.flags.segment);
        let settings = Settings {
            samples: match visual.offsamples {
                _ if shows_segments || purpose == Purpose::Data => Samples::One,
                ..=0 => Samples::One,
                1..=4 => Samples::Four,
                _ => Samples::Eight,
            },
            background: Colour::BLACK,
            lights: LightChoice::Scene,
            lighting_space: LightingSpace::Display,
            ..Settings::new(visual.width, visual.height)
        };
        renderer
            .render_shots(&shots, &settings, outputs)
            .map_err(errors::render_error)?;
        Ok(())
    }

    /// Reverses the rows of each frame: see [`translate`].
    fn flip<T: Send>(&self, pixels: &mut [T]) {
        let [width, height] = [self.visual.width, self.visual.height].map(|side| side as usize);
        pixels.par_chunks_mut(width * height).for_each(|frame| {
            let mut rows = frame.chunks_mut(width);
            while let (Some(upper), Some(lower)) = (rows.next(), rows.next_back()) {
                upper.swap_with_slice(lower);
            }
        });
    }
}
