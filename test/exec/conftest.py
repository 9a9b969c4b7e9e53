"""The code that app.cpp loads, and a folder in which to run cpctl on it."""

import os
import shlex
import subprocess
from collections import Counter
from pathlib import Path

import pytest

BIN = Path(os.environ["CP_TEST_BIN"])
NVCC = os.environ["CP_TEST_NVCC"]


@pytest.fixture(scope="session")
def code(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The stand-in runs the PTX in a fatbin, so none is compressed."""
    folder = tmp_path_factory.mktemp("code")

    def run(*command: str | Path) -> None:
        subprocess.run(command, cwd=folder, check=True)

    run(NVCC, "-arch=sm_90", "-ptx", Path(__file__).with_name("kernels.cu"), "-o", "k.ptx")
    (folder / "old.ptx").write_text((folder / "k.ptx").read_text().replace("sm_90", "sm_75"))
    fatbin = (NVCC, "-fatbin", "--no-compress")
    run(*fatbin, "-arch=sm_90", "k.ptx", "-o", "k.fatbin")
    run(*fatbin, "-arch=sm_75", "old.ptx", "-o", "old.fatbin")
    run(*fatbin, "-arch=compute_75", "-code=sm_90,compute_75", "old.ptx", "-o", "mixed.fatbin")
    run(*fatbin, "-arch=sm_90", "-Xptxas=-maxrregcount=24", "k.ptx", "-o", "limited.fatbin")
    run(
        *fatbin,
        "-arch=sm_90",
        "-rdc=true",
        Path(__file__).with_name("kernels.cu"),
        "-o",
        "relocatable.fatbin",
    )
    stand_in = Path(os.environ["CUDA_HOME"].split(":")[0])
    run(stand_in / "bin/ptxas", "-arch=sm_90", "k.ptx", "-o", "k.cubin")
    return folder


class Folder:
    """Commands find cpctl and the apps by name, and the code in the current folder."""

    def __init__(self, path: Path, code: Path) -> None:
        self.path = path
        for file in code.iterdir():
            (path / file.name).symlink_to(file)
        (path / "app").symlink_to(BIN / "test-exec-app")
        (path / "linked").symlink_to(BIN / "test-exec-linked-app")
        (path / "tmp").mkdir()
        self.environment = os.environ | {
            "PATH": f"{BIN}:{os.environ['PATH']}",
            "TMPDIR": str(path / "tmp"),
            "CP_CACHE_DIR": str(code.parent / "cache"),
            "CUDA_STAND_IN_TARGETS": "sm_90",
            "CUDA_STAND_IN_KERNELS": str(path / "kernels"),
        }

    def run(
        self, line: str, status: int = 0, stdin: str = "", **variables: str
    ) -> subprocess.CompletedProcess[str]:
        result = subprocess.run(
            shlex.split(line),
            cwd=self.path,
            env=self.environment | variables,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert result.returncode == status, result.stdout + result.stderr
        assert "rule broken" not in result.stdout + result.stderr
        return result

    def start(self, line: str, **variables: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            ["env", "--default-signal", *shlex.split(line)],  # Whatever started the tests may ignore some.
            cwd=self.path,
            env=self.environment | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )

    def read(self, name: str) -> str:
        return (self.path / name).read_text()

    def write(self, name: str, text: str) -> None:
        (self.path / name).write_text(text)

    def wrap_ptxas(self, first: str) -> dict[str, str]:
        """The variables for an empty cache, and a ptxas that begins with the shell line `first`."""
        homes = self.environment["CUDA_HOME"]
        (self.path / "bin").mkdir()
        self.write("bin/ptxas", f'#!/bin/sh\n{first}\nexec {homes.split(":")[0]}/bin/ptxas "$@"\n')
        (self.path / "bin/ptxas").chmod(0o755)
        return {"CUDA_HOME": f"{self.path}:{homes}", "CP_CACHE_DIR": str(self.path / "cache")}

    def steps(self) -> dict[tuple[int, bool], int]:
        """How often `step` has run since the last call, by its blocks and by whether a load streamed."""
        log = self.path / "kernels"
        lines = (
            [line for line in log.read_text().splitlines() if line.startswith("step")] if log.exists() else []
        )
        log.unlink(missing_ok=True)
        return dict(Counter((int(line.split()[1]), "ld.global.cs" in line) for line in lines))


@pytest.fixture
def folder(tmp_path: Path, code: Path) -> Folder:
    return Folder(tmp_path, code)
