//! An explanation as text.

use std::fmt::{self, Display, Formatter};

use super::explain::Explanation;
use super::outline::{Body, Level, Outline};
use super::text::{printable, section, sentences};

const BAR_WIDTH: usize = 20;

impl Display for Explanation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Outline { overview, sections } = Outline::of(&self.0);
        let overview: Vec<_> =
            overview.iter().map(|(label, value)| format!("{label:10}{}", printable(value))).collect();
        f.write_str(&overview.join("\n"))?;
        sections.into_iter().try_for_each(|(heading, body)| write_section(f, &printable(&heading), body))
    }
}

fn write_section(f: &mut Formatter<'_>, heading: &str, body: Body<'_>) -> fmt::Result {
    let one_column = |lines: &[String]| lines.iter().map(|line| vec![line.clone()]).collect::<Vec<_>>();
    match body {
        Body::Sentences(said) => sentences(f, heading, said),
        Body::Lines(lines) => section(f, heading, &one_column(&lines), &[]),
        Body::Funnel(levels) => section(f, heading, &levels.into_iter().map(row).collect::<Vec<_>>(), &[1, 3]),
        Body::Amounts(amounts) => section(f, heading, &amounts.into_iter().map(Vec::from).collect::<Vec<_>>(), &[0]),
        Body::Terms(terms) => {
            write!(f, "\n\n{heading}")?;
            let width = terms.iter().map(|(term, ..)| printable(term).chars().count()).max().unwrap_or(0);
            for (term, cuts, diagnosis) in terms {
                write!(f, "\n  {:width$}  {cuts}", printable(term))?;
                if let Some(diagnosis) = diagnosis {
                    write!(
                        f,
                        "\n    why: {}\n    try: {}",
                        printable(&diagnosis.reason),
                        printable(&diagnosis.advice)
                    )?;
                }
            }
            Ok(())
        }
    }
}

fn row(Level { name, kept, total, share, remark }: Level) -> Vec<String> {
    let filled = (share * BAR_WIDTH as f64).ceil() as usize;
    vec![name.into(), kept, "of".into(), total, "█".repeat(filled) + &"·".repeat(BAR_WIDTH - filled), remark]
}
