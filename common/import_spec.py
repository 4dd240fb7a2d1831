"""Users' own code, given as an object or as an import spec: `package.module:name`."""

import pkgutil
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, TypeGuard

from gsf_gym.common.errors import InputError

Function = Callable[..., Any]
FunctionSpec = Function | str
FunctionSpecs = FunctionSpec | Iterable[FunctionSpec] | Mapping[str, FunctionSpec]

_IMPORT_SPEC = re.compile(r"[\w.]+:[\w.]+")


def is_import_spec(value: object) -> TypeGuard[str]:
    return isinstance(value, str) and _IMPORT_SPEC.fullmatch(value) is not None


def import_object(spec: str) -> Any:
    """Return the attribute `package.module:name`, or the module `package.module`."""
    try:
        return pkgutil.resolve_name(spec)
    except (ImportError, AttributeError, SyntaxError, ValueError) as error:
        raise InputError(
            f"Can't import {spec}: {error}. Write package.module:name, for a module that is "
            "installed, on PYTHONPATH or in the directory where `gsf` runs."
        ) from error


def append_working_directory_to_path() -> None:
    """Make the working directory importable. It comes last, so it shadows no installed module."""
    if (directory := str(Path.cwd())) not in sys.path:
        sys.path.append(directory)


def load_function(spec: FunctionSpec, role: str) -> Function:
    """Return the callable that `spec` is or names. `role` identifies it in error messages."""
    function = import_object(spec) if is_import_spec(spec) else spec
    if not callable(function):
        raise InputError(
            f"the {role} {spec!r} is not a function; give a function or package.module:name"
        )
    return function


def load_named_functions(
    specs: FunctionSpecs | None, role: str, builtins: Mapping[str, Function] | None = None
) -> dict[str, Function]:
    """Return callables by name: the key in a mapping, or else the function's own name.

    A repeated name gets the suffix _2, _3 and so on. A spec may be a key of `builtins`.
    """

    def load_spec(spec: FunctionSpec) -> Function:
        builtin = (builtins or {}).get(spec) if isinstance(spec, str) else None
        return builtin or load_function(spec, role)

    if isinstance(specs, Mapping):
        return {str(name): load_spec(spec) for name, spec in specs.items()}
    if isinstance(specs, str) or not isinstance(specs, Iterable):
        specs = [] if specs is None else [specs]
    functions: dict[str, Function] = {}
    for spec in specs:
        function, stem = load_spec(spec), _get_function_name(spec)
        names = (f"{stem}_{number}" if number > 1 else stem for number in count(1))
        functions[next(name for name in names if name not in functions)] = function
    return functions


def _get_function_name(spec: FunctionSpec) -> str:
    if isinstance(spec, str):
        return re.split("[:.]", spec)[-1]
    if isinstance(spec, partial):
        return _get_function_name(spec.func)
    return str(getattr(spec, "__name__", type(spec).__name__)).strip("<>")  # as in <lambda>
