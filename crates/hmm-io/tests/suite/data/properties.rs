//! Random tables read back as written, and damaged files are read or refused without a panic.

use std::ops::ControlFlow;

use hmm_io::data::{Options, Pace, Reader, Symbols};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{file, fixture, plain, read};

const PATCHES: [&[u8]; 20] = [
    b"",
    b",",
    b";",
    b"\t",
    b" ",
    b"\"",
    b"\n",
    b"\r",
    b":",
    b">",
    b"@",
    b"#",
    b"NA",
    b"0",
    b"99999999999",
    b"-",
    b"\0",
    b"\xff",
    b"\xef\xbb\xbf",
    b"id",
];

const CELL_PATCHES: [&str; 15] =
    ["", ",", ";", "\t", " ", "\"", "\"\"", ".", "NA", "nan", "inf", "0", "e", "b", "Sum"];

fn originals() -> Vec<Vec<u8>> {
    let texts = [
        "id,label,x\na,up,1.5\na,up,\n\"b\",down,3\n",
        "\"x\" \"y\"\n\"1\" 1 2\n\"2\" 3 4\n",
        "x;y\n1,5;2\n;\n3;4\n",
        "sky\nsun\nrain\n",
        "1\n2\n",
        "@problemName A\n@classLabel true a\n@data\n1,2:3,?:a\n",
        ">a b\nACGT\n>c\nGG\n",
    ];
    let files = ["climate.txt", "fortran.npy", "u1.npy", "stacked.npz", "padded.npz"];
    texts.map(Vec::from).into_iter().chain(files.map(fixture)).collect()
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn a_table_reads_back_bit_for_bit(
        rows in prop::collection::vec(prop::array::uniform3(prop::option::weighted(0.8, -1e9..1e9)), 1..20),
        width in 1..=3_usize,
        (separator, mark) in select(&[(",", "."), ("\t", "."), ("\t", ","), (";", ","), (";", "."), ("  ", ".")][..]),
        end in select(&["\n", "\r\n", "\r", "\n\n"][..]),
        quote in select(&["", "\""][..]),
        title in select(&["", "Some readings\n\n", "\u{feff}"][..]),
    ) {
        let line = |cells: Vec<String>| {
            let cells: Vec<_> = cells.iter().map(|cell| format!("{quote}{cell}{quote}")).collect();
            cells.join(separator) + end
        };
        let names = ["a", "b", "c"].map(String::from)[..width].to_vec();
        let mut text = title.to_owned() + &line([&["id".into()], &names[..]].concat());
        for row in &rows {
            let cell = |value: &Option<f64>| value.map_or("NA".into(), |value| value.to_string().replace('.', mark));
            text += &line(["s".into()].into_iter().chain(row[..width].iter().map(cell)).collect());
        }
        let reader = Reader::new(Options { columns: Some(names), ..Options::default() });
        let (batch, _) = read(&reader, text).map_err(TestCaseError::fail)?;
        let found: Vec<_> = batch.values().iter().map(|&value| (!value.is_nan()).then_some(value)).collect();
        prop_assert_eq!(found, rows.iter().flat_map(|row| &row[..width]).copied().collect::<Vec<_>>());
    }

    #[test]
    fn a_number_is_rounded_as_rust_rounds_it(
        numbers in prop::collection::vec((select(&["", "-", "+"][..]), any::<u64>(), 1..=20_usize, any::<Index>(), select(&["", "", "", "e-3", "E2"][..])), 30),
        mark in select(&[".", ","][..]),
    ) {
        let texts = numbers.iter().map(|(sign, digits, count, point, exponent)| {
            let digits = format!("{digits:020}");
            let (whole, fraction) = digits[20 - count..].split_at(point.index(count + 1));
            format!("{sign}{whole}.{fraction}{exponent}")
        });
        let texts: Vec<_> = ["0.5".into(), "-0".into()].into_iter().chain(texts).collect();
        let options = Options { separator: Some(b';'), ..Options::default() };
        let (batch, _) = read(&Reader::new(options), format!("x\n{}", texts.join("\n").replace('.', mark)))
            .map_err(TestCaseError::fail)?;
        let expected: Vec<_> = texts.iter().map(|text| text.parse::<f64>().unwrap().to_bits()).collect();
        prop_assert_eq!(batch.values().iter().map(|value| value.to_bits()).collect::<Vec<_>>(), expected);
    }

    /// Rows are read in place only after the first thousand, and never if a lone return ends them.
    #[test]
    fn rows_that_are_read_in_place_are_read_as_any_other(
        (header, row) in select(&[
            ("x", "1.5"),
            ("x,y", "1,-2"),
            ("id,label,day,x,y", "a,up,Mon,1.5,2e3"),
            ("day;x;y;id", "Mon;1,5;2;7"),
            ("id,x,y", "a,1,5"),
            ("day x y", "Mon 1.5 2"),
            ("x\ty\tday", "1.5\t2\tMon"),
        ][..]),
        edits in prop::collection::vec((any::<Index>(), 0..4_usize, select(&CELL_PATCHES[..])), 0..3),
        end in select(&["\n", "\r\n"][..]),
    ) {
        let mut rows = vec![row.to_owned(); 1050];
        for (index, (at, cut, patch)) in edits.into_iter().enumerate() {
            let at = at.index(row.len() + 1);
            rows[1049 - 3 * index].replace_range(at..row.len().min(at + cut), patch);
        }
        let columns = ["x", "y"].into_iter().filter(|name| header.split([',', ';', ' ', '\t']).any(|cell| cell == *name));
        let options = Options {
            columns: Some(columns.map(Into::into).collect()),
            time: header.contains("day").then(|| "day".into()),
            missing: vec!["0".into()],
            ..Options::default()
        };
        let reader = Reader::new(options).labelled();
        let account = |end: &str| {
            read(&reader, [header, &rows.join(end), ""].join(end)).map(|(batch, summary)| {
                let places = batch.spans().iter().flat_map(|span| {
                    span.frames.clone().map(move |frame| (&span.label, frame, span.line(frame), span.time(frame)))
                });
                format!("{summary} {:?} {:?}", &batch.values()[1000..], places.skip(1000).collect::<Vec<_>>())
            })
        };
        prop_assert_eq!(account(end), account("\r"));
    }

    #[test]
    fn a_damaged_file_gives_whole_frames_or_an_error(
        mut bytes in select(originals()),
        edits in prop::collection::vec((any::<Index>(), 0..4_usize, select(&PATCHES[..])), 1..6),
        has_symbols: bool,
        pace in select(&[Pace::Bounded, Pace::Live][..]),
    ) {
        for (at, cut, patch) in edits {
            let at = at.index(bytes.len() + 1);
            bytes.splice(at..bytes.len().min(at + cut), patch.iter().copied());
        }
        let reader = if has_symbols { Reader::with_symbols(Options::default(), Symbols::All) } else { plain() };
        let (mut values, mut frames) = (Vec::new(), 0);
        let outcome = reader.stream([file(&bytes)], pace, |batch| {
            values.extend_from_slice(batch.values());
            frames += batch.spans().iter().map(|span| span.frames.len()).sum::<usize>();
            ControlFlow::Continue(())
        });
        if let Ok(summary) = outcome {
            prop_assert_eq!((frames, values.len()), (summary.frames, summary.frames * summary.columns.len()));
            prop_assert!(frames > 0 && values.iter().all(|value| !value.is_infinite()));
        }
    }
}
