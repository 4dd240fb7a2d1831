"""Loads an evaluation's runs from its journal into data frames."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gsf_gym.common.errors import InputError
from gsf_gym.study.evaluation.gaps import add_gaps, compute_gaps_to_best_run
from gsf_gym.study.evaluation.run_store import (
    JOURNAL_FILE,
    LAYOUT_KEY,
    EvaluationPlan,
    RunKey,
    open_run_store,
)


@dataclass(frozen=True)
class Results:
    """The runs of one evaluation."""

    output_directory: Path
    plan: EvaluationPlan
    runs: pd.DataFrame  # the contents of runs.csv
    keys: list[RunKey]  # each run's key in the journal
    traces: pd.DataFrame  # run x stage: the best cost so far, indexed like `runs`
    action_counts: dict[str, NDArray[np.float64]]  # by policy, summed over runs: stage x action
    operator_totals: dict[str, NDArray[np.float64]]  # likewise: action x OPERATOR_METRICS

    @cached_property
    def runs_with_gaps(self) -> pd.DataFrame:
        """`runs` with the columns of `add_gaps`."""
        return add_gaps(self.runs)


def read_results(directory: str | Path) -> Results:
    """Read a finished or interrupted evaluation.

    Only the (instance, seed) pairs that every policy has run are kept, so all means are paired.
    """
    directory = Path(directory)
    if not (directory / JOURNAL_FILE).is_file():
        raise InputError(
            f"{directory} has no {JOURNAL_FILE}. Pass the --out directory of `gsf evaluate`; "
            "to rebuild a study's report, run `gsf reproduce` with --resume."
        )
    with open_run_store(directory) as store:
        plan = store.read_plan()
        complete_pairs = _find_complete_pairs(plan, store.read_finished_keys()) if plan else set()
        if plan is None or not complete_pairs:
            raise InputError(
                f"{directory} has too few runs: no (instance, seed) pair is finished for every "
                "policy. Run `gsf evaluate --resume`."
            )
        rows, traces = [], []
        action_counts: dict[str, NDArray[np.float64]] = {}
        operator_totals: dict[str, NDArray[np.float64]] = {}
        for (member, instance, seed), result, trace, choices, metrics in store.read_runs():
            if (instance, seed) in complete_pairs:
                policy = plan.get_info(member).method
                result.pop(LAYOUT_KEY, None)
                rows.append({"policy": member, "instance": instance, "seed": seed} | result)
                traces.append(np.array(trace))
                action_counts[policy] = action_counts.get(policy, 0.0) + np.array(choices, float)
                operator_totals[policy] = operator_totals.get(policy, 0.0) + np.array(
                    metrics, float
                )

    runs = pd.DataFrame(rows).astype(dict.fromkeys(["gap", "best_known", "route_limit"], float))
    if "unserved" in runs:  # absent for instances without optional customers
        runs["unserved"] = runs.unserved.fillna(0).astype(int)
    if plan.reference:
        references = runs.instance.map(plan.reference.costs).astype(float)
        runs["best_known"] = references.fillna(runs.best_known)
        runs["gap"] = (100 * (runs.cost - references) / references).fillna(runs.gap)
    policy_indices = pd.Index(list(plan.policies)).get_indexer(pd.Index(runs.policy))
    instance_indices = pd.Index(list(plan.instances)).get_indexer(pd.Index(runs.instance))
    order = np.lexsort((runs.seed, instance_indices, policy_indices))
    runs = runs.iloc[order].reset_index(drop=True)
    keys = list(zip(runs.policy, runs.instance, runs.seed, strict=True))
    infos = pd.DataFrame([vars(plan.get_info(name)) for name in plan.policies], list(plan.policies))
    runs = runs.assign(
        training_seed=runs.policy.map(infos.training_seed).astype("Int64"),
        policy=runs.policy.map(infos.method),
        gap=runs.gap.mask(runs.fleet_exceeded),  # Format 1 stored a gap for these runs.
        gap_to_best_run=compute_gaps_to_best_run(runs),
    )
    sorted_traces = pd.DataFrame(np.array(traces)[order])
    return Results(directory, plan, runs, keys, sorted_traces, action_counts, operator_totals)


def _find_complete_pairs(plan: EvaluationPlan, finished_keys: set[RunKey]) -> set[tuple[str, int]]:
    """Return the (instance, seed) pairs that every policy has run."""
    run_counts = Counter((instance, seed) for _, instance, seed in finished_keys)
    return {pair for pair, count in run_counts.items() if count == len(plan.policies)}
