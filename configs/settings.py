"""The settings that commands share. Each command's own dataclass inherits from one of these."""

import json
from dataclasses import dataclass, fields
from typing import Annotated, Any

import tomli_w
from annotated_types import Ge, Gt, Le, Lt
from tyro.constructors import PrimitiveConstructorSpec

from gsf_gym.common.errors import InputError
from gsf_gym.common.run_directory import restore_implied_settings
from gsf_gym.configs.problem_settings import ProblemSettings
from gsf_gym.configs.validate import validate_settings

PositiveInt = Annotated[int, Gt(0)]
NonNegativeInt = Annotated[int, Ge(0)]
Seed = Annotated[int, Ge(0), Lt(2**32)]
PositiveFloat = Annotated[float, Gt(0), Lt(float("inf"))]
UnitFloat = Annotated[float, Ge(0), Le(1)]


def parse_env_args(assignments: list[str]) -> dict[str, Any]:
    """Parse NAME=VALUE strings. A VALUE is JSON, True or False, or else a plain string."""
    arguments = {}
    for assignment in assignments:
        name, separator, text = assignment.partition("=")
        if not name or not separator or name in arguments:
            raise InputError(f"got {assignment!r}; give NAME=VALUE, with each NAME once")
        try:
            arguments[name] = json.loads(text.lower() if text in ("True", "False") else text)
        except (json.JSONDecodeError, RecursionError):
            arguments[name] = text
    return arguments


def format_env_args(arguments: dict[str, Any]) -> list[str]:
    """The inverse of `parse_env_args`."""
    return [f"{name}={json.dumps(value)}" for name, value in arguments.items()]


ENV_ARGS_FLAG = PrimitiveConstructorSpec[Any](
    nargs="*",
    metavar="NAME=VALUE [NAME=VALUE ...]",
    instance_from_str=parse_env_args,
    is_instance=lambda value: value is None or isinstance(value, dict),
    str_from_instance=lambda value: format_env_args(value or {}),
)


@dataclass(kw_only=True)
class SearchSettings(ProblemSettings):
    """How instances are read, and the user's own functions of the search."""

    operators: list[str] | None = None
    """Your own operators, each as package.module:name."""
    reward: str | None = None
    """Your own reward, a function of the search, as package.module:name."""
    extra_features: list[str] | None = None
    """Functions of the search that extend the observation, each as package.module:name."""

    def get_search_kwargs(self) -> dict[str, Any]:
        """The keyword arguments that `solve` and `gymnasium.make` share."""
        return _rename_extra_features(self._get_specified_values(SearchSettings))


def _rename_extra_features(arguments: dict[str, Any]) -> dict[str, Any]:
    """Environments call this argument `features`, which is another setting of `gsf train`."""
    return {name.replace("extra_features", "features"): value for name, value in arguments.items()}


@dataclass(kw_only=True)
class EnvSettings(SearchSettings):
    """The environment and its arguments. None keeps the environment's default.

    All fields, including a subclass's, are validated against their annotations on construction.
    """

    env: str | None = None
    """An id, module:Id-v0, or module:name of a class or factory function (default: the policy's or
    learner's, else GSFOperatorEnv-v0)."""
    instance: list[str] | None = None
    """Files, benchmark names, sets or generator names (default: generated instances)."""
    budget: PositiveFloat | None = None
    """An episode's length in nominal seconds of counted work (default 1)."""
    seconds: PositiveFloat | None = None
    """An episode's length in wall-clock seconds, instead of a budget."""
    steps: PositiveInt | None = None
    """Steps per episode (all but HyperHeuristicEnv)."""
    population: PositiveInt | None = None
    """The population size (GSF environments)."""
    insertion: str | None = None
    """The reinsertion rule; Yi et al. use "waiting" (GSF environments)."""
    duplicates: bool | None = None
    """Do not rank individuals of duplicate cost last, as in Yi et al. (GSF environments)."""
    route_ruins: UnitFloat | None = None
    """The probability of route elimination in ruin_recreate; 0 in Yi et al. (GSF environments)."""
    intensity: UnitFloat | None = None
    """Intensity of mutation (HyperHeuristicEnv)."""
    depth: UnitFloat | None = None
    """Depth of search (HyperHeuristicEnv)."""
    previous_action: bool | None = None
    """Append the one-hot previous action to the observation (HyperHeuristicEnv)."""
    max_steps: PositiveInt | None = None
    """Truncate an episode after this many steps (HyperHeuristicEnv)."""
    env_args: Annotated[dict[str, Any] | None, ENV_ARGS_FLAG] = None
    """Arguments of the environment that have no flag, such as selection=h2 tournament=3."""

    def __post_init__(self) -> None:
        try:  # before validation, which would convert other objects to strings
            tomli_w.dumps({"env_args": self.env_args or {}})
        except TypeError as error:
            raise InputError(
                f"env_args must hold numbers, strings, booleans or lists: {error}."
            ) from None
        vars(self).update(validate_settings(type(self), vars(self)))
        restore_implied_settings(self)
        if self.budget is not None and self.seconds is not None:
            raise InputError("Both budget and seconds set an episode's length; give only one.")
        self.env_args = self.env_args or None
        self.column = tuple(dict.fromkeys(self.column))  # flags are appended to a file's values
        self.depot = tuple(dict.fromkeys(self.depot))
        names = {field.name for field in fields(EnvSettings)}
        if self.distances is None and isinstance((self.env_args or {}).get("distances"), bool):
            names.remove("distances")  # HyperHeuristicEnv's argument, not the matrix of a table
        if duplicates := names & set(self.env_args or {}):
            raise InputError(f"{min(duplicates)} has its own setting; remove it from env_args.")

    def get_env_kwargs(self) -> dict[str, Any]:
        """The keyword arguments of `gymnasium.make`."""
        arguments = _rename_extra_features(self._get_specified_values(EnvSettings))
        arguments.pop("env", None)
        arguments.update(arguments.pop("env_args", {}))
        return arguments
