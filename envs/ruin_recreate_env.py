"""RuinRecreateEnv-v0."""

from gsf_gym.envs.base import SearchEnv
from gsf_gym.envs.training_profile import TrainingProfile
from gsf_gym.search.ruin_recreate.features import FEATURE_NAMES
from gsf_gym.search.ruin_recreate.fleet_minimizer import FLEET_METHODS
from gsf_gym.search.ruin_recreate.search import RuinRecreateSearch


class RuinRecreateEnv(SearchEnv[RuinRecreateSearch]):
    """The agent controls the search behind `gsf solve`: its objective and its method.

    ## Description
    A step spends 1/50 of the budget. Fleet minimization continues an attempt to serve all customers
    with one vehicle fewer; the attempt keeps its state while other actions run. Distance
    minimization is string removal, segment moves and SWAP* under simulated annealing, which may
    visit infeasible solutions. A cooling cycle starts at each fleet reduction, advances only in
    distance steps, and converges to feasibility over its last 18%. The best solution is always
    feasible.

    ## Actions
    `Discrete(11)`, and one more for each of `operators`.

    | Action | Name | Objective and method |
    | --- | --- | --- |
    | 0 | `eject` | Fleet: an ejection pool (Nagata and Bräysy 2009) |
    | 1 | `absences` | Fleet: string removal by absence counts (Christiaens and Vanden Berghe) |
    | 2 | `penalties` | Fleet: remove a route, and anneal with penalties until feasible |
    | 3, 4, 5 | `cold_small`, `warm_small`, `hot_small` | Distance: the default ruin size |
    | 6, 7, 8 | `cold_large`, `warm_large`, `hot_large` | Distance: ruins 1.7 times as large |
    | 9, 10 | `restart_often`, `restart_seldom` | Distance: `warm_small`, with a population |

    Cold, warm and hot multiply the cycle's temperature by 0.4, 1 and 2.5; search/controls.py has
    the defaults. Under actions 3 to 8 the cycle ends with the episode; under 9 and 10 it takes 8%
    and 15% of the budget. The next cycle starts from a new solution or, if that does not reach the
    current fleet size within half of that time, from the best solution. Each cycle's result joins a
    population, which crossover improves once no further cycle would end within 62% of the budget.
    When no vehicle can be removed (`reducible` is 0), actions 0 to 2 are equivalent to
    `warm_small`, and `action_masks()` is False for them.

    ## Observations
    24 float32 values, clipped to [-2, 2]. digits(x) is log10(x) / 3.

    | Name | Value |
    | --- | --- |
    | progress, cooling | The elapsed fraction of the episode, and of the cooling cycle |
    | effort | digits(milliseconds of budget per customer) |
    | size, route_length | digits(customers / 10), and 1.5 digits(customers / vehicles) |
    | window_density, window_width | f7 and f8 of `GSFOperatorEnv-v0` |
    | reducible | 1 if the vehicle count exceeds the target, else 0 |
    | above_bound | (Vehicles - target) / vehicles |
    | load_fill, time_fill | Capacity and time utilization with one vehicle fewer |
    | vehicle_share | 4 x vehicle cost / cost |
    | unserved, fewest_unserved | 1.5 digits(1 + unserved customers): current; step minimum |
    | violation | digits(1 + the constraint violation of `penalties`, in short arc lengths) |
    | eject_work, absences_work, penalties_work | Budget fraction spent at this fleet size |
    | attempt_work, last_attempt_work | Their sum, and the sum at the previous fleet size |
    | stalled | Progress since the best cost last decreased |
    | acceptance, feasibility | Accepted and feasible fractions in the last annealing step |
    | drift | 10 x (current distance / the cycle's best distance - 1) |

    The target vehicle count is the capacity lower bound if `vehicle_cost` exceeds the mean depot
    distance, and otherwise the instance's fleet size.

    ## Rewards
    The decrease of the best cost / the initial cost. Their sum is 1 - final cost / initial cost.
    A solution within the instance's fleet size ranks above any that exceeds it, at any cost.

    ## Start state
    The savings solution. With several vehicle types, optional customers or customers that can't be
    served alone: cheapest insertion in random order.

    ## Episode end
    `terminated` after `steps` steps. Never `truncated`.

    ## Arguments
    Those of every environment (docs/environments.md), and `steps=50`.

    ## Version history
    v0: the first version.
    """

    env_id = "RuinRecreateEnv-v0"
    search_type = RuinRecreateSearch
    default_settings = RuinRecreateSearch.default_settings
    feature_names = FEATURE_NAMES
    feature_lower_bound = -2.0
    mask_features = dict.fromkeys(FLEET_METHODS, "reducible")
    training_profile = TrainingProfile(tabular_feature="progress")

    def compute_step_reward(self, search: RuinRecreateSearch) -> float:
        return search.improvement
