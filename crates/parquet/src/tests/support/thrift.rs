//! Writes Thrift's compact protocol, with no regard for what the fields mean.

use std::collections::BTreeMap;

/// A value's kind and its bytes.
#[derive(Clone)]
pub struct Value(u8, Vec<u8>);

#[derive(Clone, Default)]
pub struct Struct(BTreeMap<u8, Value>);

pub fn record() -> Struct {
    Struct::default()
}

impl Struct {
    pub fn with(mut self, id: u8, value: impl Into<Value>) -> Self {
        self.0.insert(id, value.into());
        self
    }

    /// These fields, and where it lacks one, that of `defaults`.
    pub fn or(&self, mut defaults: Self) -> Self {
        defaults.0.extend(self.0.clone());
        defaults
    }

    pub fn bytes(&self) -> Vec<u8> {
        let (mut bytes, mut last) = (Vec::new(), 0);
        for (id, Value(kind, value)) in &self.0 {
            // A field has a boolean in its kind.
            let (kind, value) = if *kind == BOOLEAN { (value[0], &[][..]) } else { (*kind, &value[..]) };
            bytes.push((id - std::mem::replace(&mut last, *id)) << 4 | kind);
            bytes.extend(value);
        }
        [bytes, vec![0]].concat()
    }
}

const BOOLEAN: u8 = 1;

/// A list that claims `len` elements, whatever it has.
pub fn list<T: Into<Value>>(len: u64, elements: impl IntoIterator<Item = T>) -> Value {
    let elements = Vec::from_iter(elements.into_iter().map(Into::into));
    let header = [vec![0xf0 | elements[0].0], varint(len)].concat();
    Value(9, header.into_iter().chain(elements.into_iter().flat_map(|element| element.1)).collect())
}

pub fn varint(value: u64) -> Vec<u8> {
    let len = value.max(1).ilog2() / 7 + 1;
    (0..len).map(|index| (value >> (7 * index)) as u8 & 0x7f | u8::from(index + 1 < len) << 7).collect()
}

impl From<bool> for Value {
    fn from(truth: bool) -> Self {
        Self(BOOLEAN, vec![if truth { 1 } else { 2 }])
    }
}

impl From<i32> for Value {
    fn from(int: i32) -> Self {
        Self(5, Self::from(i64::from(int)).1)
    }
}

impl From<i64> for Value {
    fn from(long: i64) -> Self {
        Self(6, varint(((long << 1) ^ (long >> 63)) as u64))
    }
}

impl From<&[u8]> for Value {
    fn from(bytes: &[u8]) -> Self {
        Self(8, [&varint(bytes.len() as u64), bytes].concat())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl From<Struct> for Value {
    fn from(fields: Struct) -> Self {
        Self(12, fields.bytes())
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(elements: Vec<T>) -> Self {
        list(elements.len() as u64, elements)
    }
}
