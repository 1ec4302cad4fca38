//! Tables as people save them.

use std::io::Write;

use hmm_io::data::{Decimal, Options, Reader};

use super::{check, digest, fixture, names, plain, read};

#[test]
fn every_dialect_gives_the_same_frames() {
    let dialects = [
        "x,y\n1.5,-2\n3,4.25\n0.5,7",
        "\u{feff}x,y\r\n1.5,-2\r\n3,4.25\r\n0.5,7\r\n",
        "x,y\r1.5,-2\r3,4.25\r0.5,7\r",
        "x\ty\n1.5\t-2\n3\t4.25\n0.5\t7\n",
        "x;y\n1,5;-2\n3;4,25\n0,5;7\n",
        "sep=;\nx;y\n1,5;−2\n3;4,25\n0,5;7\n",
        "x y\n1,5 -2\n3 4,25\n0,5 7\n",
        "x|y\n1.5|-2\n3|4.25\n0.5|7\n",
        "   x     y\n 1.5    -2\n   3 \t4.25\n  .5  +7e0  \n",
        "\"x\",\"y\"\n\"1,5\",\"-2\"\n\"3\",\"4,25\"\n\"0,5\",\"7\"\n",
        "x , \"y\"\n 1.5 , \"-2\"\n3,\u{a0}4.25\n0.5, 7\n",
        "1.5,-2\n3,4.25\n0.5,7\n",
        "# x y\n1.5 -2\n3 4.25\n0.5 7\n",
        "# made in 2020\n1.5 -2\n3 4.25\n0.5 7\n",
        "Readings, as of 2020\n\nx,y\n1.5,-2\n\n  \n3,4.25\n0.5,7\n,\n,\n",
        "Readings,\n,\nx,y\n1.5,-2\n3,4.25\n0.5,7\n",
        "x,y,\n1.5,-2,\n3,4.25,\n0.5,7,\n",
        "x,y\n1.5,-2,\n3,4.25,\n0.5,7,\n",
        "\"\",\"x\",\"y\"\n\"1\",1.5,-2\n\"2\",3,4.25\n\"3\",0.5,7\n",
        "\"x\" \"y\"\n\"4\" 1.5 -2\n\"9\" 3 4.25\n\"12\" 0.5 7\n",
        "x\ty\n1\t1.5\t-2\n2\t3\t4.25\n3\t0.5\t7\n",
        ",0,1\n0,1.5,-2\n1,3,4.25\n2,0.5,7\n",
        "note,x,y\n\"a, \"\"b\"\"\nc\",1.5,-2\n5\" nail,3,4.25\n,0.5,7\n",
        "date,400,500\n2020-01-01,1.5,-2\n2020-01-02,3,4.25\n2020-01-03,0.5,7\n",
        "date,x,y\n1 Jan 2020,1.5,-2\n2 Jan 2020,3,4.25\n3 Jan 2020,0.5,7\n",
    ];
    check(&plain(), &dialects.map(|text| (text, "1.5 -2, 3 4.25, 0.5 7")));

    let wide: Vec<_> = dialects[1].encode_utf16().flat_map(u16::to_be_bytes).collect();
    let mut zipped = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    zipped.write_all(&wide).unwrap();
    let zipped = zipped.finish().unwrap();
    assert_eq!(digest(&plain(), wide), "1.5 -2, 3 4.25, 0.5 7");
    assert_eq!(digest(&plain(), &zipped), "1.5 -2, 3 4.25, 0.5 7");
    assert_eq!(digest(&plain(), &zipped[..zipped.len() - 9]), "FILE: the file is cut short");
}

#[test]
fn gaps_keep_their_frames() {
    check(
        &plain(),
        &[
            ("x,y\n,2\nNA,nan\n,\n5,NaN\n7,1\n", "NaN 2, NaN NaN, NaN NaN, 5 NaN, 7 1"),
            ("x\nNA\n1\n\"\"\n2\n", "NaN, 1, NaN, 2"),
            ("NA\n1\n2\n", "NaN, 1, 2"),
            ("a,\na,0.3\na,5.1\n", "NaN, 0.3, 5.1"),
            (",x\n2020-01-01,\n2020-01-02,0.5\n2020-01-03,0.1\n", "NaN, 0.5, 0.1"),
            ("id,x\na,1\n,\na,\na,3\n", "a: 1, NaN, 3"),
        ],
    );
}

#[test]
fn a_name_may_look_like_a_gap() {
    let reader = Reader::new(Options { missing: names("M"), ..Options::default() });
    check(
        &reader,
        &[("Na\n1\n", "1"), ("site,M,F\na,M,M\nb,1,M\nc,2,3\nd,4,5\n", "NaN NaN, 1 NaN, 2 3, 4 5")],
    );
}

#[test]
fn a_climate_record_has_words_and_marks_for_gaps() {
    let options =
        Options { columns: Some(names("low,High")), missing: names("-99,M"), ..Options::default() };
    let found = digest(&Reader::new(options.clone()), fixture("climate.txt"));
    assert!(
        found.starts_with("31 45.6, 33.1 50.3, NaN NaN, 44.2 NaN, NaN 76.1, 64 86.9"),
        "{found}"
    );

    let (_, summary) =
        read(&Reader::new(Options { columns: None, ..options }), fixture("climate.txt")).unwrap();
    assert_eq!(
        summary.to_string(),
        "Read 1 sequence, 12 frames, 4 missing values\n  columns: High, Low\n  left out: Month, Year"
    );
    assert_eq!(
        digest(&plain(), fixture("climate.txt")),
        "FILE, line 5, column High: \"M\" is not a number"
    );
}

#[test]
fn what_could_be_misread_is_refused_with_its_place() {
    check(
        &plain(),
        &[
            ("x,y\r\n\r\n1,2\r\n3,inf\r\n", "FILE, line 4, column y: \"inf\" is not finite"),
            (
                "x,y\n1,2\n3\n5,6\n",
                "FILE, line 3: the table has 2 columns, but the row \"3\" has 1",
            ),
            ("x,y\n1,2\n3,4,5\n5,6\n", "FILE, line 3: the table has 2 columns"),
            ("x\ty\n1,234\t2\n5\t6\n", "FILE, line 2, column x: the mark in \"1,234\" may be"),
            ("x;y\n987;1\n1.012;2\n", "FILE: the mark in \"1.012\" may be"),
            ("x;y\n1,234;5\n987;3\n", "FILE: the mark in \"1,234\" may be"),
            ("x\ty\n1.234\t5\n987\t3\n", "FILE: the mark in \"1.234\" may be"),
            ("x\n1,5\n2,7\n3,1\n", "FILE, line 1: the rows have 2 cells"),
            ("N/A\n1\n2\n", "FILE, line 1, column 1: \"N/A\" is not a number"),
            ("x;y\n1.234;2,5\n", "FILE, line 2, column x: \"1.234\" has a point"),
            ("x;y\n1.5;2,5\n", "FILE, line 2, column y: \"2,5\" has a comma"),
            ("x\n1,5\n7,25\n", "FILE, line 1: the rows have 2 cells"),
            ("1,5\n7,05\n", "FILE, line 2: \"7,05\" may be one number, or two"),
            ("-0,5\n7,25\n", "FILE, line 1: \"-0,5\" may be one number, or two"),
            ("x\n1,5\n", "FILE, line 1: the rows have 2 cells"),
            ("day,x\nMon,1,5\nTue,7,25\nWed,3,5\n", "FILE, line 1: the rows have 3 cells"),
            ("x,y\nkg,m\n1,2\n3,4\n", "FILE, line 1: either this line"),
            ("0,1\n0.5,2\n", "FILE, line 1: \"0 1\" may be a header"),
            ("x,note\n1,\"a\n2,b\n", "FILE, line 2: a quote opens"),
            ("x,note\n1,\"\n2,\"\n3,c\n", "FILE, line 2: a quote opens"),
            ("site,x\na,1\nb,5\nTotal,6\n", "FILE, line 4: the last row seems to hold totals"),
            ("NA\nM\n1\n2\n", "FILE, line 2, column 1: \"M\" is not a number"),
            ("a,1\nb,2,3\nc,4,5\n", "FILE, line 1: the table has 3 columns"),
            ("x,y\n", "FILE: there is no data"),
            ("", "FILE: there is no data"),
            ("x\0,\0y\0\n\0", "FILE: this is not text"),
        ],
    );
    assert!(digest(&plain(), "1,".repeat(20_000)).ends_with("more than 20000 cells"));
    assert!(digest(&plain(), b"H\xf6he\n1\n").contains("is not UTF-8"));
    assert_eq!(
        digest(&plain(), "1".repeat((1 << 20) + 1)),
        "FILE, line 1: the line is longer than 1 MiB"
    );
}

#[test]
fn a_long_table_is_checked_to_its_end() {
    let long = |last: &str| format!("site,x\n{}{last}", "a,1.5\n".repeat(20_000));
    for (last, expected) in [
        ("Total,6\n", "FILE, line 20002: the last row seems to hold totals"),
        ("a,1.5x\n", "FILE, line 20002, column x: \"1.5x\" is not a number"),
        ("a,1,5\n", "FILE, line 20002: the table has 2 columns"),
    ] {
        let found = digest(&plain(), long(last));
        assert!(found.starts_with(expected), "{found:.80}");
    }
    let commas = format!("x,y\n\"0,5\",2\n{}3,5,7\n", "1,2\n".repeat(2000));
    assert!(digest(&plain(), commas).starts_with("FILE, line 2003: the table has 2 columns"));
    assert!(digest(&plain(), long("a,1.25")).ends_with("1.5, 1.25"));
}

#[test]
fn options_settle_the_doubt() {
    let comma = Reader::new(Options { decimal: Some(Decimal::Comma), ..Options::default() });
    check(&comma, &[("x\n1,5\n7,25\n", "1.5, 7.25"), ("x\ty\n1,234\t2\n", "1.234 2")]);
    let point = Reader::new(Options { decimal: Some(Decimal::Point), ..Options::default() });
    check(&comma, &[("1,5\n7,05\n", "1.5, 7.05")]);
    check(&point, &[("1,5\n7,05\n", "1 5, 7 5")]);
    check(&plain(), &[("1,5\n7,0\n", "1 5, 7 0")]);
    let header = |line| Reader::new(Options { header: Some(line), ..Options::default() });
    check(&header(0), &[("0,1\n0.5,2\n", "0 1, 0.5 2")]);
    check(&header(1), &[("0,1\n0.5,2\n", "0.5 2")]);
    check(
        &header(2),
        &[("a,b\nx,y\n1,2\n", "1 2"), ("x\n\n1\n", "FILE, line 2: there is no header")],
    );
    let colon = Reader::new(Options { separator: Some(b':'), ..Options::default() });
    check(&colon, &[("x:y\n1:2\n", "1 2")]);
}

#[test]
fn ids_cut_the_rows_into_sequences() {
    check(
        &plain(),
        &[
            ("x,Label,ID\n1,up,b\n2,up, b\n5,7.0,a\n", "b/up: 1, 2; a/7: 5"),
            ("id,label,x\na,NA,1\nb,up,2\n", "a: 1; b/up: 2"),
            ("id,x\n1,4\n2,1\n3,9\n2,5\n", "FILE, line 5: the id \"2\" comes back"),
            ("id,x\nb,4\na,1\nb,5\n", "FILE, line 4: the id \"b\" comes back"),
            ("id,x\na,4\n,1\n", "FILE, line 3: the id is empty"),
            ("id,x\na,4\nA,1\n", "a: 4; A: 1"),
            ("id,x\nOslo,4\nOSLO,1\n", "FILE, line 3: the id \"OSLO\" is almost \"Oslo\""),
            ("id,label,x\n1,yes,4\n2,no,1\n3,Yes,2\n", "FILE, line 4: the label \"Yes\" is almost"),
            ("label,x\nup,4\ndown,1\n", "FILE, line 3: the label changes from \"up\" to \"down\""),
        ],
    );
    check(&Reader::new(Options::default()), &[("label,x\nup,4\ndown,1\n", "4, 1")]);
}
