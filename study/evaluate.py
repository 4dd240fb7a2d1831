"""Runs policies on the same instances and seeds, and stores each run when it finishes."""

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from itertools import product
from pathlib import Path

from gsf_gym.common.csv_files import write_csv
from gsf_gym.common.errors import InputError
from gsf_gym.common.files import make_safe_filename
from gsf_gym.common.jobs import run_jobs
from gsf_gym.common.locks import lock_directory
from gsf_gym.common.run_directory import open_run_directory
from gsf_gym.envs.registry import DEFAULT_ENVIRONMENT, ENVIRONMENTS, make_env
from gsf_gym.policies.load import get_policy_env_id
from gsf_gym.policies.policy import Policy
from gsf_gym.problem.instance import Instance
from gsf_gym.problem.plotting import compute_plot_positions
from gsf_gym.problem.solution import Solution, write_solution
from gsf_gym.study.evaluation.entries import load_instance_entries
from gsf_gym.study.evaluation.policy_entries import (
    PolicyEntry,
    PolicySource,
    expand_methods,
    get_source_path,
    load_policy_entry,
)
from gsf_gym.study.evaluation.references import load_reference_costs
from gsf_gym.study.evaluation.results import Results, read_results
from gsf_gym.study.evaluation.resume import start_or_resume
from gsf_gym.study.evaluation.run_store import (
    LAYOUT_KEY,
    EvaluationPlan,
    RunKey,
    RunRecord,
    RunStore,
    open_run_store,
)
from gsf_gym.study.evaluation.training_runs import restore_env_settings
from gsf_gym.study.evaluation.trial import Trial, run_trial
from gsf_gym.study.settings import EvaluateSettings

INSTANCE_CACHE_SIZE = 64  # Each (instance, seed) is needed to submit and to store several runs.


def evaluate(
    settings: EvaluateSettings, sources: Mapping[str, PolicySource] | None = None
) -> Results:
    """Run the evaluation, and write runs.csv and each run's routes to `settings.out`.

    `sources` maps names in `settings.policies` to files or callables; other names are loaded as
    they are. `gsf_gym.study.report.write_report` builds the report from the returned results.
    """
    members = expand_methods(settings.policies, sources or {})
    paths = filter(None, (get_source_path(member.source) for member in members.values()))
    settings = restore_env_settings(settings, [path for path in paths if path.is_dir()])
    instance_entries = load_instance_entries(
        settings.instance, settings.get_problem_options(), settings.reference
    )
    reference = None
    if settings.reference:
        reference = load_reference_costs(settings.reference, instance_entries, settings.encoding)
    env_id = settings.env or _infer_env_id(member.source for member in members.values())
    applied_options = {"instance", *settings.get_problem_options()}  # already in the instances
    env_kwargs = {
        name: value
        for name, value in settings.get_env_kwargs().items()
        if name not in applied_options
    }
    first_instance = next(iter(instance_entries.values())).get_instance(seed=0)
    with make_env(env_id, instance=first_instance, **env_kwargs) as env:
        action_names = list(env.get_wrapper_attr("action_names"))
        policy_entries = {
            name: load_policy_entry(member, instance_entries, env, settings.sample)
            for name, member in members.items()
        }
    plan = EvaluationPlan(
        env=env_id,
        actions=action_names,
        policies={name: entry.digest for name, entry in policy_entries.items()},
        instances={name: entry.digest for name, entry in instance_entries.items()},
        seeds=list(range(settings.seed, settings.seed + settings.runs)),
        length=settings.seconds or settings.budget or 1.0,
        unit="seconds" if settings.seconds else "nominal seconds",
        infos={name: entry.info for name, entry in policy_entries.items()},
        reference=reference,
    )

    @lru_cache(INSTANCE_CACHE_SIZE)
    def get_instance(name: str, seed: int) -> Instance:
        return instance_entries[name].get_instance(seed)

    def create_trial(key: RunKey) -> Trial:
        policy_name, instance_name, seed = key
        policy = policy_entries[policy_name].policy_by_instance[instance_name]
        return Trial(key, env_id, env_kwargs, get_instance(instance_name, seed), policy)

    with ExitStack() as stack:
        stack.enter_context(lock_directory(settings.out))
        output_directory = open_run_directory(settings.out, settings, settings.resume)
        store = stack.enter_context(open_run_store(output_directory))
        finished_keys = start_or_resume(store, plan, get_instance, output_directory)
        # The seed varies slowest, so that an interrupted evaluation covers every instance.
        keys = (
            (policy, instance, seed)
            for seed, instance, policy in product(plan.seeds, plan.instances, plan.policies)
        )
        for run in run_jobs(
            run_trial,
            (create_trial(key) for key in keys if key not in finished_keys),
            total=plan.size - len(finished_keys),
            label="runs",
            workers=settings.jobs,
            ray=settings.ray,
            processes=bool(settings.seconds) and _needs_processes(env_id, policy_entries.values()),
        ):
            _store_run(run, get_instance(*run.key[1:]), store, output_directory)
        results = read_results(output_directory)
        write_csv(output_directory / "runs.csv", results.runs)
    return results


def _infer_env_id(policy_sources: Iterable[PolicySource]) -> str:
    """Return the environment of the first policy that is tied to one, or else the default."""
    env_ids = (
        get_policy_env_id(source) for source in policy_sources if isinstance(source, str | Path)
    )
    env_id = next(filter(None, env_ids), DEFAULT_ENVIRONMENT)
    if ":" in env_id:  # `make_env` would import it, which a policy file must never cause
        raise InputError(f"A policy file names the environment {env_id!r}. Give it as --env.")
    return env_id


def _needs_processes(env_id: str, entries: Iterable[PolicyEntry]) -> bool:
    """Return whether a policy runs in Python, so that timed threads would wait for the GIL.

    An environment that the calling program registered does not exist in other processes.
    """
    policies = (policy for entry in entries for policy in entry.policy_by_instance.values())
    has_python_policy = not all(isinstance(policy, Policy) for policy in policies)
    return has_python_policy and (env_id in ENVIRONMENTS or ":" in env_id)


def _store_run(run: RunRecord, instance: Instance, store: RunStore, output_directory: Path) -> None:
    """Write the solution file before the journal row, which marks the run as finished."""
    policy_name, instance_name, seed = run.key
    path = Path(
        "routes", make_safe_filename(policy_name), make_safe_filename(instance_name), f"{seed}.sol"
    )
    totals = {column: run.result[column] for column in ("vehicles", "distance", "cost")}
    vehicle_types = run.result[LAYOUT_KEY]["vehicle_types"] if LAYOUT_KEY in run.result else []
    solution = Solution(run.routes, **totals, vehicle_types=vehicle_types)
    write_solution(output_directory / path, solution, instance)
    if not store.has_coordinates(instance.name):
        store.add_coordinates(instance.name, compute_plot_positions(instance).tolist())
    store.add_runs(replace(run, result=run.result | {"routes": path.as_posix()}))
