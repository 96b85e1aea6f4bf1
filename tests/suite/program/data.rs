//! Data beside colour, regions, standard output, and what a PNG records.

use super::{Desk, RED, count, sliding_cube};
use kawara::Digest;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;

impl Desk {
    pub(super) fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub(super) fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.bytes(name)).unwrap()
    }

    /// Writes a file, and the folders that it is in.
    pub(super) fn put(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    /// The numbers of an NPY file, which must be of this type and shape.
    #[track_caller]
    pub(super) fn array<T: bytemuck::Pod>(&self, name: &str, kind: &str, shape: &str) -> Vec<T> {
        let bytes = self.bytes(name);
        let start = 10 + usize::from(u16::from_le_bytes([bytes[8], bytes[9]]));
        assert_eq!(
            (&bytes[..8], start % 64, bytes[start - 1]),
            (&b"\x93NUMPY\x01\x00"[..], 0, b'\n')
        );
        let expected =
            format!("{{'descr': '<{kind}', 'fortran_order': False, 'shape': ({shape}), }}");
        assert_eq!(str::from_utf8(&bytes[10..start]).unwrap().trim(), expected);
        bytemuck::pod_collect_to_vec(&bytes[start..])
    }

    /// The bits of each channel of an EXR file.
    fn channels(&self, name: &str) -> BTreeMap<String, Vec<u32>> {
        use exr::prelude::{FlatSamples, read_first_flat_layer_from_file};
        let bits = |samples| match samples {
            FlatSamples::F32(floats) => floats.into_iter().map(f32::to_bits).collect(),
            FlatSamples::U32(whole) => whole,
            FlatSamples::F16(_) => panic!("half floats lose precision"),
        };
        let channels = read_first_flat_layer_from_file(self.path(name))
            .unwrap()
            .layer_data
            .channel_data
            .list;
        channels
            .into_iter()
            .map(|channel| (channel.name.to_string(), bits(channel.sample_data)))
            .collect()
    }

    fn notes(&self, name: &str) -> BTreeMap<String, String> {
        let png = png::Decoder::new(std::io::Cursor::new(self.bytes(name)))
            .read_info()
            .unwrap();
        let plain = png
            .info()
            .uncompressed_latin1_text
            .iter()
            .map(|note| (note.keyword.clone(), note.text.clone()));
        plain
            .chain(
                png.info()
                    .utf8_text
                    .iter()
                    .map(|note| (note.keyword.clone(), note.get_text().unwrap())),
            )
            .collect()
    }
}

const ALL_DATA: &str =
    "--depth d.npy --normals n.npy --positions p.npy --ids i.npy --triangle-ids t.npy";

#[test]
fn data_is_what_lies_at_each_pixels_centre() {
    let desk = Desk::new();
    desk.succeed(&format!(
        "render cube.gltf --size 60x40 --eye 0,0,6 --target 0,0,0 --fov 50 {ALL_DATA}"
    ));
    let (depth, ids) = (
        desk.array::<f32>("d.npy", "f4", "40, 60"),
        desk.array::<i32>("i.npy", "i4", "40, 60"),
    );
    let normals = desk.array::<[f32; 3]>("n.npy", "f4", "40, 60, 3");
    let positions = desk.array::<[f64; 3]>("p.npy", "f8", "40, 60, 3");
    let triangles = desk.array::<i32>("t.npy", "i4", "40, 60");
    let metres_per_pixel = 5.0 * libm::tan(25f64.to_radians()) / 20.0;
    for at in 0..60 * 40 {
        let [x, y] = [
            (at % 60) as f64 + 0.5 - 30.0,
            20.0 - ((at / 60) as f64 + 0.5),
        ]
        .map(|it| it * metres_per_pixel);
        if x.abs() < 1.0 && y.abs() < 1.0 {
            assert!((depth[at] - 5.0).abs() < 1e-5, "{}", depth[at]);
            assert!(
                positions[at]
                    .iter()
                    .zip([x, y, 1.0])
                    .all(|(found, expected)| (found - expected).abs() < 1e-5)
            );
            assert!(normals[at][2] > 0.99999 && ids[at] == 0);
            assert!((x - y).abs() < 1e-9 || triangles[at] == i32::from(y > x));
        } else {
            assert_eq!(
                (depth[at], normals[at], ids[at], triangles[at]),
                (f32::INFINITY, [0.0; 3], -1, -1)
            );
            assert!(positions[at].iter().all(|number| number.is_nan()));
        }
    }
    let names = desk.json("i.names.json");
    assert_eq!(
        [&names["nodes"][0]["name"], &names["nodes"][0]["primitives"]],
        [&json!("cube"), &json!(12)]
    );
}

#[test]
fn data_does_not_depend_on_samples_or_on_its_format() {
    let desk = Desk::new();
    let data = |options: &str| {
        desk.succeed(&format!(
            "render cube.gltf --size 50x37 {options} {ALL_DATA}"
        ));
        ["d.npy", "n.npy", "p.npy", "i.npy", "t.npy"].map(|name| desk.bytes(name))
    };
    let alone = data("--samples 1");
    assert!(
        alone == data("--samples 4 -o c.png") && alone == data("--samples 8 -o c.exr --ground")
    );

    for format in ["exr", "png"] {
        desk.succeed(&format!(
            "render cube.gltf --size 50x37 {}",
            ALL_DATA.replace("npy", format)
        ));
    }
    let ids = desk.array::<u32>("t.npy", "i4", "37, 50");
    assert_eq!(desk.channels("t.exr"), [("Y".into(), ids.clone())].into());
    assert_eq!(
        desk.channels("d.exr"),
        [("Z".into(), desk.array("d.npy", "f4", "37, 50"))].into()
    );
    let (normals, channels) = (
        desk.array::<[u32; 3]>("n.npy", "f4", "37, 50, 3"),
        desk.channels("n.exr"),
    );
    assert!((0..ids.len()).all(|at| normals[at] == ["R", "G", "B"].map(|name| channels[name][at])));

    // The front, the right side and the top, numbered through the mesh's three primitives.
    assert_eq!(
        BTreeSet::from_iter(ids.clone()),
        [0, 1, 4, 5, 8, 9, u32::MAX].into()
    );
    let colours: BTreeSet<_> = desk
        .picture("t.png")
        .pixels()
        .map(|pixel| pixel.0)
        .zip(ids)
        .collect();
    assert_eq!(
        (
            colours.len(),
            colours
                .iter()
                .map(|pair| pair.0)
                .collect::<BTreeSet<_>>()
                .len()
        ),
        (7, 7)
    );
}

#[test]
fn triangles_keep_the_numbers_of_their_file_however_it_is_grouped() {
    let desk = Desk::new();
    let vertices: String = (0..=5).map(|x| format!("v {x} 0 0\nv {x} 1 0\n")).collect();
    // The second face is concave and repeats a vertex, so a triangulator would give it too few triangles.
    let faces = "usemtl a\nf 1 3 2\nusemtl b\nf 13 14 14 15 16 17\nusemtl a\nf 5 7 6\nl 1 2\no other\nf 7 9 8\nf 9 11 10\n";
    desk.put(
        "row.obj",
        format!("{vertices}v 0 5 0\nv 2 5 0\nv 2 7 0\nv 1 5.5 0\nv 0 7 0\n{faces}"),
    );
    desk.succeed(
        "render row.obj --size 50x10 --eye 2.5,0.5,3 --target 2.5,0.5,0 --ortho 1 --triangle-ids t.npy --ids i.npy",
    );
    let ids_in_triangles =
        |name| [0, 2, 3, 4].map(|x| desk.array::<i32>(name, "i4", "10, 50")[7 * 50 + x * 10 + 3]);
    assert_eq!(
        (ids_in_triangles("t.npy"), ids_in_triangles("i.npy")),
        ([0, 5, 6, 7], [0, 0, 1, 1])
    );

    let header = "ply\nformat ascii 1.0\nelement vertex 12\nproperty float x\nproperty float y\nproperty float z\n\
        element face 4\nproperty list uchar int vertex_indices\nproperty int texnumber\nend_header\n";
    desk.put(
        "row.ply",
        format!(
            "{header}{}3 0 2 1 1\n3 4 6 5 0\n3 6 8 7 1\n3 8 10 9 0\n",
            vertices.replace("v ", "")
        ),
    );
    desk.succeed("render row.ply --size 50x10 --eye 2.5,0.5,3 --target 2.5,0.5,0 --ortho 1 --triangle-ids t.npy");
    assert_eq!(ids_in_triangles("t.npy"), [0, 1, 2, 3]);
}

#[test]
fn exr_colour_is_linear_and_premultiplied() {
    let desk = Desk::new();
    desk.succeed(
        "render cube.gltf -o c.exr --size 9x9 --camera front --background 'rgb(128 0 255 / 50%)'",
    );
    let channels = desk.channels("c.exr");
    let pixel = |at: usize| ["R", "G", "B", "A"].map(|name| f32::from_bits(channels[name][at]));
    assert_eq!(pixel(40), [1.0, 0.0, 0.0, 1.0]);
    assert!(
        pixel(0)
            .iter()
            .zip([0.107_93, 0.0, 0.5, 0.5])
            .all(|(found, expected)| (found - expected).abs() < 1e-4)
    );
}

#[test]
fn standard_output_gets_the_bytes_of_the_file() {
    let desk = Desk::new();
    desk.write("slide.gltf", &sliding_cube());
    let piped = |words: String| desk.command(&words).output().unwrap().stdout;
    for format in ["png", "jpg", "webp", "exr", "gif", "apng"] {
        desk.succeed(&format!("render slide.gltf --size 24 -o file.{format}"));
        let bytes = piped(format!(
            "render slide.gltf --size 24 -o - --format {format}"
        ));
        assert!(bytes == desk.bytes(&format!("file.{format}")), "{format}");
    }
    desk.succeed("render slide.gltf --size 24 --frames 2 -o f#.png");
    assert!(
        piped("render slide.gltf --size 24 --frames 2 -o -".into())
            == [desk.bytes("f0.png"), desk.bytes("f1.png")].concat()
    );

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = desk
        .command("render cube.gltf -o - --size 900")
        .stdout(writer)
        .output()
        .unwrap();
    assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]));
}

#[test]
fn a_png_records_how_it_was_made_but_not_where_or_when() {
    let (desk, elsewhere) = (Desk::new(), Desk::new());
    desk.succeed(
        "render cube.gltf -o a.png --size 40x30 --samples 8 --time 2 --ground --depth d.png",
    );
    let notes = desk.notes("a.png");
    assert_eq!(
        notes.keys().collect::<Vec<_>>(),
        ["Camera", "Input XXH128", "Settings", "Software"]
    );
    assert_eq!(notes, desk.notes("d.png"));
    assert_eq!(
        notes["Software"],
        concat!("Kawara ", env!("CARGO_PKG_VERSION"))
    );
    let [model, buffer] =
        ["cube.gltf", "cube.bin"].map(|name| Digest::of_file(desk.path(name)).unwrap());
    assert_eq!(notes["Input XXH128"], format!("{model} {buffer}"));
    assert_eq!(
        Digest::of("").to_string(),
        "99aa06d3014798d86001c324468d497f",
        "as xxh128sum prints it"
    );
    let settings: Value = serde_json::from_str(&notes["Settings"]).unwrap();
    assert_eq!(
        json!(["size", "samples", "time", "ground"].map(|key| &settings[key])),
        json!([[40, 30], 8, 2.0, "true"])
    );

    fs::rename(elsewhere.path("cube.gltf"), elsewhere.path("renamed.gltf")).unwrap();
    elsewhere
        .succeed("render renamed.gltf -o b.png --size 40x30 --samples 8 --time 2 --ground --threads 5 --simd baseline");
    assert!(desk.bytes("a.png") == elsewhere.bytes("b.png"));

    desk.put("recorded.json", &notes["Camera"]);
    desk.succeed(
        "render cube.gltf -o c.png --camera-file recorded.json --samples 8 --time 2 --ground",
    );
    assert!(desk.bytes("a.png") == desk.bytes("c.png"));
}

#[test]
fn a_region_is_that_crop_of_the_whole() {
    let desk = Desk::new();
    let scenes = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("scenes");
    for scene in ["showcase", "split-screen"] {
        let input = scenes.join(format!("{scene}.toml"));
        let render = format!(
            "render {} --size 200x120 --time 1",
            shlex::try_quote(input.to_str().unwrap()).unwrap()
        );
        desk.succeed(&format!("{render} -o whole.png --depth whole.npy"));
        desk.succeed(&format!(
            "{render} -o part.png --depth part.npy --region 37,51,131,66"
        ));
        assert!(
            image::imageops::crop_imm(&desk.picture("whole.png"), 37, 51, 131, 66).to_image()
                == desk.picture("part.png")
        );
        let whole = desk.array::<u32>("whole.npy", "f4", "120, 200");
        let crop: Vec<u32> = whole
            .chunks(200)
            .skip(51)
            .take(66)
            .flat_map(|row| &row[37..168])
            .copied()
            .collect();
        assert!(
            crop == desk.array::<u32>("part.npy", "f4", "66, 131"),
            "{scene}"
        );
    }
}

#[test]
fn bands_leave_no_seam() {
    let desk = Desk::new();
    // WebP is drawn in one band. At this size PNG is drawn in two, and data in many.
    let render = "render cube.gltf --size 2100x2100 --samples 1";
    desk.succeed(&format!("{render} -o banded.png --ids ids.npy"));
    desk.succeed(&format!("{render} -o whole.webp"));
    let picture = desk.picture("banded.png");
    assert!(picture == desk.picture("whole.webp") && count(&picture, RED) > 100_000);
    let ids = desk.array::<i32>("ids.npy", "i4", "2100, 2100");
    assert!(
        picture
            .pixels()
            .map(|pixel| pixel[3] > 0)
            .eq(ids.iter().map(|&id| id == 0))
    );
}

#[test]
fn mistakes_in_outputs_are_refused_before_anything_is_written() {
    let desk = Desk::new();
    desk.fail("render cube.gltf", "--output");
    desk.fail(
        "render cube.gltf -o a.png --depth d.jpg",
        ".npy, .exr or .png",
    );
    desk.fail("render cube.gltf -o a.png --depth ./a.png", "two outputs");
    desk.fail(
        "render cube.gltf -o a.png --depth missing/d.npy",
        "no folder",
    );
    desk.fail(
        "render cube.gltf -o a.png --save-camera cube.bin",
        "the input is made of",
    );
    desk.fail("render cube.gltf -o a.png --format jpg", "-o -");
    desk.fail(
        "render cube.gltf -o a.png --size 20 --region 10,10,11,5",
        "outside the picture",
    );
    desk.fail("render cube.gltf -o a.png --shard 1/2", "numbered frames");
    desk.fail(
        "render cube.gltf -o a.png --turntable --shard 0/2",
        "from 1 to N",
    );
}

#[test]
fn depth_is_written_in_millimetres_or_refused() {
    let desk = Desk::new();
    let samples = |name| image::open(desk.path(name)).unwrap().into_luma16();
    let view = "cube.gltf --size 32 --target 0,0,0 --ortho 4 --eye";
    desk.succeed(&format!(
        "render {view} 0,0,5.5 --depth-mm mm.png --depth preview.png"
    ));
    let depth = samples("mm.png");
    assert_eq!([depth[(16, 16)].0, depth[(0, 0)].0], [[4500], [0]]);
    assert_eq!(desk.picture("preview.png")[(16, 16)].0, [255; 4]);
    desk.succeed(&format!("batch {view} 0,0,5.5 -o out --data depth-mm.png"));
    assert_eq!(samples("out/cube.gltf.depth-mm.png"), depth);
    desk.fail(
        &format!("render {view} 0,0,70 --depth-mm far.png"),
        "is 69 m",
    );
    desk.fail("render cube.gltf --depth-mm a.npy", "must end in .png");
}

#[test]
fn labels_of_a_right_handed_scene_file_are_where_the_models_own_ids_are() {
    let desk = Desk::new();
    let write = |axes: &str| {
        let text = format!("version = 1\n{axes}\nmodel = {{ file = 'cube.gltf', label = 7 }}");
        std::fs::write(desk.path("a.toml"), text).unwrap();
    };
    let view = "--size 48 --rvec 0.3,0.5,0.2 --tvec 0.5,0.2,6 --intrinsics 50,50,24,24";
    desk.succeed(&format!(
        "render cube.gltf {view} --normals own.npy --ids ids.png --save-camera c.json"
    ));
    write("axes = 'right-handed z-up'");
    desk.succeed(&format!(
        "render a.toml {view} --normals placed.npy --labels l.npy"
    ));
    let [own, placed, labels] =
        ["own.npy", "placed.npy", "l.npy"].map(|name| std::fs::read(desk.path(name)).unwrap());
    assert!(own == placed);
    let labels = labels[labels.len() - 4 * 48 * 48..].as_chunks().0;
    let ids = desk.picture("ids.png");
    let expected = ids.pixels().map(|pixel| if pixel[3] > 0 { 7 } else { -1 });
    assert!(
        labels
            .iter()
            .map(|&bytes| i32::from_le_bytes(bytes))
            .eq(expected)
    );

    write("");
    desk.fail(&format!("render a.toml {view} -o a.png"), "would mirror");
    let ran = desk.succeed("render a.toml --camera-file c.json -o a.png");
    assert!(ran.err.contains("is mirrored"), "{}", ran.err);
}
