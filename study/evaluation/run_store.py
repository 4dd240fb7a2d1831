"""The evaluation journal: an SQLite file with one transaction per run, for crash safety."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from gsf_gym.common.errors import InputError

JOURNAL_FILE = "runs.sqlite"
FORMAT_VERSION = 2  # Format 1 has the same tables, and other digests in its plan.
LOCK_TIMEOUT_SECONDS = 60
SCHEMA = (
    "CREATE TABLE plan (json TEXT)",
    """CREATE TABLE runs (
        policy TEXT, instance TEXT, seed INTEGER,
        result TEXT, routes TEXT, trace TEXT, choices TEXT, operators TEXT,
        PRIMARY KEY (policy, instance, seed))""",
    "CREATE TABLE maps (draw TEXT PRIMARY KEY, coords TEXT)",
)
SET_FORMAT = f"PRAGMA user_version = {FORMAT_VERSION}"
OPERATOR_METRICS = ("calls", "improvements", "gain", "work")  # in storage order
LAYOUT_KEY = "layout"  # of a run's result, if its instance is not basic; not in runs.csv
RunKey = tuple[str, str, int]  # policy, instance, seed
Curves = dict[str, list[float]]  # "episode" and the metrics, as columns


@dataclass(frozen=True)
class Training:
    """How a policy was trained. The field names are JSON keys in the journal."""

    seed: int | None
    instances: list[str]  # as given to `gsf train`; empty if unknown
    curves: Curves
    overlap: list[str] = field(default_factory=list)  # the evaluated ones among `instances`


@dataclass(frozen=True)
class PolicyInfo:
    """What a report states about a policy. The field names are JSON keys in the journal."""

    method: str  # the `policy` column of runs.csv, shared by the training seeds of a method
    is_path: bool = False
    training_seed: int | None = None
    training: Training | None = None


@dataclass(frozen=True)
class ReferenceCosts:
    """The user's best known costs. The field names are JSON keys in the journal."""

    file_name: str
    costs: dict[str, float]  # by instance name
    unknown_names: list[str]  # in the file, but not evaluated


@dataclass(frozen=True)
class EvaluationPlan:
    """The definition of an evaluation. The field names are JSON keys in the journal."""

    env: str
    actions: list[str]
    policies: dict[str, str]  # name -> content digest
    instances: dict[str, str]  # name -> content digest
    seeds: list[int]
    length: float  # of one run, in `unit`
    unit: str
    # By policy name; absent in format 1. It describes the runs and does not affect them.
    infos: dict[str, PolicyInfo] = field(default_factory=dict, compare=False)
    reference: ReferenceCosts | None = field(default=None, compare=False)  # likewise

    def get_info(self, policy: str) -> PolicyInfo:
        return self.infos.get(policy) or PolicyInfo(policy, is_path=True)

    @property
    def size(self) -> int:
        """The total number of runs."""
        return len(self.policies) * len(self.instances) * len(self.seeds)


@dataclass(frozen=True)
class RunRecord:
    """One finished run, as JSON-serialisable values."""

    key: RunKey
    result: dict[str, Any]  # the columns of runs.csv other than the key
    routes: list[list[int]]
    trace: list[float]  # the best cost after each stage
    choices: list[list[int]]  # stage x action
    operators: list[list[float]]  # action x OPERATOR_METRICS


class RunStore:
    """Reads and writes a journal. `draw` is an instance's full name, with its generator seed."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def read_format(self) -> int:
        """Return the format version, or 0 if the journal is not initialised."""
        return int(self._database.execute("PRAGMA user_version").fetchone()[0])

    def read_plan(self) -> EvaluationPlan | None:
        """Return the stored plan, or None if the journal is not initialised."""
        if not self.read_format():
            return None
        values = json.loads(self._database.execute("SELECT json FROM plan").fetchone()[0])
        infos = {
            name: PolicyInfo(
                **info | {"training": info["training"] and Training(**info["training"])}
            )
            for name, info in values.pop("infos", {}).items()
        }
        reference = values.pop("reference", None)
        return EvaluationPlan(
            **values, infos=infos, reference=reference and ReferenceCosts(**reference)
        )

    def write_plan(self, plan: EvaluationPlan) -> None:
        """Create the schema and store `plan`, in one transaction."""
        with self._database:
            for statement in ("BEGIN", *SCHEMA, SET_FORMAT):
                self._database.execute(statement)
            self._database.execute("INSERT INTO plan VALUES (?)", [json.dumps(asdict(plan))])

    def replace_plan(self, plan: EvaluationPlan) -> None:
        """Store `plan` and the current format version, in one transaction."""
        with self._database:
            self._database.execute("UPDATE plan SET json = ?", [json.dumps(asdict(plan))])
            self._database.execute(SET_FORMAT)

    def add_runs(self, *runs: RunRecord) -> None:
        """Insert `runs` in one transaction."""
        with self._database:
            for run in runs:
                values = run.result, run.routes, run.trace, run.choices, run.operators
                row = [*run.key, *(json.dumps(value, separators=(",", ":")) for value in values)]
                self._database.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)

    def add_coordinates(self, draw: str, coords: list[list[float]]) -> None:
        """Store the node coordinates for plotting the instance `draw`."""
        with self._database:
            self._database.execute("INSERT INTO maps VALUES (?, ?)", [draw, json.dumps(coords)])

    def has_coordinates(self, draw: str) -> bool:
        return bool(self._database.execute("SELECT 1 FROM maps WHERE draw = ?", [draw]).fetchone())

    def read_finished_keys(self) -> set[RunKey]:
        return set(self._database.execute("SELECT policy, instance, seed FROM runs"))

    def read_runs(self) -> Iterator[tuple[Any, ...]]:
        """Yield (key, result, trace, choices, operators) for each run, sorted by key."""
        query = """SELECT policy, instance, seed, result, trace, choices, operators FROM runs
                   ORDER BY policy, instance, seed"""
        for row in self._database.execute(query):
            yield row[:3], *map(json.loads, row[3:])

    def read_solutions(self) -> Iterator[tuple[RunKey, dict[str, Any], list[list[int]]]]:
        """Yield (key, result, routes) for each run, sorted by instance and seed."""
        query = "SELECT policy, instance, seed, result, routes FROM runs ORDER BY instance, seed"
        for policy, instance, seed, result, routes in self._database.execute(query):
            yield (policy, instance, seed), json.loads(result), json.loads(routes)

    def read_layout(self, key: RunKey) -> dict[str, Any] | None:
        """Return the depots, vehicle types and unserved customers that a run's plot needs."""
        query = "SELECT result FROM runs WHERE policy = ? AND instance = ? AND seed = ?"
        result: dict[str, Any] = json.loads(self._database.execute(query, key).fetchone()[0])
        return result.get(LAYOUT_KEY)

    def read_routes(self, key: RunKey, draw: str) -> tuple[list[list[int]], list[list[float]]]:
        """Return the routes of the run `key` and the node coordinates of the instance `draw`."""
        query = """SELECT routes, coords FROM runs, maps
                   WHERE policy = ? AND instance = ? AND seed = ? AND draw = ?"""
        routes, coords = self._database.execute(query, [*key, draw]).fetchone()
        return json.loads(routes), json.loads(coords)


@contextmanager
def open_run_store(directory: Path) -> Iterator[RunStore]:
    path = directory / JOURNAL_FILE
    try:
        with closing(sqlite3.connect(path, timeout=LOCK_TIMEOUT_SECONDS)) as database:
            store = RunStore(database)
            if not 0 <= (stored_format := store.read_format()) <= FORMAT_VERSION:
                raise InputError(
                    f"{path} is in format {stored_format}, and this gsf-gym reads formats "
                    f"1 to {FORMAT_VERSION}. Use the version recorded in its config.toml."
                )
            yield store
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"Can't use {path}: {error}. Check that the disk has free space and that no other "
            "evaluation writes to it, then add --resume. If it is damaged, choose another --out."
        ) from None
