"""Things that belong together, found from the links between them.

Splitting is part of the core install, which has no SciPy, so the union-find is written out.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence


def connected_groups(count: int, links: Iterable[Sequence[int]]) -> list[list[int]]:
    """Divide `range(count)` into the groups that the links join, in order of their first members.

    >>> connected_groups(5, [(3, 0), (1, 4), (4, 3)])
    [[0, 1, 3, 4], [2]]
    """
    parents = list(range(count))

    def root(member: int) -> int:
        while parents[member] != member:
            parents[member] = parents[parents[member]]
            member = parents[member]
        return member

    for first, *others in links:
        for other in others:
            parents[root(other)] = root(first)
    return group_positions(map(root, range(count)))


def group_positions(keys: Iterable[Hashable | None]) -> list[list[int]]:
    """The positions of each distinct key. None equals nothing, and is left out.

    >>> group_positions(["a", None, "b", "a"])
    [[0, 3], [2]]
    """
    positions = defaultdict(list)
    for position, key in enumerate(keys):
        if key is not None:
            positions[key].append(position)
    return list(positions.values())
