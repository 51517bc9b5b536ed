//! From DataFusion's expressions to predicates, with the meaning that they have in DataFusion.

use datafusion::arrow::datatypes::{DataType, Schema};
use datafusion::common::ScalarValue;
use datafusion::functions::core::getfield::GetFieldFunc;
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::expressions::{
    BinaryExpr, CaseExpr, Column, DynamicFilterPhysicalExpr, InListExpr, IsNotNullExpr, IsNullExpr, LikeExpr, Literal,
    NotExpr,
};
use datafusion::physical_expr::{PhysicalExpr, ScalarFunctionExpr};
use icesift::{Expression, Param, Predicate};

/// Well within a predicate's limit on nesting.
const MAX_DEPTH: usize = 100;

pub(crate) struct Translation {
    /// It keeps at least the rows for which the expression is true.
    pub predicate: Predicate,
    /// Whether it keeps no others.
    pub is_exact: bool,
}

/// `schema` is that of the rows which the expression tests.
pub(crate) fn translate(expr: &dyn PhysicalExpr, schema: &Schema) -> Translation {
    let mut translator = Translator { schema, is_exact: true };
    Translation { predicate: translator.rows_where(expr, true, 0), is_exact: translator.is_exact }
}

struct Translator<'a> {
    schema: &'a Schema,
    is_exact: bool,
}

impl Translator<'_> {
    /// Keeps every row for which the expression is `truth`, and not null.
    fn rows_where(&mut self, expr: &dyn PhysicalExpr, truth: bool, depth: usize) -> Predicate {
        if depth > MAX_DEPTH {
            return self.all_rows();
        }
        let chained = expr.downcast_ref::<BinaryExpr>().map(|binary| *binary.op());
        if let Some(operator @ (Operator::And | Operator::Or)) = chained {
            let terms = terms_of(expr, operator).into_iter().map(|term| self.rows_where(term, truth, depth + 1));
            return if (operator == Operator::And) == truth { Predicate::all(terms) } else { Predicate::any(terms) };
        }
        if let Some(not) = expr.downcast_ref::<NotExpr>() {
            return self.rows_where(&**not.arg(), !truth, depth + 1);
        }
        if let Some(Ok(current)) = expr.downcast_ref::<DynamicFilterPhysicalExpr>().map(|it| it.current()) {
            self.is_exact = false;
            return self.rows_where(&*current, truth, depth + 1);
        }
        // A partitioned join has a branch for the keys of each partition.
        if let Some(case) = expr.downcast_ref::<CaseExpr>() {
            self.is_exact = false;
            let branches = case.when_then_expr().iter().map(|(_, then)| then).chain(case.else_expr());
            return Predicate::any(branches.map(|branch| self.rows_where(&**branch, truth, depth + 1)));
        }
        self.leaf(expr, truth).unwrap_or_else(|| self.all_rows())
    }

    fn leaf(&mut self, expr: &dyn PhysicalExpr, truth: bool) -> Option<Predicate> {
        let (test, truth, tested) = if let Some(binary) = expr.downcast_ref::<BinaryExpr>() {
            (self.comparison(binary)?, truth, [binary.left(), binary.right()].map(|it| &**it).to_vec())
        } else if let Some(list) = expr.downcast_ref::<InListExpr>() {
            (self.membership(list)?, truth != list.negated(), vec![&**list.expr()])
        } else if let Some(like) = expr.downcast_ref::<LikeExpr>() {
            (self.pattern(like)?, truth != like.negated(), Vec::new())
        } else if let Some(test) = expr.downcast_ref::<IsNullExpr>() {
            (self.column(&**test.arg())?.is_null(), truth, Vec::new())
        } else if let Some(test) = expr.downcast_ref::<IsNotNullExpr>() {
            (self.column(&**test.arg())?.is_null(), !truth, Vec::new())
        } else if let Some(ScalarValue::Boolean(value)) = constant(expr) {
            ((*value == Some(truth)).into(), true, Vec::new())
        } else {
            (self.column(expr)?.into(), truth, Vec::new())
        };
        // DataFusion orders a NaN first or last by its sign, which no predicate can tell. So it gets to see them all.
        let floats = tested.into_iter().filter(|it| it.data_type(self.schema).is_ok_and(|it| it.is_floating()));
        let nans: Vec<_> = floats.filter_map(|float| self.column(float)).map(Expression::is_nan).collect();
        self.is_exact &= nans.is_empty();
        Some(Predicate::any([if truth { test } else { !test }].into_iter().chain(nans)))
    }

    fn comparison(&self, binary: &BinaryExpr) -> Option<Predicate> {
        let [left, right] = [binary.left(), binary.right()];
        let data_type = left.data_type(self.schema).ok().filter(is_comparable)?;
        right.data_type(self.schema).ok().filter(|own| *own == data_type)?;
        let (left, right) = (self.operand(&**left)?, self.operand(&**right)?);
        Some(match binary.op() {
            Operator::Eq => left.eq(right),
            Operator::NotEq => left.not_eq(right),
            Operator::Lt => left.lt(right),
            Operator::LtEq => left.lt_eq(right),
            Operator::Gt => left.gt(right),
            Operator::GtEq => left.gt_eq(right),
            _ => return None,
        })
    }

    fn membership(&self, list: &InListExpr) -> Option<Predicate> {
        // Whether its lists tell the two zeros of a float apart depends on their length.
        let data_type = list.expr().data_type(self.schema).ok().filter(|it| is_comparable(it) && !it.is_floating())?;
        let values = list.list().iter().map(|it| constant(&**it).filter(|it| it.data_type() == data_type).cloned());
        let values = ScalarValue::iter_to_array(values.collect::<Option<Vec<_>>>()?).ok()?;
        Some(self.column(&**list.expr())?.is_in(values))
    }

    fn pattern(&self, like: &LikeExpr) -> Option<Predicate> {
        // The two differ in how they fold case, and in what may follow the escape character.
        let pattern = constant(&**like.pattern())?.try_as_str()??;
        let is_alike = !like.case_insensitive() && !pattern.contains('\\');
        is_alike.then(|| Some(self.column(&**like.expr())?.like(pattern, None)))?
    }

    fn operand(&self, expr: &dyn PhysicalExpr) -> Option<Expression> {
        match constant(expr) {
            Some(ScalarValue::Float32(Some(value))) if value.is_nan() => None,
            Some(ScalarValue::Float64(Some(value))) if value.is_nan() => None,
            Some(value) => Some(Param::scalar(value.to_array().ok()?).into()),
            None => self.column(expr),
        }
    }

    /// A column, a struct's field or a map's value.
    fn column(&self, expr: &dyn PhysicalExpr) -> Option<Expression> {
        if let Some(column) = expr.downcast_ref::<Column>() {
            return Some(Expression::column(self.schema.fields().get(column.index())?.name()));
        }
        let (outer, steps) = ScalarFunctionExpr::try_downcast_func::<GetFieldFunc>(expr)?.args().split_first()?;
        let (mut value, mut field) = (self.column(&**outer)?, outer.return_field(self.schema).ok()?);
        for step in steps {
            let name = constant(&**step)?.try_as_str()??;
            (value, field) = match field.data_type() {
                // DataFusion sees the struct that stores a variant, whereas a predicate would look into its value.
                _ if field.extension_type_name().is_some() => return None,
                DataType::Struct(fields) => (value.field(name), fields.find(name)?.1.clone()),
                DataType::Map(entry, _) => match entry.data_type() {
                    DataType::Struct(pair) if pair[0].data_type().is_string() => (value.get(name), pair[1].clone()),
                    _ => return None,
                },
                _ => return None,
            };
        }
        Some(value)
    }

    fn all_rows(&mut self) -> Predicate {
        self.is_exact = false;
        true.into()
    }
}

/// The terms of `a op b op c`, however it is bracketed.
fn terms_of(chain: &dyn PhysicalExpr, operator: Operator) -> Vec<&dyn PhysicalExpr> {
    let (mut terms, mut pending) = (Vec::new(), vec![chain]);
    while let Some(term) = pending.pop() {
        match term.downcast_ref::<BinaryExpr>().filter(|binary| *binary.op() == operator) {
            Some(binary) => pending.extend([&**binary.right(), &**binary.left()]),
            None => terms.push(term),
        }
    }
    terms
}

fn constant(expr: &dyn PhysicalExpr) -> Option<&ScalarValue> {
    expr.downcast_ref::<Literal>().map(Literal::value)
}

/// Whether both order its values alike, apart from NaN.
fn is_comparable(data_type: &DataType) -> bool {
    use DataType::*;
    let is_time = matches!(data_type, Date32 | Time64(_) | Timestamp(..));
    let is_bytes = data_type.is_string() || matches!(data_type, Binary | LargeBinary | FixedSizeBinary(_));
    data_type.is_integer() || is_time || is_bytes || matches!(data_type, Boolean | Float32 | Float64 | Decimal128(..))
}
