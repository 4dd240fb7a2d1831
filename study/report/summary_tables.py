"""The tables and notes of an evaluation's report."""

from itertools import combinations
from textwrap import shorten

import numpy as np
import pandas as pd

from gsf_gym.problem.formats.spreadsheet.row_errors import format_names
from gsf_gym.study.crossed_design import ALPHA
from gsf_gym.study.evaluation.gaps import describe_reference
from gsf_gym.study.evaluation.results import Results
from gsf_gym.study.evaluation.run_store import OPERATOR_METRICS, ReferenceCosts
from gsf_gym.study.statistics import PairedSample, apply_holm_correction, compute_rank_sum_p
from gsf_gym.study.tables import Table

MAX_POLICIES_FOR_ALL_PAIRS = 8  # With more, each policy is compared with the baseline only.
FLEET_COLUMN = "runs over fleet"
MAX_ROUTE_LIMITS_LENGTH = 300  # characters of the list in the notes


def _get_total_columns(runs: pd.DataFrame) -> list[str]:
    return [column for column in ("vehicles", "distance", "unserved") if column in runs]


def build_mean_gap_table(runs: pd.DataFrame) -> Table:
    by_policy = runs.groupby("policy", sort=False)
    table = pd.DataFrame(
        np.nan, pd.Index(runs.policy.unique(), name="policy"), ["mean gap %", "low", "high"]
    )
    if runs.has_valid_run.any():
        means = PairedSample.from_runs(runs[runs.has_valid_run]).compute_mean_gaps()
        table = means.set_index("policy").mask(by_policy.fleet_exceeded.all(), axis=0)
    instance_means = runs.groupby(["policy", "instance"])[_get_total_columns(runs)].mean()
    table = table.join(instance_means.groupby("policy").sum()).assign(
        seconds=by_policy.seconds.mean(), actions=by_policy.actions.first()
    )
    note = (
        "Low and high bound a 95% interval that includes the variance between instances and "
        "between training seeds. Vehicles and distance are means over runs, summed over instances."
    )
    if runs.fleet_exceeded.any():
        table[FLEET_COLUMN] = by_policy.fleet_exceeded.sum()
        note += (
            " A run that exceeds the fleet counts as no better than the worst run within it. Mean "
            "gaps omit the instances on which every run exceeds it."
        )
    title = f"Mean gap to {describe_reference(runs)}"
    return Table("mean_gaps", title, table.reset_index(), note)


def build_comparison_table(runs: pd.DataFrame) -> Table:
    """Compare the policies with the baseline and, as a second family of tests, with each other."""
    sample = PairedSample.from_runs(runs)
    baseline, *others = sample.policies
    families = [[(policy, baseline) for policy in others]]
    if 2 < len(sample.policies) <= MAX_POLICIES_FOR_ALL_PAIRS:
        families.append([(later, earlier) for earlier, later in combinations(others, 2)])
    table = pd.concat(map(sample.compare_policies, families), ignore_index=True)
    note = (
        "Differences in mean gap, in percentage points and relative to the other policy's gap, "
        "with 95% intervals. The intervals, wins, ties, losses and p_instances have the instance "
        "as their unit; intervals and p_instances include the variance between training seeds. "
        "Holm p corrects p_instances over the comparisons with the baseline, and separately over "
        f"the others; the verdict needs Holm p < {ALPHA}. With one instance, its seeds are the "
        "units. p is from Wilcoxon's signed-rank test on (instance, seed) pairs, which does not "
        "generalize to other instances or training seeds."
    )
    return Table("comparisons", "Differences between policies", table, note)


def compute_cost_statistics(runs: pd.DataFrame) -> pd.DataFrame:
    """Return AVG, SD, BEST and GAP as Yi et al. define them, for each (instance, policy)."""
    runs = runs.assign(valid_cost=runs.cost.mask(runs.fleet_exceeded))
    return runs.groupby(["instance", "policy"], sort=False).agg(
        AVG=("cost", "mean"), SD=("cost", "std"), BEST=("valid_cost", "min"), GAP=("gap", "min")
    )


def build_cost_table(runs: pd.DataFrame) -> Table:
    by_instance = pd.concat(group for _, group in runs.groupby("instance", sort=False))
    groups = runs.groupby(["instance", "policy"])
    means = groups[["gap", *_get_total_columns(runs)]].mean()
    means["gap"] = means.gap.mask(groups.fleet_exceeded.any())
    table = compute_cost_statistics(by_instance).join(means.rename(columns={"gap": "mean gap"}))
    note = (
        f"GAP is the gap of BEST and mean gap is the gap of AVG, in percent of "
        f"{describe_reference(runs)}. Vehicles and distance are means."
    )
    if runs.fleet_exceeded.any():
        table[FLEET_COLUMN] = groups.fleet_exceeded.sum()
        note += " BEST omits the runs that exceed the fleet, and a row with one has no mean gap."
    # The runs of several training seeds are not independent, as the rank-sum test requires.
    seed_counts = runs.groupby("policy", sort=False).training_seed.nunique()
    tested_policies = seed_counts.index[seed_counts <= 1]
    if len(tested_policies) > 1 and (baseline := seed_counts.index[0]) in tested_policies:
        tested_runs = runs[runs.policy.isin(tested_policies)]
        table["Holm p"] = _compute_p_against_baseline(tested_runs, baseline)
        note += (
            " Holm p is from Wilcoxon's rank-sum test against the baseline on the same instance, "
            "corrected over this table; it is empty for a method with several training seeds."
        )
    return Table("costs", "Costs on each instance", table.reset_index(), note)


def _compute_p_against_baseline(runs: pd.DataFrame, baseline: str) -> "pd.Series[float]":
    """Return Holm-adjusted rank-sum p-values for each (instance, policy) except `baseline`."""
    all_gaps = runs.pivot(index=["instance", "policy"], columns="seed", values="score")
    gaps = all_gaps.drop(baseline, level="policy")
    instances = gaps.index.get_level_values("instance")
    baseline_gaps = all_gaps.xs(baseline, level="policy").loc[instances]
    p_values = pd.Series(np.nan, index=gaps.index)
    # One vectorised test per set of finished seeds; an interrupted evaluation has several sets.
    seed_masks, mask_indices = np.unique(gaps.notna().to_numpy(), axis=0, return_inverse=True)
    for index, seed_mask in enumerate(seed_masks):
        row_mask = mask_indices == index
        cells = np.ix_(row_mask, seed_mask)
        p_values[row_mask] = compute_rank_sum_p(
            gaps.to_numpy()[cells], baseline_gaps.to_numpy()[cells]
        )
    return pd.Series(apply_holm_correction(p_values), index=gaps.index)


def build_operator_table(results: Results) -> Table:
    run_counts = results.runs.groupby("policy", sort=False).size()
    actions = pd.Index(results.plan.actions)
    means = {
        policy: pd.DataFrame(
            results.operator_totals[str(policy)] / run_count, actions, OPERATOR_METRICS
        )
        for policy, run_count in run_counts.items()
    }
    table = pd.concat(means, names=["policy", "operator"]).query("calls > 0").reset_index()
    table = table.assign(gain=100 * table.gain, work=1000 * table.work)
    table = table.rename(columns={"gain": "gain %", "work": "work ms"})
    note = (
        "Means per run. Gain is the sum of improvements, in percent of the initial cost; work is "
        "in nominal milliseconds. Operators that a policy never called are omitted."
    )
    return Table("operators", "Operator statistics", table, note)


def build_best_run_table(runs: pd.DataFrame) -> Table:
    """Tabulate each instance's best run within the fleet size, with its index in `runs`."""
    runs = runs[~runs.fleet_exceeded]
    best_runs = runs.loc[runs.groupby("instance", sort=False).cost.idxmin()]
    columns = ["instance", "policy", "seed", *_get_total_columns(runs), "cost", "best_known"]
    columns += ["vehicle_cost", "rounding", "open_routes", "route_limit", "draw", "routes"]
    columns += ["training_seed"]
    return Table("best_runs", "The best run on each instance", best_runs[columns])


def build_notes(results: Results) -> list[str]:
    """Describe the evaluation's size, problem rules, gap reference and completeness."""
    runs, plan = results.runs, results.plan
    instance_count = runs.instance.nunique()
    no_record_count = runs.instance[runs.best_known.isna()].nunique()
    notes = [
        f"{plan.env}; policies x instances x seeds: {runs.policy.nunique()} x "
        f"{len(plan.instances)} x {len(plan.seeds)}; {plan.unit} per run: {plan.length:g}; "
        f"rounding: {', '.join(runs.rounding.unique())}."
    ]
    if open_count := runs.instance[runs.open_routes].nunique():
        notes.append(f"Routes are open on {open_count} of {instance_count} instances.")
    if len(limits := runs.groupby("instance", sort=False).route_limit.first().dropna()):
        text = ", ".join(f"{name} {limit:g}" for name, limit in limits.items())
        notes.append(f"Route limits: {shorten(text, MAX_ROUTE_LIMITS_LENGTH, placeholder=' ...')}.")
    if len(runs) < plan.size:
        notes.append(f"Unfinished: this covers {len(runs)} of {plan.size} runs.")
    if plan.reference:
        notes += _describe_reference_costs(plan.reference, list(plan.instances))
    if no_record_count:
        notes.append(
            f"No best known cost applies to {no_record_count} of {instance_count} instances. "
            "Their gaps are relative to the best run in this evaluation."
        )
    if no_record_count < instance_count:
        subject = "The other gaps" if no_record_count else "Gaps"
        notes.append(f"{subject} are relative to the best known costs.")
    return notes


def _describe_reference_costs(reference: ReferenceCosts, instances: list[str]) -> list[str]:
    name = reference.file_name
    counts = f"{len(reference.costs)} of {len(instances)}"
    notes = [f"{name} gives the best known costs of {counts} instances."]
    if missing_names := [instance for instance in instances if instance not in reference.costs]:
        notes.append(f"{name} has no cost for {format_names(missing_names)}.")
    if reference.unknown_names:
        unknown_names = format_names(reference.unknown_names)
        notes.append(f"These names in {name} match no evaluated instance: {unknown_names}.")
    return notes
