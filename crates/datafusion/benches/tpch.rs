//! Times TPC-H's queries in DataFusion, on its own Parquet reader and through icesift, on the same files.
//!
//! It takes the folder of the benchmarks' tables, in which `benchmarks/tpch.py` has left the queries. The two readers
//! take turns, and a time is the best of three runs.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;
use std::{env, fs};

use datafusion::arrow::util::pretty::pretty_format_batches;
use datafusion::prelude::{ParquetReadOptions, SessionContext};
use icesift_datafusion::IcesiftTable;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const TABLES: [&str; 8] = ["region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem"];
const RUNS: usize = 3;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The seconds that it takes, and its rows.
async fn timed(context: &SessionContext, sql: &str) -> Result<(f64, String)> {
    let start = Instant::now();
    let rows = context.sql(sql).await?.collect().await?;
    Ok((start.elapsed().as_secs_f64(), pretty_format_batches(&rows)?.to_string()))
}

#[tokio::main]
async fn main() -> Result<()> {
    let folder = Path::new(&env::args().nth(1).ok_or("name the folder of the tables")?).join("tpch");
    let (own, through) = (SessionContext::new(), SessionContext::new());
    for name in TABLES {
        let table = icesift::Table::open_path(folder.join(name))?;
        let files: Vec<_> = table.scan().build()?.plan_files()?.iter().map(|task| task.path().to_owned()).collect();
        own.register_table(name, own.read_parquet(files, ParquetReadOptions::new()).await?.into_view())?;
        through.register_table(name, Arc::new(IcesiftTable::new(table)?))?;
    }

    let mut ratios = Vec::new();
    for number in 1..=22 {
        let sql = fs::read_to_string(folder.join(format!("queries/{number}.sql")))?;
        let (mut before, mut after) = (f64::MAX, f64::MAX);
        for _ in 0..RUNS {
            let [(theirs, expected), (ours, found)] = [timed(&own, &sql).await?, timed(&through, &sql).await?];
            if found != expected {
                return Err(format!("the answers to query {number} differ:\n{expected}\n{found}").into());
            }
            (before, after) = (before.min(theirs), after.min(ours));
        }
        ratios.push(before / after);
        println!("datafusion q{number:<3}{:8.0} ms{:8.0} ms{:7.2}x", before * 1e3, after * 1e3, before / after);
    }
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    println!("datafusion: geometric mean {mean:.2}x, worst {:.2}x", ratios.into_iter().fold(f64::MAX, f64::min));
    Ok(())
}
