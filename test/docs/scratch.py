"""The folder and environment that a page's code runs in."""

import os
import shutil
import subprocess
from pathlib import Path

from pages import ROOT

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ["CP_TEST_BUILD"])
REQUIRE_ALL = os.environ.get("CP_TEST_REQUIRE_ALL") == "1"
PATIENCE = "5m"
STOOD_IN_FOR = ("opencl", "hip")


class Wrong(Exception):
    """A block does not do what its page says."""


class Lacking(Exception):
    """This machine lacks a part that scripts/setup may leave out."""


def backend(adapter: str) -> dict[str, str]:
    """The variables with which an adapter runs here."""
    if adapter not in STOOD_IN_FOR:
        return {}
    if f"CP_TEST_ON_{adapter}" not in os.environ:
        raise Lacking(f"nothing here stands in for {adapter}")
    return dict(pair.split("=", 1) for pair in os.environ[f"CP_TEST_ON_{adapter}"].split("|"))


class Scratch:
    """It looks like a built checkout, with the files of inputs/ at its top."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        shutil.copytree(HERE / "inputs", folder, dirs_exist_ok=True)
        for path in ROOT.iterdir():
            if path.is_dir() and path.name not in ("build", ".git"):
                (folder / path.name).symlink_to(path)
        (folder / "build").mkdir()
        (folder / "build/release").symlink_to(BUILD)

    def attempt(self, *command: str | Path, **variables: str) -> subprocess.CompletedProcess[str]:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("CP_")}
        environment |= {
            "PATH": f"{BUILD}/bin:{os.environ['PATH']}",
            "PYTHONPATH": f"{BUILD}/python",
            "CP_CACHE_DIR": f"{BUILD}/test/docs/cache",
            "CP_HOST_DEVICES": "3",
        }
        return subprocess.run(
            ["timeout", "--verbose", PATIENCE, *command],
            cwd=self.folder,
            env=environment | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )

    def run(self, *command: str | Path, **variables: str) -> str:
        done = self.attempt(*command, **variables)
        if done.returncode:
            raise Wrong(f"exit status {done.returncode}:\n{done.stdout}")
        return done.stdout
