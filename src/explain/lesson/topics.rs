//! What each step of a lesson says, whatever the scene.

pub struct Topic {
    pub name: &'static str,
    pub title: &'static str,
    pub idea: &'static str,
    pub source: &'static str,
}

pub const MODEL: Topic = Topic {
    name: "model",
    title: "Model space",
    idea: "A mesh is a list of points, and of triangles that join them. The points are measured from the model's own \
           origin, so one mesh can be placed many times. We follow the triangle ABC.",
    source: "src/scene/mesh.rs",
};

pub const WORLD: Topic = Topic {
    name: "world",
    title: "World space",
    idea: "One matrix places each object. Its first three columns are where the model's x, y and z axes end up, and \
           the fourth is where its origin does. A fourth row would always be 0 0 0 1, so there is none.",
    source: "src/pipeline/geometry/objects.rs",
};

pub const VIEW: Topic = Topic {
    name: "view",
    title: "View space",
    idea: "The camera stays still, and the world moves the opposite way. Afterwards x is to the right of the eye, y is \
           above it, and z is the distance in front of it.",
    source: "src/pipeline/geometry/place.rs",
};

pub const CLIP: Topic = Topic {
    name: "clip",
    title: "Projection and clipping",
    idea: "Projection scales x and y so that the frustum's sides are at \u{b1}w. Triangles are cut at the near and far \
           planes now, because dividing by a negative w would fold what is behind the eye onto the screen.",
    source: "src/pipeline/raster/clip.rs",
};

pub const NDC: Topic = Topic {
    name: "ndc",
    title: "The divide, and the NDC cube",
    idea: "Dividing by w turns the frustum into a box, in normalised device coordinates. Lines of sight become \
           parallel, so the picture is this box seen straight through its near face.",
    source: "src/pipeline/raster/project.rs",
};

pub const SCREEN: Topic = Topic {
    name: "screen",
    title: "The screen",
    idea: "The viewport stretches the box's face over the pixels, with y pointing down. Corners snap to 256ths of a \
           pixel, so that the rest is exact. The way that they run round tells a front face from a back one.",
    source: "src/math/viewport.rs",
};

pub const TILES: Topic = Topic {
    name: "tiles",
    title: "Tiles",
    idea: "The screen is cut into tiles, each with a list of the triangles that may touch it. A tile fits in the \
           processor's cache and needs nothing from the others, so every core can draw one.",
    source: "src/pipeline/geometry/bins.rs",
};

pub const SAMPLES: Topic = Topic {
    name: "samples",
    title: "Edges and samples",
    idea: "Each edge has a function that is positive on the triangle's side. A sample is covered where all three are. \
           One exactly on an edge goes to the triangle whose top or left edge that is: never to both, or to neither.",
    source: "src/pipeline/raster/setup.rs",
};

pub const DEPTH: Topic = Topic {
    name: "depth",
    title: "The depth test",
    idea: "Each sample remembers the nearest opaque triangle so far, so they can come in any order. In perspective it \
           stores 1/z and not z, because 1/z changes evenly across the screen. Greater is nearer.",
    source: "src/pipeline/raster/depth.rs",
};

pub const SHADING: Topic = Topic {
    name: "shading",
    title: "Interpolation and light",
    idea: "The pixel takes a share of each corner's attributes. Shares by area on screen would bend a texture, so each \
           is divided by its corner's w. Then every lamp adds its light, by the cosine of its angle to the normal.",
    source: "src/pipeline/fragment/surface.rs",
};

pub const BLENDING: Topic = Topic {
    name: "blending",
    title: "Blending, and the final colour",
    idea: "A translucent layer adds its own light and dims all that is behind it, so layers must go on from back to \
           front. At the end the samples are averaged, still as light, and only then encoded as sRGB.",
    source: "src/pipeline/merge/canvas.rs",
};
