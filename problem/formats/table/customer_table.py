"""The columns that are particular to a customer table."""

import math
from collections.abc import Collection

import numpy as np

from gsf_gym.problem.formats.rows import Row, quote_text
from gsf_gym.problem.formats.table.columns import ColumnAssignments, find_column_indices
from gsf_gym.problem.formats.table.field_table import FieldTable, has_totals_label
from gsf_gym.problem.geometry import FloatArray

_COORDINATE_FIELDS = ("x", "y", "latitude", "longitude")


class CustomerTable(FieldTable):
    """The node rows of a table. A field is a key of `columns.HEADING_PATTERNS`."""

    numeric_fields = (*_COORDINATE_FIELDS, "demand", "ready", "due", "service", "prize")
    money_fields = ("prize",)

    def __init__(
        self, header: Row, rows: list[Row], delimiter: str | None, assignments: ColumnAssignments
    ) -> None:
        column_indices, self.descriptive_indices = find_column_indices(header, rows, assignments)
        super().__init__(header, rows, delimiter, column_indices)

    @property
    def id_field(self) -> str:
        return "id" if "id" in self.column_indices else "name"

    def get_descriptive_columns(self) -> dict[str, list[str]]:
        """Return the text columns other than the ids, by heading."""
        fields = {"name", "date"} & self.column_indices.keys() - {self.id_field}
        columns: dict[str, list[str]] = {}
        for index in sorted(
            [*self.descriptive_indices, *map(self.column_indices.__getitem__, fields)]
        ):
            heading = self.header.cells[index]
            key = f"{heading} ({index + 1})" if heading in columns else heading
            columns[key] = ["".join(row.cells[index : index + 1]) for row in self.rows]
        return columns

    def parse_prizes(self, depot_indices: Collection[int]) -> FloatArray:
        """Return inf for the depots, and for required customers, whose cell is empty."""
        prizes = self.parse_column("prize", default=math.inf)[0]
        for index in depot_indices:
            if 0 < abs(prizes[index]) < math.inf:
                self.errors.append(
                    f"line {self.rows[index].line_number}: a depot has the prize "
                    f"{prizes[index]:g}; leave {quote_text(self.headings['prize'])} empty"
                )
        return np.where(np.isin(range(len(prizes)), list(depot_indices)), math.inf, prizes)

    def ends_with_totals(self) -> bool:
        """Unlike a customer named Total, a totals row has empty or summed coordinates."""
        if not has_totals_label(self.rows[-1]):
            return False
        for field in _COORDINATE_FIELDS:
            if any(self.get_cells(field)[-1:]):
                *values, last_value = self.parse_column(field, default=0.0)[0].tolist()
                if not math.isclose(last_value, sum(values)):
                    return False
        return True
