#include "targets/spirv/front_end.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "ir/spirv/module.hpp"
#include "targets/clang/arithmetic.hpp"
#include "targets/clang/dialect.hpp"
#include "targets/clang/driver.hpp"
#include "targets/clang/hip_source.hpp"
#include "targets/clang/math_options.hpp"
#include "targets/spirv/function_pointers.hpp"
#include "targets/spirv/linked_ir.hpp"
#include "targets/spirv/llvm_tools.hpp"
#include "targets/spirv/optimiser.hpp"
#include "targets/spirv/source_unit.hpp"
#include "targets/spirv/specialize.hpp"

namespace cp::spirv {
namespace {

using namespace clang;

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

Strings unoptimised_ir() { return {"-O2", "-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes"}; }

std::string compile_opencl_c(const build::Unit& unit, std::string& log) {
  const TemporaryFolder folder;
  const Strings language{"-x",
                         "cl",
                         "--target=spir64",
                         "-cl-std=CL3.0",
                         "-fkeep-persistent-storage-variables",
                         "-iquote",
                         parent_folder(unit.name)};
  return without_file_name(run_clang(folder, named_source(unit.name, unit.code),
                                     language + unoptimised_ir() + source_options(unit.options), log));
}

// These let kernels use <new>, <complex> and <algorithm>. For SPIR-V, clang does not search them by itself.
Strings wrapper_headers() {
  const Tool clang = find_clang();
  if (!clang.found()) return {};
  const std::string root = std::filesystem::canonical(clang.path()).parent_path().parent_path();
  for (const char* versions : {"/lib/clang/", "/lib64/clang/"}) {
    for (const std::string& version : list_folder(root + versions)) {
      const std::string folder = cat(root, versions, version, "/include/cuda_wrappers");
      if (is_file(folder + "/new")) return {"-isystem", folder};
    }
  }
  return {};
}

// Clang's HIP front end gives C++ with template kernels, and pointers that need no address space.
llvm::Module read_source(const build::Unit& unit, const Dialect& dialect, const Strings& more,
                         std::string& log) {
  const TemporaryFolder folder;
  const Strings target{"--offload=spirv64", "-ffp-contract=on", std::string(casts_as_calls),
                       "-Xclang=-fwhole-program-vtables", "-Xclang=-flto-unit"};
  const Strings options = target + unoptimised_ir() + dialect.for_clang(unit, folder, "__CP_SPIRV__") +
                          source_options(dialect.other_options()) + wrapper_headers() + more;
  std::string ir = without_file_name(compile_hip(folder, named_source(unit.name, unit.code), options, log));
  ir = with_virtual_calls_noted(std::move(ir), unit.name);
  return llvm::parse(unit.name, dialect.with_final_symbols(std::move(ir), unit.name));
}

std::string compile_source(const build::Unit& unit, std::string& log) {
  return Dialect(unit.options).compile(unit, log, [&](const Dialect& dialect) {
    llvm::Module module = read_source(unit, dialect, {}, log);
    note_impossible_calls(module, [&] {
      std::string repeated;
      // For SPIR-V, clang's driver passes over -g.
      return read_source(unit, dialect, {"-Xclang=-debug-info-kind=line-tables-only"}, repeated);
    });
    lower_source_unit(module);
    define_arithmetic(module, SaturatingCalls::are_casts);
    return print(module);
  });
}

// What the output may use: as little as its inputs do, so that old drivers take it.
struct Allowed {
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

std::string link_through_ir(const build::Job& job, Specializer& specializer, std::string& log) {
  Allowed allowed;
  Strings parts;
  Strings names;
  for (const build::Unit& unit : job.units) {
    names.push_back(unit.name);
    if (unit.format != CP_FORMAT_SPIRV) {
      parts.push_back(unit.code);
      continue;
    }
    // The way to IR turns specialization constants into plain ones.
    allowed.include(Module(unit.code, unit.name));
    parts.push_back(run_tool("llvm-spirv", {"-r", "--spirv-target-env=SPV-IR"},
                             {specializer.apply(unit.code, unit.name)}, unit.name, log,
                             CP_RESULT_ERROR_INVALID_IMAGE));
  }
  const std::string subject = join(names);
  const bool is_text = parts.size() == 1 && job.units[0].format != CP_FORMAT_SPIRV;
  const std::string linked =
      is_text ? parts[0] : run_tool("llvm-link", {"-S", "--suppress-warnings"}, parts, subject, log);
  const std::string bitcode = optimised(linked, level_in(job.options), subject, log);
  const size_t logged = log.size();
  try {
    return run_tool("llvm-spirv", allowed.options(), {bitcode}, subject, log);
  } catch (const Error& error) {
    // The optimiser can still make an integer that SPIR-V lacks, such as i4. Then only the driver optimises.
    if (log.find("InvalidBitWidth", logged) != std::string::npos) {
      log.resize(logged);
      return run_tool("llvm-spirv", allowed.options(), {optimised(linked, "-O0", subject, log)}, subject,
                      log);
    }
    // llvm-spirv does not say where the cause is, and on some it just crashes.
    if (error.code() == CP_RESULT_ERROR_BUILD_FAILED)
      refuse_inexpressible(run_tool("opt", {"-S"}, {bitcode}, subject, log), subject);
    throw;
  }
}

}  // namespace

std::string front_end_identity() {
  std::string text = clang_identity() + device_code_identity();
  for (const char* tool : {"llvm-link", "opt", "llvm-spirv"}) text += find_tool(tool).identity();
  return text;
}

Strings front_end_compilers() {
  const Tool translator = find_tool("llvm-spirv");
  return {describe_clang(), translator.describe("llvm-spirv", translator.version(), {{19}, {19}})};
}

build::Unit translate_unit(const build::Unit& unit, std::string& log) {
  if (unit.format == CP_FORMAT_SOURCE) return {unit.name, CP_FORMAT_LLVM_IR, compile_source(unit, log)};
  if (unit.format == CP_FORMAT_OPENCL_C) return {unit.name, CP_FORMAT_LLVM_IR, compile_opencl_c(unit, log)};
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
