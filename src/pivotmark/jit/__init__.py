"""How every kernel is compiled: on first use, cached on disk, free of the GIL.

Loading Numba takes longer than checking a page without it, and compiling takes many seconds. So a
short command can ask to `start_interpreted`.
"""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any, TypeVar, cast

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# So many tokens take as long in plain Python as loading Numba and its cached kernels does.
_MOST_INTERPRETED = 5000

_tokens_left = 0  # that may still be interpreted
_unregistered: list[tuple[Callable[..., Any], Callable[..., Any]]] = []


def start_interpreted() -> None:
    """Run `interpretable` kernels as plain Python while the work is small.

    It affects the kernels that are imported from now on.
    """
    global _tokens_left
    _tokens_left = _MOST_INTERPRETED


def expect_work(tokens: int) -> None:
    """Say about how many tokens will be scored next. Past a few pages in all, kernels compile."""
    global _tokens_left
    _tokens_left = max(_tokens_left - tokens, 0)


def kernel(function: Function) -> Function:
    """Compile `function`."""
    return _kernel(function, reorder=False)


def reducing_kernel(function: Function) -> Function:
    """Compile `function` with leave to reorder float arithmetic. It must never see NaN."""
    return _kernel(function, reorder=True)


def interpretable(function: Function) -> Function:
    """Declare that a kernel gives the same results as plain Python, where NumPy's types rule.

    Narrow integers are then not widened, and Python's never wrap. A test compares the two.
    """
    if isinstance(function, _Deferred):
        function.interpretable = True
    return function


def portable(function: Function, in_kernels: Callable[..., Any] | None = None) -> Function:
    """Leave `function` as plain Python, for arrays and tensors, and let kernels inline it."""
    _unregistered.append((function, in_kernels or function))
    if not _tokens_left:
        _compiler()
    return function


def kernel_for(owner: Callable[..., Any]) -> Callable[[Function], Function]:
    """Compile a closure over the portable function `owner`.

    Numba names cached code after the function, so each closure needs a name of its own.
    """

    def decorate(function: Function) -> Function:
        family = owner.__module__.replace(".", "_")
        function.__qualname__ = f"{function.__name__}_{family}_{owner.__name__}"
        return kernel(function)

    return decorate


class _Deferred:
    """A kernel that loads Numba only when it must."""

    interpretable = False

    def __init__(self, function: Callable[..., Any], reorder: bool) -> None:
        self._function, self._reorder = function, reorder
        update_wrapper(self, function)

    def __call__(self, *args: Any) -> Any:
        if not (_tokens_left and self.interpretable):
            return self._compiled(*args)
        with np.errstate(all="ignore"):  # integers wrap, as in a kernel
            return self._function(*args)

    @cached_property
    def _compiled(self) -> Any:
        return _compiler().compiled(self._function, reorder=self._reorder)

    @property
    def _numba_type_(self) -> Any:
        """How Numba sees it when another kernel calls it."""
        return self._compiled._numba_type_


def _kernel(function: Function, *, reorder: bool) -> Function:
    if _tokens_left:
        return cast(Function, _Deferred(function, reorder))
    return cast(Function, _compiler().compiled(function, reorder=reorder))


def _compiler() -> Any:
    from pivotmark.jit import compiler

    while _unregistered:
        compiler.inline(*_unregistered.pop())
    return compiler
