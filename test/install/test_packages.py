"""The .deb and the .tar.gz, unpacked outside the checkout."""

import re
import shlex
import shutil

import pytest
from projects import (
    ADAPTERS,
    BUILD,
    ROOT,
    build_consumer,
    check_cmake_functions,
    check_libraries,
    check_main_job,
    check_rebuilds,
    run,
)


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder, cwd=folder)
    shutil.rmtree(folder / "_CPack_Packages")
    return folder


@pytest.fixture(scope="module", params=["deb", "tar.gz"])
def prefix(request, packages, tmp_path_factory):
    (package,) = packages.glob(f"*.{request.param}")
    root = tmp_path_factory.mktemp("root")
    if request.param == "deb":
        run("dpkg-deb", "--extract", package, root)
        return root / "usr"
    run("tar", "-xf", package, "-C", root)
    (tree,) = root.iterdir()
    return tree.rename(root / "moved")


@pytest.fixture(scope="module")
def libraries(prefix):
    (loader,) = prefix.rglob("libcp_loader.so")
    return loader.parent


def test_find_package(prefix, libraries, tmp_path):
    check_main_job(build_consumer(tmp_path / "consumer", f"-DCMAKE_PREFIX_PATH={prefix}"), libraries)
    if prefix.name == "moved":  # The packages have the same files, and this takes a while.
        check_cmake_functions(tmp_path / "consumer", libraries)
        check_rebuilds(tmp_path / "consumer")


def test_cpcc(prefix, libraries, tmp_path):
    source = shutil.copy(ROOT / "examples/matvec/matvec.cu", tmp_path)
    steps = run(prefix / "bin/cpcc", "-v", "--target", "host", source, cwd=tmp_path)
    assert f"{prefix}/include/cp/cuda" in steps
    assert "1000 of 1000 rows are right" in run(tmp_path / "a.out", cwd="/")
    check_libraries(tmp_path / "a.out", libraries)


@pytest.mark.parametrize("module", ["cp", "cp-tune"])
def test_pkg_config(libraries, module, tmp_path):
    flags = shlex.split(
        run("pkg-config", "--cflags", "--libs", module, PKG_CONFIG_PATH=libraries / "pkgconfig")
    )
    source = shutil.copy(ROOT / "examples/main_job/main_job.c", tmp_path)
    run("cc", "-std=c99", "-pedantic", "-Werror", source, *flags, f"-Wl,-rpath,{libraries}", cwd=tmp_path)
    check_main_job(tmp_path / "a.out", libraries)


def test_tools_find_the_installed_adapters(prefix, libraries):
    assert {path.name for path in libraries.glob("libcp_adapter_*")} == ADAPTERS
    assert (libraries / "cp-compile").exists() == (BUILD / "lib/cp-compile").exists()
    assert str(libraries / "libcp_adapter_host.so") in run(prefix / "bin/cpctl", "devices", "--json")


def test_exec_finds_the_installed_library(prefix, libraries):
    if "libcp_adapter_cuda.so" not in ADAPTERS:
        pytest.skip("cpctl exec is built with the cuda adapter")
    loaded = run(prefix / "bin/cpctl", "exec", "--", "cat", "/proc/self/maps")
    assert str(libraries / "libcp_preload.so") in loaded


def test_adapter_kit(prefix, tmp_path):
    kit = prefix / "share/cp/adapter-kit"
    run("cmake", "-G", "Ninja", "-S", kit, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    conformance = (prefix / "bin/cp-conformance", "--binary", kit / "kernels.txt", "[launch]")
    run(*conformance, CP_ADAPTER="minimal", CP_ADAPTER_PATH=tmp_path)


def test_exports_only_the_api(libraries):
    for name in [*ADAPTERS, "libcp_loader.so", "libcp_tune.so"]:
        symbols = run("nm", "--dynamic", "--defined-only", "--just-symbols", libraries / name).split()
        assert symbols
        assert [symbol for symbol in symbols if not re.match("cp[A-Z]", symbol)] == []


def test_names_no_absolute_folder(prefix, libraries):
    for path in [*libraries.glob("*.so"), *prefix.glob("bin/*")]:
        for run_path in re.findall(r"(?:runpath|rpath): \[(.*)\]", run("readelf", "--dynamic", path)):
            assert all(entry.startswith("$ORIGIN") for entry in run_path.split(":")), path
    for path in [*libraries.glob("cmake/cp/*"), *libraries.glob("pkgconfig/*")]:
        assert not re.search(rf"{re.escape(str(ROOT))}\b|/usr/local", path.read_text()), path


def test_deb_names_its_dependencies(packages):
    (package,) = packages.glob("*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert "clang-19" in run("dpkg-deb", "--field", package, "Recommends")
    assert {"libc6", "libstdc++6", "libmd0"} <= {entry.split()[0] for entry in depends.split(",")}
