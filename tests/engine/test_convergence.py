import numpy as np
import pytest
from scipy import stats

import postsum
from postsum.statistics.ess import disagreement
from tests.support import autoregressive


def checks(data, *quantities, **options):
    return {found["name"]: found for found in postsum.check(data, *quantities, **options).rows}


def many_variables(offset=0.0):
    """300 healthy variables with a true ESS of 880, of which the seventh may have a chain off."""
    x = autoregressive(0.64, (300, 4, 1000))
    x[6, 0] += offset
    return postsum.load({"x": x.reshape(300, -1).T}, chains=4)


def test_the_disagreement_of_healthy_chains_is_chi_squared():
    found = disagreement(autoregressive(0.5, (1500, 8, 500)))
    shares = [0.1, 0.5, 0.9, 0.99]
    assert np.quantile(found, shares) == pytest.approx(stats.chi2(7).ppf(shares), rel=0.1)


def test_a_high_rhat_that_chance_explains_only_warns():
    draws = many_variables()
    found = checks(draws)["rhat"]
    assert (found["status"], found["value"] > 1.01) == ("warn", True)
    assert checks(draws, max_rhat=1.01)["rhat"]["status"] == "fail"
    assert checks(draws, min_ess=2000, allow="low_ess")["rhat"]["status"] == "fail"
    for command, quantity in ((postsum.summarize, "{}"), (postsum.prob, "{} > 0")):
        report = command(draws, quantity.format(found["worst"]), require="median < 9")
        (notice,) = report.notices
        assert (report.passed, notice.code, "chance" in notice.message) == (True, "high_rhat", True)
    assert "within what chance explains" in postsum.render(report)


def test_one_chain_off_in_one_of_many_variables_fails():
    found = checks(many_variables(0.75), min_ess=0)["rhat"]
    assert (found["status"], found["worst"]) == ("fail", "x[7]")


@pytest.mark.parametrize(("variables", "status"), [(1, "fail"), (300, "warn")])
def test_chance_explains_more_among_more_variables(variables, status):
    """The means of the half chains are set so that chi-squared is 31: a chance of 0.00006."""
    x = autoregressive(0.0, (variables, 8, 60))
    x -= x.mean(axis=2, keepdims=True)
    x[0] /= x[0].std()
    x[0] += np.sqrt(31 / 8 / 60) * np.array([1, -1] * 4)[:, None]
    found = checks({"x": x.reshape(variables, -1).T}, chains=4, min_ess=0)["rhat"]
    assert (found["status"], 1.01 < found["value"] < 1.05) == (status, True)


def test_an_rhat_from_1_05_is_never_put_down_to_chance():
    x = autoregressive(0.9, (200, 4, 100))
    assert checks({"x": x.reshape(200, -1).T}, chains=4, min_ess=0)["rhat"]["status"] == "fail"
