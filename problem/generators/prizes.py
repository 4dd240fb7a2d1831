"""Generator of time-window instances in which every customer is optional."""

import numpy as np
from numpy.random import Generator

from gsf_gym.problem.generators.greedy_routes import construct_greedy_routes
from gsf_gym.problem.generators.time_windows import SOLOMON_CLASSES, generate_solomon_instance
from gsf_gym.problem.instance import Instance

PRIZE_FACTOR_RANGE = (0.5, 1.5)  # a customer's prize per unit of demand / the mean
# By Solomon class: total prize / distance of greedy routes that serve REFERENCE_SIZE customers.
# The published records serve 10 to 60% of their customers at about these ratios.
PRIZE_RATIO_RANGES = {
    "C1": (0.48, 0.62),
    "C2": (0.38, 0.5),
    "R1": (0.4, 0.58),
    "R2": (0.32, 0.44),
    "RC1": (0.4, 0.58),
    "RC2": (0.32, 0.44),
}
REFERENCE_SIZE = 1000
SIZE_EXPONENT = -0.05  # greedy routes are nearer to the optimum on small instances


def generate_prize_instance(
    rng: Generator, name: str, customer_count: int, solomon_class: str
) -> Instance:
    """Give a Homberger-like instance prizes, scaled so that only some customers are profitable."""
    base = generate_solomon_instance(rng, name, customer_count, SOLOMON_CLASSES[solomon_class])
    routes, _ = construct_greedy_routes(base)
    tour = [0, *(node for route in routes for node in (*route, 0))]
    distance = base.get_distances(tour[:-1], tour[1:]).sum()
    weights = base.demand * rng.uniform(*PRIZE_FACTOR_RANGE, customer_count + 1)
    total_prize = distance * rng.uniform(*PRIZE_RATIO_RANGES[solomon_class])
    total_prize *= (customer_count / REFERENCE_SIZE) ** SIZE_EXPONENT
    return base.replace(
        prize=np.maximum(np.round(total_prize * weights / weights.sum()), 1),
        vehicles=len(routes),
        vehicle_cost=0,
        rounding="dimacs",
    )
