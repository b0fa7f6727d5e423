"""How every Numba kernel is compiled: on first use, cached on disk, free of the GIL."""

import contextlib
import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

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


def _compile(function: Function, **options: Any) -> Function:
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with contextlib.suppress(RuntimeError):  # no cache folder at all: compile in each process
        compiled._cache = _Cache(function)
    return cast(Function, compiled)


def kernel(function: Function) -> Function:
    """Compile `function`."""
    return _compile(function)


def reducing_kernel(function: Function) -> Function:
    """Compile `function` with leave to reorder float arithmetic. It must never see NaN."""
    return _compile(function, fastmath=_REORDER)


def portable(function: Function) -> Function:
    """Leave `function` as plain Python, for arrays and tensors, and let kernels inline it."""
    return cast(Function, register_jitable(error_model="numpy", forceinline=True)(function))


def kernel_for(owner: Callable[..., Any]) -> Callable[[Function], Function]:
    """Compile a closure over the portable function `owner`.

    Numba names cached code after the function, so each closure needs a name of its own.
    """

    def decorate(function: Function) -> Function:
        family = owner.__module__.replace(".", "_")
        function.__qualname__ = f"{function.__name__}_{family}_{owner.__name__}"
        return kernel(function)

    return decorate
