//! A TOML table that records which keys were looked up. Those are the valid keys, so no separate list of them is needed.

use super::spelling::Spelling;
use super::value::Value;
use crate::import::messages::Result;
use crate::import::suggestion::suggestion;
use crate::import::{ImportError, is_likely_typo};

pub(super) struct Table<'a> {
    /// The table as a whole.
    pub value: Value<'a>,
    /// In the order of the file.
    entries: Vec<Entry<'a>>,
    valid_keys: Vec<&'static str>,
    /// Its `type`, on which its other keys depend.
    type_name: Option<&'a str>,
}

struct Entry<'a> {
    /// Its `key` is as the file has it.
    value: Value<'a>,
    key_offset: usize,
    spelling: Spelling,
    is_read: bool,
}

impl<'a> Table<'a> {
    /// The value of `key`, under any of its accepted spellings. The value's `key` is always the documented spelling.
    pub fn get(&mut self, key: &'static str) -> Option<Value<'a>> {
        self.valid_keys.push(key);
        let entry = self
            .entries
            .iter_mut()
            .find(|entry| entry.spelling.means(key))?;
        entry.is_read = true;
        Some(Value { key, ..entry.value })
    }

    pub fn read<T>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(Value<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// Overwrites `target` if the key is present.
    pub fn set<T>(
        &mut self,
        key: &'static str,
        target: &mut T,
        read: impl FnOnce(Value<'a>) -> Result<T>,
    ) -> Result<()> {
        if let Some(value) = self.get(key) {
            *target = read(value)?;
        }
        Ok(())
    }

    /// Like [`set`](Self::set), for a number that is stored as `f32`.
    pub fn set_f32(
        &mut self,
        key: &'static str,
        target: &mut f32,
        read: fn(Value<'a>) -> Result<f64>,
    ) -> Result<()> {
        self.set(key, target, |value| read(value).map(|number| number as f32))
    }

    pub fn require(&mut self, key: &'static str) -> Result<Value<'a>> {
        self.get(key).ok_or_else(|| self.missing_key_error(&[key]))
    }

    /// The value of whichever of these keys is present. More than one is an error.
    pub fn one_of(&mut self, keys: &[&'static str]) -> Result<Option<Value<'a>>> {
        let mut given: Vec<_> = keys.iter().filter_map(|key| self.get(key)).collect();
        given.sort_by_key(|value| value.offset());
        match given[..] {
            [first, second, ..] => Err(second.error(format_args!(
                "give `{}` or `{}`, not both",
                first.key, second.key
            ))),
            _ => Ok(given.pop()),
        }
    }

    pub fn require_one_of(&mut self, keys: &[&'static str]) -> Result<Value<'a>> {
        self.one_of(keys)?
            .ok_or_else(|| self.missing_key_error(keys))
    }

    /// Reads the `type` key, which must be one of `choices`.
    pub fn read_type<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T> {
        let value = self.require("type")?;
        self.set_type_name(value.text()?);
        value.choice(choices)
    }

    /// Sets the type that error messages give for this table.
    pub fn set_type_name(&mut self, name: &'a str) {
        self.type_name = Some(name);
    }

    /// All values in the order of the file, for a table whose keys are the user's own names.
    pub fn values(&self) -> Vec<Value<'a>> {
        self.entries.iter().map(|entry| entry.value).collect()
    }

    /// Fails if the table has a key that was not read: an unknown key, or a second spelling of a valid one.
    pub fn check_all_keys_read(&self) -> Result<()> {
        let Some(unread) = self.entries.iter().find(|entry| !entry.is_read) else {
            return Ok(());
        };
        if let Some(key) = self
            .valid_keys
            .iter()
            .find(|key| unread.spelling.means(key))
            && let Some(first) = self.entries.iter().find(|entry| entry.spelling.means(key))
        {
            let message = format!(
                "`{}` and `{}` are the same key; give only one",
                first.value.key, unread.value.key
            );
            return Err(self.value.document.error(unread.key_offset, message));
        }
        Err(self.unknown_key_error(unread, &self.valid_keys))
    }

    fn unknown_key_error(&self, entry: &Entry, valid: &[&str]) -> ImportError {
        let key = entry.value.key;
        let advice = if matches!(key, "rotation" | "rotate") && valid.contains(&"euler") {
            "rotate it with `euler`, `heading_pitch_bank`, `quaternion`, `axis_angle` or `look_at`"
                .into()
        } else {
            suggestion(key, valid.iter().copied())
        };
        self.value.document.error(
            entry.key_offset,
            format_args!("`{key}` is not a key of {}; {advice}", self.title()),
        )
    }

    /// A missing key is often misspelt. In that case the error points at the misspelling.
    fn missing_key_error(&self, keys: &[&str]) -> ImportError {
        let is_typo = |entry: &&Entry| {
            !entry.is_read && keys.iter().any(|key| is_likely_typo(entry.value.key, key))
        };
        match self.entries.iter().find(is_typo) {
            Some(entry) => self.unknown_key_error(entry, keys),
            None => self.value.error(format_args!(
                "{} needs `{}`",
                self.title(),
                keys.join("` or `")
            )),
        }
    }

    fn title(&self) -> String {
        match (self.value.key, self.type_name) {
            ("", _) => "a scene file".into(),
            (key, None) => format!("this `{key}` table"),
            (key, Some(type_name)) => format!("this `{key}` table (\"{type_name}\")"),
        }
    }
}

impl<'a> Value<'a> {
    /// Opens a table without checking for unknown keys, to read some of its keys early.
    pub fn open(self) -> Result<Table<'a>> {
        let table = self
            .raw
            .get_ref()
            .as_table()
            .ok_or_else(|| self.expected("a table"))?;
        let entries = table.iter().map(|(key, raw)| Entry {
            value: Value {
                key: key.get_ref(),
                raw,
                ..self
            },
            key_offset: key.span().start,
            spelling: Spelling::new(key.get_ref()),
            is_read: false,
        });
        let mut entries: Vec<_> = entries.collect();
        entries.sort_by_key(|entry| entry.key_offset);
        Ok(Table {
            value: self,
            entries,
            valid_keys: Vec::with_capacity(32),
            type_name: None,
        })
    }

    /// Reads a table. Any key that `read` does not look up is an error.
    pub fn table<T>(self, read: impl FnOnce(&mut Table<'a>) -> Result<T>) -> Result<T> {
        let mut table = self.open()?;
        let result = read(&mut table)?;
        table.check_all_keys_read()?;
        Ok(result)
    }
}
