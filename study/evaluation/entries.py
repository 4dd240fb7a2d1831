"""Resolves the instance names in an evaluation's settings."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from gsf_gym.common.errors import InputError
from gsf_gym.problem.instance import Instance
from gsf_gym.problem.sources import InstancePool, expand_sources, is_unseeded_generator
from gsf_gym.study.evaluation.digests import (
    compute_instance_digest,
)


@dataclass(frozen=True)
class InstanceEntry:
    """A fixed instance, or a generator that produces one instance per seed."""

    source: str
    pool: InstancePool
    digest: str

    def get_instance(self, seed: int) -> Instance:
        return self.pool.sample_instance(np.random.default_rng(seed))


def load_instance_entries(
    sources: list[str] | None, problem_options: dict[str, Any], reference: Path | None = None
) -> dict[str, InstanceEntry]:
    """Return the entries by instance name. An instance that is in several sets appears once.

    The `reference` table may be in a directory of instances, and is not one of them.
    """
    entries: dict[str, InstanceEntry] = {}
    expanded = expand_sources(sources)
    if reference and len(expanded) > 1:
        reference_path = os.path.realpath(reference)
        expanded = [item for item in expanded if os.path.realpath(str(item)) != reference_path]
    for source in expanded:
        pool = InstancePool(source, **problem_options)
        instance = pool.sample_instance(np.random.default_rng(0))
        name = instance.name.rpartition("-")[0] if is_unseeded_generator(source) else instance.name
        digest = compute_instance_digest(instance)
        if entries.setdefault(name, InstanceEntry(str(source), pool, digest)).digest != digest:
            raise InputError(
                f"{entries[name].source} and {source} differ but are both named {name!r}, and "
                "runs are identified by instance name. Rename one, or evaluate them separately."
            )
    return entries
