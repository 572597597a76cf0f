"""Share people among parts, so that each part gets its share of every label.

scikit-learn's StratifiedGroupKFold makes only equal parts, and is not in the core install.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

Label = str | None


def stratify(people: Sequence[Sequence[Label]], shares: Sequence[float], *, seed: int) -> list[int]:
    """The part that each person goes to, given the labels of their cases.

    People with the most cases go first, each to the part that most lacks their labels. This is the
    Sainte-Laguë method of apportionment.

    >>> sorted(stratify([["flat"]] * 4, [0.75, 0.25], seed=0))
    [0, 0, 0, 1]
    """
    parts = _Parts([Counter(labels) for labels in people], shares)
    shuffled = random.Random(seed).sample(range(len(people)), len(people))
    people_with = defaultdict(list)
    for person in sorted(shuffled, key=lambda person: -len(people[person])):
        parts.add(person, parts.most_lacking(person))
        for label in parts.people[person]:
            people_with[label].append(person)

    # Rounding leaves a rare label out of the small parts.
    for label in sorted(parts.totals, key=lambda label: (parts.totals[label], label or "")):
        for part in range(len(shares)):
            if parts.counts[part][label]:
                continue
            is_training = part == 0 and shares[0] > shares[-1]
            for person in reversed(people_with[label]):
                if is_training or parts.can_spare(person):
                    parts.move(person, part)
                    break
    return [parts.part_of[person] for person in range(len(people))]


class _Parts:
    """Who is in each part so far, and how many cases of each label that makes."""

    def __init__(self, people: list[Counter[Label]], shares: Sequence[float]) -> None:
        self.people = people
        self.shares = shares
        self.totals = Counter(label for labels in people for label in labels.elements())
        self.counts: list[Counter[Label]] = [Counter() for _ in shares]
        self.part_of: dict[int, int] = {}

    def most_lacking(self, person: int) -> int:
        def crowding(part: int) -> tuple[float, int]:
            counts = self.counts[part]
            excess = sum(
                count * (2 * counts[label] + count) / self.totals[label]
                for label, count in self.people[person].items()
            )
            return excess / self.shares[part], counts.total()

        return min(range(len(self.shares)), key=crowding)

    def can_spare(self, person: int) -> bool:
        """Whether this person's part would keep every one of its labels without them."""
        counts = self.counts[self.part_of[person]]
        return all(counts[label] > count for label, count in self.people[person].items())

    def add(self, person: int, part: int) -> None:
        self.part_of[person] = part
        self.counts[part].update(self.people[person])

    def move(self, person: int, part: int) -> None:
        self.counts[self.part_of[person]].subtract(self.people[person])
        self.add(person, part)
