#include "targets/spirv/optimiser.hpp"

#include <algorithm>

#include "embedded/spirv_messages_hip.hpp"
#include "embedded/spirv_pauses_hip.hpp"
#include "embedded/spirv_protocol_h.hpp"
#include "targets/clang/cuda_headers.hpp"
#include "targets/clang/denormals.hpp"
#include "targets/clang/driver.hpp"
#include "targets/clang/inline_ptx.hpp"
#include "targets/spirv/linked_ir.hpp"
#include "targets/spirv/llvm_tools.hpp"
#include "targets/spirv/pauses.hpp"
#include "targets/spirv/source_unit.hpp"

namespace cp::spirv {
namespace {

std::string device_source() {
  return cat(
      "#include <cp_device/keywords.h>\n#include <cp_device/primitives.h>\n#include "
      "<cp_device/targets/spirv.h>\n",
      embedded::spirv_protocol_h, embedded::spirv_messages_hip, embedded::spirv_pauses_hip);
}

// PoCL 7.1 takes a phi of one value and of undefined ones for that value, and after a barrier computes it
// again, wrongly.
std::string with_defined_phis(std::string_view ir) {
  std::string defined;
  for (const std::string_view each : split(ir, '\n')) {
    std::string line(each);
    if (line.starts_with("  %") && line.find(" = phi ") != std::string::npos) {
      for (const std::string_view undefined : {"[ undef,", "[ poison,"}) {
        for (size_t at = 0; (at = line.find(undefined, at)) != std::string::npos;)
          line.replace(at, undefined.size(), "[ zeroinitializer,");
      }
    }
    defined += line + '\n';
  }
  return defined;
}

class Optimiser {
 public:
  Optimiser(const std::string& level, const std::string& subject, std::string& log)
      : passes_(cat("-passes=default<", level.substr(1), ">,globaldce")),
        optimises_(level != "-O0"),
        subject_(subject),
        log_(log) {}

  std::string run(const std::string& linked) {
    llvm::Module module = parse(linked);
    make_whole_program(module);
    const bool flushes = linked.find(clang::flush_attribute) != std::string::npos;
    if (!flushes && !may_pause_or_report(linked) && !has_impossible_calls(linked) &&
        linked.find(clang::refusal_marker) == std::string::npos)
      return opt({passes_}, print(module));

    // At -O0 clang marks functions so that opt would skip the passes that are needed below.
    for (auto& [group, attributes] : module.attributes)
      attributes = clang::replaced(attributes, " optnone ", " ");
    inline_pauses(module);
    // Clang leaves it to simplifycfg, which other levels have, to end a thread's code at a trap.
    module = parse(opt({passes_ + (optimises_ ? "" : ",function(simplifycfg)"), "-S"}, print(module)));
    clang::refuse_marked_code(module, "SPIR-V");
    refuse_impossible_calls(module);
    // SPIR-V's own mode for flushing is an extension, and OpenCL's option is only a hint and covers double
    // too.
    for (llvm::Function& function : module.functions) {
      if (clang::flushes_denormals(function, module))
        flush_denormals(function, module, clang::Flush::everything);
    }
    const bool in_rounds = replace_pauses(module);
    if (!needs_device_code(module)) return opt({}, with_defined_phis(print(module)));
    if (in_rounds) {
      module = parse(opt({"-passes=reg2mem", "-S"}, print(module)));
      add_meetings(module);
    }
    const std::string whole = run_tool("llvm-link", {"--only-needed", "--internalize", "--suppress-warnings"},
                                       {print(module), device_code()}, subject_, log_);
    // A thread may resume inside a loop, and a driver need not take a loop with two entries.
    const std::string passes = passes_ + (in_rounds ? ",function(lower-switch,fix-irreducible)" : "");
    return opt({}, with_defined_phis(opt({passes, "-S"}, whole)));
  }

 private:
  llvm::Module parse(const std::string& text) const { return llvm::parse(subject_, text); }

  // Vectors are the driver's business: it runs threads side by side.
  std::string opt(const Strings& options, const std::string& input) const {
    return run_tool("opt", options + Strings{"-vectorize-loops=false", "-vectorize-slp=false"}, {input},
                    subject_, log_);
  }

  std::string device_code() const {
    const TemporaryFolder folder;
    clang::write_headers(folder, clang::cuda_headers());
    const Strings options{"-x",
                          "hip",
                          "--offload=spirv64",
                          "--cuda-device-only",
                          "-nogpuinc",
                          "-nogpulib",
                          "-fgpu-rdc",
                          "-cuid=libcp",
                          "-std=c++17",
                          "-O2",
                          "-S",
                          "-emit-llvm",
                          "-Xclang",
                          "-disable-llvm-passes",
                          "-D__CP_SPIRV__",
                          "-isystem",
                          folder / "include"};
    llvm::Module module =
        parse(clang::without_file_name(clang::run_clang(folder, device_source(), options, log_)));
    make_library(module);
    return print(module);
  }

  std::string passes_;
  bool optimises_;
  const std::string& subject_;
  std::string& log_;
};

}  // namespace

std::string device_code_identity() { return device_source(); }

std::string optimised(const std::string& linked, const std::string& level, const std::string& subject,
                      std::string& log) {
  return Optimiser(level, subject, log).run(linked);
}

}  // namespace cp::spirv
