"""The timetable of one route, which the checker and the schedule share."""

import math
from collections.abc import Sequence
from typing import NamedTuple


class RouteTimes(NamedTuple):
    arrivals: list[float]  # at each customer
    starts: list[float]  # of the service at each customer
    end: float  # of the route
    # Leaving this much later minimizes the duration. It delays neither `end` nor a late service,
    # and makes no service late.
    departure_delay: float


def compute_route_times(
    departure: float,
    travel_times: Sequence[float],
    time_windows: Sequence[Sequence[float]],
    service_times: Sequence[float],
) -> RouteTimes:
    """Serve each customer as early as possible. `travel_times` ends with the arc to the depot."""
    arrivals, starts = [], []
    time, waiting_time, slack = departure, 0.0, math.inf
    for travel_time, (ready, due), service_time in zip(
        travel_times[:-1], time_windows, service_times, strict=True
    ):
        arrival = time + travel_time
        start = max(arrival, ready)
        if arrival < ready:
            waiting_time += ready - arrival
        slack = min(slack, waiting_time + (due - start if start < due else 0.0))
        arrivals.append(arrival)
        starts.append(start)
        time = start + service_time
    return RouteTimes(arrivals, starts, time + travel_times[-1], min(slack, waiting_time))
