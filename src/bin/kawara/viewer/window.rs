//! The window: input out, pixels in. Nothing else knows minifb, but for the names of keys.

use kawara::math::DVec2;
pub use minifb::Key;
use minifb::{InputCallback, MouseButton, MouseMode, ScaleMode, UseGPU, WindowOptions};
use raw_window_handle::{HasWindowHandle, RawWindowHandle};
use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

/// A press that strays by fewer pixels than this is a click, not a drag.
const CLICK_SLACK: f64 = 3.0;
const DOUBLE_CLICK: Duration = Duration::from_millis(400);

/// Why there can be no window.
#[derive(Debug, thiserror::Error)]
#[error("cannot open a window: {0}")]
pub struct NoWindow(String);

impl From<minifb::Error> for NoWindow {
    /// minifb tries Wayland first and tells only why X11 then failed, in text that may hold a debug dump.
    fn from(error: minifb::Error) -> Self {
        let minifb::Error::WindowCreate(cause) = error else {
            return Self(error.to_string());
        };
        Self(match cause.split(':').next() {
            Some("failed to load Xlib") => {
                "Wayland is not available, and libX11 is missing or broken".into()
            }
            Some("failed to load XCursor") => {
                "Wayland is not available, and libXcursor is missing or broken".into()
            }
            Some("XOpenDisplay failed") => "no X11 or Wayland display can be reached".into(),
            _ => cause,
        })
    }
}

/// A key as a command: by the character that it types, which suits every layout, or else by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stroke {
    Typed(char),
    Named(Key),
}

/// A drag since the last poll.
#[derive(Clone, Copy, Debug)]
pub struct Drag {
    /// Pixels to the right and down.
    pub by: DVec2,
    /// Whether it is with the right or middle button.
    pub secondary: bool,
}

/// What the user did since the last poll.
#[derive(Clone, Debug, Default)]
pub struct Input {
    /// Each with whether it is only a held key repeating.
    pub strokes: Vec<(Stroke, bool)>,
    /// The keys that are down, or were at any time.
    pub held: Vec<Key>,
    pub pointer: DVec2,
    pub drag: Option<Drag>,
    /// 1 for a click, 2 for the second of a double click.
    pub clicks: u8,
    /// Notches away from the user.
    pub wheel: f64,
}

#[derive(Clone, Copy)]
struct Press {
    at: DVec2,
    secondary: bool,
    dragged: bool,
}

pub struct Window {
    window: minifb::Window,
    keyboard: Rc<RefCell<Keyboard>>,
    input: Input,
    press: Option<Press>,
    last_click: Option<(Instant, DVec2)>,
    /// Whether the pointer moved or the focus changed, which is all there is to hint that the window was uncovered.
    pub stirred: bool,
    focused: bool,
    /// What minifb reports for one notch of the wheel, away from the user. It passes on each system's own unit.
    notch: f64,
}

impl Window {
    pub fn open(title: &str, [width, height]: [u32; 2]) -> Result<Self, NoWindow> {
        // Frames come at the window's size. On X11 and Wayland minifb stretches pixel by pixel even so, which takes
        // twice as long as copying.
        let scale_mode = if cfg!(any(windows, target_os = "macos")) {
            ScaleMode::Stretch
        } else {
            ScaleMode::UpperLeft
        };
        let options = WindowOptions {
            resize: true,
            scale_mode,
            use_gpu: UseGPU::Disabled,
            ..WindowOptions::default()
        };
        let mut window = minifb::Window::new(title, width as usize, height as usize, options)?;
        // The viewer does its own waiting, so that a finished frame can end the wait.
        window.set_target_fps(0);
        let keyboard = Rc::<RefCell<Keyboard>>::default();
        window.set_input_callback(Box::new(KeyListener(keyboard.clone())));
        let notch = match window.window_handle().map(|handle| handle.as_raw()) {
            Ok(RawWindowHandle::Win32(_)) => 12.0,
            Ok(RawWindowHandle::Wayland(_)) => -12.0,
            _ => 1.0,
        };
        let input = Input::default();
        Ok(Self {
            window,
            keyboard,
            input,
            press: None,
            last_click: None,
            stirred: false,
            focused: false,
            notch,
        })
    }

    pub fn is_open(&self) -> bool {
        self.window.is_open()
    }

    pub fn size(&self) -> [u32; 2] {
        let (width, height) = self.window.get_size();
        [width, height].map(|side| side.clamp(1, kawara::Settings::MAX_SIDE as usize) as u32)
    }

    /// Shows rows of `0x00RRGGBB` pixels. The window may have another size by now.
    pub fn present(
        &mut self,
        pixels: &[u32],
        [width, height]: [u32; 2],
    ) -> Result<(), minifb::Error> {
        let shown = self
            .window
            .update_with_buffer(pixels, width as usize, height as usize);
        self.gather();
        shown
    }

    /// minifb advises against calling `update` as well as `update_with_buffer`, since each reads the events and forgets
    /// what the other read. [`gather`](Self::gather) keeps them all, so a still picture need not be sent at every poll.
    pub fn poll(&mut self) -> Input {
        self.window.update();
        self.gather();
        let mut keyboard = self.keyboard.borrow_mut();
        let held = [std::mem::take(&mut keyboard.pressed), keyboard.down.clone()].concat();
        let fresh = Input {
            pointer: self.input.pointer,
            ..Input::default()
        };
        Input {
            strokes: std::mem::take(&mut keyboard.strokes),
            held,
            ..std::mem::replace(&mut self.input, fresh)
        }
    }

    /// minifb keeps only the latest state of the mouse, so this runs after every call that reads events.
    fn gather(&mut self) {
        let before = self.input.pointer;
        let pointer = self
            .window
            .get_mouse_pos(MouseMode::Pass)
            .map_or(before, |(x, y)| DVec2::new(x.into(), y.into()));
        self.input.pointer = pointer;
        self.input.wheel += self
            .window
            .get_scroll_wheel()
            .map_or(0.0, |(_, amount)| f64::from(amount) / self.notch);

        let focused = self.window.is_active();
        if self.focused && !focused {
            // The release of a key such as the Alt of Alt+Tab goes to another window.
            self.keyboard.borrow_mut().down.clear();
        }
        self.stirred |= focused != self.focused
            || pointer != before && self.window.get_mouse_pos(MouseMode::Discard).is_some();
        self.focused = focused;

        let [left, middle, right] = [MouseButton::Left, MouseButton::Middle, MouseButton::Right]
            .map(|button| self.window.get_mouse_down(button));
        if let Some(press) = &mut self.press {
            let by = pointer - if press.dragged { before } else { press.at };
            press.dragged |= by.length() >= CLICK_SLACK;
            if press.dragged && by != DVec2::ZERO {
                self.input
                    .drag
                    .get_or_insert(Drag {
                        by: DVec2::ZERO,
                        secondary: press.secondary,
                    })
                    .by += by;
            }
        }
        if left || middle || right {
            self.press.get_or_insert(Press {
                at: pointer,
                secondary: !left,
                dragged: false,
            });
        } else if self
            .press
            .take()
            .is_some_and(|press| !press.dragged && !press.secondary)
        {
            let near = |(when, at): (Instant, DVec2)| {
                when.elapsed() < DOUBLE_CLICK && at.distance(pointer) < 2.0 * CLICK_SLACK
            };
            let double = self.last_click.is_some_and(near);
            self.last_click = (!double).then(|| (Instant::now(), pointer));
            self.input.clicks = 1 + u8::from(double);
        }
    }
}

/// Keys as events, so that one that goes down and up between two polls still counts.
#[derive(Default)]
struct Keyboard {
    strokes: Vec<(Stroke, bool)>,
    pressed: Vec<Key>,
    down: Vec<Key>,
    repeating: bool,
}

struct KeyListener(Rc<RefCell<Keyboard>>);

impl InputCallback for KeyListener {
    fn add_char(&mut self, code: u32) {
        let keyboard = &mut *self.0.borrow_mut();
        let typed =
            char::from_u32(code).map(|character| Stroke::Typed(character.to_ascii_lowercase()));
        keyboard
            .strokes
            .extend(typed.map(|stroke| (stroke, keyboard.repeating)));
    }

    fn set_key_state(&mut self, key: Key, down: bool) {
        let keyboard = &mut *self.0.borrow_mut();
        keyboard.repeating = down && keyboard.down.contains(&key);
        keyboard.down.retain(|&other| other != key);
        if down {
            keyboard
                .strokes
                .push((Stroke::Named(key), keyboard.repeating));
            keyboard.pressed.push(key);
            keyboard.down.push(key);
        }
    }
}
