//! `LIKE` and `ILIKE` patterns.

use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use arrow::array::{Array, BooleanArray, BooleanBufferBuilder, StringArray};
use arrow::buffer::BooleanBuffer;
use memchr::memmem;
use regex::{Regex, RegexBuilder};

use crate::set::Cut;
use crate::{Scalar, ValueSet};

/// Keeps the compiled form of any pattern far below the regex engine's own limit.
const MAX_PATTERN_CHARS: usize = 10_000;

#[derive(Debug)]
pub struct Pattern {
    pieces: Vec<Piece>,
    pub(crate) ignore_case: bool,
    /// For the patterns that searching for their text can't settle.
    regex: OnceLock<Regex>,
}

#[derive(Debug, PartialEq, Eq, Hash)]
enum Piece {
    Text(String),
    /// `_`
    AnyChar,
    /// `%`
    AnyText,
}

impl Pattern {
    /// The error is a sentence for the user.
    pub(crate) fn new(pattern: &str, escape: Option<char>, ignore_case: bool) -> Result<Self, String> {
        if pattern.chars().count() > MAX_PATTERN_CHARS {
            return Err(format!("the pattern has more than {MAX_PATTERN_CHARS} characters"));
        }
        let mut pieces = Vec::new();
        let mut chars = pattern.chars();
        while let Some(next) = chars.next() {
            let literal = match next {
                _ if Some(next) == escape => chars.next().ok_or("the pattern ends in its escape character")?,
                '%' if pieces.last() == Some(&Piece::AnyText) => continue,
                '%' | '_' => {
                    pieces.push(if next == '%' { Piece::AnyText } else { Piece::AnyChar });
                    continue;
                }
                other => other,
            };
            match pieces.last_mut() {
                Some(Piece::Text(text)) => text.push(literal),
                _ => pieces.push(Piece::Text(literal.into())),
            }
        }
        Ok(Self { pieces, ignore_case, regex: OnceLock::new() })
    }

    /// The strings that match, if they form a point or a range.
    pub(crate) fn as_set(&self) -> Option<ValueSet> {
        let before = |text: &str| Cut { value: Scalar::from(text), above: false };
        match &self.pieces[..] {
            [] => Some(ValueSet::points([Scalar::from("")])),
            [Piece::AnyText] => Some(ValueSet::ordinary()),
            _ if self.ignore_case => None,
            [Piece::Text(text)] => Some(ValueSet::points([Scalar::from(&**text)])),
            [Piece::Text(prefix), Piece::AnyText] => {
                let mut set = ValueSet::above(before(prefix));
                set.cuts.extend(after_prefix(prefix).as_deref().map(before));
                Some(set)
            }
            _ => None,
        }
    }

    /// The pattern as text, and whether that needs `ESCAPE '\'`.
    pub(crate) fn spelling(&self) -> (String, bool) {
        let escapes = self.texts().any(|text| text.contains(['%', '_']));
        let spell = |piece: &Piece| match piece {
            Piece::Text(text) if escapes => text.replace('\\', r"\\").replace('%', r"\%").replace('_', r"\_"),
            Piece::Text(text) => text.clone(),
            Piece::AnyChar => "_".into(),
            Piece::AnyText => "%".into(),
        };
        (self.pieces.iter().map(spell).collect(), escapes)
    }

    pub(super) fn test(&self, strings: &StringArray) -> BooleanArray {
        let regex = self.regex.get_or_init(|| self.compile());
        let is_match = |row| regex.is_match(strings.value(row));
        let matched = match self.texts().max_by_key(|text| text.len()) {
            Some(needle) if !self.ignore_case => rows_containing(strings, needle, is_match),
            _ => BooleanBuffer::collect_bool(strings.len(), is_match),
        };
        BooleanArray::new(matched, strings.nulls().cloned())
    }

    fn texts(&self) -> impl Iterator<Item = &str> {
        self.pieces.iter().filter_map(|piece| if let Piece::Text(text) = piece { Some(&**text) } else { None })
    }

    fn compile(&self) -> Regex {
        let translate = |piece: &Piece| match piece {
            Piece::Text(text) => regex::escape(text),
            Piece::AnyChar => ".".into(),
            Piece::AnyText => ".*".into(),
        };
        let source = format!("^{}$", self.pieces.iter().map(translate).collect::<String>());
        let source = source.strip_prefix("^.*").unwrap_or(&source);
        let mut builder = RegexBuilder::new(
            source.strip_suffix(".*$").filter(|_| self.pieces.last() == Some(&Piece::AnyText)).unwrap_or(source),
        );
        builder.case_insensitive(self.ignore_case).dot_matches_new_line(true).size_limit(usize::MAX);
        builder.build().expect("an escaped pattern of bounded length compiles")
    }
}

/// Searches all the strings at once, which is much quicker than one by one, and has `confirm` judge the rows hit.
fn rows_containing(strings: &StringArray, needle: &str, confirm: impl Fn(usize) -> bool) -> BooleanBuffer {
    let (offsets, len) = (strings.value_offsets(), strings.len());
    let haystack = &strings.value_data()[..offsets[len] as usize];
    let finder = memmem::Finder::new(needle);
    let mut matched = BooleanBufferBuilder::new(len);
    matched.append_n(len, false);
    let mut row = 0;
    while let Some(distance) = finder.find(&haystack[offsets[row] as usize..]) {
        let hit = offsets[row] + distance as i32;
        row += offsets[row + 1..].iter().take_while(|end| **end <= hit).count();
        matched.set_bit(row, confirm(row));
        row += 1;
    }
    matched.finish()
}

/// The least string above all that start with `prefix`. UTF-8 sorts as its code points do.
fn after_prefix(prefix: &str) -> Option<String> {
    let mut stem = prefix.trim_end_matches(char::MAX).to_string();
    let last = stem.pop()?;
    stem.push((last..=char::MAX).nth(1)?);
    Some(stem)
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        (&self.pieces, self.ignore_case) == (&other.pieces, other.ignore_case)
    }
}

impl Eq for Pattern {}

impl Hash for Pattern {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.pieces, self.ignore_case).hash(state);
    }
}
