// The same <cp/kernel.h> source gives the same results on every selected adapter: those of plain C++.
#include <algorithm>
#include <cp/cp.hpp>
#include <map>
#include <random>
#include <set>

#include "catch.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace {

using Words = std::vector<uint32_t>;
using Results = std::map<std::string, Words>;
constexpr uint32_t side = 64;
constexpr uint32_t count = side * side;

Results expected_for(const Words& in) {
  Results out;
  for (const char* name : {"saxpy", "reduce", "histogram", "scan", "stencil", "square"})
    out[name].resize(count);
  for (uint32_t i = 0; i < count; ++i) {
    out["saxpy"][i] = (in[i] & 0xffff) * 5 / 2 + i;
    out["reduce"][0] += in[i];
    ++out["histogram"][in[i] % 251];
    out["scan"][i] = in[i] + (i % side ? out["scan"][i - 1] : 0);
    out["stencil"][i] = 3 * in[i] + 5 * in[(i + 1) % count] + 7 * in[(i + 2) % count];
    uint32_t& sum = out["square"][i];
    for (uint32_t k = 0; k < side; ++k) sum += in[i - i % side + k] * in[k * side + i % side];
  }
  return out;
}

}  // namespace

TEST_CASE("The examples give the same results on every adapter") {
  Words values(count);
  std::ranges::generate(values, std::mt19937(1));
  const Results expected = expected_for(values);
  std::set<std::string> adapters;
  for (const cp::Device& device : cp::Device::all()) {
    if (!adapters.insert(device.adapter()).second) continue;
    const cp::Context context(device);
    const cp::Program program(context, cp::Image::from_file("test/parity/examples.cu"));
    program.build();
    const cp::Buffer<uint32_t> in(context, count);
    const cp::Buffer<uint32_t> out(context, count);
    const cp::Queue queue(context);
    queue.write(in, values);
    for (const auto& [name, words] : expected) {
      CAPTURE(device.adapter(), name);
      cp::LaunchShape shape{side, side, name == "scan" ? 4 * side : 0};
      if (name == "square") shape = {{8, 8}, {8, 8}};
      queue.fill(out, 0);
      queue.launch(program.kernel(name), shape, in, out);
      CHECK((queue.read(out) == words));
    }
  }
  // An adapter that was named but did not load must not pass for lack of devices.
  const std::string selection = cp::environment("CP_ADAPTER");
  for (const std::string_view named : cp::split(selection, ';')) {
    CAPTURE(named);
    if (!named.empty() && named[0] != '!')
      CHECK(adapters.contains(std::string(named.substr(0, named.find(':')))));
  }
}
