"""A signal ends cpctl with its own status, and leaves no file and no compiler."""

import os
import signal
import subprocess
import time
import unittest
from collections.abc import Callable
from pathlib import Path

from programs import BIN, ProgramTest

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
LAUNCH = "axpy.cu --block 4 --arg i32[4] --arg i32[4]"
# It starts a child of its own, as clang does, says through the gate which processes they are, and never ends.
STUCK_COMPILER = "#!/bin/sh\nsleep 600 &\necho $$ $! > gate\nwait\n"


class Signals(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        for name in ("tmp", "cache"):
            (self.folder / name).mkdir(0o700)
        os.mkfifo(self.folder / "gate")
        (self.folder / "compiler").write_text(STUCK_COMPILER)
        (self.folder / "compiler").chmod(0o700)
        (self.folder / "out").write_text("before")

    def start(
        self, line: str, ignored: int = 0, script: str = "", **variables: str
    ) -> subprocess.Popen[bytes]:
        def set_signals() -> None:
            for number in SIGNALS:
                signal.signal(number, signal.SIG_IGN if number == ignored else signal.SIG_DFL)

        folders = {"TMPDIR": str(self.folder / "tmp"), "CP_CACHE_DIR": str(self.folder / "cache")}
        process = subprocess.Popen(
            ["/bin/sh", "-c", f'{script}\nexec "$@"', "sh", BIN / "cpctl", *line.split()],
            cwd=self.folder,
            env=os.environ | folders | {"CP_ADAPTER": "host"} | variables,
            stdout=subprocess.DEVNULL,
            preexec_fn=set_signals,
        )
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def start_stuck(self, line: str, **how) -> tuple[subprocess.Popen[bytes], list[int]]:
        process = self.start(line, CP_CLANG=str(self.folder / "compiler"), **how)
        return process, [self.watch(int(word)) for word in (self.folder / "gate").read_text().split()]

    def watch(self, pid: int) -> int:
        """Makes sure that a failing test leaves no process either."""
        self.addCleanup(lambda: is_alive(pid) and os.kill(pid, signal.SIGKILL))
        return pid

    def files(self) -> set[Path]:
        return set(self.folder.rglob("*"))

    def wait_until(self, process: subprocess.Popen[bytes], condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + 120  # Only so that a failure ends.
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            self.assertIsNone(process.poll())
            time.sleep(0.01)

    def test_during_a_build(self) -> None:
        before = self.files()
        lines = ("build axpy.cu --target host -o out", f"run {LAUNCH} --save 1=out", f"tune {LAUNCH} -o out")
        for line in lines:
            for number in SIGNALS:
                with self.subTest(line=line, signal=number):
                    process, compilers = self.start_stuck(line)
                    self.assertGreater(self.files(), before)
                    process.send_signal(number)
                    self.assertEqual(process.wait(), -number)
                    self.assertEqual(self.files(), before)
                    self.assertFalse(any(map(is_alive, compilers)))
                    self.assertEqual((self.folder / "out").read_text(), "before")

    def test_while_outputs_are_written(self) -> None:
        process = self.start(f"run {LAUNCH} --save 0=out --save 1=gate")  # Nothing reads the gate.
        self.wait_until(process, lambda: list(self.folder.glob("out.*")))
        # A cache entry is written in the same way, but too briefly to be caught.
        (half,) = self.folder.glob("out.*")
        entry = self.folder / "cache" / ("0" * 64 + ".cpb" + half.name.removeprefix("out"))
        entry.write_text("half")
        process.terminate()
        self.assertEqual(process.wait(), -signal.SIGTERM)
        self.assertEqual(list(self.folder.rglob("*.tmp")), [])
        self.assertEqual((self.folder / "out").read_text(), "before")

    def test_what_is_not_its_own_stays(self) -> None:
        other, _ = self.start_stuck("build axpy.cu --target host")
        process, _ = self.start_stuck("build axpy.cu --target host", script="sleep 600 & echo $! > inherited")
        inherited = self.watch(int((self.folder / "inherited").read_text()))
        process.terminate()
        process.wait()
        self.assertTrue(is_alive(inherited))
        self.assertTrue(list((self.folder / "tmp").iterdir()))
        other.terminate()
        other.wait()
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])

    def test_an_ignored_signal_stays_ignored(self) -> None:
        process, _ = self.start_stuck("build axpy.cu --target host", ignored=signal.SIGHUP)
        process.send_signal(signal.SIGHUP)
        process.terminate()
        self.assertEqual(process.wait(), -signal.SIGTERM)


def is_alive(pid: int) -> bool:
    return Path(f"/proc/{pid}").exists()


if __name__ == "__main__":
    unittest.main()
