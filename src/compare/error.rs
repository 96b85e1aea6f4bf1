//! The errors of a comparison.

use std::path::PathBuf;

/// Why two pictures could not be compared pixel by pixel.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum CompareError {
    #[error("the sizes differ: {}x{} before, {}x{} after", before.0, before.1, after.0, after.1)]
    Sizes {
        before: (u32, u32),
        after: (u32, u32),
    },
    #[error("the mask is {}x{}, but the pictures are {}x{}", mask.0, mask.1, pictures.0, pictures.1)]
    MaskSize {
        mask: (u32, u32),
        pictures: (u32, u32),
    },
    #[error("the mask hides every pixel; paint the pixels to compare white")]
    AllMasked,
    #[error("cannot read the picture {}: {cause}", path.display())]
    Read {
        path: PathBuf,
        cause: image::ImageError,
    },
    #[error("{} is an animation; compare its frames as still pictures, which `render --frames` writes", .0.display())]
    Animated(PathBuf),
    #[error("{} has {pixels} pixels, past the limit of {allowed}; `diff` takes --limit pixels=VALUE", path.display())]
    TooLarge {
        path: PathBuf,
        pixels: u64,
        allowed: u64,
    },
}
