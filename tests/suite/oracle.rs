//! Plain scalar answers from a table of log-densities, which share no code with the library.

use hmmkit::Chain;

pub type Table = Vec<Vec<f64>>;

const IMPOSSIBLE: f64 = f64::NEG_INFINITY;

pub fn log_sum_exp(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let top = values.clone().fold(IMPOSSIBLE, f64::max);
    if top == IMPOSSIBLE {
        top
    } else {
        top + values.map(|value| (value - top).exp()).sum::<f64>().ln()
    }
}

/// Subtracts the log of the row's total, and returns it.
fn recenter(row: &mut [f64]) -> f64 {
    let total = log_sum_exp(row.iter().copied());
    row.iter_mut().for_each(|value| *value -= total);
    total
}

fn exp(rows: &Table) -> Table {
    rows.iter().map(|row| row.iter().map(|value| value.exp()).collect()).collect()
}

#[derive(Debug, Default)]
pub struct Answers {
    /// The log-likelihood of each frame given the earlier ones.
    pub gains: Vec<f64>,
    pub filtered: Table,
    pub smoothed: Table,
    /// Where the smoothed probability is exactly zero, and not merely too small for a float.
    pub ruled_out: Vec<Vec<bool>>,
    /// Expected transitions.
    pub moves: Table,
    pub best: f64,
}

/// Forward, backward and Viterbi in log space, re-centred at each frame. For an impossible
/// sequence, the frame that makes it so.
pub fn recursions(chain: &Chain, table: &Table) -> Result<Answers, usize> {
    let n = chain.states();
    let a: Table = chain.transitions().map(|row| row.iter().map(|p| p.ln()).collect()).collect();
    let mut answers = Answers { moves: vec![vec![0.0; n]; n], ..Answers::default() };

    let mut alpha = Table::new();
    let mut predicted: Vec<_> = chain.initial().iter().map(|p| p.ln()).collect();
    let mut best = predicted.clone();
    for (t, b) in table.iter().enumerate() {
        let mut row: Vec<_> = (0..n).map(|j| predicted[j] + b[j]).collect();
        answers.gains.push(recenter(&mut row));
        if answers.gains[t] == IMPOSSIBLE {
            return Err(t);
        }
        predicted = (0..n).map(|j| log_sum_exp((0..n).map(|i| row[i] + a[i][j]))).collect();
        alpha.push(row);
        answers.best = (0..n).map(|j| best[j] + b[j]).fold(IMPOSSIBLE, f64::max);
        best = (0..n)
            .map(|j| (0..n).map(|i| best[i] + b[i] + a[i][j]).fold(IMPOSSIBLE, f64::max))
            .collect();
    }

    let (mut gamma, mut beta) = (alpha.clone(), vec![0.0; n]);
    for t in (1..table.len()).rev() {
        let onward = |i: usize, j: usize| a[i][j] + table[t][j] + beta[j];
        let mut xi: Vec<_> =
            (0..n * n).map(|k| alpha[t - 1][k / n] + onward(k / n, k % n)).collect();
        recenter(&mut xi);
        xi.iter().enumerate().for_each(|(k, value)| answers.moves[k / n][k % n] += value.exp());
        beta = (0..n).map(|i| log_sum_exp((0..n).map(|j| onward(i, j)))).collect();
        recenter(&mut beta);
        gamma[t - 1].iter_mut().zip(&beta).for_each(|(gamma, beta)| *gamma += beta);
        recenter(&mut gamma[t - 1]);
    }
    let ruled_out =
        gamma.iter().map(|row| row.iter().map(|&value| value == IMPOSSIBLE).collect()).collect();
    Ok(Answers { filtered: exp(&alpha), smoothed: exp(&gamma), ruled_out, ..answers })
}

/// The table of a sequence that has finished: its last frame also pays for ending.
pub fn ended(chain: &Chain, table: &[Vec<f64>]) -> Table {
    let mut table = table.to_vec();
    if let (Some(last), Some(end)) = (table.last_mut(), chain.end()) {
        last.iter_mut().zip(end).for_each(|(log, end)| *log += end.ln());
    }
    table
}

/// The probability, among `paths`, of those that have a property.
pub fn share(paths: &[(Vec<usize>, f64)], has: impl Fn(&[usize]) -> bool) -> f64 {
    let some = paths.iter().filter(|path| has(&path.0)).map(|path| path.1).collect::<Vec<_>>();
    (log_sum_exp(some.into_iter()) - total(paths)).exp()
}

pub fn total(paths: &[(Vec<usize>, f64)]) -> f64 {
    log_sum_exp(paths.iter().map(|path| path.1))
}

/// How far a score of `table` may be from the oracle's, whose own sums round too.
pub fn rounding(table: &[Vec<f64>]) -> f64 {
    1e-12 * table.iter().flatten().filter(|x| x.is_finite()).map(|x| x.abs()).fold(1e3, f64::max)
}

pub fn path_log_probability(chain: &Chain, table: &Table, path: &[usize]) -> f64 {
    let entered =
        |t: usize| if t == 0 { chain.initial() } else { chain.transitions_from(path[t - 1]) };
    path.iter().enumerate().map(|(t, &state)| entered(t)[state].ln() + table[t][state]).sum()
}

/// Every path, with its log-probability.
pub fn paths(chain: &Chain, table: &Table) -> Vec<(Vec<usize>, f64)> {
    let (n, len) = (chain.states(), table.len() as u32);
    let path = |code: usize| (0..len).map(|t| code / n.pow(t) % n).collect::<Vec<_>>();
    (0..n.pow(len))
        .map(path)
        .map(|path| (path.clone(), path_log_probability(chain, table, &path)))
        .collect()
}
