"""The features of the ruin-and-recreate search. None depends on the instance's units.

The docstring of `RuinRecreateEnv` defines each one, with its scale factor.
"""

import math

import numpy as np

from gsf_gym.operators.annealing.penalties import PenaltyScales
from gsf_gym.operators.annealing.state import ITERATION_COUNTERS, AnnealingState
from gsf_gym.operators.core.jit import Record
from gsf_gym.operators.fleet.ejection_pool import is_attempt_active
from gsf_gym.problem.instance import Instance
from gsf_gym.search.base import Features
from gsf_gym.search.fleet_bounds import compute_vehicle_loads
from gsf_gym.search.instance_features import compute_window_features
from gsf_gym.search.ruin_recreate.fleet_minimizer import FLEET_METHODS, FleetMinimizer

FEATURE_NAMES = (
    "progress",
    "cooling",
    "effort",
    "size",
    "route_length",
    "window_density",
    "window_width",
    "reducible",
    "above_bound",
    "load_fill",
    "time_fill",
    "vehicle_share",
    "unserved",
    "fewest_unserved",
    "violation",
    *(f"{method}_work" for method in FLEET_METHODS),
    "attempt_work",
    "last_attempt_work",
    "stalled",
    "acceptance",
    "feasibility",
    "drift",
)
FEATURE_LIMIT = 2


def _scale_logarithmically(ratio: float) -> float:
    """Maps 1, 10, 100 and 1000 evenly to [0, 1]."""
    return math.log10(max(ratio, 1e-3)) / 3


class FeatureExtractor:
    """Computes the features from the state of a search, which it only reads."""

    def __init__(
        self,
        instance: Instance,
        scales: PenaltyScales,
        budget_seconds: float,
        target_vehicle_count: int,
        fleet_size: int,
    ) -> None:
        self._instance, self._budget_seconds = instance, budget_seconds
        self._target_vehicle_count, self._fleet_size = target_vehicle_count, fleet_size
        self._window_features = compute_window_features(instance)
        self._vehicle_loads = compute_vehicle_loads(instance)
        self._vehicle_cost = float(instance.fleet.fixed_costs.min())
        self._service_time = float(instance.service_time.sum())
        self._horizon = instance.closing_time - float(instance.time_windows[0, 0])
        self._time_per_distance = float(instance.fleet.distance_costs.mean()) / scales.time_warp
        self._last_improvement = self._acceptance_rate = self._feasibility_rate = 0.0
        self._counters: tuple[int, ...] = (0, 0, 0)
        self._method_work = [0.0] * len(
            FLEET_METHODS
        )  # fractions of the budget, at this fleet size
        self._previous_attempt_work = 0.0

    def record_fleet_work(self, action: int, fraction: float, fleet_size: int) -> None:
        """Record a step that used `fraction` of the budget and ended at `fleet_size`."""
        if action < len(FLEET_METHODS) and self._fleet_size > self._target_vehicle_count:
            self._method_work[action] += fraction
        if fleet_size != self._fleet_size:
            self._fleet_size, self._previous_attempt_work = fleet_size, sum(self._method_work)
            self._method_work = [0.0] * len(FLEET_METHODS)

    def record_annealing(self, status: Record, progress: float, has_improved: bool) -> None:
        counters = tuple(int(status[name]) for name in ITERATION_COUNTERS)
        iterations, accepted, feasible = np.subtract(counters, self._counters).tolist()
        if iterations:
            self._acceptance_rate, self._feasibility_rate = (
                accepted / iterations,
                feasible / iterations,
            )
        self._counters = counters
        if has_improved:
            self._last_improvement = progress

    def compute_features(
        self, annealing: AnnealingState, minimizer: FleetMinimizer, progress: float, stage: float
    ) -> Features:
        best, pool = annealing.best_feasible.totals, minimizer.pool.status
        customer_count, vehicle_count = (
            self._instance.num_customers,
            max(int(best["vehicle_count"]), 1),
        )
        distance, reduced_count = float(best["distance"]), max(vehicle_count - 1, 1)
        surplus = max(vehicle_count - self._target_vehicle_count, 0)
        is_active = surplus > 0 and is_attempt_active(pool, vehicle_count)
        busy_time = self._service_time + distance * self._time_per_distance
        current_distance = float(annealing.current.totals["distance"])
        values = (
            progress,
            stage,
            _scale_logarithmically(self._budget_seconds / customer_count * 1e3),
            _scale_logarithmically(customer_count / 10),
            _scale_logarithmically(customer_count / vehicle_count) * 1.5,
            *self._window_features,
            surplus > 0,
            surplus / vehicle_count,
            self._vehicle_loads / reduced_count,
            busy_time / (reduced_count * self._horizon) if self._horizon else 0.0,
            self._vehicle_cost / (float(best["cost"]) or 1.0) * 4,
            is_active * _scale_logarithmically(1 + pool["unserved_count"]) * 1.5,
            is_active * _scale_logarithmically(1 + pool["min_unserved_count"]) * 1.5,
            _scale_logarithmically(1 + minimizer.compute_violation(vehicle_count)),
            *self._method_work,
            sum(self._method_work),
            self._previous_attempt_work,
            progress - self._last_improvement,
            self._acceptance_rate,
            self._feasibility_rate,
            (current_distance / distance - 1) * 10 if distance else 0.0,
        )
        return np.clip(values, -FEATURE_LIMIT, FEATURE_LIMIT).astype(np.float32)
