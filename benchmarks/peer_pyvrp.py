"""The PyVRP baseline, in the best configuration that we know for each objective."""

import math
import warnings
from time import perf_counter

import numpy as np
import pyvrp
from pyvrp.stop import MaxRuntime

# PyVRP requires integers. A rounded instance gets the scale that PyVRP documents for its rule.
SCALE_BY_ROUNDING = {"nearest": 1, "dimacs": 10, "thousandths": 1000}
UNROUNDED_SCALE = 10_000
COST_SCALE = 100  # for costs per distance that are not integers
INFINITY = 2**40
NOISE_DECIMALS = 6  # scaled values are rounded to these before they are rounded up or down
# Fractions of the time limit when vehicles have a cost. The remainder minimizes distance.
INITIAL_SOLVE_FRACTION = 0.1
MAX_FLEET_FRACTION = 0.4


def get_scale(instance):
    return SCALE_BY_ROUNDING.get(instance.rounding, UNROUNDED_SCALE)


def convert_to_integers(values, scale, round_values=np.rint):
    scaled = np.minimum(np.multiply(values, scale), INFINITY)
    return round_values(scaled.round(NOISE_DECIMALS)).astype(int)


def has_time_constraints(instance):
    fleet = instance.fleet
    limits = (instance.time_windows[:, 1], fleet.time_windows[:, 1], fleet.max_durations)
    return any(np.isfinite(values).any() for values in limits)


def count_useful_vehicles(instance):
    """Bound each type's count, because every unused vehicle slows PyVRP's local search."""
    fleet = instance.fleet
    if has_time_constraints(instance) or np.isfinite(fleet.max_distances).any():
        return fleet.counts
    # Two closed routes of one type that are at most half full can be merged at no cost.
    bounds = (2 * instance.demand_matrix.sum(axis=0) / fleet.max_loads).sum(axis=1).astype(int) + 1
    return fleet.counts if instance.open_routes else np.minimum(fleet.counts, bounds)


def build_problem_data(instance):
    """Limits are rounded down and travel times up, so feasible routes are feasible unscaled too.

    Times and loads are omitted where they constrain nothing, which lets PyVRP skip them.
    """
    scale, fleet = get_scale(instance), instance.fleet
    cost_scale = COST_SCALE if (fleet.distance_costs % 1).any() else 1
    has_times = has_time_constraints(instance)
    is_binding = instance.demand_matrix.sum(axis=0) > fleet.max_loads.min(axis=0)

    def convert_window(window):
        ready = int(convert_to_integers(window[0], scale, np.ceil))
        due = int(convert_to_integers(window[1], scale, np.floor))
        return {"tw_early": ready, "tw_late": due} if has_times else {}

    def convert_limit(name, limit):
        value = int(convert_to_integers(limit, scale, np.floor))
        return {name: value} if math.isfinite(limit) else {}

    nodes, windows = np.arange(len(instance.demand)), instance.relative_time_windows
    demands = convert_to_integers(instance.demand_matrix[:, is_binding], scale).tolist()
    service_times = convert_to_integers(instance.service_time * has_times, scale, np.ceil).tolist()
    prizes = np.full(len(nodes), np.inf) if instance.prize is None else instance.prize
    clients = [
        pyvrp.Client(
            node,
            delivery=demands[node],
            service_duration=service_times[node],
            prize=round(prizes[node] * scale * cost_scale) if math.isfinite(prizes[node]) else 0,
            required=math.isinf(prizes[node]),
            **convert_window(windows[node]),
        )
        for node in nodes[instance.depot_count :].tolist()
    ]
    vehicle_types = [
        pyvrp.VehicleType(
            count,
            capacity=convert_to_integers(fleet.max_loads[index, is_binding], scale).tolist(),
            start_depot=fleet.depots[index],
            end_depot=fleet.depots[index],
            fixed_cost=round(fleet.fixed_costs[index] * scale * cost_scale),
            unit_distance_cost=round(fleet.distance_costs[index] * cost_scale),
            **convert_window(fleet.time_windows[index]),
            **convert_limit("shift_duration", fleet.max_durations[index]),
            **convert_limit("max_distance", fleet.max_distances[index]),
        )
        for index, count in enumerate(count_useful_vehicles(instance).tolist())
    ]
    distances = convert_to_integers(instance.get_distances(nodes[:, None], nodes), scale)
    durations = np.zeros_like(distances)
    if has_times:
        travel_times = instance.get_travel_times(nodes[:, None], nodes)
        durations = convert_to_integers(travel_times, scale, np.ceil)
    locations = [pyvrp.Location(x, y) for x, y in instance.coords.tolist()]
    depots = [pyvrp.Depot(node) for node in range(instance.depot_count)]
    return pyvrp.ProblemData(locations, clients, depots, vehicle_types, [distances], [durations])


def extract_routes(solution):
    """Return routes of PyVRP's client indices, which start at 0."""
    return [[stop.idx for stop in route if stop.is_client()] for route in solution.routes()]


def build_initial_solution(instance, data):
    """Return a start where PyVRP's own, a random solution, is much worse; otherwise None."""
    if all(not client.required for client in data.clients()):
        return pyvrp.Solution(data, [])
    if instance.vehicles != 1 or data.num_load_dimensions or has_time_constraints(instance):
        return None
    distances, tour = data.distance_matrix(0).astype(float), [0]
    for _ in instance.customers:  # a nearest-neighbour tour
        distances[:, tour[-1]] = np.inf
        tour.append(int(distances[tour[-1]].argmin()))
    return pyvrp.Solution(data, [[node - 1 for node in tour[1:]]])


def solve(instance, seconds, seed):
    """Return the routes and vehicle types of the best feasible solution found, or None."""
    warnings.simplefilter("ignore", pyvrp.exceptions.PenaltyBoundWarning)
    data = build_problem_data(instance)
    start = build_initial_solution(instance, data)
    deadline = perf_counter() + seconds  # excludes the time to build the model and the start
    minimizes_fleet = instance.is_basic and instance.vehicle_cost > 0

    def run_search(data, time_limit, initial=None):
        stop = MaxRuntime(max(time_limit, 0))
        return pyvrp.solve(data, stop, seed, collect_stats=False, initial_solution=initial).best

    first_limit = seconds * (INITIAL_SOLVE_FRACTION if minimizes_fleet else 1)
    candidates = [run_search(data, first_limit, start)]
    if minimizes_fleet:
        first, fleet = candidates[0], data.vehicle_type(0)
        if first.is_feasible():
            fleet = fleet.replace(num_available=first.num_routes())
        stop = MaxRuntime(MAX_FLEET_FRACTION * seconds)
        min_fleet = pyvrp.minimise_fleet(data.replace(vehicle_types=[fleet]), stop, seed)
        data = data.replace(vehicle_types=[min_fleet.replace(fixed_cost=0)])
        is_fleet_unchanged = first.is_feasible() and min_fleet.num_available == first.num_routes()
        initial = pyvrp.Solution(data, extract_routes(first)) if is_fleet_unchanged else None
        candidates.append(run_search(data, deadline - perf_counter(), initial))
    feasible = [solution for solution in candidates if solution.is_feasible()]
    if not feasible:
        return None
    fixed_cost = instance.vehicle_cost * get_scale(instance)
    best = min(
        feasible, key=lambda solution: fixed_cost * solution.num_routes() + solution.distance()
    )
    routes = [[client + instance.depot_count for client in route] for route in extract_routes(best)]
    return routes, [route.vehicle_type() for route in best.routes()]
