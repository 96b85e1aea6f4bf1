//! Keeps `Arc`s shared. Put `#[serde(with = "kawara::serialise::shared")]` on a field of type `Arc<T>` or
//! `Option<Arc<T>>`.
//!
//! The first use of a value stores it, and each later use stores its index. Serde passes no context to a field, so
//! the table of values is thread-local. It exists during [`to_bytes`](super::to_bytes) and
//! [`from_bytes`](super::from_bytes); with any other serialiser, each use stores a copy.

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::any::Any;
use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Default)]
struct Table {
    /// While serialising, these keep each address from being reused.
    values: Vec<Box<dyn Any>>,
    index_by_address: HashMap<usize, usize>,
}

thread_local! {
    static TABLE: RefCell<Option<Table>> = const { RefCell::new(None) };
}

/// Runs `work` with an empty table. Calls may nest, because a thread that waits in rayon runs other jobs.
pub(super) fn with_table<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(Option<Table>);
    impl Drop for Restore {
        fn drop(&mut self) {
            TABLE.set(self.0.take());
        }
    }
    let _outer = Restore(TABLE.replace(Some(Table::default())));
    work()
}

#[derive(Serialize, Deserialize)]
enum Use<T> {
    First(T),
    Later(usize),
}

/// Stores `contents` if this is the first use of `address`, which `owner` keeps allocated.
pub(crate) fn serialize_once<S: Serializer>(
    address: usize,
    owner: &(impl Clone + 'static),
    contents: impl Serialize,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let index = TABLE.with_borrow(|table| table.as_ref()?.index_by_address.get(&address).copied());
    if let Some(index) = index {
        return Use::<()>::Later(index).serialize(serializer);
    }
    let result = Use::First(contents).serialize(serializer);
    TABLE.with_borrow_mut(|table| {
        if let Some(table) = table {
            table.index_by_address.insert(address, table.values.len());
            table.values.push(Box::new(owner.clone()));
        }
    });
    result
}

/// Reads what [`serialize_once`] stored. `convert` returns `None` for invalid contents.
pub(crate) fn deserialize_once<
    'de,
    D: Deserializer<'de>,
    C: Deserialize<'de>,
    T: Clone + 'static,
>(
    deserializer: D,
    convert: impl FnOnce(C) -> Option<T>,
) -> Result<T, D::Error> {
    let value = match Use::deserialize(deserializer)? {
        Use::First(contents) => convert(contents).inspect(|value| {
            TABLE.with_borrow_mut(|table| {
                if let Some(table) = table {
                    table.values.push(Box::new(value.clone()));
                }
            });
        }),
        Use::Later(index) => {
            TABLE.with_borrow(|table| table.as_ref()?.values.get(index)?.downcast_ref().cloned())
        }
    };
    value.ok_or_else(|| D::Error::custom("a shared value is not valid"))
}

/// The types of field that this module handles.
#[allow(
    missing_docs,
    clippy::missing_errors_doc,
    reason = "only serde's derived code calls these"
)]
pub trait Shared: Sized {
    fn serialize_shared<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error>;
    fn deserialize_shared<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error>;
}

impl<T: Serialize + ?Sized + 'static> Shared for Arc<T>
where
    Box<T>: DeserializeOwned,
{
    fn serialize_shared<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_once(Arc::as_ptr(self).addr(), self, &**self, serializer)
    }

    fn deserialize_shared<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserialize_once(deserializer, |value: Box<T>| Some(value.into()))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(bound = "T: Shared")]
struct Inner<T>(#[serde(with = "self")] T);

impl<T: Shared + Clone> Shared for Option<T> {
    fn serialize_shared<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.clone().map(Inner).serialize(serializer)
    }

    fn deserialize_shared<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Option::deserialize(deserializer)?.map(|Inner(value)| value))
    }
}

/// Serialises a field.
///
/// # Errors
/// If `serializer` fails.
pub fn serialize<S: Serializer>(field: &impl Shared, serializer: S) -> Result<S::Ok, S::Error> {
    field.serialize_shared(serializer)
}

/// Deserialises a field.
///
/// # Errors
/// If the input is not valid.
pub fn deserialize<'de, T: Shared, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    T::deserialize_shared(deserializer)
}
