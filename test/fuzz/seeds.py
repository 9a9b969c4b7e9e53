"""Makes each fuzz target's seeds and dictionary from the project's own inputs.

usage: seeds.py CPCTL NVCC OFFLOAD_BUNDLER FOLDER
"""

import os
import re
import shutil
import struct
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CALLS = "test/policy/inputs/calls.cu"
COPIES = "test/policy/inputs/copies.cu"
SHAPES = "test/policy_spirv/shapes.cl"
OPERANDS = "test/hip/inputs/operands.hip"
SAMPLE = "test/stored/1/sample.cu"

# Files that are seeds as they stand, beside those in seeds/NAME.
COPIED = {
    "selection": [],
    "policy": ["test/stored/*/*.policy"],
    "bundle": ["test/stored/*/*.bundle"],
    "cache": ["test/stored/*/*.cpb"],
    "binary": [CALLS, COPIES, SAMPLE],
    "ptx": ["test/inputs/*.ptx"],
    "llvm_ir": ["test/hip/inputs/*.ll", "source/policy/llvm/*.ll"],
    "spirv": [],
    "host_file": [],
}

# What `cpctl build` makes of these.
BUILT = {
    "ptx/calls": f"{CALLS} --target sm_90 --emit lowered",
    "ptx/sample": f"{SAMPLE} --target sm_90 --emit lowered",
    "llvm_ir/calls": f"{CALLS} --target host --emit lowered",
    "llvm_ir/sample": f"{SAMPLE} --target host --emit lowered --policy *:0=stream",
    "llvm_ir/operands": f"{OPERANDS} --target gfx942 --emit lowered",
    "spirv/shapes": f"{SHAPES} --target pvc --emit lowered",
    "spirv/sample": f"{SAMPLE} --target pvc --emit lowered",
    "spirv/marked": "test/fuzz/marked.cl --target pvc --emit lowered",
    "binary/cubin": f"{SAMPLE} --target sm_90",
    "binary/code_object": f"{OPERANDS} --target gfx942",
    "binary/host": f"{SAMPLE} --target host",
    "binary/manifest": f"{SAMPLE} --target host --emit lowered --policy *:0=stream",
    "bundle/small": "test/fuzz/seeds/ptx/small.ptx --target sm_90 --emit bundle --policy k:0=stream",
}

# The strings in these are the words that a target's parser knows.
WORDS = {
    "policy": [
        "source/policy/syntax/flags.cpp",
        "source/policy/syntax/rule.cpp",
        "source/policy/syntax/names.cpp",
    ],
    "binary": [
        "source/support/includes.cpp",
        "source/build/kernel_definitions.cpp",
        "source/build/source_tokens.cpp",
        "source/targets/*/c[ou]*.cpp",
    ],
    "host_file": ["source/build/host_files.?pp"],
    "ptx": ["source/*/ptx/*.cpp"],
    "llvm_ir": ["source/*/llvm/*.cpp", "source/targets/amd/older_ir.cpp"],
}


def files(patterns: list[str]) -> list[Path]:
    return sorted(path for pattern in patterns for path in ROOT.glob(pattern))


def run(*command: str | Path, **variables: str) -> None:
    result = subprocess.run(command, cwd=ROOT, env=os.environ | variables, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{result.stdout}{result.stderr}")


def make_vendor_seeds(nvcc: str, bundler: str, folder: Path) -> None:
    binaries = folder / "binary"
    run(nvcc, "-arch=sm_90", "-ptx", COPIES, "-o", folder / "ptx/copies")
    for mode in ["none", "speed", "size"]:
        small = "test/fuzz/seeds/ptx/small.ptx"
        run(
            nvcc,
            "-arch=sm_90",
            "-fatbin",
            f"--compress-mode={mode}",
            small,
            "-o",
            binaries / f"fatbin-{mode}",
        )
    targets = "-targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa--gfx942"
    bundler = str(Path(bundler).resolve())  # It looks for llvm-objcopy beside the name that it is called by.
    bundling = [bundler, "-type=o", targets, "-input=/dev/null", f"-input={binaries}/code_object"]
    run(*bundling, f"-output={binaries}/offload")
    run(*bundling, f"-output={binaries}/offload-compressed", "-compress")
    # Intel's ELF file lies inside the adapter's own wrapping.
    wrapped = (ROOT / "test/stored/1/pvc.bundle").read_bytes()
    (binaries / "intel").write_bytes(wrapped[wrapped.index(b"\x7fELF") :])


def make_host_files(folder: Path) -> None:
    """Puts the other seeds into sections, as compilers do, but in objects that are small enough to fuzz."""

    def twice(name: str) -> bytes:
        return ((folder / "binary" / name).read_bytes() + bytes(8)) * 2

    bundle = (folder / "bundle/small").read_bytes()
    fields = [b"1", b"7", b"k.cu", b"sm_90", bundle]
    sections = {
        "nvcc": (".nv_fatbin", twice("fatbin-size")),
        "nvcc-rdc": ("__nv_relfatbin", twice("fatbin-none")),
        "hipcc": (".hip_fatbin", twice("offload-compressed") + (folder / "binary/offload").read_bytes()),
        "hipcc-rdc": ("__CLANG_OFFLOAD_BUNDLE__hip-amdgcn-amd-amdhsa--gfx942", b"BC\xc0\xde"),
        "cpcc": (".hip_fatbin", b"\x89CPE\r\n\x1a\n" + struct.pack("<4Q", 1, 0, len(bundle), 0) + bundle),
        "cpcc-rdc": (
            ".cp_relocatable",
            b"\x89CPR\r\n\x1a\n" + b"".join(struct.pack("<Q", len(field)) + field for field in fields),
        ),
    }
    objects = folder / "host_file"
    for name, (section, contents) in sections.items():
        (folder / "section.s").write_text(f'.section "{section}"\n.byte {",".join(map(str, contents))}\n')
        run("as", folder / "section.s", "-o", objects / f"{name}-object.o")
    run("ar", "rcs", objects / "archive", objects / "nvcc-rdc-object.o", objects / "cpcc-object.o")


def make_seeds(cpctl: str, nvcc: str, bundler: str, folder: Path) -> None:
    for target, patterns in COPIED.items():
        shutil.rmtree(folder / target, ignore_errors=True)
        (folder / target).mkdir(parents=True)
        for path in files([*patterns, f"test/fuzz/seeds/{target}/*"]):
            shutil.copy(path, folder / target / f"{path.parent.name}-{path.name}")
        text = "".join(path.read_text() for path in files(WORDS.get(target, [])))
        words = {"host", *re.findall(r'"([\w.:@!%#-]{2,40})"', text, re.ASCII)}
        (folder / f"{target}.dict").write_text("".join(f'"{word}"\n' for word in sorted(words)))
    for name, line in BUILT.items():
        cache = folder / "cache" if name.startswith("bundle/") else folder / "builds"
        run(cpctl, "build", *line.split(), "-o", folder / name, CP_CACHE_DIR=str(cache))
    marked = folder / "spirv/marked"
    marked.write_bytes(marked.read_bytes().replace(b"XZ3", b"_Z3"))
    make_vendor_seeds(nvcc, bundler, folder)
    make_host_files(folder)


if __name__ == "__main__":
    make_seeds(sys.argv[1], sys.argv[2], sys.argv[3], Path(sys.argv[4]))
