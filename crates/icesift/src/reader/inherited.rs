//! The metadata columns whose values a row takes from its task: its lineage, and its change.

use icesift_expr::{Column, Expr, Scalar};
use icesift_table::{
    CHANGE_ORDINAL_ID, CHANGE_TYPE_ID, COMMIT_SNAPSHOT_ID_ID, Change, ChangeType, FileTask,
    LAST_UPDATED_SEQUENCE_NUMBER_ID, ROW_ID_ID,
};

pub(super) fn is_inherited(column: &Column) -> bool {
    [ROW_ID_ID, LAST_UPDATED_SEQUENCE_NUMBER_ID, CHANGE_TYPE_ID, CHANGE_ORDINAL_ID, COMMIT_SNAPSHOT_ID_ID]
        .contains(&column.id)
}

/// The expression with this task's values in place of those columns.
///
/// A row's id and last update are stored only if it was copied from another file. In a file that was given no ids, both
/// are null whatever it stores.
pub(crate) fn with_inherited(expr: &Expr, task: &FileTask) -> Expr {
    expr.replace(&mut |stored| {
        let literal = |value| Expr::literal(value, stored.data_type().clone());
        let inherited = match (stored.as_column()?.id, task.first_row_id) {
            (ROW_ID_ID | LAST_UPDATED_SEQUENCE_NUMBER_ID, None) => return Some(literal(Scalar::Null)),
            (ROW_ID_ID, Some(first_row_id)) => Expr::row_index().plus(first_row_id),
            (LAST_UPDATED_SEQUENCE_NUMBER_ID, _) => literal(Scalar::Int(task.sequence_number.into())),
            (id, _) => return change_value(id, task.subset().change?).map(literal),
        };
        Some(Expr::coalesce(vec![stored.clone(), inherited]))
    })
}

fn change_value(id: i32, change: Change) -> Option<Scalar> {
    Some(match (id, change.change_type) {
        (CHANGE_TYPE_ID, ChangeType::Insert) => "INSERT".into(),
        (CHANGE_TYPE_ID, ChangeType::Delete) => "DELETE".into(),
        (CHANGE_ORDINAL_ID, _) => Scalar::Int(change.ordinal.into()),
        (COMMIT_SNAPSHOT_ID_ID, _) => Scalar::Int(change.snapshot_id.into()),
        _ => return None,
    })
}
