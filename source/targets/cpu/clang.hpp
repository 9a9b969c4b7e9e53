// Running clang. Each step adds its diagnostics to `log`, and fails with BUILD_FAILED.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "build/toolchain.hpp"
#include "ir/llvm/ir.hpp"
#include "targets/cpu/debug_options.hpp"

namespace cp::cpu {

// Clang's CUDA front end gives address spaces, one way to pass structs, and barriers that it never copies.
// Only its IR is used: nothing of this target reaches the machine code.
inline constexpr std::string_view device_triple = "nvptx64-nvidia-cuda";

class Clang {
 public:
  Clang(const std::vector<std::string>& given, std::string& log);

  const std::string& architecture() const { return architecture_; }
  // For IR that was already vectorised for `architecture`. Fails with UNSUPPORTED if -march names another.
  void keep_architecture(const std::string& architecture, const std::string& name);
  const build::OptionUses& uses() const { return uses_; }
  const DebugOptions& debug() const { return debug_; }

  // These two give device IR, which describes one thread. The first has defined its arithmetic
  // (arithmetic.hpp).
  std::string compile_source(const build::Unit& unit) const;
  std::string inline_calls(std::string_view ir) const;

  // These take host IR.
  std::string optimise(std::string_view ir) const;
  // Adds AddressSanitizer's checks before any optimiser can remove an access that is out of bounds.
  std::string instrument(llvm::Module module) const;
  std::string to_bitcode(std::string_view ir) const;
  enum class Passes { all, none };
  std::string make_library(std::string_view ir, Passes passes) const;

 private:
  std::vector<std::string> host_options() const;

  DebugOptions debug_;
  build::OptionUses uses_;
  std::string architecture_;
  bool architecture_given_ = false;
  std::string level_ = "-O3";
  std::vector<std::string> source_options_;
  std::vector<std::string> host_options_;
  std::vector<std::string> unrolling_;  // For every step that optimises.
  std::string& log_;
};

std::string disassemble_library(std::string_view library);

}  // namespace cp::cpu
