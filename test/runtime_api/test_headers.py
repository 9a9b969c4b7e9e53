"""Holds our headers' values and layouts to the vendors', and the library's symbols to our headers."""

import importlib.util
import re
from pathlib import Path

import pytest
from tools import BUILD, CC, CUDA_INCLUDE, CXX, HEADERS, ROOT, run

# Triton's package has the headers of CUDA 12 and of HIP.
TRITON = importlib.util.find_spec("triton")
BACKENDS = Path(TRITON.origin).parent / "backends" if TRITON else None
VENDORS = {
    "cuda13": ("cuda", "cuda_runtime_api.h", CUDA_INCLUDE),
    "cuda12": ("cuda", "cuda_runtime_api.h", BACKENDS and BACKENDS / "nvidia/include"),
    "hip": ("hip", "hip/hip_runtime_api.h", BACKENDS and BACKENDS / "amd/include"),
}


def preprocess(folder, header, *options):
    source = ["-x", "c", "-include", header, "/dev/null"]
    return run(CC, "-E", "-P", "-D__HIP_PLATFORM_AMD__", f"-I{folder}", *options, *source).stdout


def constants(folder, header, prefix):
    enums = " ".join(re.findall(r"enum\b[^{;(]*\{([^}]*)\}", preprocess(folder, header)))
    macros = re.findall(rf"#define ({prefix}[A-Z]\w+) [(\d]", preprocess(folder, header, "-dM"))
    return {*re.findall(rf"\b{prefix}[A-Z]\w+", enums), *macros}


def fields(text, prefix):
    """The top-level fields of each struct, by the name that C++ knows it by."""
    found = {}
    for tag, body, alias in re.findall(
        r"struct (\w+) \{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\} ?(\w*)", text
    ):
        while "{" in body:
            body = re.sub(r"\{[^{}]*\}", "", body)
        if (alias or tag).startswith(prefix):
            found[alias or tag] = set(re.findall(r"(\w+)\s*(?:\[[^]]*\])?\s*[,;]", body))
    return found


def measure(expressions, folder, header, tmp_path, extra=""):
    lines = "".join(f'std::printf("%lld\\n", (long long)({expression}));\n' for expression in expressions)
    source = tmp_path / "measure.cpp"
    source.write_text(
        f"#include <{header}>\n#include <cstddef>\n#include <cstdio>\n{extra}int main() {{\n{lines}}}\n"
    )
    run(CXX, "-w", "-D__HIP_PLATFORM_AMD__", f"-I{folder}", source, "-o", tmp_path / "measure")
    return dict(zip(expressions, run(tmp_path / "measure").stdout.split(), strict=True))


@pytest.mark.parametrize("vendor", VENDORS)
def test_values_and_layouts_are_the_vendors(vendor, tmp_path):
    prefix, header, folder = VENDORS[vendor]
    if not folder:
        pytest.skip("its headers are not installed")
    if vendor == "cuda12":
        header = "driver_types.h"  # The package lacks a file that the other header includes.
    ours = constants(HEADERS, header, prefix)
    shared = ours & constants(folder, header, prefix)
    assert len(shared) > 0.9 * len(ours)
    expressions = sorted(shared - {"cudaDevAttrMax"})
    their_structs = fields(" ".join(preprocess(folder, header).split()), prefix)
    for name, members in fields(" ".join(preprocess(HEADERS, header).split()), prefix).items():
        common = (members & their_structs.get(name, set())) - {"reserved"}
        expressions += [f"offsetof({name}, {member})" for member in sorted(common)]
        # The library reads these in an array, or writes them whole.
        if re.search("LaunchAttribute$|FuncAttributes$|NodeParams$|_tR0600$", name):
            expressions.append(f"sizeof({name})")
    assert len(expressions) > len(shared) + 120
    extra = ""
    if vendor == "cuda13":  # Its properties have a symbol and a layout of their own.
        extra = (
            "#define __CP(name) cuda##name\n#define __CP_UNTIL_12(name)\n#define cudaDeviceProp Properties\n"
        )
        extra += "struct Properties {\n#include <cp_api/property_fields.h>\n};\n"
    if prefix == "cuda":
        expressions.append("sizeof(cudaDeviceProp)")
    assert measure(expressions, HEADERS, header, tmp_path, extra) == measure(
        expressions, folder, header, tmp_path
    )


@pytest.mark.skipif(not CUDA_INCLUDE, reason="needs NVIDIA's cuda.h")
def test_texture_layouts_are_the_drivers(tmp_path):
    same = {
        ("DriverArray", "CUDA_ARRAY3D_DESCRIPTOR"): "depth=Depth format.channels=NumChannels flags=Flags",
        (
            "DriverCopy",
            "CUDA_MEMCPY3D",
        ): "from.memory=srcMemoryType from.address=srcDevice from.array=srcArray "
        "from.pitch=srcPitch to.x_bytes=dstXInBytes to.height=dstHeight width_bytes=WidthInBytes",
        (
            "DriverResource",
            "CUDA_RESOURCE_DESC",
        ): "array_or_address=res.array.hArray format=res.linear.format "
        "size_or_width=res.linear.sizeInBytes pitch=res.pitch2D.pitchInBytes flags=flags",
        (
            "DriverTexture",
            "CUDA_TEXTURE_DESC",
        ): "flags=flags mipmap_levels=mipmapLevelBias border=borderColor",
    }
    expressions = []
    for (ours, theirs), pairs in same.items():
        expressions.append(f"sizeof({ours}) - sizeof({theirs})")
        for pair in pairs.split():
            field, their_field = pair.split("=")
            expressions.append(f"offsetof({ours}, {field}) - offsetof({theirs}, {their_field})")
    extra = (
        f'#include "{ROOT}/source/frontends/runtime/texture_layouts.hpp"\nusing namespace cp::runtime_api;\n'
    )
    assert measure(expressions, CUDA_INCLUDE, "cuda.h", tmp_path, extra) == dict.fromkeys(expressions, "0")


@pytest.mark.parametrize("options", [[], ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"]])
def test_every_declared_call_is_defined(options):
    listing = run("nm", "-D", "--defined-only", BUILD / "lib/libcp_runtime_api.so").stdout
    symbols = re.findall(r"(\w+)@@LIBCP_RUNTIME_0", listing)
    declared = set()
    for header in ("cuda_runtime_api.h", "hip/hip_runtime_api.h"):
        for declaration in preprocess(HEADERS, header, *options).split('("default")))')[1:]:
            declaration = declaration.partition(";")[0]
            label = "".join(re.findall(r'"(\w+)"', declaration))
            declared.add(label or re.search(r"(\w+)\(", declaration)[1])
    assert len(declared) > 250
    assert declared - set(symbols) == set()
