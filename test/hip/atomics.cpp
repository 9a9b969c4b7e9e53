// The instructions that atomics become. PCIe carries only an integer add, an exchange and a compare-exchange,
// so any other atomic that must hold across the system has to be a loop around a compare-exchange.
#include "harness.hpp"

namespace {

// Each kernel's atomic instructions.
std::map<std::string, std::string> atomics_in(const Built& built) {
  std::map<std::string, std::string> found;
  for (const auto& [function, text] : instructions_in(built)) {
    if (text.find("_atomic_") != text.npos) found[function] += text.substr(0, text.find(' ')) + ' ';
  }
  return found;
}

}  // namespace

TEST_CASE("Atomics of system scope hold on the memory of the host and of peers", "[quick]") {
  const std::string target = GENERATE("gfx90a", "gfx942", "gfx1100", "gfx1201");
  const Strings options = GENERATE(Strings(), Strings{"--language=hip"});
  CAPTURE(target, options);
  const auto atomics = atomics_in(Built(target, input("atomics.hip"), {.options = options}));
  for (const char* kernel :
       {"system_and", "system_or", "system_xor", "system_min", "system_max", "builtin_max", "builtin_or",
        "builtin_sub", "builtin_increment", "builtin_decrement", "hip_xor"}) {
    INFO(kernel);
    CHECK_THAT(atomics.at(kernel), contains("cmpswap"));
  }
  // On gfx90a the instruction for a floating-point add does nothing on such memory, whatever its scope.
  for (const char* kernel :
       {"system_float", "system_double", "builtin_double", "device_double", "plain_double"}) {
    INFO(kernel);
    if (target == "gfx90a") CHECK_THAT(atomics.at(kernel), contains("cmpswap"));
  }
  for (const char* kernel : {"system_add", "device_or", "device_max"}) {
    INFO(kernel);
    CHECK_THAT(atomics.at(kernel), !contains("cmpswap"));
  }
}
