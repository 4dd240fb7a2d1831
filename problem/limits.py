"""Input size limits and the feasibility tolerance."""

from gsf_gym.common.errors import InputError

# A float64 load or elapsed time x satisfies the limit L when x <= L * (1 + TOLERANCE).
TOLERANCE = 1e-12
INT64_MAX = 2**63 - 1  # other solvers' value for "no deadline"
MAX_CUSTOMERS = 50_000
MAX_MATRIX_CUSTOMERS = 5_000
MAX_DEPOTS = 100
MAX_VEHICLE_TYPES = 100
MAX_LOAD_DIMENSIONS = 8
MAX_FILE_BYTES = 20_000_000
MAX_MATRIX_FILE_BYTES = 250_000_000
MAX_QUOTE_LENGTH = 40  # characters of an input file that an error message repeats


def validate_customer_count(customer_count: int, *, has_matrix: bool = False) -> None:
    """Reject an empty or oversized instance. Call it before allocating arrays of that size."""
    if customer_count < 1:
        raise InputError("there are no customers; give a depot and at least one customer")
    limit = MAX_MATRIX_CUSTOMERS if has_matrix else MAX_CUSTOMERS
    if customer_count > limit:
        qualifier = " with a matrix" if has_matrix else ""
        raise InputError(
            f"{customer_count:,} customers exceed the limit of {limit:,}{qualifier}; "
            "split the problem"
        )
