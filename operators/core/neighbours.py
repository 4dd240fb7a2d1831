"""Neighbour lists, which make an operator's running time independent of the instance size."""

import numpy as np
from numpy.typing import NDArray

from gsf_gym.common.arguments import MAX_VALUE
from gsf_gym.operators.core.jit import Records
from gsf_gym.problem.instance import Instance
from gsf_gym.problem.limits import MAX_CUSTOMERS

NEIGHBOUR_COUNT = 100
CANDIDATE_COUNT = 350  # the nearest in space, among which the nearest in time are selected
KD_TREE_RATIO = 5  # from this ratio of customers to neighbours, a k-d tree beats a full matrix
TIE_MARGIN = 8  # extra k-d tree results, so that ties at the last rank are broken by index too
BLOCK_SIZE = 100  # rows processed at once, so that temporaries stay in the cache
MAX_OWN_LOCATION, MAX_OTHER_LOCATION = 16, 2  # entries, where many customers share one location
WAITING_WEIGHT = 0.08  # relative to travel time
INDEX_MASK = (1 << MAX_CUSTOMERS.bit_length()) - 1

Nodes = NDArray[np.intp]


def compute_neighbours(
    instance: Instance, nodes: Records, distances: NDArray[np.float64], use_time_windows: bool
) -> NDArray[np.uint32]:
    """Row c holds customer c, then its nearest customers in order. `distances` may be empty."""
    count = instance.num_customers
    use_time_windows &= bool(np.isfinite(instance.time_windows[instance.depot_count :, 1]).any())
    width = min(count, CANDIDATE_COUNT if use_time_windows else NEIGHBOUR_COUNT)
    customers = np.arange(1, count + 1)
    if instance.distances is None:
        locations = nodes["x"][customers] + 1j * nodes["y"][customers]
    else:
        locations = (distances[1 : count + 1, 1 : count + 1] == 0).argmax(axis=1)
    _, locations, sizes = np.unique(locations, return_inverse=True, return_counts=True)
    if count > NEIGHBOUR_COUNT and sizes.max() > MAX_OWN_LOCATION:
        nearest = _find_nearest_by_location(nodes, distances, locations, sizes, width)
    else:
        nearest = find_nearest_in_space(nodes, distances, customers, width)
    if use_time_windows:
        for start in range(0, count, BLOCK_SIZE):
            block = nearest[start : start + BLOCK_SIZE]
            own = block[:, :1]
            proximity = np.minimum(
                _compute_proximity(instance, own, block), _compute_proximity(instance, block, own)
            )
            block[:] = _select_nearest(proximity, block, own, width)
    neighbours = np.zeros((count + 1, min(count, NEIGHBOUR_COUNT)), np.uint32)
    neighbours[1:] = nearest[:, :NEIGHBOUR_COUNT]
    return neighbours


def find_nearest_in_space(
    nodes: Records, distances: NDArray[np.float64], customers: Nodes, width: int
) -> Nodes:
    """Per row, one of `customers` and then the nearest of the others."""
    own = customers[:, None]
    if len(distances):
        between = distances.take(customers, axis=0).take(customers, axis=1)
        return _select_nearest(between + between.T, customers, own, width)
    from scipy import spatial  # slow to import, and only large instances need it

    points = np.column_stack([nodes["x"][customers], nodes["y"][customers]])
    if len(points) < KD_TREE_RATIO * width + TIE_MARGIN:
        squared = spatial.distance.cdist(points, points, "sqeuclidean")
        return _select_nearest(squared, customers, own, width)
    lengths, indices = spatial.KDTree(points).query(points, width + TIE_MARGIN)
    candidates = customers[indices]
    # The query may omit the customer itself when many share its address.
    omitted = (candidates != own).all(axis=1)
    candidates[omitted, -1] = customers[omitted]
    return _select_nearest(lengths, candidates, own, width)


def _find_nearest_by_location(
    nodes: Records, distances: NDArray[np.float64], locations: Nodes, sizes: Nodes, width: int
) -> Nodes:
    """List only a few customers of each location, and other ones for each of its customers."""
    members, starts = 1 + np.argsort(locations, kind="stable"), np.cumsum(sizes) - sizes
    rows = find_nearest_in_space(nodes, distances, members[starts], min(width, len(sizes)))
    rows = locations[rows - 1]
    max_counts = np.full(rows.shape, MAX_OTHER_LOCATION)
    max_counts[:, 0] = MAX_OWN_LOCATION
    while (is_short := np.minimum(sizes[rows], max_counts).sum(axis=1) < width).any():
        max_counts[is_short] = np.maximum(max_counts[is_short], 2 * max_counts[is_short, -1:])
    ends = np.minimum(np.cumsum(np.minimum(sizes[rows], max_counts), axis=1), width)
    counts = np.diff(ends, prepend=0).ravel()
    listed = np.repeat(rows, counts).reshape(-1, width)[locations]
    offsets = np.arange(width) - np.repeat(ends.ravel() - counts, counts).reshape(-1, width)
    own_offsets = np.argsort(members) - starts[locations]
    offsets = (offsets[locations] + own_offsets[:, None]) % sizes[listed]
    return np.asarray(members[starts[listed] + offsets])


def _select_nearest(
    distances: NDArray[np.float64], candidates: Nodes, own: Nodes, width: int
) -> Nodes:
    """Per row, `own` and then the nearest `candidates`, ties by index. Overwrites `distances`.

    Non-negative floats sort like their bit patterns. With the index in the low bits all keys
    differ, so the fast unstable sort gives the same order on every processor.
    """
    keys = np.abs(distances, out=distances).view(np.int64)
    keys &= ~INDEX_MASK
    keys[candidates == own] = ~INDEX_MASK
    keys |= candidates
    keys.partition(width - 1)
    return np.sort(keys[:, :width]) & INDEX_MASK


def _compute_proximity(instance: Instance, tails: Nodes, heads: Nodes) -> NDArray[np.float64]:
    """Travel time plus unavoidable waiting and lateness (after Vidal et al. 2013)."""
    ready, due = instance.time_windows.T
    tails, heads = tails + (instance.depot_count - 1), heads + (instance.depot_count - 1)
    travel_time = instance.get_travel_times(tails, heads)
    duration = instance.service_time[tails] + np.minimum(travel_time, MAX_VALUE)  # not inf - inf
    waiting = np.maximum(ready[heads] - due[tails] - duration, 0)
    lateness = np.maximum(ready[tails] + duration - due[heads], 0)
    return np.asarray(travel_time + WAITING_WEIGHT * waiting + lateness)
