"""Goes between a mesh's map and the coordinates of its units."""

import operator
from collections.abc import Iterable, Sequence

from ktsim._arguments import Node
from ktsim.errors import InputError

_LEAST_SIDE = 3
_MOST_SIDE = 16
_MOST_PORTS = 4


def nodes_of(rows: Sequence[str], token: str) -> list[Node]:
    """In reading order, so the first `mag` is the agent's address."""
    cells = ((x, y, each) for y, row in enumerate(rows) for x, each in enumerate(row.split()))
    return [(x, y) for x, y, each in cells if each == token]


def as_node(pair: Iterable[int]) -> Node:
    try:
        x, y = map(operator.index, pair)
    except (TypeError, ValueError):
        raise InputError(f"{pair!r} is no coordinate: the form is (x, y)") from None
    if not (0 <= x < _MOST_SIDE and 0 <= y < _MOST_SIDE):
        raise InputError(f"({x},{y}) is in no mesh: a coordinate is from 0 to {_MOST_SIDE - 1}")
    return x, y


def _ports(units: dict[Node, str], width: int, height: int) -> list[Node]:
    """One west of each row of routers, as in the shipped meshes, or else any one that fits."""
    west = [(0, y) for y in range(1, height - 1)]
    rest = [(width - 1, y) for y in range(1, height - 1)]
    rest += [(x, y) for y in (0, height - 1) for x in range(1, width - 1)]
    free = [node for node in west if node not in units]
    return free[:_MOST_PORTS] or [node for node in rest if node not in units][:1]


def map_of(clusters: Sequence[Node], cores: Sequence[Node]) -> list[str]:
    """The smallest mesh that has these units and a memory port."""
    nodes = [*clusters, *cores]
    if not nodes:
        raise InputError("the units form no mesh: there are none")
    for x, y in nodes:
        if nodes.count((x, y)) > 1:
            raise InputError(f"the units form no mesh: two are at ({x},{y})")
    units = dict.fromkeys(clusters, "mat") | dict.fromkeys(cores, "vec")
    least_width = max(_LEAST_SIDE, *(x + 1 for x, _ in nodes))
    least_height = max(_LEAST_SIDE, *(y + 1 for _, y in nodes))
    why = "the border has no room for a memory port"
    for wider, higher in ((0, 0), (1, 0), (0, 1), (1, 1)):
        width, height = least_width + wider, least_height + higher
        if max(width, height) > _MOST_SIDE:
            continue
        cornered = [(x, y) for x in (0, width - 1) for y in (0, height - 1) if (x, y) in units]
        if cornered:
            why = "({},{}) is in a corner, which no router reaches".format(*cornered[0])
        elif ports := _ports(units, width, height):
            cells = units | dict.fromkeys(ports, "mag")
            return [" ".join(cells.get((x, y), "xxx") for x in range(width)) for y in range(height)]
    raise InputError(f"the units form no mesh: {why}")
