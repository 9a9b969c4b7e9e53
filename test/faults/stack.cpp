#include "stack.hpp"

#include <cp/cp.h>
#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <exception>

#include "support/library.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace faults {
namespace {

const link_map* object_at(const void* address) {
  dl_find_object found;
  return _dl_find_object(const_cast<void*>(address), &found) == 0 ? found.dlfo_link_map : nullptr;
}

struct Objects {
  const link_map* loader;
  const link_map* adapter;
  const link_map* tuner;
  const link_map* cpp_library;
  const link_map* program;
} objects;

struct Walk {
  bool only_direct;
  Stack stack{};
  size_t depth = 0;
};

_Unwind_Reason_Code visit(_Unwind_Context* frame, void* data) {
  Walk& walk = *static_cast<Walk*>(data);
  const uintptr_t address = _Unwind_GetIP(frame);
  const link_map* object = object_at(reinterpret_cast<void*>(address));
  if (object == objects.loader || object == objects.adapter || object == objects.tuner) {
    walk.stack[walk.depth++] = address;
  } else if (walk.only_direct && walk.depth == 0 && object != objects.cpp_library &&
             object != objects.program) {
    return _URC_END_OF_STACK;
  }
  return walk.depth < walk.stack.size() ? _URC_NO_REASON : _URC_END_OF_STACK;
}

Stack walk_stack(bool only_direct) {
  Walk walk{only_direct};
  if (objects.adapter) _Unwind_Backtrace(visit, &walk);
  return walk.stack;
}

}  // namespace

void watch_adapter(const std::string& path) {
  objects = {object_at(dlsym(RTLD_DEFAULT, "cpGetVersion")),
             object_at(cp::Library(path).find("cpAdapterInit")), object_at(dlsym(RTLD_DEFAULT, "cpTune")),
             object_at(dlsym(RTLD_DEFAULT, "__cxa_demangle")), object_at(&objects)};
}

Stack current_stack() { return walk_stack(false); }
Stack allocating_stack() { return walk_stack(true); }

Stack from_tuner_on(const Stack& stack) {
  const auto* first = std::ranges::find(
      stack, objects.tuner, [](uintptr_t address) { return object_at(reinterpret_cast<void*>(address)); });
  Stack rest{};
  std::copy(first, stack.end(), rest.begin());
  return rest;
}

std::string describe(const Stack& stack) {
  std::string text;
  for (const uintptr_t address : stack) {
    if (!address) break;
    const link_map& object = *object_at(reinterpret_cast<void*>(address));
    const std::string line = cp::run_process({ADDR2LINE, "--functions", "--demangle", "--pretty-print", "-e",
                                              object.l_name, cp::hex(address - 1 - object.l_addr)})
                                 .output;
    text += cp::cat("    ", cp::trim(line).substr(0, 200), '\n');
  }
  return text;
}

}  // namespace faults
