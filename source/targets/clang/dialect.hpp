// How CUDA or HIP source is read, on any target: as bare device code, or as a whole file with its host code.
#pragma once

#include <functional>

#include "build/job.hpp"
#include "support/files.hpp"

namespace cp::clang {

class Dialect {
 public:
  // Reads --language, -rdc and -cuid, and leaves the other options. Fails with INVALID_ARGUMENT for a wrong
  // value.
  explicit Dialect(const Strings& options);

  const Strings& other_options() const { return others_; }

  // The source is device code alone, with no header that it did not include.
  bool bare() const { return language_.empty(); }

  // Returns what `compile` makes of the unit. With no --language it is tried as bare device code first, and
  // as a whole file if that fails with BUILD_FAILED. `log` is the one that `compile` adds to, and keeps only
  // one try's messages.
  using Compile = std::function<std::string(const Dialect&)>;
  std::string compile(const build::Unit& unit, std::string& log, const Compile& compile) const;

  // Writes libcp's headers into `folder`, and returns the options with which clang reads the unit for the
  // target that `target_macro` names, such as __CP_HOST__. The caller adds -x and the target.
  Strings for_clang(const build::Unit& unit, const TemporaryFolder& folder,
                    std::string_view target_macro) const;

  // Takes the IR that clang wrote, before any pass. Gives static variables and kernels the symbols by which
  // the host looks them up, and hides from the linker what no other unit can use.
  std::string with_final_symbols(std::string ir, const std::string& unit_name) const;

 private:
  std::string language_;  // "cuda", "hip", or empty.
  bool given_ = false;    // --language chose it, so the host code's own compile says which variables it uses.
  bool relocatable_ = false;
  std::string unit_id_ = "libcp";
  Strings others_;
};

}  // namespace cp::clang
