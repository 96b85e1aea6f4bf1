//! A lesson follows one triangle and one pixel through every stage, with a picture and the numbers for each.

mod geometry_steps;
mod page;
mod screen_steps;
mod selection;
mod topics;

pub use selection::Subject;

use super::address::triangle_name;
use super::document::{Document, Section};
use super::triangle::{Space, VERTEX_NAMES, vertex_table};
use super::{ExplainError, Explainer};
use crate::pipeline::trace::PointTrace;
use crate::pipeline::{Picture, Renderer, Settings};
use selection::Selection;
use topics::Topic;

/// The stages of one frame, in order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lesson {
    /// A phrase that names the triangle and the pixel that are followed.
    pub subject: String,
    /// Model, world, view, clip, ndc, screen, tiles, samples, depth, shading and blending.
    pub steps: Vec<Step>,
}

/// One stage of a [`Lesson`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// One word, which is also the step's URL fragment in the page.
    pub name: &'static str,
    /// Its heading.
    pub title: &'static str,
    /// What the stage does.
    pub idea: String,
    /// The file of Kawara's source that implements it.
    pub source: &'static str,
    /// An illustration of the stage.
    pub picture: Picture,
    /// What the picture shows.
    pub caption: String,
    /// The arithmetic.
    pub numbers: Document,
}

impl Explainer<'_> {
    /// Follows a triangle and a pixel through every stage, with pictures of this `size`.
    ///
    /// # Errors
    /// If the scene has no such triangle or pixel, or none at all, or if the frame cannot be drawn.
    pub fn lesson(
        &self,
        renderer: &mut Renderer,
        subject: &Subject,
        size: [u32; 2],
    ) -> Result<Lesson, ExplainError> {
        self.settings.check()?;
        Settings::new(size[0], size[1]).check()?;
        let selection = Selection::new(self, renderer, subject)?;
        let builder = LessonBuilder {
            explainer: *self,
            selection: &selection,
            size,
        };
        let mut steps = builder.geometry_steps(renderer)?;
        steps.extend(builder.screen_steps(renderer)?);
        let name = triangle_name(self.scene, selection.triangle.triangle);
        let [x, y] = selection.pixel.pixel;
        Ok(Lesson {
            subject: format!("following triangle {name} and pixel {x},{y}"),
            steps,
        })
    }
}

/// What every step is made from.
struct LessonBuilder<'a> {
    explainer: Explainer<'a>,
    selection: &'a Selection,
    /// The size of the pictures.
    size: [u32; 2],
}

impl LessonBuilder<'_> {
    fn step(
        &self,
        topic: Topic,
        picture: Picture,
        caption: impl Into<String>,
        sections: impl IntoIterator<Item = Section>,
    ) -> Step {
        Step {
            name: topic.name,
            title: topic.title,
            idea: topic.idea(self.explainer.settings.broken),
            source: topic.source,
            picture,
            caption: caption.into(),
            numbers: Document {
                sections: sections.into_iter().collect(),
            },
        }
    }

    /// The vertex whose arithmetic is shown.
    fn vertex(&self) -> &PointTrace {
        &self.selection.triangle.corners[self.selection.vertex]
    }

    /// Adds the name of that vertex to a section's title.
    fn for_vertex(&self, mut section: Section) -> Section {
        section.title += &format!(", for {}", VERTEX_NAMES[self.selection.vertex]);
        section
    }

    fn triangle_in(&self, spaces: &[Space]) -> Section {
        vertex_table(
            Section::new("The triangle"),
            &self.selection.triangle,
            spaces,
        )
    }
}
