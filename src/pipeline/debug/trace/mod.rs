//! Traces: the history of one point, triangle or pixel in the pipeline.
//!
//! A trace calls the same stages that draw the picture, and reads their buffers between the calls.
//! Edge functions and facing are recomputed from the recorded vertices with plain 64-bit integers,
//! but a [`Fate`] is always what the rasterizer did.

mod fragment;
mod geometry;
mod pixel;
mod records;

pub use records::{
    BlendStep, Edge, Fate, FragmentTrace, LightContribution, PixelTrace, PointSource, PointTrace,
    SampleTrace, Snapped, SnappedTriangle, TriangleRef, TriangleTrace,
};
