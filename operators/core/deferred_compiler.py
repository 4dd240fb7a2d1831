"""Numba pipelines that compile faster.

Numba optimizes each function together with all that it calls, and generates its machine code, even
if it is only ever linked into a caller. Leaving both to the entry kernel shortens compilation.
"""

import gc
from types import SimpleNamespace
from typing import Any

from numba.core import codegen, compiler


class _DeferredLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Holds LLVM IR for linking, and no machine code."""

    @property
    def codegen(self) -> Any:
        # Kernels use no Python objects, so nothing reads their environments.
        return SimpleNamespace(set_env=lambda name, environment: None)

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class EntryCompiler(compiler.Compiler):  # type: ignore[misc]
    """Suspends the garbage collector, which would scan the compiler's many objects in vain."""

    def compile_extra(self, function: Any) -> Any:
        was_enabled = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_enabled:
                gc.enable()


class DeferredCompiler(compiler.Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _DeferredLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)
