//! What the plots share: the page, the colours, the axes, and lines of any length.

use std::ops::Range;

use anyhow::{Result, ensure};
use hmm_io::data::Span;
use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use crate::report::printable;

pub type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
pub type Chart<'a, 'b> =
    ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

pub const INK: RGBColor = RGBColor(40, 40, 40);
/// The units in a pixel. Plotters rounds to whole units, so with one, curves would be jagged.
pub const PX: u32 = 8;
const WIDTH: u32 = 960 * PX;
const FONT: (&str, u32) = ("sans-serif", 16 * PX);
/// The height of a row of the legend, and about the width of a character in it.
const LINE: i32 = 24 * PX as i32;
const CHARACTER: i32 = LINE / 3;
const LEFT: i32 = 4 * LINE;
/// A long sequence is drawn as this many stretches, about one for each pixel.
const STRETCHES: usize = 900;

/// Okabe and Ito's colours, which most colour-blind readers can tell apart, and then other hues.
pub fn colour(index: usize) -> RGBAColor {
    const FIRST: [(u8, u8, u8); 7] = [
        (0, 114, 178),
        (230, 159, 0),
        (0, 158, 115),
        (213, 94, 0),
        (204, 121, 167),
        (86, 180, 233),
        (110, 110, 110),
    ];
    match FIRST.get(index) {
        Some(&(red, green, blue)) => RGBColor(red, green, blue).to_rgba(),
        None => HSLColor((index as f64 * 0.618).fract(), 0.65, 0.35).to_rgba(),
    }
}

/// A page with a title and a legend of `names`, under which `draw` has `height` units.
pub fn page(
    title: &str,
    names: &[String],
    height: u32,
    draw: impl FnOnce(&Area<'_>) -> Result<()>,
) -> Result<String> {
    let (mut places, mut next) = (Vec::new(), (LEFT, LINE * 3 / 2));
    for name in names.iter().map(printable) {
        let width = CHARACTER * (5 + name.chars().take(200).count() as i32);
        if next.0 > LEFT && next.0 + width > WIDTH as i32 {
            next = (LEFT, next.1 + LINE);
        }
        places.push((next, name));
        next.0 += width;
    }
    let (top, mut svg) = (next.1 + LINE, String::new());
    {
        let root =
            SVGBackend::with_string(&mut svg, (WIDTH, top as u32 + height)).into_drawing_area();
        root.fill(&WHITE)?;
        root.draw_text(
            &printable(title),
            &(FONT.0, 20 * PX).into_font().color(&INK),
            (LEFT, LINE / 2),
        )?;
        for (index, ((x, y), name)) in places.into_iter().enumerate() {
            root.draw(&Rectangle::new(
                [(x, y), (x + LINE / 2, y + LINE / 2)],
                colour(index).filled(),
            ))?;
            root.draw_text(&name, &FONT.into_font().color(&INK), (x + LINE * 3 / 4, y))?;
        }
        draw(&root.split_vertically(top).1)?;
        root.present()?;
    }
    let size =
        |unit| format!(r#"width="{}" height="{}""#, WIDTH / unit, (top as u32 + height) / unit);
    Ok(svg.replacen(&size(1), &size(PX), 1))
}

pub struct Axis<'a> {
    title: &'a str,
    range: Range<f64>,
    tick: Box<dyn Fn(&f64) -> String + 'a>,
}

impl<'a> Axis<'a> {
    /// One that takes in the finite `values`, with a margin.
    pub fn around(title: &'a str, values: impl Iterator<Item = f64>) -> Result<Self> {
        let bounds = values.filter(|value| value.is_finite()).map(|value| (value, value));
        let (low, high) = bounds.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
        ensure!(
            low > -1e150 && high < 1e150,
            "{title} runs from {low:e} to {high:e}, which is too far to draw"
        );
        let spread = if high - low > 1e-150 { high - low } else { 1.0 };
        let margin = (0.04 * spread).max(1e-9 * high.abs());
        Ok(Self::exact(title, low - margin..high + margin))
    }

    pub fn exact(title: &'a str, range: Range<f64>) -> Self {
        // Ticks are sums of steps, so 0.3 arrives as 0.30000000000000004.
        let noise = 1e-9 * (range.end - range.start);
        let tick = move |&value: &f64| match format!("{value:.11e}").parse().unwrap_or(value) {
            value if value.abs() < noise => "0".into(),
            value if (1e-4..1e7).contains(&value.abs()) => value.to_string(),
            value => format!("{value:e}"),
        };
        Self { title, range, tick: Box::new(tick) }
    }

    /// One with a name at each whole number.
    pub fn named(
        title: &'a str,
        count: usize,
        name: impl Fn(usize) -> Option<String> + 'a,
    ) -> Self {
        let tick = move |&value: &f64| {
            let index = ((value - value.round()).abs() < 1e-6 && value > -0.5)
                .then_some(value.round() as usize);
            printable(&index.and_then(&name).unwrap_or_default())
        };
        Self { title, range: -0.5..count.max(1) as f64 - 0.5, tick: Box::new(tick) }
    }

    /// The frames of a sequence, by the time column if there is one.
    pub fn frames(span: &'a Span, time: Option<&'a str>) -> Self {
        let name =
            |frame: usize| Some(span.time(frame).map_or_else(|| frame.to_string(), Into::into));
        Self::named(time.unwrap_or("frame"), span.frames.len(), name)
    }
}

/// Axes on `area`. Only the lowest of a stack of charts labels its `x`.
pub fn chart<'a, 'b>(
    area: &'a Area<'b>,
    x: &Axis<'_>,
    y: &Axis<'_>,
    is_lowest: bool,
) -> Result<Chart<'a, 'b>> {
    let mut chart = ChartBuilder::on(area)
        .margin_top(14 * PX)
        .margin_left(LINE)
        .margin_right(48 * PX)
        .x_label_area_size(if is_lowest { 48 * PX } else { 0 })
        .y_label_area_size(LEFT - LINE)
        .build_cartesian_2d(x.range.clone(), y.range.clone())?;
    chart
        .configure_mesh()
        .disable_mesh()
        .x_labels(9)
        .y_labels(6)
        .x_label_formatter(&x.tick)
        .y_label_formatter(&y.tick)
        .x_desc(printable(x.title))
        .y_desc(printable(y.title))
        .set_all_tick_mark_size(4 * PX)
        .axis_style(INK.stroke_width(PX))
        .label_style(FONT.into_font().color(&INK))
        .draw()?;
    Ok(chart)
}

/// The frames, in stretches that are each a single frame or about a pixel.
pub fn stretches(frames: usize) -> impl Iterator<Item = Range<usize>> {
    let count = frames.min(STRETCHES);
    (0..count).map(move |index| index * frames / count..(index + 1) * frames / count)
}

/// A line through a value for each frame, broken at gaps. Each stretch keeps its lowest and its
/// highest point, so no spike is lost.
pub fn trace(chart: &mut Chart<'_, '_>, values: &[f64], style: ShapeStyle) -> Result<()> {
    let mut pieces = vec![Vec::new()];
    for stretch in stretches(values.len()) {
        let points = stretch
            .filter(|&frame| values[frame].is_finite())
            .map(|frame| (frame as f64, values[frame]));
        let by_value = |a: &(f64, f64), b: &(f64, f64)| a.1.total_cmp(&b.1);
        match (points.clone().min_by(by_value), points.max_by(by_value), pieces.last_mut()) {
            (Some(low), Some(high), Some(piece)) if low == high => piece.push(low),
            (Some(low), Some(high), Some(piece)) => {
                piece.extend(if low.0 < high.0 { [low, high] } else { [high, low] })
            }
            _ => pieces.push(Vec::new()),
        }
    }
    for piece in pieces {
        match piece[..] {
            [] => {}
            [alone] => _ = chart.draw_series([Circle::new(alone, 2 * PX, style.filled())])?,
            _ => _ = chart.draw_series([PathElement::new(piece, style)])?,
        }
    }
    Ok(())
}
