"""The cause that `versus` names must fit the effect that it measured."""

import pytest

from harness import ROOT

H200 = ROOT / "tests/cards/disturbed/h200-on-a-busy-host.h5"


@pytest.fixture
def why(analyze):
    def cause(kernel, first, second):
        sides = (f"{kernel},{side}]" for side in (first, second))
        (pair,) = analyze("versus", H200, *sides, "--json").json["models"][0]["pairs"]
        return pair["cause"]

    return cause


@pytest.mark.parametrize("sides", [("layout=aos", "layout=soa"), ("layout=soa", "layout=aos")])
def test_what_favours_the_slower_kernel_is_no_cause(why, sides):
    cause = why("copy.records[fields=20,via=shared,width=7680", *sides)
    assert ("arrays" in cause, "KiB" in cause) == (True, False)


def test_a_prediction_of_the_opposite_sign_explains_nothing(why):
    cause = why("copy.columns[block=128,width=262144", "sync=true", "sync=false")
    assert (cause.startswith("Not explained"), "barrier" in cause) == (True, False)


def test_no_difference_has_no_cause(why):
    assert "barrier" not in why("copy.columns[block=128,width=688128", "sync=true", "sync=false")


@pytest.mark.parametrize(("width", "falls_short"), [(16384, True), (2048, False)])
def test_a_prediction_that_falls_short_says_so(why, width, falls_short):
    cause = why(f"copy.tile[width={width}", "rows=8", "rows=32")
    assert "256 threads" in cause
    assert ("not explained" in cause) == falls_short
