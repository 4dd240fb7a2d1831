"""Compares the shipped policies with the baselines on the public instances (see GSF_DATA).

Completed runs are stored in --out, so an interrupted benchmark resumes.
"""

from dataclasses import dataclass
from pathlib import Path

import gymnasium as gym
import pandas as pd
import tyro
from solver_suites import list_homberger_names

from gsf_gym.common.command import run_command
from gsf_gym.common.files import make_safe_filename
from gsf_gym.problem.catalog.benchmarks import PAPER_INSTANCES
from gsf_gym.study.evaluate import evaluate
from gsf_gym.study.evaluation.gaps import add_gaps
from gsf_gym.study.settings import EvaluateSettings
from gsf_gym.study.statistics import PairedSample
from gsf_gym.study.tables import Table

R_AND_RC = list(PAPER_INSTANCES[6:])
HOMBERGER_SAMPLE = ["C1_2_8", "RC2_4_8"]
UNTRAINED_POLICIES = ["random", "roulette", "ucb", "mcf"]
TUNED_POLICIES = ["mixture", "schedule"]


@dataclass
class Comparison:
    env: str
    policies: list[str]  # the first is compared with all others
    subsets: dict[str, dict]  # subset name -> EvaluateSettings arguments


def list_constant_policies(env_id):
    env = gym.make(env_id).unwrapped
    return [f"always:{name}" for name in env.action_names[: env.action_sizes[0]]]


def make_subset(instances, budget, runs):
    return {"instance": instances, "budget": budget, "runs": runs}


RUIN_RECREATE_ENV, OPERATOR_ENV = "RuinRecreateEnv-v0", "GSFOperatorEnv-v0"
COMPARISONS = {
    "ruin": Comparison(
        RUIN_RECREATE_ENV,
        ["ppo", "rules:all", "rules:random", "roulette", *TUNED_POLICIES, "rules"],
        {
            "Solomon": make_subset(["solomon"], 1, 3),
            "Homberger": make_subset(list_homberger_names(2, 4), 5, 2),
        },
    ),
    "ruin-all": Comparison(
        RUIN_RECREATE_ENV,
        ["ppo", *UNTRAINED_POLICIES, *list_constant_policies(RUIN_RECREATE_ENV)],
        {"Solomon": make_subset(R_AND_RC, 1, 1), "Homberger": make_subset(HOMBERGER_SAMPLE, 5, 1)},
    ),
    "operator": Comparison(
        OPERATOR_ENV,
        ["ppo", "random", "mixture", "always:ruin_recreate"],
        {"R and RC": make_subset(R_AND_RC, 1, 15)},
    ),
    "operator-all": Comparison(
        OPERATOR_ENV,
        [
            "ppo",
            "dqn",
            "ql",
            *TUNED_POLICIES,
            *UNTRAINED_POLICIES,
            *list_constant_policies(OPERATOR_ENV),
        ],
        {"R and RC": make_subset(R_AND_RC, 1, 2)},
    ),
    "component": Comparison(
        "GSFComponentEnv-v0",
        ["ppo", *TUNED_POLICIES, "random"],
        {"R and RC": make_subset(R_AND_RC, 10, 1)},
    ),
}


def evaluate_policy(comparison, policy, output_directory, jobs):
    for name, values in comparison.subsets.items():
        out = output_directory / make_safe_filename(name) / make_safe_filename(policy)
        common = {
            "policies": [policy],
            "env": comparison.env,
            "out": out,
            "jobs": jobs,
            "resume": True,
        }
        yield evaluate(EvaluateSettings(**common, **values)).runs.assign(subset=name)


def format_table(name, runs):
    """Format the mean gaps and the paired differences of the first policy from the others."""
    sample = PairedSample.from_runs(add_gaps(runs.reset_index(drop=True)))
    first, *others = sample.policies
    means = sample.compute_mean_gaps().set_index("policy")
    differences = sample.compare_policies([(first, other) for other in others]).set_index("against")
    frame = means.join(differences.drop(columns=["policy", "p"]), rsuffix=" difference")
    return Table(name, name, frame.reset_index()).to_text()


def main(
    comparisons: tuple[str, ...] = tuple(COMPARISONS),
    policies: tuple[str, ...] = (),
    jobs: int | None = None,
    out: Path = Path("runs/learning"),
):
    """Run the --comparisons. --policies overrides the policy list of each."""
    for name in comparisons:
        comparison = COMPARISONS[name]
        names = policies or comparison.policies
        runs = pd.concat(
            frame
            for policy in names
            for frame in evaluate_policy(comparison, policy, out / name, jobs)
        )
        print(format_table(name, runs), flush=True)
        for subset_name, subset_runs in (
            runs.groupby("subset", sort=False) if len(comparison.subsets) > 1 else ()
        ):
            print(format_table(f"{name}: {subset_name}", subset_runs))


if __name__ == "__main__":
    raise SystemExit(run_command("learning", lambda: tyro.cli(main)))
