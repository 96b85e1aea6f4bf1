//! The errors for invalid scene files.

use super::{load, load_with_files, reference_examples};
use kawara::import::{self, ImportError, Limit, Limits, MemoryResolver, Options};
use kawara::{Renderer, Settings};

#[test]
fn a_mistake_gets_its_line_its_column_and_advice() {
    for (text, line, column, advice) in [
        (
            "[[shape]]\ntype = 'box'\n  postion = [0, 0, 0]",
            4,
            3,
            "did you mean \"position\"?",
        ),
        ("[[shape]]\ntpye = 'box'", 3, 1, "did you mean \"type\"?"),
        (
            "[[shape]]\ntype = 'shpere'",
            3,
            8,
            "did you mean \"sphere\"?",
        ),
        (
            "[[shape]]\ntype = 'teapot'",
            3,
            8,
            "the choices are box, capsule, cone,",
        ),
        ("```", 2, 4, "Markdown code fence"),
        ("[[shape]]", 2, 1, "needs `type`"),
        ("[[shape]]\ntype = 'box'\nradius = 1", 4, 1, "size"),
        ("[[ligth]]", 2, 3, "did you mean \"light\"?"),
        ("[[group]]\nrotation = [0, 0, 0]", 3, 1, "`euler`"),
        (
            "[material.a]\ncolur = 'red'",
            3,
            1,
            "did you mean \"colour\"?",
        ),
        (
            "[material.a]\nroughnes = 1",
            3,
            1,
            "did you mean \"roughness\"?",
        ),
        (
            "[material.a]\nshading = 'lambert'\nroughness = 1",
            4,
            1,
            "\"lambert\"",
        ),
        ("[material]\ncolour = 'red'", 3, 10, "[material.NAME]"),
        (
            "[material.gold]\n[[shape]]\ntype = 'box'\nmaterial = 'glod'",
            5,
            12,
            "did you mean \"gold\"?",
        ),
        (
            "[[shape]]\ntype = 'box'\nmaterial = 'red'",
            4,
            12,
            "{ colour = \"red\" }",
        ),
        (
            "group = [{ name = '瓦瓦', position = [0, '1', 0] }]",
            2,
            40,
            "takes a number, not '1'",
        ),
        (
            "[[group]]\nposition = [0, 0]",
            3,
            12,
            "a list of 3 in square brackets, not a list of 2",
        ),
        ("[[group]]\nscale = nan", 3, 9, "a number"),
        ("[[group]]\nscale = 1e999", 3, 9, ""),
        (
            "[[group]]\neuler = [0, 0, 0]\nlook_at = [1, 0, 0]",
            4,
            11,
            "not both",
        ),
        ("[[group]]\nquaternion = [0, 0, 0, 0]", 3, 14, "all zeros"),
        (
            "[[group]]\nname = 'arm'\n[[group]]\nparent = 'amr'",
            5,
            10,
            "did you mean \"arm\"?",
        ),
        (
            "[[group]]\nname = 'a'\n[[light]]\nname = 'a'",
            5,
            8,
            "taken by the table at line 2",
        ),
        (
            "group = [{ name = 'a', parent = 'b' }, { name = 'b', parent = 'a' }]",
            2,
            33,
            "cycle",
        ),
        (
            "[[group]]\nkeyframes = [{ time = 2, scale = 1 }, { time = 1, scale = 2 }]",
            3,
            48,
            "in order",
        ),
        (
            "[[group]]\neuler = [0, 0, 0]\nkeyframes = [{ time = 0, look_at = [1, 0, 0] }]",
            4,
            36,
            "`euler`",
        ),
        ("[[group]]\non_ground = true", 3, 13, "terrain"),
        (
            "[[mesh]]\npositions = [[0, 0, 0], [1, 0, 0]]\nlines = [[0, 2]]",
            4,
            14,
            "from 0 to 1, not 2",
        ),
        (
            "[[emitter]]\nplanes = [{ through = [[0, 0, 0], [1, 1, 1], [2, 2, 2]] }]",
            3,
            23,
            "collinear",
        ),
        (
            "[[group]]\nname = 'a'\n[[viewport]]\ncamera = 'a'",
            5,
            10,
            "not a camera",
        ),
        ("[[camera]]\nnear = 2\nfar = 1", 4, 7, "beyond `near`"),
        ("[[model]]\nfile = 'lost.dae'", 3, 8, "not found"),
        ("[render]\nsamples = 2", 3, 11, "1, 4 or 8"),
        ("[render]\nbackground = 'blu'", 3, 14, "not a colour"),
        (
            "[render]\nbackground = #fff",
            3,
            14,
            "a colour goes in quotes",
        ),
        ("[render]\nbackground = “red”", 3, 14, "curly quotes"),
        ("[[group]]\n\"\\u001b[2J\" = 1", 3, 1, "`\\u{1b}[2J`"),
    ] {
        let message = load(text).map(drop).expect_err(text).to_string();
        assert!(
            message.starts_with(&format!("scene.toml, line {line}, column {column}: ")),
            "{text}\n{message}"
        );
        assert!(message.contains(advice), "{text}\n{message}");
    }
}

#[test]
fn a_place_is_right_far_into_a_file_and_a_line() {
    let text = format!(
        "{}group = [{{ name = '{}', oops = 1 }}]",
        "# 瓦\n".repeat(500),
        "é瓦".repeat(500)
    );
    assert!(
        load(&text)
            .unwrap_err()
            .to_string()
            .starts_with("scene.toml, line 502, column 1023: ")
    );
}

#[test]
fn an_error_shows_its_source_line_with_the_place_marked() {
    let shown = |text: &str| load(text).unwrap_err().source_line().unwrap().to_string();
    assert_eq!(
        shown("[[group]]\r\n\tpostion = 1\r\n"),
        "3 |  postion = 1\n  |  ^"
    );
    assert_eq!(
        shown("[render]\nsamples = = 4"),
        "3 | samples = = 4\n  |           ^"
    );
    assert_eq!(
        shown("[[model]]\nfile = 'lost.dae'"),
        "3 | file = 'lost.dae'\n  |        ^"
    );
    // The two characters are twice as wide as the others.
    assert_eq!(
        shown("group = { name = '瓦瓦', x = 1 }"),
        format!(
            "2 | group = {{ name = '瓦瓦', x = 1 }}\n  | {}^",
            " ".repeat(25)
        )
    );
    assert!(!shown("a = 1 # \u{1b}[2J \u{202e}").contains(['\u{1b}', '\u{202e}']));

    let long = shown(&format!(
        "group = {{ name = '{0}', oops = '{0}' }}",
        "a".repeat(5000)
    ));
    let (line, marker) = long.split_once('\n').unwrap();
    assert!(
        line.len() < 140 && line[marker.len() - 1..].starts_with("oops"),
        "{long}"
    );
}

#[test]
fn a_name_is_suggested_only_when_it_is_close() {
    for text in [
        "[[shape]]\ntype = 'box'\nweight = 1",
        "[[shape]]\ntype = 'plate2'",
        "[material.gold]\n[[shape]]\ntype = 'box'\nmaterial = 'wood'",
        "[[group]]\nname = 'a'\n[[group]]\nparent = 'b'",
        "[[sound]]",
    ] {
        let message = load(text).unwrap_err().to_string();
        assert!(
            !message.contains("did you mean") && message.contains("choice"),
            "{message}"
        );
    }
}

#[test]
fn copies_count_everything_that_they_duplicate() {
    let limits = Limits::default()
        .with(Limit::Instances, 1000)
        .with(Limit::Particles, 1000);
    let options = Options {
        limits,
        ..Options::default()
    };
    for (tables, expected) in [
        (
            format!("[[group]]\nname = '{}'", "a".repeat(10_000)),
            Limit::Instances,
        ),
        (
            format!("[[sprites]]\nitems = [{}]", "{}, ".repeat(100)),
            Limit::Particles,
        ),
    ] {
        let files =
            MemoryResolver::default().with("a.toml", format!("version = 1\n{tables}").into_bytes());
        let copies = |count| {
            load_with_files(
                &"[[model]]\nfile = 'a.toml'\n".repeat(count),
                &files,
                &options,
            )
        };
        assert!(copies(5).is_ok());
        assert!(
            matches!(copies(50), Err(ImportError::Limit { source, .. }) if source.limit == expected)
        );
    }
}

#[test]
fn the_version_must_be_there_and_be_known() {
    let load = |text: &str| {
        import::load_bytes(
            "a.toml",
            text.as_bytes(),
            &MemoryResolver::default(),
            &Options::default(),
        )
    };
    assert!(
        load("[[group]]")
            .unwrap_err()
            .to_string()
            .contains("`version = 1`")
    );
    assert!(matches!(
        load("version = 2\n[[hologram]]"),
        Err(ImportError::Unsupported { .. })
    ));
}

fn including(file: &str, times: usize) -> Vec<u8> {
    format!(
        "version = 1\n{}",
        format!("[[model]]\nfile = '{file}'\n").repeat(times)
    )
    .into()
}

#[test]
fn a_cycle_of_files_is_named() {
    let files = MemoryResolver::default()
        .with("a.toml", including("b.toml", 1))
        .with("b.toml", including("./a.toml", 1));
    let message = load_with_files("[[model]]\nfile = 'a.toml'", &files, &Options::default())
        .unwrap_err()
        .to_string();
    assert_eq!(
        message,
        "b.toml, line 3, column 8: this makes a cycle of files: a.toml includes b.toml includes a.toml\n\
         3 | file = './a.toml'\n  |        ^"
    );
}

#[test]
fn files_that_multiply_or_nest_meet_a_limit() {
    let options = Options {
        limits: Limits::default().with(Limit::Instances, 20_000),
        ..Options::default()
    };
    for (levels, times) in [(12, 10), (100, 1)] {
        let level = |files: MemoryResolver<'static>, n| {
            files.with(
                format!("{n}.toml"),
                including(&format!("{}.toml", n - 1), times),
            )
        };
        let files = (1..=levels).fold(
            MemoryResolver::default().with("0.toml", including("", 0)),
            level,
        );
        let error = load_with_files(
            &format!("[[model]]\nfile = '{levels}.toml'"),
            &files,
            &options,
        )
        .unwrap_err();
        assert!(error.to_string().contains("limit"), "{error}");
    }
}

#[test]
fn too_much_is_refused_before_it_is_made() {
    let chain: String = (0..2000)
        .map(|n| format!("[[group]]\nname = '{n}'\nparent = '{}'\n", n + 1))
        .collect();
    for (text, expected) in [
        ("[[emitter]]\nrate = 1e15", Limit::Particles),
        ("[[emitter]]\nburst = 4000000000", Limit::Particles),
        ("[[terrain]]\ngrid = 8000", Limit::Triangles),
        ("[[terrain]]\ngrid = 4999", Limit::GeneratedTriangles),
        ("[render]\nsize = [32000, 32000]", Limit::Pixels),
        (
            &format!(
                "[[shape]]\ntype = 'lathe'\nsegments = 2048\nprofile = [{}]",
                "[1, 1], ".repeat(13_000)
            ),
            Limit::Triangles,
        ),
        (&format!("{chain}[[group]]\nname = '2000'"), Limit::Nesting),
    ] {
        assert!(
            matches!(load(text), Err(ImportError::Limit { source, .. }) if source.limit == expected),
            "{expected}"
        );
    }
    assert!(load(&format!("a = {}", "[".repeat(100_000))).is_err());
}

#[test]
fn a_mutated_file_draws_or_is_refused_with_a_place() {
    const UNUSUAL_VALUES: &[&str] = &[
        "0",
        "-1",
        "1e18",
        "-1e18",
        "1e-300",
        "1e-40",
        "inf",
        "''",
        "[]",
        "{}",
        "true",
        "[0, 0, 0]",
        "瓦",
    ];
    let limits = Limits::default()
        .with(Limit::Particles, 5000)
        .with(Limit::Triangles, 50_000);
    let options = Options {
        limits,
        ..Options::default()
    };
    let examples: Vec<_> = reference_examples().collect();
    let mut rng = fastrand::Rng::with_seed(1);
    let mut renderer = Renderer::new();
    let mut drawn = 0;
    for _ in 0..3000 {
        let mut pieces: Vec<_> = rng
            .choice(&examples)
            .unwrap()
            .split_inclusive([' ', '\n', ',', '[', ']'])
            .map(String::from)
            .collect();
        let is_number = |piece: &str| {
            piece.starts_with(|letter: char| letter.is_ascii_digit() || letter == '-')
        };
        let numbers: Vec<_> = (0..pieces.len())
            .filter(|&index| is_number(&pieces[index]))
            .collect();
        let (any, other) = (rng.usize(..pieces.len()), rng.usize(..pieces.len()));
        match rng.u8(..6) {
            0 => pieces.swap(any, other),
            1 => pieces.truncate(any),
            2 => pieces[any] = rng.choice(UNUSUAL_VALUES).unwrap().to_string(),
            _ => {
                let number = &mut pieces[*rng.choice(&numbers).unwrap()];
                number.replace_range(..number.len() - 1, rng.choice(UNUSUAL_VALUES).unwrap());
            }
        }
        let text = pieces.concat();
        match import::load_bytes(
            "scene.toml",
            text.as_bytes(),
            &MemoryResolver::default(),
            &options,
        ) {
            Ok(mut loaded) => {
                loaded.scene.set_time(1.5);
                let camera = loaded
                    .camera
                    .and_then(|id| loaded.scene.camera(id))
                    .unwrap_or_default();
                drawn += usize::from(
                    drawn < 300
                        && renderer
                            .render(&loaded.scene, &camera, &Settings::new(16, 16))
                            .is_ok(),
                );
            }
            Err(ImportError::Limit { .. }) => {}
            Err(error) => assert!(
                error.to_string().starts_with("scene.toml, line "),
                "{error}\n{text}"
            ),
        }
    }
    assert_eq!(drawn, 300);
}
