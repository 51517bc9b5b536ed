//! Scans that are made from another: its shards, a sample of it, and its rows in a random order.

use std::ops::Range;
use std::sync::Arc;

use icesift_error::{Result, ensure};

use crate::bound_scan::{Arrangement, BoundScan, Mixing};
use crate::random::Random;
use crate::scan::Scan;

impl Scan {
    /// One of `count` scans that together give each row exactly once. They are balanced by the bytes of the files, and
    /// a large file is divided by its row groups. In order of their indices they give this scan's order, unless it is
    /// shuffled.
    ///
    /// The first shard to run makes the plan for all the shards of this scan.
    ///
    /// ```
    /// let scan = icesift::Table::open("../../examples/trips")?.scan().filter("fare > 20").build()?;
    /// assert_eq!(scan.shard(0, 2)?.count()? + scan.shard(1, 2)?.count()?, scan.count()?);
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn shard(&self, index: usize, count: usize) -> Result<Self> {
        check_shard(index, count)?;
        ensure!(
            self.0.limit.is_none(),
            InvalidArgument,
            "a scan with a limit can't be sharded, as no shard knows how many rows the others have; even shards do"
        );
        self.arranged(Arrangement::Shard { index, count })
    }

    /// Like [`shard`](Self::shard), but the shards' numbers of rows differ by at most one. Each shard first counts the
    /// rows of the whole scan, so under a filter it reads the filter's columns.
    ///
    /// ```
    /// let scan = icesift::Table::open("../../examples/trips")?.scan().filter("fare > 20").build()?;
    /// assert_eq!(scan.even_shard(0, 3)?.count()?, scan.count()?.div_ceil(3));
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn even_shard(&self, index: usize, count: usize) -> Result<Self> {
        check_shard(index, count)?;
        self.arranged(Arrangement::EvenShard { index, count })
    }

    /// A shard of any size: the rows that have these places in plan order.
    #[doc(hidden)]
    pub fn rows(&self, places: Range<u64>) -> Result<Self> {
        self.arranged(Arrangement::Rows(places))
    }

    /// The same rows in a random order. Row groups are permuted, and the rows of several are mixed within a `window` of
    /// so many rows. By default that is as many as 16 MiB of the files hold.
    ///
    /// The order depends on the scan, the seed and the window, and never on threads or the memory budget. The window is
    /// held on top of that budget. Shuffle first and shard then, so that each seed deals the row groups out anew.
    ///
    /// ```
    /// let scan = icesift::Table::open("../../examples/trips")?.scan().select(["id"]).build()?;
    /// assert_eq!(scan.shuffle(7, None)?.collect()?, scan.shuffle(7, None)?.collect()?);
    /// assert_ne!(scan.shuffle(7, None)?.collect()?, scan.shuffle(8, None)?.collect()?);
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn shuffle(&self, seed: u64, window: Option<u64>) -> Result<Self> {
        ensure!(window != Some(0), InvalidArgument, "a window must have at least one row");
        let divided = if self.0.mixing.is_some() { self.clone() } else { self.arranged(Arrangement::RowGroups)? };
        let earlier = self.0.mixing.map(|earlier| salted(earlier, seed));
        let mixing = Some(earlier.map_or(Mixing { seed, window }, |it| Mixing { window: window.or(it.window), ..it }));
        Ok(Self(Arc::new(BoundScan { mixing, ..divided.0.arranged(Arrangement::Permute { seed }) })))
    }

    /// About this fraction of the rows, in their order. Every row has the same chance, but they are taken in runs of
    /// neighbours, so that the pages between need not be read. Where neighbours are alike, it is worth fewer rows.
    ///
    /// ```
    /// let scan = icesift::Table::open("../../examples/trips")?.scan().build()?;
    /// assert_eq!(scan.sample(0.5, 7)?.count()?, scan.count()? / 2);
    /// # Ok::<(), icesift::Error>(())
    /// ```
    pub fn sample(&self, fraction: f64, seed: u64) -> Result<Self> {
        ensure!((0.0..=1.0).contains(&fraction), InvalidArgument, "a fraction must be from 0 to 1, not {fraction}");
        self.arranged(Arrangement::Sample { fraction, seed })
    }

    /// A limit comes first: what is arranged is the rows within it.
    fn arranged(&self, arrangement: Arrangement) -> Result<Self> {
        ensure!(
            self.0.order.is_empty(),
            InvalidArgument,
            "the rows of a scan with an order can't be divided or shuffled"
        );
        // Each shard mixes its rows in a way of its own.
        let mixing = self.0.mixing.map(|mixing| match arrangement {
            Arrangement::Shard { index, .. } | Arrangement::EvenShard { index, .. } => salted(mixing, index as u64),
            Arrangement::Rows(ref rows) => salted(mixing, rows.start),
            _ => mixing,
        });
        let limited = self.0.limit.map(|rows| BoundScan { limit: None, ..self.0.arranged(Arrangement::Rows(0..rows)) });
        Ok(Self(Arc::new(BoundScan { mixing, ..limited.as_ref().unwrap_or(&self.0).arranged(arrangement) })))
    }
}

fn salted(mixing: Mixing, salt: u64) -> Mixing {
    Mixing { seed: Random::new(mixing.seed, salt).below(u64::MAX), ..mixing }
}

fn check_shard(index: usize, count: usize) -> Result<()> {
    ensure!(index < count, InvalidArgument, "there is no shard {index} of {count}; they are counted from 0");
    Ok(())
}
