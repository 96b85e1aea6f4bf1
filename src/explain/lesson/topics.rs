//! The text of each step of a lesson that does not depend on the scene.

use crate::pipeline::{Break, Breaks};

pub struct Topic {
    pub name: &'static str,
    pub title: &'static str,
    sentences: &'static [Sentence],
    pub source: &'static str,
}

/// A sentence, and what replaces it under each break that makes it false.
struct Sentence(&'static str, &'static [(Break, &'static str)]);

impl Topic {
    /// What the stage does when `broken` is switched off.
    pub fn idea(&self, broken: Breaks) -> String {
        let mut chosen = Vec::new();
        for Sentence(normal, replacements) in self.sentences {
            let replacement = replacements.iter().find(|(part, _)| broken.has(*part));
            chosen.push(replacement.map_or(*normal, |(_, text)| text));
        }
        chosen.join(" ")
    }
}

pub const MODEL: Topic = Topic {
    name: "model",
    title: "Model space",
    sentences: &[Sentence(
        "A mesh is a list of vertices, and of triangles that join them. Positions are relative to the model's own \
         origin, so one mesh can be placed many times. This lesson follows the triangle ABC.",
        &[],
    )],
    source: "src/scene/mesh.rs",
};

pub const WORLD: Topic = Topic {
    name: "world",
    title: "World space",
    sentences: &[Sentence(
        "An affine transform, the model matrix, places each object. Its first three columns are the model's x, y and z \
         axes in world space, and the fourth is its translation. The fourth row is always 0 0 0 1, so it is not stored.",
        &[],
    )],
    source: "src/pipeline/1_transform/objects.rs",
};

pub const VIEW: Topic = Topic {
    name: "view",
    title: "View space",
    sentences: &[Sentence(
        "The view matrix is the inverse of the camera's transform. In view space the camera is at the origin, x points \
         right, y points up, and z is the distance in front of the camera.",
        &[],
    )],
    source: "src/pipeline/1_transform/draws.rs",
};

pub const CLIP: Topic = Topic {
    name: "clip",
    title: "Projection and clipping",
    sentences: &[
        Sentence(
            "The projection matrix gives homogeneous clip space, where the sides of the frustum are at \u{b1}w.",
            &[],
        ),
        Sentence(
            "Triangles are clipped at the near and far planes before the divide, because dividing by a negative w \
             would put geometry from behind the camera on the screen.",
            &[(
                Break::NearClipping,
                "Near clipping is switched off, so a vertex behind the camera is divided by its negative w and appears \
                 mirrored on the screen.",
            )],
        ),
    ],
    source: "src/pipeline/3_clip/mod.rs",
};

pub const NDC: Topic = Topic {
    name: "ndc",
    title: "The perspective divide and NDC",
    sentences: &[Sentence(
        "Dividing by w maps the frustum to a box, in normalised device coordinates (NDC). Lines of sight become \
         parallel, so the picture is this box seen straight through its near face.",
        &[],
    )],
    source: "src/pipeline/4_viewport/mod.rs",
};

pub const SCREEN: Topic = Topic {
    name: "screen",
    title: "Screen space",
    sentences: &[
        Sentence(
            "The viewport transform maps NDC to pixels, with y pointing down.",
            &[],
        ),
        Sentence(
            "Vertices snap to 256ths of a pixel, so that coverage can use exact integer arithmetic.",
            &[(
                Break::SubPixelPrecision,
                "Sub-pixel precision is switched off, so vertices snap to whole pixels.",
            )],
        ),
        Sentence(
            "The winding of the vertices distinguishes a front face from a back face.",
            &[(
                Break::BackFaceCulling,
                "Back-face culling is switched off, so both windings are drawn.",
            )],
        ),
    ],
    source: "src/pipeline/4_viewport/mod.rs",
};

pub const TILES: Topic = Topic {
    name: "tiles",
    title: "Tiles",
    sentences: &[Sentence(
        "The screen is divided into tiles. Binning gives each tile a list of the meshlets (small groups of triangles) \
         that may overlap it. A tile fits in the processor's cache and is independent, so each core can draw one.",
        &[],
    )],
    source: "src/pipeline/2_cull/bins.rs",
};

pub const SAMPLES: Topic = Topic {
    name: "samples",
    title: "Edge functions and coverage",
    sentences: &[
        Sentence(
            "Each edge function is positive on the triangle's side of its edge. A sample is covered where all three are \
             positive.",
            &[],
        ),
        Sentence(
            "The top-left fill rule gives a sample that is exactly on a shared edge to exactly one triangle.",
            &[(
                Break::FillRule,
                "The top-left fill rule is switched off, so a sample exactly on a shared edge is covered by neither triangle.",
            )],
        ),
    ],
    source: "src/pipeline/5_rasterize/setup.rs",
};

pub const DEPTH: Topic = Topic {
    name: "depth",
    title: "The depth test",
    sentences: &[Sentence(
        "The depth buffer (z-buffer) holds the nearest opaque surface so far at each sample, so triangles can be drawn \
         in any order. In perspective it holds reversed depth, 1/w, which is linear on screen. Greater is nearer.",
        &[(
            Break::DepthTest,
            "The depth test is switched off. No depth is stored, and each sample shows the opaque triangle that comes \
             last in the scene, however far away it is.",
        )],
    )],
    source: "src/pipeline/5_rasterize/visibility.rs",
};

pub const SHADING: Topic = Topic {
    name: "shading",
    title: "Interpolation and lighting",
    sentences: &[
        Sentence(
            "Barycentric coordinates weight the attributes of the three vertices.",
            &[],
        ),
        Sentence(
            "Perspective correction divides each weight by its vertex's w, and normalises them.",
            &[(
                Break::PerspectiveCorrection,
                "Perspective correction is switched off, so textures bend.",
            )],
        ),
        Sentence(
            "Textures are sampled at a mip level.",
            &[(
                Break::Mipmaps,
                "Mipmapping is switched off, so textures are sampled at level 0.",
            )],
        ),
        Sentence(
            "Each light's contribution scales with the cosine of its angle to the normal.",
            &[(
                Break::LinearLight,
                "Each light's contribution is computed from sRGB values, which is wrong.",
            )],
        ),
    ],
    source: "src/pipeline/6_shade/surface.rs",
};

pub const BLENDING: Topic = Topic {
    name: "blending",
    title: "Blending and the final colour",
    sentences: &[
        Sentence(
            "A translucent layer adds its own colour and attenuates what is behind it.",
            &[],
        ),
        Sentence(
            "So the layers at each sample are blended from back to front.",
            &[
                (
                    Break::AlphaSorting,
                    "Alpha sorting is switched off, so layers are blended in scene order.",
                ),
                (
                    Break::PerPixelAlphaOrder,
                    "Per-pixel order is switched off, so layers are blended in the order of their objects' depths.",
                ),
                (
                    Break::DepthTest,
                    "The depth test is switched off, so layers are blended in scene order.",
                ),
            ],
        ),
        Sentence(
            "The MSAA resolve averages the samples in linear light, and the result is encoded as sRGB.",
            &[(
                Break::LinearLight,
                "Blending and the MSAA resolve work on sRGB values, so mixtures are too dark.",
            )],
        ),
    ],
    source: "src/pipeline/7_blend/colour_buffer.rs",
};
