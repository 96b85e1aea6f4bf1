//! Turns the window's events into clicks, drags, key presses and held keys.

use crate::math::DVec2;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

/// A button press that moves fewer pixels than this is a click, not a drag.
const DRAG_THRESHOLD: f64 = 3.0;
const DOUBLE_CLICK_TIME: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    /// A lower-case ASCII character, as `layout` resolves it.
    Char(char),
    /// F1 is `Function(1)`.
    Function(u8),
    Left,
    Right,
    Up,
    Down,
    PageUp,
    PageDown,
    Home,
    Escape,
    Shift,
}

/// What an event source reports. A key's `id` is the same when it goes down and up, even if the layout changes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Event {
    KeyDown {
        id: u32,
        key: Key,
    },
    KeyUp {
        id: u32,
    },
    /// A key press as a command. It is `repeated` if it is the auto-repeat of a held key.
    Typed {
        key: Key,
        repeated: bool,
    },
    /// The middle and right buttons are `secondary`.
    ButtonDown {
        secondary: bool,
    },
    ButtonUp,
    PointerAt(DVec2),
    /// Notches away from the user.
    Wheel(f64),
    FocusLost,
    /// The window may have been uncovered.
    Exposed,
}

/// A command, as opposed to continuous camera input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Key {
        key: Key,
        repeated: bool,
    },
    Click(DVec2),
    /// The second click of a double click.
    DoubleClick(DVec2),
}

/// What the user did since the last poll.
#[derive(Clone, Debug, Default)]
pub struct Input {
    /// In the order that they happened.
    pub actions: Vec<Action>,
    /// An entry for each time that a key went down, even if it is up again.
    pub pressed: Vec<Key>,
    /// The keys that are down now.
    pub held: Vec<Key>,
    pub pointer: DVec2,
    /// Pixels dragged to the right and down, with the left button.
    pub drag: DVec2,
    /// The same with the right or middle button, or with Shift.
    pub pan: DVec2,
    /// Notches away from the user.
    pub wheel: f64,
    /// Whether there was any event, including those that only suggest that the window was uncovered.
    pub had_events: bool,
}

struct ButtonPress {
    position: DVec2,
    secondary: bool,
    is_drag: bool,
}

#[derive(Default)]
pub struct InputTracker {
    input: Input,
    held: BTreeMap<u32, Key>,
    press: Option<ButtonPress>,
    last_click: Option<(Instant, DVec2)>,
}

impl InputTracker {
    pub fn record(&mut self, event: Event) {
        self.input.had_events = true;
        match event {
            Event::KeyDown { id, key } => {
                if self.held.insert(id, key).is_none() {
                    self.input.pressed.push(key);
                }
            }
            Event::KeyUp { id } => {
                self.held.remove(&id);
            }
            Event::Typed { key, repeated } => {
                self.input.actions.push(Action::Key { key, repeated })
            }
            Event::ButtonDown { secondary } => {
                self.press = Some(ButtonPress {
                    position: self.input.pointer,
                    secondary,
                    is_drag: false,
                });
            }
            Event::ButtonUp => self.release_button(),
            Event::PointerAt(position) => self.move_pointer(position),
            Event::Wheel(notches) => self.input.wheel += notches,
            // The release of a key such as the Alt of Alt+Tab goes to another window.
            Event::FocusLost => self.held.clear(),
            Event::Exposed => {}
        }
    }

    fn move_pointer(&mut self, position: DVec2) {
        let previous = std::mem::replace(&mut self.input.pointer, position);
        let Some(press) = &mut self.press else {
            return;
        };
        let offset = position
            - if press.is_drag {
                previous
            } else {
                press.position
            };
        press.is_drag |= offset.length() >= DRAG_THRESHOLD;
        if !press.is_drag {
            return;
        }
        if press.secondary || self.held.values().any(|&key| key == Key::Shift) {
            self.input.pan += offset;
        } else {
            self.input.drag += offset;
        }
    }

    fn release_button(&mut self) {
        let Some(ButtonPress {
            position,
            secondary: false,
            is_drag: false,
        }) = self.press.take()
        else {
            return;
        };
        let is_double = self.last_click.take().is_some_and(|(time, previous)| {
            time.elapsed() < DOUBLE_CLICK_TIME && previous.distance(position) < 2.0 * DRAG_THRESHOLD
        });
        if is_double {
            self.input.actions.push(Action::DoubleClick(position));
        } else {
            self.input.actions.push(Action::Click(position));
            self.last_click = Some((Instant::now(), position));
        }
    }

    /// The input since the last call.
    pub fn take(&mut self) -> Input {
        let mut input = std::mem::take(&mut self.input);
        self.input.pointer = input.pointer;
        input.held = self.held.values().copied().collect();
        input
    }
}
