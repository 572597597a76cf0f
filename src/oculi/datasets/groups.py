"""Things that belong together, joined from links between them."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence


def join(count: int, links: Iterable[Sequence[int]]) -> list[list[int]]:
    """The connected groups of `range(count)`, loners too, each sorted and in order of its first member."""
    parents = list(range(count))

    def root(member: int) -> int:
        while parents[member] != member:
            parents[member] = parents[parents[member]]
            member = parents[member]
        return member

    for first, *others in links:
        for other in others:
            parents[root(other)] = root(first)
    return alike(map(root, range(count)))


def alike(keys: Iterable[Hashable | None]) -> list[list[int]]:
    """The positions of each distinct key. None is like nothing, and is left out."""
    positions = defaultdict(list)
    for position, key in enumerate(keys):
        if key is not None:
            positions[key].append(position)
    return list(positions.values())
