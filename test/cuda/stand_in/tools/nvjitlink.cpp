// A wrapper of NVIDIA's nvJitLink, which it links. It attaches each PTX input to the cubin.
#include <dlfcn.h>

#include <vector>

#include "attached_ptx.hpp"

// libcp calls each function by a name that ends in the version, VERSION_SUFFIX: __nvJitLinkCreate_13_0.
#define JOIN(name, suffix) __##name##suffix
#define EXPAND_AND_JOIN(name, suffix) JOIN(name, suffix)
#define VERSIONED(name) EXPAND_AND_JOIN(name, VERSION_SUFFIX)

namespace {

// nvJitLink.h defines these names as inline functions, so it cannot be included here.
constexpr int ptx_input = 2;

// libcp makes one link at a time on a thread.
thread_local std::vector<std::string> inputs;

template <class... Arguments>
int call_real(const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

int linked_cubin(void* linker, std::string& cubin) {
  size_t size = 0;
  if (const int result = call_real("nvJitLinkGetLinkedCubinSize", linker, &size)) return result;
  cubin.resize(size);
  if (const int result = call_real("nvJitLinkGetLinkedCubin", linker, cubin.data())) return result;
  for (const std::string& ptx : inputs) stand_in::attach_ptx(cubin, ptx);
  return 0;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// libcp reads the version from this function's name.
int VERSIONED(nvJitLinkCreate)(void** linker, unsigned count, const char** options) {
  return call_real("nvJitLinkCreate", linker, count, options);
}

int VERSIONED(nvJitLinkAddData)(void* linker, int type, const char* data, size_t size, const char* name) {
  if (type == ptx_input) inputs.emplace_back(data, size);
  return call_real("nvJitLinkAddData", linker, type, data, size, name);
}

int VERSIONED(nvJitLinkGetLinkedCubinSize)(void* linker, size_t* size) {
  std::string cubin;
  const int result = linked_cubin(linker, cubin);
  *size = cubin.size();
  return result;
}

int VERSIONED(nvJitLinkGetLinkedCubin)(void* linker, char* out) {
  std::string cubin;
  const int result = linked_cubin(linker, cubin);
  cubin.copy(out, cubin.size());
  return result;
}

int VERSIONED(nvJitLinkDestroy)(void** linker) {
  inputs.clear();
  return call_real("nvJitLinkDestroy", linker);
}
}
#pragma GCC visibility pop
