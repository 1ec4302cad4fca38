"""Families against SciPy, and callables against families."""

import math
import pickle

import numpy as np
import pytest
from hmmkit import HMM, Chain, HMMClassifier, score_matrix
from hmmkit import emission as e
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

COVARIANCE = [[2.0, 0.5], [0.5, 1.0]]
TWINS = [
    (e.Normal(1, 2), stats.norm(1, 2)),
    (e.SphericalGaussian([1, 2], 3), stats.multivariate_normal([1, 2], 3)),
    (e.DiagonalGaussian([1, 2], [3, 4]), stats.multivariate_normal([1, 2], [3, 4])),
    (e.Gaussian([1, 2], COVARIANCE), stats.multivariate_normal([1, 2], COVARIANCE)),
    (e.StudentT([1, 2], COVARIANCE, 5), stats.multivariate_t([1, 2], COVARIANCE, 5)),
    (e.Exponential(2), stats.expon(scale=0.5)),
    (e.Gamma(2, 3), stats.gamma(2, scale=3)),
    (e.LogNormal(1, 0.5), stats.lognorm(0.5, scale=math.e)),
    (e.Beta(2, 3), stats.beta(2, 3)),
    (e.VonMises(1, 2), stats.vonmises(2, 1)),
    (e.Bernoulli(0.3), stats.bernoulli(0.3)),
    (e.Categorical([0.25, 0.5, 0.25]), stats.binom(2, 0.5)),
    (e.Multinomial([0.3, 0.7], 5), stats.multinomial(5, [0.3, 0.7])),
    (e.Poisson(4), stats.poisson(4)),
    (e.NegativeBinomial(6, 2), stats.nbinom(2, 0.25)),
    (e.Product([e.Normal(), e.Normal(1, 2)]), stats.multivariate_normal([0, 1], [1, 4])),
    (e.ZeroInflated(0.5, "counts", e.Bernoulli(0.6)), stats.bernoulli(0.3)),
    (e.Mixture([0.5, 0.5], [e.Bernoulli(0.2), e.Bernoulli(0.6)]), stats.bernoulli(0.4)),
    (e.Frozen(e.Normal(1, 2)), stats.norm(1, 2)),
]


@pytest.mark.parametrize(("family", "twin"), TWINS, ids=lambda one: type(one).__name__)
def test_a_family_is_its_twin_in_scipy(family, twin):
    ours, theirs = HMM([family], [[1]]), HMM([twin], [[1]])
    for source in (ours, theirs):
        X = source.sample(200, random_state=0)[0]
        density = twin.logpdf if hasattr(twin, "logpdf") else twin.logpmf
        assert_allclose([ours.score(X), theirs.score(X)], density(X).sum(), rtol=1e-10)
    assert HMM(family, n_components=1).fit(X).score(X) > ours.score(X) - 1e-6
    assert pickle.loads(pickle.dumps(family)) == family == eval(repr(family), vars(e))


def test_autoregression_recovers_its_coefficient():
    truth = HMM([e.Regression([[0.8]], [1], [[0.25]])], [[1]])
    series = truth.sample_lagged([0], 3000, random_state=0)[0]
    fitted = HMM(e.Regression.standard(1, 1), n_components=1).fit(e.Regression.lagged(series, 1))
    slope, intercept = np.polyfit(series[:-1, 0], series[1:, 0], 1)
    state = fitted.emissions_[0]
    assert_allclose([state.coefficients[0, 0], state.intercept[0]], [slope, intercept])
    assert abs(slope - 0.8) < 0.05


def test_the_form_of_sktime():
    densities = [(stats.norm.pdf, {"loc": center, "scale": 0.25}) for center in (3.5, -5)]
    model = HMM(densities, np.array([[0.25, 0.75], [0.666, 0.333]]))
    frames = np.array([3.7, 3.2, 3.4, 3.6, -5.1, -5.2, -4.9])
    assert_allclose(model.score(frames), -5.745446118301092)
    assert model.predict(frames).tolist() == [0, 0, 0, 0, 1, 1, 1]
    assert model.fit(frames).predict(frames).tolist() == [0, 0, 0, 0, 1, 1, 1]


def scalar_normal(x):
    return math.exp(-0.5 * x * x) / math.sqrt(2 * math.pi)


@pytest.mark.parametrize(
    "first", [stats.norm(), stats.norm.pdf, scalar_normal, e.from_log_density(stats.norm.logpdf)]
)
@pytest.mark.parametrize("second", [e.Normal(3, 1.5), stats.norm(3, 1.5)])
def test_callables_mix_with_families(levels, first, second):
    model = HMM([first, second], levels.chain)
    X = levels.sample(60, random_state=0)[0]
    X[7] = np.nan
    for data in ((X,), (X, [20, 0, 40]), ([X[:9], X[9:]],), (X[:1],), ([],)):
        assert_allclose(model.score(*data), levels.score(*data))
        assert_allclose(model.predict_proba(*data), levels.predict_proba(*data), atol=1e-12)
    scores = score_matrix([levels, model], X, [30, 30])
    assert_allclose(scores[:, 0], scores[:, 1])


def test_training_leaves_callables_alone_and_fits_the_rest():
    X = HMM([e.Exponential(1), e.Normal(-1, 2)], Chain.ergodic(2, 0.9)).sample(500, 0)[0]
    chain, fixed = Chain.ergodic(2, 0.6), e.from_log_density(stats.expon.logpdf)
    ours = HMM([fixed, e.Normal()], chain).fit(X)
    reference = HMM([e.Exponential(1), e.Normal()], chain, freeze=[0]).fit(X)
    assert ours.emissions_[0] is fixed
    assert_allclose(ours.transmat_, reference.transmat_)
    assert_allclose(ours.emissions_[1].sd, reference.emissions_[1].sd)


def test_classes_may_have_their_own_callables():
    models = {mean: HMM([stats.norm(mean)], [[1]]) for mean in (0, 5)}
    assert HMMClassifier.from_models(models).predict([[4, 6], [1]]).tolist() == [5, 0]


def test_a_callable_is_called_once_with_the_values_as_given():
    calls = []
    model = HMM([lambda x: calls.append(x) or np.array([0.25, 0.75])[x]], [[1]])
    assert_allclose(model.score([[0, 1, 1], [1]]), math.log(0.25 * 0.75**3))
    assert_array_equal(calls, [[0, 1, 1, 1]], strict=True)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.float32])
def test_a_callable_computes_in_a_wide_type(dtype):
    model = HMM([lambda x: np.exp(-(x - 30) * (x - 30) / 2)], [[1]])
    assert_allclose(model.score(np.array([10], dtype)), -200)


def test_distributions_of_scipy_that_need_care():
    assert_allclose(HMM([stats.Binomial(n=2, p=0.5)], [[1]]).score([1]), math.log(0.5))
    with pytest.raises(ValueError, match="found 1 columns, but expected 2"):
        HMM([stats.multivariate_normal([0, 0])], [[1]]).score([1.0, 2.0, 3.0])


@pytest.mark.parametrize("variable", [stats.Normal(mu=3, sigma=1), stats.Binomial(n=6, p=0.5)])
def test_scipys_random_variables_can_be_sampled(variable):
    model = HMM([variable], [[1]])
    X = model.sample(2000, random_state=0)[0]
    assert X.shape == (2000, 1)
    assert abs(X.mean() - 3) < 0.1
    assert_array_equal(X, model.sample(2000, random_state=0)[0])


def test_an_exception_about_the_whole_array_is_not_masked():
    def density(x):
        if (x < 0).any():
            raise ValueError("negative")
        return x

    with pytest.raises(ValueError, match="negative"):
        HMM([density], [[1]]).score([1.0, -1.0])


def test_a_function_of_one_frame_is_not_fooled_by_a_square_array():
    model = HMM([e.from_log_density(lambda x: -x[0] - 2 * x[1])], [[1]])
    assert model.score(np.array([[1.0, 2.0], [30.0, 40.0]])) == pytest.approx(-115)


@pytest.mark.parametrize("error", [ValueError("mine"), KeyError("mine"), KeyboardInterrupt()])
def test_exceptions_come_back_intact(error):
    def density(x):
        raise error

    model = HMM([density], [[1]])
    for call in (model.score, model.fit, model.forecast):
        with pytest.raises(type(error)) as caught:
            call([1.0, 2.0])
        assert caught.value is error
        assert caught.traceback[-1].name == "density"


@pytest.mark.parametrize(("bad", "shown"), [(-1, "NaN"), (np.nan, "NaN"), (np.inf, "inf")])
def test_a_bad_density_names_its_place(bad, shown):
    model = HMM([e.Normal(), lambda x: np.where(x == 7, bad, 0.1)], Chain.ergodic(2, 0.5))
    message = f"sequence 1, frame 2: the log-density of state 1 is {shown}"
    with pytest.raises(ValueError, match=message):
        model.score([[0.0], [0.0, 1.0, 7.0]])


def test_a_table_of_log_likelihoods(levels):
    X = levels.sample(50, random_state=0)[0]
    table = stats.norm.logpdf(X, [0, 3], [1, 1.5])
    model = HMM.precomputed(levels.chain)
    assert_allclose(model.predict_proba(table, [20, 30]), levels.predict_proba(X, [20, 30]))
    assert_allclose(model.score(table.astype(np.float32)), levels.score(X), rtol=1e-5)
    table[3, 0] = -np.inf
    assert model.predict_proba(table)[3, 0] == model.fit(table).predict_proba(table)[3, 0] == 0
    table[4] = np.nan
    with pytest.raises(ValueError, match="frame 4: the log-density of state 0 is NaN"):
        model.score(table)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: e.Normal(0, -1), ValueError, "sd.*-1.0, but must be positive"),
        (lambda: e.Gaussian([0, np.nan], COVARIANCE), ValueError, r"mean\[1\] is nan"),
        (lambda: e.Gaussian([0, 0], [[1, 2], [2, 1]]), ValueError, "not positive definite"),
        (lambda: e.Normal(10**400), ValueError, "mean is not an array of numbers"),
        (lambda: HMM([abs], [[1]]).score(np.zeros((3, 0))), ValueError, "found 0 columns"),
        (lambda: e.Gaussian.standard(-1), ValueError, "width is -1"),
        (lambda: e.Mixture([1], [stats.norm()]), TypeError, "only built-in families"),
        (lambda: HMM([e.Normal, e.Normal]), TypeError, "the class Normal"),
        (lambda: HMM([3], [[1]]), TypeError, r"emissions\[0\] is 3"),
        (lambda: HMM([e.Normal()] * 2, [[0.5, 0.4], [0, 1]]), ValueError, "sums to 0.9"),
        (lambda: HMM([e.Normal()] * 2, [[1]]), ValueError, r"shape \(1, 1\), but needs \(2, 2\)"),
        (lambda: HMM([e.Poisson()], [[1]]).score([2.5]), ValueError, "frame 0.*2.5"),
        (lambda: HMM([scalar_normal], [[1]]).sample(), ValueError, "cannot sample.*scalar_normal"),
        (lambda: HMM([e.Normal()], [[1]]).sample(2**60), MemoryError, "no room"),
        (lambda: Chain([1.0]), ValueError, "transitions is 1-D"),
        (lambda: Chain.ergodic(-2, 0.5), ValueError, "states is -2"),
    ],
)
def test_bad_models(make, error, message):
    with pytest.raises(error, match=message):
        make()
