//! An explanation as a web page, which may also be put inside another page, such as a notebook.

use std::fmt::{self, Formatter};

use super::explain::Explanation;
use super::outline::{Body, Level, Outline};
use super::text::{printable, printable_sentence};

const STYLE: &str = include_str!("explain.css");

impl Explanation {
    /// The same content as a web page that draws the funnel.
    ///
    /// The page has no scripts and loads nothing, and its styles touch nothing else, so it can be put inside another.
    ///
    /// ```
    /// let scan = icesift::Table::open("../../examples/trips")?.scan().filter("fare < 5").build()?;
    /// assert!(scan.explain()?.to_html().contains("fare &lt; 5"));
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn to_html(&self) -> String {
        fmt::from_fn(|f| write_page(f, Outline::of(&self.0))).to_string()
    }
}

fn write_page(f: &mut Formatter<'_>, outline: Outline<'_>) -> fmt::Result {
    writeln!(f, "<!DOCTYPE html>\n<meta charset=\"utf-8\">\n<title>icesift explain</title>\n<style>\n{STYLE}</style>")?;
    // A notebook would otherwise set what stands between two dollar signs as mathematics.
    writeln!(f, r#"<div class="icesift-report tex2jax_ignore mathjax_ignore" lang="en">"#)?;
    writeln!(f, r#"<div class="icesift-pairs">"#)?;
    for (label, value) in &outline.overview {
        writeln!(f, "<span>{label}</span><code>{}</code>", escaped(value))?;
    }
    writeln!(f, "</div>")?;
    for (heading, body) in outline.sections {
        writeln!(f, r#"<div class="icesift-heading" role="heading" aria-level="2">{}</div>"#, escaped(&heading))?;
        write_body(f, body)?;
    }
    write!(f, "</div>")
}

fn write_body(f: &mut Formatter<'_>, body: Body<'_>) -> fmt::Result {
    match body {
        Body::Sentences(sentences) => {
            let mut sentences = sentences.iter().map(|sentence| without_markup(&printable_sentence(sentence)));
            sentences.try_for_each(|sentence| writeln!(f, r#"<div class="icesift-finding">{sentence}</div>"#))
        }
        Body::Funnel(levels) => {
            writeln!(f, r#"<div class="icesift-funnel">"#)?;
            levels.iter().try_for_each(|level| write_level(f, level))?;
            writeln!(f, "</div>")
        }
        Body::Terms(terms) => terms.iter().try_for_each(|(term, cuts, diagnosis)| {
            writeln!(f, r#"<div class="icesift-term"><code>{}</code> <span>{cuts}</span></div>"#, escaped(term))?;
            let Some(diagnosis) = diagnosis else { return Ok(()) };
            let (reason, advice) = (escaped(&diagnosis.reason), escaped(&diagnosis.advice));
            writeln!(f, r#"<div class="icesift-finding"><b>Why:</b> {reason}<br><b>Try:</b> {advice}</div>"#)
        }),
        Body::Amounts(amounts) => {
            writeln!(f, r#"<div class="icesift-pairs">"#)?;
            amounts
                .iter()
                .try_for_each(|[amount, of]| writeln!(f, "<span>{amount}</span><code>{}</code>", escaped(of)))?;
            writeln!(f, "</div>")
        }
        Body::Lines(lines) => {
            writeln!(f, "<pre>{}</pre>", lines.iter().map(|line| escaped(line)).collect::<Vec<_>>().join("\n"))
        }
    }
}

fn write_level(f: &mut Formatter<'_>, Level { name, kept, total, share, remark }: &Level) -> fmt::Result {
    // One file in a million is still to be seen.
    let width = if *share > 0.0 { (share * 100.0).max(0.5) } else { 0.0 };
    writeln!(f, r#"<span>{name}</span><div class="icesift-bar"><div style="width: {width:.1}%"></div></div>"#)?;
    writeln!(f, "<div><b>{kept}</b> of {total} <span>{remark}</span></div>")
}

/// Text from a table or a filter, fit to stand between tags.
fn escaped(text: &str) -> String {
    without_markup(&printable(text))
}

fn without_markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
