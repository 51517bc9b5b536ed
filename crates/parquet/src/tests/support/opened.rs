//! A file on disk, matched to fields by their paths, and driven as a scan drives it.

use std::io::Write;
use std::sync::Arc;

use arrow::array::{ArrayRef, new_empty_array};
use arrow::compute::concat;
use arrow::datatypes::{DataType, Field as ArrowField};
use arrow::util::display::{ArrayFormatter, FormatOptions};
use icesift_error::Result;
use icesift_expr::{BindOptions, Expr, Field, ROW_INDEX_ID, Scalar, Selection, bind, find_column, residual};
use icesift_format::{Binding, Columns, File, FilePart, Footer as _, PageCounts};
use icesift_layout::optimize;
use icesift_storage::Storage;
use tempfile::NamedTempFile;

use crate::Footer;

pub const WINDOW_BYTES: usize = 1 << 20;

pub struct Opened {
    pub file: Arc<dyn File>,
    /// The scan's fields, and `_pos` after them.
    pub fields: Vec<Field>,
    pub pages: Arc<PageCounts>,
    pub storage: Storage,
    footer: Arc<Footer>,
    _on_disk: NamedTempFile,
}

struct ByPath;

impl Binding for ByPath {
    fn field_id(&self, path: &[&str], _: Option<i32>) -> Option<i32> {
        Some(id_of(path))
    }

    fn fill(&self, field: &Field) -> Scalar {
        field.default.clone()
    }
}

fn id_of(path: &[&str]) -> i32 {
    (crc32fast::hash(path.join(".").as_bytes()) >> 2) as i32
}

/// The flat field that is stored at this dotted path.
pub fn field(path: &str, data_type: DataType) -> Field {
    let arrow = Arc::new(ArrowField::new(path.rsplit('.').next().unwrap(), data_type, true));
    Field { id: id_of(&[path]), arrow, children: Arc::default(), default: Scalar::Null }
}

/// A list if its one child is an `element`, and otherwise a struct.
pub fn nested_field<const N: usize>(path: &str, children: [Field; N]) -> Field {
    let data_type = match &children[..] {
        [element] if element.name() == "element" => DataType::List(element.arrow.clone()),
        members => DataType::Struct(members.iter().map(|member| member.arrow.clone()).collect()),
    };
    Field { children: children.into(), ..field(path, data_type) }
}

impl Opened {
    /// With the file's own fields.
    pub fn try_new(bytes: &[u8]) -> Result<Self> {
        let (mut on_disk, storage) = (NamedTempFile::new().unwrap(), Storage::local());
        on_disk.write_all(bytes).unwrap();
        let footer = Arc::new(Footer::read(storage.open(on_disk.path().to_str().unwrap())?)?);
        let (fields, pages) = (footer.fields(&mut id_of), Arc::<PageCounts>::default());
        let file = footer.clone().bind(Columns::new(&[], &[], &ByPath), pages.clone());
        Ok(Self { file, fields: Vec::new(), pages, storage, footer, _on_disk: on_disk }.with_fields(fields))
    }

    pub fn new(bytes: &[u8]) -> Self {
        Self::try_new(bytes).unwrap()
    }

    pub fn with_fields(self, fields: impl Into<Vec<Field>>) -> Self {
        let mut fields = fields.into();
        let file = self.footer.clone().bind(Columns::new(&fields, self.footer.columns(), &ByPath), self.pages.clone());
        fields.push(Field { id: ROW_INDEX_ID, ..field("_pos", DataType::Int64) });
        Self { file, fields, ..self }
    }

    pub fn part(&self, index: usize) -> Box<dyn FilePart> {
        self.file.clone().part(index)
    }

    pub fn bind(&self, filter: &str) -> Expr {
        bind(filter, &self.fields, &BindOptions::default()).unwrap_or_else(|error| panic!("{error}"))
    }

    pub fn reference(&self, name: &str) -> Expr {
        match name {
            "_pos" => Expr::row_index(),
            _ => Expr::column(find_column(name, &self.fields, true).unwrap().0),
        }
    }

    /// One column of the rows that match.
    pub fn scan(&self, filter: &str, column: &str) -> Result<ArrayRef> {
        let (filter, projection) = (self.bind(filter), self.reference(column));
        let mut parts = vec![new_empty_array(projection.data_type())];
        for group in (0..self.file.parts().len()).map(|index| self.part(index)) {
            let (filter, stretches) = group.consult_indexes(&filter, &|_, _| Ok(()))?;
            let layout = group.layout(&filter)?;
            for stretch in stretches {
                let rows = optimize(&layout.filter(filter.clone()))?.select(&Selection::all(stretch))?;
                if !rows.is_empty() {
                    let plan = optimize(&layout.project(projection.clone()))?;
                    for rows in plan.windows(&rows, WINDOW_BYTES) {
                        parts.push(plan.read(&rows?)?);
                    }
                }
            }
        }
        Ok(concat(&Vec::from_iter(parts.iter().map(AsRef::as_ref)))?)
    }

    /// The same, as text.
    #[track_caller]
    pub fn show(&self, filter: &str, column: &str) -> String {
        let values = self.scan(filter, column).unwrap();
        let formatter = ArrayFormatter::try_new(&values, &FormatOptions::new().with_null("null")).unwrap();
        Vec::from_iter((0..values.len()).map(|row| formatter.value(row).to_string())).join(", ")
    }

    /// Checks the positions of the rows that each filter gives.
    #[track_caller]
    pub fn assert_finds(&self, cases: &[(&str, &str)]) {
        for (filter, positions) in cases {
            assert_eq!(self.show(filter, "_pos"), *positions, "{filter}");
        }
    }

    /// What the footer leaves of a filter, in each row group.
    pub fn residuals(&self, filter: &str) -> Vec<String> {
        let (filter, groups) = (self.bind(filter), 0..self.file.parts().len());
        groups.map(|index| residual(&filter, &*self.part(index).facts(&filter).unwrap()).to_string()).collect()
    }

    /// What the first row group's indexes leave of a filter, and of its rows.
    pub fn consult(&self, filter: &str) -> String {
        let (filter, stretches) = self.part(0).consult_indexes(&self.bind(filter), &|_, _| Ok(())).unwrap();
        format!("{filter} in {stretches:?}")
    }
}
