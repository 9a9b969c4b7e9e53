#include "targets/spirv/front_end.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "embedded/prelude_h.hpp"
#include "ir/spirv/module.hpp"
#include "support/library.hpp"
#include "targets/clang/denormals.hpp"
#include "targets/clang/driver.hpp"
#include "targets/clang/math_options.hpp"
#include "targets/spirv/function_pointers.hpp"
#include "targets/spirv/linked_ir.hpp"
#include "targets/spirv/specialize.hpp"

namespace cp::spirv {
namespace {

using namespace clang;

std::vector<Header> headers() {
  return kernel_headers({{"cp_spirv_prelude.h", embedded::prelude_h}, {"hip/hip_runtime.h", ""}});
}

// The IR changes with each version, so a tool must be of clang's own: the one beside it, or with its number.
Tool find_tool(const std::string& name) {
  Tool clang = find_clang();
  if (!clang.found()) return clang;
  const std::string real = std::filesystem::canonical(clang.path());
  Strings paths{cat(parent_folder(real), '/', name)};
  if (const size_t end = real.find_last_of("0123456789") + 1; end >= 2) {
    const std::string numbered = cat(name, '-', real.substr(end - 2, 2));
    paths = paths + on_path({numbered}) + in_folders(dependency_folders("spirv"), {"bin/" + numbered});
  }
  return {name, paths,
          cat("making SPIR-V needs the one of the same version as ", clang.path(), ": run scripts/setup")};
}

// Runs one of LLVM's tools on `inputs`, which are contents, and returns what it writes.
std::string run_tool(const std::string& name, Strings arguments, const Strings& inputs,
                     const std::string& subject, std::string& log,
                     cp_result_t failure = CP_RESULT_ERROR_BUILD_FAILED) {
  const TemporaryFolder folder;
  for (size_t i = 0; i < inputs.size(); ++i)
    write_file(arguments.emplace_back(folder / cat("part", i)), inputs[i]);
  const auto tidy = [crashed = false](std::string_view line) mutable {
    crashed |= line.starts_with("PLEASE submit");  // A stack trace follows.
    // LLVM has no code generator for spir64, and none is needed.
    return std::string(crashed || line.find("failed to create target machine") != line.npos ? "" : line);
  };
  return find_tool(name).run({arguments + Strings{"-o", folder / "output"},
                              {folder / "output"},
                              subject,
                              failure,
                              {"LLVM_DISABLE_CRASH_REPORT=1", "LLVM_DISABLE_SYMBOLIZATION=1"},
                              tidy},
                             log);
}

Strings source_options(const Strings& options) {
  const MathOptions math(options);
  Strings kept = math.for_clang();
  for (const std::string& option : math.others) {
    if (option.starts_with("-g") && option != "-g0")
      fail(CP_RESULT_ERROR_UNSUPPORTED, "the option ", option, ": libcp's SPIR-V has no debug information");
    if (!is_for_driver_alone(option)) kept.push_back(respelled(option));
  }
  return kept;
}

std::string level_in(const Strings& options) {
  std::string level = "-O2";
  for (const std::string& option : options) {
    if (option == "-cl-opt-disable") return "-O0";
    if (is_level(option)) level = option;
  }
  return level;
}

// Clang's HIP front end gives C++ with template kernels, and pointers that need no address space.
Strings language_of(const build::Unit& unit, const TemporaryFolder& folder) {
  if (unit.format == CP_FORMAT_OPENCL_C) return {"-x", "cl", "--target=spir64", "-cl-std=CL3.0"};
  write_headers(folder, headers());
  return {"-x",
          "hip",
          "--offload=spirv64",
          "--cuda-device-only",
          "-nogpuinc",
          "-nogpulib",
          "-fgpu-rdc",
          "-cuid=libcp",
          "-std=c++17",
          "-ffp-contract=on",
          "-fno-math-errno",
          "-Xclang=-fwhole-program-vtables",
          "-Xclang=-flto-unit",
          "-isystem",
          folder / "include",
          "-include",
          folder / "include/cp_spirv_prelude.h"};
}

std::string compile(const build::Unit& unit, std::string& log) {
  const TemporaryFolder folder;
  const Strings common{"-O2",
                       "-S",
                       "-emit-llvm",
                       "-Xclang",
                       "-disable-llvm-passes",
                       "-fkeep-persistent-storage-variables",
                       "-iquote",
                       parent_folder(unit.name)};
  std::string ir =
      without_file_name(run_clang(folder, named_source(unit.name, unit.code),
                                  language_of(unit, folder) + common + source_options(unit.options), log));
  // Every unit gets this variable, under the one name that keeps equal builds equal.
  if (const size_t at = ir.find("\n@__hip_cuid_"); at != std::string::npos)
    ir.insert(ir.find('=', at) + 1, " weak");
  return with_virtual_calls_noted(std::move(ir), unit.name);
}

// What the output may use: as little as its inputs do, so that old drivers take it.
struct Dialect {
  uint32_t minor_version = 2;
  std::set<std::string> extensions;

  void include(const Module& module) {
    minor_version = std::max(minor_version, module.version >> 8 & 0xFF);
    for (const auto& instruction : module.globals) {
      if (instruction.op == spv::OpExtension) extensions.insert('+' + instruction.string_at(0));
    }
  }

  Strings options() const {
    Strings words{cat("--spirv-max-version=1.", minor_version)};
    if (!extensions.empty()) words.push_back("--spirv-ext=" + join(extensions, ","));
    return words;
  }
};

// Takes and returns optimised bitcode. It adds instructions that flush, since SPIR-V's own mode
// for that is an extension, and OpenCL's option is only a hint and covers double too.
std::string with_flushing(const std::string& bitcode, const std::string& subject, std::string& log) {
  llvm::Module module = llvm::parse(subject, run_tool("opt", {"-S"}, {bitcode}, subject, log));
  for (llvm::Function& function : module.functions) {
    if (flushes_denormals(function, module)) flush_denormals(function, module, Flush::everything);
  }
  return run_tool("opt", {}, {print(module)}, subject, log);
}

std::string link_through_ir(const build::Job& job, Specializer& specializer, std::string& log) {
  Dialect dialect;
  Strings parts;
  Strings names;
  for (const build::Unit& unit : job.units) {
    names.push_back(unit.name);
    if (unit.format != CP_FORMAT_SPIRV) {
      parts.push_back(unit.code);
      continue;
    }
    // The way to IR turns specialization constants into plain ones.
    dialect.include(Module(unit.code, unit.name));
    parts.push_back(run_tool("llvm-spirv", {"-r", "--spirv-target-env=SPV-IR"},
                             {specializer.apply(unit.code, unit.name)}, unit.name, log,
                             CP_RESULT_ERROR_INVALID_IMAGE));
  }
  const std::string subject = join(names);
  const bool is_text = parts.size() == 1 && job.units[0].format != CP_FORMAT_SPIRV;
  const std::string linked =
      is_text ? parts[0] : run_tool("llvm-link", {"-S", "--suppress-warnings"}, parts, subject, log);
  // Vectors are the driver's business: it runs threads side by side.
  std::string optimised =
      run_tool("opt", {level_in(job.options), "-vectorize-loops=false", "-vectorize-slp=false"},
               {as_whole_program(linked, names[0])}, subject, log);
  if (linked.find(flush_attribute) != std::string::npos) optimised = with_flushing(optimised, subject, log);
  try {
    return run_tool("llvm-spirv", dialect.options(), {optimised}, subject, log);
  } catch (const Error& error) {
    // llvm-spirv does not say where the cause is, and on some it just crashes.
    if (error.code() == CP_RESULT_ERROR_BUILD_FAILED)
      refuse_inexpressible(run_tool("opt", {"-S"}, {optimised}, subject, log), subject);
    throw;
  }
}

}  // namespace

std::string front_end_identity() {
  std::string text = identity(headers());
  for (const char* tool : {"llvm-link", "opt", "llvm-spirv"}) text += find_tool(tool).identity();
  return text;
}

Strings front_end_compilers() {
  const Tool translator = find_tool("llvm-spirv");
  return {describe_clang(), translator.describe("llvm-spirv", translator.version(), {{19}, {19}})};
}

build::Unit translate_unit(const build::Unit& unit, std::string& log) {
  if (unit.format == CP_FORMAT_SOURCE || unit.format == CP_FORMAT_OPENCL_C)
    return {unit.name, CP_FORMAT_LLVM_IR, compile(unit, log)};
  if (unit.format == CP_FORMAT_SPIRV) {
    const Module module(unit.code, unit.name);
    const auto model = std::ranges::find(module.globals, spv::OpMemoryModel, &spirv::Instruction::op);
    if (model == module.globals.end() || model->at(0) != spv::AddressingModelPhysical64)
      module.refuse("this is not SPIR-V for kernels with 64-bit pointers");
  }
  return unit;
}

bool is_portable(const build::Unit& unit) {
  return unit.format == CP_FORMAT_SPIRV || (unit.format == CP_FORMAT_LLVM_IR &&
                                            unit.code.find("\ntarget triple = \"spir") != std::string::npos);
}

std::string link_units(const build::Job& job, std::string& log) {
  Specializer specializer(job.constants);
  const build::Unit& first = job.units.at(0);
  const bool whole =
      job.units.size() == 1 && first.format == CP_FORMAT_SPIRV && std::ranges::none_of(job.options, is_level);
  std::string module =
      specializer.apply(whole ? first.code : link_through_ir(job, specializer, log), first.name);
  specializer.require_all_found();
  return module;
}

bool is_level(std::string_view option) {
  return is_one_of(option, {"-O0", "-O1", "-O2", "-O3", "-Os", "-Oz"});
}

bool is_for_driver_alone(std::string_view option) {
  return option.starts_with("-ze-") || option.starts_with("-cl-intel-");
}

Strings driver_options(const Strings& options) {
  Strings kept;
  std::ranges::copy_if(options, std::back_inserter(kept), [](std::string_view option) {
    return is_for_driver_alone(option) || (option.starts_with("-cl-") && !option.starts_with("-cl-std="));
  });
  return kept;
}

}  // namespace cp::spirv
