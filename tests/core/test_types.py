"""The core's types cannot be built invalid."""

import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from oculi.core.identity import ConflictError, Identity, name_eye, parse_date, settle
from oculi.core.record import Finding, Record
from oculi.core.triage import Triage

identities = st.builds(
    Identity,
    patient=st.sampled_from([None, "7", "007"]),
    eye=st.sampled_from([None, "OD", "OS"]),
    date=st.sampled_from([None, "2027-01-04", "2027-04-01"]),
)


@given(st.lists(identities, max_size=4))
def test_sources_are_joined_exactly_when_no_two_disagree(stated):
    sources = {f"source {number}": identity for number, identity in enumerate(stated)}
    values = {
        name: {getattr(identity, name) for identity in stated} - {None}
        for name in ("patient", "eye", "date")
    }
    if any(len(found) > 1 for found in values.values()):
        with pytest.raises(ConflictError, match=r"Source \d.* source \d"):
            settle(sources)
    else:
        expected = {name: min(found, default=None) for name, found in values.items()}
        assert settle(sources) == Identity(**expected)


@pytest.mark.parametrize(
    ("text", "eye"),
    [("OD (right)", "OD"), ("left eye", "OS"), ("O.S.", "OS"), ("R/L", None), ("eye", None)],
)
def test_eye_words(text, eye):
    assert name_eye(text) == eye


@given(st.dates(datetime.date(1900, 1, 1)), st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d"]))
def test_a_date_that_begins_with_its_year_is_read(day, form):
    assert parse_date(day.strftime(form)) == day.isoformat()


@pytest.mark.parametrize("stated", [{"eye": "right"}, {"date": "2027-02-30"}, {"patient": " "}])
def test_an_identity_checks_itself(stated):
    with pytest.raises(ValueError):
        Identity(**stated)


GRADE = {"label": "a", "confidence": 1.0, "probabilities": {"a": 1.0}}


@pytest.mark.parametrize(
    "fields",
    [
        {"status": "review", "reason": "Hazy", "triage": Triage.ROUTINE, **GRADE},
        {"status": "error", "reason": "Empty", "triage": Triage.RETAKE, **GRADE},
        {"status": "ok", "triage": Triage.ROUTINE},
        {"status": "ungradable", "triage": Triage.RETAKE},
    ],
)
def test_a_finding_refuses_a_mix_of_fields(fields):
    with pytest.raises(ValueError):
        Finding(**fields)


def test_a_record_cannot_hide_a_more_urgent_eye():
    urgent = Finding(status="ok", triage=Triage.URGENT, **GRADE)
    routine = {"status": "ok", "triage": Triage.ROUTINE, **GRADE}
    with pytest.raises(ValueError, match="most urgent"):
        Record(input="a.jpg", model="m", advice="None.", other_discs=[urgent], **routine)
