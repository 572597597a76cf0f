"""`report.html`: the most urgent cases of a run, however large the run is."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from oculi.core.record import Record
from oculi.pipeline.predictor import Predictor
from oculi.reports.explanation import other_eyes
from oculi.reports.pages import render_page
from oculi.reports.wording import headline

MOST_PICTURES = 200
MOST_ROWS = 2000


@dataclass(frozen=True)
class Entry:
    record: Record
    overlay: Path | None


class Summary:
    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor
        self.counts: Counter[str] = Counter()
        self._entries: list[Entry] = []

    def add(self, entry: Entry) -> None:
        self.counts[headline(entry.record, self.predictor.spec.policy)] += 1
        self._entries.append(entry)
        if len(self._entries) > 2 * MOST_ROWS:
            self._keep_most_urgent()

    def _keep_most_urgent(self) -> None:
        self._entries.sort(key=lambda entry: self.predictor.spec.policy.urgency(entry.record))
        del self._entries[MOST_ROWS:]

    def render(self) -> Iterator[str]:
        self._keep_most_urgent()
        order = [
            *dict.fromkeys(
                [
                    *(
                        headline(entry.record, self.predictor.spec.policy)
                        for entry in self._entries
                    ),
                    *self.counts,
                ]
            )
        ]
        return render_page(
            "results.html",
            policy=self.predictor.spec.policy,
            other_eyes=other_eyes,
            predictor=self.predictor,
            total=self.counts.total(),
            counts={name: self.counts[name] for name in order},
            pictured=self._entries[:MOST_PICTURES],
            listed=self._entries[MOST_PICTURES:],
        )
