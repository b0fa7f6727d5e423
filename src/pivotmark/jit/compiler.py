"""All that touches Numba, which takes a third of a second to load."""

import contextlib
import gc
import os
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.extending import overload

from pivotmark.jit.allowance import Allowance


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

    def serves(self, context: Any) -> bool:
        """Whether it holds the kernel for this processor, with any types of argument."""
        processor = context.codegen().magic_tuple()
        try:
            return any(key[1] == processor for key in self._cache_file._load_index())
        except Exception:
            return False

    def _forget(self) -> None:
        with contextlib.suppress(OSError):
            os.unlink(self._cache_file._index_path)


def _in_the_cache(name: str) -> Path | None:
    try:
        return Path(_Cache(_in_the_cache).cache_path, name)
    except RuntimeError:  # no cache folder at all
        return None


_allowance = Allowance(_in_the_cache("large-work"))


def compiled(function: Callable[..., Any], **options: Any) -> Any:
    """`function` as a kernel, which compiles on first use."""
    make = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    dispatcher = make(function)
    with contextlib.suppress(RuntimeError):  # no cache folder at all: compile in each process
        dispatcher._cache = _Cache(function)
    compile_for = dispatcher._compile_for_args

    @cache
    def is_cached() -> bool:
        return isinstance(own := dispatcher._cache, _Cache) and own.serves(dispatcher.targetctx)

    def code_for(*args: Any) -> Any:
        """Numba runs what this returns. It asks only if it has no code: warm calls pay nothing."""
        if plain := _allowance.stand_in(function, args, is_cached):
            return plain
        with _without_collecting():
            return compile_for(*args)

    dispatcher._compile_for_args = code_for
    return dispatcher


@contextlib.contextmanager
def _without_collecting() -> Iterator[None]:
    """Looking for garbage would be an eighth of the time that compiling takes."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def inline(function: Callable[..., Any], in_kernels: Callable[..., Any]) -> None:
    """Let kernels call `function`, and run `in_kernels` in its place."""
    options = {"error_model": "numpy", "forceinline": True}
    overload(function, jit_options=options, strict=False)(lambda *args: in_kernels)
