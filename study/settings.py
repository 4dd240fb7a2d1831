"""The settings of `gsf evaluate`, `gsf report` and `gsf reproduce`."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from annotated_types import Ge, Le, MinLen
from tyro.conf import Positional

from gsf_gym.common.errors import InputError
from gsf_gym.configs.settings import EnvSettings, PositiveFloat, PositiveInt, Seed
from gsf_gym.configs.validate import validate_settings

SCALES_FILE = Path(__file__).with_name("scales.toml")
# The fields of StudySettings that apply only to some studies.
TRAINING_FIELDS = ("episodes", "train_budget", "train_instance", "choices", "epochs")


@dataclass(kw_only=True)
class BatchSettings:
    """Execution and output settings shared by evaluations and studies."""

    out: Path
    """The output directory. It must be empty or absent, unless --resume is given."""
    seed: Seed = 1
    """The first seed."""
    sample: bool | None = None
    """Whether trained policies sample actions or take the most likely. Default: as in each file."""
    jobs: PositiveInt | None = None
    """The number of parallel local jobs. Default and limit: the number of cores."""
    ray: str | None = None
    """The address of a Ray cluster to use instead of the local cores."""
    resume: bool = False
    """Resume from --out, skipping the finished runs."""


@dataclass(kw_only=True)
class EvaluateSettings(EnvSettings, BatchSettings):
    """Run each policy on the same instances and seeds, and write a report."""

    policies: Positional[Annotated[list[str], MinLen(1)]]
    """Run directories, policy files, built-in names or module:name. The first is the baseline."""
    runs: PositiveInt = 10
    """The number of seeds per policy and instance."""
    reference: Path | None = None
    """A table of your best known costs, with the columns instance and cost."""
    config: str | None = None
    """A named configuration or a TOML file; flags override its values."""


@dataclass(kw_only=True)
class ReportSettings:
    """Rebuild an evaluation's report from its stored runs."""

    directory: Positional[Path]
    """The --out directory of a finished or interrupted `gsf evaluate`."""


@dataclass(kw_only=True)
class StudySettings(BatchSettings):
    """Run a paper's experiments, and compare the results with its tables and claims."""

    study: Positional[Literal["gsf", "apprentice", "taguchi"]]
    """The study to run."""
    scale: Literal["quick", "default", "paper"] = "default"
    """The size of the study. It provides the defaults of the settings below."""
    instance: list[str] | None = None
    """The evaluation instances."""
    runs: PositiveInt | None = None
    """The number of seeds per policy and instance."""
    budget: PositiveFloat | None = None
    """The length of each evaluation run, in nominal seconds."""
    seconds: PositiveFloat | None = None
    """The length of every run and episode in wall-clock seconds, instead of the budgets."""
    train_budget: PositiveFloat | None = None
    """The length of a training episode, in nominal seconds (gsf)."""
    episodes: PositiveInt | None = None
    """The number of episodes per training run (gsf)."""
    train_instance: list[str] | None = None
    """The instances on which the expert is recorded (apprentice, taguchi)."""
    choices: Annotated[int, Ge(10), Le(10**7)] | None = None
    """The number of expert choices to record (apprentice, taguchi)."""
    epochs: PositiveInt | None = None
    """The number of training epochs per network (apprentice, taguchi)."""

    def __post_init__(self) -> None:
        vars(self).update(validate_settings(type(self), vars(self)))
        if self.seconds and (self.budget or self.train_budget):
            raise InputError(
                "seconds can't be combined with budget or train_budget. Remove one of them."
            )
        scales = tomllib.loads(SCALES_FILE.read_text(encoding="utf-8"))[self.study]
        defaults = scales["all"] | scales[self.scale]
        supported_fields = scales["all"].keys() | scales["default"].keys()
        for name in TRAINING_FIELDS:
            if getattr(self, name) and name not in supported_fields:
                raise InputError(f"The {self.study} study does not use {name}. Remove it.")
        # An explicit run length selects the unit: wall-clock seconds or nominal seconds.
        budgets = supported_fields & {"budget", "train_budget"}
        if self.seconds:
            defaults = {name: value for name, value in defaults.items() if name not in budgets}
        elif (self.budget or self.train_budget) and "seconds" in defaults:
            defaults |= dict.fromkeys(budgets, defaults.pop("seconds"))
        for name, value in defaults.items():
            if getattr(self, name) is None:
                setattr(self, name, value)
