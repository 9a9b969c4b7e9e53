// Builds with AMD's compiler for offline targets, and reading their disassembly.
#pragma once

#include <map>
#include <set>

#include "catch.hpp"
#include "failure.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

using Strings = std::vector<std::string>;

inline cp::Image input(const std::string& name) { return cp::Image::from_file("test/hip/inputs/" + name); }

struct Built {
  Built(const std::string& target, const cp::Image& image, const cp::BuildOptions& options = {})
      : device(cp::Device::offline(target)), program(cp::Context(device), image) {
    program.build(options);
  }

  std::string output(cp_output_t which) const { return std::string(program.output(device, which)); }

  cp::Device device;
  cp::Program program;
};

struct Access {
  std::string text;
  std::string mnemonic;
  std::string bits;  // "sc0 sc1"
  bool loads;
};

// Each instruction of the disassembly, after the name of its function.
inline std::vector<std::pair<std::string, std::string>> instructions_in(const Built& built) {
  std::vector<std::pair<std::string, std::string>> found;
  const std::string listing = built.output(CP_OUTPUT_ASSEMBLY);
  std::string function;
  for (const std::string_view line : cp::split(listing, '\n')) {
    if (line.ends_with(':')) function = line.substr(0, line.size() - 1);
    if (line.starts_with('\t')) found.emplace_back(function, cp::trim(line.substr(0, line.find("//"))));
  }
  return found;
}

// Each function's vector loads and stores.
inline std::map<std::string, std::vector<Access>> accesses_in(const Built& built) {
  std::map<std::string, std::vector<Access>> found;
  for (const auto& [function, text] : instructions_in(built)) {
    const std::string mnemonic = text.substr(0, text.find(' '));
    const bool loads = mnemonic.find("_load") != mnemonic.npos;
    if (!cp::is_one_of(mnemonic.substr(0, 4), {"glob", "flat", "buff"}) ||
        (!loads && mnemonic.find("_store") == mnemonic.npos))
      continue;
    Strings bits;
    for (const std::string_view word : cp::split(text, ' ')) {
      if (cp::is_one_of(word, {"glc", "slc", "dlc", "sc0", "sc1", "nt"}) || word.starts_with("th:") ||
          word.starts_with("scope:"))
        bits.emplace_back(word);
    }
    found[function].push_back({text, mnemonic, cp::join(bits, " "), loads});
  }
  return found;
}
