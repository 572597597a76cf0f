from contextlib import closing
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from made_up_records import POLICY, made_up

from oculi.pipeline.patients import by_patient
from oculi.runs.journal import Answer, Journal

RECORDS = st.builds(
    made_up,
    st.sampled_from(["urgent", "review", "retake", "routine"]),
    st.sampled_from(["a.jpg", "é.jpg", "\udce9.jpg", "𠮷.jpg"]),
    confidence=st.sampled_from([0.96, 0.98]),
    patient=st.sampled_from(["10", "9", "é", None]),
    eye=st.sampled_from(["OD", "OS", None]),
    date=st.sampled_from(["2027-01-04", None]),
)


@given(records=st.lists(RECORDS, max_size=20))
def test_patients_sorted_on_disk_are_those_sorted_in_memory(predictor, records):
    with closing(Journal(Path(":memory:"), predictor)) as journal:
        for number, record in enumerate(records):
            answer = Answer(str(number), record, {})
            journal.put(answer)
            journal.add_to_run(answer)
        found = [patient.to_dict() for patient, _ in journal.patients_of_run(POLICY)]
    assert found == [patient.to_dict() for patient in by_patient(records, POLICY)]
