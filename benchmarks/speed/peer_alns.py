"""A baseline Gymnasium environment: string removal implemented on the `alns` package.

It is Christiaens and Vanden Berghe's search in optimized plain Python: routes cache their loads
and times, an insertion is evaluated in constant time, and only changed routes are copied.
"""

import math
import random
from itertools import pairwise
from typing import NamedTuple

import gymnasium as gym
import numpy as np
from alns import ALNS
from alns.accept import SimulatedAnnealing
from alns.select import RandomSelect
from alns.stop import MaxIterations

RUIN_SIZES = {"small": (7.0, 8.0), "large": (12.0, 16.0)}  # mean removed, maximum string length
BLINK_RATE = 0.01  # probability of skipping an insertion position
START_TEMPERATURE, END_TEMPERATURE = 10, 1


class Route(NamedTuple):
    nodes: list  # with the depot at both ends
    departures: list  # earliest departure time at each node
    latest_starts: list  # latest feasible service start at each node
    load: float
    distance: float


class State(NamedTuple):
    routes: list
    removed: list
    vehicle_cost: float

    def objective(self):  # alns requires this name
        return sum(self.vehicle_cost + route.distance for route in self.routes)


class AlnsEnv(gym.Env):
    """An action selects a ruin size, and a step runs `iterations` iterations with that size."""

    action_space = gym.spaces.Discrete(len(RUIN_SIZES))
    observation_space = gym.spaces.Box(0, np.inf, (1,))

    def __init__(self, instance, iterations):
        nodes = np.arange(instance.num_customers + 1)
        distances = instance.get_distances(nodes[:, None], nodes)
        self.instance, self.iterations, self.distances = instance, iterations, distances.tolist()
        self.neighbours = (1 + np.argsort(distances[:, 1:])).tolist()
        self.ready, self.due = instance.time_windows.T.tolist()
        self.demand, self.service = instance.demand.tolist(), instance.service_time.tolist()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.random = random.Random(seed)
        self.search = ALNS(self.np_random)
        self.search.add_destroy_operator(self.remove_strings)
        self.search.add_repair_operator(self.insert_customers)
        customers = list(range(1, len(self.distances)))
        self.state = self.insert_customers(State([], customers, self.instance.vehicle_cost), None)
        return np.float32([self.state.objective()]), {}

    def step(self, action):
        self.mean_removed, self.max_string_length = list(RUIN_SIZES.values())[action]
        previous_cost = self.state.objective()
        cooling_rate = (END_TEMPERATURE / START_TEMPERATURE) ** (1 / self.iterations)
        accept = SimulatedAnnealing(START_TEMPERATURE, END_TEMPERATURE, cooling_rate)
        criteria = RandomSelect(1, 1), accept, MaxIterations(self.iterations)
        self.state = self.search.iterate(self.state, *criteria).best_state
        return (
            np.float32([self.state.objective()]),
            previous_cost - self.state.objective(),
            False,
            False,
            {},
        )

    def build_route(self, nodes):
        distances, ready, due, service = self.distances, self.ready, self.due, self.service
        departures, latest_starts, distance = [ready[0]], [due[0]], 0.0
        for tail, head in pairwise(nodes):
            distance += distances[tail][head]
            departures.append(
                max(departures[-1] + distances[tail][head], ready[head]) + service[head]
            )
        for head, tail in pairwise(reversed(nodes)):
            latest_starts.append(
                min(latest_starts[-1] - distances[tail][head] - service[tail], due[tail])
            )
        return Route(
            nodes,
            departures,
            latest_starts[::-1],
            sum(self.demand[node] for node in nodes),
            distance,
        )

    def remove_strings(self, state, rng):
        routes, removed, ruined, random_stream = state.routes.copy(), [], set(), self.random
        max_length = min(self.max_string_length, (len(self.distances) - 1) / len(routes))
        string_count = int(
            1 + random_stream.random() * max(4 * self.mean_removed / (1 + max_length) - 1, 1)
        )
        route_index_of = {
            node: route_index for route_index, route in enumerate(routes) for node in route.nodes
        }
        for customer in self.neighbours[random_stream.randrange(1, len(self.distances))]:
            if (route_index := route_index_of[customer]) not in ruined:
                ruined.add(route_index)
                nodes = routes[route_index].nodes
                length = int(1 + random_stream.random() * min(len(nodes) - 2, max_length))
                position = nodes.index(customer)
                first = random_stream.randint(
                    max(position - length + 1, 1), min(position, len(nodes) - 1 - length)
                )
                removed += nodes[first : first + length]
                routes[route_index] = self.build_route(nodes[:first] + nodes[first + length :])
                if len(ruined) == string_count:
                    break
        return State([route for route in routes if route.nodes[1]], removed, state.vehicle_cost)

    def insert_customers(self, state, rng):
        routes, distances, random_stream = state.routes, self.distances, self.random
        random_stream.shuffle(state.removed)
        for customer in state.removed:
            best, max_load, from_customer = (
                (math.inf, -1, 0),
                self.instance.capacity - self.demand[customer],
                distances[customer],
            )
            ready, due, service = self.ready[customer], self.due[customer], self.service[customer]
            for route_index, (nodes, departures, latest_starts, load, _) in enumerate(routes):
                for position in range(len(nodes) - 1 if load <= max_load else 0):
                    if departures[position] > due:
                        break
                    from_tail, head = distances[nodes[position]], nodes[position + 1]
                    cost_delta = from_tail[customer] + from_customer[head] - from_tail[head]
                    if cost_delta < best[0] and random_stream.random() > BLINK_RATE:
                        start = max(departures[position] + from_tail[customer], ready)
                        if (
                            start <= due
                            and start + service + from_customer[head] <= latest_starts[position + 1]
                        ):
                            best = cost_delta, route_index, position + 1
            _, route_index, position = best
            if route_index < 0:
                routes.append(self.build_route([0, customer, 0]))
            else:
                nodes = routes[route_index].nodes
                routes[route_index] = self.build_route(
                    [*nodes[:position], customer, *nodes[position:]]
                )
        return State(routes, [], state.vehicle_cost)
