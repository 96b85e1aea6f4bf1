//! A table that remembers which keys it was asked for. Those are the valid ones, so no list of them is kept apart.

use super::suggestion::{likeness, suggestion};
use super::value::Value;
use crate::import::ImportError;
use crate::import::messages::Result;
use toml::de::DeTable;

pub(super) struct Table<'a> {
    /// The table as a whole.
    pub value: Value<'a>,
    entries: &'a DeTable<'a>,
    asked: Vec<&'static str>,
    /// Its `type`, on which its other keys depend.
    variety: Option<&'a str>,
}

impl<'a> Table<'a> {
    fn new(value: Value<'a>, entries: &'a DeTable<'a>) -> Self {
        Self {
            value,
            entries,
            asked: Vec::with_capacity(32),
            variety: None,
        }
    }

    pub fn get(&mut self, key: &'static str) -> Option<Value<'a>> {
        self.asked.push(key);
        self.entries.get(key).map(|raw| Value {
            key,
            raw,
            ..self.value
        })
    }

    pub fn read<T>(
        &mut self,
        key: &'static str,
        read: impl FnOnce(Value<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    /// Replaces a default, if the key is there.
    pub fn set<T>(
        &mut self,
        key: &'static str,
        slot: &mut T,
        read: impl FnOnce(Value<'a>) -> Result<T>,
    ) -> Result<()> {
        self.read(key, read)?
            .into_iter()
            .for_each(|thing| *slot = thing);
        Ok(())
    }

    /// Like [`set`](Self::set), for a number that is kept as `f32`.
    pub fn set_f32(
        &mut self,
        key: &'static str,
        slot: &mut f32,
        read: fn(Value<'a>) -> Result<f64>,
    ) -> Result<()> {
        self.set(key, slot, |value| read(value).map(|number| number as f32))
    }

    pub fn need(&mut self, key: &'static str) -> Result<Value<'a>> {
        self.get(key).ok_or_else(|| self.missing(&[key]))
    }

    /// The one of these keys that is there, if any.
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

    pub fn need_one_of(&mut self, keys: &[&'static str]) -> Result<Value<'a>> {
        self.one_of(keys)?.ok_or_else(|| self.missing(keys))
    }

    /// The `type`, which must be one of these.
    pub fn variety<T: Copy>(&mut self, choices: &[(&str, T)]) -> Result<T> {
        let value = self.need("type")?;
        self.describe_as(value.text()?);
        value.choice(choices)
    }

    /// Has messages call it "this `variety` table".
    pub fn describe_as(&mut self, variety: &'a str) {
        self.variety = Some(variety);
    }

    /// All entries in the order of the file, for a table whose keys are the user's own names.
    pub fn entries(&self) -> Vec<Value<'a>> {
        let values = self.entries.iter().map(|(key, raw)| Value {
            key: key.get_ref(),
            raw,
            ..self.value
        });
        let mut values: Vec<_> = values.collect();
        values.sort_by_key(|value| value.offset());
        values
    }

    pub fn refuse_other_keys(&self) -> Result<()> {
        match self.other_keys().min() {
            Some((offset, key)) => Err(self.unknown(offset, key, &self.asked)),
            None => Ok(()),
        }
    }

    fn other_keys(&self) -> impl Iterator<Item = (usize, &'a str)> {
        let keys = self
            .entries
            .keys()
            .map(|key| (key.span().start, key.get_ref().as_ref()));
        keys.filter(|(_, key)| !self.asked.contains(key))
    }

    fn unknown(&self, offset: usize, key: &str, valid: &[&str]) -> ImportError {
        let advice = if matches!(key, "rotation" | "rotate" | "target") && valid.contains(&"euler")
        {
            "turn it with `euler`, `heading_pitch_bank`, `quaternion` or `look_at`".into()
        } else {
            suggestion(key, valid.iter().copied())
        };
        self.value.document.error(
            offset,
            format_args!("`{key}` is not a key of {}; {advice}", self.title()),
        )
    }

    /// A key that is missing has often been misspelt, and then that is the place to point at.
    fn missing(&self, keys: &[&str]) -> ImportError {
        let is_slip =
            |&(_, other): &(usize, &str)| keys.iter().any(|key| likeness(other, key) > 0.7);
        match self.other_keys().filter(is_slip).min() {
            Some((offset, slip)) => self.unknown(offset, slip, keys),
            None => self.value.error(format_args!(
                "{} needs `{}`",
                self.title(),
                keys.join("` or `")
            )),
        }
    }

    fn title(&self) -> String {
        match (self.value.key, self.variety) {
            ("", _) => "a scene file".into(),
            (key, None) => format!("this `{key}` table"),
            (key, Some(variety)) => format!("this `{key}` table (\"{variety}\")"),
        }
    }
}

impl<'a> Value<'a> {
    /// The table, unchecked: for a first look at some of its keys.
    pub fn open(self) -> Result<Table<'a>> {
        let entries = self
            .raw
            .get_ref()
            .as_table()
            .ok_or_else(|| self.expected("a table"))?;
        Ok(Table::new(self, entries))
    }

    /// Reads a table. Any key that `read` does not ask for is an error.
    pub fn table<T>(self, read: impl FnOnce(&mut Table<'a>) -> Result<T>) -> Result<T> {
        let mut table = self.open()?;
        let thing = read(&mut table)?;
        table.refuse_other_keys()?;
        Ok(thing)
    }
}
