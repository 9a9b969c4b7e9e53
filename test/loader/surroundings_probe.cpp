// The application in the tests of what libcp takes from its surroundings. Its arguments are steps.
#include <sys/auxv.h>
#include <unistd.h>

#include <cp/cp.hpp>
#include <iostream>

#include "support/library.hpp"
#include "support/process.hpp"

namespace {

void build() {
  const std::vector<cp::Device> devices = cp::Device::all();
  const cp::Device host = devices.back();
  const cp::Program program(cp::Context(host),
                            cp::Image::from_code("__global__ void k(int* p) { ++*p; }", "k.cu"));
  program.build({.flags = CP_BUILD_NO_CACHE});
  cp_cache_info_t cache{};
  cp::check(cpCacheGetInfo(&cache));
  std::cout << "built on " << host.adapter() << ':' << host.property(CP_DEVICE_PROPERTY_INDEX) << ", cache '"
            << cache.path << "'\n";
}

}  // namespace

int main(int /*count*/, char** steps) try {
  const char* self = *steps;
  while (*++steps) {
    const std::string_view step = *steps;
    if (step == "enter" && chdir(*++steps) != 0) return 2;
    if (step == "load") cp::Library(*++steps).require("cpAdapterInit");
    if (step == "child") std::cout << cp::run_process({"/usr/bin/env"}).output;
    if (step == "build") build();
    if (step == "secure") std::cout << "secure " << getauxval(AT_SECURE) << '\n';
    // A program that starts with two group ids is in the same mode as a setuid one.
    if (step == "restart-setgid") {
      *steps = const_cast<char*>(self);
      return setegid(65534) == 0 ? execv(self, steps) : 2;
    }
  }
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return 1;
}
