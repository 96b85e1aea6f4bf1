//! Following one point, triangle or pixel through the pipeline.
//!
//! A trace calls the stages that draw the picture, and reads their buffers between the calls. The stages know
//! nothing of it, so it costs nothing while it is off. Edge functions and facing are worked out from the
//! recorded corners, in the 64 bits that a reader would use; a fate is always what the rasterizer did.

mod geometry;
mod pixel;
mod records;

pub use records::{
    BlendStep, Edge, Fate, FragmentTrace, LightShare, PixelTrace, PointSource, PointTrace,
    SampleTrace, Snapped, SnappedTriangle, TriangleRef, TriangleTrace,
};
