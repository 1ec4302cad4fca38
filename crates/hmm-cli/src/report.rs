//! What goes to people rather than to programs: reports, progress and aligned tables.

use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tabwriter::{Alignment, TabWriter};

static IS_QUIET: AtomicBool = AtomicBool::new(false);

pub fn silence() {
    IS_QUIET.store(true, Ordering::Relaxed);
}

/// Writes to standard error. If nobody listens, the work goes on.
pub fn say(text: impl Display) {
    if !IS_QUIET.load(Ordering::Relaxed) {
        _ = writeln!(io::stderr(), "{text}");
    }
}

/// A line that counts `things` while it lives, on a terminal only.
pub fn progress(verb: &'static str, things: &str) -> ProgressBar {
    if IS_QUIET.load(Ordering::Relaxed) {
        return ProgressBar::hidden();
    }
    let template = format!("{{spinner}} {{prefix}} {{elapsed}}, {{human_pos}} {things}{{msg}}");
    let style = ProgressStyle::with_template(&template).expect("a valid template");
    let bar = ProgressBar::new_spinner()
        .with_style(style)
        .with_prefix(verb)
        .with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(100));
    }
    bar
}

/// A user's text with its control characters spelt out, so that none acts on a terminal.
pub fn printable(text: &(impl Display + ?Sized)) -> String {
    let spell = |c: char| match c {
        '\u{fffe}' | '\u{ffff}' => c.escape_unicode().to_string(),
        _ if c.is_control() => c.escape_debug().to_string(),
        _ => c.into(),
    };
    text.to_string().chars().map(spell).collect()
}

/// A number to four significant digits, or with all the digits before its point.
pub fn rounded(value: f64) -> String {
    if value != 0.0 && !(1e-4..1e12).contains(&value.abs()) {
        return format!("{value:.3e}");
    }
    let decimals = (3.0 - value.abs().log10().floor()).clamp(0.0, 7.0) as usize;
    let text = format!("{value:.decimals$}");
    if decimals > 0 { text.trim_end_matches('0').trim_end_matches('.').into() } else { text }
}

/// Rows with their cells aligned on the right, and no line end after the last.
pub fn table(rows: impl IntoIterator<Item: IntoIterator<Item: Display>>) -> String {
    let mut table = TabWriter::new(Vec::new()).alignment(Alignment::Right).minwidth(0).padding(2);
    for row in rows {
        let cells: String = row.into_iter().map(|cell| printable(&cell) + "\t").collect();
        writeln!(table, "{cells}").expect("a write to memory");
    }
    let text = table.into_inner().expect("a write to memory");
    let lines: Vec<_> = String::from_utf8_lossy(&text)
        .lines()
        .map(|line| format!("  {}", line.trim_end()))
        .collect();
    lines.join("\n")
}
