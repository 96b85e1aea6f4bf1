//! A scene that Python threads share.
//!
//! A render takes a snapshot, by cloning an `Arc`, and then releases the GIL. A change is made with the GIL held, and
//! copies the nodes first if a render still has the snapshot. So no thread waits for a lock, and a fork finds none held.
//! A method that releases the GIL or runs Python code must not have the scene borrowed while it does.

mod loading;
mod methods;

pub use loading::load;

use crate::errors::value_error;
use kawara::{Node, NodeId, Settings};
use pyo3::prelude::*;
use std::sync::Arc;

/// A node's index, and the number of times that the index had been freed before. Indices are reused, and the count
/// tells a removed node from its successor.
pub type Key = (u32, u32);

#[pyclass(module = "kawara._native")]
pub struct Scene {
    pub graph: Arc<kawara::Scene>,
    /// For each index, how often it has been freed. Indices past its end have never been.
    generations: Vec<u32>,
    /// Those of a scene file.
    pub settings: Option<Settings>,
}

impl Scene {
    fn new(graph: kawara::Scene, settings: Option<Settings>) -> Self {
        Self {
            graph: Arc::new(graph),
            generations: Vec::new(),
            settings,
        }
    }

    fn key(&self, id: NodeId) -> Key {
        (
            id.index() as u32,
            self.generations.get(id.index()).copied().unwrap_or(0),
        )
    }

    fn keys(&self, ids: impl IntoIterator<Item = NodeId>) -> Vec<Key> {
        ids.into_iter().map(|id| self.key(id)).collect()
    }

    pub fn id(&self, key: Key) -> PyResult<NodeId> {
        let id = NodeId::from_index(key.0);
        if self.key(id) == key && self.graph.node(id).is_some() {
            Ok(id)
        } else {
            Err(value_error("the node has been removed from its scene"))
        }
    }

    fn optional_id(&self, key: Option<Key>) -> PyResult<Option<NodeId>> {
        key.map(|key| self.id(key)).transpose()
    }

    fn node(&self, key: Key) -> PyResult<&Node> {
        Ok(self.graph.node(self.id(key)?).expect("the id was checked"))
    }

    fn node_mut(&mut self, key: Key) -> PyResult<&mut Node> {
        let id = self.id(key)?;
        Ok(self.graph_mut().node_mut(id).expect("the id was checked"))
    }

    fn graph_mut(&mut self) -> &mut kawara::Scene {
        Arc::make_mut(&mut self.graph)
    }

    /// A node and its descendants, or all nodes.
    fn ids_under(&self, key: Option<Key>) -> PyResult<Vec<NodeId>> {
        Ok(match self.optional_id(key)? {
            Some(id) => self.graph.branch(id),
            None => self
                .graph
                .nodes()
                .map(|(id, _)| id)
                .filter(|&id| self.graph.node(id).is_some())
                .collect(),
        })
    }

    /// A snapshot that has only the geometry of one node and its descendants, or all geometry.
    fn geometry_under(&self, key: Option<Key>) -> PyResult<Arc<kawara::Scene>> {
        let Some(id) = self.optional_id(key)? else {
            return Ok(self.graph.clone());
        };
        let mut geometry = kawara::Scene::new();
        geometry.axes = self.graph.axes;
        for id in self.graph.branch(id) {
            if let Some(node) = self.graph.node(id).filter(|_| !self.graph.is_hidden(id)) {
                geometry.add(node.clone().with_transform(self.graph.world_from_node(id)));
            }
        }
        Ok(Arc::new(geometry))
    }
}
