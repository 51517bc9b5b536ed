//! Aligned columns and readable numbers.

use std::fmt::{self, Formatter};

/// Writes a heading and rows, with the columns in `numeric` aligned to the right. Nothing, if there are no rows.
pub(super) fn section(f: &mut Formatter<'_>, heading: &str, rows: &[Vec<String>], numeric: &[usize]) -> fmt::Result {
    if rows.is_empty() {
        return Ok(());
    }
    write!(f, "\n\n{heading}")?;
    let rows: Vec<Vec<_>> = rows.iter().map(|row| row.iter().map(|cell| printable(cell)).collect()).collect();
    let width = |column| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell: &String| cell.chars().count()).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    for row in &rows {
        let pad = |(column, (cell, &width)): (usize, (&String, &usize))| match numeric.contains(&column) {
            true => format!("  {cell:>width$}"),
            false => format!("  {cell:width$}"),
        };
        write!(f, "\n{}", row.iter().zip(&widths).enumerate().map(pad).collect::<String>().trim_end())?;
    }
    Ok(())
}

/// Writes a heading and a line for each sentence. Nothing, if there are none.
pub(super) fn sentences(f: &mut Formatter<'_>, heading: &str, sentences: &[String]) -> fmt::Result {
    if !sentences.is_empty() {
        write!(f, "\n\n{heading}")?;
    }
    sentences.iter().try_for_each(|sentence| write!(f, "\n  {}", printable_sentence(sentence)))
}

/// One line of bounded length, whatever a table or a filter has put in it.
pub(super) fn printable(text: &str) -> String {
    one_line(text, 240)
}

/// [`printable`], with room for a long path and for what is said of it.
pub(super) fn printable_sentence(text: &str) -> String {
    one_line(text, 2000)
}

fn one_line(text: &str, max_chars: usize) -> String {
    let escape = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    let ending = if text.chars().nth(max_chars).is_some() { "…" } else { "" };
    text.chars().take(max_chars).map(escape).collect::<String>() + ending
}

pub(super) fn number(count: u64) -> String {
    let digits = count.to_string();
    digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect::<Vec<_>>().join(",")
}

/// `1 file`, `2 files`.
pub(super) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

/// `0%` only for none, and `100%` only for all.
pub(super) fn percent(part: u64, whole: u64) -> String {
    let rounded = (part as f64 / whole as f64 * 100.0).round();
    format!("{}%", if 0 < part && part < whole { rounded.clamp(1.0, 99.0) } else { rounded })
}

pub(super) fn size(bytes: u64) -> String {
    match bytes.checked_ilog(1000).unwrap_or(0).min(5) {
        0 => format!("{bytes} B"),
        power => format!(
            "{:.1} {}",
            bytes as f64 / 1000_f64.powi(power as i32),
            ["kB", "MB", "GB", "TB", "PB"][power as usize - 1]
        ),
    }
}
