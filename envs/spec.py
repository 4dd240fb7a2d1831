"""An `EnvSpec` whose JSON form can hold an `Instance`."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np
from gymnasium.envs.registration import EnvSpec

from gsf_gym.common.errors import InputError
from gsf_gym.problem.instance import Instance
from gsf_gym.problem.vehicle_type import VehicleType


class InstanceEnvSpec(EnvSpec):
    """Encodes its arguments only in `to_json`, because an instance's matrices can be large."""

    @classmethod
    def from_spec(cls, spec: EnvSpec) -> "InstanceEnvSpec":
        return cls(**{item.name: getattr(spec, item.name) for item in fields(spec) if item.init})

    def to_json(self) -> str:
        arguments = json.loads(json.dumps(self.kwargs, default=_encode_argument))
        return EnvSpec.to_json(replace(self, kwargs=arguments))


def decode_instances(value: Any) -> Any:
    """Return an `instance` argument in which each encoded `Instance` is restored."""
    if isinstance(value, list | tuple):
        return [decode_instances(item) for item in value]
    if not isinstance(value, Mapping):
        return value
    types = value.get("vehicle_types") and [VehicleType(**item) for item in value["vehicle_types"]]
    return Instance(**{**value, "vehicle_types": types})


def _encode_argument(value: Any) -> Any:
    if isinstance(value, Instance):
        return value.get_arguments() | {"metadata": None}
    if isinstance(value, VehicleType):
        return asdict(value)
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    raise InputError(f"JSON can't hold the argument {value!r}; give it as package.module:name")
