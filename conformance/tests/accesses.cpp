// The loads and stores of <cp/kernel.h> that carry a policy, also between the ranks of a heap.
#include <cp/heap_type.h>

#include <deque>
#include <map>
#include <set>

#include "harness/builds.hpp"

using namespace conformance;

namespace {

constexpr uint32_t threads = 64;
constexpr uint32_t own_rank = 1;

// Each move has four rows of the heap: one to read, and one each for get, put and copy to write.
constexpr const char* move_source = R"(
  struct __attribute__((aligned(16))) Wide { uint32_t parts[4]; };
  struct Loose { uint16_t parts[4]; };
  template <cp_access_flags_t Loads, cp_access_flags_t Stores, class T>
  CP_DEVICE inline void move(const cp_heap_t& heap, CP_GLOBAL char* rows, uint32_t from, uint32_t to) {
    CP_GLOBAL T* p = (CP_GLOBAL T*)rows + cp_thread_id(0);
    cp_get<Loads, Stores>(heap, p + 64, p, from);
    cp_put<Loads, Stores>(heap, p + 128, to, p);
    cp_copy<Loads, Stores>(heap, p + 192, to, p, from);
  })";

struct Move {
  cp_access_flags_t loads;
  cp_access_flags_t stores;
  std::string type;
  size_t width;
};

// No policy, and then each one that the device advertises.
std::vector<cp_access_flags_t> flags_for(cp_access_kind_t side) {
  std::vector<cp_access_flags_t> flags{0};
  for (const PolicyFlag& flag : all_policy_flags())
    if (flag.advertised && flag.side == side) flags.push_back(flag.flag);
  return flags;
}

// A symmetric heap of three allocations, and what they should hold.
struct Heap {
  explicit Heap(size_t size) {
    for (uint32_t rank = 0; rank < view.size; ++rank) {
      buffers.emplace_back(size).write(expected.emplace_back(random_bytes(size, rank + 1)));
      view.bases[rank] = reinterpret_cast<uint64_t>(buffers[rank].at());
    }
  }
  void check() const {
    for (uint32_t rank = 0; rank < view.size; ++rank) {
      INFO("in the heap of rank " << rank);
      same(buffers[rank].bytes(), expected[rank]);
    }
  }

  cp_heap_t view{.rank = own_rank, .size = 3};
  std::deque<Buffer> buffers;
  Strings expected;
};

// Each side of each move is reported as applied, and nothing else is.
void check_report(cp_program_handle_t program, const std::vector<Move>& moves) {
  using Side = std::pair<cp_access_kind_t, cp_access_flags_t>;
  std::set<Side> wanted;
  std::set<Side> reported;
  for (const Move& move : moves) {
    if (move.loads) wanted.emplace(CP_ACCESS_KIND_LOAD, move.loads);
    if (move.stores) wanted.emplace(CP_ACCESS_KIND_STORE, move.stores);
  }
  for (const cp_report_entry_t& entry : report(program)) {
    INFO(entry.before << " -> " << entry.after << " " << entry.reason);
    CHECK(entry.operand == std::string("<source>"));
    CHECK(entry.outcome == CP_OUTCOME_APPLIED);
    CHECK(entry.applied == entry.requested);
    CHECK(*entry.after != '\0');
    reported.emplace(entry.kind, entry.requested);
  }
  CHECK(reported == wanted);
}

void check_moves(const std::vector<Move>& moves) {
  std::string code = move_source;
  code += "CP_KERNEL void moves(cp_heap_t heap, CP_GLOBAL char* own, uint32_t from, uint32_t to) {\n";
  size_t size = 0;
  for (const Move& move : moves) {
    code += "move<" + std::to_string(move.loads) + ", " + std::to_string(move.stores) + ", " + move.type +
            ">(heap, own + " + std::to_string(size) + ", from, to);\n";
    size += 4 * move.width * threads;
  }
  const Program program = built(code + "}", {.devices = {device()}});
  if (has(CP_FEATURE_OPERAND_POLICIES)) check_report(program, moves);
  for (const auto& ranks : {std::pair{own_rank, own_rank}, {0, 2}, {2, 2}, {own_rank, 0}, {2, own_rank}}) {
    const uint32_t from = ranks.first;
    const uint32_t to = ranks.second;
    INFO("from rank " << from << " to rank " << to);
    Heap heap(size);
    ok(launch(queue(), get_kernel(program, "moves"), shape(1, threads), heap.view,
              heap.buffers[own_rank].at(), from, to));
    size_t at = 0;
    for (const Move& move : moves) {
      const size_t row = move.width * threads;
      heap.expected[own_rank].replace(at + row, row, heap.expected[from].substr(at, row));
      heap.expected[to].replace(at + 2 * row, row, heap.expected[own_rank].substr(at, row));
      heap.expected[to].replace(at + 3 * row, row, heap.expected[from].substr(at, row));
      at += 4 * row;
    }
    heap.check();
  }
}

// What `add` of basic_kernels.cu does, with a policy on one side.
std::string adder(const std::string& name, cp_access_kind_t side, cp_access_flags_t flags) {
  const bool load = side == CP_ACCESS_KIND_LOAD;
  return "CP_KERNEL void " + name +
         R"((CP_GLOBAL const uint32_t* in, CP_GLOBAL uint32_t* out, uint32_t addend, uint64_t count) {
      const uint64_t i = cp_global_id(0);
      if (i < count) cp_store<)" +
         std::to_string(load ? 0 : flags) + ">(out + i, cp_load<" + std::to_string(load ? flags : 0) +
         ">(in + i) + addend); }\n";
}

}  // namespace

TEST_CASE("Get, put and copy are exact under every pair of policies, on any ranks", "[policy][transfer]") {
  NEEDS(source());
  std::vector<Move> moves;
  for (const cp_access_flags_t loads : flags_for(CP_ACCESS_KIND_LOAD))
    for (const cp_access_flags_t stores : flags_for(CP_ACCESS_KIND_STORE))
      moves.push_back({loads, stores, "uint32_t", 4});
  check_moves(moves);
}

TEST_CASE("Get, put and copy are exact at every width under each policy", "[policy][transfer]") {
  NEEDS(source());
  const auto loads = flags_for(CP_ACCESS_KIND_LOAD);
  const auto stores = flags_for(CP_ACCESS_KIND_STORE);
  std::vector<Move> moves;
  for (const auto& [type, width] :
       {std::pair{"int8_t", 1U}, {"int16_t", 2}, {"uint64_t", 8}, {"Wide", 16}, {"Loose", 8}}) {
    for (size_t i = 0; i < std::max(loads.size(), stores.size()); ++i)
      moves.push_back({loads[i % loads.size()], stores[i % stores.size()], type, width});
  }
  check_moves(moves);
}

TEST_CASE("A policy in source that is not advertised fails the build, unless it is best effort",
          "[policy][transfer]") {
  NEEDS(source());
  std::string lenient;
  std::map<std::string, std::string> lines;  // Each kernel of it, and how its line in the report starts.
  for (const PolicyFlag& flag : all_policy_flags()) {
    if (flag.advertised) continue;
    INFO(flag.name);
    const std::string side = flag.name.substr(0, flag.name.find('.'));
    const std::string name = flag.name.substr(side.size() + 1);
    // best_effort never weakens volatile.
    const cp_access_flags_t modifier =
        flag.flag == CP_ACCESS_VOLATILE ? cp_access_flags_t{CP_ACCESS_BEST_EFFORT} : 0;
    const Program strict = make_program({source_image(adder("strict", flag.side, flag.flag | modifier))});
    fails(build(strict, {.devices = {device()}}), CP_RESULT_ERROR_UNSUPPORTED, {name, "strict"});
    if (modifier) continue;
    lenient += adder(side + name, flag.side, flag.flag | CP_ACCESS_BEST_EFFORT);
    lines[side + name].append(side).append(" ").append(name).append(",best_effort ");
  }
  if (lines.empty()) return;
  const Program program = built(lenient, {.devices = {device()}});
  for (const auto& [kernel, line] : lines) {
    CHECK_THAT(output(program, CP_OUTPUT_REPORT),
               contains(line + "approximated") || contains(line + "unsupported"));
    check_adds(get_kernel(program, kernel));
  }
}

TEST_CASE("A policy in source holds against an operand's, in each variant", "[policy][transfer]") {
  NEEDS(policies(), CP_FEATURE_VARIANTS);
  const cp_access_flags_t own = flags_for(CP_ACCESS_KIND_LOAD).back();
  const Program program = built(adder("add", CP_ACCESS_KIND_LOAD, own),
                                {.variants = {{"other",
                                               {"add:0=" + some_flag(CP_ACCESS_KIND_LOAD),
                                                "add:1=" + some_flag(CP_ACCESS_KIND_STORE)}}}});
  std::set<std::tuple<std::string, std::string, cp_outcome_t>> found;
  for (const cp_report_entry_t& entry : report(program))
    found.emplace(entry.variant, entry.operand, entry.outcome);
  CHECK(found == decltype(found){{"", "<source>", CP_OUTCOME_APPLIED},
                                 {"other", "<source>", CP_OUTCOME_APPLIED},
                                 {"other", "0", CP_OUTCOME_PRESERVED},
                                 {"other", "1", CP_OUTCOME_APPLIED}});
  check_adds(get_kernel(program, "add"));
  check_adds(get_variant(get_kernel(program, "add"), "other"));
}
