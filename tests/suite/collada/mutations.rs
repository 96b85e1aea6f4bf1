//! Valid files, damaged at random. Each must load, or be refused with a message.

use super::*;
use fastrand::Rng;

const WORDS: &[&str] = &[
    "",
    "0",
    "1",
    "-1",
    "2",
    "3",
    "16",
    "0.5",
    "1e308",
    "-1e308",
    "1e-320",
    "nan",
    "inf",
    "4294967295",
    "999999999",
    "é",
    "&",
];

/// Changes one number, name or line, which mostly leaves the XML well-formed.
fn damage(text: &str, random: &mut Rng) -> String {
    let mut pieces: Vec<&str> = match random.u8(..4) {
        0 => text.split_inclusive('\n').collect(),
        1 => text.split_inclusive('"').collect(),
        _ => text.split_inclusive([' ', '"', '>', '<']).collect(),
    };
    let is_number = |piece: &str| piece.starts_with(|c: char| c.is_ascii_digit() || c == '-');
    let numbers: Vec<_> = (0..pieces.len())
        .filter(|&index| is_number(pieces[index]))
        .collect();
    let (at, other) = (random.usize(..pieces.len()), random.usize(..pieces.len()));
    match (random.u8(..4), random.choice(numbers)) {
        (0, _) => pieces[at] = pieces[other],
        (1, _) | (_, None) => pieces[at] = "",
        (_, Some(at)) => {
            let ending = &pieces[at][pieces[at].len() - 1..];
            pieces.splice(at..=at, [WORDS[other % WORDS.len()], ending]);
        }
    }
    pieces.concat()
}

/// Returns how many of the files loaded.
fn count_loaded(name: &str, damaged: impl Iterator<Item = Vec<u8>>) -> usize {
    let files = files();
    let loads = |bytes: &Vec<u8>| match load_bytes(name, bytes, &files, &Options::default()) {
        Ok(mut loaded) => {
            loaded.scene.set_time(0.7);
            triangles(&loaded.scene);
            true
        }
        Err(error) => {
            assert_says(error, &[name]);
            false
        }
    };
    damaged.filter(loads).count()
}

#[test]
fn damaged_documents_load_or_are_refused() {
    for (seed, text) in [SHAPES, RIGGED].into_iter().enumerate() {
        let mut random = Rng::with_seed(seed as u64);
        let damaged = (0..1500).map(|round| {
            (0..=round % 3).fold(text.into(), |text: String, _| damage(&text, &mut random))
        });
        let loaded = count_loaded("model.dae", damaged.map(String::into_bytes));
        assert!(
            (200..1400).contains(&loaded),
            "{loaded} loaded, so the damage tests little"
        );
    }
}

#[test]
fn damaged_archives_load_or_are_refused() {
    let archive = archives::zip(&[("m.dae", SHAPES.as_bytes()), ("maps/wall a.png", &png(3))]);
    let mut random = Rng::with_seed(2);
    let damaged = (0..1000).map(|_| {
        let mut bytes = archive.clone();
        bytes[archive.len() - 1 - random.usize(..400)] = random.u8(..);
        bytes
    });
    assert!((100..1000).contains(&count_loaded("model.zae", damaged)));
}

#[test]
fn any_number_of_threads_gives_the_same_meshes_and_warnings() {
    let text = SHAPES
        .replace("count=\"", "count=\"1")
        .replace("0 0 1</float_array>", "0 0 0</float_array>");
    let on = |threads| {
        let loaded = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap()
            .install(|| load(&text));
        let normals: Vec<_> = parts(&loaded.scene)
            .iter()
            .flat_map(|part| part.mesh.normals())
            .copied()
            .collect();
        (triangles(&loaded.scene), normals, loaded.warnings)
    };
    assert!(on(1).2.len() > 5);
    (0..10).for_each(|_| assert_eq!(on(7), on(1)));
}
