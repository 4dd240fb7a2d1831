"""Matches the user's best known costs (`--reference`) with an evaluation's instances."""

from collections.abc import Mapping
from pathlib import Path, PureWindowsPath

from gsf_gym.common.errors import InputError
from gsf_gym.problem.formats.references import Reference, read_references
from gsf_gym.problem.formats.spreadsheet.row_errors import format_names
from gsf_gym.problem.instance import Instance
from gsf_gym.problem.sources import get_source_stem, is_unseeded_generator
from gsf_gym.study.evaluation.entries import InstanceEntry
from gsf_gym.study.evaluation.run_store import ReferenceCosts


def load_reference_costs(
    path: Path, entries: Mapping[str, InstanceEntry], encoding: str | None = None
) -> ReferenceCosts:
    """A row names an instance, or its file with or without the suffix, in any case."""
    names_by_alias: dict[str, set[str]] = {}
    for name, entry in entries.items():
        if not is_unseeded_generator(entry.source):  # each seed draws another instance
            for alias in (name, Path(entry.source).name, get_source_stem(entry.source)):
                names_by_alias.setdefault(alias.casefold(), set()).add(name)
    costs: dict[str, float] = {}
    unknown_names = []
    for label, reference in read_references(path, encoding).items():
        aliases = (label, PureWindowsPath(label).name)  # which splits at both kinds of slash
        names = next(filter(None, (names_by_alias.get(text.casefold()) for text in aliases)), None)
        if names is None:
            unknown_names.append(label)
            continue
        if len(names) > 1:
            raise InputError(
                f"{path}: {label!r} may be any of {format_names(sorted(names))}. Rename the files."
            )
        (name,) = names
        cost = _compute_cost(reference, entries[name].get_instance(seed=0), path)
        if costs.setdefault(name, cost) != cost:
            raise InputError(f"{path} has two different costs for {name}. Keep one row.")
    if not costs:
        raise InputError(
            f"{path} has no cost for any of the instances {format_names(list(entries))}. Use those "
            "names in its instance column. A generator needs a seed, as in gen-R1-100-7."
        )
    return ReferenceCosts(path.name, costs, unknown_names)


def _compute_cost(reference: Reference, instance: Instance, path: Path) -> float:
    """Return the stated cost, or else the cost of the stated distance and vehicles."""
    if reference.cost is not None:
        return reference.cost
    assert reference.distance is not None
    fleet = instance.fleet
    fixed_cost = float(fleet.fixed_costs[0])
    if (
        instance.prize is not None
        or (fleet.distance_costs != 1).any()
        or (fleet.fixed_costs != fixed_cost).any()
        or (fixed_cost and reference.vehicles is None)
    ):
        raise InputError(
            f"{path} states the distance of {instance.name}, but its cost also includes vehicle "
            "costs or prizes. Add a cost column."
        )
    return fixed_cost * (reference.vehicles or 0) + reference.distance
