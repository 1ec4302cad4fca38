//! NumPy's files, which `files/make.py` wrote, and `.ts` and FASTA.

use hmm_io::data::{Options, Reader};

use super::{check, digest, fixture, names, plain};

#[test]
fn arrays_of_every_type_and_order_give_their_frames() {
    for name in ["f8.npy", "f4-big.npy", "f2.npy", "i8.npy", "u1.npy"] {
        assert_eq!(digest(&plain(), fixture(name)), "0 1, 2 3, 4 5, 6 7, 8 9, 10 11");
    }
    assert_eq!(digest(&plain(), fixture("fortran.npy")), "0: 0 1, 2 3, 4 5; 1: 6 7, 8 9, 10 11");
    let second = Options { columns: Some(names("2")), missing: names("5"), ..Options::default() };
    assert_eq!(digest(&Reader::new(second), fixture("f8.npy")), "1, 3, NaN, 7, 9, 11");
    let by_id = Reader::new(Options { id: Some("1".into()), ..Options::default() });
    assert!(digest(&by_id, fixture("f8.npy")).contains("only a table has"));
    for name in ["complex.npy", "objects.npy"] {
        assert!(digest(&plain(), fixture(name)).contains("cannot be read"));
    }
}

#[test]
fn an_archive_has_lengths_and_labels() {
    assert_eq!(
        digest(&plain(), fixture("stacked.npz")),
        "0/oui: 0 1, 2 3, 4 5, 6 7; 1/não: 8 9, 10 11"
    );
    assert_eq!(digest(&plain(), fixture("padded.npz")), "0/7: 0 1; 1/-1: 6 7, 8 9, 10 11");
    assert_eq!(
        digest(&plain(), fixture("misfit.npz")),
        "FILE: the lengths 4, 3 do not fit the shape [6, 2]"
    );

    let mut damaged = fixture("stacked.npz");
    let eleven = damaged.windows(8).position(|bytes| bytes == 11.0_f64.to_le_bytes()).unwrap();
    damaged[eleven] = 1;
    assert!(digest(&plain(), damaged).contains("checksum"));
}

#[test]
fn a_header_is_not_taken_at_its_word() {
    let claim = |kind: &str, order: &str, shape: &str| {
        let fields = format!("{{'descr': '{kind}', 'fortran_order': {order}, 'shape': {shape}}}\n");
        let length = (fields.len() as u32).to_le_bytes();
        digest(&plain(), [b"\x93NUMPY\x02\x00", &length[..], fields.as_bytes(), &[0; 64]].concat())
    };
    assert_eq!(claim("<f8", "False", "(2, 2)"), "0 0, 0 0");
    assert_eq!(claim("<f8", "False", "(1000000000000, 2)"), "FILE: the file is cut short");
    assert_eq!(claim("<f8", "True", "(1000000000000, 2)"), "FILE: the file is cut short");
    assert!(claim("<f8", "False", "(2, 1000000000000)").contains("at most 20000 columns"));
    assert!(claim("<f8", "False", "(1000000000000, 0, 2)").contains("no axis empty"));
    assert!(claim("<f8", "False", "(4294967296, 4294967296, 2)").contains("no file can hold"));
    assert!(claim("<f8", "False", "(0xffffffffff, 0xffffffffff, 2)").contains("damaged"));
    assert!(claim("<U1000000000", "False", "(2,)").contains("too large"));
    assert!(claim("<f8", "False", &"(".repeat(5000)).contains("damaged"));
    assert!(claim("<f8", "False", &format!("({}1,)", "-".repeat(5000))).contains("damaged"));
    assert!(digest(&plain(), b"\x93NUMPY\x02\x00\xff\xff\xff\xff").contains("damaged"));
}

#[test]
fn a_line_of_a_ts_file_is_a_sequence() {
    check(
        &plain(),
        &[
            (
                "# About\n@problemName Toy\n@classLabel true Up b\n@DATA\n1,2,?:4,5,6:Up\r\n\n7:8:b\n",
                "0/Up: 1 4, 2 5, NaN 6; 1/b: 7 8",
            ),
            ("@problemName Toy\n@classLabel false\n@data\n1,2\n", "0: 1, 2"),
            ("@problemName Toy\n@targetLabel true\n@data\n1,2:0.5\n", "0: 1, 2"),
            (
                "@problemName Toy\n@data\n1,2:3\n",
                "FILE, line 3, column 2: it has 1 values, but column 1 has 2",
            ),
            ("@problemName Toy\n@data\n1:2\n3\n", "FILE, line 4: it has 1 columns"),
            ("@problemName Toy\n@data\n1,x\n", "FILE, line 3, column 1: \"x\" is not a number"),
            (
                "@problemName Toy\n@timeStamps true\n@data\n(0,1)\n",
                "FILE, line 2: values with time stamps",
            ),
        ],
    );
}

#[test]
fn a_fasta_record_is_a_sequence_of_letters() {
    let reader = Reader::new(Options { missing: names("N"), ..Options::default() });
    check(
        &reader,
        &[
            (
                ">one a phage\r\nTGca\r\n;note\r\n\r\nnA\r\n>two\r\nC",
                "one: 3, 2, 1, 0, NaN, 0; two: 1",
            ),
            (">one\nAC\n>one\nGT\n", "FILE, line 3: the id \"one\" comes back"),
            (">one\nAC>two\nGT\n", "FILE, line 2: a `>` stands in the middle"),
        ],
    );
}
