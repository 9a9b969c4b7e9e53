"""What the tests of the packages share."""

import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ["CP_TEST_BUILD"])
ADAPTERS = {path.name for path in BUILD.glob("lib/libcp_adapter_*.so")}


def run(*command, cwd=None, **environment):
    result = subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=os.environ | {name: str(value) for name, value in environment.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert result.returncode == 0, f"{command}:\n{result.stdout}"
    return result.stdout


def check_main_job(program, libraries):
    """The program must work, and with the loader in the given folder."""
    assert "0 of 4096 results are wrong" in run(program, cwd="/")
    check_libraries(program, libraries)


def check_libraries(program, libraries):
    (line,) = [line for line in run("ldd", program).splitlines() if "libcp_loader.so.0 " in line]
    assert Path(line.split()[2]).parent.resolve() == libraries.resolve()


def build_consumer(folder, *options):
    shutil.copytree(Path(__file__).parent / "consumer", folder)
    shutil.copy(ROOT / "examples/main_job/main_job.c", folder)
    run("cmake", "-G", "Ninja", "-S", folder, "-B", folder / "build", "-DCMAKE_BUILD_TYPE=Release", *options)
    run("cmake", "--build", folder / "build", "--target", "main_job", "--parallel", os.cpu_count())
    return folder / "build/main_job"


def build_scaled(folder):
    return run("cmake", "--build", folder / "build", "--target", "scaled", "--parallel", os.cpu_count())


def check_cmake_functions(folder, libraries):
    """In a consumer that is built."""
    build_scaled(folder)
    assert run(folder / "build/scaled", cwd="/") == "CUDA: 6, embedded: 2\n"
    check_libraries(folder / "build/scaled", libraries)


def check_rebuilds(folder):
    """After check_cmake_functions. A header that only device code includes must cause a rebuild."""
    assert "cpcc" not in build_scaled(folder).replace(str(folder), "")
    (folder / "include/factor.h").write_text("#define FACTOR 5\n")
    build_scaled(folder)
    assert run(folder / "build/scaled", cwd="/") == "CUDA: 15, embedded: 5\n"
