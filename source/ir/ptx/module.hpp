// A PTX module: its declarations, and edits to its variables. Malformed input fails with INVALID_IMAGE.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace cp::ptx {

struct Module {
  std::string name;
  std::string text;
};

struct Outline {
  struct Kernel {
    std::string symbol;
    size_t parameters = 0;
  };
  struct Variable {
    std::string symbol;
    size_t size = 0;  // Zero for an array of unknown length.
    bool constant = false;
    bool defined = false;      // Otherwise .extern.
    bool initialised = false;  // With something other than zeros.
    bool linked = false;       // Other modules see it.
  };
  std::string version;  // "8.7"
  std::string target;   // "sm_90a"
  std::vector<Kernel> kernels;
  std::vector<Variable> variables;   // In .global and .const.
  std::vector<std::string> exports;  // Functions and variables that no other module may define.
};

// The module's declarations, without analysing any function.
Outline outline(const Module& module);

// Turns the definitions of these .global variables into .extern declarations.
void make_external(Module& module, const std::vector<std::string>& symbols);

struct Slot {
  std::string symbol;   // The 64-bit .const variable that holds the address.
  bool define = false;  // This module defines the slot; otherwise it is .extern.
};

// Makes the code read the addresses of these .extern .global variables from slots. Returns false, and changes
// nothing, if an address is needed before the code runs, as in another variable's initialiser.
bool use_slots(Module& module, const std::map<std::string, Slot, std::less<>>& slots);

}  // namespace cp::ptx
