//! What long sequences and streams cost: `cargo bench --bench long`.
//!
//! Each job runs in a process of its own, whose peak memory it reads from Linux's `/proc`.

use std::error::Error;
use std::hint::black_box;
use std::ops::ControlFlow;
use std::process::Command;
use std::time::Instant;

use hmmkit::emission::Normal;
use hmmkit::rand::{SeedableRng, rngs::StdRng};
use hmmkit::stream::{Filter, LagSmoother, OnlineViterbi};
use hmmkit::{Chain, Hmm, Trainer, score_matrix, smooth_all, viterbi_all};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const FRAMES: usize = 10_000_000;
const STATES: usize = 64;
const STREAM_FRAMES: usize = 100_000_000;
const CHUNK: usize = 100_000;

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["latency"] => latency(),
        ["stream"] => stream(),
        [chain, job] => whole(chain, job),
        _ => {
            let jobs = ["score", "viterbi", "smooth", "smooth_each", "em"];
            let wholes = ["ergodic", "left-to-right"].map(|chain| jobs.map(|job| vec![chain, job]));
            for job in [vec!["latency"], vec!["stream"]].into_iter().chain(wholes.concat()) {
                let status = Command::new(std::env::current_exe()?).args(job).status()?;
                status.success().then_some(()).ok_or("a job failed")?;
            }
            Ok(())
        }
    }
}

fn levels(chain: Chain) -> Result<Hmm<Normal>> {
    let levels = (0..chain.states()).map(|state| Normal::new(2.0 * state as f64, 1.0));
    Ok(Hmm::new(chain, levels.collect::<hmmkit::Result<Vec<_>>>()?)?)
}

/// Drawn in parts, so that drawing leaves no higher peak than the frames themselves.
fn draw(model: &Hmm<Normal>, rng: &mut StdRng, frames: usize) -> Result<Vec<f64>> {
    let (mut values, mut model) = (Vec::with_capacity(frames), model.clone());
    while values.len() < frames {
        let part = model.sample(rng, CHUNK.min(frames))?;
        values.extend(part.values());
        let next = model.chain().transitions_from(part.states[part.states.len() - 1]).to_vec();
        model = model.clone().with_chain(model.chain().clone().with_initial(next)?)?;
    }
    Ok(values)
}

fn peak_mebibytes() -> Result<f64> {
    let status = std::fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).ok_or("no VmHWM")?;
    Ok(line.trim().trim_end_matches(" kB").parse::<f64>()? / 1024.0)
}

fn latency() -> Result<()> {
    for states in [4, STATES] {
        let model = levels(Chain::ergodic(states, 0.9)?)?;
        let frames = draw(&model, &mut StdRng::seed_from_u64(1), CHUNK)?;
        let report = |name: &str, push: &mut dyn FnMut(f64) -> hmmkit::Result<()>| {
            let start = Instant::now();
            frames.iter().try_for_each(|&x| push(x))?;
            let nanoseconds = start.elapsed().as_secs_f64() * 1e9 / frames.len() as f64;
            println!("{name}, {states} states: {nanoseconds:.0} ns a frame");
            Result::Ok(())
        };
        let (mut filter, mut decoder) =
            (Filter::new(model.clone()), OnlineViterbi::new(model.clone()));
        let mut smoother = LagSmoother::new(model, 10)?;
        report("Filter::push", &mut |x| filter.push(&[x]))?;
        report("OnlineViterbi::push", &mut |x| decoder.push(&[x]).map(drop))?;
        report("LagSmoother::push, lag 10", &mut |x| smoother.push(&[x]).map(drop))?;
    }
    Ok(())
}

fn stream() -> Result<()> {
    let (model, rng) = (levels(Chain::ergodic(4, 0.9)?)?, &mut StdRng::seed_from_u64(1));
    let (mut double, mut single) = (Filter::new(model.clone()), Filter::new(model.clone()));
    let (mut seconds, mut early_peak) = (0.0, None);
    while double.frame_count() < STREAM_FRAMES {
        let chunk = draw(&model, rng, CHUNK)?;
        let start = Instant::now();
        double.extend(&chunk)?;
        seconds += start.elapsed().as_secs_f64();
        single.extend(&chunk.iter().map(|&x| x as f32).collect::<Vec<_>>())?;
        if double.frame_count() == STREAM_FRAMES / 100 {
            early_peak = Some(peak_mebibytes()?);
        }
    }
    println!(
        "Filter::extend, {STREAM_FRAMES} frames: {:.0} ns a frame; f32 is off by a relative {:.1e}; \
         peak {:.1} MiB after 1% and {:.1} MiB at the end",
        seconds * 1e9 / STREAM_FRAMES as f64,
        (single.log_likelihood() / double.log_likelihood() - 1.0).abs(),
        early_peak.ok_or("no early peak")?,
        peak_mebibytes()?,
    );
    Ok(())
}

fn whole(chain: &str, job: &str) -> Result<()> {
    let model = levels(match chain {
        "ergodic" => Chain::ergodic(STATES, 0.9)?,
        _ => Chain::left_to_right(STATES, 1.0 - STATES as f64 / FRAMES as f64)?,
    })?;
    let data = [draw(&model, &mut StdRng::seed_from_u64(1), FRAMES)?];
    let (before, start) = (peak_mebibytes()?, Instant::now());
    let output_values = match job {
        "score" => score_matrix(&[model], &data)?.into_vec().len(),
        "viterbi" => viterbi_all(&model, &data)?.remove(0)?.states.len(),
        "smooth" => smooth_all(&model, &data)?.remove(0)?.values().len(),
        "em" => Trainer::from_model(model).plain(1).fit(&data)?.objectives.len(),
        _ => model
            .smooth_each(&data[0], |_, row| ControlFlow::Continue(_ = black_box(row)))
            .map(|_| 1)?,
    };
    let seconds = start.elapsed().as_secs_f64();
    let beyond = peak_mebibytes()? - before - (8 * output_values) as f64 / f64::from(1 << 20);
    println!(
        "{job}, {chain}, {STATES} states, {FRAMES} frames: {seconds:.1} s, {:.0} MiB beyond input and output",
        beyond.max(0.0)
    );
    Ok(())
}
