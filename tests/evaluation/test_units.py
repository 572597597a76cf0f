"""Scoring by eye and by patient, on answers that are written out by hand."""

import pytest

from oculi.core.case import Case
from oculi.core.record import Record
from oculi.evaluation.analysis import Analysis
from oculi.evaluation.answers import Answers
from oculi.evaluation.cohort import choose_rows, mark_overlap
from oculi.evaluation.models import EvaluatedModel
from oculi.evaluation.results import Evaluation
from oculi.models.policy import Policy
from oculi.reports.evaluation_wording import cautions

FLAT, SWOLLEN, RAISED = CLASSES = ["flat", "swollen", "raised"]
POLICY = Policy(harmless=[FLAT], urgent=[SWOLLEN])


@pytest.fixture
def evaluate(predictor):
    def run(per, pictures, *, policy=POLICY, is_ordered=False):
        """Each picture is (patient, eye, truth, answer or None), and then perhaps its date."""
        cases = [
            Case(label=truth, patient=patient, eye=eye, site=eye, date=date[0] if date else None)
            for patient, eye, truth, _, *date in pictures
        ]
        model = EvaluatedModel(
            name="model",
            model_id="model",
            spec=predictor.spec.model_copy(update={"policy": policy}),
            threshold=0.5,
            classes=CLASSES,
            is_ordered=is_ordered,
            class_of={name: name for name in CLASSES},
        )
        cohort = mark_overlap(choose_rows(cases, None, left_out=set()), [None], leave_out=False)
        answers = Answers([record(picture[3], policy) for picture in pictures], None, 0)
        return Evaluation(cohort, [model], [answers], Analysis(per=per, columns=["site"]))

    return run


def record(label, policy):
    common = {"input": "a.jpg", "model": "model", "advice": ""}
    if label is None:
        return Record(
            status="ungradable", reason="Dark", triage=policy.triage("error", None), **common
        )
    chances = {name: 0.8 if name == label else 0.1 for name in CLASSES}
    triage = policy.triage("ok", label)
    return Record(
        status="ok", label=label, confidence=0.8, probabilities=chances, triage=triage, **common
    )


def verdicts(evaluation):
    results = evaluation.reference
    return [
        (CLASSES[truth], record.label, triage)
        for truth, (record, triage) in zip(results.outcomes.truth, results.decisions, strict=True)
    ]


def test_an_eyes_urgent_shot_is_not_outvoted_and_a_failed_one_is_forgiven(evaluate):
    pictures = [("A", "OD", SWOLLEN, answer) for answer in (FLAT, FLAT, SWOLLEN)]
    pictures += [("A", "OS", FLAT, None), ("A", "OS", FLAT, FLAT)]
    pictures += [("A", "OS", FLAT, None, "2027-01-04")]
    assert verdicts(evaluate("eye", pictures)) == [
        (SWOLLEN, SWOLLEN, "urgent"),
        (FLAT, FLAT, "routine"),
        (FLAT, None, "retake"),
    ]


def test_a_patients_worse_eye_decides_and_routine_takes_both(evaluate):
    pictures = [("A", "OD", RAISED, RAISED), ("A", "OS", SWOLLEN, FLAT)]
    pictures += [("B", "OD", FLAT, FLAT), ("B", "OS", FLAT, None)]
    pictures += [("C", "OD", FLAT, FLAT), ("C", "OS", FLAT, FLAT)]
    pictures += [("D", "OD", FLAT, FLAT)]
    evaluation = evaluate("patient", pictures)
    assert verdicts(evaluation) == [
        (SWOLLEN, RAISED, "review"),
        (FLAT, None, "retake"),
        (FLAT, FLAT, "routine"),
        (FLAT, FLAT, "retake"),
    ]
    cleared = evaluation.reference.scores.by_class[FLAT]["triage_routine"]
    assert (cleared.count, cleared.out_of) == (1, 3)
    groups = evaluation.reference.groups["site"]
    assert {value: scores.cases for value, scores in groups.items()} == {"(several)": 3, "OD": 1}


def test_pictures_of_nobody_or_of_no_known_eye_stand_alone(evaluate):
    pictures = [(None, "OD", FLAT, FLAT)] * 2 + [("A", None, FLAT, FLAT)] * 2
    assert [len(evaluate(per, pictures).units) for per in ("eye", "patient")] == [4, 3]


def test_rival_labels_are_ranked_by_a_stated_order_and_never_by_guess(evaluate):
    pictures = [("A", "OD", SWOLLEN, SWOLLEN), ("A", "OS", RAISED, RAISED), ("B", "OD", FLAT, FLAT)]
    unranked = evaluate("patient", pictures, policy=Policy())
    assert len(unranked.units) == 1
    assert any("1 patient with several labels" in note for note in cautions(unranked))
    assert any("clears no case" in note for note in cautions(unranked))
    ranked = evaluate("patient", pictures, policy=Policy(), is_ordered=True)
    assert verdicts(ranked)[0] == (RAISED, RAISED, "review")
