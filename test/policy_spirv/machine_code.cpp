// The cache controls in what Intel's compiler makes.
#include <map>
#include <set>

#include "intel.hpp"
#include "policy/spirv/lower.hpp"
#include "support/elf.hpp"
#include "support/text.hpp"

namespace {

// scripts/test-stacks sets this variable where the compiler is Intel's current one.
bool is_current() { return !cp::environment("INTEL_IS_CURRENT").empty(); }

Strings targets() {
  return is_current() ? Strings{"pvc", "pvc-vg", "acm-g10", "bmg-g21", "bmg-g31", "lnl-m"}
                      : Strings{"pvc", "acm-g10"};
}

cp::Image kernel_with(const std::string& statements) {
  return cp::Image::from_code("#include <cp/kernel.h>\nCP_KERNEL void k(uint32_t* p) { " + statements + "; }",
                              "k.cu");
}

struct Message {
  bool load;
  std::string data;     // "d32x4"
  std::string control;  // "st.uc", or empty.
};

// The messages to global memory of each kernel, from comments such as "load.ugm.d32x4.a64.st.uc".
std::map<std::string, std::vector<Message>> messages_of(const Built& built) {
  std::map<std::string, std::vector<Message>> messages;
  const std::string code = built.output(CP_OUTPUT_ASSEMBLY);
  std::string kernel;
  for (const std::string_view line : cp::split(code, '\n')) {
    if (line.starts_with("//.kernel ")) kernel = line.substr(10);
    for (const std::string_view word : cp::split(line, ' ')) {
      const auto parts = cp::split(word, '.');
      if (parts.size() < 4 || parts[1] != "ugm" || parts[3] != "a64") continue;
      messages[kernel].push_back({parts[0].starts_with("load"), std::string(parts[2]),
                                  parts.size() > 5 ? cp::cat(parts[4], '.', parts[5]) : ""});
    }
  }
  return messages;
}

// An operand's messages are known by their data: `a` and `x` move words, `b` and `y` bytes.
constexpr const char* operands = R"(
  #define PARAMETERS(T) global const T* a, global const uchar* b, global T* x, global uchar* y
  kernel void scalar(PARAMETERS(float)) { size_t i = get_global_id(0); x[i] = a[i] + 1; y[i] = b[i] + 1; }
  kernel void vector(PARAMETERS(float4)) { size_t i = get_global_id(0); x[i] = a[i] + 1; y[i] = b[i] + 1; }
  kernel void uniform(PARAMETERS(float)) { x[0] = a[0] + 1; y[0] = b[0] + 1; }
  kernel void adjacent(PARAMETERS(float)) {
    size_t i = get_global_id(0);
    float first = a[4 * i], second = a[4 * i + 1], third = a[4 * i + 2], fourth = a[4 * i + 3];
    x[4 * i] = first + 1; x[4 * i + 1] = second * 2; x[4 * i + 2] = third - 3; x[4 * i + 3] = fourth / 4;
    y[i] = b[i] + 1;
  })";

using Controls = std::set<std::string>;

Controls controls_of(const std::vector<Message>& messages, bool load, std::string_view data) {
  Controls found;
  for (const Message& message : messages)
    if (message.load == load && message.data.starts_with(data)) found.insert(message.control);
  return found;
}

}  // namespace

TEST_CASE("Each policy is in the machine code, on its operand and on no other") {
  const std::string target = GENERATE(from_range(targets()));
  const std::vector<std::array<std::string, 4>> cases{
      {"cached", "cached", "ca.ca", "wb.wb"},
      {"stream", "stream", "st.uc", "st.uc"},
      {"l1", "bypass_l1", "uc.ca", "uc.wb"},
      {"l2", "bypass_l2", "ca.uc", "wt.uc"},
      {"neither", "bypass_l1,bypass_l2", "uc.uc", "uc.uc"},
      {"coherent", "volatile", "uc.uc", "uc.uc"},
      {"through", "load.cached,store.write_through", "ca.ca", "wt.uc"},
      {"nearest", "keep,best_effort", "ca.ca", "wb.wb"},
      {"share", "keep(40%),best_effort", "ca.ca", "wb.wb"}};
  cp::BuildOptions options{.variants = {{"bytes", {"*:b=stream", "*:y=bypass_l1"}}}};
  for (const auto& [name, flags, load, store] : cases)
    options.variants.push_back({name, {"*:a=" + flags, "*:x=" + flags}});
  const Built built(target, opencl_c(operands), options);
  const auto messages = messages_of(built);
  const auto plain = messages_of(Built(target, opencl_c(operands)));

  size_t checked = 0;
  for (const cp_kernel_info_t& kernel : built.program.kernels(built.device)) {
    CAPTURE(target, kernel.name, kernel.variant);
    std::map<std::pair<bool, std::string>, Controls> expected;
    for (const bool load : {true, false})
      for (const char* data : {"d32", "d8"})
        expected[{load, data}] = controls_of(plain.at(kernel.name), load, data);
    for (const auto& [name, flags, load, store] : cases) {
      if (name != kernel.variant) continue;
      expected[{true, "d32"}] = {load};
      expected[{false, "d32"}] = {store};
    }
    if (kernel.variant == std::string("bytes")) {
      expected[{true, "d8"}] = {"st.uc"};
      expected[{false, "d8"}] = {"uc.wb"};
    }
    for (const auto& [which, controls] : expected) {
      CAPTURE(which.first, which.second);
      CHECK(controls.size() == 1);
      CHECK(controls_of(messages.at(kernel.symbol), which.first, which.second) == controls);
    }
    ++checked;
  }
  CHECK(checked == 4 * (cases.size() + 2));
  CHECK(spirv_tool("val", built.output(CP_OUTPUT_LOWERED)).empty());
}

TEST_CASE("A kernel and its variant each keep their own policy") {
  const Built built("pvc", opencl_c(operands),
                    {.policies = {"scalar:a=stream"}, .variants = {{"other", {"scalar:a=bypass_l1"}}}});
  std::map<std::string, Controls> loads;
  for (const cp_kernel_info_t& kernel : built.program.kernels(built.device))
    if (kernel.name == std::string("scalar"))
      loads[kernel.variant] = controls_of(messages_of(built).at(kernel.symbol), true, "d32");
  CHECK(loads == std::map<std::string, Controls>{{"", {"st.uc"}}, {"other", {"uc.ca"}}});
}

TEST_CASE("No shape of access loses its controls") {
  const std::string target = GENERATE(from_range(targets()));
  const Built built(target, shapes(), {.policies = {"shapes:in=stream", "shapes:out=bypass_l1"}});
  const std::vector<Message> messages = messages_of(built).at("shapes");
  CHECK(messages.size() > 100);
  CHECK(controls_of(messages, true, "") == Controls{"st.uc"});
  CHECK(controls_of(messages, false, "") == Controls{"uc.wb"});
}

TEST_CASE("The current compiler honours SPV_INTEL_cache_controls on every shape of access", "[.][current]") {
  const std::string target = GENERATE("pvc", "acm-g10", "bmg-g21");
  cp::spirv::Module module(Built(target, shapes()).output(CP_OUTPUT_LOWERED), "shapes");
  cp::policy::Report report;
  cp::policy::spirv::lower(module, cp::policy::parse_rules("shapes:in=stream\nshapes:out=bypass_l1", "test"),
                           {target, cp::policy::spirv::Mechanism::decorations}, report);
  const auto messages = messages_of(Built(target, cp::Image::from_code(module.write(), "shapes.spv")));
  CHECK(controls_of(messages.at("shapes"), true, "") == Controls{"st.uc"});
  CHECK(controls_of(messages.at("shapes"), false, "") == Controls{"uc.wb"});
}

TEST_CASE("Bundles and policy lines hold for a chip that they name as an earlier release did",
          "[.][current]") {
  const auto [earlier, target, same_code] = GENERATE(table<std::string, std::string, bool>(
      {{"intel-e20b", "bmg-g21", true}, {"intel-64a0", "lnl-m", true}, {"pvc", "pvc-vg", false}}));
  CAPTURE(earlier);
  const cp::BuildOptions options{.policies = {earlier + " k:p=stream"}};
  const Built first(earlier, kernel_with("*p = 1"), options);
  const Built loaded(target, cp::Image::from_code(first.output(CP_OUTPUT_BUNDLE), "k.cpb"));
  CHECK((loaded.output(CP_OUTPUT_BINARY) == first.output(CP_OUTPUT_BINARY)) == same_code);
  const cp::Image binary =
      cp::Image::from_code(Built(target, kernel_with("*p = 1")).output(CP_OUTPUT_BINARY), "k.bin");
  CHECK_FAILS(Built(target, binary, options), CP_RESULT_ERROR_UNSUPPORTED, "cannot take the policy");
  for (const Built& built : {loaded, Built(target, kernel_with("*p = 1"), options)})
    CHECK(controls_of(messages_of(built).at("k"), false, "") == Controls{"st.uc"});
}

// Ponte Vecchio has no atomic messages on the host's memory.
TEST_CASE("On pvc an atomic load or store is a plain one, which a fence takes past the first-level cache") {
  const auto [statement, expected] = GENERATE(table<std::string, std::string>(
      {{"p[1] = cp_atomic_load<CP_ORDER_RELAXED, CP_SCOPE_DEVICE>(p)", "invalidate load store"},
       {"p[1] = cp_atomic_load<CP_ORDER_RELAXED, CP_SCOPE_SYSTEM>((uint64_t*)p)", "invalidate load store"},
       {"cp_atomic_store<CP_ORDER_RELAXED, CP_SCOPE_SYSTEM>(p, 1)", "store evict"},
       {"p[1] = cp_load_acquire(p)", "invalidate load invalidate store"},
       {"cp_signal(p, 1)", "evict store evict"}}));
  const std::string code = Built("pvc", kernel_with(statement)).output(CP_OUTPUT_ASSEMBLY);
  CAPTURE(statement, code);
  Strings steps;
  for (const std::string_view word : cp::split(code, ' ')) {
    const auto parts = cp::split(word, '.');
    if (parts.size() < 4 || parts[1] != "ugm" || (parts[0] != "fence" && !parts[3].starts_with("a64")))
      continue;
    const std::string step(parts[0] == "fence" ? parts[2] : parts[0]);
    if (step != "none" && (steps.empty() || steps.back() != step)) steps.push_back(step);
  }
  CHECK(cp::join(steps, " ") == expected);
}

TEST_CASE("An order at system scope gets the system's fence, or is refused where there is none") {
  const auto image = [](const std::string& statement) {
    return kernel_with("p[1] = 2; " + statement + "; p[2] = p[3]");
  };
  const auto [statement, releases, acquires] = GENERATE(table<std::string, bool, bool>(
      {{"cp_signal(p, 1)", true, false},
       {"cp_wait(p, 1, 1000)", false, true},
       {"__threadfence_system()", true, true},
       {"cp_atomic_add<CP_ORDER_SEQ_CST, CP_SCOPE_SYSTEM>(p, 1)", true, true},
       {"cp_atomic_add<CP_ORDER_RELAXED, CP_SCOPE_SYSTEM>(p, 1)", false, false},
       {"cp_atomic_add<CP_ORDER_SEQ_CST, CP_SCOPE_DEVICE>(p, 1); __threadfence(); __syncthreads()", false,
        false}}));
  INFO(statement);
  const std::string code = Built("pvc", image(statement)).output(CP_OUTPUT_ASSEMBLY);
  INFO(code);
  CHECK((code.find("fence.ugm.evict.sysrel") != code.npos) == releases);
  CHECK((code.find("fence.ugm.invalidate.sysacq") != code.npos) == acquires);
  if (releases || acquires) {
    CHECK_FAILS(Built("acm-g10", image(statement)), CP_RESULT_ERROR_UNSUPPORTED, "system scope");
  } else {
    CHECK_NOTHROW(Built("acm-g10", image(statement)));
  }
  CHECK_NOTHROW(Built("intel-9a49", image(statement)));  // It is integrated.
}

TEST_CASE("The compiler's own atomics, and so cp_load_acquire and cp_store_release, have system scope") {
  const auto [statement, fence] = GENERATE(table<std::string, std::string>(
      {{"p[1] = cp_load_acquire(p)", "sysacq"},
       {"cp_store_release(p, 1u)", "sysrel"},
       {"__atomic_fetch_add(p, 1u, __ATOMIC_RELEASE)", "sysrel"},
       {"__atomic_compare_exchange_n(p, p + 1, 2u, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)", "sysacq"}}));
  INFO(statement);
  const cp::Image image = kernel_with(statement);
  CHECK(Built("pvc", image).output(CP_OUTPUT_ASSEMBLY).find(fence) != std::string::npos);
  CHECK_FAILS(Built("acm-g10", image), CP_RESULT_ERROR_UNSUPPORTED, "system scope");
}

TEST_CASE("An initial value that points into a variable is its offset, and a relocation") {
  const cp::Image image =
      GENERATE(opencl_c("global long table[4] = {1}; global long* global cursor = &table[3];"
                        "kernel void k(global long* out) { *out = *cursor; }"),
               cp::Image::from_code("__device__ long table[4] = {1}; __device__ long* cursor = &table[3];"
                                    "__global__ void k(long* out) { *out = *cursor; }",
                                    "test.cu"));
  const std::string binary = Built("pvc", image).output(CP_OUTPUT_BINARY);
  const cp::Elf file(cp::Bytes(std::string_view(binary).substr(binary.find(ELFMAG)), "the binary"));
  const std::optional<cp::Bytes> relocations = file.contents(".rel.data.global");
  REQUIRE(relocations);
  CHECK(file.contents(".data.global")->at<uint64_t>(relocations->at<Elf64_Rel>(0).r_offset) == 24);
}

TEST_CASE("What a target cannot do is unsupported") {
  for (const std::string& target : targets())
    CHECK_FAILS(Built(target, opencl_c(operands), {.policies = {"scalar:a=keep"}}),
                CP_RESULT_ERROR_UNSUPPORTED, "evict last");
  const char* const tiger_lake = "intel-9a49";
  CHECK_FAILS(Built(tiger_lake, opencl_c(operands), {.policies = {"scalar:a=stream"}}),
              CP_RESULT_ERROR_UNSUPPORTED, "no cache controls");
  const Built lenient(tiger_lake, opencl_c(operands), {.policies = {"scalar:a=stream,best_effort"}});
  CHECK(lenient.program.report(lenient.device).at(0).outcome == CP_OUTCOME_UNSUPPORTED);
  CHECK_FAILS(cp::Device::offline("intel-0bd5"), CP_RESULT_ERROR_NOT_FOUND, "pvc");
  CHECK_FAILS(cp::Device::offline("intel-0bd4"), CP_RESULT_ERROR_NOT_FOUND, "pvc-vg");
  CHECK_FAILS(Built("intel-0000", opencl_c(operands)), CP_RESULT_ERROR_BUILD_FAILED, "intel-0000");
}

TEST_CASE("An access that the compiler removed is not reported as honoured") {
  const cp::Image image = cp::Image::from_code(spirv_tool("as", R"(
    OpCapability Addresses OpCapability Kernel OpMemoryModel Physical64 OpenCL OpEntryPoint Kernel %k "k"
    %void = OpTypeVoid %word = OpTypeInt 32 0 %pointer = OpTypePointer CrossWorkgroup %word
    %signature = OpTypeFunction %void %pointer
    %k = OpFunction %void None %signature %in = OpFunctionParameter %pointer
    %entry = OpLabel %unused = OpLoad %word %in OpReturn OpFunctionEnd)",
                                                          true),
                                               "unused.spv");
  CHECK_FAILS(Built("pvc", image, {.policies = {"k:0=stream"}}), CP_RESULT_ERROR_UNSUPPORTED,
              "compiler's output has no");
  const Built lenient("pvc", image, {.policies = {"k:0=stream,best_effort"}});
  CHECK(lenient.program.report(lenient.device).at(0).applied == 0);
}

TEST_CASE("A kernel's name may be longer than a file's") {
  const std::string name(300, 'k');
  const Built built("pvc", opencl_c("kernel void " + name + "(global uint* x) { x[get_global_id(0)] = 1; }"),
                    {.policies = {"*:x=stream"}});
  CHECK(controls_of(messages_of(built).at(name), false, "") == Controls{"st.uc"});
}
