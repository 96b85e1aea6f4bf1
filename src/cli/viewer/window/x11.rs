//! Input events on X11, read over a connection of our own.
//!
//! minifb reports only the buttons' latest state, which loses a click that starts and ends between two polls. It also
//! drops every key whose symbol is not on a US keyboard.

use super::input::{Event, Key};
use super::layout;
use crate::math::DVec2;
use std::collections::BTreeSet;
use std::error::Error;
use x11rb::connection::Connection;
use x11rb::errors::ReplyError;
use x11rb::protocol::Event as XEvent;
use x11rb::protocol::xkb::{self, ConnectionExt as _};
use x11rb::protocol::xproto::{
    ChangeWindowAttributesAux, ConnectionExt as _, CreateWindowAux, EventMask, KeyButMask,
    KeyPressEvent, WindowClass,
};
use x11rb::rust_connection::RustConnection;

/// The rows of a US keyboard, each with the keycode of its first key.
const US_ROWS: [(u8, &str); 4] = [
    (10, "1234567890-="),
    (24, "qwertyuiop[]"),
    (38, "asdfghjkl;'"),
    (52, "zxcvbnm,./"),
];

pub struct X11Events {
    connection: RustConnection,
    keys_down: BTreeSet<u8>,
}

impl X11Events {
    pub fn new(window: u32) -> Result<Self, Box<dyn Error>> {
        let (connection, _) = x11rb::connect(None)?;
        // With XKB, events give the active layout, and auto-repeat sends presses without releases.
        connection.xkb_use_extension(1, 0)?.reply()?;
        let repeat = xkb::PerClientFlag::DETECTABLE_AUTO_REPEAT;
        let none = xkb::BoolCtrl::default();
        connection.xkb_per_client_flags(
            xkb::ID::USE_CORE_KBD.into(),
            repeat,
            repeat,
            none,
            none,
            none,
        )?;
        let keyboard = EventMask::KEY_PRESS
            | EventMask::KEY_RELEASE
            | EventMask::FOCUS_CHANGE
            | EventMask::EXPOSURE;
        connection.change_window_attributes(
            window,
            &ChangeWindowAttributesAux::new().event_mask(keyboard),
        )?;

        // Only one client may receive a window's button presses, so an invisible child window covers minifb's.
        let pointer = EventMask::BUTTON_PRESS
            | EventMask::BUTTON_RELEASE
            | EventMask::POINTER_MOTION
            | EventMask::ENTER_WINDOW;
        let attributes = CreateWindowAux::new().event_mask(pointer);
        let child = connection.generate_id()?;
        let side = i16::MAX as u16;
        connection.create_window(
            0,
            child,
            window,
            0,
            0,
            side,
            side,
            0,
            WindowClass::INPUT_ONLY,
            0,
            &attributes,
        )?;
        connection.map_window(child)?.check()?;
        Ok(Self {
            connection,
            keys_down: BTreeSet::new(),
        })
    }

    /// The events since the last call, in order.
    pub fn read(&mut self) -> Result<Vec<Event>, ReplyError> {
        let pointer_at = |x: i16, y: i16| Event::PointerAt(DVec2::new(x.into(), y.into()));
        let mut events = Vec::new();
        while let Some(event) = self.connection.poll_for_event()? {
            match event {
                XEvent::KeyPress(press) => {
                    let repeated = !self.keys_down.insert(press.detail);
                    if let Some(key) = self.key_of(&press)? {
                        events.push(Event::KeyDown {
                            id: press.detail.into(),
                            key,
                        });
                        events.push(Event::Typed { key, repeated });
                    }
                }
                XEvent::KeyRelease(release) => {
                    self.keys_down.remove(&release.detail);
                    events.push(Event::KeyUp {
                        id: release.detail.into(),
                    });
                }
                XEvent::ButtonPress(press) => {
                    events.push(pointer_at(press.event_x, press.event_y));
                    match press.detail {
                        1..=3 => events.push(Event::ButtonDown {
                            secondary: press.detail != 1,
                        }),
                        4 => events.push(Event::Wheel(1.0)),
                        5 => events.push(Event::Wheel(-1.0)),
                        _ => {}
                    }
                }
                XEvent::ButtonRelease(release) if release.detail <= 3 => {
                    events.push(Event::ButtonUp)
                }
                XEvent::MotionNotify(motion) => {
                    events.push(pointer_at(motion.event_x, motion.event_y))
                }
                XEvent::EnterNotify(entry) => events.push(pointer_at(entry.event_x, entry.event_y)),
                XEvent::FocusOut(_) => {
                    self.keys_down.clear();
                    events.push(Event::FocusLost);
                }
                XEvent::Expose(_) => events.push(Event::Exposed),
                _ => {}
            }
        }
        Ok(events)
    }

    /// The keymap is read at each press, since the user can change the layout at any time.
    fn key_of(&self, press: &KeyPressEvent) -> Result<Option<Key>, ReplyError> {
        if press.state.contains(KeyButMask::CONTROL) {
            return Ok(None);
        }
        // The first four keysyms are two layouts, each without and with Shift. Bits 13 and 14 give the active layout.
        let keysyms = self
            .connection
            .get_keyboard_mapping(press.detail, 1)?
            .reply()?
            .keysyms;
        let first_column = if u16::from(press.state) >> 13 & 3 == 1 {
            2
        } else {
            0
        };
        let keysym_at = |column: usize| {
            keysyms
                .get(first_column + column)
                .copied()
                .filter(|&keysym| keysym != 0)
        };
        let plain = keysym_at(0).or(keysyms.first().copied()).unwrap_or(0);
        let shifted = keysym_at(1).unwrap_or(plain);
        let is_num_locked =
            press.state.contains(KeyButMask::MOD2) && KEYPAD_DIGITS.contains(&shifted);
        let keysym = if press.state.contains(KeyButMask::SHIFT) || is_num_locked {
            shifted
        } else {
            plain
        };

        // The keysyms below 256 are Latin-1 characters.
        let typed = u8::try_from(keysym).ok().map(char::from);
        Ok(special_key(keysym)
            .or_else(|| layout::resolve(typed, us_position(press.detail)).map(Key::Char)))
    }
}

const KEYPAD_DIGITS: std::ops::RangeInclusive<u32> = 0xffb0..=0xffb9;

/// The keysym values are those of X11's `keysymdef.h`.
fn special_key(keysym: u32) -> Option<Key> {
    Some(match keysym {
        0xff1b => Key::Escape,
        0xff50 => Key::Home,
        0xff51 => Key::Left,
        0xff52 => Key::Up,
        0xff53 => Key::Right,
        0xff54 => Key::Down,
        0xff55 => Key::PageUp,
        0xff56 => Key::PageDown,
        // The keypad's keysyms are their ASCII codes plus 0xff80.
        0xffaa..=0xffb9 => Key::Char(char::from((keysym - 0xff80) as u8)),
        0xffbe..=0xffc9 => Key::Function((keysym - 0xffbd) as u8),
        0xffe1 | 0xffe2 => Key::Shift,
        _ => return None,
    })
}

fn us_position(keycode: u8) -> Option<char> {
    US_ROWS
        .iter()
        .find_map(|(first, row)| row.chars().nth(keycode.checked_sub(*first)?.into()))
}
