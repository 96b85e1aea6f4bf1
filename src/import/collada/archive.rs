//! `.zae`: a zip archive of a COLLADA file and its textures.

use super::dae;
use crate::import::context::{Context, text};
use crate::import::messages::Result;
use crate::import::{Found, Limit, Loaded, MemoryResolver, ResolveError, Resolver};
use hashbrown::HashMap;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};
use zip::ZipArchive;

/// Reads the archive's root document. Nothing is written to disk, and only what is used is unpacked.
pub(in crate::import) fn read(context: &Context, bytes: &[u8]) -> Result<Loaded> {
    let invalid = |error| {
        context.invalid(
            "",
            format_args!("this is not a valid zip archive ({error})"),
        )
    };
    let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(invalid)?;
    let mut names = MemoryResolver::default();
    let mut entries = HashMap::new();
    let mut models = Vec::new();
    for index in 0..zip.len() {
        let entry = zip.by_index_raw(index).map_err(invalid)?;
        let name = entry.name().map_err(invalid)?.replace('\\', "/");
        if !entry.is_file() || name.starts_with("__MACOSX/") {
            continue;
        }
        context.spend(Limit::UnpackedSize, entry.size())?;
        let path: PathBuf = name
            .split('/')
            .filter(|component| !matches!(*component, "" | "." | ".."))
            .collect();
        if path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("dae"))
        {
            models.push(path.clone());
        }
        names = names.with(&path, Vec::new());
        entries.insert(path, index);
    }
    let archive = Archive {
        file: context.file,
        zip,
        names,
        entries,
    };
    let inside = context.inside_archive(&archive);

    let mut named = None;
    if let Ok(manifest) = archive.find("manifest.xml", context.file) {
        let root = read_manifest(&inside.in_file(&manifest.path));
        named = context.tolerate(root, "the archive's first .dae file is read")?;
    }
    let topmost = models
        .into_iter()
        .min_by_key(|path| path.components().count());
    let model = named.or(topmost.map(|path| context.file.join(path)));
    let model = model.ok_or_else(|| context.invalid("", "the archive contains no .dae file"))?;
    dae::read(&inside.in_file(&model), &inside.read_path(&model)?)
}

/// The path of the root document that the context's file, an archive's manifest, refers to.
fn read_manifest(context: &Context) -> Result<PathBuf> {
    let bytes = context.read_path(context.file)?;
    context.check(Limit::Elements, bytes.len())?;
    let text = text(&bytes);
    let manifest =
        roxmltree::Document::parse(text.trim()).map_err(|error| context.invalid("", error))?;
    let root = manifest
        .descendants()
        .find(|node| node.has_tag_name("dae_root"));
    let url = root.and_then(|root| root.text()).unwrap_or_default();
    context.find("", url.split('#').next().unwrap_or_default())
}

/// The archive as a folder: its entries have paths such as `duck.zae/maps/duck.png`.
struct Archive<'a> {
    file: &'a Path,
    zip: ZipArchive<Cursor<&'a [u8]>>,
    /// The entries without their contents, used to resolve references.
    names: MemoryResolver<'static>,
    entries: HashMap<PathBuf, usize>,
}

impl Resolver for Archive<'_> {
    fn find(&self, reference: &str, from: &Path) -> std::result::Result<Found, ResolveError> {
        let found = self
            .names
            .find(reference, from.strip_prefix(self.file).unwrap_or(from))?;
        Ok(Found {
            path: self.file.join(found.path),
            ..found
        })
    }

    fn open(&self, path: &Path) -> io::Result<(u64, Box<dyn Read + '_>)> {
        let index = path
            .strip_prefix(self.file)
            .ok()
            .and_then(|path| self.entries.get(path));
        let mut zip = self.zip.clone();
        let entry = zip.by_index(*index.ok_or(io::ErrorKind::NotFound)?)?;
        // The declared size was checked against the limit. Reading to the end verifies the checksum.
        let size = entry.size();
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(usize::try_from(size).unwrap_or(usize::MAX))?;
        if entry.take(size.saturating_add(1)).read_to_end(&mut bytes)? as u64 > size {
            return Err(io::Error::other(
                "it unpacks to more than the archive declares",
            ));
        }
        Ok((bytes.len() as u64, Box::new(Cursor::new(bytes))))
    }
}
