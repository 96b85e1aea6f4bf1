//! Following one point, triangle or pixel through the pipeline.
//!
//! A trace calls the stages that draw the picture, and reads their buffers between the calls. The stages know
//! nothing of it, so it costs nothing while it is off.

mod geometry;
mod pixel;
mod records;

pub use records::{
    BlendStep, Edge, Fate, FragmentTrace, LightShare, PixelTrace, PointSource, PointTrace, SampleTrace, Snapped,
    SnappedTriangle, TriangleRef, TriangleTrace,
};
