"""What the source of an instance states about its values. No solver decision depends on it."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

MINUTES_PER_DAY = 24 * 60


@dataclass(frozen=True, kw_only=True)
class Metadata:
    """The units in which an Instance holds its values; None where the source states none."""

    distance_unit: str | None = None
    time_unit: str | None = None
    load_unit: str | None = None
    load_names: tuple[str, ...] = ()  # with several load dimensions: their headings, with units
    speed: float | None = None  # distance units per hour
    is_geographic: bool = False  # `coords` holds (longitude, latitude) in degrees
    has_clock_times: bool = False  # times are minutes after midnight
    start_date: date | None = None  # the date of time 0
    # The user's descriptive columns: (heading, one value per node, depot first).
    columns: tuple[tuple[str, tuple[str, ...]], ...] = ()

    def format_clock_time(self, minutes: float) -> str:
        """Format `minutes` after time 0 as HH:MM[:SS], with the date or the day offset."""
        days, seconds = divmod(round(minutes * 60), MINUTES_PER_DAY * 60)
        clock = (datetime.combine(date.min, time()) + timedelta(seconds=seconds)).time()
        text = clock.isoformat("seconds" if clock.second else "minutes")
        if self.start_date is not None and days <= (date.max - self.start_date).days:
            return f"{self.start_date + timedelta(days=days)} {text}"
        return f"{text} (+{days} d)" if days else text
