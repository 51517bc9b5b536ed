//! Reading without looking codes up, for a caller that can work on the codes themselves.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, DictionaryArray, StructArray};
use arrow::datatypes::{DataType, UInt32Type};
use icesift_error::Result;
use icesift_expr::{Expr, Op, Selection, evaluate};

use crate::LayoutPlan;
use crate::expression::{Expression, Role};
use crate::plan::Node;

impl LayoutPlan {
    /// Like [`read`](Self::read), for a plan that packs a struct. A member that is `wanted` comes as a dictionary array
    /// if it is stored with one dictionary for all these rows.
    pub fn read_encoded(&self, rows: &Selection, wanted: &[bool]) -> Result<ArrayRef> {
        match self.node() {
            _ if rows.is_empty() || !wanted.contains(&true) => self.read(rows),
            Node::Dict(node) => {
                let codes = node.codes.read(rows)?.as_primitive::<UInt32Type>().clone();
                Ok(Arc::new(DictionaryArray::try_new(codes, node.read_values()?)?))
            }
            Node::Chunked(node) if let Some((chunk, rows)) = node.only_part(rows) => {
                chunk.get()?.read_encoded(&rows, wanted)
            }
            Node::RowIdx(node) => node.child.read_encoded(rows, wanted),
            Node::Expression(node) if node.role == Role::Value => evaluate_encoded(&node.expr, node, rows, wanted),
            _ => self.read(rows),
        }
    }
}

fn evaluate_encoded(expr: &Expr, node: &Expression, rows: &Selection, wanted: &[bool]) -> Result<ArrayRef> {
    match (expr.op(), expr.data_type()) {
        (Op::Column(column), _) if let (field, []) = node.child.field(&column.path)? => {
            field.read_encoded(rows, wanted)
        }
        (Op::Pack, DataType::Struct(fields)) if fields.len() == expr.args().len() => {
            let member = |(index, arg): (usize, &Expr)| match wanted.get(index) {
                Some(true) => evaluate_encoded(arg, node, rows, &[true]),
                _ => evaluate(arg, node, rows),
            };
            let members = expr.args().iter().enumerate().map(member).collect::<Result<Vec<_>>>()?;
            let retyped = fields
                .iter()
                .zip(&members)
                .map(|(field, member)| field.as_ref().clone().with_data_type(member.data_type().clone()));
            Ok(Arc::new(StructArray::try_new_with_length(retyped.collect(), members, None, rows.count())?))
        }
        _ => evaluate(expr, node, rows),
    }
}
