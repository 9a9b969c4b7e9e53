#include "support/clang.hpp"

#include "support/files.hpp"

namespace cp {

Tool find_clang() {
  const std::string chosen = environment("CP_CLANG");
  if (chosen.empty()) {
    return {"clang", on_path({"clang-19", "clang-20", "clang-21", "clang-22", "clang-18"}),
            "kernels are compiled with it: install one of clang-18 to clang-22, or set CP_CLANG"};
  }
  // Nothing is run by a relative path.
  const Strings paths = chosen.starts_with('/')           ? Strings{chosen}
                        : chosen.find('/') == chosen.npos ? on_path({chosen})
                                                          : Strings{};
  return {"clang", paths,
          cat("CP_CLANG is '", chosen, "', and must be an absolute path or a program on PATH")};
}

}  // namespace cp
