//! Reads, writes and compares image files.

use crate::arrays::{to_array, to_vec, values};
use crate::errors::{os_error, output_error, value_error};
use crate::threads;
use kawara::compare::{Pixels, Tolerance};
use kawara::golden;
use kawara::image::imageops::FilterType;
use kawara::image::{
    DynamicImage, ImageBuffer, ImageDecoder, ImageError, ImageFormat, ImageReader, ImageResult,
};
use kawara::output::{self, Format};
use numpy::{PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::prelude::*;
use std::io::{self, Cursor, Write};
use std::path::{Path, PathBuf};

/// The image in an array of shape (H, W), (H, W, 3) or (H, W, 4).
pub fn to_image(array: &PyReadonlyArrayDyn<u8>) -> PyResult<DynamicImage> {
    let bytes = to_vec(array)?;
    let image =
        match *array.shape() {
            [height, width] => ImageBuffer::from_raw(width as u32, height as u32, bytes)
                .map(DynamicImage::ImageLuma8),
            [height, width, 3] => ImageBuffer::from_raw(width as u32, height as u32, bytes)
                .map(DynamicImage::ImageRgb8),
            [height, width, 4] => ImageBuffer::from_raw(width as u32, height as u32, bytes)
                .map(DynamicImage::ImageRgba8),
            _ => None,
        };
    image.ok_or_else(|| value_error("image must have shape (H, W), (H, W, 3) or (H, W, 4)"))
}

fn decode(path: &Path) -> ImageResult<DynamicImage> {
    let mut decoder = ImageReader::open(path)?
        .with_guessed_format()?
        .into_decoder()?;
    // `into_decoder` does not check the size of the decoded image against the limit on memory.
    kawara::image::Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image)
}

/// Crops the middle of `image` to the aspect ratio of `size`, and resizes it. Cropping first bounds the memory.
fn fill(image: &DynamicImage, [width, height]: [u32; 2]) -> DynamicImage {
    let scale = (f64::from(image.width()) / f64::from(width))
        .min(f64::from(image.height()) / f64::from(height));
    let [crop_width, crop_height] =
        [width, height].map(|side| (f64::from(side) * scale).round().max(1.0) as u32);
    let left = image.width().saturating_sub(crop_width) / 2;
    let top = image.height().saturating_sub(crop_height) / 2;
    image
        .crop_imm(left, top, crop_width, crop_height)
        .resize_exact(width, height, FilterType::Triangle)
}

#[pyfunction]
pub fn read_image(
    py: Python<'_>,
    path: PathBuf,
    size: Option<[u32; 2]>,
) -> PyResult<Bound<'_, PyAny>> {
    let image = py.detach(|| {
        decode(&path).map(|image| match size {
            Some(size) => fill(&image, size),
            None => image,
        })
    });
    let image = image.map_err(|error| match error {
        ImageError::IoError(error) if error.raw_os_error().is_some() => os_error(&path, error),
        _ => value_error(format!("cannot read the image {}: {error}", path.display())),
    })?;
    let (height, width) = (image.height() as usize, image.width() as usize);
    match image {
        DynamicImage::ImageLuma8(grey) => to_array(py, &[height, width], &grey),
        DynamicImage::ImageLuma16(grey) => to_array(py, &[height, width], &grey),
        _ if image.has_alpha() => to_array(py, &[height, width, 4], &image.into_rgba8()),
        _ => to_array(py, &[height, width, 3], &image.into_rgb8()),
    }
}

/// The library's PNG writer always writes RGBA, but masks and RGB images must keep their number of channels.
fn encode(image: DynamicImage, format: Format) -> io::Result<Vec<u8>> {
    let mut file = Cursor::new(Vec::new());
    if format == Format::Png && !image.has_alpha() {
        image
            .write_to(&mut file, ImageFormat::Png)
            .map_err(io::Error::other)?;
    } else {
        output::encode(&image.into_rgba8(), format, &mut file)?;
    }
    Ok(file.into_inner())
}

#[pyfunction]
pub fn encode_png(py: Python, image: PyReadonlyArrayDyn<u8>) -> PyResult<Vec<u8>> {
    let image = to_image(&image)?;
    Ok(threads::install(py, || encode(image, Format::Png))??)
}

#[pyfunction]
pub fn save_image(py: Python, path: PathBuf, image: PyReadonlyArrayDyn<u8>) -> PyResult<()> {
    let format = Format::of(&path).map_err(output_error)?;
    let image = to_image(&image)?;
    let save = || output::write_whole(path, |file| file.write_all(&encode(image, format)?));
    threads::install(py, save)?.map_err(output_error)
}

/// Writes a file atomically.
#[pyfunction]
pub fn save_bytes(py: Python, path: PathBuf, bytes: &[u8]) -> PyResult<()> {
    py.detach(|| output::write_whole(path, |file| file.write_all(bytes)))
        .map_err(output_error)
}

#[pyfunction]
pub fn save_depth(
    py: Python,
    path: PathBuf,
    depth: PyReadonlyArrayDyn<f32>,
    size: [u32; 2],
    unit: f64,
) -> PyResult<()> {
    let metres = values(&depth)?;
    threads::install(py, || output::save_depth_png(path, size, metres, unit))?.map_err(output_error)
}

/// Compares an image with a golden, or approves it. Returns the message of a failure.
#[pyfunction]
pub fn check_golden(
    py: Python,
    image: PyReadonlyArrayDyn<u8>,
    path: PathBuf,
    max_distance: u8,
    max_pixels: u64,
    approve: bool,
    approve_command: &str,
) -> PyResult<Option<String>> {
    let picture = to_image(&image)?.into_rgba8();
    let tolerance = Tolerance {
        max_distance,
        max_pixels: Some(Pixels::Count(max_pixels)),
        ..Tolerance::default()
    };
    threads::install(py, || {
        golden::check(&picture, path, &tolerance, approve, approve_command).err()
    })
}
