"""The keyword options of `read_instance`."""

from collections.abc import Iterable, Mapping
from typing import Any

from gsf_gym.common.errors import InputError
from gsf_gym.problem.validation.values import validate_rounding

# Arguments of Instance, which apply to every kind of source.
MODEL_OPTIONS = (
    "open_routes",
    "vehicle_cost",
    "rounding",
    "capacity",
    "route_limit",
    "vehicles",
    "allow_unserved",
)
TABLE_OPTIONS = ("depot", "column", "speed", "distances", "durations", "sheet", "fleet")
FILE_OPTIONS = (*TABLE_OPTIONS, "encoding")
INSTANCE_OPTIONS = (*MODEL_OPTIONS, *FILE_OPTIONS, "format1_rules")


def validate_options(options: dict[str, Any]) -> dict[str, Any]:
    """Reject unknown options and return those that are not None."""
    for name in options:
        if name not in INSTANCE_OPTIONS:
            raise InputError(f"unknown option {name!r}; choose from {', '.join(INSTANCE_OPTIONS)}")
    if options.get("rounding") is not None:
        validate_rounding(options["rounding"])
    if not isinstance(options.get("encoding"), str | None):
        raise InputError(f"encoding is {options['encoding']!r}; give a name such as 'cp1250'")
    return {name: value for name, value in options.items() if value is not None}


def reject_options(options: Mapping[str, Any], names: Iterable[str], source: str) -> None:
    """Raise InputError if `options` has one of `names`, which cannot apply to `source`."""
    for name in names:
        if name in options:
            raise InputError(f"--{name} ({name}=) does not apply to {source}; remove it")
