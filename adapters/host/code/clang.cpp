#include "clang.hpp"

#include <algorithm>
#include <filesystem>

#include "architecture.hpp"
#include "embedded/assert_h.hpp"
#include "embedded/cp_host_math_h.hpp"
#include "embedded/cp_host_warp_h.hpp"
#include "embedded/kernel_h.hpp"
#include "embedded/prelude_h.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/library.hpp"
#include "support/process.hpp"

namespace cp::host {
namespace {

using Words = std::vector<std::string>;

// The vendors' headers are empty, since the prelude has what device code takes from them.
constexpr std::pair<std::string_view, std::string_view> headers[] = {
    {"cp_host_prelude.h", embedded::prelude_h},
    {"cp_host_math.h", embedded::cp_host_math_h},
    {"cp_host_warp.h", embedded::cp_host_warp_h},
    {"assert.h", embedded::assert_h},
    {"cp/kernel.h", embedded::kernel_h},
    {"cuda_runtime.h", ""},
    {"vector_types.h", ""},
    {"vector_functions.h", ""},
    {"cuda_fp16.h", "#error the host has no half type"},
    {"cuda_bf16.h", "#error the host has no bfloat16 type"},
    {"cooperative_groups.h", "#error the host has no cooperative groups"},
    {"device_launch_parameters.h", ""},
    {"hip/hip_runtime.h", ""}};

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::string find_program(const Words& names) {
  return find_file(names, search_path("PATH") + Words{"/usr/bin"});
}

std::string find_clang() {
  const std::string chosen = environment("CP_CLANG");
  if (chosen.empty()) return find_program({"clang-19", "clang-20", "clang-21", "clang-22", "clang-18"});
  if (chosen.find('/') == std::string::npos) return find_program({chosen});
  return chosen.starts_with('/') && is_file(chosen) ? chosen : "";
}

std::string require_clang() {
  if (std::string path = find_clang(); !path.empty()) return path;
  if (const std::string chosen = environment("CP_CLANG"); !chosen.empty()) {
    fail(CP_RESULT_ERROR_UNAVAILABLE, "CP_CLANG is '", chosen,
         "', which is neither the absolute path of a file nor a program on PATH");
  }
  fail(CP_RESULT_ERROR_UNAVAILABLE,
       "the host compiles kernels with clang, but none of clang-18 to clang-22 is on PATH or in /usr/bin; "
       "install one, or set CP_CLANG");
}

std::string run_clang(const TemporaryFolder& folder, std::string_view input, const Words& arguments,
                      std::string& log) {
  write_file(folder / "input", input);
  const Words command = Words{require_clang(), "--no-default-config", "-fno-crash-diagnostics",
                              "-fno-discard-value-names", "-Qunused-arguments"} +
                        arguments + Words{folder / "input", "-o", folder / "output"};
  const ProcessResult result = run_process(command, {"TMPDIR=" + folder.path()});
  std::string messages;
  for (std::string_view line : split(result.output, '\n')) {
    line = line.substr(0, line.find(" when compiling for sm_"));
    if (!line.empty()) messages += cat(line, '\n');
  }
  log += messages;
  if (result.status != 0) {
    fail(CP_RESULT_ERROR_BUILD_FAILED,
         messages.empty() ? cat("clang ended with status ", result.status) : messages);
  }
  if (!is_file(folder / "output"))
    fail(CP_RESULT_ERROR_BUILD_FAILED, "with these options clang wrote no code");
  return read_file(folder / "output");
}

// The lines that name the temporary file would make equal builds differ.
std::string without_file_name(std::string ir) {
  for (const std::string_view start : {"; ModuleID", "source_filename"}) {
    if (ir.starts_with(start)) ir.erase(0, ir.find('\n') + 1);
  }
  return ir;
}

// Loops are left whole, or unrolled completely, so that the loop over threads can be vectorised around them.
Words device_options(const std::string& level) {
  return {level,
          "-S",
          "-emit-llvm",
          "-fno-vectorize",
          "-fno-slp-vectorize",
          "-mllvm",
          "-unroll-runtime=false",
          "-mllvm",
          "-unroll-allow-partial=false",
          "-Xclang",
          "-target-feature",
          "-Xclang",
          "+ptx60"};
}

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') literal += '\\';
    literal += c == '\n' || c == '\r' ? ' ' : c;
  }
  return literal + '"';
}

// Clang's spelling of an NVRTC option.
std::string respelled(const std::string& option) {
  static constexpr std::pair<std::string_view, std::string_view> spellings[] = {
      {"--use_fast_math", "-ffast-math"},
      {"-use_fast_math", "-ffast-math"},
      {"--fmad=false", "-ffp-contract=off"},
      {"-fmad=false", "-ffp-contract=off"},
      {"--fmad=true", "-ffp-contract=on"},
      {"-fmad=true", "-ffp-contract=on"},
      {"--include-path=", "-I"},
      {"--pre-include=", "--include="},
      {"--disable-warnings", "-w"}};
  for (const auto& [theirs, ours] : spellings) {
    if (option.starts_with(theirs)) return cat(ours, option.substr(theirs.size()));
  }
  return option;
}

}  // namespace

Clang::Clang(const Words& options, std::string& log) : architecture_(native_architecture()), log_(log) {
  for (size_t i = 0; i < options.size(); ++i) {
    const std::string option = respelled(options[i]);
    if (option.starts_with("-O")) {
      level_ = option;
    } else if (option.starts_with("-march=")) {
      if (option != "-march=native") architecture_ = option.substr(option.find('=') + 1);
      check_known(architecture_);
    } else if (option == "-mllvm" && i + 1 < options.size()) {
      host_options_ = host_options_ + Words{option, options[++i]};
    } else if (option.starts_with("-Rpass") || (option.starts_with("-f") && option.ends_with("vectorize"))) {
      host_options_.push_back(option);
    } else if (option.starts_with("-m")) {
      fail(CP_RESULT_ERROR_UNSUPPORTED, "the option ", option,
           ": choose the host's instructions with -march");
    } else if (option.starts_with("-g") && option != "-g0") {
      fail(CP_RESULT_ERROR_UNSUPPORTED, "the option ", option, ": host kernels have no debug information");
    } else {
      source_options_.push_back(option);
      if (option.ends_with("unroll-loops")) host_options_.push_back(option);
    }
  }
}

std::string Clang::identity() {
  const std::string path = find_clang();
  std::string text = path.empty() ? "no clang" : file_identity(path);
  for (const auto& [name, contents] : headers) text += cat('\n', name, '\n', contents);
  return text;
}

std::string Clang::compile_source(const core::Unit& unit) const {
  const TemporaryFolder folder;
  for (const auto& [name, contents] : headers) {
    const std::string path = folder / cat("include/", name);
    std::filesystem::create_directories(parent_folder(path));
    write_file(path, contents);
  }
  // Contraction is decided by each expression, not by what the optimiser happens to see.
  const Words language{"-x",
                       "cuda",
                       "--cuda-device-only",
                       "--cuda-gpu-arch=sm_60",
                       "--cuda-path=" + folder.path(),
                       "-nocudainc",
                       "-nocudalib",
                       "-fgpu-rdc",
                       "-cuid=libcp",
                       "-std=c++17",
                       "-ffp-contract=on",
                       "-fno-math-errno",
                       "-fkeep-persistent-storage-variables",
                       "-isystem",
                       folder / "include",
                       "-include",
                       folder / "include/cp_host_prelude.h",
                       "-iquote",
                       parent_folder(unit.name)};
  const std::string source = cat("#line 1 ", string_literal(unit.name), '\n', without_bom(unit.code));
  return without_file_name(
      run_clang(folder, source, language + device_options(level_) + source_options_, log_));
}

std::string Clang::inline_calls(std::string_view ir) const {
  const Words language{"-x",           "ir",        cat("--target=", device_triple),
                       "-march=sm_60", "-nogpulib", "-Wno-unknown-cuda-version"};
  return run_clang(TemporaryFolder(), ir, language + device_options(level_), log_);
}

Words Clang::host_options() const {
  return Words{"-x",  "ir", "-Wno-override-module", "-Wno-pass-failed", "-fPIC", "-march=" + architecture_,
               level_} +
         host_options_;
}

std::string Clang::optimise(std::string_view ir) const {
  return without_file_name(
      run_clang(TemporaryFolder(), ir, host_options() + Words{"-S", "-emit-llvm"}, log_));
}

// The library names no other: the loader binds what it leaves undefined.
std::string Clang::make_library(std::string_view ir, Passes passes) const {
  Words options = host_options() + Words{"-shared", "-nostdlib", "-Wl,-Bsymbolic,-z,now,-z,noexecstack"};
  if (passes == Passes::none) options = options + Words{"-Xclang", "-disable-llvm-passes"};
  return run_clang(TemporaryFolder(), cat("source_filename = \"kernels\"\n", ir), options, log_);
}

std::string disassemble_library(std::string_view library) {
  const std::string objdump = find_program({"objdump", "llvm-objdump"});
  if (objdump.empty()) fail(CP_RESULT_ERROR_UNAVAILABLE, "disassembling needs objdump, which is not on PATH");
  const TemporaryFolder folder;
  write_file(folder / "kernels", library);
  const ProcessResult result =
      run_process({objdump, "-d", "--no-show-raw-insn", folder / "kernels"}, {"LC_ALL=C"});
  if (result.status != 0) fail(CP_RESULT_ERROR_INVALID_IMAGE, result.output);
  return result.output.substr(std::min(result.output.find("Disassembly"), result.output.size()));
}

}  // namespace cp::host
