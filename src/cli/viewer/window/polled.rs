//! Input events on Wayland, Windows and macOS, from minifb's keyboard callback and its mouse state.

use super::input::{Event, Key};
use super::layout;
use crate::math::DVec2;
use minifb::{InputCallback, MouseButton, MouseMode};
use std::collections::BTreeSet;
use std::sync::mpsc::{self, Receiver, Sender};

pub struct PolledEvents {
    key_events: Receiver<Event>,
    units_per_notch: f64,
    pointer: DVec2,
    is_button_down: bool,
    is_focused: bool,
}

impl PolledEvents {
    pub fn new(window: &mut minifb::Window, units_per_notch: f64) -> Self {
        let (sender, key_events) = mpsc::channel();
        window.set_input_callback(Box::new(KeyListener::new(sender)));
        Self {
            key_events,
            units_per_notch,
            pointer: DVec2::ZERO,
            is_button_down: false,
            is_focused: false,
        }
    }

    /// The key events of minifb's last update, and the changes in its mouse state.
    pub fn read(&mut self, window: &mut minifb::Window) -> Vec<Event> {
        let mut events: Vec<_> = self.key_events.try_iter().collect();
        let mode = if self.is_button_down {
            MouseMode::Pass
        } else {
            MouseMode::Discard
        };
        if let Some((x, y)) = window.get_mouse_pos(mode)
            && self.pointer != DVec2::new(x.into(), y.into())
        {
            self.pointer = DVec2::new(x.into(), y.into());
            events.push(Event::PointerAt(self.pointer));
        }
        if let Some((_, units)) = window.get_scroll_wheel() {
            events.push(Event::Wheel(f64::from(units) / self.units_per_notch));
        }

        let [left, middle, right] = [MouseButton::Left, MouseButton::Middle, MouseButton::Right]
            .map(|button| window.get_mouse_down(button));
        if self.is_button_down != (left || middle || right) {
            self.is_button_down = !self.is_button_down;
            events.push(if self.is_button_down {
                Event::ButtonDown { secondary: !left }
            } else {
                Event::ButtonUp
            });
        }
        if self.is_focused != window.is_active() {
            self.is_focused = !self.is_focused;
            events.push(if self.is_focused {
                Event::Exposed
            } else {
                Event::FocusLost
            });
        }
        events
    }
}

/// minifb reports a key, and the character that it types, in separate calls.
struct KeyListener {
    events: Sender<Event>,
    keys_down: BTreeSet<u32>,
    /// The US position of the key that went down last, and whether that was an auto-repeat.
    last_press: (Option<char>, bool),
}

impl KeyListener {
    fn new(events: Sender<Event>) -> Self {
        Self {
            events,
            keys_down: BTreeSet::new(),
            last_press: (None, false),
        }
    }

    fn send(&self, event: Event) {
        self.events.send(event).ok();
    }
}

impl InputCallback for KeyListener {
    fn add_char(&mut self, code: u32) {
        let (position, repeated) = std::mem::take(&mut self.last_press);
        let Some(typed) = char::from_u32(code).filter(|character| !character.is_control()) else {
            return;
        };
        let position = layout::us_position_of_cyrillic(typed).or(position);
        let Some(character) = layout::resolve(Some(typed), position) else {
            return;
        };
        let key = Key::Char(character);
        self.send(Event::Typed { key, repeated });
        // The zoom keys are in other positions on other layouts, so each character counts as a short press.
        if matches!(character, '+' | '-') {
            self.send(Event::KeyDown { id: u32::MAX, key });
            self.send(Event::KeyUp { id: u32::MAX });
        }
    }

    fn set_key_state(&mut self, minifb_key: minifb::Key, is_down: bool) {
        let id = minifb_key as u32;
        self.last_press = (None, false);
        if !is_down {
            self.keys_down.remove(&id);
            return self.send(Event::KeyUp { id });
        }
        let repeated = !self.keys_down.insert(id);
        let Some(key) = key_of(minifb_key) else {
            self.last_press = (None, repeated);
            return;
        };
        self.send(Event::KeyDown { id, key });
        match key {
            Key::Char(position) => self.last_press = (Some(position), repeated),
            _ => self.send(Event::Typed { key, repeated }),
        }
    }
}

fn key_of(key: minifb::Key) -> Option<Key> {
    use minifb::Key as M;
    // The digits, the letters and the function keys each have consecutive values.
    let offset_in = |first: M, last: M| {
        (first..=last)
            .contains(&key)
            .then(|| key as u8 - first as u8)
    };
    if let Some(digit) = offset_in(M::Key0, M::Key9) {
        return Some(Key::Char((b'0' + digit).into()));
    }
    if let Some(letter) = offset_in(M::A, M::Z) {
        return Some(Key::Char((b'a' + letter).into()));
    }
    if let Some(number) = offset_in(M::F1, M::F12) {
        return Some(Key::Function(number + 1));
    }
    Some(match key {
        M::Comma => Key::Char(','),
        M::Period => Key::Char('.'),
        M::Minus | M::NumPadMinus => Key::Char('-'),
        M::Equal | M::NumPadPlus => Key::Char('+'),
        M::Left => Key::Left,
        M::Right => Key::Right,
        M::Up => Key::Up,
        M::Down => Key::Down,
        M::PageUp => Key::PageUp,
        M::PageDown => Key::PageDown,
        M::Home => Key::Home,
        M::Escape => Key::Escape,
        M::LeftShift | M::RightShift => Key::Shift,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_non_latin_character_takes_the_position_of_its_key() {
        let (sender, events) = mpsc::channel();
        let mut listener = KeyListener::new(sender);
        for _ in 0..2 {
            listener.set_key_state(minifb::Key::H, true);
            listener.add_char('η'.into());
        }
        listener.set_key_state(minifb::Key::F10, true);
        let typed = events.try_iter().filter_map(|event| match event {
            Event::Typed { key, repeated } => Some((key, repeated)),
            _ => None,
        });
        let expected = [
            (Key::Char('h'), false),
            (Key::Char('h'), true),
            (Key::Function(10), false),
        ];
        assert_eq!(typed.collect::<Vec<_>>(), expected);
    }
}
