"""How kernels are compiled, and the records that hold their state."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numpy as np

from gsf_gym.common.errors import InputError
from gsf_gym.operators.core.deferred_compiler import DeferredCompiler, EntryCompiler
from gsf_gym.operators.core.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels read a record's fields as attributes, which NumPy's type stubs can't describe.
Record = Any
Records = Any

if numba.config.DISABLE_JIT:
    raise InputError(
        "NUMBA_DISABLE_JIT is not supported, because the kernels access records in ways that only "
        "Numba implements; unset it. To debug your own Numba function, call its `py_func`."
    )

# Kernels never allocate, so they need no reference counts, which would dominate the hot loops.
_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "fastmath": {"nnan", "nsz"},  # makes max and min one instruction, and changes no rounding
}
_CALLEE_OPTIONS = _OPTIONS | {"pipeline_class": DeferredCompiler}


def create_record(dtype: np.dtype[Any]) -> Record:
    """A zeroed record: named scalars that kernels update in place and that can be pickled."""
    return np.zeros(1, dtype)[0]


def restore_records(state: Any) -> Any:
    """Make unpickled state writable: NumPy drops writes to a record that no array holds."""
    if isinstance(state, np.void):
        return np.array([state], state.dtype)[0]
    if isinstance(state, list):
        return [restore_records(item) for item in state]
    return type(state)(*map(restore_records, state)) if hasattr(state, "_fields") else state


class RecordPicklingMixin:
    """A class whose attributes include kernel state, which must survive pickling."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({name: restore_records(value) for name, value in state.items()})


def jit_entry(function: Function) -> Function:
    """Compile a kernel that Python calls. It is cached on disk with all that it calls."""
    dispatcher = numba.njit(pipeline_class=EntryCompiler, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)


def make_entry(function: Function) -> Function:
    """Make a kernel callable from Python, for paths that call kernels one at a time."""
    return cast(Function, _compile_entry_once(function))


_compile_entry_once = cache(jit_entry)


def bypass_dispatch(compiled: Function) -> Function:
    """Resolve an entry's argument types on the first call only; dispatch takes microseconds."""
    compiled_function = None

    def call_compiled(*arguments: Any) -> Any:
        nonlocal compiled_function
        if compiled_function is None:
            compiled_function = cast(Any, compiled).compile(tuple(map(numba.typeof, arguments)))
        return compiled_function(*arguments)

    return cast(Function, call_compiled)


def jit_kernel(function: Function) -> Function:
    """Compile a kernel that only other kernels call."""
    return cast(Function, numba.extending.register_jitable(**_CALLEE_OPTIONS)(function))


def jit_inline(function: Function) -> Function:
    """Compile a small hot kernel into its callers."""
    return cast(
        Function, numba.extending.register_jitable(forceinline=True, **_CALLEE_OPTIONS)(function)
    )


def jit_macro(function: Function) -> Function:
    """Inline a kernel at Numba's IR level: Numba can't return a tuple that holds a record."""
    return cast(Function, numba.extending.register_jitable(inline="always", **_OPTIONS)(function))
