"""Builds and launches kernels through libcp, in a child process, since a wrong kernel can crash or hang."""

import multiprocessing
import os
import signal
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import numpy
from kernel import Launch

BUILD_SECONDS = 600


class Failure(NamedTuple):
    kind: str  # "wrong", "crash", "hang", "launch error" or "build error".
    detail: str


def _launch(program: Any, launch: Launch) -> dict[str, Any]:
    """Calls the C API, because Program.kernel looks for what kernels write, which takes a second build."""
    from libcp import c

    given = launch.arguments
    buffers = {name: program.upload(v) for name, v in given.items() if isinstance(v, numpy.ndarray)}
    values = given | {name: numpy.uintp(buffer.address) for name, buffer in buffers.items()}
    cells = [numpy.array(value) for value in values.values()]
    grid, block = (c.cp_dim3_t(x=x, y=y, z=z) for x, y, z in (launch.grid, launch.block))
    desc = c.cp_launch_desc_t(
        grid=grid, block=block, shared_bytes=launch.shared_bytes, arguments=[v.ctypes.data for v in cells]
    )
    kernel = c.cpProgramGetKernel(program.handle, launch.name)
    queue = c.cpQueueCreate(program.context, c.cp_queue_desc_t(device=program.devices[0].handle))
    c.cpEnqueueLaunch(queue, kernel, desc)
    c.cpQueueWait(queue)
    c.cpQueueRelease(queue)  # After an error the process is ended instead.
    c.cpKernelRelease(kernel)
    return {name: buffer.download() for name, buffer in buffers.items()}


def _serve(adapter: str, options: list[str], pipe: Connection) -> None:
    """Answers a source by building it, and a Launch with its arrays."""
    os.environ["CP_ADAPTER"] = adapter
    import libcp  # Only in the child, because a driver's state does not survive a fork.

    while request := pipe.recv():
        try:
            if isinstance(request, str):
                program = libcp.build(request, options=options, name="generated.cu")
                pipe.send(None)
            else:
                pipe.send(_launch(program, request))
        except libcp.Error as error:
            pipe.send(Failure("build error" if isinstance(request, str) else "launch error", str(error)))


class Target:
    """An adapter, such as "cuda", or the host at one level, such as "host:x86-64-v2"."""

    def __init__(self, name: str, seconds: float) -> None:
        """A launch that takes more than `seconds` counts as a hang."""
        self.name, self.seconds = name, seconds
        self.child: Any = None
        self.built: str | None = None

    def start(self) -> None:
        adapter, _, level = self.name.partition(":")
        self.pipe, other_end = multiprocessing.Pipe()
        arguments = (adapter, [f"-march={level}"] if level else [], other_end)
        self.child = multiprocessing.get_context("fork").Process(target=_serve, args=arguments, daemon=True)
        self.child.start()
        other_end.close()

    def stop(self) -> None:
        if self.child:
            self.child.kill()
            self.child.join()
            self.pipe.close()
        self.child = self.built = None

    def ask(self, request: str | Launch, seconds: float) -> Any:
        if not self.child:
            self.start()
        try:
            self.pipe.send(request)
            answer = (
                self.pipe.recv() if self.pipe.poll(seconds) else Failure("hang", f"no end after {seconds} s")
            )
        except (EOFError, ConnectionError):
            self.child.join()
            status = self.child.exitcode
            answer = Failure("crash", signal.Signals(-status).name if status < 0 else f"exit status {status}")
        if isinstance(answer, Failure):
            self.stop()
        return answer

    def build(self, source: str) -> Failure | None:
        failure = self.ask(source, BUILD_SECONDS) if source != self.built else None
        self.built = None if failure else source
        return failure

    def check(self, source: str, launch: Launch, expected: dict[str, Any]) -> Failure | None:
        """Runs one kernel of the source. Arrays that are not in `expected` must stay as they were."""
        answer = self.build(source) or self.ask(launch, self.seconds)
        if isinstance(answer, Failure):
            return answer
        lines = []
        for name, got in answer.items():
            right = expected.get(name, launch.arguments[name])
            if wrong := numpy.flatnonzero(differing(got, right)).tolist():
                examples = ", ".join(f"[{i}] is {got[i]}, not {right[i]}" for i in wrong[:3])
                lines.append(f"{len(wrong)} of {name}: {examples}")
        if not lines:
            return None
        self.stop()  # The kernel may have written to other memory too.
        return Failure("wrong", "; ".join(lines))


def differing(a: Any, b: Any) -> Any:
    """Which elements differ. Any NaN equals any other, 0.0 differs from -0.0, and padding does not count."""
    if a.dtype.names:
        return numpy.any([differing(a[name], b[name]) for name in a.dtype.names], axis=0)
    differs = a != b
    if a.dtype.kind == "f":
        differs = (differs | (numpy.signbit(a) != numpy.signbit(b))) & ~(numpy.isnan(a) & numpy.isnan(b))
    return differs.reshape(len(a), -1).any(axis=1)
