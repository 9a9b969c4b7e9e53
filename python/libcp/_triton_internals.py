"""All that libcp uses of what Triton keeps private. _triton_check.py tries it on a release that is new."""

import ast
import contextlib
import copy
import ctypes
import functools
import importlib.util
import re
import types
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import triton

from .errors import Unsupported, from_result

SCRATCH_POINTERS = 2  # Triton appends them to every kernel's parameters.

# Given a launch's number of blocks, the CUfunction to run. None stands for the kernel's own.
Functions = Callable[[int], int | None]


def release(version: str) -> tuple[int, ...]:
    """(3, 6) for "3.6.0+git1234"."""
    return tuple(map(int, re.findall(r"\d+", version)[:2]))


# A kernel is a JITFunction under any number of autotuners and heuristics, which are its "layers".


def layers(kernel: Any) -> list[Any]:
    """From the outermost to the JITFunction."""
    found = [kernel]
    while isinstance(found[-1], triton.runtime.Autotuner | triton.runtime.Heuristics):
        found.append(found[-1].fn)
    if not isinstance(found[-1], triton.runtime.JITFunction):
        raise Unsupported(
            f"libcp needs a compiled @triton.jit kernel, not a {type(found[-1]).__name__}. "
            "Its decorator goes above Triton's, and TRITON_INTERPRET must be off"
        )
    return found


def innermost(kernel: Any) -> Any:
    return layers(kernel)[-1]


@functools.cache
def _mixed(mixin: type, base: type) -> type:
    return base if issubclass(base, mixin) else type(base.__name__, (mixin, base), {})


def shallow_copy(value: Any, mixin: type = object, /, **changes: Any) -> Any:
    """Unlike copy.copy, it asks nothing of the value's class. The mixin's methods go before that class's."""
    duplicate: Any = object.__new__(_mixed(mixin, value.__class__))
    vars(duplicate).update(vars(value), **changes)
    return duplicate


def rewrapped(kernel: Any, function: Any) -> Any:
    """Copies of the kernel's layers, with the autotuners' choices, around another JITFunction."""
    for layer in reversed(layers(kernel)[:-1]):
        function = shallow_copy(layer, fn=function)
        if isinstance(layer, triton.runtime.Autotuner):
            function.cache = dict(layer.cache)
    return function


def first_configuration(kernel: Any, grid: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """The CompiledKernel of every autotuner's first configuration. Nothing runs."""
    trial = rewrapped(kernel, innermost(kernel))
    for layer in layers(trial):
        if isinstance(layer, triton.runtime.Autotuner):
            layer.configs = layer.configs[:1]
    return trial.run(*args, grid=grid, warmup=True, **kwargs)


def names_read_by(function: Any) -> set[str]:
    return {node.id for node in ast.walk(function.parse()) if isinstance(node, ast.Name)}


# torch.compile compiles a kernel anew from its source, so its rules travel there, as a last statement that
# does nothing. The caches of Triton and Inductor then tell them apart too.
MARK = "libcp policies:"


def _marked(source: str, rules: Sequence[str]) -> str:
    (definition,) = ast.parse(source).body
    first = definition.body[0]  # type: ignore[attr-defined]
    indent = source.split("\n")[first.lineno - 1][: first.col_offset]
    if not indent.isspace():  # The body begins on the line of the `def`.
        return _marked(ast.unparse(definition), rules)
    return f'{source.rstrip()}\n{indent}"{MARK} {"; ".join(rules)}"\n'


def marks_in(source: str) -> list[list[str]]:
    """The rules of each function in the source that has libcp's decorator."""
    found = re.findall(rf"^[ \t]+[\"']{MARK} (.*)[\"']$", source, re.MULTILINE) if MARK in source else []
    return [[rule for rule in rules.split("; ") if rule] for rules in found]


class _Intercepted:
    """Mixed into a JITFunction: what it compiles passes through `after_compiling`."""

    plain_function: Any
    rules: list[str]
    key_suffix: str
    after_compiling: Callable[[Any], Any]

    @property
    def cache_key(self) -> str:
        """The autotuner's disk cache and asynchronous compiles tell kernels apart by this alone."""
        return f"{super().cache_key}{self.key_suffix}"  # type: ignore[misc]

    @property
    def noinline(self) -> Any:
        """Triton asks this only of a function that another kernel calls."""
        if self.rules:
            name = self.plain_function.__name__
            raise Unsupported(
                f"{name} would lose its policies inside another kernel; call {name}.plain there"
            )
        return self.plain_function.noinline


def _pass_through_policies(construct: Callable[..., None]) -> Callable[..., None]:
    """For CompiledKernel.__init__, in which a launch, `warmup` and `triton.compile` all end."""

    @functools.wraps(construct)
    def construct_with_policies(compiled: Any, *args: Any, **kwargs: Any) -> None:
        construct(compiled, *args, **kwargs)
        function = getattr(compiled.src, "fn", None)  # A file of IR has none.
        if isinstance(function, _Intercepted):
            changed = function.after_compiling(compiled)
            compiled.__class__ = changed.__class__
            vars(compiled).update(vars(changed))

    return construct_with_policies


triton.compiler.CompiledKernel.__init__ = _pass_through_policies(triton.compiler.CompiledKernel.__init__)


def plain_function(kernel: Any) -> tuple[Any, list[str]]:
    """The kernel's JITFunction as it was before intercepted(), and the rules that it was given there."""
    function = innermost(kernel)
    return (function.plain_function, function.rules) if isinstance(function, _Intercepted) else (function, [])


def _copy_of(function: Any) -> Any:
    parts = function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    duplicate = types.FunctionType(*parts)
    duplicate.__kwdefaults__ = function.__kwdefaults__
    for name in functools.WRAPPER_ASSIGNMENTS:
        setattr(duplicate, name, getattr(function, name))
    return duplicate


def intercepted(
    kernel: Any,
    rules: list[str],
    key_suffix: str,
    after_compiling: Callable[[Any], Any],
    mixin: type = object,
) -> Any:
    """A copy of a kernel, with the rules in its source, and the mixin in its outermost layer."""
    function, is_bare = plain_function(kernel)[0], kernel is innermost(kernel)
    clone = shallow_copy(
        function,
        _mixed(mixin, _Intercepted) if is_bare else _Intercepted,
        fn=_copy_of(function.fn),  # Inductor takes kernels with one Python function for the same.
        plain_function=function,
        rules=rules,
        key_suffix=key_suffix,
        after_compiling=after_compiling,
        pre_run_hooks=list(function.pre_run_hooks),
    )
    clone.device_caches = defaultdict(clone.create_binder)
    clone._unsafe_update_src(_marked(function.src, rules))
    return clone if is_bare else shallow_copy(rewrapped(kernel, clone), mixin)


# What Triton has compiled.


def arguments_of(compiled: Any) -> tuple[dict[str, Any], dict[str, Any]]:
    """The type of each argument of a CompiledKernel, and the values of those that are constants."""
    source, names = compiled.src, compiled.src.fn.arg_names
    constants = {names[path[0]]: value for path, value in source.constants.items() if len(path) == 1}
    return {name: source.signature.get(name, "constexpr") for name in names}, constants


def parameters_of(kind: Any, descriptors: Iterator[Any]) -> list[bool]:
    """For each PTX parameter that an argument of this type becomes, whether it leads to memory.

    `descriptors` runs over the metadata's "tensordesc_meta".
    """
    if isinstance(kind, tuple):
        return [leads for item in kind for leads in parameters_of(item, descriptors)]
    if kind == "constexpr":
        return []
    if kind.startswith("tensordesc"):
        shape_and_strides = 2 * (kind.split("[")[1].split("]")[0].count(",") + 1)
        if next(descriptors, None) is not None:
            return [True] + [False] * shape_and_strides
        # Without a tensor map, Triton passes them twice, with flags in between.
        flags = 1 if release(triton.__version__) < (3, 7) else 2
        return [True] + [False] * (2 * shape_and_strides + flags)
    return [kind.startswith("*") or kind == "nvTmaDesc"]


def ptxas_for(ptx: str, arch: int) -> Any:
    """The ptxas that the compiler of this PTX used, as Triton's NvidiaTool.

    Triton writes the newest version that its ptxas reads. That need not be this process's ptxas: Inductor
    switches to PyTorch's, but only in a process that compiles, and so not with a warm cache or workers.
    """
    from triton.backends.nvidia import compiler

    torch = importlib.util.find_spec("torch")
    packages = [
        Path(compiler.__file__).parent,
        *([Path(torch.origin).parent] if torch and torch.origin else []),
    ]
    shipped = [str(path) for package in packages for path in sorted(package.glob("bin/ptxas*"))]
    written = int("".join(re.findall(r"^\.version (\d+)\.(\d)", ptx, re.MULTILINE)[0]))
    tools = [compiler.get_ptxas(arch), *filter(None, map(triton.knobs.NvidiaTool.from_path, shipped))]
    able = [tool for tool in tools if compiler.ptx_get_version(tool.version) >= written]
    if not able:
        raise Unsupported(
            f"Triton's cache has PTX {written / 10}, and no ptxas of Triton or PyTorch reads it; "
            "set TRITON_PTXAS_PATH as it was when the kernel was compiled"
        )
    return min(able, key=lambda tool: compiler.ptx_get_version(tool.version) != written)


def assemble(ptx: str, metadata: Mapping[str, Any], ptxas: Any, key: str) -> str:
    """The path of the cubin in Triton's cache. Triton's own code runs ptxas, and so chooses its options."""
    cache, file = triton.runtime.cache.get_cache_manager(key), f"{metadata['name'][:150]}.cubin"
    path = cache.get_file(file)
    if path is None:
        backend = triton.compiler.make_backend(metadata["target"])
        options = backend.parse_options({**metadata, "extern_libs": None})
        # Triton's setting for ptxas is the whole process's, so this copy gets its own.
        method = type(backend).make_cubin
        make_cubin = types.FunctionType(method.__code__, dict(method.__globals__, get_ptxas=lambda _: ptxas))
        path = cache.put(make_cubin(backend, ptx, {}, options, metadata["target"].arch), file)
    return str(path)


def current_device() -> int:
    return int(triton.runtime.driver.active.get_current_device())


def load_function(name: str, cubin: bytes, shared_bytes: int) -> int:
    """A CUfunction on the current device, loaded as Triton loads its own."""
    return int(triton.runtime.driver.active.utils.load_binary(name, cubin, shared_bytes, current_device())[1])


def unload_function(function: int) -> None:
    """Undoes load_function, for which Triton 3.6 has no call. No launch or graph may still use it."""
    driver, module = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
    found = driver.cuFuncGetModule(ctypes.byref(module), ctypes.c_void_p(function))
    if result := found or driver.cuModuleUnload(module):
        raise from_result("CP_RESULT_ERROR_DRIVER", f"unloading a kernel failed with CUDA error {result}")


def redirected(launcher: Callable[..., Any], functions: Functions) -> Callable[..., Any]:
    """A CompiledKernel's `run` that asks `functions` what to launch."""

    def run(x: int, y: int, z: int, stream: int, own: int, *rest: Any) -> Any:
        return launcher(x, y, z, stream, functions(x * y * z) or own, *rest)

    return run


class _Redirected:
    functions: Functions

    @property
    def run(self) -> Callable[..., Any]:
        return redirected(super().run, self.functions)  # type: ignore[misc]


def redirect(compiled: Any, functions: Functions) -> None:
    """From now on, each launch of the CompiledKernel asks `functions` first what to run."""
    earlier = compiled.functions if isinstance(compiled, _Redirected) else lambda _blocks: None
    compiled.functions = lambda blocks: functions(blocks) or earlier(blocks)
    compiled.__class__ = _mixed(_Redirected, compiled.__class__)


def with_binary(compiled: Any, ptx: str, key: str, cubin: bytes) -> Any:
    """A copy of a CompiledKernel that has other code."""
    changed = copy.copy(compiled)
    changed.module = changed.function = changed._run = None
    changed.hash, changed.kernel = key, cubin
    changed.asm = type(compiled.asm)(compiled.asm, ptx=ptx, cubin=cubin)
    changed.asm.pop("sass", None)
    return changed


@contextlib.contextmanager
def compiling_for(arch: int) -> Iterator[None]:
    """Within this, Triton compiles for the named NVIDIA GPU, and needs none."""
    setting, before = triton.runtime.driver, triton.runtime.driver._active
    setting.set_active(
        types.SimpleNamespace(
            get_current_target=lambda: triton.backends.compiler.GPUTarget("cuda", arch, 32),
            get_current_device=lambda: 0,
            get_current_stream=lambda _device: 0,
        )
    )
    try:
        yield
    finally:
        setting.set_active(before)
