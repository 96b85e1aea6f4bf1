//! The pipeline's [traces](crate::pipeline::trace) for people: as text, as JSON, and as a lesson in pictures.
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
mod dark;
mod figures;
mod findings;
mod glance;
mod json;
mod lesson;
mod pixel;
mod point;
mod sheet;
mod survey;
mod triangle;

pub use address::{Address, ParseAddressError};
pub use dark::{DarkReason, is_burnt_out, why_dark};
pub use figures::outside_view;
pub use lesson::{Lesson, Step, Subject};
pub use sheet::Sheet;

use crate::pipeline::{RenderError, Settings};
use crate::scene::{Scene, View};
use sheet::Section;

/// A frame to ask questions about.
#[derive(Clone, Copy, Debug)]
pub struct Explainer<'a> {
    /// As it is posed.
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
    /// For people, with numbers rounded.
    pub sheet: Sheet,
    /// For programs, with nothing rounded.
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
    #[error("there is nothing to follow: {0}")]
    Nothing(&'static str),
    #[error(transparent)]
    Render(#[from] RenderError),
}

const NO_VIEW: ExplainError = ExplainError::Nothing("no viewport has a pixel in the picture");

impl Explainer<'_> {
    /// Puts one question to each view. The first answer's JSON holds the others' as `other_views`.
    fn in_each_view(
        &self,
        mut ask: impl FnMut(&View) -> Result<(Vec<Section>, serde_json::Value), ExplainError>,
    ) -> Result<Explanation, ExplainError> {
        self.settings.check()?;
        let (mut sections, mut answers) = (Vec::new(), Vec::new());
        for (index, view) in self
            .views
            .iter()
            .enumerate()
            .filter(|(_, view)| self.draws(view))
        {
            let (own, mut json) = ask(view)?;
            sections.extend(
                (self.views.len() > 1)
                    .then(|| Section::new(format!("===== Viewport {index} ====="))),
            );
            sections.extend(own);
            json["view_index"] = index.into();
            answers.push(json);
        }
        let mut answers = answers.into_iter();
        let mut json = answers.next().ok_or(NO_VIEW)?;
        json["other_views"] = answers.collect();
        Ok(Explanation {
            sheet: Sheet { sections },
            json,
        })
    }

    fn draws(&self, view: &View) -> bool {
        view.viewport
            .intersection(self.settings.picture())
            .is_some()
    }
}
