"""The changes after which equal settings give other results, so that a run can't be resumed.

A change that a setting can undo belongs in migrations.py instead.
"""

import json
import re
import sqlite3
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gsf_gym.common.errors import InputError
from gsf_gym.common.migrations import get_instance_sources

FIRST_RESULTS_VERSION = 1  # also that of format 1, which recorded none


@dataclass(frozen=True)
class ResultChange:
    description: str
    # Given a run's settings and directory: whether the change affects the work that remains.
    affects_run: Callable[[dict[str, Any], Path], bool]


def _is_mcf(policy_name: object) -> bool:
    return str(policy_name).partition(":")[0] == "mcf"


def _has_pending_runs(directory: Path, policy_name: str) -> bool:
    """Return whether an evaluation's journal lacks runs of a policy, or can't be read."""
    if not (path := directory / "runs.sqlite").is_file():
        return True
    query = "SELECT json, (SELECT count(*) FROM runs WHERE policy = ?) FROM plan"
    try:
        with closing(sqlite3.connect(path)) as database:
            plan_text, run_count = database.execute(query, [policy_name]).fetchone()
    except sqlite3.DatabaseError:
        return True
    plan = json.loads(plan_text)
    return bool(run_count < len(plan["instances"]) * len(plan["seeds"]))


def _has_to_run_mcf(values: dict[str, Any], directory: Path) -> bool:
    if "policies" in values:
        mcf_names = filter(_is_mcf, values["policies"])
        return any(_has_pending_runs(directory, name) for name in mcf_names)
    if values.get("study") == "apprentice":  # it records and evaluates MCF
        return True
    if (directory / "policy.safetensors").exists():
        return False
    if _is_mcf(values.get("imitate")):  # the expert's episodes precede the first checkpoint
        return not (directory / "checkpoints" / "state.pt").exists()
    records_mcf = values.get("study") == "taguchi" or (
        values.get("learner") in ("tdnn", "tdf")
        and _is_mcf(values.get("expert"))
        and "demonstrations" not in values
    )
    return records_mcf and not (directory / "demonstrations.npz").exists()


def _uses_changed_study_defaults(values: dict[str, Any], directory: Path) -> bool:
    """A study has no settings for these defaults. Those of CMT instances by name are unchanged."""
    sources = get_instance_sources(values)
    has_other_instances = not all(re.fullmatch("cmt[0-9]*", name.lower()) for name in sources)
    return "study" in values and (values["study"] == "gsf" or has_other_instances)


def _runs_ruin_recreate(values: dict[str, Any], directory: Path) -> bool:
    if "RuinRecreateEnv" not in str(values.get("env")):
        return False
    if "policies" in values:
        return any(_has_pending_runs(directory, str(name)) for name in values["policies"])
    return not (directory / "policy.safetensors").exists()


# By the results version that introduced the change.
RESULT_CHANGES = {
    2: ResultChange("the mcf policy computes f2 as its authors do", _has_to_run_mcf),
    3: ResultChange(
        "studies use the new training defaults and each instance's own rules",
        _uses_changed_study_defaults,
    ),
    4: ResultChange(
        "RuinRecreateEnv-v0 starts from savings, and has new moves and crossover",
        _runs_ruin_recreate,
    ),
}


def get_results_version() -> int:
    return max(RESULT_CHANGES)


def require_equal_results(
    directory: Path, values: dict[str, Any], metadata: dict[str, Any]
) -> None:
    """Raise InputError if resuming the run in `directory` would mix results of two versions."""
    stored_version = metadata.get("results_version", FIRST_RESULTS_VERSION)
    if stored_version in range(FIRST_RESULTS_VERSION, get_results_version() + 1):
        reasons = [
            change.description
            for version, change in RESULT_CHANGES.items()
            if version > stored_version and change.affects_run(values, directory)
        ]
    else:
        reasons = [f"its results version is {stored_version!r}, not {get_results_version()}"]
    if reasons:
        versions = metadata.get("versions")
        release = versions.get("gsf-gym") if isinstance(versions, dict) else None
        raise InputError(
            f"Can't resume {directory}, because this gsf-gym gives other results: "
            f"{'; '.join(reasons)}. Install gsf-gym {release or 'of the same results version'} "
            "to finish the run, or start a new run with another --out."
        )
