import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_up_records import POLICY, made_up

from oculi import Triage
from oculi.pipeline.patients import by_patient

TRIAGES = st.sampled_from(["urgent", "review", "retake", "routine"])
EYES = st.sampled_from(["OD", "OS", None])
RECORDS = st.builds(
    made_up,
    TRIAGES,
    st.sampled_from(["a.jpg", "b.jpg", "c.jpg"]),
    confidence=st.sampled_from([0.96, 0.98]),
    patient=st.sampled_from(["1", "2", None]),
    eye=EYES,
    date=st.sampled_from(["2027-01-04", None]),
)


def answers(records):
    return [answer.to_dict() for answer in by_patient(records, POLICY)]


def answer(shots):
    """For one patient, from (triage, eye) pairs."""
    records = [
        made_up(triage, f"{number}.jpg", patient="007", eye=eye)
        for number, (triage, eye) in enumerate(shots)
    ]
    [only] = answers(records)
    return only


def test_the_answer_has_the_documented_shape():
    assert answer([("routine", "OD"), ("routine", "OS"), ("urgent", "OS")]) == {
        "patient": "007",
        "date": None,
        "triage": "urgent",
        "advice": POLICY.advice.urgent,
        "eyes": {
            "OD": {"triage": "routine", "label": "flat", "inputs": ["0.jpg"]},
            "OS": {"triage": "urgent", "label": "swollen", "inputs": ["1.jpg", "2.jpg"]},
        },
    }


@given(st.lists(st.tuples(TRIAGES, EYES)), EYES)
def test_adding_an_urgent_photograph_always_makes_a_patient_urgent(shots, eye):
    assert answer([*shots, ("urgent", eye)])["triage"] == "urgent"


@given(st.sampled_from([("OD", "left"), ("OS", "right")]), st.data())
def test_one_eye_alone_is_never_routine_and_the_other_is_named(sides, data):
    eye, missing = sides
    more = data.draw(st.lists(st.tuples(TRIAGES, st.sampled_from([eye, None]))))
    found = answer([("routine", eye), *more])
    assert found["triage"] != "routine"
    assert f"photograph of the {missing} eye" in found["advice"]


@given(st.lists(RECORDS, max_size=12), st.data())
def test_the_answers_do_not_depend_on_the_order_of_the_records(records, data):
    assert answers(data.draw(st.permutations(records))) == answers(records)


@given(st.lists(RECORDS, max_size=12))
def test_each_record_counts_once_and_the_most_urgent_patient_is_first(records):
    found = by_patient(records, POLICY)
    visits = {(record.patient, record.date) for record in records if record.patient}
    assert len(found) == len(visits) + sum(record.patient is None for record in records)
    assert sum(len(each.records) for each in found) == len(records)
    triages = [each.triage for each in found]
    assert triages == sorted(triages, key=Triage.rank)


@pytest.mark.parametrize(
    ("shots", "triage", "words"),
    [
        ([("routine", "OD"), ("retake", "OS"), ("routine", "OS")], "routine", "no action"),
        ([("routine", "OD"), ("retake", "OS"), ("routine", "OD")], "retake", "left eye (OS) could"),
        ([("routine", None), ("routine", None)], "retake", "Nothing states which eye"),
        ([("review", "OD"), ("retake", "OS")], "review", "left eye (OS) could"),
    ],
)
def test_only_another_shot_of_the_same_eye_forgives_a_failed_one(shots, triage, words):
    found = answer(shots)
    assert found["triage"] == triage
    assert words in found["advice"]
