"""The fields of an instance, and the limits, arc values and names that derive from them."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from gsf_gym.problem.fleet import Fleet
from gsf_gym.problem.geometry import ROUNDING_RULES, FloatArray, compute_euclidean
from gsf_gym.problem.metadata import Metadata
from gsf_gym.problem.validation import tolerances
from gsf_gym.problem.validation.constraints import format_number
from gsf_gym.problem.vehicle_type import VehicleType


@dataclass(frozen=True, init=False, repr=False, eq=False)
class InstanceData:
    """The read-only part of `Instance`, which validates and sets these fields."""

    name: str
    ids: tuple[str, ...]
    coords: FloatArray | None
    distances: FloatArray | None
    durations: FloatArray | None
    demand: FloatArray  # shape (nodes,), or (nodes, load dimensions) with more than one
    time_windows: FloatArray
    service_time: FloatArray
    prize: FloatArray | None  # inf for depots and required customers; None if all are required
    depot_count: int
    vehicle_types: tuple[VehicleType, ...]
    capacity: float  # the largest of any type, in the first load dimension
    vehicles: int | None  # the sum of the types' counts; None if one is unlimited
    open_routes: bool
    route_limit: float | None
    vehicle_cost: float
    rounding: str
    allow_unserved: bool
    metadata: Metadata | None
    input_epsilons: tuple[tuple[str, float], ...]

    has_forbidden_arcs = False  # derived by the constructor; not a dataclass field

    @property
    def num_customers(self) -> int:
        return len(self.demand) - self.depot_count

    @property
    def customers(self) -> range:
        """The node indices of the customers."""
        return range(self.depot_count, len(self.demand))

    @property
    def demand_matrix(self) -> FloatArray:
        """`demand` in the shape (nodes, load dimensions)."""
        return self.demand.reshape(len(self.demand), -1)

    @property
    def is_basic(self) -> bool:
        """One depot, load dimension and vehicle type, without prizes or limits of that type."""
        first = self.vehicle_types[0]
        return (
            self.depot_count
            == self.demand.ndim
            == len(self.vehicle_types)
            == first.distance_cost
            == 1
            and self.prize is None
            and (first.time_window, first.max_duration, first.max_distance) == (None, None, None)
        )

    @cached_property
    def opening_time(self) -> float:
        """The earliest ready time of a depot: time 0 of `relative_time_windows`."""
        return min(self.time_windows[: self.depot_count, 0].tolist())  # type: ignore[no-any-return]

    @property
    def closing_time(self) -> float:
        """The latest end of a route, given the working hours and `route_limit`."""
        limit = self.route_limit or math.inf
        return max(min(end, start + limit) for start, end in self.working_hours)

    @cached_property
    def working_hours(self) -> tuple[tuple[float, float], ...]:
        """For each vehicle type, the intersection of its time window with its depot's."""
        hours = []
        for vehicle_type in self.vehicle_types:
            ready, due = self.time_windows[vehicle_type.depot].tolist()
            start, end = vehicle_type.time_window or (ready, due)
            hours.append((max(start, ready), min(end, due)))
        return tuple(hours)

    @property
    def max_load(self) -> float:
        """`capacity` including its tolerance."""
        return self.capacity * (1 + self._compute_tolerance("demand", "capacity"))

    @property
    def relative_time_windows(self) -> FloatArray:
        """A new array of (ready, due) per node, minus `opening_time`.

        The due times include their tolerance, and those of the depots include `route_limit`.
        """
        windows: FloatArray = self.time_windows - self.opening_time
        if self.route_limit:
            latest_starts = windows[: self.depot_count, 0].copy()
            for vehicle_type, (start, _) in zip(
                self.vehicle_types, self.working_hours, strict=True
            ):
                depot = vehicle_type.depot
                latest_starts[depot] = max(latest_starts[depot], start - self.opening_time)
            depot_dues = windows[: self.depot_count, 1]
            np.minimum(depot_dues, latest_starts + self.route_limit, out=depot_dues)
        windows[:, 1] = self._time_tolerance.widen_limit(windows[:, 1])
        return windows

    @cached_property
    def fleet(self) -> Fleet:
        """The vehicle types as arrays, with the tolerances applied."""
        types, origin, widen_time = (
            self.vehicle_types,
            self.opening_time,
            self._time_tolerance.widen_limit,
        )
        limit = self.route_limit or math.inf
        hours = [(start - origin, end - origin) for start, end in self.working_hours]
        load_factor = 1 + self._compute_tolerance("demand", "capacity")
        fleet = Fleet(
            counts=np.array([item.count or self.num_customers for item in types], np.int64),
            max_loads=np.array([item.capacity for item in types]) * load_factor,
            fixed_costs=np.array([item.fixed_cost + self.vehicle_cost for item in types]),
            distance_costs=np.array([item.distance_cost for item in types]),
            depots=np.array([item.depot for item in types], np.int64),
            time_windows=np.array(
                [(start, widen_time(min(end, start + limit))) for start, end in hours]
            ),
            max_durations=np.array([self._widen_duration(item.max_duration) for item in types]),
            max_distances=np.array([self._widen_distance(item.max_distance) for item in types]),
        )
        for array in fleet:
            array.setflags(write=False)
        return fleet

    @property
    def travel_time_source(self) -> str:
        """The name of the argument that determines travel times."""
        if self.durations is not None:
            return "durations"
        return "coords" if self.distances is None else "distances"

    def get_distances(self, tails: ArrayLike, heads: ArrayLike) -> FloatArray:
        """Return arc distances for broadcastable node indices.

        The result is inf for a forbidden arc, and 0 for an arc to a depot on open routes.
        """
        return self._get_arc_values(self.distances, tails, heads)

    def get_travel_times(self, tails: ArrayLike, heads: ArrayLike) -> FloatArray:
        """Return arc travel times, with the conventions of `get_distances`."""
        matrix = self.distances if self.durations is None else self.durations
        return self._get_arc_values(matrix, tails, heads)

    def exceeds_fleet(self, vehicles: int) -> bool:
        return self.vehicles is not None and vehicles > self.vehicles

    def describe_fleet_excess(self, vehicle_types: Sequence[int]) -> list[str]:
        """Return a message for each type that occurs in `vehicle_types` more than `count` times."""
        messages = []
        for index, used_count in sorted(Counter(vehicle_types).items()):
            count = self.vehicle_types[index].count
            if count is not None and used_count > count:
                suffix = (
                    f" of {self.describe_vehicle_type(index)}" if self.has_several_types else ""
                )
                messages.append(
                    f"{used_count} vehicles{suffix} are used, but the fleet has {count}"
                )
        return messages

    @property
    def has_several_types(self) -> bool:
        return len(self.vehicle_types) > 1

    def label(self, routes: Iterable[Iterable[int]]) -> list[list[str]]:
        """Return `routes` with each customer index replaced by its id."""
        return [[self.ids[customer] for customer in route] for route in routes]

    def describe_node(self, node: int) -> str:
        """Return the name of `node` for messages, such as "customer 3 (id Ann)"."""
        if node == 0 and self.depot_count == 1:
            return "the depot"
        id_suffix = "" if self.ids[node] == str(node) else f" (id {self.ids[node]})"
        return f"{'depot' if node < self.depot_count else 'customer'} {node}{id_suffix}"

    def describe_vehicle_type(self, index: int) -> str:
        """Return the name of a vehicle type for messages, such as "type 1 (van)"."""
        name = self.vehicle_types[index].name
        return f"type {index} ({name})" if name else f"type {index}"

    def describe_load_dimension(self, dimension: int) -> str:
        """Return a suffix for messages about a load; it is empty if there is one dimension."""
        return f" in load dimension {dimension}" if self.demand.ndim > 1 else ""

    def format_time(self, time: float) -> str:
        """Return a point in time for messages: a clock time if the source had clock times."""
        if self.metadata is not None and self.metadata.has_clock_times and math.isfinite(time):
            return self.metadata.format_clock_time(time)
        return format_number(time)

    def describe_late_end(self, relative_end: float, type_index: int) -> str:
        """Name the constraint that a route violates by ending at `opening_time + relative_end`."""
        start, due = self.working_hours[type_index]
        if self.route_limit and start + self.route_limit < due:
            duration = format_number(relative_end - (start - self.opening_time))
            return f"takes {duration}, above the route limit {format_number(self.route_limit)}"
        depot = self.vehicle_types[type_index].depot
        is_depot_due = due == self.time_windows[depot, 1]
        event = f"{self.describe_node(depot)} closes" if is_depot_due else "the working hours end"
        end_time = self.format_time(self.opening_time + relative_end)
        return f"ends at {end_time}, after {event} at {self.format_time(due)}"

    def _get_arc_values(
        self, matrix: FloatArray | None, tails: ArrayLike, heads: ArrayLike
    ) -> FloatArray:
        tails, heads = np.asarray(tails, dtype=np.intp), np.asarray(heads, dtype=np.intp)
        if matrix is not None:
            arc_values = matrix[tails, heads]
        else:
            assert self.coords is not None
            arc_values = ROUNDING_RULES[self.rounding](
                compute_euclidean(self.coords[tails], self.coords[heads])
            )
            if self.has_forbidden_arcs and self.durations is not None:
                arc_values = np.where(np.isinf(self.durations[tails, heads]), np.inf, arc_values)
        is_free = tails == heads
        if self.open_routes:
            is_free = is_free | (heads < self.depot_count)
        return np.where(is_free, 0.0, arc_values)

    def _compute_tolerance(self, *names: str) -> float:
        epsilons = dict(self.input_epsilons)
        return tolerances.compute_relative_tolerance(epsilons, (*names, "vehicle_types"))

    def _compute_coordinate_error(self) -> float:
        """A difference of coordinates keeps their absolute error."""
        epsilon = dict(self.input_epsilons).get("coords")
        if not epsilon or self.coords is None or self.distances is not None:
            return 0.0
        return tolerances.EPSILON_FACTOR * epsilon * float(np.abs(self.coords).max())

    @cached_property
    def _time_tolerance(self) -> tolerances.TimeTolerance:
        epsilons, source = dict(self.input_epsilons), self.travel_time_source
        times, epsilon = self.time_windows, epsilons.get("time_windows", 0.0)
        if any(item.time_window for item in self.vehicle_types):
            times = np.concatenate([times, self.working_hours])
            epsilon = max(epsilon, epsilons.get("vehicle_types", 0.0))
        return tolerances.TimeTolerance(
            self._compute_tolerance("time_windows", "service_time", "route_limit", source),
            tolerances.compute_offset_error(times, self.opening_time, epsilon),
            self._compute_coordinate_error() if source == "coords" else 0.0,
        )

    def _widen_duration(self, max_duration: float | None) -> float:
        if max_duration is None:
            return math.inf
        # A duration is a difference of two times, so it keeps their absolute error.
        latest_ready = max(self.time_windows[:, 0].max(), max(self.working_hours)[0])
        departure_error = self._time_tolerance.relative * float(latest_ready - self.opening_time)
        return self._time_tolerance.widen_limit(max_duration) + departure_error

    def _widen_distance(self, max_distance: float | None) -> float:
        if max_distance is None:
            return math.inf
        tolerance = self._compute_tolerance("coords" if self.distances is None else "distances")
        return max_distance * (1 + tolerance) + self._compute_coordinate_error()
