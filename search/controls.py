"""The default controls of annealing. The constants were fitted on generated instances."""

import numpy as np

from gsf_gym.operators.annealing.state import AnnealingControls
from gsf_gym.operators.core.problem_data import ProblemData

# For short coolings whose aim is a feasible solution, and the basis of all others.
REPAIR_CONTROLS = AnnealingControls(
    initial_temperature=2.0,
    final_temperature=0.05,
    mean_removed=7.0,
    max_string_length=8.0,
    segment_attempts=12.0,
    reversal_rate=0.0,  # under time windows, a route's segments seldom fit in another order
    swap_attempts=0.0,
    violation_target=0.2,
    penalty_factor=1.0,
    prize_bonus=0.0,
    route_removal_rate=0.02,
    route_opening_rate=0.02,
)
WINDOW_CHANGES = {
    "mean_removed": 8.5,
    "max_string_length": 5.5,
    "segment_attempts": 10.0,
    "violation_target": 0.17,
}
MIXED_FLEET_CHANGES = {
    "initial_temperature": 2.4,  # a change of type costs more than a change of arcs
    "final_temperature": 0.075,
    "mean_removed": 8.0,
    "route_removal_rate": 0.06,
    "route_opening_rate": 0.05,
}
PRIZE_CHANGES = {
    "initial_temperature": 1.2,
    "segment_attempts": 6.0,
    "prize_bonus": 0.65,
    "route_removal_rate": 0.012,
    "route_opening_rate": 0.09,
}

# Without time windows, the controls are interpolated in the mean number of customers per route.
ROUTE_SIZES = 3, 10, 25, 60, 150
MAX_TEMPERATURES = 1.0, 1.3, 1.9, 2.7, 3.3
STRING_LENGTHS = 7.5, 7.5, 7.5, 5.0, 4.5
SEGMENT_ATTEMPTS = 3, 3, 6, 12, 16
# A savings solution is worth melting only with time to cool it again: from these seconds per
# customer on. Long routes need it most, since savings serves nobody on the way from the depot.
MELTING_EFFORTS = 2e-2, 6e-3, 2.5e-3, 1e-3, 7e-4
MIN_TEMPERATURE_RATIO = 3.0
TOUR_ROUTE_SIZE = 10  # stands in for the size of a single route, which trades with no other


def scale_controls(
    controls: AnnealingControls,
    temperature: float,
    removed: float = 1.0,
    string_length: float = 1.0,
) -> AnnealingControls:
    return controls._replace(
        initial_temperature=controls.initial_temperature * temperature,
        final_temperature=controls.final_temperature * temperature,
        mean_removed=controls.mean_removed * removed,
        max_string_length=controls.max_string_length * string_length,
    )


def get_repair_controls(data: ProblemData) -> AnnealingControls:
    if data.params["has_deadlines"]:
        return REPAIR_CONTROLS
    return REPAIR_CONTROLS._replace(segment_attempts=4.0)


def _compute_changes_without_windows(
    route_size: float, is_tour: bool, effort: float
) -> dict[str, float]:
    def interpolate_control(values: tuple[float, ...], size: float = route_size) -> float:
        return float(np.interp(size, ROUTE_SIZES, values))

    trading_size = TOUR_ROUTE_SIZE if is_tour else route_size
    melting = min(effort / interpolate_control(MELTING_EFFORTS, trading_size), 1.0) ** 0.5
    temperature = melting * interpolate_control(MAX_TEMPERATURES, trading_size)
    return {
        "initial_temperature": temperature,
        "final_temperature": min(
            REPAIR_CONTROLS.final_temperature, temperature / MIN_TEMPERATURE_RATIO
        ),
        "max_string_length": interpolate_control(STRING_LENGTHS),
        "segment_attempts": interpolate_control(SEGMENT_ATTEMPTS),
        "reversal_rate": 1.0,
        "swap_attempts": float(not is_tour),
        "violation_target": 0.1,
    }


def select_controls(data: ProblemData, vehicle_count: int, effort: float) -> AnnealingControls:
    """`effort` is the cooling's seconds per customer; infinite after a random construction."""
    changes = {} if data.params["total_prize"] else WINDOW_CHANGES
    if not data.params["has_windows"]:
        route_size = (len(data.neighbours) - 1) / max(vehicle_count, 1)
        changes = _compute_changes_without_windows(route_size, vehicle_count == 1, effort)
    if data.variants is not None and np.ptp(data.variants.vehicle_types["capacity"]):
        changes = changes | MIXED_FLEET_CHANGES
    if data.params["total_prize"]:
        changes = changes | PRIZE_CHANGES
    return REPAIR_CONTROLS._replace(**changes)
