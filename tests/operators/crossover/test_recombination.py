import gymnasium as gym
import naive
import naive_variants
import numpy as np
import pytest

import gsf_gym
from gsf_gym.operators.core.conversion import join_routes, load_tour
from gsf_gym.operators.core.solution_state import create_solution_state
from gsf_gym.operators.crossover.offspring import create_offspring
from gsf_gym.operators.crossover.recombination import CROSSOVERS, EAX, SREX, cross_solutions


def list_arcs(routes, is_directed):
    arcs = [arc for route in routes for arc in zip([0, *route], [*route, 0], strict=True)]
    return {arc if is_directed else tuple(sorted(arc)) for arc in arcs}


def sample_offspring(kind, crossover, seed):
    """The routes of two random parents and of their offspring, and the customers that it lost."""
    rng, instance = np.random.default_rng(seed), naive.make_instance(kind, 25, 1)
    first, second = naive.sample_routes(instance, rng), naive.sample_routes(instance, rng)
    data, workspace, solution = naive.load_routes(instance, first, seed)
    mate, child = create_solution_state(data), create_solution_state(data)
    load_tour(data, workspace, mate, join_routes(second), np.zeros(len(second), np.int64))
    count = cross_solutions(
        data, workspace, solution, mate, crossover, create_offspring(data), child
    )
    routes, lost = naive.extract_routes(child), workspace.removed["customer"][:count].tolist()
    assert sorted([customer for route in routes for customer in route] + lost) == [*range(1, 26)]
    return first, second, routes, lost


@pytest.mark.parametrize(("kind", "is_directed"), [("windows", True), ("limit", False)])
def test_edge_assembly_uses_only_the_arcs_of_its_parents(kind, is_directed):
    changed_count = 0
    for seed in range(60):
        first, second, child = (
            list_arcs(routes, is_directed) for routes in sample_offspring(kind, EAX, seed)[:3]
        )
        assert child <= first | second
        changed_count += child != first
    assert changed_count > 50


def test_route_exchange_takes_whole_routes_of_the_second_parent():
    for seed in range(40):
        first, second, child, _ = sample_offspring("windows", SREX, seed)
        taken = {customer for route in child if route in second for customer in route}
        remainders = [[customer for customer in route if customer not in taken] for route in first]
        assert taken
        assert all(route in second or route in remainders for route in child)


@pytest.mark.parametrize("name", CROSSOVERS)
def test_offspring_of_variants_are_feasible_and_consistent(name):
    for seed in range(4):
        instance = naive_variants.make_instance(25, seed)
        instance = instance.replace(prize=None) if seed % 2 else instance
        env = gym.make(
            "GSFOperatorEnv-v0",
            instance=instance,
            budget=0.02,
            population=6,
            operators=[name],
            steps=3,
        )
        env.reset(seed=seed)
        for _ in range(3):
            env.step(7)
        search = env.unwrapped.search
        naive_variants.assert_consistent(instance, search.data, search.best)
        for solution in search.population():
            assert not gsf_gym.check(instance, solution, fleet=False).violations


@pytest.mark.parametrize("name", CROSSOVERS)
def test_crossover_alone_improves_a_population(name):
    env = gym.make(
        "GSFOperatorEnv-v0",
        instance="gen-RC1-40-1",
        budget=0.1,
        population=20,
        operators=["srex", "eax"],
    )
    assert env.unwrapped.action_names[7:] == ("srex", "eax")
    episode = gsf_gym.run_episode(env, gsf_gym.load_policy(f"always:{name}", env), seed=1)
    assert episode.solution.cost < 0.9 * env.unwrapped.search.initial_cost
    assert not gsf_gym.check(episode.instance, episode.solution, fleet=False).violations
