//! What each key does. The help screen is made from these tables, so a new key takes one line here.

use super::Viewer;
use super::navigation::Mode;
use super::window::{Key, Stroke};
use Stroke::{Named, Typed};
use kawara::pipeline::Break;

pub struct Binding {
    pub stroke: Stroke,
    /// Whether holding the key does it again and again.
    pub repeats: bool,
    /// The keys and their meaning, as the help shows them. Empty if another binding's line covers this one.
    pub help: [&'static str; 2],
    pub act: fn(&mut Viewer),
}

const fn once(stroke: Stroke, help: [&'static str; 2], act: fn(&mut Viewer)) -> Binding {
    Binding {
        stroke,
        repeats: false,
        help,
        act,
    }
}

const fn repeating(stroke: Stroke, help: [&'static str; 2], act: fn(&mut Viewer)) -> Binding {
    Binding {
        stroke,
        repeats: true,
        help,
        act,
    }
}

const NO_HELP: [&str; 2] = ["", ""];

/// The mouse and the keys that are held, which `navigation` reads.
const STEERING: &[[&str; 2]] = &[
    ["drag, arrows", "orbit, or look around"],
    ["right drag", "pan (or Shift and drag)"],
    ["wheel, + -", "zoom, or change speed"],
    ["W A S D  Q E", "move, sink, rise; Shift hurries"],
    ["Z X", "roll, in flight"],
    ["click", "identify, and trace the pixel"],
    ["double click", "orbit round that point"],
];

pub const BINDINGS: &[Binding] = &[
    once(Typed('1'), ["1 2 3", "orbit, walk, fly"], |viewer| {
        viewer.set_mode(Mode::Orbit)
    }),
    once(Typed('2'), NO_HELP, |viewer| viewer.set_mode(Mode::Walk)),
    once(Typed('3'), NO_HELP, |viewer| viewer.set_mode(Mode::Fly)),
    once(Typed('f'), ["F", "frame all"], Viewer::frame_all),
    once(
        Typed('0'),
        ["0", "back to the first view"],
        Viewer::reset_view,
    ),
    once(
        Typed('c'),
        ["C", "the file's next camera"],
        Viewer::next_camera,
    ),
    once(
        Typed('o'),
        ["O", "orthographic or perspective"],
        Viewer::swap_lens,
    ),
    once(
        Typed(' '),
        ["Space", "play or pause"],
        Viewer::play_or_pause,
    ),
    repeating(Typed(','), [", .", "step back, step on"], |viewer| {
        viewer.step(-1.0)
    }),
    repeating(Typed('.'), NO_HELP, |viewer| viewer.step(1.0)),
    once(Named(Key::Home), ["Home", "back to time 0"], |viewer| {
        viewer.playback.time = 0.0
    }),
    once(Typed('n'), ["N", "next animation"], Viewer::next_animation),
    once(
        Typed('l'),
        ["L", "studio's or file's lights"],
        Viewer::swap_lights,
    ),
    once(
        Typed('g'),
        ["G", "ground and shadows"],
        Viewer::toggle_ground,
    ),
    once(Typed('b'), ["B", "back faces"], Viewer::toggle_back_faces),
    once(Typed('u'), ["U", "next up axis"], Viewer::next_up_axis),
    once(
        Typed('v'),
        ["V", "next view: wireframe, depth..."],
        Viewer::next_look,
    ),
    once(
        Typed('k'),
        ["K", "break the next thing"],
        Viewer::next_break,
    ),
    once(
        Named(Key::F1),
        ["F1 to F10", "break or mend one thing"],
        |viewer| viewer.toggle_break(Break::ALL[0]),
    ),
    once(Named(Key::F2), NO_HELP, |viewer| {
        viewer.toggle_break(Break::ALL[1])
    }),
    once(Named(Key::F3), NO_HELP, |viewer| {
        viewer.toggle_break(Break::ALL[2])
    }),
    once(Named(Key::F4), NO_HELP, |viewer| {
        viewer.toggle_break(Break::ALL[3])
    }),
    once(Named(Key::F5), NO_HELP, |viewer| {
        viewer.toggle_break(Break::ALL[4])
    }),
    once(Named(Key::F6), NO_HELP, |viewer| {
        viewer.toggle_break(Break::ALL[5])
    }),
    once(Named(Key::F7), NO_HELP, |viewer| {
        viewer.toggle_break(Break::ALL[6])
    }),
    once(Named(Key::F8), NO_HELP, |viewer| {
        viewer.toggle_break(Break::ALL[7])
    }),
    once(Named(Key::F9), NO_HELP, |viewer| {
        viewer.toggle_break(Break::ALL[8])
    }),
    once(Named(Key::F10), NO_HELP, |viewer| {
        viewer.toggle_break(Break::ALL[9])
    }),
    once(Typed('y'), ["Y", "the camera from outside"], |viewer| {
        viewer.outside ^= true
    }),
    once(Typed('m'), ["M", "magnifier"], |viewer| {
        viewer.hud.magnifier = viewer.hud.magnifier.xor(Some([0; 2]))
    }),
    once(Typed('i'), ["I", "save this image"], Viewer::screenshot),
    once(
        Typed('p'),
        ["P", "print the render command"],
        Viewer::print_command,
    ),
    once(Typed('r'), ["R", "reload"], Viewer::reload),
    once(Typed('t'), ["T", "hide or show the status"], |viewer| {
        viewer.hud.status_hidden ^= true
    }),
    once(Typed('h'), ["H", "this help"], |viewer| {
        viewer.hud.help ^= true
    }),
    once(Typed('?'), NO_HELP, |viewer| viewer.hud.help ^= true),
    once(
        Named(Key::Escape),
        ["Esc", "close this, or quit"],
        Viewer::dismiss_or_quit,
    ),
];

/// Each line of the help: the keys, and what they do.
pub fn help() -> impl Iterator<Item = [&'static str; 2]> {
    STEERING.iter().copied().chain(
        BINDINGS
            .iter()
            .map(|binding| binding.help)
            .filter(|help| *help != NO_HELP),
    )
}
