//! Converts `<source>` tables to vertex attributes, and caches the results.

use super::document::Element;
use super::library::lock;
use super::source::Table;
use crate::import::colours::{NO_VALUE, linearise};
use crate::import::messages::Result;
use crate::math::{DVec3, Vec2, Vec3};
use hashbrown::HashMap;
use std::sync::{Arc, Mutex};

/// The sources that have been read, for each kind of attribute.
#[derive(Default)]
pub(super) struct Sources<'a> {
    pub positions: Cache<'a, (DVec3, Arc<Vec<Vec3>>)>,
    pub normals: Cache<'a, Arc<Vec<Vec3>>>,
    pub uvs: Cache<'a, Arc<Vec<Vec2>>>,
    pub colours: Cache<'a, Arc<Vec<[f32; 4]>>>,
}

impl<'a> Sources<'a> {
    pub fn remove(&self, source: Element<'a>) {
        lock(&self.positions.0).remove(&source);
        lock(&self.normals.0).remove(&source);
        lock(&self.uvs.0).remove(&source);
        lock(&self.colours.0).remove(&source);
    }
}

#[derive(Default)]
pub(super) struct Cache<'a, T>(Mutex<HashMap<Element<'a>, T>>);

impl<'a, T: Clone> Cache<'a, T> {
    /// No lock is held while reading: a thread that waits for rayon may run a task that needs the same lock.
    pub fn get(&self, source: Element<'a>, convert: impl Fn(&Table<f64>) -> T) -> Result<T> {
        if let Some(known) = lock(&self.0).get(&source) {
            return Ok(known.clone());
        }
        let value = convert(&Table::indexed(source)?);
        lock(&self.0).insert(source, value.clone());
        Ok(value)
    }
}

pub(super) fn read_normals(table: &Table<f64>) -> Arc<Vec<Vec3>> {
    Arc::new(
        table
            .vectors([0.0; 3])
            .map(|normal| DVec3::from(normal).as_vec3())
            .collect(),
    )
}

/// Flips the second coordinate, because COLLADA's t axis points up the image.
pub(super) fn read_uvs(table: &Table<f64>) -> Arc<Vec<Vec2>> {
    Arc::new(
        table
            .vectors([0.0; 2])
            .map(|[s, t]| Vec2::new(s as f32, (1.0 - t) as f32))
            .collect(),
    )
}

pub(super) fn read_colours(table: &Table<f64>) -> Arc<Vec<[f32; 4]>> {
    let rows = table.vectors([0.0, 0.0, 0.0, f64::from(NO_VALUE)]);
    let mut colours: Vec<_> = rows
        .map(|colour| colour.map(|value| value as f32))
        .collect();
    // Programs that do not use alpha write 0 for every vertex.
    if colours.iter().all(|colour| colour[3] == 0.0) {
        for colour in &mut colours {
            colour[3] = NO_VALUE;
        }
    }
    linearise(&mut colours, 1.0);
    Arc::new(colours)
}
