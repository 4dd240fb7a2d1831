"""The options of `read_instance` that apply only to customer tables."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gsf_gym.common.arguments import validate_number
from gsf_gym.common.errors import InputError
from gsf_gym.problem.formats.table.columns import ColumnAssignments, parse_column_assignments


@dataclass(frozen=True)
class TableOptions:
    depots: tuple[str, ...]
    fleet: Path | None
    assignments: ColumnAssignments
    speed: float | None
    distances: Path | None
    durations: Path | None
    sheet: str | None
    encoding: str | None
    # Arguments of Instance that change how the table is read.
    route_limit: float | None
    rounding: str | None
    capacity: Any
    vehicles: int | None
    has_matrix_sheet: bool = False
    format1_rules: bool = False

    @property
    def has_matrix(self) -> bool:
        return self.has_matrix_sheet or self.distances is not None or self.durations is not None


def parse_table_options(options: Mapping[str, Any]) -> TableOptions:
    depot, speed, sheet = options.get("depot"), options.get("speed"), options.get("sheet")
    is_list = isinstance(depot, Iterable) and not isinstance(depot, str)
    depots: Any = depot if is_list else [] if depot is None else [depot]
    return TableOptions(
        depots=tuple(" ".join(str(label).split()) for label in depots),
        fleet=_validate_path("fleet", options.get("fleet"), "vehicle types", "vehicle_types"),
        assignments=parse_column_assignments(options.get("column")),
        speed=None if speed is None else validate_number("speed", speed),
        distances=_validate_path("distances", options.get("distances"), "an array", "distances"),
        durations=_validate_path("durations", options.get("durations"), "an array", "durations"),
        sheet=None if sheet is None else str(sheet),
        encoding=options.get("encoding"),
        route_limit=options.get("route_limit"),
        capacity=options.get("capacity"),
        vehicles=options.get("vehicles"),
        rounding=options.get("rounding"),
        format1_rules=bool(options.get("format1_rules")),
    )


def _validate_path(name: str, path: object, content: str, argument: str) -> Path | None:
    """`argument` is the argument of Instance that takes the file's `content` directly."""
    if path is None:
        return None
    if not isinstance(path, str | os.PathLike) or "\0" in os.fsdecode(path):
        raise InputError(
            f"{name} must be the path of a file, not {type(path).__name__}; "
            f"give {content} as Instance({argument}=...)"
        )
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path raises for an unknown user)
