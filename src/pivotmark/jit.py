"""How every Numba kernel is compiled: on first use, cached on disk, free of the GIL."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# What a max or a sum needs to vectorise; infinities keep their meaning.
_REORDER = {"reassoc", "nsz", "nnan", "contract"}


def _compile(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # no writable cache folder: compile in each process
        return cast(Function, numba.njit(**options)(function))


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
