//! The model file. Those in `version-1` never change: every later release must open them.

use std::fs;

use hmm_io::{Content, Describe, Destination, Label, ModelFile};
use hmmkit::emission::*;
use hmmkit::{Chain, Classifier, Hmm};
use proptest::prelude::*;

use serde_json::{Value, json};

const FAMILIES: &str = include_str!("../version-1/families.json");
const CLASSIFIER: &str = include_str!("../version-1/classifier.json");

#[test]
fn every_family_of_version_1_has_the_density_that_scipy_gives() {
    let mut frame = [1.0; 27];
    (frame[15], frame[20], frame[24], frame[25]) = (0.25, 4.0, 0.0, 0.0);
    let found = ModelFile::from_json(FAMILIES).unwrap().models()[0].log_likelihood(&[frame]);
    assert!((found.unwrap() + 37.9527898782462).abs() < 1e-12);
}

#[test]
fn version_1_files_lose_nothing_on_the_way_back() {
    for text in [FAMILIES, CLASSIFIER] {
        let saved = ModelFile::from_json(text).unwrap().to_json().unwrap();
        assert_eq!(saved.parse::<Value>().unwrap(), text.parse::<Value>().unwrap());
    }
    let file = ModelFile::from_json(CLASSIFIER).unwrap();
    assert_eq!(file.to_json().unwrap(), CLASSIFIER);
    let Content::Classifier(classifier) = file.content() else { panic!("a classifier") };
    assert_eq!(classifier.labels(), [Label::from(7), Label::from("steady")]);
}

#[test]
fn a_box_gives_up_combinators_of_plain_types() {
    let inner = Frozen(Gaussian::standard(2).unwrap().tied("all"));
    let mixture = Mixture::of(2, inner).unwrap();
    assert_eq!(mixture.clone().boxed().describe().unwrap(), mixture.describe().unwrap());

    let closure = from_density(|_: &[f64]| 1.0);
    let model = Hmm::new(Chain::ergodic(2, 0.5).unwrap(), [Normal::default().boxed(), closure]);
    let error = ModelFile::from(model.unwrap()).to_json().unwrap_err().to_string();
    assert!(error.starts_with("emissions[1]: this emission is a closure"), "{error}");
}

#[test]
fn three_combinators_in_one_box_are_told_to_box_the_inner_ones() {
    let inner = Frozen(Frozen(Poisson::default()));
    let error = Frozen(inner.clone()).boxed().describe().unwrap_err();
    assert!(error.to_string().ends_with("need a `.boxed()` of their own"));
    let mended = Frozen(inner.clone().boxed()).boxed();
    assert_eq!(mended.describe().unwrap(), Frozen(inner).describe().unwrap());
}

#[test]
fn a_classifier_comes_back_with_its_labels_converted() {
    let model = Hmm::new(Chain::ergodic(1, 1.0).unwrap(), [Poisson::default()]).unwrap();
    let classes = [(3, model.clone()), (u64::MAX, model.clone())];
    let classifier = Classifier::new(classes).unwrap().with_priors([0.25, 0.75]).unwrap();
    let file = ModelFile::from_json(&ModelFile::from(classifier).to_json().unwrap()).unwrap();
    assert!(file.clone().into_model().unwrap_err().to_string().contains("holds a classifier"));
    let loaded = file.into_classifier().unwrap();
    assert_eq!(loaded.labels(), [Label::Integer(3), "18446744073709551615".into()]);
    assert_eq!(loaded.priors(), [0.25, 0.75]);
    assert!(ModelFile::from(model).into_classifier().is_err());
}

#[test]
fn an_error_gives_the_way_to_the_bad_field() {
    let cases = [
        (FAMILIES, "\"sd\": 2.0", "\"sd\": -2.0", "emissions[0].parts[0].sd: it is -2.0, but"),
        (
            FAMILIES,
            "[0.5, 1.0]]",
            "[0.5, \"x\"]]",
            "emissions[0].parts[3].covariance[1][1]: invalid type: string \"x\"",
        ),
        (
            FAMILIES,
            "\"rate\": 2.0",
            "\"rat\": 2.0",
            "emissions[0].parts[16].components[1].rat: unknown field",
        ),
        (FAMILIES, "\"rate\": 0.5", "\"rate\": 0", "emissions[0].parts[18].inner.rate: it is 0.0"),
        (FAMILIES, "\"gamma\"", "\"gama\"", "emissions[0].parts[7]: unknown variant `gama`"),
        (
            FAMILIES,
            "\"dof\": 4.5",
            "\"dof\": 4.5, \"dof\": 3",
            "emissions[0].parts[4]: duplicate field `dof`",
        ),
        (FAMILIES, "[[1.0]]", "[[0.9]]", "transitions[0]: it sums to 0.9"),
        (FAMILIES, "\"version\": 1", "\"news\": 0, \"version\": 2", "version: it is 2, but"),
        (FAMILIES, "\"hmmkit\"", "\"other\"", "format: it is \"other\""),
        (FAMILIES, "\"initial\"", "\"start\"", "start: unknown field"),
        (CLASSIFIER, "\"busy\"", "\"calm\"", "classes[0].model.states: \"calm\" comes twice"),
        (
            CLASSIFIER,
            "[0.25]",
            "[0.5]",
            "classes[1].model: transitions[0] with end[0] sums to 1.25",
        ),
        (CLASSIFIER, "\"prior\": 0.75,", "", "classes[1]: missing field `prior`"),
        (CLASSIFIER, "[\"count\"]", "[\"a\", \"b\"]", "columns: it has 2 entries, but needs 1"),
        (
            CLASSIFIER,
            "\"states\"",
            "\"columns\": [\"x\"], \"states\"",
            "classes[0].model.columns: it is [\"x\"]",
        ),
        (CLASSIFIER, "\"columns\"", "\"initial\": [1], \"columns\"", "initial: in a classifier"),
    ];
    for (text, old, new, expected) in cases {
        let error = ModelFile::from_json(&text.replacen(old, new, 1)).unwrap_err().to_string();
        assert!(error.starts_with(expected), "{error}");
    }
}

fn file_of(emissions: &[Value]) -> hmm_io::Result<ModelFile> {
    let transitions = vec![vec![1.0 / emissions.len() as f64; emissions.len()]; emissions.len()];
    ModelFile::from_json(
        &json!({"format": "hmmkit", "version": 1, "transitions": transitions, "emissions": emissions}).to_string(),
    )
}

#[test]
fn states_must_number_their_symbols_alike() {
    let coin =
        |symbols| json!({"family": "categorical", "probabilities": [0.1, 0.9], "symbols": symbols});
    let file = file_of(&[coin(json!([1, 6])), coin(Value::Null)]).unwrap();
    assert_eq!(file.alphabets().unwrap()[0].unwrap(), ["1", "6"]);
    let error = file_of(&[coin(json!(["H", "T"])), coin(json!(["T", "H"]))]).unwrap_err();
    assert!(error.to_string().starts_with("emissions[1]: its symbols are [\"T\", \"H\"]"));
}

#[test]
fn nesting_stops_at_its_limit() {
    let wrap = |inner, _| json!({"family": "frozen", "inner": inner});
    let nested = |depth| file_of(&[(0..depth).fold(json!({"family": "poisson", "rate": 1}), wrap)]);
    assert!(nested(16).is_ok());
    assert!(nested(17).unwrap_err().to_string().ends_with("more than 16 deep"));
    let error = ModelFile::from_json(&"[".repeat(100_000)).unwrap_err();
    assert!(error.to_string().contains("recursion limit"));
}

#[test]
fn a_file_from_notepad_loads() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.json");
    let marked = format!("\u{feff}{}", CLASSIFIER.replace('\n', "\r\n"));
    let wide = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [marked.into_bytes(), wide] {
        fs::write(&path, bytes).unwrap();
        assert_eq!(ModelFile::load(&path).unwrap().to_json().unwrap(), CLASSIFIER);
    }
}

#[test]
fn a_failed_save_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.json");
    fs::write(&path, "old").unwrap();
    let model = Hmm::new(Chain::ergodic(1, 1.0).unwrap(), [from_density(|_: &[f64]| 1.0)]);
    assert!(ModelFile::from(model.unwrap()).save(&path).is_err());
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);

    assert!(Destination::new(&folder).is_err());
    assert!(Destination::new(folder.path().join("missing/model.json")).is_err());
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link() {
    let folder = tempfile::tempdir().unwrap();
    let (path, link) = (folder.path().join("model.json"), folder.path().join("latest.json"));
    fs::write(&path, "old").unwrap();
    std::os::unix::fs::symlink(&path, &link).unwrap();
    Destination::new(&link).unwrap().write(b"new").unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "new");
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn floats_survive_bit_for_bit(
        mean in prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL | prop::num::f64::ZERO,
        sd in 1e-100..1e100,
        stay in 0.0..1.0,
        slack in 0.985..1.015,
        ends: bool,
    ) {
        let rows = [[stay * slack, (1.0 - stay) * slack], [1e-300, 1.0]];
        let chain = if ends { Chain::with_end(rows, [1e-3, 0.0])? } else { Chain::new(rows)? };
        let model = Hmm::new(chain, [Normal::new(mean, sd)?, Normal::default()])?;
        let file = ModelFile::from_json(&ModelFile::from(model.clone()).to_json()?)?;
        let loaded: &Normal = file.models()[0].emissions()[0].downcast_ref().unwrap();
        prop_assert_eq!((loaded.mean().to_bits(), loaded.sd().to_bits()), (mean.to_bits(), sd.to_bits()));
        prop_assert_eq!(file.models()[0].chain(), model.chain());
    }

    #[test]
    fn a_damaged_file_is_refused_or_can_be_saved_again(
        text in prop::sample::select(&[FAMILIES, CLASSIFIER][..]),
        at: prop::sample::Index,
        cut in 0..6_usize,
        patch in prop::sample::select(&["", "-", "0", "1e308", "e-320", "[]", "null", "\"", "]", ","][..]),
    ) {
        let (mut text, at) = (text.to_owned(), at.index(text.len() - cut));
        text.replace_range(at..at + cut, patch);
        if let Ok(file) = ModelFile::from_json(&text) {
            let saved = file.to_json()?;
            prop_assert_eq!(ModelFile::from_json(&saved)?.to_json()?, saved);
        }
    }
}
