"""Resolves the policy names in an evaluation's settings."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gymnasium

from gsf_gym.common.errors import InputError
from gsf_gym.policies.load import (
    BUILT_IN_NAMES,
    NAMES_WITH_ARGUMENT,
    SHIPPED_NAMES,
    find_policy_file,
    is_custom_policy_name,
    load_policy,
    shipped_path,
)
from gsf_gym.problem.sources import expand_sources, get_source_stem, is_unseeded_generator
from gsf_gym.study.evaluation.digests import compute_json_digest, compute_policy_digest
from gsf_gym.study.evaluation.entries import InstanceEntry
from gsf_gym.study.evaluation.run_store import PolicyInfo, Training
from gsf_gym.study.evaluation.training_runs import find_seed_runs, read_training

# A name or a path, a mapping from instance name to one of these, or a callable.
PolicySource = str | Path | Mapping[str, str | Path] | Callable[..., Any]
CALLABLE_DIGEST = "callable"  # The contents of callables are not hashed.


@dataclass(frozen=True)
class MethodMember:
    """A policy of the method `method`, which has one member per training seed."""

    method: str
    source: PolicySource
    training_seed: int | None = None  # only in a directory of `gsf train --seeds`


@dataclass(frozen=True)
class PolicyEntry:
    """A loaded member, which may use a different policy on each instance."""

    # A class or a user's `module:name` is built by the worker, for each run.
    policy_by_instance: dict[str, Callable[..., Any] | str]
    digest: str
    info: PolicyInfo


def expand_methods(
    names: list[str], sources: Mapping[str, PolicySource]
) -> dict[str, MethodMember]:
    """Return the members by journal name: NAME, or NAME/seed-N for each run in a directory."""
    members: dict[str, MethodMember] = {}
    for name in names:
        source = sources.get(name, name)
        seed_runs = find_seed_runs(path) if (path := get_source_path(source)) else {}
        new_members = {
            str(Path(name, run.name)): MethodMember(name, run, seed)
            for seed, run in seed_runs.items()
        } or {name: MethodMember(name, source)}
        if duplicates := new_members.keys() & members.keys():
            raise InputError(
                f"The policy {min(duplicates)!r} is named twice. Name each policy once."
            )
        members |= new_members
    return members


def get_source_path(source: PolicySource) -> Path | None:
    """Return `source` as a path if it names an existing file or directory."""
    if isinstance(source, str) and not _is_built_in(source):
        source = Path(source)
    return source if isinstance(source, Path) and source.exists() else None


def load_policy_entry(
    member: MethodMember,
    instances: Mapping[str, InstanceEntry],
    env: gymnasium.Env[Any, Any],
    sample: bool | None,
) -> PolicyEntry:
    source = member.source
    if callable(source):
        return PolicyEntry(
            dict.fromkeys(instances, source), CALLABLE_DIGEST, PolicyInfo(member.method)
        )
    names = source if isinstance(source, Mapping) else dict.fromkeys(instances, source)
    policies: dict[str | Path, Callable[..., Any] | str] = {}
    files = {}
    for name in dict.fromkeys(names.values()):
        policies[name] = load_policy(name, env, 0, sample)
        if file := _locate_policy_file(name, env):
            files[name] = file
        elif is_custom_policy_name(name):
            policies[name] = str(name)
    digest = compute_json_digest(
        [compute_policy_digest(files.get(name, name)) for name in policies]
    )
    path = get_source_path(source)
    run_directory = path if path and path.is_dir() else None
    training = _merge_trainings(read_training(file, run_directory) for file in files.values())
    if training:
        training = replace(training, overlap=_find_overlap(training.instances, instances))
    training_seed = member.training_seed
    if training_seed is None and training:
        training_seed = training.seed
    is_path = path is not None and (member.training_seed is not None or source == member.method)
    info = PolicyInfo(member.method, is_path, training_seed, training)
    return PolicyEntry({name: policies[names[name]] for name in instances}, digest, info)


def _is_built_in(name: str) -> bool:
    prefix, colon, _ = name.partition(":")
    return prefix in (NAMES_WITH_ARGUMENT if colon else BUILT_IN_NAMES)


def _locate_policy_file(source: str | Path, env: Any) -> Path | None:
    """Return the file from which `load_policy` has loaded `source`, or None if there is none."""
    if source in SHIPPED_NAMES:
        return shipped_path(str(source), env.unwrapped.env_id)
    return find_policy_file(path) if (path := get_source_path(source)) else None


def _merge_trainings(trainings: Iterable[Training | None]) -> Training | None:
    """Combine the trainings of a member that has one policy per instance."""
    if not (known := list(filter(None, trainings))):
        return None
    instances = (name for training in known for name in training.instances)
    return replace(known[0], instances=list(dict.fromkeys(instances)))


def _find_overlap(training_sources: list[str], instances: Mapping[str, InstanceEntry]) -> list[str]:
    """Return the evaluated instances whose name or file stem is that of a training instance.

    An unseeded generator is no overlap, since it gives other draws in training.
    """
    sources = []
    for spec in training_sources:
        with suppress(InputError):  # a directory or a batch may have changed since the training
            sources += expand_sources(spec)
    stems = {
        get_source_stem(source).casefold()
        for source in sources
        if not is_unseeded_generator(source)
    }
    return [
        name
        for name, entry in instances.items()
        if stems & {name.casefold(), get_source_stem(entry.source).casefold()}
    ]
