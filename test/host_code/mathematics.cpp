// libcp's own mathematical functions: their errors, and that vectors and scalars give the same bits.
#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "harness.hpp"
#include "support/text.hpp"
#include "targets/cpu/architecture.hpp"

namespace cp::test {
namespace {

using Exact = long double (*)(long double, long double);

struct Function {
  const char* name;
  Exact exact;
  double reach;     // Most arguments are within this of zero.
  bool for_double;  // Whether there is a form for double too.
};

// clang-format off
const Function functions[] = {
    {"exp", [](auto x, auto) { return std::exp(x); }, 110, true},
    {"exp2", [](auto x, auto) { return std::exp2(x); }, 160, true},
    {"exp10", [](auto x, auto) { return std::pow(10.0L, x); }, 50, false},
    {"log", [](auto x, auto) { return std::log(x); }, 4, true},
    {"log2", [](auto x, auto) { return std::log2(x); }, 4, true},
    {"log10", [](auto x, auto) { return std::log10(x); }, 4, false},
    {"sin", [](auto x, auto) { return std::sin(x); }, 2e5, true},
    {"cos", [](auto x, auto) { return std::cos(x); }, 2e5, true},
    {"tan", [](auto x, auto) { return std::tan(x); }, 2e5, false},
    {"tanh", [](auto x, auto) { return std::tanh(x); }, 10, false},
    {"erf", [](auto x, auto) { return std::erf(x); }, 5, false},
    {"pow", [](auto x, auto y) { return std::pow(x, y); }, 30, false}};
// clang-format on

constexpr uint32_t count = 1 << 14;

// Kernels named as "exp_float". Those for float have a twin with a warp function, which runs in lockstep.
std::string source() {
  std::string text;
  for (const Function& function : functions) {
    const auto add = [&](std::string_view type, std::string_view suffix, std::string_view more) {
      text += cat("extern \"C\" __global__ void ", function.name, '_', type, suffix, '(', type, "* x, ", type,
                  "* y, ", type,
                  "* out) { long i = blockIdx.x * blockDim.x + threadIdx.x; out[i] = ", function.name,
                  function.name == std::string_view("pow") ? "(x[i], y[i]);" : "(x[i]);", more, "}\n");
    };
    add("float", "", "");
    add("float", "_in_warp", "__syncwarp();");
    if (function.for_double) add("double", "", "");
  }
  return text;
}

// Pairs of special values, any bits, multiples of pi / 2, and numbers within `reach` and within 2 of zero.
template <class Real>
std::vector<Real> arguments(double reach, bool second) {
  using Limits = std::numeric_limits<Real>;
  const std::vector<Real> special{0,
                                  1,
                                  2,
                                  3,
                                  0.125,
                                  Limits::infinity(),
                                  Limits::quiet_NaN(),
                                  Limits::max(),
                                  Limits::min(),
                                  Limits::denorm_min()};
  const int edges = 2 * std::ssize(special);
  std::mt19937_64 random(second);
  return table(count, [&](int i) -> Real {
    const int edge = second ? i / edges : i % edges;
    if (i < edges * edges) return edge % 2 == 0 ? special[edge / 2] : -special[edge / 2];
    if (i % 4 == 0)
      return std::bit_cast<Real>(
          static_cast<std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>>(random()));
    if (i % 16 == 1) return static_cast<Real>(random() % 700000 * 1.57079632679489661923L);
    const double most = i % 4 == 2 ? 2 : reach * (sizeof(Real) == 8 ? 7 : 1);
    return static_cast<Real>(std::uniform_real_distribution(-most, most)(random));
  });
}

template <class Real>
bool are_same(Real a, Real b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

// NVIDIA allows each of these functions at least one unit in the last place.
template <class Real>
bool is_near(Real got, Real wanted) {
  return are_same(got, wanted) ||
         (got != wanted && std::isfinite(got) && std::nextafter(got, wanted) == wanted);
}

template <class Real>
void check(const Program& program, const Function& function, const std::string& kernel) {
  const std::vector<Real> x = arguments<Real>(function.reach, false);
  const std::vector<Real> y = arguments<Real>(function.reach, true);
  const auto results = [&](const std::string& name, uint32_t threads) {
    std::vector<Real> out(count);
    program.run(name, line_of(count / threads, threads), x.data(), y.data(), out.data());
    return out;
  };
  const std::vector<Real> scalars = results(kernel, 1);
  const std::vector<Real> vectors = results(kernel, 64);
  const std::vector<Real> others = sizeof(Real) == 4 ? results(kernel + "_in_warp", 64) : results(kernel, 4);
  for (uint32_t i = 0; i < count; ++i) {
    const auto wanted = static_cast<Real>(function.exact(x[i], y[i]));
    if (is_near(scalars[i], wanted) && are_same(scalars[i], vectors[i]) && are_same(scalars[i], others[i]))
      continue;
    FAIL_CHECK(kernel << std::hexfloat << " of " << x[i] << " and " << y[i] << " is " << wanted
                      << ", but gives " << scalars[i] << ", " << vectors[i] << " and " << others[i]);
    return;
  }
}

}  // namespace

TEST_CASE("Mathematical functions are within a unit of the last place, and alike in scalars and vectors") {
  for (const auto& [architecture, vector_call] :
       {std::pair("x86-64", "_expf_4"), {"x86-64-v3", "_expf_8"}, {"x86-64-v4", "_expf_16"}}) {
    if (!cpu::runs_here(architecture)) continue;
    INFO(architecture);
    const Program program(job_for({source()}, {cat("-march=", architecture)}));
    CHECK_THAT(machine_code(program.artifact, "exp_float"), contains(vector_call));
    for (const Function& function : functions) {
      check<float>(program, function, cat(function.name, "_float"));
      if (function.for_double) check<double>(program, function, cat(function.name, "_double"));
    }
  }
}

}  // namespace cp::test
