// The modifiers that cp_load, cp_store and enqueued transfers become, in the machine code of each vendor.
#include <array>
#include <map>
#include <regex>
#include <set>

#include "offline.hpp"
#include "policy/syntax/rule.hpp"

namespace {

// Each kernel copies one element of each width between two ranks.
constexpr const char* widths = R"(
  struct __attribute__((aligned(16))) Wide { float parts[4]; };
  template <cp_access_flags_t Loads, cp_access_flags_t Stores, class... T>
  CP_DEVICE inline __attribute__((always_inline)) void copy(const cp_heap_t& heap, char* to, const char* from) {
    const uint32_t i = cp_thread_id(0);
    (cp_copy<Loads, Stores>(heap, (T*)to + i, 1, (const T*)from + i, 2), ...);
  }
  #define KERNEL(name, Loads, Stores) \
    CP_KERNEL void with_##name(cp_heap_t heap, char* to, const char* from) { \
      copy<CP_ACCESS_##Loads, CP_ACCESS_##Stores, char, short, float, double, Wide>(heap, to, from); \
    }
)";

struct Row {
  std::string loads;  // Flags, without CP_ACCESS_.
  std::string stores;
  std::string load_modifier;
  std::string store_modifier;
  bool loads_halves = false;  // Whether 16 bytes move as twice 8.
  bool stores_halves = false;
};

struct Machine {
  std::string target;
  std::string instruction;  // A pattern whose first group is the direction.
  std::string size;         // These two are made of its groups.
  std::string modifier;
  std::array<std::string, 5> load_sizes;
  std::array<std::string, 5> store_sizes;
};

using Instructions = std::multiset<std::string>;

std::map<std::string, Instructions> instructions_of(const Machine& machine, const std::string& listing) {
  const std::regex heading(R"(^(?:\.text\.|//\.kernel )?((?:with|copy|fill)_\w+):?\s*$)");
  const std::regex instruction(machine.instruction);
  std::map<std::string, Instructions> found;
  std::string kernel;
  for (const std::string_view view : cp::split(listing, '\n')) {
    const std::string line(view);
    std::smatch match;
    if (line.find('_') != line.npos && std::regex_search(line, match, heading)) kernel = match[1];
    if (std::regex_search(line, match, instruction)) {
      const bool loads = cp::lower_case(match.str(1)).starts_with('l');
      found[kernel].insert(cp::cat(loads ? "load " : "store ", match.format(machine.size), ' ',
                                   cp::trim(match.format(machine.modifier))));
    }
  }
  return found;
}

// In the kernels of enqueued copies and fills, every access to global memory has its side's modifier.
void check_transfers(const Machine& machine, const Row& row) {
  const cp::Device device = cp::Device::offline(machine.target);
  const auto flag = [](const std::string& name) { return cp::policy::parse_policy(name).store; };
  cp_program_handle_t handle = nullptr;
  cp::check(cpContextBuildTransfers(cp::Context(device).get(), device.get(), flag(row.loads),
                                    flag(row.stores), &handle));
  const cp::Program program(handle);
  auto found = instructions_of(machine, std::string(program.output(device, CP_OUTPUT_ASSEMBLY)));
  REQUIRE(found.size() == 5);
  for (const auto& [kernel, instructions] : found) {
    INFO(kernel);
    std::set<std::string> modifiers;
    for (const std::string& instruction : instructions) {
      const auto words = cp::split(instruction, ' ');
      // A fill loads only its pattern, which is an argument.
      if (kernel.starts_with("fill_") && words[0] == "load") continue;
      modifiers.insert(cp::cat(words[0], instruction.substr(words[0].size() + 1 + words[1].size())));
    }
    std::set<std::string> expected{"store " + row.store_modifier};
    if (kernel.starts_with("copy_")) expected.insert("load " + row.load_modifier);
    CHECK(modifiers == expected);
  }
}

// Returns the listing.
std::string check(const Machine& machine, const std::vector<Row>& rows) {
  std::string code = widths;
  for (size_t i = 0; i < rows.size(); ++i)
    code += cp::cat("KERNEL(", i, ", ", rows[i].loads, ", ", rows[i].stores, ")\n");
  const Offline offline(machine.target, code);
  std::string listing = offline.build().output(CP_OUTPUT_ASSEMBLY);
  auto found = instructions_of(machine, listing);
  for (size_t i = 0; i < rows.size(); ++i) {
    const Row& row = rows[i];
    INFO(row.loads << ", " << row.stores);
    Instructions expected;
    const auto expect = [&](const char* verb, const auto& sizes, const std::string& modifier, bool halves) {
      for (size_t width = 0; width < sizes.size() + halves; ++width)
        expected.insert(cp::cat(verb, sizes.at(std::min<size_t>(width, halves ? 3 : 4)), ' ', modifier));
    };
    expect("load ", machine.load_sizes, row.load_modifier, row.loads_halves);
    expect("store ", machine.store_sizes, row.store_modifier, row.stores_halves);
    CHECK(found[cp::cat("with_", i)] == expected);
    check_transfers(machine, row);
  }
  CHECK(offline.report().size() == 10 * rows.size());
  for (const cp_report_entry_t& entry : offline.report()) {
    CHECK(entry.operand == std::string("<source>"));
    CHECK(entry.outcome == CP_OUTCOME_APPLIED);
  }
  CHECK(offline.output(CP_OUTPUT_LOWERED).find("needs_libcp") == std::string::npos);
  return listing;
}

}  // namespace

TEST_CASE("Each policy, in source and on a transfer, is in the machine code of sm_90, at each width") {
  const std::array<std::string, 5> sizes{".U8", ".U16", "", ".64", ".128"};
  const Machine nvidia{"sm_90", R"( (LD|ST)G?\.E(\.EF)?(\.U8|\.U16|\.64|\.128)?(\S*) )", "$3", "$2$4", sizes,
                       sizes};
  const std::string others = check(nvidia, {{"CACHED", "CACHED", ".STRONG.SM", ".STRONG.SM"},
                                            {"STREAM", "STREAM", ".EF", ".EF"},
                                            {"BYPASS_L1", "BYPASS_L1", ".STRONG.GPU", ".STRONG.GPU"},
                                            {"VOLATILE", "VOLATILE", ".STRONG.SYS", ".STRONG.SYS"},
                                            {"STREAM", "WRITE_THROUGH", ".EF", ".STRONG.SYS"}});

  // A priority in L2 is no modifier. It is in the descriptor, which takes the place of the kernel's usual
  // one.
  const std::string kept = check(nvidia, {{"KEEP", "KEEP", "", ""}});
  const std::string usual_descriptor = "c[0x0][0x208]";
  CHECK_THAT(others, contains(usual_descriptor));
  CHECK_THAT(kept, !contains(usual_descriptor));
}

TEST_CASE("Each policy, in source and on a transfer, is in the machine code of gfx942, at each width") {
  check({"gfx942",
         R"((?:global|flat)_(load|store)_(\w+) .*, (?:off|s\[\S+)(?: offset:\S+)?((?: sc0| sc1| nt)*))",
         "$2",
         "$3",
         {"ubyte", "ushort", "dword", "dwordx2", "dwordx4"},
         {"byte", "short", "dword", "dwordx2", "dwordx4"}},
        {{"CACHED", "CACHED", "", ""},
         {"STREAM", "STREAM", "nt", "nt"},
         {"BYPASS_L1", "BYPASS_L1", "sc1", "sc1", true, true},
         {"VOLATILE", "VOLATILE", "sc0 sc1", "sc0 sc1"},
         {"STREAM", "WRITE_THROUGH", "nt", "sc0 sc1", false, true}});
}

TEST_CASE("Each policy, in source and on a transfer, is in the machine code of pvc, at each width") {
  const std::array<std::string, 5> sizes{"d8u32", "d16u32", "d32", "d64", "d32x4"};
  check({"pvc", R"((load|store)\.ugm\.(\w+)\.a64\.?(\S*))", "$2", "$3", sizes, sizes},
        {{"CACHED", "CACHED", "ca.ca", "wb.wb"},
         {"STREAM", "STREAM", "st.uc", "st.uc"},
         {"BYPASS_L1", "BYPASS_L1", "uc.ca", "uc.wb"},
         {"BYPASS_L2", "BYPASS_L2", "ca.uc", "wt.uc"},
         {"VOLATILE", "VOLATILE", "uc.uc", "uc.uc"},
         {"STREAM", "WRITE_THROUGH", "st.uc", "wt.uc"}});
}
