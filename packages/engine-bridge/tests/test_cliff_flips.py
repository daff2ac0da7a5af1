"""The search for flips, on verdicts whose flips are known."""

from itertools import accumulate

from hypothesis import given
from hypothesis import strategies as st

from engine_bridge._board.cliffs.flips import find_flips

STEP, HIGHEST = 2000, 30_500

flip_points = st.tuples(st.integers(0, 9000), st.lists(st.integers(STEP, 9000), max_size=4)).map(
    lambda drawn: [at for at in accumulate(drawn[1], initial=drawn[0]) if at < HIGHEST]
)
questions = st.dictionaries(
    st.sampled_from("abc"), st.tuples(st.booleans(), flip_points | st.just([])), min_size=1
)


def search(subjects):
    rounds = []

    def verdict(first, points, number):
        return first ^ (sum(point < number for point in points) % 2 == 1)

    def judge(wanted):
        rounds.append(wanted)
        return [
            {name: verdict(*rule, number) for name, rule in subjects[subject].items()}
            for subject, number in wanted
        ]

    return find_flips(judge, len(subjects), highest=HIGHEST, step=STEP), rounds


@given(st.lists(questions, max_size=3))
def test_every_flip_a_step_from_its_neighbours_is_found_to_the_dollar(subjects):
    """Once, often or never, in either direction, in four rounds, and no number is judged twice."""
    found, rounds = search(subjects)
    assert [sorted(flips) for flips in found] == [
        sorted(
            (name, point, first ^ (index % 2 == 1))
            for name, (first, points) in subject.items()
            for index, point in enumerate(points)
        )
        for subject in subjects
    ]
    asked = [sample for wanted in rounds for sample in wanted]
    assert len(rounds) <= 4
    assert len(asked) == len(set(asked))


def test_flips_at_both_ends_of_the_range_are_found():
    """Between zero and one, and between the highest number and the one before."""
    found, _ = search([{"a": (True, [0, HIGHEST - 1])}])
    assert found == [[("a", 0, True), ("a", HIGHEST - 1, False)]]


def test_several_flips_inside_one_step_are_kept():
    """Where a gap is searched at all, it is not assumed to hold one flip."""
    found, _ = search([{"a": (True, [2100, 2900, 3700])}])
    assert found == [[("a", 2100, True), ("a", 2900, False), ("a", 3700, True)]]
