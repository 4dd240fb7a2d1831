"""Parses a command line into a settings dataclass, with defaults from a TOML file."""

import argparse
from dataclasses import MISSING, fields
from pathlib import Path
from typing import Any, TypeVar

import tyro

from gsf_gym.common.errors import InputError
from gsf_gym.common.settings_files import RUN_FILE
from gsf_gym.configs.files import (
    EPISODE_LENGTH_SETTINGS,
    find_config_file,
    merge_settings,
    read_config,
)
from gsf_gym.configs.validate import validate_settings

Settings = TypeVar("Settings")


def parse_settings(settings_class: type[Settings], argv: list[str], prog: str) -> Settings:
    """Parse `argv`. Flags override `--config`, which overrides the dataclass defaults.

    With `--resume`, the config.toml of the run in `--out` replaces the dataclass defaults.
    `prog` is "gsf COMMAND"; a file's [COMMAND] table applies to that command alone.
    """
    file_settings = _read_file_settings(settings_class, argv, command=prog.split()[-1])
    defaults = object.__new__(settings_class)  # Required fields may still be missing.
    for field in fields(settings_class):  # type: ignore[arg-type]
        default = field.default if field.default_factory is MISSING else field.default_factory()
        value = file_settings.get(field.name, tyro.MISSING if default is MISSING else default)
        object.__setattr__(defaults, field.name, value)
    return tyro.cli(
        settings_class, args=argv, prog=prog, default=defaults, config=(tyro.conf.DisallowNone,)
    )


def _read_file_settings(settings_class: Any, argv: list[str], command: str) -> dict[str, Any]:
    """Return the validated settings of the files that `argv` selects."""
    field_names = {field.name for field in fields(settings_class)}
    preparser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for name in field_names & {"config", "out", "resume", *EPISODE_LENGTH_SETTINGS}:
        preparser.add_argument(f"--{name}", nargs="?", const="", default=argparse.SUPPRESS)
    flags = vars(preparser.parse_known_args(argv)[0])

    paths = []
    if "resume" in flags and flags.get("out") and Path(flags["out"], RUN_FILE).is_file():
        paths.append(Path(flags["out"], RUN_FILE))
    if flags.get("config"):
        paths.append(find_config_file(flags["config"]))
    values: dict[str, Any] = {}
    for path in paths:
        values = merge_settings(values, _read_valid_settings(settings_class, path, command))
    return merge_settings(values, dict.fromkeys(flags.keys() & EPISODE_LENGTH_SETTINGS))


def _read_valid_settings(settings_class: Any, path: Path, command: str) -> dict[str, Any]:
    values = read_config(path, command)
    for name in ("instance", "depot"):
        if isinstance(values.get(name), str):
            values[name] = [values[name]]
    try:
        return validate_settings(settings_class, values)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
