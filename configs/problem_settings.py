"""The settings that say how instances are read."""

from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal

from tyro.conf import UseAppendAction, arg


@dataclass(kw_only=True)
class ProblemSettings:
    """How instances are read. None keeps the instance file's value."""

    open_routes: Annotated[bool | None, arg(name="open")] = None
    """Routes end at their last customer."""
    vehicle_cost: float | Literal["first"] | None = None
    """Cost = this x vehicles + distance, or "first": vehicles first. Default: the instance's."""
    rounding: Literal["exact", "nearest", "dimacs", "thousandths"] | None = None
    """How distances between coordinates are rounded. Default: the instance's rule."""
    capacity: float | None = None
    """The vehicle capacity; overrides the file's."""
    route_limit: float | None = None
    """The maximum route duration, in minutes if a table has times; overrides the file's."""
    vehicles: int | None = None
    """The fleet size; overrides the file's."""
    allow_unserved: bool | None = None
    """Make all customers optional, and serve as many as possible."""
    fleet: str | None = None
    """A CSV or .xlsx file with one row per vehicle type, for a table of customers."""
    depot: Annotated[tuple[str, ...], UseAppendAction, arg(metavar="ID")] = ()
    """The id of a table's depot row. Repeatable."""
    column: Annotated[tuple[str, ...], UseAppendAction, arg(metavar="FIELD=HEADING")] = ()
    """Assigns a table's heading, as in demand=Pallets; ignore=Region skips one. Repeatable."""
    speed: float | None = None
    """Kilometres per hour, or distance units per hour if a table states no unit."""
    distances: str | None = None
    """A CSV or .xlsx file with the distances between a table's ids."""
    durations: str | None = None
    """A CSV or .xlsx file with the travel times between a table's ids."""
    sheet: str | None = None
    """The one sheet of a workbook to read."""
    encoding: str | None = None
    """The encoding of text files that are not UTF-8, UTF-16 or Windows-1252."""
    format1_rules: bool | None = None
    """Read files as runs of format 1 did. The migration of such a run sets it (docs/runs.md)."""

    def get_problem_options(self) -> dict[str, Any]:
        """The keyword arguments of `read_instance`."""
        return self._get_specified_values(ProblemSettings)

    def _get_specified_values(self, settings_class: Any) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(settings_class)}
        return {name: value for name, value in values.items() if value not in (None, ())}
