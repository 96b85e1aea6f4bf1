//! Finding the models in a folder, for batches and golden suites.
//!
//! A file that is a model but cannot be drawn is returned with the reason, so that it is never left out unnoticed.

use crate::import::{extensions, is_model};
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

/// 3D formats that Kawara does not read. SDF and xacro are not listed: they only refer to meshes, which are drawn.
const UNSUPPORTED_EXTENSIONS: &str = "3dm 3ds 3mf abc ac amf blend brep bvh c4d catpart dwg dxf drc e57 f3d fbx \
    fcstd iam ifc iges igs ipt jt ksplat las laz lwo lws ma max mb md2 md3 md5mesh mesh ms3d off pcd pmd pmx pts \
    scad skp sldasm sldprt splat spz step stp u3d usd usda usdc usdz vox vrm vrml vtk vtp vtu wrl x x3d \
    x_t xyz ztl";
/// Archives, which may hold models.
const ARCHIVE_EXTENSIONS: &str = "7z bz2 gz kmz rar tar tgz unitypackage xz zip zst";
/// The commonest files beside models. They are skipped without being opened.
const COMPANION_EXTENSIONS: &str =
    "bmp dds exr gif hdr jpeg jpg ktx ktx2 mtl npy png tga tif tiff webp";

/// The number of bytes that are read to recognise a misnamed model.
const HEADER_LENGTH: u64 = 4096;

/// A model, or something that may hold one.
pub(crate) struct Candidate {
    pub path: PathBuf,
    /// Why it is not loaded, if that is known already.
    pub refusal: Option<String>,
}

/// The contents of a folder.
#[derive(Default)]
pub(crate) struct Contents {
    pub candidates: Vec<Candidate>,
    /// The number of other files, such as textures. A hidden folder counts as one.
    pub skipped: u64,
}

/// Searches `folder`, to at most `max_depth` levels. A symbolic link that leads out of it is refused.
pub(crate) fn search_folder(folder: &Path, max_depth: usize) -> Contents {
    let root = folder.canonicalize().unwrap_or_else(|_| folder.into());
    let mut contents = Contents::default();
    let mut linked_folders = HashSet::new();
    let mut pending = vec![(folder.to_path_buf(), 1)];
    while let Some((folder, depth)) = pending.pop() {
        let paths = match sorted_entries(&folder) {
            Ok(paths) => paths,
            Err(error) => {
                contents.refuse(folder, format!("the folder cannot be read: {error}"));
                continue;
            }
        };
        for path in paths {
            let name = path.file_name().unwrap_or_default();
            if name.as_encoded_bytes().starts_with(b".") {
                contents.skipped += 1;
                continue;
            }
            if path.is_symlink()
                && let Ok(target) = path.canonicalize()
            {
                if !target.starts_with(&root) {
                    contents.add_outside_link(path);
                    continue;
                }
                // Following only one link to each folder, and none to a parent, bounds the search.
                let is_parent = folder
                    .canonicalize()
                    .is_ok_and(|real| real.starts_with(&target));
                if target.is_dir() && (is_parent || !linked_folders.insert(target)) {
                    continue;
                }
            }
            if !path.is_dir() {
                contents.add_file(path);
            } else if depth < max_depth {
                pending.push((path, depth + 1));
            }
        }
    }
    contents
}

fn sorted_entries(folder: &Path) -> std::io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<std::io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

impl Contents {
    fn refuse(&mut self, path: PathBuf, reason: impl std::fmt::Display) {
        let refusal = Some(format!("{}: {reason}", path.display()));
        self.candidates.push(Candidate { path, refusal });
    }

    /// The link's target is never opened, so only the link's name says whether it is a model.
    fn add_outside_link(&mut self, path: PathBuf) {
        if path.is_dir() || is_model(&path) || unsupported_by_name(&path).is_some() {
            let reason = "it is a link that leads out of the input folder, and is not followed; \
                          name it as an input to allow it";
            self.refuse(path, reason);
        } else {
            self.skipped += 1;
        }
    }

    fn add_file(&mut self, path: PathBuf) {
        if is_model(&path) {
            self.candidates.push(Candidate {
                path,
                refusal: None,
            });
        } else if let Some(reason) = unsupported_by_name(&path).or_else(|| misnamed(&path)) {
            self.refuse(path, reason);
        } else {
            self.skipped += 1;
        }
    }
}

fn has_extension_in(path: &Path, list: &str) -> bool {
    let extension = path.extension().unwrap_or_default();
    list.split(' ')
        .any(|listed| extension.eq_ignore_ascii_case(listed))
}

fn unsupported_by_name(path: &Path) -> Option<String> {
    if has_extension_in(path, UNSUPPORTED_EXTENSIONS) {
        let supported = extensions().collect::<Vec<_>>().join(", .");
        Some(format!(
            "this 3D format is not supported; convert it to one of .{supported}"
        ))
    } else if has_extension_in(path, ARCHIVE_EXTENSIONS) {
        Some("it is an archive, which is not searched for models; unpack it".into())
    } else {
        None
    }
}

/// Why the file is refused, if it starts like a model although its name is not a model's.
fn misnamed(path: &Path) -> Option<String> {
    // Opening a named pipe would block.
    if has_extension_in(path, COMPANION_EXTENSIONS) || !path.is_file() {
        return None;
    }
    let mut header = Vec::new();
    let length = File::open(path).and_then(|mut file| {
        file.by_ref().take(HEADER_LENGTH).read_to_end(&mut header)?;
        Ok(file.metadata()?.len())
    });
    match length {
        Ok(length) => format_from_header(&header, length).map(|extension| {
            format!(
                "its contents are those of a .{extension} model, but its name has another extension"
            )
        }),
        Err(error) => Some(format!("cannot be read: {error}")),
    }
}

/// The extension of the model format that starts with `header`, in a file of `length` bytes.
fn format_from_header(header: &[u8], length: u64) -> Option<&'static str> {
    let text = String::from_utf8_lossy(header);
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let is_obj_vertex = |line: &str| {
        let words: Vec<_> = line.split_whitespace().collect();
        words.len() >= 4
            && words[0] == "v"
            && words[1..].iter().all(|word| word.parse::<f64>().is_ok())
    };
    // A binary STL has an 80-byte header, a triangle count, and 50 bytes for each triangle.
    let stl_triangles = header.get(80..).and_then(|rest| rest.first_chunk());
    let is_binary_stl = stl_triangles.is_some_and(|&count| {
        length > 84 && length == 84 + 50 * u64::from(u32::from_le_bytes(count))
    });
    let has_gltf_keys = text.contains("\"accessors\"")
        || (text.contains("\"asset\"") && text.contains("\"version\""));

    if header.starts_with(b"glTF\x02\0") || header.starts_with(b"glTF\x01\0") {
        Some("glb")
    } else if text.starts_with("ply") && text.contains("element ") {
        Some("ply")
    } else if is_binary_stl || (text.starts_with("solid") && text.contains("facet")) {
        Some("stl")
    } else if text.starts_with('<') && text.contains("<COLLADA") {
        Some("dae")
    } else if text.starts_with('{') && has_gltf_keys {
        Some("gltf")
    } else if text.starts_with("Kaydara FBX") {
        Some("fbx")
    } else if text.lines().filter(|line| is_obj_vertex(line)).count() >= 3 {
        Some("obj")
    } else {
        None
    }
}
