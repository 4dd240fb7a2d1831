"""Gymnasium environments in which an agent selects vehicle routing search operators."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gsf_gym.common.errors import InputError as InputError
from gsf_gym.envs.registry import register_environments

if TYPE_CHECKING:
    from gsf_gym.envs.episode import run_episode as run_episode
    from gsf_gym.envs.vector import make_vec as make_vec
    from gsf_gym.policies.export import export_policy as export_policy
    from gsf_gym.policies.load import load_policy as load_policy
    from gsf_gym.problem.checker import check as check
    from gsf_gym.problem.generators.factory import generate as generate
    from gsf_gym.problem.instance import Instance as Instance
    from gsf_gym.problem.schedule import compute_schedule as compute_schedule
    from gsf_gym.problem.solution import Solution as Solution
    from gsf_gym.problem.sources import read_instance as read_instance
    from gsf_gym.problem.vehicle_type import VehicleType as VehicleType
    from gsf_gym.solver import FleetWarning as FleetWarning
    from gsf_gym.solver import solve as solve

# Public name -> module. Imported lazily, so that `import gsf_gym` needs neither Numba nor torch.
_LAZY_EXPORTS = {
    "FleetWarning": "solver",
    "Instance": "problem.instance",
    "Solution": "problem.solution",
    "VehicleType": "problem.vehicle_type",
    "check": "problem.checker",
    "export_policy": "policies.export",
    "compute_schedule": "problem.schedule",
    "generate": "problem.generators.factory",
    "load_policy": "policies.load",
    "make_vec": "envs.vector",
    "read_instance": "problem.sources",
    "run_episode": "envs.episode",
    "solve": "solver",
}

__all__ = ["InputError"]
__all__ += list(_LAZY_EXPORTS)


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("gsf-gym")
    if name not in _LAZY_EXPORTS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_LAZY_EXPORTS[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


register_environments()
