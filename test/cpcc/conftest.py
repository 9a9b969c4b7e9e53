"""Runs cpcc in a folder of the test's own. Programs run on the adapter that CP_ADAPTER names, or the best."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ["CP_TEST_BUILD"])
TARGETS = os.environ["CP_TEST_TARGETS"].split(",")


class Project:
    def __init__(self, root):
        # Every path has characters that mean something to a shell, to make or to an assembler.
        self.folder, self.temporary = root / "my work", root / "t$mp 'é"
        shutil.copytree(Path(__file__).parent / "programs", self.folder)
        self.temporary.mkdir()
        self.program = BUILD / "bin/cpcc"
        self.targets = TARGETS
        self.environment = os.environ | {"TMPDIR": str(self.temporary)}

    def __truediv__(self, name):
        return self.folder / name

    def attempt(self, *command, **variables):
        return subprocess.run(
            list(map(str, command)),
            cwd=self.folder,
            env=self.environment | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )

    def run(self, *command, **variables):
        done = self.attempt(*command, **variables)
        assert done.returncode == 0, f"{command}:\n{done.stdout}"
        return done.stdout

    def cpcc(self, *arguments, **variables):
        return self.run(self.program, *arguments, **variables)

    def refusal(self, *arguments):
        """What a command prints that must fail and change no file."""
        before = self.files()
        done = self.attempt(self.program, *arguments)
        assert done.returncode == 1, done.stdout
        assert self.files() == before
        return done.stdout

    def files(self):
        return {path: path.read_bytes() for path in self.folder.rglob("*") if path.is_file()}


@pytest.fixture
def project(tmp_path):
    made = Project(tmp_path)
    yield made
    assert list(made.temporary.iterdir()) == []
