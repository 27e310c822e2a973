//! Samples, and the Markdown table of results.

use std::fmt;
use std::time::Duration;

#[derive(Clone, Default)]
pub struct Samples(pub Vec<Duration>);

impl Samples {
    /// The smallest sample that this share of them does not exceed.
    pub fn quantile(&self, share: f64) -> Option<Duration> {
        let mut sorted = self.0.clone();
        sorted.sort();
        sorted.get(((sorted.len() as f64 * share).ceil() as usize).saturating_sub(1)).copied()
    }

    pub fn median(&self) -> Option<Duration> {
        self.quantile(0.5)
    }
}

#[derive(Default)]
pub struct Table(Vec<[String; 6]>);

impl Table {
    pub fn add(&mut self, cells: [&str; 6]) {
        self.0.push(cells.map(str::to_owned));
    }

    /// A row that says how many times sooner cmtune is.
    pub fn ratio(
        &mut self,
        measure: &str,
        ours: Option<Duration>,
        theirs: Option<Duration>,
        goal: &str,
        note: &str,
    ) {
        let ratio = ours.zip(theirs).map(|(ours, theirs)| format!("{:.1}x", theirs.div_duration_f64(ours)));
        self.add([measure, &time(ours), &time(theirs), ratio.as_deref().unwrap_or("-"), goal, note]);
    }
}

pub fn time(duration: Option<Duration>) -> String {
    match duration.map(|duration| duration.as_secs_f64()) {
        None => "no sample".to_owned(),
        Some(seconds @ 1.0..) => format!("{seconds:.2} s"),
        Some(seconds) => format!("{:.1} ms", seconds * 1000.0),
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "| Measure | cmtune | Against | Ratio | Must reach | Samples |\n|---|---|---|---|---|---|"
        )?;
        self.0.iter().try_for_each(|row| writeln!(f, "| {} |", row.join(" | ")))
    }
}
