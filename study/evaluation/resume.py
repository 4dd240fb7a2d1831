"""Verifies that a resumed evaluation is the one that its journal holds."""

from collections.abc import Callable
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from gsf_gym.common.errors import InputError
from gsf_gym.problem.checker import check
from gsf_gym.problem.instance import Instance
from gsf_gym.study.evaluation.run_store import FORMAT_VERSION, EvaluationPlan, RunKey, RunStore
from gsf_gym.study.evaluation.trial import RECORDED_RULES, is_equal_cost

InstanceGetter = Callable[[str, int], Instance]  # by instance name and seed


def start_or_resume(
    store: RunStore, plan: EvaluationPlan, get_instance: InstanceGetter, output_directory: Path
) -> set[RunKey]:
    """Store `plan` or verify that it equals the stored one. Return the finished runs' keys."""
    stored_plan = store.read_plan()
    if stored_plan is None:
        store.write_plan(plan)
        return set()
    needs_migration = store.read_format() < FORMAT_VERSION
    if needs_migration:
        stored_plan = _migrate_plan(store, stored_plan, plan, get_instance)
    if stored_plan != plan:
        changed = {name for name, _ in plan.policies.items() ^ stored_plan.policies.items()}
        changed |= {name for name, _ in plan.instances.items() ^ stored_plan.instances.items()}
        raise InputError(
            f"Can't resume {output_directory}: {', '.join(sorted(changed)) or 'the environment'} "
            "changed since it started. Restore the earlier version or its options, such as "
            "--rounding and --vehicle-cost, or choose another --out."
        )
    if needs_migration or stored_plan.reference != plan.reference:
        store.replace_plan(plan)
    return store.read_finished_keys()


def _migrate_plan(
    store: RunStore, stored: EvaluationPlan, current: EvaluationPlan, get_instance: InstanceGetter
) -> EvaluationPlan:
    """Return `stored` with the current digest of each entry that its runs do not contradict.

    Format 1 holds hashes of pickled objects, which can't be recomputed. Its instances are
    verified against the stored solutions, and its policies by name.
    """
    valid_instances = dict(current.instances)
    for (name, seed), runs in groupby(store.read_solutions(), lambda run: run[0][1:]):
        if name in valid_instances:
            instance = get_instance(name, seed)
            if not all(_matches_instance(instance, *run[1:]) for run in runs):
                del valid_instances[name]
    return replace(
        stored,
        policies={name: current.policies.get(name, "") for name in stored.policies},
        instances={name: valid_instances.get(name, "") for name in stored.instances},
    )


def _matches_instance(instance: Instance, result: dict[str, Any], routes: list[list[int]]) -> bool:
    """Return whether a stored run has the rules of `instance`, and its stored cost on it."""
    check_result = check(instance, routes, fleet=False)
    return (
        result["draw"] == instance.name
        and all(result[name] == getattr(instance, name) for name in RECORDED_RULES)
        and result["fleet_exceeded"] == instance.exceeds_fleet(result["vehicles"])
        and not check_result.violations
        and is_equal_cost(check_result.solution.cost, result["cost"])
    )
