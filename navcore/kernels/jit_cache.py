"""Compiled kernels on disk, keyed on their source and on all that it imports from navsim.

Numba's own cache misses a change to a callee or a constant in another file, and raises at import
in a read-only install.
"""

import hashlib
import pickle
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm
import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult, compile_result
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from navcore.errors import NavsimError
from navcore.io.cache_upkeep import one_builder
from navcore.io.output.files import atomic_write, cache_folder
from navcore.jobs import notify_compiling
from navcore.kernels.pipeline import HelperLibrary, LoadedLibrary

_LONGEST_WAIT_S = 60
_KEPT_S = 14 * 86_400
_ROOT = Path(__file__).parents[2]
_UNSEEN_BY_KERNELS = re.compile(r"navcore\.(errors|limits|knobs|io|jobs|imports|cache|reuse)\b")
"""They hold no compiled code and no constant of one, so changing them compiles nothing again."""
_PACKAGES = "navcore|terrain|plant|roadnet|planners|navsim|sumo_import|openscenario|service"
_IMPORT = re.compile(rf"\n( *)(?:from|import) ((?:{_PACKAGES})\b[\w.]*)(?: import (\([^)]*\)|.*))?")


class KernelCache(NullCache):
    """One file per function and signature, so that concurrent processes cannot mix them up."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        # Hashed now: by the first call the file may no longer be what was imported.
        self._sources = source_digest(function.__code__.co_filename)

    def has(self, sig: Any, codegen: Any) -> bool:
        return self._path(sig, codegen).exists()

    def claim(self, sig: Any, codegen: Any) -> AbstractContextManager[None]:
        """Wait for a process that is compiling the same kernel, rather than do its work again."""
        path = self._path(sig, codegen)
        if not self._sources or path.exists():
            return nullcontext()
        notify_compiling(f"{self._function.__module__}:{self._function.__qualname__}")
        return one_builder(path, _LONGEST_WAIT_S)

    def load_overload(self, sig: Any, target_context: Any) -> CompileResult | None:
        if self._sources is None:
            return None
        try:
            stored = pickle.loads(self._path(sig, target_context.codegen()).read_bytes())
        except Exception:  # absent or damaged: compiling again mends either
            return None
        return self._restored(stored, target_context)

    def save_overload(self, sig: Any, cres: CompileResult) -> None:
        if self._sources is None or cres.library.has_dynamic_globals:
            return
        path = self._path(sig, cres.codegen)
        # A cache that cannot be written only costs time.
        with suppress(OSError, NavsimError), atomic_write(path, durable=False) as scratch:
            scratch.write_bytes(dumps(self._stored(cres)))
            self._drop_outdated(path.parent)

    def _drop_outdated(self, folder: Path) -> None:
        """What other sources compiled long ago. Newer files may be another installation's."""
        for file in folder.glob(f"{self._function.__name__}-*"):
            with suppress(OSError):  # another process is dropping it too
                is_old = file.stat().st_mtime < time.time() - _KEPT_S
                if is_old and not file.name.startswith(self._stem):
                    file.unlink()

    @property
    def _stem(self) -> str:
        return f"{self._function.__name__}-{self._sources!s:.8}-"

    def _stored(self, cres: CompileResult) -> Any:
        (name, _, code), *_, environments = cres._reduce()
        return name, code, cres.fndesc, cres.signature, cres.environment, environments

    def _restored(self, stored: Any, target_context: Any) -> CompileResult:
        name, (machine_code, bitcode), description, signature, environment, environments = stored
        if b"NRT_" in machine_code:  # Numba's runtime is compiled in each process that needs it
            rtsys.initialize(target_context)
        library = LoadedLibrary(target_context.codegen(), name, machine_code, bitcode)
        for each in environments:
            library.codegen.set_env(each.env_name, each)
        return compile_result(
            target_context=target_context,
            entry_point=target_context.get_executable(library, description, environment),
            library=library,
            fndesc=description,
            signature=signature,
            environment=environment,
            objectmode=False,
        )

    def _path(self, sig: Any, codegen: Any) -> Path:
        function = self._function
        key = (
            self._sources,
            function.__code__.co_firstlineno,
            [str(argument) for argument in sig],
            codegen.magic_tuple(),
            numba.__version__,
            numba.config.BOUNDSCHECK,
            sys.version,
        )
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:24]
        return cache_folder("kernels") / function.__module__ / f"{self._stem}{digest}.bin"


class HelperCache(KernelCache):
    """A helper is kept as LLVM bitcode, for the next kernel that calls it."""

    def _stored(self, cres: CompileResult) -> Any:
        cres.fndesc.typemap = cres.fndesc.calltypes = None
        return cres.library.serialize_using_bitcode(), cres.fndesc, cres.signature

    def _restored(self, stored: Any, target_context: Any) -> CompileResult:
        (name, _, bitcode), description, signature = stored
        library = HelperLibrary(target_context.codegen(), name)
        library._final_module = llvm.parse_bitcode(bitcode)
        library._finalize_final_module()
        return compile_result(
            target_context=target_context,
            entry_point=library,
            library=library,
            fndesc=description,
            signature=signature,
        )


@cache
def source_digest(source: str) -> str | None:
    """A hash of a module's file and of every navsim module that it imports, directly or not."""
    if not Path(source).is_file():
        return None
    digests: dict[str, str] = {}
    waiting = [source]
    while waiting:
        path = waiting.pop()
        if path not in digests:
            digests[path], imported = _scan(path)
            waiting.extend(imported)
    return hashlib.sha256("".join(sorted(digests.values())).encode()).hexdigest()


@cache
def _scan(source: str) -> tuple[str, list[str]]:
    text = Path(source).read_text(encoding="utf-8")
    return hashlib.sha256(text.encode()).hexdigest(), list(_imported_files(source, text))


def _imported_files(source: str, text: str) -> Iterator[str]:
    for indent, module, names in _IMPORT.findall("\n" + text):
        # A kernel sees only module-level names, but a package's lazy exports are indented.
        if indent and not source.endswith("__init__.py"):
            continue
        if _UNSEEN_BY_KERNELS.match(module) or not (file := _file_of(module)):
            continue
        yield file
        if file.endswith("__init__.py"):
            yield from filter(None, (_file_of(f"{module}.{n}") for n in re.findall(r"\w+", names)))


@cache
def _file_of(module: str) -> str | None:
    stem = _ROOT.joinpath(*module.split("."))
    return next(
        (str(p) for p in (stem.with_suffix(".py"), stem / "__init__.py") if p.is_file()), None
    )
