// PTX modules that are linked and loaded on one device of the stand-in, ready for the interpreter.
#pragma once

#include <deque>

#include "ir/ptx/module.hpp"
#include "machine.hpp"

namespace stand_in::ptx {

// It owns its variables, which are ranges of the device's memory for as long as it lives.
struct Program {
  Program() = default;
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  // Fails with a cp::Error if the modules have anything that the interpreter does not know.
  void load(const std::vector<cp::ptx::Module>& modules, int device);

  std::map<std::string, const Function*, std::less<>> kernels;
  std::map<std::string, Span, std::less<>> variables;
  size_t shared_bytes = 0;  // Each static shared variable has a place of its own, whichever kernel uses it.
  std::deque<Function> functions;
  std::vector<void*> allocations;
};

}  // namespace stand_in::ptx
