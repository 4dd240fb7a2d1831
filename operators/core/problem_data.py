"""The read-only form of an instance that kernels use. Customers are the nodes 1 to n."""

import threading
from typing import NamedTuple
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from gsf_gym.operators.core.aggregates import pass_as_aggregate
from gsf_gym.operators.core.jit import Record, Records, create_record, jit_inline
from gsf_gym.operators.core.neighbours import compute_neighbours
from gsf_gym.operators.core.variant_data import (
    VariantData,
    compute_node_layout,
    create_limits,
    create_variant_data,
    has_limits,
)
from gsf_gym.problem.instance import Instance

# Beyond this size a matrix exceeds the processor's cache, and a square root is faster.
MAX_TABULATED_NODES = 700

NODE = np.dtype([(name, np.float64) for name in ("x", "y", "demand", "ready", "due", "service")])
PARAMS = np.dtype(
    [
        ("capacity", np.float64),
        ("vehicle_cost", np.float64),  # the fixed cost that all vehicle types share
        ("distance_cost", np.float64),  # the mean over the types
        ("surplus_cost", np.float64),  # for each vehicle above its type's count
        ("total_prize", np.float64),  # of the optional customers
        # A computed distance is floor(length * scale + offset) / scale; a scale of 0 is exact.
        ("rounding_scale", np.float64),
        ("rounding_offset", np.float64),
        # Of an insertion: 0, or -inf where an insertion can be needed to make a route feasible.
        ("min_time_warp_delta", np.float64),
        ("open_routes", np.bool_),
        ("has_deadlines", np.bool_),  # or limits
        ("has_windows", np.bool_),  # at a customer
        ("is_reversible", np.bool_),  # whether a reversed route has the same cost and feasibility
        ("may_be_late_alone", np.bool_),  # whether a single-customer route can have time warp
    ],
    align=True,
)
_ROUNDING_PARAMS = {"nearest": (1.0, 0.5), "dimacs": (10.0, 0.0), "thousandths": (1000.0, 0.5)}
SURPLUS_COST_FACTOR = 3.0  # on the most expensive single-customer route

Arc = tuple[float, float]  # distance and travel time


@pass_as_aggregate
class ProblemData(NamedTuple):
    """Never written after construction, so that searches, threads and individuals share it."""

    nodes: Records
    distances: NDArray[np.float64]  # empty when distances are computed from coordinates
    durations: NDArray[np.float64]  # empty when travel times equal distances
    neighbours: NDArray[np.uint32]  # row c: customer c, then its nearest customers in order
    params: Record
    variants: VariantData | None  # None for a basic instance
    limits: Records | None  # per vehicle type


def create_problem_data(instance: Instance, neighbours_in_time: bool = False) -> ProblemData:
    layout = compute_node_layout(instance)
    indices = layout.indices
    nodes = np.zeros(len(indices), NODE)
    if instance.coords is not None:
        nodes["x"], nodes["y"] = instance.coords[indices].T
    nodes["demand"] = instance.demand_matrix[indices, 0]
    nodes["service"] = instance.service_time[indices]
    nodes["ready"], nodes["due"] = layout.time_windows.T

    distances = durations = np.zeros((0, 0))
    if instance.distances is not None or len(nodes) <= MAX_TABULATED_NODES:
        distances = instance.get_distances(indices[:, None], indices)
    if instance.durations is not None or instance.has_forbidden_arcs:
        durations = instance.get_travel_times(indices[:, None], indices)
    if instance.has_forbidden_arcs:
        _encode_forbidden_arcs(nodes, layout.terminals, distances, durations)
    variants = None if instance.is_basic else create_variant_data(instance, layout)
    limits = create_limits(instance) if has_limits(instance) else None
    params = _create_params(instance, variants)
    params["has_deadlines"] = np.isfinite(nodes["due"]).any() or limits is not None
    customers = nodes[1 : instance.num_customers + 1]
    params["has_windows"] = customers["ready"].any() or np.isfinite(customers["due"]).any()
    params["is_reversible"] = not params["has_windows"] and _is_symmetric(
        instance, distances, durations
    )
    neighbours = compute_neighbours(instance, nodes, distances, neighbours_in_time)
    return ProblemData(nodes, distances, durations, neighbours, params, variants, limits)


def _is_symmetric(instance: Instance, *matrices: NDArray[np.float64]) -> bool:
    if instance.distances is None and instance.durations is None:
        return not instance.open_routes
    return not instance.open_routes and all(np.array_equal(matrix, matrix.T) for matrix in matrices)


def has_prizes(data: ProblemData) -> bool:
    """Whether a customer is optional."""
    return data.variants is not None and bool(np.isfinite(data.variants.customers["prize"]).any())


def _create_params(instance: Instance, variants: VariantData | None) -> Record:
    params, fleet = create_record(PARAMS), instance.fleet
    params["capacity"], params["vehicle_cost"] = fleet.max_loads[0, 0], fleet.fixed_costs.min()
    params["distance_cost"] = fleet.distance_costs.mean() or 1.0
    rounding = _ROUNDING_PARAMS.get(instance.rounding, (0.0, 0.0))
    params["rounding_scale"], params["rounding_offset"] = rounding
    params["open_routes"] = instance.open_routes
    if instance.has_forbidden_arcs or not instance.has_feasible_single_customer_routes:
        params["min_time_warp_delta"], params["may_be_late_alone"] = -np.inf, True
    if variants is not None:
        prizes, route_costs = variants.customers["prize"], variants.customers["min_route_cost"]
        params["total_prize"] = prizes[np.isfinite(prizes)].sum()
        max_route_cost = fleet.fixed_costs.max() + route_costs.max() or 1.0
        params["surplus_cost"] = SURPLUS_COST_FACTOR * max_route_cost + params["total_prize"]
        params["may_be_late_alone"] = True
    return params


def _encode_forbidden_arcs(
    nodes: Records,
    terminals: NDArray[np.int64],
    distances: NDArray[np.float64],
    durations: NDArray[np.float64],
) -> None:
    """Give each forbidden arc an ordinary distance, and a duration that no route has time for."""
    is_forbidden = np.isinf(durations)
    longest_arcs = durations.max(axis=1, where=~is_forbidden, initial=0.0)
    max_route_duration = nodes["ready"].max() + nodes["service"].sum() + longest_arcs.sum()
    nodes["due"][terminals] = np.minimum(nodes["due"][terminals], 2 * max_route_duration + 1)
    durations[is_forbidden] = 2 * nodes["due"][terminals].max() + 1
    if len(distances):
        # The reverse arc's distance keeps the two nodes in each other's neighbour lists.
        longest_arc = distances.max(where=~is_forbidden, initial=0.0)
        distances[is_forbidden] = np.minimum(distances.T[is_forbidden], longest_arc)


class SharedProblemData:
    """Gives all searches on one instance the same `ProblemData`, while any of them holds this."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._data: ProblemData | None = None

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return SharedProblemData, ()  # locks can't be pickled, and the owner holds the data too

    @classmethod
    def acquire_data(
        cls, instance: Instance, neighbours_in_time: bool
    ) -> tuple[ProblemData, "SharedProblemData"]:
        """The data, and the reference that keeps it shared."""
        shared = _SHARED_DATA.setdefault((instance, neighbours_in_time), cls())
        with shared._lock:
            if shared._data is None:
                shared._data = create_problem_data(instance, neighbours_in_time)
            return shared._data, shared


_SHARED_DATA: WeakValueDictionary[tuple[Instance, bool], SharedProblemData] = WeakValueDictionary()


@jit_inline
def get_customer_count(data: ProblemData) -> int:
    return len(data.neighbours) - 1


@jit_inline
def get_neighbour(data: ProblemData, customer: int, rank: int) -> int:
    """The customer's `rank`-th nearest customer; rank 0 is the customer itself."""
    return int(np.int64(data.neighbours[np.uint64(customer), np.uint64(rank)]))


@jit_inline
def get_distance(data: ProblemData, tail: int, head: int) -> float:
    if len(data.distances):
        return float(data.distances[np.uint64(tail), np.uint64(head)])
    params = data.params
    if params.open_routes and (head == 0 or head >= len(data.neighbours)):
        return 0.0
    start, end = data.nodes[np.uint64(tail)], data.nodes[np.uint64(head)]
    dx, dy = start.x - end.x, start.y - end.y
    length, scale = float(np.sqrt(dx * dx + dy * dy)), params.rounding_scale
    if scale:
        return float(np.floor(length * scale + params.rounding_offset) / scale)
    return length


@jit_inline
def get_arc(data: ProblemData, tail: int, head: int, distance: float) -> Arc:
    """An arc whose `distance` the caller already has."""
    if len(data.durations):
        return distance, float(data.durations[np.uint64(tail), np.uint64(head)])
    return distance, distance
