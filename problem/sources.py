"""Resolves an `instance` argument (an Instance, name, set, file, directory or list)."""

import os
import re
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from gsf_gym.common.errors import InputError
from gsf_gym.common.files import translate_read_errors
from gsf_gym.problem.catalog.benchmarks import (
    Benchmark,
    compute_fingerprint,
    get_instance_sets,
    get_published_rules,
    load_benchmarks,
)
from gsf_gym.problem.catalog.download import fetch_benchmark_file
from gsf_gym.problem.formats import batch
from gsf_gym.problem.formats.reader import create_instance, read_instance_file
from gsf_gym.problem.generators.factory import generate
from gsf_gym.problem.instance import Instance
from gsf_gym.problem.options import FILE_OPTIONS, reject_options, validate_options

Source: TypeAlias = str | Path | Instance
InstanceSpec: TypeAlias = Source | Sequence[Source] | None

DEFAULT_INSTANCE = "gen-RC1-100"
GENERATOR_SEED_BOUND = 2**31  # exclusive
MIN_SUGGESTION_SIMILARITY = 0.75
_GENERATOR_NAME = re.compile(
    r"gen-(?P<kind>[a-z0-9]+)-(?P<customers>[0-9]{1,18})(?:-(?P<seed>[0-9]{1,30}))?", re.IGNORECASE
)
_BATCH_MEMBER = re.compile(
    rf"(?P<path>.*{re.escape(batch.BATCH_SUFFIX)}):(?P<index>[0-9]{{1,18}})", re.IGNORECASE
)
# Files that accompany the instances in a directory: solutions, documents, images and code.
COMPANION_SUFFIXES = (
    *(".sol", ".opt", ".tour", ".log", ".md", ".html", ".pdf", ".png", ".jpg", ".svg"),
    *(".py", ".sh", ".toml", ".ini", ".db"),
)
COMPANION_PREFIXES = (".", "~$", "readme", "license", "licence")  # ~$ is Excel's lock file


def read_instance(source: Source, **options: Any) -> Instance:
    """Read a file, a batch member (set.npz:7), a benchmark (R101) or a generator (gen-RC1-100-7).

    The options are `open_routes`, `vehicle_cost`, `rounding`, `capacity`, `route_limit`,
    `vehicles` and `allow_unserved`; for a file also `encoding`; and for a table also `depot`,
    `fleet`, `column`, `speed`, `distances`, `durations` and `sheet`.
    An existing file takes precedence over a name. A generator name without a seed uses seed 0.
    """
    options = validate_options(options)
    format1_rules = options.pop("format1_rules", False)  # concerns only files
    if isinstance(source, Instance):
        reject_options(options, FILE_OPTIONS, "an Instance")
        if source.distances is not None:
            options.pop("rounding", None)
        return source.replace(**options) if options else source
    name = _decode_source(source)
    path, member_index = _split_member(name)
    if _is_batch(path):
        reject_options(options, FILE_OPTIONS, "a batch")
        with translate_read_errors(path):
            return create_instance(batch.parse_batch_member(path, member_index), options)
    if _is_file(name):
        return read_instance_file(path, format1_rules=format1_rules, **options)
    if _GENERATOR_NAME.fullmatch(name) or name.lower() in load_benchmarks():
        reject_options(options, FILE_OPTIONS, name)
    if match := _GENERATOR_NAME.fullmatch(name):
        return _generate_from_name(match, options)
    if name.lower() in load_benchmarks():
        return _read_benchmark(load_benchmarks()[name.lower()], options)
    raise _make_unknown_name_error(name)


def expand_sources(spec: InstanceSpec) -> list[Source]:
    """Flatten an `instance` argument to a list, replacing each set, directory and batch."""
    if spec is None:
        return [DEFAULT_INSTANCE]
    if isinstance(spec, list | tuple):
        if not spec:
            raise InputError("the list of instances is empty; name at least one")
        return [source for item in spec for source in expand_sources(item)]
    if isinstance(spec, Instance):
        return [spec]
    name = _decode_source(spec)
    path, member_index = _split_member(name)
    is_set = name.lower() in get_instance_sets()
    # A string such as "solomon" is a name even beside a directory; "./solomon" is the directory.
    is_name = is_set or name.lower() in load_benchmarks() or _GENERATOR_NAME.fullmatch(name)
    if name and os.path.isdir(path) and not (is_name and isinstance(spec, str)):  # noqa: PTH112
        return expand_sources(_list_instance_files(path))
    if is_set and not _is_file(name):
        return list(get_instance_sets()[name.lower()])
    if member_index is None and _is_batch(path):
        with translate_read_errors(path):
            return [f"{name}:{index}" for index in range(batch.count_batch_members(path))]
    return [spec if isinstance(spec, Path) else name]


def get_source_stem(source: Source) -> str:
    """Return a file's name without its suffix, a batch member's name, or a name as it is."""
    path, member_index = _split_member(str(source))
    return path.stem if member_index is None else batch.get_member_name(path, member_index)


def is_unseeded_generator(source: Source) -> bool:
    """Return whether `source` is a generator name without a seed, such as gen-RC1-100."""
    match = _GENERATOR_NAME.fullmatch(source) if isinstance(source, str) else None
    return match is not None and match["seed"] is None and not _is_file(match[0])


class InstancePool:
    """The instances that an environment samples at reset. All are read on construction."""

    def __init__(self, spec: InstanceSpec = None, **options: Any) -> None:
        self._options = options
        self._sources = expand_sources(spec)
        self._instances = [read_instance(source, **options) for source in self._sources]

    def sample_instance(self, rng: np.random.Generator) -> Instance:
        """Sample a source uniformly. An unseeded generator yields a new instance each time."""
        index = rng.integers(len(self._sources))
        if is_unseeded_generator(source := self._sources[index]):
            return read_instance(f"{source}-{rng.integers(GENERATOR_SEED_BOUND)}", **self._options)
        return self._instances[index]


def _decode_source(source: object) -> str:
    if not isinstance(source, str | os.PathLike):
        raise InputError(
            f"an instance must be an Instance, a path or a name, not {type(source).__name__}"
        )
    return os.fsdecode(source)


def _is_file(name: str) -> bool:
    # Unlike Path's methods, these functions do not raise for an invalid or overlong name.
    return os.path.isfile(os.path.expanduser(name))  # noqa: PTH111, PTH113


def _is_batch(path: Path) -> bool:
    return path.suffix.lower() == batch.BATCH_SUFFIX and _is_file(str(path))


def _split_member(name: str) -> tuple[Path, int | None]:
    """Split "set.npz:7" into the path and the index. Other names have no index."""
    match = None if _is_file(name) else _BATCH_MEMBER.fullmatch(name)
    path = Path(os.path.expanduser(match["path"] if match else name))  # noqa: PTH111
    return path, int(match["index"]) if match else None


def _list_instance_files(directory: Path) -> list[Path]:
    """Return the directory's own files, with the numbers in their names in numeric order."""
    with translate_read_errors(directory):
        paths = [
            path
            for path in sorted(directory.iterdir())
            if not path.is_dir()
            and path.suffix.lower() not in COMPANION_SUFFIXES
            and not path.name.lower().startswith(COMPANION_PREFIXES)
        ]
        if not paths:
            raise InputError("the directory has no instance files; subdirectories are not searched")
    width = max(len(path.name) for path in paths)
    return sorted(
        paths, key=lambda path: re.sub("[0-9]+", lambda match: match[0].zfill(width), path.name)
    )


def _generate_from_name(match: re.Match[str], options: dict[str, Any]) -> Instance:
    instance = generate(match["kind"], int(match["customers"]), int(match["seed"] or 0))
    if "capacity" in options or "route_limit" in options:
        # The fleet size is only known to be sufficient for the generated constraints.
        options = {"vehicles": None} | options
    return instance.replace(**options) if options else instance


def _read_benchmark(benchmark: Benchmark, options: dict[str, Any]) -> Instance:
    path = fetch_benchmark_file(benchmark)
    instance = read_instance_file(path, name=benchmark.name)
    if compute_fingerprint(instance) != benchmark.fingerprint:
        raise InputError(
            f"{path} is not the published {benchmark.name}; restore it, or pass it by its path"
        )
    if not options:
        return instance
    published_rules = get_published_rules(
        benchmark.fingerprint,
        open_routes=options.get("open_routes", False),
        route_limit=instance.route_limit,
    )
    return instance.replace(**published_rules | options)


def _make_unknown_name_error(name: str) -> InputError:
    if name.lower() in get_instance_sets():
        members = get_instance_sets()[name.lower()]
        return InputError(
            f"{name!r} is a set of {len(members)} instances; name one, such as {members[0]}"
        )
    if os.path.isdir(name):  # noqa: PTH112
        return InputError(f"{name!r} is a directory; give the instance files in it")
    names = {key: benchmark.name for key, benchmark in load_benchmarks().items()}
    names |= {key: key for key in get_instance_sets()}
    close_matches = get_close_matches(name.lower(), names, n=1, cutoff=MIN_SUGGESTION_SIMILARITY)
    hint = f" (did you mean {names[close_matches[0]]}?)" if close_matches else ""
    return InputError(
        f"unknown instance {name!r}{hint}: there is no such file. Give a path, a benchmark such as "
        f"R101, a generator such as gen-RC1-100-7, or one of the sets "
        f"{', '.join(get_instance_sets())}"
    )
