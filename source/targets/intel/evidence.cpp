#include "targets/intel/evidence.hpp"

#include <algorithm>
#include <mutex>

#include "policy/syntax/names.hpp"
#include "targets/intel/ocloc.hpp"

namespace cp::intel {
namespace {

using namespace policy::spirv;

// kernel void probe(global uint* from, global uint* to) { *to = *from; }
Module probe_module() {
  const Words start{spv::MagicNumber,
                    0x10000,
                    0,
                    1,
                    0,
                    3U << spv::WordCountShift | spv::OpMemoryModel,
                    spv::AddressingModelPhysical64,
                    spv::MemoryModelOpenCL};
  Module module({reinterpret_cast<const char*>(start.data()), 4 * start.size()}, "probe");
  for (const uint32_t capability : {spv::CapabilityAddresses, spv::CapabilityKernel})
    module.intern(spv::OpCapability, 0, {capability});
  const Id word = module.intern(spv::OpTypeInt, 0, {32, 0});
  const Id pointer = module.intern(spv::OpTypePointer, 0, {spv::StorageClassCrossWorkgroup, word});
  const Id nothing = module.intern(spv::OpTypeVoid, 0, {});
  const Id signature = module.intern(spv::OpTypeFunction, 0, {nothing, pointer, pointer});
  const Id kernel = module.new_id(), from = module.new_id(), to = module.new_id(), value = module.new_id();
  module.add({spv::OpEntryPoint, 0, 0, with_string({spv::ExecutionModelKernel, kernel}, "probe")});
  // Member by member: GCC 12 destroys the parts of one nested initialiser twice if an allocation fails.
  Function& probe = module.functions.emplace_back();
  probe.definition = {spv::OpFunction, nothing, kernel, {spv::FunctionControlMaskNone, signature}};
  for (const Id parameter : {from, to})
    probe.parameters.push_back({spv::OpFunctionParameter, pointer, parameter});
  probe.body.push_back({spv::OpLabel, 0, module.new_id()});
  probe.body.push_back({spv::OpLoad, word, value, {from}});
  probe.body.push_back({spv::OpStore, 0, 0, {to, value}});
  probe.body.push_back({spv::OpReturn});
  return module;
}

bool works(const std::string& target, Mechanism mechanism) {
  Module module = probe_module();
  policy::Report report;
  lower(module, policy::parse_rules("probe:0=stream\nprobe:1=bypass_l1", "probe"), {target, mechanism},
        report);
  std::string log;
  return unconfirmed(report,
                     disassemble_with_ocloc(compile_with_ocloc(module.write(), target, {}, log), target))
      .empty();
}

// Builtins come first. The compiler keeps a decoration as a note on an ordinary access, and drops that note
// when it merges or splits the access.
Compiler probe(const std::string& target) {
  for (const Mechanism mechanism : {Mechanism::builtins, Mechanism::decorations}) {
    try {
      if (works(target, mechanism)) return {target, mechanism};
    } catch (const Error& error) {
      if (error.code() == CP_RESULT_ERROR_UNAVAILABLE) return {target, Mechanism::none, error.what()};
      if (error.code() != CP_RESULT_ERROR_BUILD_FAILED) throw;
    }
  }
  return {target, Mechanism::none, "Intel's compiler gives it no cache controls"};
}

// Whether the disassembly has a "message", Intel's memory instruction, with this control: for example
// "load.ugm.d32x4.a64.st.uc". Only a64 counts, since the loads that fetch a kernel's arguments are a32.
bool has_message(std::string_view code, cp_access_kind_t kind, std::string_view control) {
  const std::string_view verb = kind == CP_ACCESS_KIND_LOAD ? "load" : "store";
  const std::string ending = cat(".a64.", control);
  for (size_t at = code.find(ending); at != code.npos; at = code.find(ending, at + 1))
    if (code.substr(code.find_last_of(" \t\n", at) + 1).starts_with(verb)) return true;
  return false;
}

}  // namespace

const Compiler& compiler_for(const std::string& target) {
  static std::mutex mutex;
  static auto& known = *new std::map<std::string, Compiler>;  // Never destroyed: builds may come at exit.
  const std::scoped_lock lock(mutex);
  const auto found = known.find(target);
  return found != known.end() ? found->second : known.emplace(target, probe(target)).first->second;
}

std::vector<policy::Entry*> unconfirmed(policy::Report& report,
                                        const std::map<std::string, std::string>& code) {
  // Where the compiler puts functions that it does not inline or copy into their kernel.
  const std::string shared_functions = "Intel_Symbol_Table_Void_Program";
  std::vector<policy::Entry*> missing;
  for (policy::Entry& entry : report.entries) {
    if (!entry.applied) continue;
    const auto shows = [&](const std::string& symbol) {
      const auto found = code.find(symbol);
      return found != code.end() &&
             has_message(found->second, entry.kind, control_for(entry.kind, entry.applied).isa);
    };
    if (!shows(policy::variant_symbol(entry.kernel, entry.variant)) && !shows(shared_functions))
      missing.push_back(&entry);
  }
  return missing;
}

}  // namespace cp::intel
