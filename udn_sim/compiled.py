"""How this project calls numba: one set of options, one cache, one notice."""

import contextlib
import functools
import hashlib
import inspect
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from llvmlite import ir
from numba.core import caching, cgutils, event
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

CACHE_LINE = 64
_PACKAGE = Path(__file__).parent
# Everything that lets sums vectorise, but not the promise of no NaN and no infinity: scores use both.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}
_ours: set[Any] = set()


@functools.cache
def _cache_directory(source_folder: Path) -> str:
    """Numba notices edits to a function's own file only, so the folder is named after all that it may inline."""
    digest = hashlib.sha256()
    inlined = [
        _PACKAGE / name for name in ("compiled.py", "draws.py", "clock.py", "policy/index.py", "policy/theory.py")
    ]
    for source in [*inlined, *sorted(source_folder.glob("[!.]*.py"))]:
        digest.update(source.read_bytes())
    root = Path(numba.config.CACHE_DIR or platformdirs.user_cache_dir("udn-sim"))
    return str(root / digest.hexdigest()[:16])


class _Cache(caching.FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first ready its compiler and run-time, which kernels never use: a seventh of a short run."""
        with contextlib.suppress(OSError):  # Another process may be writing the file.
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):  # A full home directory should cost a compilation, not the run.
            super().save_overload(signature, compiled)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It may not allocate arrays.

    Our own machine code is kept for later runs. A user's is not, since it may inline files that we cannot know of.
    """
    dispatcher = numba.njit(function, nogil=True, error_model="numpy", fastmath=_FAST_MATH, _nrt=False)
    if function.__module__.startswith("udn_sim."):
        _ours.add(dispatcher)
        _keep_on_disk(dispatcher)
    return dispatcher


def is_kernel(value: Any) -> bool:
    return isinstance(value, numba.core.dispatcher.Dispatcher)


def _keep_on_disk(dispatcher: Any) -> None:
    users_choice = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = _cache_directory(Path(inspect.getfile(dispatcher.py_func)).parent)
    try:
        cache = _Cache(dispatcher.py_func)
        # Numba's own fallback folders are not named after the sources, so they could serve stale code.
        if cache.cache_path.startswith(numba.config.CACHE_DIR):
            dispatcher._cache = cache
    except RuntimeError:
        logging.getLogger("udn_sim").debug("No writable cache for %s", dispatcher.__name__)
    finally:
        numba.config.CACHE_DIR = users_choice


def inlined(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return numba.njit(
        function,
        error_model="numpy",
        fastmath=_FAST_MATH,
        forceinline=True,
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
        _nrt=False,
    )


@intrinsic
def _prefetch_line(context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, word = builder.inttoptr(arguments[0], cgutils.voidptr_t), cgutils.int32_t
        hint = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(ir.VoidType(), [pointer.type, word, word, word]), "llvm.prefetch.p0"
        )
        builder.call(hint, [pointer, word(0), word(3), word(1)])  # For reading, into every level, of data.

    return numba.void(numba.int64), generate


@inlined
def prefetch(array: Any, index: Any, first_byte: int, end_byte: int) -> None:
    """Ask the processor to load these bytes, counted from `array[index]`, and do not wait for them."""
    start = numba.int64(array.ctypes.data) + numba.int64(index) * array.strides[0]
    for offset in range(first_byte, end_byte, CACHE_LINE):
        _prefetch_line(start + offset)


@intrinsic
def take_number(context: Any, counter: Any) -> Any:
    """Return `counter[0]` and raise it by one, in a step that no other thread can come between."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = context.make_array(counter)(context, builder, arguments[0]).data
        return builder.atomic_rmw("add", first, ir.Constant(ir.IntType(64), 1), "monotonic")

    return numba.int64(counter), generate


def bind(compiled: Any, *example: Any) -> Callable[..., Any]:
    """The kernel's entry point for arguments typed like `example`. It skips numba's type look-up on each call."""
    return compiled.compile(tuple(numba.typeof(value) for value in example))


class _CompileNotice(event.Listener):
    given = False

    def on_start(self, compilation: Any) -> None:
        if not self.given and compilation.data["dispatcher"] in _ours:
            self.given = True
            logging.getLogger("udn_sim").warning("Compiling for this machine: under a minute, and only once.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
