//! The key bindings. The help panel is built from these tables, so a new key needs one entry here.

use super::Viewer;
use super::navigation::Mode;
use super::window::Key::{self, Char};
use crate::pipeline::Break;

struct Binding {
    key: Key,
    /// Whether the action repeats while the key is held.
    repeats: bool,
    /// The keys and their meaning, as the help shows them. Empty if another binding's line includes this one.
    help: [&'static str; 2],
    action: fn(&mut Viewer),
}

const fn once(key: Key, help: [&'static str; 2], action: fn(&mut Viewer)) -> Binding {
    Binding {
        key,
        repeats: false,
        help,
        action,
    }
}

const fn repeating(key: Key, help: [&'static str; 2], action: fn(&mut Viewer)) -> Binding {
    Binding {
        repeats: true,
        ..once(key, help, action)
    }
}

const NO_HELP: [&str; 2] = ["", ""];

/// The help for the mouse, and for the keys that are not in [`BINDINGS`].
const OTHER_HELP: &[[&str; 2]] = &[
    ["drag, arrows", "orbit, or look around"],
    ["right drag", "pan (or Shift and drag)"],
    ["wheel, + -", "zoom, or change speed"],
    ["W A S D  Q E", "move, down, up; Shift is faster"],
    ["Z X", "roll, in flight"],
    ["", "(AZERTY: Z Q S D  A E  W X)"],
    ["click", "identify, and trace the pixel"],
    ["double click", "orbit around that point"],
    ["F1 to F10", "toggle one --break"],
];

const BINDINGS: &[Binding] = &[
    once(Char('1'), ["1 2 3", "orbit, walk, fly"], |viewer| {
        viewer.set_mode(Mode::Orbit)
    }),
    once(Char('2'), NO_HELP, |viewer| viewer.set_mode(Mode::Walk)),
    once(Char('3'), NO_HELP, |viewer| viewer.set_mode(Mode::Fly)),
    once(Char('f'), ["F", "frame all"], Viewer::frame_all),
    once(Char('0'), ["0", "reset the view"], Viewer::reset_view),
    once(
        Char('c'),
        ["C", "the file's next camera"],
        Viewer::next_camera,
    ),
    once(
        Char('o'),
        ["O", "orthographic or perspective"],
        Viewer::toggle_projection,
    ),
    once(Char(' '), ["Space", "play or pause"], Viewer::play_or_pause),
    repeating(
        Char(','),
        [", .", "step the time, or the joint"],
        |viewer| viewer.step(-1.0),
    ),
    repeating(Char('.'), NO_HELP, |viewer| viewer.step(1.0)),
    once(Key::Home, ["Home", "back to time 0"], |viewer| {
        viewer.playback.time = 0.0
    }),
    once(Char('n'), ["N", "next animation"], Viewer::next_animation),
    repeating(Char('j'), ["J", "a robot's next joint"], Viewer::next_joint),
    once(
        Char('l'),
        ["L", "studio or file lights"],
        Viewer::toggle_lights,
    ),
    once(
        Char('g'),
        ["G", "ground and shadows"],
        Viewer::toggle_ground,
    ),
    once(Char('b'), ["B", "back faces"], Viewer::toggle_back_faces),
    once(Char('u'), ["U", "next up axis"], Viewer::next_up_axis),
    once(
        Char('v'),
        ["V", "next shading mode"],
        Viewer::next_shading_mode,
    ),
    once(Char('k'), ["K", "next --break"], Viewer::next_break),
    once(Char('y'), ["Y", "the frustum from outside"], |viewer| {
        viewer.show_outside_view ^= true
    }),
    once(Char('m'), ["M", "magnifier"], Viewer::toggle_magnifier),
    once(Char('i'), ["I", "save this image"], Viewer::screenshot),
    once(
        Char('p'),
        ["P", "print the render command"],
        Viewer::print_command,
    ),
    once(Char('r'), ["R", "reload"], Viewer::reload),
    once(Char('t'), ["T", "hide or show the status"], |viewer| {
        viewer.hud.status_hidden ^= true
    }),
    once(Char('h'), ["H", "this help"], |viewer| {
        viewer.hud.help ^= true
    }),
    once(Char('?'), NO_HELP, |viewer| viewer.hud.help ^= true),
    once(
        Key::Escape,
        ["Esc", "close this, or quit"],
        Viewer::dismiss_or_quit,
    ),
];

/// Runs the action that is bound to a key, if there is one.
pub fn dispatch(viewer: &mut Viewer, key: Key, repeated: bool) {
    if let Key::Function(number) = key {
        if !repeated && let Some(&part) = Break::ALL.get(usize::from(number) - 1) {
            viewer.toggle_break(part);
        }
    } else if let Some(binding) = BINDINGS.iter().find(|binding| binding.key == key)
        && (binding.repeats || !repeated)
    {
        (binding.action)(viewer);
    }
}

/// The lines of the help: the keys, and what they do.
pub fn help() -> impl Iterator<Item = [&'static str; 2]> {
    let bound = BINDINGS
        .iter()
        .map(|binding| binding.help)
        .filter(|help| *help != NO_HELP);
    OTHER_HELP.iter().copied().chain(bound)
}
