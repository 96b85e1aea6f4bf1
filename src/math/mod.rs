//! The geometry of the transform pipeline, in `f64`.
//!
//! ```text
//! model --Transform--> world --Transform--> view --Projection--> clip --divide--> NDC --Rect--> screen
//! ```
//!
//! Matrices are named `destination_from_source`. In a correct product, such as `view_from_world *
//! world_from_model`, the neighbouring names match. Angles are in radians.

mod bounds;
mod plane;
mod projection;
mod ray;
mod rotation;
pub(crate) mod topology;
mod transform;
mod viewport;

pub use bounds::Bounds;
pub use glam::{DMat3, DQuat, DVec2, DVec3, Mat3, Vec2, Vec3};
pub use plane::{Plane, PlaneError};
pub use projection::{ClipPoint, Lens, Projection, Span};
pub use ray::Ray;
pub use rotation::{EulerXyz, HeadingPitchBank};
pub(crate) use topology::Topology;
pub(crate) use topology::corner_angle;
pub(crate) use transform::normal_matrix_columns;
pub use transform::{Axes, Handedness, Transform, UpAxis, normal_matrix, rigid_inverse};
pub use viewport::Rect;
