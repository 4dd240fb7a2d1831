"""Selects and orders the tables and figures of an evaluation's report."""

from collections.abc import Iterator
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from gsf_gym.common.locks import lock_directory
from gsf_gym.problem.instance import Instance
from gsf_gym.problem.plotting import draw_routes
from gsf_gym.problem.solution import Solution
from gsf_gym.problem.vehicle_type import VehicleType
from gsf_gym.study.evaluation.gaps import describe_reference
from gsf_gym.study.evaluation.results import Results
from gsf_gym.study.evaluation.run_store import open_run_store
from gsf_gym.study.report import figures, summary_tables, training_summary
from gsf_gym.study.report.labels import create_labels
from gsf_gym.study.report.page import ReportFigure, Section, write_page
from gsf_gym.study.report.verdict import MAX_COMPARISON_SENTENCES, build_verdict, format_verdict

MAX_PLOTTED_POLICIES = 18
MAX_ROUTE_FIGURES = 9
BASIC_LAYOUT: dict[str, Any] = {
    "vehicle_types": [],
    "unserved": [],
    "depot_count": 1,
    "fleet": [{}],
}


def write_report(results: Results) -> str:
    """Write report.html, tables/ and figures/, and return a plain-text summary."""
    runs, notes = results.runs_with_gaps, summary_tables.build_notes(results)
    labels = create_labels(results.plan)
    mean_gaps, costs, operators, best_runs = (
        replace(table, labels=labels)
        for table in (
            summary_tables.build_mean_gap_table(runs),
            summary_tables.build_cost_table(runs),
            summary_tables.build_operator_table(results),
            summary_tables.build_best_run_table(runs),
        )
    )
    comparisons = []
    if len(labels) > 1:
        comparisons.append(replace(summary_tables.build_comparison_table(runs), labels=labels))
    differences = comparisons[0].frame if comparisons else pd.DataFrame()
    verdict = build_verdict(results, mean_gaps.frame, differences, labels)
    ranked = mean_gaps.frame.sort_values("mean gap %", kind="stable")
    plotted = ranked.head(MAX_PLOTTED_POLICIES).sort_index()
    plotted_labels = {policy: labels[policy] for policy in plotted.policy}
    note = "" if len(plotted) == len(labels) else f"The {len(plotted)} best policies."

    def generate_sections() -> Iterator[Section]:
        yield mean_gaps
        if runs.has_valid_run.any():
            table = plotted.assign(policy=plotted.policy.map(labels))
            figure = figures.plot_mean_gaps(table, describe_reference(runs))
            yield ReportFigure("intervals", "Mean gaps and 95% intervals", figure, note)
        yield from comparisons
        yield from _generate_training_sections(results, labels, plotted_labels)
        yield costs
        yield from _generate_progress_figures(results, plotted_labels, note)
        yield operators
        yield best_runs
        yield from _generate_route_figures(results, best_runs.frame, labels)

    with lock_directory(results.output_directory):
        page_path = write_page(
            results.output_directory, "Evaluation of policies", verdict, notes, generate_sections()
        )
    table_texts = [table.to_text() for table in (costs, mean_gaps, *comparisons)]
    # The verdict's first sentences are repeated where a terminal shows them after the tables.
    summary = format_verdict(verdict[: max(1, min(len(labels) - 1, MAX_COMPARISON_SENTENCES))])
    return "\n".join(
        [format_verdict(verdict), *table_texts, *notes, "", summary, f"Report: {page_path}"]
    )


def _generate_training_sections(
    results: Results, labels: dict[str, str], plotted_labels: dict[str, str]
) -> Iterator[Section]:
    trainings = training_summary.group_trainings(results.plan)
    plotted = {
        label: trainings[name] for name, label in plotted_labels.items() if name in trainings
    }
    if curves := training_summary.collect_curves(plotted):
        note = "Lines are means over training seeds; bands span the lowest to the highest seed."
        yield ReportFigure(
            "learning_curves", "Learning curves", figures.plot_curve_bands(curves), note
        )
    if trainings:
        yield replace(training_summary.build_training_table(trainings), labels=labels)


def _generate_progress_figures(
    results: Results, labels: dict[str, str], note: str
) -> Iterator[ReportFigure]:
    """Plot the gap and the action frequencies of the policies in `labels` over a run's stages."""
    runs, plan = results.runs_with_gaps, results.plan
    if runs.has_valid_run.any():
        gaps = 100 * (results.traces.div(runs.reference, axis=0) - 1)
        gaps = gaps.clip(lower=runs.score, axis=0)[runs.has_valid_run]  # for exceeded fleets
        mean_gaps = gaps.groupby(runs.policy).mean().loc[list(labels)].rename(index=labels)
        figure = figures.plot_gap_against_time(mean_gaps, plan.length, plan.unit)
        title = f"Gap to {describe_reference(runs)} against time"
        yield ReportFigure("gap_against_time", title, figure, note)
    action_counts = {label: results.action_counts[policy] for policy, label in labels.items()}
    figure = figures.plot_action_frequencies(action_counts, plan.actions)
    note += " If an action has several components, each component has an equal part of the axis."
    yield ReportFigure("choices", "Operators chosen at each stage", figure, note)


def _generate_route_figures(
    results: Results, best_runs: pd.DataFrame, labels: dict[str, str]
) -> Iterator[ReportFigure]:
    """Plot the routes of at most MAX_ROUTE_FIGURES evenly spaced rows of `best_runs`."""
    stride = ceil(len(best_runs) / MAX_ROUTE_FIGURES) or 1
    rows = list(zip(best_runs.index, best_runs.to_dict("records"), strict=True))
    with open_run_store(results.output_directory) as store:
        for number, (index, run) in enumerate(rows[::stride], 1):
            routes, coords = store.read_routes(results.keys[index], run["draw"])
            layout = store.read_layout(results.keys[index]) or BASIC_LAYOUT
            figure = _draw_stored_routes(routes, coords, layout, run["open_routes"])
            title = (
                f"{figures.format_label(run['draw'])}: {run['vehicles']} vehicles, "
                f"distance {run['distance']:.2f}"
            )
            if layout["unserved"]:
                title += f", {len(layout['unserved'])} unserved"
            figure.axes[0].set_title(title, size=14)
            note = f"{labels[run['policy']]}, seed {run['seed']}."
            yield ReportFigure(f"routes_{number}", run["instance"], figure, note, compact=True)


def _draw_stored_routes(
    routes: list[list[int]], coords: list[list[float]], layout: dict[str, Any], open_routes: bool
) -> Figure:
    """The journal stores no demands, limits or costs, since they do not affect the plot."""
    prize = np.full(len(coords), np.inf)
    prize[layout["unserved"]] = 1
    instance = Instance(
        coords=coords,
        demand=np.zeros(len(coords)),
        vehicle_types=[VehicleType(capacity=1, **arguments) for arguments in layout["fleet"]],
        depot_count=layout["depot_count"],
        prize=prize,
        open_routes=open_routes,
    )
    return draw_routes(instance, Solution(routes, len(routes), 0, 0, layout["vehicle_types"]))
