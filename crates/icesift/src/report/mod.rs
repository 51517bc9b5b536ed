//! Reports for people and for programs: each prints as text, and has the same content as JSON.

mod describe;
mod diagnosis;
mod explain;
mod explain_html;
mod explain_text;
mod indexes;
mod outline;
mod partitions;
mod text;

pub use describe::Description;
pub use explain::Explanation;

fn to_json(report: &impl serde::Serialize) -> String {
    serde_json::to_string_pretty(report).expect("reports have only strings as keys")
}
