"""FetchContent, the wheel and pip, from a git repository outside the checkout.

Each builds the libraries anew. ccache has them from the main build, so that costs little more than linking.
"""

import os
import shutil
import sys
from pathlib import Path

import pytest
from projects import (
    ADAPTERS,
    ROOT,
    build_consumer,
    check_cmake_functions,
    check_main_job,
    check_rebuilds,
    run,
)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """It has the working tree's files, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split(
        "\0"
    ):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, folder / name)
    run("git", "init", "--initial-branch=main", cwd=folder)
    run("git", "add", "--all", cwd=folder)
    identity = ("-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")
    run("git", *identity, "commit", "--message=snapshot", cwd=folder)
    return folder


def test_fetch_content(repository, tmp_path):
    folder = tmp_path / "consumer"
    options = [f"-DCP_URL={repository.as_uri()}", "-DCMAKE_DISABLE_FIND_PACKAGE_Catch2=ON"]
    if shutil.which("ccache"):
        options.append(f"-DCMAKE_CXX_COMPILER_LAUNCHER={folder}/cached-compile")
    program = build_consumer(folder, *options, "-DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON")
    check_main_job(program, folder / "build/cp/build/release/lib")
    check_cmake_functions(folder, folder / "build/cp/build/release/lib")
    check_rebuilds(folder)
    run("cmake", "--install", folder / "build", "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()
    assert not (folder / "build/compile_commands.json").exists()


def check_licences(packages):
    (licences,) = packages.glob("libcp-*.dist-info/licenses")
    bundled = {path.name.partition("-")[0] for path in packages.glob("libcp.libs/*")}
    assert bundled >= {"liblz4", "libmd", "libzstd"}
    for name in [*bundled, "nlohmann-json"]:
        (text,) = licences.glob(f"{name}*/copyright")
        assert "Copyright" in text.read_text()
    assert "GNU GENERAL PUBLIC LICENSE" in next(licences.glob("libzstd*/GPL-2")).read_text()


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_pip(repository, tmp_path, source):
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    python = tmp_path / "venv/bin/python"
    install = (sys.executable, "-m", "pip", "--python", python, "install", "--no-compile")
    if source == "wheel":
        run(repository / "scripts/wheel", tmp_path, CMAKE_BUILD_PARALLEL_LEVEL=os.cpu_count())
        (wheel,) = tmp_path.glob("libcp-*-cp311-abi3-manylinux_*.whl")
        run(*install, "--only-binary=:all:", wheel, PATH=tmp_path / "no-compiler")
        check_licences(*tmp_path.glob("venv/lib/python*/site-packages"))
    else:
        run(*install, f"git+{repository.as_uri()}", CMAKE_BUILD_PARALLEL_LEVEL=os.cpu_count())

    example = shutil.copy(ROOT / "examples/python/weigh.py", tmp_path)
    assert "All 4096 results are right" in run(python, "-I", example, cwd=tmp_path)
    package = Path(run(python, "-I", "-c", "import libcp; print(libcp.__path__[0])").strip())
    assert package.is_relative_to(tmp_path / "venv")
    assert (package / "py.typed").exists()
    assert {path.name for path in package.glob("lib/libcp_adapter_*")} == ADAPTERS
