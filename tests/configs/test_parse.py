import sys
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import pytest
from tyro.conf import Positional

from gsf_gym import InputError
from gsf_gym.common.command import run_command
from gsf_gym.configs.parse import parse_settings
from gsf_gym.configs.settings import EnvSettings, PositiveInt


@dataclass(kw_only=True)
class Settings(EnvSettings):
    kind: Positional[Literal["a", "b"]]
    episodes: PositiveInt = 5
    sizes: tuple[int, ...] = (1,)
    config: str | None = None
    out: Path | None = None
    resume: bool = False


def parse_with_config(tmp_path, text, *flags):
    (tmp_path / "my.toml").write_text(text)
    return parse_settings(Settings, [*flags, "--config", str(tmp_path / "my.toml")], "gsf train")


def test_flags_become_environment_arguments():
    flags = ["a", "--open", "--vehicle-cost", "first", "--instance", "R101", "RC201"]
    assert parse_settings(Settings, flags, "gsf train").get_env_kwargs() == {
        "open_routes": True,
        "vehicle_cost": "first",
        "instance": ["R101", "RC201"],
    }


def test_precedence_is_flags_then_command_table_then_top_level(tmp_path):
    text = 'kind="b"\ninstance="R101"\nsteps=1\npopulation=1\n[train]\nsteps=2\nsizes=[3,4]\n'
    settings = parse_with_config(tmp_path, text + "[evaluate]\nruns=3", "--population", "7")
    assert (settings.kind, settings.instance, settings.sizes) == ("b", ["R101"], (3, 4))
    assert (settings.steps, settings.population, settings.episodes) == (2, 7, 5)


@pytest.mark.parametrize(("stored", "flag"), [("seconds", "budget"), ("budget", "seconds")])
def test_episode_length_flag_overrides_any_length_in_the_file(tmp_path, stored, flag):
    assert parse_with_config(tmp_path, f"{stored} = 600", "a", f"--{flag}=2").get_env_kwargs() == {
        flag: 2
    }


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--budget 1 --seconds 1", "Both budget and seconds"),
        ("--episodes -1", "episodes can't be -1"),
        ("--episodes many", "--episodes"),
        ("--colour red", "--colour"),
    ],
)
def test_invalid_flag_error_names_the_cause(flags, message, capsys):
    # Whether tyro or run_command reports an InputError depends on tyro's version.
    command = partial(parse_settings, Settings, ["a", *flags.split()], "gsf train")
    with pytest.raises(SystemExit, match="2"):
        sys.exit(run_command("gsf train", command, owns_process=False))
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("episode = 3", "my.toml: There is no setting 'episode'. Did you mean 'episodes'"),
        ("[trian]\nepisodes = 3", "no setting 'trian'"),
        ('episodes = "3"', "episodes can't be '3'.*integer"),
        ("episodes = true", "episodes can't be True"),
        ("episodes = 0", "greater than 0"),
        ("budget = nan", "budget can't be nan"),
        ("budget = inf", "budget can't be inf"),
        ('rounding = "up"', "'nearest', 'dimacs' or 'thousandths'"),
        ('out = "a\\u0000"', "null character"),
        ("episodes = ", "not valid TOML"),
        ("train = 3", "must be a table"),
        ("[run]\nformat = 99", "format 99"),
    ],
)
def test_invalid_config_error_names_the_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        parse_with_config(tmp_path, text, "a")


def test_unknown_config_name_is_rejected():
    with pytest.raises(InputError, match="no configuration 'quik'"):
        parse_settings(Settings, ["a", "--config", "quik"], "gsf train")


def test_resume_loads_the_stored_settings(tmp_path):
    (tmp_path / "config.toml").write_text("episodes = 9")
    assert (
        parse_settings(Settings, ["a", "--resume", "--out", str(tmp_path)], "gsf train").episodes
        == 9
    )
    assert parse_settings(Settings, ["a", "--out", str(tmp_path)], "gsf train").episodes == 5
