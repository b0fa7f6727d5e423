"""How every kernel is compiled: on first use, cached on disk, free of the GIL.

Compiling takes many seconds, so an `interpretable` kernel that is not yet cached first runs as
plain Python (see `allowance`). Even loading Numba takes longer than checking a page without it, so
a short command can ask to `start_interpreted`.
"""

from collections.abc import Callable
from functools import cached_property, update_wrapper
from typing import Any, TypeVar, cast

import numpy as np

from pivotmark.jit.allowance import as_plain_python

Function = TypeVar("Function", bound=Callable[..., Any])

# So many tokens take as long in plain Python as loading Numba and its cached kernels does.
_MOST_INTERPRETED = 5000
_CHARACTERS_PER_TOKEN = 4
# What a max or a sum needs to vectorise; infinities keep their meaning.
_REORDER = {"reassoc", "nsz", "nnan", "contract"}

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
    return _kernel(function)


def reducing_kernel(function: Function) -> Function:
    """Compile `function` with leave to reorder float arithmetic. It must never see NaN."""
    return _kernel(function, fastmath=_REORDER)


def borrowing_kernel(function: Function) -> Function:
    """Compile `function` without counting references to arrays, which inlined calls otherwise do.

    It can neither make an array nor return one.
    """
    return _kernel(function, _nrt=False)


def interpretable(function: Function) -> Function:
    """Declare that a kernel gives the same results as plain Python, where NumPy's types rule.

    Narrow integers are then not widened, and Python's never wrap. A test compares the two.
    Its longest array counts as the size of a call.
    """
    return _interpretable(function, _longest)


def interpretable_on(
    argument: str, tokens: Callable[[Any], int] = len
) -> Callable[[Function], Function]:
    """As `interpretable`, where the size of a call is `tokens` of this one argument."""

    def decorate(function: Function) -> Function:
        index = cast(Any, function).__wrapped__.__code__.co_varnames.index(argument)
        return _interpretable(function, lambda args: tokens(args[index]))

    return decorate


def as_text(characters: Any) -> int:
    """About how many tokens so many bytes or code points make."""
    return len(characters) // _CHARACTERS_PER_TOKEN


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

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self._function, self._options = function, options
        update_wrapper(self, function)

    def __call__(self, *args: Any) -> Any:
        if _tokens_left and hasattr(self._function, "tokens_in"):
            return as_plain_python(self._function, *args)
        return self._compiled(*args)

    @cached_property
    def _compiled(self) -> Any:
        return _compiler().compiled(self._function, **self._options)

    @property
    def _numba_type_(self) -> Any:
        """How Numba sees it when another kernel calls it."""
        return self._compiled._numba_type_


def _interpretable(kernel: Function, tokens_in: Callable[[tuple[Any, ...]], int]) -> Function:
    cast(Any, kernel).__wrapped__.tokens_in = tokens_in
    return kernel


def _longest(value: Any) -> int:
    if isinstance(value, tuple):
        return max(map(_longest, value), default=0)
    return max(value.shape, default=0) if isinstance(value, np.ndarray) else 0


def _kernel(function: Function, **options: Any) -> Function:
    if _tokens_left:
        return cast(Function, _Deferred(function, options))
    return cast(Function, _compiler().compiled(function, **options))


def _compiler() -> Any:
    from pivotmark.jit import compiler

    while _unregistered:
        compiler.inline(*_unregistered.pop())
    return compiler
