"""Lower bounds on the times and the distance of any route that serves a customer."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gsf_gym.problem.geometry import FloatArray

ArcValues = Callable[[ArrayLike, ArrayLike], FloatArray]  # (tails, heads) -> times or distances


class RouteBounds(NamedTuple):
    """Per node, on the axis of the given time windows; inf where only forbidden arcs lead."""

    start: FloatArray  # of the service
    end: FloatArray  # of the route
    duration: FloatArray | None = None
    distance: FloatArray | None = None


def compute_route_bounds(
    get_travel_times: ArcValues,
    get_distances: ArcValues,
    time_windows: FloatArray,
    service_time: FloatArray,
    depot_count: int,
    is_direct: bool,
    depot: int,
    departure: float,
    has_limits: bool,
) -> RouteBounds:
    """Bound the routes that leave `depot` at `departure` or later.

    With `is_direct` these are the routes depot -> customer -> depot; otherwise a route may pass
    through other customers. The duration and the distance are computed only with `has_limits`.
    """
    nodes = np.arange(len(service_time))

    def compute_paths(
        get_values: ArcValues, stop_values: FloatArray, is_return: bool
    ) -> FloatArray:
        def get_directed_values(tails: ArrayLike, heads: ArrayLike) -> FloatArray:
            return get_values(heads, tails) if is_return else get_values(tails, heads)

        if is_direct:
            return get_directed_values(depot, nodes)
        no_windows = np.tile([0.0, np.inf], (len(nodes), 1))
        return _run_dijkstra(get_directed_values, no_windows, stop_values, depot_count, depot, 0.0)

    if is_direct:
        start = np.maximum(departure + get_travel_times(depot, nodes), time_windows[:, 0])
    else:
        start = _run_dijkstra(
            get_travel_times, time_windows, service_time, depot_count, depot, departure
        )
    return_times = compute_paths(get_travel_times, service_time, is_return=True)
    end = start + service_time + return_times
    if not has_limits:
        return RouteBounds(start, end)
    outbound_times = compute_paths(get_travel_times, service_time, is_return=False)
    zeros = np.zeros(len(nodes))
    distance = compute_paths(get_distances, zeros, False) + compute_paths(
        get_distances, zeros, True
    )
    return RouteBounds(start, end, outbound_times + service_time + return_times, distance)


def _run_dijkstra(
    get_travel_times: ArcValues,
    time_windows: FloatArray,
    service_time: FloatArray,
    depot_count: int,
    depot: int,
    departure: float,
) -> FloatArray:
    """Return the earliest start of service. Paths serve each node that they pass in its window."""
    ready, due = time_windows.T
    start = np.full(len(ready), np.inf)
    start[depot], node, unsettled = departure, depot, np.arange(depot_count, len(ready))
    while len(unsettled) and start[node] < np.inf:
        if start[node] <= due[node]:
            arrival = start[node] + service_time[node] + get_travel_times(node, unsettled)
            start[unsettled] = np.minimum(start[unsettled], np.maximum(arrival, ready[unsettled]))
        index = int(start[unsettled].argmin())
        node, unsettled = int(unsettled[index]), np.delete(unsettled, index)
    return start
