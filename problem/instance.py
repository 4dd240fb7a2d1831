"""The Instance type: the data, constraints and objective of one vehicle routing problem."""

import dataclasses
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gsf_gym.common.arguments import validate_integer, validate_number
from gsf_gym.common.errors import InputError
from gsf_gym.problem import consistency
from gsf_gym.problem.cost_bounds import compute_dominant_cost
from gsf_gym.problem.feasibility import validate_feasibility
from gsf_gym.problem.geometry import FloatArray
from gsf_gym.problem.instance_data import InstanceData
from gsf_gym.problem.limits import MAX_DEPOTS, validate_customer_count
from gsf_gym.problem.metadata import Metadata
from gsf_gym.problem.validation import tolerances, values
from gsf_gym.problem.validation.forbidden_arcs import mark_forbidden_arcs
from gsf_gym.problem.validation.labels import align_by_label
from gsf_gym.problem.vehicle_type import VehicleType, apply_short_form, validate_vehicle_types

DEFAULT_VEHICLE_COST = 1000.0  # the objective of Yi et al.: 1000 x vehicles + distance
MAX_VEHICLE_COST = 1e25  # above `vehicles_first_cost` for any distances

_create_cached_type = lru_cache(typed=True)(VehicleType)  # instances often share their fleet


@dataclasses.dataclass(frozen=True, init=False, repr=False, eq=False)
class Instance(InstanceData):
    """Depots (the first `depot_count` nodes), customers and vehicles. Immutable and always valid.

    Give `coords`, or a `distances` matrix, which is used without rounding. Travel time equals
    distance unless `durations` is given. A time window bounds the start of service.
    `route_limit` bounds a route's travel plus service time.

    Give `vehicle_types`, or `capacity` and `vehicles` as the short form of one type. A route costs
    `vehicle_cost` + its type's fixed cost + distance cost x distance. `vehicle_cost` defaults to
    1000 in the short form and to 0 otherwise; "first" minimizes vehicles first.

    A customer with a finite `prize` is optional, and the cost includes the uncollected prizes.
    `allow_unserved` gives the other customers a prize above any solution's other costs.

    A matrix entry that is infinite or a very large sentinel forbids its arc, and is stored as inf.
    pandas arguments are matched by label. float32 and float16 arguments widen the tolerances;
    `input_epsilons` records their machine epsilons, so that `replace` preserves them.
    """

    # Derived by the constructor. They have no annotation, so they are not dataclass fields.
    has_feasible_single_customer_routes = True  # some type can serve each required customer alone
    is_short_form = True  # the fleet was given as `capacity` and `vehicles`
    stated_prize = None  # `prize` without the values that `allow_unserved` derives

    def __init__(
        self,
        *,
        demand: ArrayLike,
        capacity: ArrayLike | None = None,
        coords: ArrayLike | None = None,
        distances: ArrayLike | None = None,
        durations: ArrayLike | None = None,
        time_windows: ArrayLike | None = None,
        service_time: ArrayLike | None = None,
        prize: ArrayLike | None = None,
        name: str = "instance",
        ids: Iterable[object] | None = None,
        depot_count: int = 1,
        vehicle_types: Iterable[VehicleType] | None = None,
        vehicles: int | None = None,
        open_routes: bool = False,
        route_limit: float | None = None,
        vehicle_cost: float | str | None = None,
        rounding: str = "exact",
        allow_unserved: bool = False,
        metadata: Metadata | None = None,
        input_epsilons: Iterable[tuple[str, float]] = (),
    ) -> None:
        node_count = values.count_nodes("demand", demand)
        depot_count = validate_integer("depot_count", depot_count, 1, MAX_DEPOTS)
        validate_customer_count(
            node_count - depot_count, has_matrix=distances is not None or durations is not None
        )
        if coords is None and distances is None:
            raise InputError("the customer locations are missing; give coords or distances")
        arguments: dict[str, Any] = {
            "demand": demand,
            "coords": coords,
            "distances": distances,
            "durations": durations,
            "time_windows": time_windows,
            "service_time": service_time,
            "prize": prize,
        }
        arguments, ids = align_by_label(arguments, ids)
        state = vars(self)
        state |= values.validate_node_arrays(arguments, node_count, depot_count)
        types = _resolve_vehicle_types(vehicle_types, capacity, vehicles, depot_count)
        counts = [item.count or 0 for item in types]
        state |= {
            "name": values.CONTROL_CHARACTERS.sub(" ", str(name)),
            "ids": values.validate_ids(ids, node_count),
            "depot_count": depot_count,
            "vehicle_types": types,
            "is_short_form": vehicle_types is None,
            "capacity": max(item.capacity[0] for item in types),
            "vehicles": sum(counts) if all(counts) else None,
            "open_routes": values.validate_flag("open_routes", open_routes),
            "allow_unserved": values.validate_flag("allow_unserved", allow_unserved),
            "route_limit": values.validate_limit("route_limit", route_limit),
            "rounding": values.validate_rounding(rounding, has_matrix=distances is not None),
            "metadata": values.validate_metadata(metadata, node_count),
            "stated_prize": self.prize,
        }
        consistency.validate_nodes(self)
        consistency.validate_fleet(self)
        matrices = [matrix for matrix in (self.distances, self.durations) if matrix is not None]
        state["has_forbidden_arcs"] = mark_forbidden_arcs(matrices, depot_count)
        arguments |= {"route_limit": route_limit, "prize": None}  # no limit involves a prize
        epsilons = {
            key: tolerances.detect_epsilon(value, state[key]) for key, value in arguments.items()
        }
        fleet_argument = "capacity" if self.is_short_form else "vehicle_types"
        epsilons[fleet_argument] = max(item.input_epsilon for item in types)
        epsilons = dict(input_epsilons) | {key: value for key, value in epsilons.items() if value}
        state["input_epsilons"] = tuple(sorted(epsilons.items()))
        state["vehicle_cost"] = self._resolve_vehicle_cost(vehicle_cost)
        if self.allow_unserved:
            state["prize"] = self._compute_dominant_prizes()
        self.__setstate__(state)
        state["has_feasible_single_customer_routes"] = validate_feasibility(self)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "fleet"}  # a cache

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Pickling and copying call this too; they would otherwise return writable arrays.
        for value in state.values():
            if isinstance(value, np.ndarray):
                value.setflags(write=False)
        vars(self).update(state)

    def __repr__(self) -> str:
        return f"Instance({self.name!r}, {self.num_customers} customers)"

    @property
    def vehicles_first_cost(self) -> float:
        """A power of ten above any solution's other costs, for any `rounding` and `open_routes`."""
        return max(compute_dominant_cost(self, self.stated_prize, 0.0), DEFAULT_VEHICLE_COST)

    def get_arguments(self) -> dict[str, Any]:
        """Return the constructor arguments that give an equal instance."""
        arguments = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        arguments |= {"prize": self.stated_prize, "capacity": None, "vehicles": None}
        if self.is_short_form:
            capacity = self.capacity if self.demand.ndim == 1 else self.vehicle_types[0].capacity
            arguments |= {"vehicle_types": None, "capacity": capacity, "vehicles": self.vehicles}
        return arguments

    def replace(self, **changes: Any) -> "Instance":
        """Return a validated copy with the given constructor arguments changed.

        On an instance with `vehicle_types`, `capacity` changes all types if they have the same
        one, `vehicles` changes the count of a single type, and `vehicles=None` removes all counts.
        """
        current = self.get_arguments()
        if changes.get("vehicle_types") is not None:
            current |= {"capacity": None, "vehicles": None}
        elif (
            not self.is_short_form
            and "vehicle_types" not in changes
            and changes.keys() & {"capacity", "vehicles"}
        ):
            changes["vehicle_types"] = apply_short_form(self.vehicle_types, changes, self.name)
            changes |= {"capacity": None, "vehicles": None}
        current["input_epsilons"] = [
            (name, epsilon)
            for name, epsilon in self.input_epsilons
            if changes.get(name, current[name]) is current[name]
        ]
        return Instance(**current | changes)

    def make_customers_optional(self) -> "Instance":
        """Return a copy whose best solution serves as many required customers as possible.

        Pass `allow_unserved=True` to the constructor if the fleet cannot serve them all.
        """
        return self.replace(allow_unserved=True)

    def _resolve_vehicle_cost(self, cost: float | str | None) -> float:
        if cost is None:
            return DEFAULT_VEHICLE_COST if self.is_short_form else 0.0
        if not isinstance(cost, str):
            number = values.convert_scalar(cost)
            return validate_number(
                "vehicle_cost", number, maximum=MAX_VEHICLE_COST, allow_zero=True
            )
        if cost != "first":
            raise InputError(f"vehicle_cost is {cost!r}; give a number or 'first'")
        return self.vehicles_first_cost

    def _compute_dominant_prizes(self) -> FloatArray:
        prize = np.full(len(self.demand), np.inf) if self.prize is None else self.prize.copy()
        customer_prizes = prize[self.depot_count :]
        dominant_cost = compute_dominant_cost(self, self.prize, self.vehicle_cost)
        customer_prizes[np.isinf(customer_prizes)] = dominant_cost
        return prize


def _resolve_vehicle_types(
    vehicle_types: object, capacity: ArrayLike | None, vehicles: int | None, depot_count: int
) -> tuple[VehicleType, ...]:
    if vehicle_types is not None:
        if capacity is not None or vehicles is not None:
            raise InputError(
                f"both vehicle_types and {'vehicles' if capacity is None else 'capacity'} are "
                "given; state the capacity and the count in each vehicle type only"
            )
        return validate_vehicle_types(vehicle_types)
    if capacity is None:
        raise InputError("the capacity is missing; give capacity or vehicle_types")
    if depot_count > 1:
        raise InputError(
            f"depot_count is {depot_count}, but capacity and vehicles name no depot; "
            "give vehicle_types, each with its depot"
        )
    count = values.validate_vehicle_count("vehicles", vehicles)
    if isinstance(capacity, int | float):
        return (_create_cached_type(count=count, capacity=capacity),)
    return (VehicleType(count=count, capacity=capacity),)
