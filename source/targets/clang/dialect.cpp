#include "targets/clang/dialect.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "support/error.hpp"
#include "targets/clang/cuda_headers.hpp"
#include "targets/clang/driver.hpp"
#include "targets/clang/static_variables.hpp"

namespace cp::clang {
namespace {

// A guess, which only decides whose errors are shown where both tries fail.
bool seems_whole(std::string_view code) {
  return std::ranges::any_of(split(code, '\n'), [](std::string_view line) {
    const auto has = [&](std::string_view part) { return line.find(part) != std::string_view::npos; };
    return has("<<<") || has("main(") || (has("#include") && !has("<cp/"));
  });
}

// Up to LLVM 19, metadata says which of NVIDIA's functions are kernels. Otherwise their calling convention
// does.
std::set<std::string> kernels_of(const llvm::Module& module) {
  std::set<std::string> kernels;
  for (const auto& [name, node] : module.metadata) {
    if (node.find("!\"kernel\"") != std::string::npos)
      llvm::for_each_name(node, "@", [&](std::string_view kernel) { kernels.emplace(kernel); });
  }
  for (const llvm::Function& function : module.functions) {
    if (function.prefix.find("_kernel ") != std::string::npos) kernels.insert(function.name);
  }
  return kernels;
}

// The optimiser then removes the functions that no kernel reaches, which may use what the target lacks.
void hide_functions(llvm::Module& module) {
  const std::set<std::string> kernels = kernels_of(module);
  for (llvm::Function& function : module.functions) {
    if (function.blocks.empty() || kernels.contains(function.name)) continue;
    if (std::ranges::none_of(std::array{"internal", "private", "linkonce_odr", "available_externally"},
                             [&](const char* word) { return llvm::has_word(function.prefix, word); })) {
      function.prefix = "internal " + llvm::without_words(function.prefix, {"weak", "weak_odr", "dso_local",
                                                                            "hidden", "protected"});
    }
  }
}

// Clang renames a static variable once it sees host code use it. Kernels that came earlier keep the old name.
std::string with_twins_joined(llvm::Module module) {
  llvm::Renaming renaming;
  for (const llvm::Global& global : module.globals) {
    const std::string symbol = llvm::symbol_of(global.name);
    if (const size_t at = symbol.find("__static__"); at != std::string::npos)
      renaming[llvm::name_of('@', symbol.substr(0, at))] = global.name;
  }
  std::erase_if(module.globals, [&](const llvm::Global& global) { return renaming.contains(global.name); });
  return llvm::renamed(print(module), renaming);
}

}  // namespace

Dialect::Dialect(const Strings& options) {
  for (const std::string& option : options) {
    const size_t equals = option.find('=');
    const std::string name = option.substr(0, equals);
    const std::string value = equals == std::string::npos ? "" : option.substr(equals + 1);
    const auto one_of = [&](std::string_view first, std::string_view second) -> const std::string& {
      if (value == first || value == second) return value;
      fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the option ", name, " takes ", first, " or ", second, ", not '",
           value, "'");
    };
    if (name == "--language") {
      language_ = one_of("cuda", "hip");
      given_ = true;
    } else if (is_one_of(name, {"-rdc", "--relocatable-device-code"})) {
      relocatable_ = one_of("true", "false") == "true";
    } else if (name == "-cuid") {
      unit_id_ = value;
    } else {
      others_.push_back(option);
    }
  }
}

std::string Dialect::compile(const build::Unit& unit, std::string& log, const Compile& compile) const {
  if (given_) return compile(*this);
  const size_t logged = log.size();
  try {
    return compile(*this);
  } catch (const Error& as_bare) {
    if (as_bare.code() != CP_RESULT_ERROR_BUILD_FAILED) throw;
    const std::string bare_log = std::exchange(log, log.substr(0, logged));
    Dialect whole = *this;
    whole.language_ =
        unit.name.ends_with(".hip") || unit.code.find("<hip/") != std::string::npos ? "hip" : "cuda";
    try {
      return compile(whole);
    } catch (const Error& as_whole) {
      if (seems_whole(unit.code) && as_whole.code() == CP_RESULT_ERROR_BUILD_FAILED) throw;
      log = bare_log;
      if (!seems_whole(unit.code)) throw Error(as_bare);
      fail(CP_RESULT_ERROR_BUILD_FAILED, as_bare.what(),
           "\nIt could not be tried with host code and standard headers: ", as_whole.what());
    }
  }
}

Strings Dialect::for_clang(const build::Unit& unit, const TemporaryFolder& folder,
                           std::string_view target_macro) const {
  write_headers(folder, cuda_headers());
  Strings options{"--cuda-device-only",
                  "-nogpuinc",
                  "-nogpulib",
                  "-std=c++17",
                  "-fno-math-errno",
                  "-cuid=" + unit_id_,
                  cat("-D", target_macro),
                  "-isystem",
                  folder / "include",
                  "-iquote",
                  parent_folder(unit.name),
                  "-include",
                  folder / (language_ == "hip" ? "include/hip/hip_runtime.h" : "include/cuda_runtime.h")};
  // In `if (lane == 0) v = f(); __shfl_sync(~0u, v, 0)` most lanes pass a variable that has no value. Clang
  // would conclude that those lanes do not exist, and remove the `if`.
  options = options + Strings{"-Xclang", "-no-enable-noundef-analysis"};
  if (relocatable_ || !given_) options.emplace_back("-fgpu-rdc");
  if (!given_) options.emplace_back("-fkeep-persistent-storage-variables");
  if (bare()) return options;
  return options + Strings{language_ == "hip" ? "-D__CP_LANGUAGE_HIP__" : "-D__CP_LANGUAGE_CUDA__",
                           "@" + folder / "include/cp_device/clang_options.txt"};
}

std::string Dialect::with_final_symbols(std::string ir, const std::string& unit_name) const {
  ir = without_host_uses(std::move(ir), unit_name);
  if (!given_) {
    ir = with_single_statics(with_single_statics(std::move(ir), unit_name), unit_name, "__static__");
    return bare() ? ir : without_kept_constants(ir, unit_name);
  }
  // Clang's HIP mode marks static names with dots, which PTX does not allow. Every target takes CUDA's
  // spelling.
  ir = llvm::replace_names(ir, "@$", [](std::string_view name) {
    return replaced(replaced(std::string(name), ".static.", "__static__"), ".intern.", "__intern__");
  });
  llvm::Module module = llvm::parse(unit_name, ir);
  if (relocatable_) return with_twins_joined(std::move(module));
  hide_functions(module);
  return print(module);
}

}  // namespace cp::clang
