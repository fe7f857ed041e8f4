"""The answers to the five questions: on real cards, and on invented ones that behave otherwise."""

from pathlib import Path

import pytest

from gpucampaign.compare.answers.controls import Finding
from gpucampaign.compare.questions import QUESTIONS, asked_effect
from gpucampaign.data.campaign import Campaign
from gpucampaign.stats.effects import Effects
from harness import FIRST_RELEASE

from .synthetic import Fleet, bench, question_cases

HERE = Path(__file__).parent
SQUARE, CUBE = {"width": 4096, "height": 4096}, dict.fromkeys("mnk", 4096)
BOTH = [True, False]
CASES = [
    *question_cases(),
    *bench("copy.strip", **SQUARE, tile=32, rows=[8, 16, 32], items=[1, 2, 4]),
    *bench("copy.direct copy.restrict", **SQUARE, block_x=32, block_y=8, items=4),
    *bench("copy.lines", **SQUARE, block=[32, 64], sync=BOTH, lines=[1, 2], apart=BOTH),
    *bench("matmul.uncached", **CUBE, tile=32),
    *bench("matmul.padded", **CUBE, tile=32, pad=[1, 4]),
    *bench("copy.scalars", **SQUARE, items=4),
]
# By question: the speed of the cases whose ids hold these words, on a card much like an H100.
USUAL = {
    "staging": {"restrict items=2": 1.2, "registers items=2": 1.2, "copy.shared items=2": 1.14},
    "work": {"copy.tile rows=8": 1.38, "strip rows=8,items=2": 1.15, "strip rows=16,items=4": 1.2},
    "barrier": {
        "columns block=64,sync=true": 1.05,
        "columns block=256,sync=true": 0.95,
        "sync=true,lines=1,apart=true": 0.93,
        "sync=false,lines=2,apart=false": 1.05,
    },
    "tiling": {
        "tiled tile=32": 1.5,
        "pad=1": 1.2,
        "pad=4": 1.5,
        "uncached": 0.5,
    },
    "width": {"fields=4, layout=aos": 1.04},
}


def answers_of(path):
    """By question: the asker's comparison, and the answer."""
    campaign = Campaign([path])
    effects, (model,) = Effects(campaign), campaign.models
    asked = [(question, asked_effect(question, effects, model)) for question in QUESTIONS]
    return {q.key: (effect, q.answer(effects, model, effect)) for q, effect in asked}


@pytest.fixture
def answer_to(tmp_path):
    def answer(question, changes, arch="sm_90", margin=0.003):
        fleet = Fleet(1, CASES, noise=0)
        fleet.devices["arch"][0], fleet.margin = arch, margin
        for words, speed in (USUAL[question] | changes).items():
            assert fleet.where(*words.split()).any(), words
            fleet.time[:, fleet.where(*words.split())] /= speed
        return answers_of(fleet.write(tmp_path / "a.h5"))[question][1]

    return answer


@pytest.mark.parametrize("model", ["h100", "h200"])
def test_on_real_cards_the_controls_give_each_effect_within_three_points(model):
    answers = answers_of(HERE / f"controls-{model}.h5")
    for asked, answer in answers.values():
        assert answer.finding is Finding.EXPLAINED, answer.cause
        assert answer.predicted == pytest.approx(asked.ratio, abs=0.03)
        assert answer.advice
        # A chain of controls from one side to the other would give the effect whatever its cause.
        reached = {asked.b}
        for _ in answer.controls:
            sides = [{control.effect.a, control.effect.b} for control in answer.controls]
            reached = reached.union(*(pair for pair in sides if pair & reached))
        assert asked.a not in reached
    assert "may alias" in answers["staging"][1].cause
    assert "__restrict__" in answers["staging"][1].advice
    assert "8 KiB" in answers["work"][1].cause
    assert "neighbouring lines" in answers["barrier"][1].cause
    assert "256 (−" in answers["barrier"][1].aside
    assert "did not wait for the kernel" in answers["tiling"][1].headline
    assert "global memory 32 times" in answers["tiling"][1].cause
    assert 1.01 < answers["width"][0].ratio < 1.05


def test_a_file_from_before_the_controls_gets_the_effects_and_no_unproven_cause():
    answers = answers_of(FIRST_RELEASE / "full-h100.h5")
    assert answers.pop("staging")[1].finding is Finding.EXPLAINED
    for question in QUESTIONS[1:]:
        asked, answer = answers[question.key]
        assert answer.finding is Finding.NOT_EXPLAINED
        assert f"gpucampaign --local {question.job}" in answer.cause
        assert asked.size in answer.headline


@pytest.mark.parametrize(
    ("question", "changes"),
    [
        ("staging", {"restrict items=2": 1.15}),
        ("staging", {"copy.shared items=1": 1.1}),
        ("work", {"strip rows=8,items=2": 1.11}),
        ("work", {"strip rows=16,items=4": 1.24}),
        ("barrier", {"sync=false,lines=2,apart=false": 1.0}),
        ("barrier", {"sync=true,lines=1,apart=true": 1.05}),
        ("barrier", {"columns block=64,sync=true": 0.98}),
        ("tiling", {"pad=4": 1.44}),
        # The controls' product fits, but neither of them differs from no change.
        (
            "width",
            {
                "fields=4, layout=aos": 1.005,
                "fields=4,via=registers,layout=aos": 1.006,
                "vector=4": 1.005,
            },
        ),
        # Within 3 points, but only because the effect is small.
        ("width", {"fields=4, layout=aos": 1.0, "fields=4,via=registers,layout=aos": 1.02}),
    ],
)
def test_controls_that_miss_the_effect_or_refute_its_cause_explain_nothing(
    answer_to, question, changes
):
    answer = answer_to(question, changes)
    assert answer.finding is Finding.NOT_EXPLAINED
    assert answer.cause.startswith("Not explained")


@pytest.mark.parametrize("question", USUAL)
def test_only_steady_times_explain_an_effect(answer_to, question):
    assert answer_to(question, {}).finding is Finding.EXPLAINED
    assert answer_to(question, {}, margin=0.03).finding is not Finding.EXPLAINED


@pytest.mark.parametrize(
    ("question", "changes", "said", "unsaid"),
    [
        (
            "staging",
            {"restrict items=2": 1, "registers items=2": 1},
            ["Yes", "shared memory gains 14.0%", "Keep the shared tile"],
            "may alias",
        ),
        (
            "staging",
            {"restrict items=2": 1, "registers items=2": 1, "copy.shared items=2": 0.9},
            ["No", "10.0% slower", "Keep the direct copy"],
            "__restrict__",
        ),
        (
            "work",
            {"copy.tile rows=8": 0.9, "strip rows=8,items=2": 1, "strip rows=16,items=4": 0.9},
            ["10.0% slower", "instead of one costs 10.0%", "Keep the blocks of 1024"],
            "because fewer threads",
        ),
        (
            "barrier",
            {"columns block=64,sync=true": 0.93},
            ["No", "only makes warps wait", "256 (−5.0%)"],
            "neighbouring",
        ),
        ("tiling", {"uncached": 1}, ["bypassing L1 makes no measurable"], "already serves"),
        (
            "work",
            {"copy.tile rows=8": 1.08, "strip rows=8,items=2": 0.9},
            ["8.0% faster", "Keep the blocks of 1024 threads, but give each thread four"],
            "Use blocks of 256",
        ),
        (
            "width",
            {
                "fields=4, layout=aos": 0.7,
                "fields=4,via=registers,layout=aos": 1.1,
                "vector=4": 1.1,
            },
            ["23.0% slower", "Keep an aligned array for each field"],
            "Use float4",
        ),
        (
            "tiling",
            {"uncached": 0.98, "pad=1": 1.01},
            ["bypassing L1 costs 2.0%"],
            "already serves",
        ),
        (
            "barrier",
            {"columns block=64,sync=true": 1.075},
            ["7.5% faster", "gains 5.0%, with no barrier", "keep the barrier"],
            "Leave",
        ),
        (
            "width",
            {"fields=4, layout=aos": 1, "fields=4,via=registers,layout=aos": 1.3, "vector=4": 1.3},
            ["30.0% faster", "wider load by itself gains 30.0%", "Use float4"],
            "four gains",
        ),
    ],
)
def test_a_card_that_behaves_otherwise_gets_another_answer(
    answer_to, question, changes, said, unsaid
):
    answer = answer_to(question, changes)
    text = " ".join([answer.headline, answer.cause, answer.aside, answer.advice])
    assert answer.finding is Finding.EXPLAINED
    assert [words for words in said if words not in text] == []
    assert unsaid not in text


def test_more_loads_are_in_flight_only_where_large_blocks_leave_room_unused(answer_to):
    assert "at most 8 KiB a multiprocessor" in answer_to("work", {}).cause
    assert "6 KiB instead of 4 KiB" in answer_to("work", {}, arch="sm_86").cause
    assert "KiB" not in answer_to("work", {}, arch="gfx942").cause


def test_misaligned_arrays_take_no_part_in_the_choice_of_a_layout(answer_to):
    """At 4096 x 4096, arrays of 15 fields are misaligned."""
    speeds = {"fields=15,via=shared,layout=aos": 2, "fields=15,via=shared,layout=soa": 3}
    assert "keep whole records" in answer_to("width", speeds).advice


def test_no_way_is_advised_that_loses_to_the_shared_copy(answer_to):
    advice = answer_to("staging", {"restrict items=2": 1.05}).advice
    assert "local variables" in advice
    assert "__restrict__" not in advice


def test_a_barrier_that_changes_nothing_is_not_said_to_make_warps_wait(answer_to):
    changes = {"columns block=64,sync=true": 1, "sync=true,lines=1,apart=true": 1.025}
    assert answer_to("barrier", changes).finding is Finding.NOTHING_TO_EXPLAIN


@pytest.mark.parametrize("question", ["staging", "work", "barrier"])
def test_an_effect_that_noise_hides_gets_no_no_and_no_advice(answer_to, question):
    answer = answer_to(question, {}, margin=0.4)
    assert answer.headline.startswith("Too noisy to tell")
    assert answer.finding is Finding.NOT_EXPLAINED
    assert not answer.advice
