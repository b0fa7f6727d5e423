"""All that touches Numba, which takes a third of a second to load."""

import contextlib
import os
from collections.abc import Callable
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.extending import overload

# What a max or a sum needs to vectorise; infinities keep their meaning.
_REORDER = {"reassoc", "nsz", "nnan", "contract"}


class _ReadOnly:
    """Lets one of Numba's places serve when it cannot be written, if it was filled earlier."""

    get_cache_path: Callable[[], str]

    def ensure_cache_path(self) -> None:
        os.listdir(self.get_cache_path())


class _Places(CompileResultCacheImpl):
    _locator_classes = (
        *CompileResultCacheImpl._locator_classes,
        *(type(c.__name__, (_ReadOnly, c), {}) for c in CompileResultCacheImpl._locator_classes),
    )


class _Cache(FunctionCache):
    """Numba's own lets a damaged file or a full disk stop the program; this one compiles anew."""

    _impl_class = _Places

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:
            self._forget()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:
            self._forget()  # the index is written first, and may now name an outdated file

    def _forget(self) -> None:
        with contextlib.suppress(OSError):
            os.unlink(self._cache_file._index_path)


def compiled(function: Callable[..., Any], *, reorder: bool) -> Any:
    """`function` as a kernel, which compiles on first use."""
    options = {"fastmath": _REORDER} if reorder else {}
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with contextlib.suppress(RuntimeError):  # no cache folder at all: compile in each process
        dispatcher._cache = _Cache(function)
    return dispatcher


def inline(function: Callable[..., Any], in_kernels: Callable[..., Any]) -> None:
    """Let kernels call `function`, and run `in_kernels` in its place."""
    options = {"error_model": "numpy", "forceinline": True}
    overload(function, jit_options=options, strict=False)(lambda *args: in_kernels)
