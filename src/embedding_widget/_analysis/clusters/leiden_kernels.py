"""These kernels are the passes of the Leiden algorithm. Each takes a range, so that a large graph goes in pieces.

A graph is `offsets`, `targets` and `weights` as in a CSR matrix, with no loops. `strengths` are the nodes' sums of
weights, those inside a merged node included. Joining a group gains the weight of the edges to it, less
`price * strength * (the group's strength)`. `links` is scratch space, all zero between calls, and `met` lists where
it is not.
"""

from typing import Any

import numpy as np

from ..._numeric.jit.compiler import inline, leaf

_GRAPH = "i8[::1], u4[::1], f4[::1]"
# A gain below this share of a node's strength may be round-off, for which nodes could move back and forth for ever.
_LEAST_GAIN = 1e-9


@inline
def _add_link(group: Any, weight: Any, links: Any, met: Any, count: Any) -> Any:
    # This has no branch, since the processor could not predict it.
    met[np.uint64(count)] = group
    count += links[group] == 0
    links[group] += weight
    return count


@leaf(f"u4[::1], {_GRAPH}, f8[::1], f8, u4[::1], f8[::1], b1[::1], f8[::1], u4[::1]")
def move_nodes(
    nodes: Any,
    offsets: Any,
    targets: Any,
    weights: Any,
    strengths: Any,
    price: float,
    groups: Any,
    totals: Any,
    waiting: Any,
    links: Any,
    met: Any,
) -> None:
    """Move each waiting node to the group where it gains most. Its neighbours elsewhere then wait again."""
    for node in nodes:
        if not waiting[node]:
            continue
        waiting[node] = False
        first, last = np.uint64(offsets[node]), np.uint64(offsets[node + 1])
        count = 0
        for at in range(first, last):
            count = _add_link(groups[targets[at]], weights[at], links, met, count)
        own, strength = groups[node], strengths[node]
        cost = price * strength
        best, most = own, links[own] - cost * (totals[own] - strength) + _LEAST_GAIN * strength
        for place in range(count):
            group = met[place]
            gain = links[group] - cost * totals[group]
            links[group] = 0
            if gain > most:
                best, most = group, gain
        if best != own:
            totals[own] -= strength
            totals[best] += strength
            groups[node] = best
            for at in range(first, last):
                waiting[targets[at]] |= groups[targets[at]] != best


@leaf(f"u4[::1], {_GRAPH}, f8[::1], f8, u4[::1], u4[::1], f8[::1], b1[::1], f8[::1], u4[::1]")
def grow_parts(
    nodes: Any,
    offsets: Any,
    targets: Any,
    weights: Any,
    strengths: Any,
    price: float,
    groups: Any,
    parts: Any,
    totals: Any,
    alone: Any,
    links: Any,
    met: Any,
) -> None:
    """Join each node that is still alone to the best part of its own group. Parts are therefore connected."""
    for node in nodes:
        if not alone[node]:
            continue
        count = 0
        for at in range(np.uint64(offsets[node]), np.uint64(offsets[node + 1])):
            if groups[targets[at]] == groups[node]:
                count = _add_link(parts[targets[at]], weights[at], links, met, count)
        best, most = node, 0.0
        for place in range(count):
            part = met[place]
            gain = links[part] - price * strengths[node] * totals[part]
            links[part] = 0
            if gain > most:
                best, most = part, gain
        if best != node:
            parts[node] = best
            totals[best] += strengths[node]
            alone[node] = alone[best] = False


@leaf("u4[::1], i8[::1], u4[::1]")
def sort_by_part(parts: Any, places: Any, members: Any) -> None:
    """Sort the nodes by part, by counting. `places` goes from where each part starts to where it ends."""
    for node in range(len(parts)):
        members[places[parts[node]]] = node
        places[parts[node]] += 1


@leaf(f"i8, i8, {_GRAPH}, u4[::1], u4[::1], i8[::1], {_GRAPH}, f8[::1], u4[::1]")
def merge_parts(
    start: int,
    stop: int,
    offsets: Any,
    targets: Any,
    weights: Any,
    parts: Any,
    members: Any,
    bounds: Any,
    new_offsets: Any,
    new_targets: Any,
    new_weights: Any,
    links: Any,
    met: Any,
) -> None:
    """Write rows `start` to `stop` of the smaller graph, whose nodes are the parts."""
    for part in range(start, stop):
        count = 0
        for member in range(bounds[part], bounds[part + 1]):
            node = members[member]
            for at in range(np.uint64(offsets[node]), np.uint64(offsets[node + 1])):
                count = _add_link(parts[targets[at]], weights[at], links, met, count)
        end = new_offsets[part]
        for place in range(count):
            other = met[place]
            if other != part:
                new_targets[end], new_weights[end] = other, links[other]
                end += 1
            links[other] = 0
        new_offsets[part + 1] = end


@leaf("i8[::1], u4[::1], u4[::1], i8[::1], u4[::1]")
def label_components(offsets: Any, targets: Any, groups: Any, pieces: Any, queue: Any) -> None:
    """Number the connected pieces of the groups from 0. `pieces` starts as -1."""
    count = 0
    for origin in range(len(groups)):
        if pieces[origin] >= 0:
            continue
        pieces[origin], queue[0] = count, origin
        done, found = 0, 1
        while done < found:
            node = queue[done]
            done += 1
            for at in range(np.uint64(offsets[node]), np.uint64(offsets[node + 1])):
                other = targets[at]
                if pieces[other] < 0 and groups[other] == groups[node]:
                    pieces[other], queue[found] = count, other
                    found += 1
        count += 1


KERNELS = (move_nodes, grow_parts, sort_by_part, merge_parts, label_components)
