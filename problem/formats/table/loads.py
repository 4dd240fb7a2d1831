"""Parses the load dimensions of a customer table, and matches capacities to them."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gsf_gym.common.errors import InputError
from gsf_gym.problem.formats.rows import quote_text
from gsf_gym.problem.formats.spreadsheet.row_errors import format_names, raise_row_errors
from gsf_gym.problem.formats.spreadsheet.units import (
    Unit,
    compute_conversion_factor,
    find_known_unit,
)
from gsf_gym.problem.formats.table.columns import split_heading, split_words
from gsf_gym.problem.formats.table.field_table import FieldTable
from gsf_gym.problem.geometry import FloatArray

_DIMENSION_BY_WORD = {"weight": "mass", "volume": "volume"}
_GENERIC_WORD = re.compile(
    r"(vehicle|truck|van|max)?(capacity|cap|payload|load|demands?|quantity|qty|amount)?"
    r"|maximum|limit|q|in|of|delivery|order|cust|customer|client|node|stop|location|site|store"
)


class LoadLabel(NamedTuple):
    """What the heading of a demand or a capacity states, as in "Frozen weight (kg)"."""

    heading: str
    name: str  # "frozen"; empty if the heading has only generic words
    kind: str | None  # "mass", "volume", or a unit that is counted, such as "pallet"
    unit: Unit | None


class LoadColumn(NamedTuple):
    label: LoadLabel
    values: FloatArray


def parse_load_label(heading: str, unit: Unit | None = None) -> LoadLabel:
    """`unit` is that of the cells, which is used if the heading states none."""
    text, heading_unit = split_heading(heading)
    unit, kind, names = unit or heading_unit, None, []
    for word in split_words(text):
        if word_unit := find_known_unit(word):
            unit = unit or word_unit
        elif word in _DIMENSION_BY_WORD:
            kind = _DIMENSION_BY_WORD[word]
        elif not _GENERIC_WORD.fullmatch(word):
            names.append(word.removesuffix("s"))
    kind = (unit.dimension or unit.symbol) if unit else kind
    return LoadLabel(heading, " ".join(names), kind, unit)


def parse_load_columns(table: FieldTable, field: str, default: float | None) -> list[LoadColumn]:
    """Return one column per load dimension, in the table's order."""
    columns = []
    for key in table.get_repeated_fields(field):
        values, unit = table.parse_column(key, default)
        columns.append(LoadColumn(parse_load_label(table.headings[key], unit), values))
    return columns


def convert_capacities(
    capacities: Sequence[LoadColumn], demands: Sequence[LoadLabel]
) -> tuple[FloatArray, list[Unit | None]]:
    """Return one column of capacities per demand, in that demand's unit, and those units."""
    matched = _match_capacities(capacities, demands)
    columns, units = [], []
    for (label, values), demand in zip(matched, demands, strict=True):
        dimension = label.unit.dimension if label.unit else None
        if demand.unit is None and dimension and demand.kind not in (dimension, None):
            raise InputError(
                f"the demand is a {'weight' if demand.kind == 'mass' else demand.kind}, but the "
                f"capacity is a {dimension}; state both in one unit"
            )
        columns.append(values * compute_conversion_factor(label.unit, demand.unit, "the capacity"))
        units.append(demand.unit or label.unit)
    return np.column_stack(columns), units


def _is_compatible(capacity: LoadLabel, demand: LoadLabel) -> bool:
    return capacity.kind == demand.kind or None in (capacity.kind, demand.kind)


# In order of precedence. Each takes the labels of a capacity and a demand.
_MATCH_RULES: tuple[Callable[[LoadLabel, LoadLabel], bool], ...] = (
    lambda a, b: (a.name, a.unit, a.kind) == (b.name, b.unit, b.kind),
    lambda a, b: (a.name, a.kind) == (b.name, b.kind),
    lambda a, b: bool(a.name) and a.name == b.name and _is_compatible(a, b),
    lambda a, b: a.kind == b.name or a.name == b.kind,
    lambda a, b: a.kind is not None and a.kind == b.kind,
    _is_compatible,
)


def _match_capacities(
    capacities: Sequence[LoadColumn], demands: Sequence[LoadLabel]
) -> list[LoadColumn]:
    """Return the capacity of each demand. A rule applies only where it leaves no choice."""
    if len(capacities) == len(demands) == 1:
        label, demand = capacities[0].label, demands[0]
        if label.unit or _is_compatible(label, demand):  # the conversion checks a unit
            return list(capacities)
    matched: dict[int, int] = {}  # demand index -> capacity index
    for is_match in _MATCH_RULES:
        pairs = [
            (demand_index, index)
            for demand_index, demand in enumerate(demands)
            for index, capacity in enumerate(capacities)
            if demand_index not in matched
            and index not in matched.values()
            and is_match(capacity.label, demand)
        ]
        for pair in pairs:
            if sum(pair[0] == other[0] or pair[1] == other[1] for other in pairs) == 1:
                matched[pair[0]] = pair[1]
    headings = format_names([demand.heading for demand in demands])
    errors = [
        f"no capacity matches the demand {quote_text(demand.heading)}; give one with the same "
        "name or unit, as in 'Capacity (pallets)', or skip it with --column ignore=HEADING"
        for index, demand in enumerate(demands)
        if index not in matched
    ] + [
        f"the capacity {quote_text(label.heading)} matches no demand of its own (the demands are "
        f"{headings}); give both the same name or unit, or skip it with --column ignore=HEADING"
        for index, (label, _) in enumerate(capacities)
        if index not in matched.values()
    ]
    raise_row_errors(errors)
    return [capacities[matched[index]] for index in range(len(demands))]
