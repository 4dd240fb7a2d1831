"""Features of an instance, scaled so that a policy transfers to other instances."""

import numpy as np

from gsf_gym.problem.instance import Instance
from gsf_gym.search.fleet_bounds import compute_vehicle_loads


def compute_window_features(instance: Instance) -> tuple[float, float]:
    """The fraction of customers with a binding window, and its mean width over the horizon."""
    ready, due = instance.time_windows[instance.depot_count :].T
    opening, closing = instance.time_windows[0, 0], instance.closing_time
    customers = instance.depot_count + np.arange(len(ready))
    # Where the direct arc is forbidden, a travel time of 0 stands in for that of a detour.
    outbound = np.nan_to_num(instance.get_travel_times(0, customers), posinf=0.0)
    inbound = np.nan_to_num(instance.get_travel_times(customers, 0), posinf=0.0)
    earliest, latest = opening + outbound, closing - instance.service_time[customers] - inbound
    # Solomon rounds an unconstrained customer's due time down to an integer.
    slack = min(1.0, (closing - opening) / 100)
    is_binding = (ready > earliest) | (due < latest - slack)
    if not is_binding.any():
        return 0.0, 1.0
    if not np.isfinite(closing):
        closing = max(ready.max(), due[np.isfinite(due)].max(initial=opening))
    widths = np.minimum(due, closing) - np.maximum(ready, opening)
    width = widths[is_binding].mean() / (closing - opening) if closing > opening else 0.0
    return float(is_binding.mean()), float(np.clip(width, 0, 1))


def compute_gsf_instance_features(instance: Instance) -> tuple[float, ...]:
    """f5 to f8 of Table IX: fleet size, capacity, and the density and width of time windows."""
    f5 = min((instance.vehicles or instance.num_customers) / instance.num_customers, 1.0)
    f6 = 1 / max(compute_vehicle_loads(instance), 1.0)
    return f5, f6, *compute_window_features(instance)
