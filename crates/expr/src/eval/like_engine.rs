//! Matches one string against a `LIKE` pattern, in time linear in the string.

use memchr::memmem::Finder;
use regex::bytes::{Regex, RegexBuilder};

use super::like::Piece;

#[derive(Debug)]
pub(super) struct Engine {
    /// Texts that every match holds, in order.
    pub needles: Vec<Finder<'static>>,
    method: Method,
}

#[derive(Debug)]
enum Method {
    /// There is only text and `%`, so each needle can be taken where it first occurs.
    Needles {
        is_open_at_start: bool,
        is_open_at_end: bool,
    },
    Regex(Regex),
}

impl Engine {
    pub fn new(pieces: &[Piece], ignore_case: bool) -> Self {
        let texts = pieces.iter().filter_map(|piece| if let Piece::Text(text) = piece { Some(text) } else { None });
        let needles = texts.filter(|_| !ignore_case).map(|text| Finder::new(text).into_owned()).collect();
        let [is_open_at_start, is_open_at_end] =
            [pieces.first(), pieces.last()].map(|end| end == Some(&Piece::AnyText));
        if !ignore_case && !pieces.contains(&Piece::AnyChar) && pieces.len() > 1 {
            return Self { needles, method: Method::Needles { is_open_at_start, is_open_at_end } };
        }
        let translate = |(index, piece): (usize, &Piece)| match piece {
            Piece::Text(text) => regex::escape(text),
            Piece::AnyChar => ".".into(),
            Piece::AnyText if index == 0 || index == pieces.len() - 1 => String::new(),
            Piece::AnyText => ".*".into(),
        };
        let (start, end) = (if is_open_at_start { "" } else { "^" }, if is_open_at_end { "" } else { "$" });
        let mut builder =
            RegexBuilder::new(&format!("{start}{}{end}", pieces.iter().enumerate().map(translate).collect::<String>()));
        builder.case_insensitive(ignore_case).dot_matches_new_line(true).size_limit(usize::MAX);
        Self { needles, method: Method::Regex(builder.build().expect("an escaped pattern of bounded length compiles")) }
    }

    #[inline]
    pub fn is_match(&self, text: &[u8]) -> bool {
        match &self.method {
            Method::Needles { is_open_at_start, is_open_at_end } => {
                self.find_needles(text, *is_open_at_start, *is_open_at_end).is_some()
            }
            Method::Regex(regex) => regex.is_match(text),
        }
    }

    fn find_needles(&self, mut text: &[u8], is_open_at_start: bool, is_open_at_end: bool) -> Option<()> {
        let mut needles = &self.needles[..];
        if !is_open_at_start {
            text = text.strip_prefix(needles.split_off_first()?.needle())?;
        }
        if !is_open_at_end {
            text = text.strip_suffix(needles.split_off_last()?.needle())?;
        }
        needles
            .iter()
            .try_fold(text, |rest, needle| Some(&rest[needle.find(rest)? + needle.needle().len()..]))
            .map(drop)
    }
}
