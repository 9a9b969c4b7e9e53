// Reading SPIR-V, tracing its pointers and rewriting it, by both mechanisms.
#include <random>
#include <set>

#include "intel.hpp"
#include "policy/spirv/lower.hpp"

using namespace cp::policy;
using cp::policy::spirv::Mechanism;

namespace {

std::string spirv_of(const cp::Image& image) { return Built("pvc", image).output(CP_OUTPUT_LOWERED); }

struct Lowered {
  Lowered(const std::string& input, const std::string& policy, Mechanism mechanism = Mechanism::builtins,
          const std::string& variant = "")
      : module(input, "test") {
    std::vector<Rule> rules = parse_rules(policy, "test");
    for (Rule& rule : rules) rule.variant = variant;
    cp::policy::spirv::lower(module, rules, {"pvc", mechanism}, report);
  }

  // "kernel:operand kind outcome"
  std::set<std::string> outcomes() const {
    std::set<std::string> lines;
    for (const Entry& entry : report.entries)
      lines.insert(cp::cat(entry.kernel, ':', entry.operand, ' ', to_string(entry.kind), ' ',
                           to_string(entry.outcome)));
    return lines;
  }

  cp::policy::spirv::Module module;
  Report report;
};

template <class Work>
cp_result_t result_of(Work work) {
  try {
    work();
  } catch (const cp::Error& error) {
    return error.code();
  }
  return CP_RESULT_SUCCESS;
}

// spirv-val allows one cache control on a pointer, where the extension allows one for each level. So it sees
// each level's on their own.
void check_valid(const cp::policy::spirv::Module& module) {
  for (const uint32_t hidden : {0, 1}) {
    cp::policy::spirv::Module part = module;
    std::erase_if(part.globals, [&](const cp::policy::spirv::Instruction& each) {
      return each.op == spv::OpDecorate &&
             (each.at(1) == cp::policy::spirv::load_control_decoration ||
              each.at(1) == cp::policy::spirv::store_control_decoration) &&
             each.at(2) == hidden;
    });
    CHECK(spirv_tool("val", part.write()).empty());
  }
}

size_t count(const std::string& text, const std::string& part) {
  size_t found = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++found;
  return found;
}

const std::string& flows() {
  static const std::string module = spirv_of(opencl_c(R"(
    typedef struct { ulong count; global const uint* values; } View;
    global uint table[64];
    __attribute__((noinline)) uint sum(const uint* from, uint count) {
      uint total = 0;
      for (const uint* end = from + count; from != end; from += 2) total += *from;
      return total;
    }
    kernel void calls(global const uint* a, global const uint* b, global uint* out, uint n) {
      uint own[8] = {n, n + 1, 3};
      switch (n) { case 1: out[1] = 5; break; case 7: out[n] = sum(own, n); break; case 9: out[3] = 1; }
      *out = sum(a, n) + sum(b, n);
    }
    kernel void either(global const uint* a, global const uint* b, global uint* out, uint n) { *out = (n ? a : b)[n]; }
    kernel void casts(global const uint* a, global uint* out, ulong n) {
      *out = *(global const ushort*)(((ulong)a + 2 * n + 15) & ~15ul);
    }
    kernel void paths(View view, global const uint* global const* rows, global uint* out, uint n) {
      *out = view.values[n] + rows[n][n] + table[n] + table[3];
    }
    kernel void ordered(global uint* counter, volatile global uint* flag) { atomic_add(counter, *flag); }
    kernel void halves(global const half* in, global float* out) { *out = vload_half(1, in); })"));
  return module;
}

}  // namespace

TEST_CASE("A module is written as it was read") {
  CHECK((cp::policy::spirv::Module(flows(), "test").write() == flows()));
}

TEST_CASE("Pointers are followed through calls, phis, selects, casts, structs, tables and variables") {
  const Mechanism mechanism = GENERATE(Mechanism::builtins, Mechanism::decorations);
  const Lowered lowered(
      flows(),
      "calls:a=stream\ncalls:b=bypass_l1\neither:a=stream\neither:b=stream\ncasts:a=stream\n"
      "paths:view+8=stream\npaths:rows[]=stream\npaths:@table=stream\nordered:0=stream\nordered:1=stream",
      mechanism, GENERATE("", "other"));
  CHECK(lowered.outcomes() ==
        std::set<std::string>{"calls:a load applied", "calls:b load applied", "either:a load applied",
                              "either:b load applied", "casts:a load applied", "paths:view+8 load applied",
                              "paths:rows[] load applied", "paths:@table load applied",
                              "ordered:0 atomic preserved", "ordered:1 load preserved"});
  check_valid(lowered.module);
  // The stack's caller keeps the function, and each operand gets a clone.
  CHECK(count(spirv_tool("dis", lowered.module.write()), "\"sum__cp_clone_") == 2);
}

TEST_CASE("An access that cannot take its policy refuses it") {
  for (const char* policy : {"either:a=stream", "halves:in=stream"}) {
    CAPTURE(policy);
    CHECK(result_of([&] { Lowered(flows(), policy); }) == CP_RESULT_ERROR_POLICY_REFUSED);
    CHECK((Lowered(flows(), cp::cat(policy, ",best_effort")).module.write() == flows()));
  }
}

TEST_CASE("Every shape of access gives valid SPIR-V, which a second policy leaves alone") {
  const std::string input = spirv_of(shapes());
  const Mechanism mechanism = GENERATE(Mechanism::builtins, Mechanism::decorations);
  for (const char* policy : {"shapes:in=stream", "shapes:out=stream"})
    check_valid(Lowered(input, policy, mechanism).module);
  const std::string output =
      Lowered(input, "shapes:in=volatile\nshapes:out=volatile", mechanism).module.write();
  check_valid({output, "output"});
  const Lowered again(output, "shapes:in=cached\nshapes:out=cached", mechanism);
  CHECK(again.outcomes() == std::set<std::string>{"shapes:in load preserved", "shapes:out store preserved"});
}

TEST_CASE("Decorations say what the builtins do") {
  // flags, and the words of spirv-dis for the first and the shared cache: of a load, and of a store.
  for (const auto& [flags, words] : std::vector<std::pair<std::string, Strings>>{
           {"cached", {"Cached", "Cached", "WriteBack", "WriteBack"}},
           {"stream", {"Streaming", "Uncached", "Streaming", "Uncached"}},
           {"bypass_l1", {"Uncached", "Cached", "Uncached", "WriteBack"}},
           {"bypass_l2", {"Cached", "Uncached", "WriteThrough", "Uncached"}},
           {"volatile", {"Uncached", "Uncached", "Uncached", "Uncached"}}}) {
    CAPTURE(flags);
    const std::string text = spirv_tool(
        "dis", Lowered(flows(), cp::cat("casts:a=", flags, "\ncasts:out=", flags), Mechanism::decorations)
                   .module.write());
    for (size_t i = 0; i < words.size(); ++i)
      CHECK(count(text, cp::cat("CacheControl", i < 2 ? "Load" : "Store", "INTEL ", i % 2, ' ', words[i],
                                "INTEL")) == 1);
    CHECK(count(text, "OpDecorate") == count(spirv_tool("dis", flows()), "OpDecorate") + 4);
  }
}

TEST_CASE("A struct or array that is loaded whole is moved in parts") {
  const std::string input = spirv_tool("as", R"(
    OpCapability Addresses OpCapability Kernel OpCapability Int8 OpMemoryModel Physical64 OpenCL
    OpEntryPoint Kernel %k "k"
    %void = OpTypeVoid %byte = OpTypeInt 8 0 %word = OpTypeInt 32 0 %float = OpTypeFloat 32
    %two = OpConstant %word 2 %three = OpTypeVector %float 3 %array = OpTypeArray %three %two
    %struct = OpTypeStruct %byte %array %pointer = OpTypePointer CrossWorkgroup %struct
    %signature = OpTypeFunction %void %pointer %pointer
    %k = OpFunction %void None %signature %in = OpFunctionParameter %pointer %out = OpFunctionParameter %pointer
    %entry = OpLabel %value = OpLoad %struct %in OpStore %out %value OpReturn OpFunctionEnd)",
                                       true);
  const std::string output = Lowered(input, "k:0=stream\nk:1=stream").module.write();
  check_valid({output, "output"});
  const std::string text = spirv_tool("dis", output);
  CHECK(count(text, "OpFunctionCall %v3uint") == 2);
  CHECK(count(text, "OpFunctionCall %void") == 3);
  for (const char* offset : {"%ulong_16", "%ulong_32"}) CHECK(count(text, cp::cat(' ', offset, '\n')) == 2);
}

TEST_CASE("Damaged SPIR-V gives an error or a result, and nothing worse") {
  const std::string whole = GENERATE(true, false) ? flows() : spirv_of(shapes());
  std::mt19937 random(1);
  size_t refused = 0;
  for (int round = 0; round < 600; ++round) {
    std::string damaged = round % 10 ? whole : whole.substr(0, random() % whole.size());
    if (round % 10)
      damaged[random() % (damaged.size() / 4) * 4 + (round % 7 ? 0 : random() % 4)] =
          static_cast<char>(random());
    refused += result_of([&] {
                 Lowered(damaged, "*:0=stream,best_effort\n*:1=stream,best_effort", Mechanism::builtins, "v")
                     .module.write();
               }) == CP_RESULT_ERROR_INVALID_IMAGE;
  }
  CHECK(refused > 60);
}
