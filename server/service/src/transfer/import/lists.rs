//! Splits an export into its lists while it is read. Each list goes to a temporary file, an item a line, so that memory
//! holds one item at a time and the lists can be taken in any order.

use crate::error::{Error, Result};
use crate::json;
use crate::transfer::terms::{MAX_FILE_BYTES, temporary_file_failed};
use cuecard::{Problem, say, text::clip};
use serde::de::{self, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::{Value, value::RawValue};
use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::{cell::Cell, fmt};
use tempfile::SpooledTempFile;

/// A list that is smaller than this needs no file.
const IN_MEMORY: usize = 256 << 10;
const READ_BUFFER: usize = 64 << 10;
const MAX_UNKNOWN: usize = 100;

/// What is expected at a place in the file.
pub enum Shape {
    /// An object whose fields have shapes of their own.
    Object,
    List,
    /// A small value, which is kept whole.
    Value,
}

/// The parts of a file, each by its JSON pointer.
#[derive(Default)]
pub struct Lists {
    lists: BTreeMap<String, SpooledTempFile>,
    values: BTreeMap<String, Value>,
    /// The pointers of the first parts that were not expected, and were skipped.
    pub unknown: Vec<String>,
}

impl Lists {
    /// Reads the file into its parts. What was read before an error stays, so that the caller can tell whether the file
    /// was an export at all.
    pub fn split(&mut self, file: impl Read, shape_of: fn(&str) -> Option<Shape>) -> Result<()> {
        let (taken, failure) = (Cell::new(0), Cell::new(None));
        // PowerShell writes UTF-16 with a byte-order mark when a command's output is redirected.
        let text = encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        let metered = BufReader::with_capacity(READ_BUFFER, Metered { text, taken: &taken });
        let mut reader = serde_json::Deserializer::from_reader(metered);
        let whole = Place { lists: self, pointer: String::new(), shape_of, taken: &taken, failure: &failure };
        let outcome = de::Deserializer::deserialize_map(&mut reader, whole).and_then(|()| reader.end());
        outcome.map_err(|cause| failure.take().unwrap_or_else(|| damaged("", cause).into()))
    }

    pub fn value(&self, pointer: &str) -> &Value {
        self.values.get(pointer).unwrap_or(&Value::Null)
    }

    /// Whether there is such a list, and it is not empty.
    pub fn has(&self, pointer: &str) -> bool {
        self.lists.contains_key(pointer)
    }

    /// The items of a list, each with its own pointer. A list that is absent is empty.
    pub fn items(&mut self, pointer: String) -> Result<impl Iterator<Item = Result<(String, Value)>> + Send + use<'_>> {
        let mut file = self.lists.get_mut(&pointer);
        file.iter_mut().try_for_each(Seek::rewind).map_err(temporary_file_failed)?;
        let lines = file.map(|file| BufReader::with_capacity(READ_BUFFER, file).lines());
        Ok(lines.into_iter().flatten().enumerate().map(move |(index, line)| {
            let path = format!("{pointer}/{index}");
            let item = parse(&line.map_err(temporary_file_failed)?).map_err(|problem| problem.under(&path))?;
            Ok((path, item))
        }))
    }

    /// Moves one list out.
    pub fn take(&mut self, pointer: &str) -> Self {
        Self { lists: self.lists.remove_entry(pointer).into_iter().collect(), ..Self::default() }
    }

    pub fn append(&mut self, pointer: &str, items: &[Value]) -> Result<()> {
        let lines: String = items.iter().map(|item| json::text(item) + "\n").collect();
        let file = self.lists.entry(pointer.into()).or_insert_with(|| SpooledTempFile::new(IN_MEMORY));
        file.seek(SeekFrom::End(0)).and_then(|_| file.write_all(lines.as_bytes())).map_err(temporary_file_failed)
    }
}

/// Parses one item. The limits are looser than for a request, since an item can hold what several requests have
/// brought.
fn parse(text: &str) -> Result<Value, Problem> {
    json::check_stored_weight(text.as_bytes())?;
    serde_json::from_str(text).map_err(|cause| damaged("", cause))
}

pub fn damaged(path: &str, cause: impl fmt::Display) -> Problem {
    let cause = clip(&cause.to_string(), 300);
    Problem::new(path, "broken_file", say!("this export is damaged: {cause}", "导出文件已损坏：{cause}"))
}

/// Fails once more than [`MAX_FILE_BYTES`] have been read since `taken` was last set to zero.
struct Metered<'a, R> {
    text: R,
    taken: &'a Cell<u64>,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.taken.get() > MAX_FILE_BYTES {
            return Err(io::Error::other(format!("one item is over the limit of {} MiB", MAX_FILE_BYTES >> 20)));
        }
        self.text.read(buffer).inspect(|count| self.taken.set(self.taken.get() + *count as u64))
    }
}

/// Reads the object or the list at one place in the file.
struct Place<'a> {
    lists: &'a mut Lists,
    pointer: String,
    shape_of: fn(&str) -> Option<Shape>,
    taken: &'a Cell<u64>,
    /// Carries an error of our own out through the parser.
    failure: &'a Cell<Option<Error>>,
}

impl Place<'_> {
    fn fail<E: de::Error>(&self, error: Error) -> E {
        self.failure.set(Some(error));
        E::custom("")
    }
}

impl<'de> DeserializeSeed<'de> for Place<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, reader: D) -> Result<(), D::Error> {
        reader.deserialize_option(self)
    }
}

impl<'de> Visitor<'de> for Place<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.shape_of)(&self.pointer) {
            Some(Shape::List) => write!(f, "a list for {}", self.pointer),
            _ => f.write_str("an object"),
        }
    }

    fn visit_none<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_some<D: de::Deserializer<'de>>(self, reader: D) -> Result<(), D::Error> {
        match (self.shape_of)(&self.pointer) {
            Some(Shape::List) => reader.deserialize_seq(self),
            _ => reader.deserialize_map(self),
        }
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(key) = fields.next_key::<String>()? {
            let pointer = format!("{}/{}", self.pointer, clip(&key, 60));
            match (self.shape_of)(&pointer) {
                Some(Shape::Object | Shape::List) => {
                    fields.next_value_seed(Place { lists: &mut *self.lists, pointer, ..self })?;
                }
                Some(Shape::Value) => {
                    let text = fields.next_value::<Box<RawValue>>()?;
                    let value = json::parse(text.get().as_bytes());
                    let value = value.map_err(|problem| self.fail(problem.under(&pointer).into()))?;
                    self.lists.values.insert(pointer, value);
                }
                None => {
                    fields.next_value::<IgnoredAny>()?;
                    self.lists.unknown.push(pointer);
                    self.lists.unknown.truncate(MAX_UNKNOWN);
                }
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        if self.lists.lists.contains_key(&self.pointer) {
            return Err(de::Error::custom(format!("{} is given twice", self.pointer)));
        }
        let (mut file, mut is_empty) = (io::BufWriter::new(SpooledTempFile::new(IN_MEMORY)), true);
        while let Some(item) = items.next_element::<Box<RawValue>>()? {
            self.taken.set(0);
            is_empty = false;
            // A line break cannot stand inside a JSON string, so every one is only white space.
            let written = item.get().split('\n').chain(["\n"]).try_for_each(|part| file.write_all(part.as_bytes()));
            written.map_err(|cause| self.fail(temporary_file_failed(cause)))?;
        }
        let file = file.into_inner().map_err(|cause| self.fail(temporary_file_failed(cause.into_error())))?;
        self.lists.lists.extend((!is_empty).then_some((self.pointer, file)));
        Ok(())
    }
}
