//! A stream gives what a whole reading gives, in bounded pieces.

use std::ops::ControlFlow;

use hmm_io::data::{Batch, Options, Pace, Reader};

use super::{file, plain};

const LONG: usize = 1_500_000;

fn batches(pace: Pace) -> Vec<Batch> {
    let long = "ACG".repeat(LONG / 3);
    let (file, mut batches) = (file(format!(">a\nAC\n>b\nG\n>long\n{long}\n>c\nCA\n")), Vec::new());
    let keep = |batch| {
        batches.push(batch);
        ControlFlow::Continue(())
    };
    plain().stream([&file], pace, keep).unwrap();
    let values: Vec<_> = batches.iter().flat_map(Batch::values).copied().collect();
    assert!(values == plain().read(&file).unwrap().0.values());
    batches
}

fn outline(batch: &Batch) -> Vec<(&str, usize, bool)> {
    batch.spans().iter().map(|span| (span.id.as_str(), span.frames.end, span.is_finished)).collect()
}

#[test]
fn a_long_sequence_comes_in_parts_of_its_own() {
    let batches = batches(Pace::Bounded);
    assert_eq!(
        batches.iter().map(outline).collect::<Vec<_>>(),
        [
            vec![("a", 2, true), ("b", 1, true)],
            vec![("long", 1 << 20, false)],
            vec![("long", LONG, true)],
            vec![("c", 2, true)],
        ]
    );
}

#[test]
fn or_whole_if_it_must() {
    let batches = batches(Pace::Sequences);
    assert_eq!(outline(&batches[0]), [("a", 2, true), ("b", 1, true), ("long", LONG, true)]);
}

#[test]
fn a_consumer_can_stop_the_reading() {
    let files = [file("x\n1\n2\n"), file("x\n1\nbad\n")];
    let summary = plain().stream(&files, Pace::Live, |_| ControlFlow::Break(())).unwrap();
    assert_eq!(summary.frames, 2);
}

#[test]
fn a_frame_knows_its_line_and_its_time() {
    let reader = Reader::new(Options { time: Some("date".into()), ..Options::default() });
    let (batch, _) = reader.read(file("date,x\nMon,1\nTue,5\n\nWed,2\n")).unwrap();
    let span = &batch.spans()[0];
    let places: Vec<_> =
        (0..3).map(|frame| (span.line(frame).unwrap(), span.time(frame).unwrap())).collect();
    assert_eq!(places, [(2, "Mon"), (3, "Tue"), (5, "Wed")]);
}
