//! Which objects lie under the pixels that changed.

use super::{CompareError, Comparison};
use crate::output::{DataImage, Values};
use crate::scene::Scene;
use std::collections::BTreeMap;

/// All the objects of one name, and how many changed pixels they are seen in.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct ChangedObject {
    /// For a node without a name, that of its nearest named ancestor; failing that, "node" and its index.
    pub name: String,
    /// In the earlier picture.
    pub before: u64,
    /// In the later picture.
    pub after: u64,
}

impl Comparison<'_> {
    /// Names the objects at the centres of the pixels that are [`beyond`](Self::beyond) the tolerance, the most
    /// seen first. Give each picture's scene with its [`Data::Ids`](crate::output::Data::Ids), the earlier first.
    ///
    /// # Errors
    /// If the ids have another size than the pictures.
    pub fn objects(
        &self,
        sides: [(&Scene, &DataImage); 2],
    ) -> Result<Vec<ChangedObject>, CompareError> {
        let size = self.pair.size();
        let mut by_name = BTreeMap::<String, [u64; 2]>::new();
        for (side, (scene, image)) in sides.into_iter().enumerate() {
            if image.size() != [size.0, size.1] {
                return Err(CompareError::Sizes {
                    before: size,
                    after: image.size().into(),
                });
            }
            let (Values::Ids(ids), Some(bounds)) = (image.values(), self.bounds) else {
                continue;
            };
            let mut counts = vec![0; scene.nodes().len()];
            for y in bounds.y..bounds.bottom() {
                for (gap, &id) in self.pair.gaps(y).zip(&ids[y as usize * size.0 as usize..]) {
                    if let (Some(gap), Some(count)) = (gap, counts.get_mut(id as usize)) {
                        *count += u64::from(gap.distance > self.pair.tolerance.max_distance);
                    }
                }
            }
            for (index, (name, count)) in
                scene.inherited_names().into_iter().zip(counts).enumerate()
            {
                if count > 0 {
                    let name = if name.is_empty() {
                        format!("node {index}")
                    } else {
                        name.into()
                    };
                    by_name.entry(name).or_default()[side] += count;
                }
            }
        }
        let mut objects: Vec<_> = by_name
            .into_iter()
            .map(|(name, [before, after])| ChangedObject {
                name,
                before,
                after,
            })
            .collect();
        objects.sort_by_key(|object| std::cmp::Reverse(object.before + object.after));
        Ok(objects)
    }
}
