"""Templates of kernels that are instantiated by name, and the names of parameters in whole files."""

import json
import os
import unittest

from programs import ProgramTest

TARGETS = os.environ["CP_TEST_TARGETS"].split(",")

TEMPLATES = """
typedef double real;
template <class E, int Count> __global__ void fill(int* o) { *o = Count * sizeof(E); }
namespace deep {
template <class E, unsigned N = 5> static __global__ void add(int* o) { *o = N + sizeof(E); }
}
template <class E> __global__ void twice(int* o) { *o = 1; }
template <class E> __global__ void twice(int* o, E e) { *o = e; }
"""

# Each kernel's name says what could mislead a reader of source.
NAMES = r"""
#define GLOBAL __global__
#define RESTRICT __restrict__
#define UNUSED __attribute__((unused))
#define PAIR int* p, int* q
#define NOTHING
#define WRITE(name) __global__ void name(int* made) { *made = 0; }
__global__ void declared(int* early, int* second);
__global__ void declared(int* late, int*) { *late = 1'000; }
/* __global__ void declared(int* comment, int* b) {} */
__device__ const char* text = R"x(" __global__ void declared(int* raw, int* b) {} )x";
GLOBAL void __launch_bounds__(64) macros(int* RESTRICT a UNUSED, int* RESTRICT) { *a = 0; }
__global__ void lists(int* first, PAIR NOTHING) { *first = *p + *q; }
__global__ void branches(int* same,
#if 1
                         int* taken
#else
                         int* other
#endif
) { *same = *taken; }
#if 0
__global__ void written(int* unused) {}
#endif
WRITE(written)
template <class T> __global__ void special(T* both, T* general) {}
template <> __global__ void special<int>(int* both, int* own) { *both = *own; }
template <class... A> __global__ void pack(int* out, A... rest) { *out = 0; }
template __global__ void pack<int, int>(int*, int, int);
namespace a { __global__ void scoped(int* in_a) {} }
namespace b { __global__ void scoped(int* in_b) {} }
enum Mode { fast };
__global__ void unnamed(enum Mode, const unsigned long, int n = 1 + 2) {}
"""


class Templates(ProgramTest):
    adapter = ""
    runner = os.environ.get("CP_ADAPTER") or "host"

    def setUp(self) -> None:
        super().setUp()
        (self.folder / "t.cu").write_text(TEMPLATES)

    def result(self, file: str, kernel: str, *more: str, status: int = 0) -> str:
        words = ["run", file, "--kernel", kernel, "--arg", "i32[1]", *more, "--print", "0"]
        done = self.execute("cpctl", *words, status=status, CP_ADAPTER=self.runner)
        return done.stderr if status else done.stdout.removeprefix("0: ").strip()

    def build(self, *words: str) -> dict:
        return json.loads(self.execute("cpctl", "build", "--json", *words).stdout)["targets"][0]

    def test_an_instance_runs_under_any_spelling(self) -> None:
        self.assertEqual(self.result("t.cu", "fill<float,3>"), "12")
        self.assertEqual(self.result("t.cu", "fill< real, 1+1 >"), "16")
        self.assertEqual(self.result("t.cu", "add<unsigned>"), "9")
        self.assertEqual(self.result("t.cu", "twice<int>(int*, int)", "--arg", "i32:7"), "7")
        self.assertIn("fill", self.result("t.cu", "fill<3>", status=1))

    def test_every_target_builds_what_options_and_policies_name(self) -> None:
        for target in TARGETS:
            with self.subTest(target):
                words = ["--kernel", "deep::add<real>", "--policy", '"fill<const real*,2>":o=stream']
                built = self.build("t.cu", "--target", target, *words)
                names = {kernel["name"]: kernel["symbol"] for kernel in built["kernels"]}
                self.assertEqual(set(names), {"deep::add<double, 5u>", "fill<double const*, 2>"})
                applied = {entry["kernel"] for entry in built["report"] if entry["outcome"] == "applied"}
                self.assertEqual(applied, {names["fill<double const*, 2>"]})

    def test_a_bundle_remembers_the_spelling_and_a_binary_takes_the_usual_ones(self) -> None:
        self.runner = "host"
        for emit in ("bundle", "binary"):
            kernels = "--kernel add<real> --kernel fill<unsigned,1>"
            self.cpctl(f"build t.cu --target host {kernels} --emit {emit} -o {emit}")
        self.assertEqual(self.result("bundle", "add<real>"), "13")
        self.assertEqual(self.result("binary", "fill<unsigned,1>"), "4")
        self.assertEqual(self.result("binary", "deep::add<double,5>"), "13")
        self.assertIn("no source", self.result("bundle", "fill<char,1>", status=1))

    def test_a_file_of_templates_says_how_to_name_one(self) -> None:
        built = self.cpctl("build t.cu --target host")
        self.assertIn("no kernel is defined or instantiated", built.stdout)
        self.assertRegex(built.stderr, r"only templates.*deep::add, fill, twice.*--kernel")
        self.assertIn("--kernel", self.cpctl("run t.cu", status=1, CP_ADAPTER="host").stderr)

    @unittest.skipUnless("sm_90" in TARGETS, "only PTX takes its names from the source's text")
    def test_a_parameter_has_its_own_name_or_none(self) -> None:
        (self.folder / "names.cu").write_text(NAMES)
        kernels = self.build("names.cu", "--target", "sm_90")["kernels"]
        found = {kernel["name"]: [each["name"] for each in kernel["parameters"]] for kernel in kernels}
        expected = {
            "declared": ["late", ""],
            "macros": ["a", ""],
            "lists": ["first", "", ""],
            "branches": ["same", ""],
            "written": [""],
            "special<int>": ["both", ""],
            "pack<int, int>": ["out", "", ""],
            "a::scoped": ["in_a"],
            "b::scoped": ["in_b"],
            "unnamed": ["", "", "n"],
        }
        self.assertEqual(found, expected)


if __name__ == "__main__":
    unittest.main()
