//! Presents the pipeline's [traces](crate::pipeline::trace) as text, as JSON, and as an illustrated lesson.
//!
//! ```
//! use kawara::explain::Explainer;
//! use kawara::scene::{Shape, View};
//! use kawara::{Camera, Material, Node, Renderer, Scene, Settings};
//!
//! let mut scene = Scene::new();
//! scene.add(Node::mesh(Shape::Box { size: [1.0; 3].into() }.mesh(), Material::default()).named("crate"));
//! let settings = Settings::new(640, 400);
//! let camera = Camera::look_at([0.0, 0.0, -3.0], [0.0, 0.0, 0.0], scene.axes);
//! let views = &[View { camera, viewport: settings.picture() }];
//!
//! let explainer = Explainer { scene: &scene, views, settings: &settings };
//! let pixel = explainer.pixel(&mut Renderer::new(), [330, 220])?;
//! println!("{}", pixel.sheet);
//! assert_eq!(pixel.json["triangles"][0]["depth"], 2.5);
//! # Ok::<(), kawara::explain::ExplainError>(())
//! ```

mod address;
mod breaks;
mod document;
mod exposure;
mod figures;
mod hit_grid;
mod json;
mod lesson;
mod outcome;
mod overview;
mod pixel;
mod point;
mod triangle;

pub use address::{Address, ParseAddressError};
pub use document::Document;
pub use exposure::{DarkReason, is_overexposed, why_dark};
pub use figures::outside_view;
pub use lesson::{Lesson, Step, Subject};

use crate::pipeline::{RenderError, Settings};
use crate::scene::{Scene, View};
use document::Section;

/// A frame to ask questions about.
#[derive(Clone, Copy, Debug)]
pub struct Explainer<'a> {
    /// The scene, in the pose to explain.
    pub scene: &'a Scene,
    /// The cameras, as for [`Renderer::render_into`](crate::Renderer::render_into).
    pub views: &'a [View],
    /// How the frame is drawn.
    pub settings: &'a Settings,
}

/// An answer, in two forms.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Explanation {
    /// The text, with numbers rounded.
    pub sheet: Document,
    /// The same as JSON, with nothing rounded.
    pub json: serde_json::Value,
}

/// Why there is no answer.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum ExplainError {
    #[error("there is no object {object:?}; the scene has {known}")]
    Object { object: String, known: String },
    #[error("{index} is out of range: {object} has {count} {kind}, counted from 0")]
    Index {
        object: String,
        kind: &'static str,
        index: usize,
        count: usize,
    },
    #[error(
        "pixel {x},{y} is outside the picture, whose {width}x{height} pixels are counted from 0"
    )]
    Pixel {
        x: u32,
        y: u32,
        width: u32,
        height: u32,
    },
    #[error("there is nothing to trace: {0}")]
    Nothing(&'static str),
    #[error(transparent)]
    Render(#[from] RenderError),
}

const NO_VIEW: ExplainError = ExplainError::Nothing("no viewport has a pixel in the picture");

impl Explainer<'_> {
    /// Asks the same question of each view. The first answer's JSON holds the others as `other_views`.
    fn in_each_view(
        &self,
        mut ask: impl FnMut(&View) -> Result<(Vec<Section>, serde_json::Value), ExplainError>,
    ) -> Result<Explanation, ExplainError> {
        self.settings.check()?;
        let mut sections = Vec::new();
        let mut answers = Vec::new();
        for (index, view) in self.views.iter().enumerate() {
            if !self.is_in_picture(view) {
                continue;
            }
            if self.views.len() > 1 {
                sections.push(Section::new(format!("===== Viewport {index} =====")));
            }
            let (view_sections, mut json) = ask(view)?;
            sections.extend(view_sections);
            json["view_index"] = index.into();
            answers.push(json);
        }
        let mut answers = answers.into_iter();
        let mut json = answers.next().ok_or(NO_VIEW)?;
        json["other_views"] = answers.collect();
        Ok(self.explanation(sections, json))
    }

    /// Completes an answer by saying which parts of the pipeline are switched off.
    fn explanation(&self, mut sections: Vec<Section>, mut json: serde_json::Value) -> Explanation {
        if let Some(notice) = breaks::notice(self.settings.broken) {
            sections.insert(0, notice);
        }
        json["broken"] = breaks::names(self.settings.broken);
        Explanation {
            sheet: Document { sections },
            json,
        }
    }

    fn is_in_picture(&self, view: &View) -> bool {
        view.viewport
            .intersection(self.settings.picture())
            .is_some()
    }
}
