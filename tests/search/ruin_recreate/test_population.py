import pickle

import naive

import gsf_gym
from gsf_gym.search.ruin_recreate.search import ACTIONS, RuinRecreateSearch

RESTART_OFTEN = ACTIONS.index("restart_often")


def get_member_costs(search):
    return [member.totals["cost"] for member in search.population.members]


def test_crossover_improves_on_all_coolings_and_survives_pickling():
    instance = gsf_gym.generate("uniform", 400, 1)
    search = RuinRecreateSearch(instance, seed=1, budget=0.3)
    while len(search.population.members) < 7:
        search.step(RESTART_OFTEN)
    old_costs, copy = get_member_costs(search), pickle.loads(pickle.dumps(search))
    while search.progress < 1:
        search.step(RESTART_OFTEN)
        copy.step(RESTART_OFTEN)
    costs = get_member_costs(search)
    assert search.best_cost == min(costs) < min(old_costs)
    assert len(set(costs)) == len(costs)
    assert get_member_costs(copy) == costs
    for member in search.population.members:
        naive.assert_consistent(instance, member)
        assert naive.is_feasible(instance, *naive.extract_routes(member))
