//! Value sets: sorted disjoint ranges, a flag for null and a flag for NaN.

use std::hash::{Hash, Hasher};
use std::ops::Bound;
use std::sync::OnceLock;

use crate::{Key, May, Scalar, Sieve, Value};

/// A range of more integers than this is not worth sieving: some value would get through.
const MAX_SIEVED_RANGE: i128 = 32;

/// The values for which a test is true.
#[derive(Clone, Debug, Default)]
pub struct ValueSet {
    pub(crate) null: bool,
    pub(crate) nan: bool,
    /// Whether the values below the first cut belong. Each cut toggles that.
    pub(crate) starts_inside: bool,
    /// Strictly ascending.
    pub(crate) cuts: Vec<Cut>,
    /// The evaluator's index of a large set.
    pub(crate) lookup: OnceLock<crate::eval::Lookup>,
}

/// The gap just below or just above a value. `x > 5` and `x >= 6` cut at one place, yet each prints as written.
#[derive(Clone, Debug)]
pub(crate) struct Cut {
    pub value: Scalar,
    pub above: bool,
}

/// Orders cuts and values together: a value lies after the cuts whose position is at most its own.
pub(crate) type Position<'a> = (Key<'a>, bool);

#[inline]
fn position(value: Value<'_>, above: bool) -> Position<'_> {
    match value.key() {
        Key::Int(int) => (Key::Int(int.saturating_add(above.into())), false),
        bytes => (bytes, above),
    }
}

impl Cut {
    #[inline]
    pub fn position(&self) -> Position<'_> {
        position(self.value.value().expect("a cut is never null"), self.above)
    }

    /// The one value between this cut and `end`, if there is just one.
    pub fn point_until<'a>(&'a self, end: &'a Cut) -> Option<Value<'a>> {
        match (self.value.value()?, self.position(), end.position()) {
            (Value::Int(_), (Key::Int(first), _), (Key::Int(end), _)) => {
                (first.checked_add(1) == Some(end)).then_some(Value::Int(first))
            }
            (value, ..) => (!self.above && end.above && end.value.value()?.key() == value.key()).then_some(value),
        }
    }
}

impl ValueSet {
    pub(crate) fn nulls() -> Self {
        Self { null: true, ..Self::default() }
    }

    /// Every value but null and NaN.
    pub(crate) fn ordinary() -> Self {
        Self { starts_inside: true, ..Self::default() }
    }

    pub(crate) fn below(cut: Cut) -> Self {
        Self { cuts: vec![cut], ..Self::ordinary() }
    }

    pub(crate) fn above(cut: Cut) -> Self {
        Self { cuts: vec![cut], ..Self::default() }
    }

    /// These values, none of which is null or NaN.
    pub(crate) fn points(values: impl IntoIterator<Item = Scalar>) -> Self {
        let around =
            |value: Scalar| [(Cut { value: value.clone(), above: false }, 1), (Cut { value, above: true }, -1)];
        Self::sweep(0, values.into_iter().flat_map(around).collect(), 1)
    }

    /// The values that at least `quorum` of the sets hold: 1 for their union, all for their intersection.
    pub(crate) fn held_by(sets: &[&Self], quorum: usize) -> Self {
        let count = |flag: fn(&Self) -> bool| sets.iter().filter(|set| flag(set)).count();
        let steps = sets.iter().flat_map(|set| {
            let changes = if set.starts_inside { [-1, 1] } else { [1, -1] };
            set.cuts.iter().cloned().zip(changes.into_iter().cycle())
        });
        Self {
            null: count(|set| set.null) >= quorum,
            nan: count(|set| set.nan) >= quorum,
            ..Self::sweep(count(|set| set.starts_inside) as i32, steps.collect(), quorum as i32)
        }
    }

    /// Walks up through cuts that each enter or leave a range, and keeps where `quorum` ranges overlap.
    fn sweep(mut depth: i32, mut steps: Vec<(Cut, i32)>, quorum: i32) -> Self {
        steps.sort_by(|a, b| a.0.position().cmp(&b.0.position()));
        let mut set = Self { starts_inside: depth >= quorum, ..Self::default() };
        for together in steps.chunk_by(|a, b| a.0.position() == b.0.position()) {
            let was_inside = depth >= quorum;
            depth += together.iter().map(|step| step.1).sum::<i32>();
            if was_inside != (depth >= quorum) {
                set.cuts.push(together[0].0.clone());
            }
        }
        set
    }

    /// The non-null values that this set lacks. Null is left out since a set can't tell unknown from false.
    pub(crate) fn others(&self, type_has_nan: bool) -> Self {
        let nan = type_has_nan && !self.nan;
        Self { nan, starts_inside: !self.starts_inside, cuts: self.cuts.clone(), ..Self::default() }
    }

    pub(crate) fn with_null(&self, null: bool) -> Self {
        Self { null, ..self.clone() }
    }

    pub fn admits_null(&self) -> bool {
        self.null
    }

    /// Whether the set holds no value, though perhaps null.
    pub fn has_no_values(&self) -> bool {
        self.cuts.is_empty() && !self.starts_inside && !self.nan
    }

    /// The ends of the set's values, if they are one range. It says nothing of null and NaN.
    pub fn as_range(&self) -> Option<(Bound<Value<'_>>, Bound<Value<'_>>)> {
        fn end(cut: Option<&Cut>, is_upper: bool) -> Bound<Value<'_>> {
            match cut.and_then(|cut| Some((cut.value.value()?, cut.above))) {
                Some((value, above)) if above == is_upper => Bound::Included(value),
                Some((value, _)) => Bound::Excluded(value),
                None => Bound::Unbounded,
            }
        }
        let mut ranges = self.ranges();
        let (lower, upper) = ranges.next().filter(|_| ranges.next().is_none())?;
        Some((end(lower, false), end(upper, true)))
    }

    pub(crate) fn has_all_values(&self, type_has_nan: bool) -> bool {
        self.cuts.is_empty() && self.starts_inside && (self.nan || !type_has_nan)
    }

    #[inline]
    pub(crate) fn contains(&self, value: Value<'_>) -> bool {
        if value.is_nan() {
            return self.nan;
        }
        let place = position(value, false);
        self.is_inside_after(self.cuts.partition_point(|cut| cut.position() <= place))
    }

    #[inline]
    fn is_inside_after(&self, cuts: usize) -> bool {
        self.starts_inside != (cuts % 2 == 1)
    }

    /// The ranges in order, where `None` is an open end.
    pub(crate) fn ranges(&self) -> impl Iterator<Item = (Option<&Cut>, Option<&Cut>)> {
        (0..=self.cuts.len()).filter(|&gap| self.is_inside_after(gap)).map(|gap| self.gap(gap))
    }

    fn gap(&self, index: usize) -> (Option<&Cut>, Option<&Cut>) {
        (index.checked_sub(1).map(|before| &self.cuts[before]), self.cuts.get(index))
    }

    /// False if the set holds nothing that `may` allows, true if it holds all of it, and otherwise `None`.
    pub(crate) fn verdict(&self, may: &May<'_>, type_has_nan: bool) -> Option<bool> {
        let nan = may.nan && type_has_nan;
        let mut some_inside = (may.null && self.null) || (nan && self.nan);
        let mut some_outside = (may.null && !self.null) || (nan && !self.nan);
        if let Some(values) = may.sieve.and_then(Sieve::all_values) {
            let inside = crate::eval::contains(self, values).count_set_bits();
            (some_inside, some_outside) =
                (may.null && self.null || inside > 0, may.null && !self.null || inside < values.len());
        } else if let Some((lower, upper)) = may.range {
            let first = match edge(lower, false) {
                Some(lower) => self.cuts.partition_point(|cut| cut.position() <= lower),
                None => 0,
            };
            let last = match edge(upper, true) {
                Some(upper) => first + self.cuts[first..].partition_point(|cut| cut.position() < upper),
                None => self.cuts.len(),
            };
            some_outside |= first < last || !self.is_inside_after(first);
            some_inside = some_inside
                || (first..=last)
                    .filter(|&gap| self.is_inside_after(gap))
                    .any(|gap| may.sieve.is_none_or(|sieve| passes(self.gap(gap), sieve)));
        }
        match (some_inside, some_outside) {
            (false, _) => Some(false),
            (true, false) => Some(true),
            (true, true) => None,
        }
    }
}

#[inline]
fn edge(bound: Bound<Value<'_>>, is_upper: bool) -> Option<Position<'_>> {
    match bound {
        Bound::Included(value) => Some(position(value, is_upper)),
        Bound::Excluded(value) => Some(position(value, !is_upper)),
        Bound::Unbounded => None,
    }
}

/// Whether some value of the range may get through the sieve.
fn passes(range: (Option<&Cut>, Option<&Cut>), sieve: &dyn Sieve) -> bool {
    let (Some(start), Some(end)) = range else { return true };
    match (&start.value, start.position().0, end.position().0) {
        (Scalar::Int(_), Key::Int(start), Key::Int(end)) if end.saturating_sub(start) <= MAX_SIEVED_RANGE => {
            (start..end).any(|int| sieve.may_hold(Value::Int(int)))
        }
        _ => match start.point_until(end) {
            // The two zeros are one point, but hash differently.
            Some(Value::Float(0.0)) => sieve.may_hold(Value::Float(0.0)) || sieve.may_hold(Value::Float(-0.0)),
            point => point.is_none_or(|point| sieve.may_hold(point)),
        },
    }
}

impl PartialEq for ValueSet {
    fn eq(&self, other: &Self) -> bool {
        (self.null, self.nan, self.starts_inside) == (other.null, other.nan, other.starts_inside)
            && self.cuts.iter().map(Cut::position).eq(other.cuts.iter().map(Cut::position))
    }
}

impl Eq for ValueSet {}

impl Hash for ValueSet {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.null, self.nan, self.starts_inside).hash(state);
        self.cuts.iter().for_each(|cut| cut.position().hash(state));
    }
}
