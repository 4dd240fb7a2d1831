"""Selects the objective and rounding of an instance file.

In order of precedence: the user's options, the record of recognized published data, the file
format's defaults, and the defaults of Instance.
"""

from dataclasses import replace
from typing import Any

from gsf_gym.common.errors import InputError
from gsf_gym.problem.catalog.benchmarks import (
    compute_fingerprint,
    get_cost_scales,
    get_published_rules,
)
from gsf_gym.problem.instance import Instance
from gsf_gym.problem.vehicle_type import apply_short_form

FORMAT_DEFAULTS = "format_defaults"  # a parser's field for Instance arguments of low precedence
_FINGERPRINT_FIELDS = (
    *("coords", "demand", "time_windows", "service_time", "capacity"),
    *("vehicle_types", "depot_count", "prize"),
)
_SHORT_FORM_FIELDS = ("capacity", "vehicles")


def apply_rules(
    fields: dict[str, Any], options: dict[str, Any], format1_rules: bool = False
) -> dict[str, Any]:
    """Return the arguments of Instance for a parser's `fields` and the user's `options`."""
    fields = dict(fields)
    format_defaults: dict[str, Any] = fields.pop(FORMAT_DEFAULTS, {})
    if "vehicle_types" in fields:
        fields = _convert_published_costs(fields)
    published_rules = get_published_rules(
        _compute_file_fingerprint(fields if "vehicle_types" in fields else options | fields),
        open_routes=(fields | options).get("open_routes", False),
        route_limit=fields.get("route_limit"),
    )
    if "rounding" in fields:  # the file's EDGE_WEIGHT_TYPE defines the distances
        published_rules.pop("rounding", None)
    if format1_rules:  # a file kept its own route limit, also with open routes
        published_rules.pop("route_limit", None)
    arguments = format_defaults | fields | published_rules | options
    if "vehicle_types" in fields:
        changes = {name: arguments.pop(name) for name in _SHORT_FORM_FIELDS if name in arguments}
        if changes:
            types = apply_short_form(fields["vehicle_types"], changes, arguments["name"])
            arguments["vehicle_types"] = types
    return arguments


def _convert_published_costs(fields: dict[str, Any]) -> dict[str, Any]:
    """If the data is published with scaled vehicle costs, return it with its record's costs."""
    scales = get_cost_scales()
    for scale in set(scales.values()):
        types = [
            replace(
                item, fixed_cost=item.fixed_cost / scale, distance_cost=item.distance_cost / scale
            )
            for item in fields["vehicle_types"]
        ]
        converted = fields | {"vehicle_types": types}
        if scales.get(_compute_file_fingerprint(converted)) == scale:
            return converted
    return fields


def _compute_file_fingerprint(fields: dict[str, Any]) -> str:
    """Return "" for data that cannot be a published instance."""
    if any(fields.get(name) is not None for name in ("distances", "durations")):
        return ""
    if not fields.keys() & {"capacity", "vehicle_types"}:
        return ""
    try:
        node_data = {name: fields[name] for name in _FINGERPRINT_FIELDS if name in fields}
        return compute_fingerprint(Instance(**node_data))
    except InputError:
        return ""  # the caller reports the error, if it remains under the file's own rules
