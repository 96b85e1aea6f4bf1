//! Names the objects under the pixels that changed.

use super::{CompareError, Comparison};
use crate::output::{Capture, Data, DataImage, Values};
use crate::pipeline::{RenderError, Renderer};
use crate::scene::Scene;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The objects of one name, and the number of changed pixels that show them.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct ChangedObject {
    /// A node without a name has that of its nearest named ancestor, or else "node" and its index.
    pub name: String,
    /// In the earlier picture.
    pub before: u64,
    /// In the later picture.
    pub after: u64,
}

/// The name of the object at each pixel's centre, run-length encoded. A golden stores one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
pub struct ObjectMap {
    size: [u32; 2],
    /// Only those of the objects that are visible.
    names: Vec<String>,
    /// Row by row from the top: an index into `names`, or -1 for the background, and a number of pixels.
    runs: Vec<(i32, u32)>,
}

impl ObjectMap {
    /// Draws the map of a frame.
    ///
    /// # Errors
    /// If the frame cannot be drawn.
    pub fn draw(capture: &Capture, renderer: &mut Renderer) -> Result<Self, RenderError> {
        Ok(Self::new(
            capture.scene,
            &capture.data(renderer, &[Data::Ids])?[0],
        ))
    }

    fn new(scene: &Scene, ids: &DataImage) -> Self {
        let mut map = Self {
            size: ids.size(),
            ..Self::default()
        };
        let Values::Ids(ids) = ids.values() else {
            return map;
        };
        let node_names = scene.inherited_names();
        let mut index_of_node = BTreeMap::new();
        for run in ids.chunk_by(|a, b| a == b) {
            let node = run[0];
            let index = match node_names.get(node as usize) {
                None => -1,
                Some(&name) => *index_of_node.entry(node).or_insert_with(|| {
                    map.names.push(if name.is_empty() {
                        format!("node {node}")
                    } else {
                        name.into()
                    });
                    map.names.len() as i32 - 1
                }),
            };
            map.runs.push((index, run.len() as u32));
        }
        map
    }

    fn indices(&self) -> impl Iterator<Item = i32> {
        self.runs
            .iter()
            .flat_map(|&(index, length)| std::iter::repeat_n(index, length as usize))
    }
}

impl Comparison<'_> {
    /// Names the objects at the centres of the pixels that are [`beyond`](Self::beyond) the tolerance, those with
    /// the most pixels first. Give each picture's scene with its [`Data::Ids`], the
    /// earlier first.
    ///
    /// # Errors
    /// If the ids have a different size from the pictures.
    pub fn objects(
        &self,
        sides: [(&Scene, &DataImage); 2],
    ) -> Result<Vec<ChangedObject>, CompareError> {
        if let Some((_, ids)) = sides
            .iter()
            .find(|(_, ids)| self.pair.size() != ids.size().into())
        {
            return Err(CompareError::Sizes {
                before: self.pair.size(),
                after: ids.size().into(),
            });
        }
        let [before, after] = sides.map(|(scene, ids)| ObjectMap::new(scene, ids));
        Ok(self.objects_in([Some(&before), Some(&after)]))
    }

    /// Like [`objects`](Self::objects), from maps. A side with no map of the right size counts no pixels.
    pub fn objects_in(&self, maps: [Option<&ObjectMap>; 2]) -> Vec<ChangedObject> {
        let (width, height) = self.pair.size();
        let mut pixels_by_name = BTreeMap::<&str, [u64; 2]>::new();
        for (side, map) in maps.into_iter().enumerate() {
            let Some(map) = map.filter(|map| map.size == [width, height]) else {
                continue;
            };
            let mut counts = vec![0; map.names.len()];
            let differences = (0..height).flat_map(|y| self.pair.differences(y));
            for (difference, index) in differences.zip(map.indices()) {
                if let (Some(difference), Some(count)) =
                    (difference, counts.get_mut(index as usize))
                {
                    *count += u64::from(difference.distance > self.pair.tolerance.max_distance);
                }
            }
            for (name, count) in map.names.iter().zip(counts) {
                if count > 0 {
                    pixels_by_name.entry(name).or_default()[side] += count;
                }
            }
        }
        let mut objects: Vec<_> = pixels_by_name
            .into_iter()
            .map(|(name, [before, after])| ChangedObject {
                name: name.into(),
                before,
                after,
            })
            .collect();
        objects.sort_by_key(|object| std::cmp::Reverse(object.before + object.after));
        objects
    }
}
