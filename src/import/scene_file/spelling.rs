//! The other spellings and synonyms that scene files accept for keys and for named values.

/// Each American spelling and its British form. They are replaced anywhere in a name.
const SPELLINGS: &[(&str, &str)] = &[("color", "colour"), ("center", "centre"), ("disk", "disc")];

/// Each documented name, and its synonyms in normalised form.
///
/// A synonym must mean the same wherever its name is valid. That excludes `rotation`, which has several forms.
const SYNONYMS: &[(&str, &[&str])] = &[
    // Tables
    ("camera", &["cameras"]),
    ("emitter", &["emitters"]),
    ("group", &["groups"]),
    ("light", &["lights"]),
    ("material", &["materials"]),
    ("mesh", &["meshes"]),
    ("model", &["models"]),
    ("overlay", &["overlays"]),
    ("shape", &["shapes"]),
    ("viewport", &["viewports"]),
    // Keys
    ("background", &["backgroundcolour"]),
    ("colour", &["albedo", "basecolour", "diffuse"]),
    ("colours", &["vertexcolours"]),
    ("double_sided", &["twosided"]),
    ("emissive", &["emission"]),
    ("file", &["filename", "path"]),
    ("fov", &["fieldofview", "fovy", "verticalfov"]),
    ("look_at", &["target"]),
    ("metallic", &["metalness"]),
    ("normal_texture", &["normalmap"]),
    ("ortho", &["orthographic"]),
    (
        "position",
        &["centre", "location", "pos", "translate", "translation"],
    ),
    ("positions", &["vertices"]),
    ("rotation_vector", &["rotvec", "rvec"]),
    ("samples", &["msaa"]),
    ("shadows", &["castshadow", "castshadows"]),
    ("triangles", &["faces"]),
    ("uvs", &["texcoords", "uv"]),
    // Values
    ("add", &["additive"]),
    ("blinn", &["blinnphong"]),
    ("bottom", &["bottomcentre"]),
    ("bounce", &["pingpong"]),
    ("box", &["cube", "cuboid"]),
    ("centre", &["middle"]),
    ("directional", &["sun"]),
    ("disc", &["circle"]),
    ("metallic-roughness", &["pbr"]),
    ("mono", &["monospace"]),
    ("rectangle", &["rect"]),
    ("sans", &["sansserif"]),
    ("sphere", &["ball"]),
    ("spot", &["spotlight"]),
    ("top", &["topcentre"]),
];

/// A name as the file has it, normalised: lower case, British spelling, and no separators between words.
pub(super) struct Spelling(String);

impl Spelling {
    pub fn new(written: &str) -> Self {
        let mut normalised: String = letters(written).collect();
        for (american, british) in SPELLINGS {
            if normalised.contains(american) {
                normalised = normalised.replace(american, british);
            }
        }
        Self(normalised)
    }

    /// Whether this is the documented `name`, or a synonym of it.
    pub fn means(&self, name: &str) -> bool {
        letters(name).eq(self.0.chars())
            || SYNONYMS.iter().any(|&(documented, synonyms)| {
                documented == name && synonyms.contains(&self.0.as_str())
            })
    }
}

fn letters(name: &str) -> impl Iterator<Item = char> {
    let is_separator = |character: &char| matches!(character, '_' | '-' | ' ');
    name.chars()
        .filter(move |character| !is_separator(character))
        .map(|letter| letter.to_ascii_lowercase())
}
