// Integer division: under a guard, at its edge values, and in a vector loop.
#include <limits>

#include "harness.hpp"
#include "targets/cpu/architecture.hpp"

namespace cp::test {
namespace {

constexpr const char* source = R"(
// The first thread is inactive, and the quotient is the same in all threads.
extern "C" __global__ void guarded(int* out, const int* in, NUMBER a, NUMBER m) {
  if (threadIdx.x > 0) out[threadIdx.x] = in[(blockIdx.x + a) / m];
}
extern "C" __global__ void guarded_row(int* out, const int* in, NUMBER a, NUMBER m) {
  if (threadIdx.x % 4 != 0) out[threadIdx.x] = (in + a / m + a % m)[threadIdx.x];
}
extern "C" __global__ void divide(const NUMBER* a, const NUMBER* b, NUMBER* quotient) {
  quotient[threadIdx.x] = a[threadIdx.x] / b[threadIdx.x];
}
extern "C" __global__ void rest(const NUMBER* a, const NUMBER* b, NUMBER* remainder) {
  remainder[threadIdx.x] = a[threadIdx.x] % b[threadIdx.x];
}
)";

template <class T>
void check_guarded(const Program& program) {
  const auto in = table(128, [](int i) { return i; });
  std::vector<int> out(64, -1);
  program.run("guarded", line_of(1, 64), out.data(), in.data(), T{11}, T{7});
  CHECK(out == table(64, [](int t) { return t > 0 ? 1 : -1; }));
  out.assign(64, -1);
  program.run("guarded_row", line_of(1, 64), out.data(), in.data(), T{11}, T{7});
  CHECK(out == table(64, [](int t) { return t % 4 != 0 ? t + 5 : -1; }));
}

template <class T>
void check_edges(const Program& program) {
  constexpr T least = std::numeric_limits<T>::min();
  constexpr T most = std::numeric_limits<T>::max();
  const std::array<T, 12> edges{0, 1, 2, 3, 7, T(-1), T(-7), least, least + 1, most, most - 1, most / 2 + 1};
  const auto a = table(144, [&](int i) { return edges[i / 12]; });
  const auto b = table(144, [&](int i) { return edges[i % 12]; });
  const auto overflows = [&](int i) { return std::is_signed_v<T> && a[i] == least && b[i] == T(-1); };
  std::vector<T> out(144);
  program.run("divide", line_of(1, 144), a.data(), b.data(), out.data());
  CHECK(out == table(144, [&](int i) { return b[i] == 0 ? T(-1) : overflows(i) ? least : a[i] / b[i]; }));
  program.run("rest", line_of(1, 144), a.data(), b.data(), out.data());
  CHECK(out == table(144, [&](int i) { return b[i] == 0 ? T(-1) : overflows(i) ? 0 : a[i] % b[i]; }));
}

template <class T>
void check_type(const std::string& name, const std::string& architecture) {
  INFO(name);
  const Program program(job_for({source}, {"-DNUMBER=" + name, "-march=" + architecture}));
  check_guarded<T>(program);
  check_edges<T>(program);
}

}  // namespace

TEST_CASE("division gives a GPU's results, also where the first thread is inactive") {
  for (const std::string architecture : {"x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4"}) {
    if (!cpu::runs_here(architecture)) continue;
    INFO(architecture);
    check_type<int32_t>("int", architecture);
    check_type<uint32_t>("unsigned", architecture);
    check_type<int64_t>("long", architecture);
    check_type<uint64_t>("size_t", architecture);
  }
}

// This needs no processor with AVX-512, where the vectoriser is most apt to divide under a mask.
TEST_CASE("a division leaves its loop vectorised") {
  for (const std::string type : {"unsigned", "size_t"}) {
    INFO(type);
    const build::Artifact artifact = build(job_for({source}, {"-DNUMBER=" + type, "-march=x86-64-v4"}));
    CHECK_THAT(machine_code(artifact, "divide"), contains("%zmm"));
    CHECK_THAT(machine_code(artifact, "guarded_row"),
               contains("%zmm") && !contains("\tdiv") && !contains("gather"));
  }
}

}  // namespace cp::test
