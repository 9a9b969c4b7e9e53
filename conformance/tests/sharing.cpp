// Memory that another process exports.
#include <filesystem>

#include "harness/partner.hpp"
#include "harness/transfers.hpp"

using namespace conformance;

namespace {

class Import {
 public:
  explicit Import(const std::string& ticket, const Policies& policies = {}, bool atomics = false) {
    const cp_import_desc_t desc{nullptr,        ticket.data(),   ticket.size(), nullptr,
                                policies.loads, policies.stores, atomics};
    result = cpMemImport(context(), &desc, &pointer_);
  }
  Import(const Import&) = delete;
  Import& operator=(const Import&) = delete;
  ~Import() {
    wait_for_queues();
    cpMemFree(context(), pointer_);
  }

  char* at(size_t offset = 0) const { return static_cast<char*>(pointer_) + offset; }

  cp_result_t result;

 private:
  void* pointer_ = nullptr;
};

// The devices whose memory the first can import: itself, and the last if it reaches that.
std::vector<size_t> exporters() {
  const size_t last = devices().size() - 1;
  if (last > 0 && peer_info(0, last).accessible) return {0, last};
  return {0};
}

}  // namespace

TEST_CASE("Kernels and copies use another process's memory", "[transfer][sharing]") {
  NEEDS(CP_FEATURE_MEMORY_EXPORT, CP_FEATURE_PEER_ACCESS);
  constexpr uint64_t count = 5000;
  const Words values = random_words(count);
  const Buffer local(values);
  for (const size_t exporter : exporters()) {
    INFO("exported on device " << exporter);
    Partner partner(local.bytes() + std::string(local.size(), '.'), exporter);
    CHECK(partner.ticket().size() <= 256);
    for (const uint32_t addend : {1, 2}) {
      const Import shared(partner.ticket());
      ok(shared.result);
      cp_memory_info_t info{};
      ok(cpMemGetInfo(context(), shared.at(9), &info));
      CHECK((info.kind == CP_MEMORY_KIND_DEVICE && info.device == device() && info.base == shared.at()));
      CHECK(info.size == 2 * local.size());
      fails(cpEnqueueFill(queue(), shared.at(), "x", 1, info.size + 1), CP_RESULT_ERROR_OUT_OF_BOUNDS);

      ok(launch(queue(), basic_kernel(), covering(count), shared.at(), shared.at(local.size()), addend,
                count));
      ok(cpQueueWait(queue()));
      same(partner.bytes(), local.bytes() + Buffer(plus(values, addend)).bytes());

      // The queue of any device of the context can copy it.
      const size_t last = devices().size() - 1;
      const Buffer copy(local.size(), last);
      ok(cpEnqueueCopy(queue(last), copy.at(), shared.at(local.size()), copy.size()));
      same(copy.words(), plus(values, addend));
    }
    CHECK(partner.end());
  }
}

TEST_CASE("Every pair of policies is exact on another process's memory, or refused at the import",
          "[transfer][sharing][policy]") {
  NEEDS(CP_FEATURE_MEMORY_EXPORT, CP_FEATURE_PEER_ACCESS, CP_FEATURE_TRANSFER_POLICIES);
  constexpr size_t size = 3001;
  const Buffer local(size);
  for (const size_t exporter : exporters()) {
    const Partner partner(std::string(2 * size, '.'), exporter);
    const cp_peer_info_t info = peer_info(0, exporter);
    const cp_result_t with_atomics = Import(partner.ticket(), {}, true).result;
    // On hip, exported memory may carry atomics although ordinary memory never does.
    const bool carries =
        info.atomics || (label(device()).starts_with("hip") && with_atomics == CP_RESULT_SUCCESS);
    CHECK(with_atomics == (carries ? CP_RESULT_SUCCESS : CP_RESULT_ERROR_UNSUPPORTED));
    uint32_t seed = 0;
    for (const Policies& policies : each_pair()) {
      INFO(policies << "; exported on device " << exporter);
      const auto copy = [&](void* to, const void* from) {
        return cpEnqueueCopyWithPolicy(queue(), to, from, size, policies.loads, policies.stores);
      };
      if (!Policies{info.loads, info.stores}.holds(policies)) {
        fails(Import(partner.ticket(), policies).result, CP_RESULT_ERROR_UNSUPPORTED, {label(device())});
        const Import undeclared(partner.ticket());
        fails(copy(undeclared.at(size), undeclared.at()), CP_RESULT_ERROR_UNSUPPORTED);
        continue;
      }
      const Import shared(partner.ticket(), policies);
      ok(shared.result);
      const std::string bytes = random_bytes(size, ++seed);
      local.write(bytes);
      ok(copy(shared.at(), local.at()));
      ok(copy(shared.at(size), shared.at()));
      ok(cpEnqueueFill(queue(), local.at(), "#", 1, size));
      ok(copy(local.at(), shared.at(size)));
      same(local.bytes(), bytes);
      same(partner.bytes(), bytes + bytes);
    }
  }
}

TEST_CASE("A bad ticket is refused with its cause", "[transfer][sharing]") {
  NEEDS(CP_FEATURE_MEMORY_EXPORT);
  Partner partner("contents");
  const std::string ticket = partner.ticket();
  fails(Import("").result, CP_RESULT_ERROR_INVALID_ARGUMENT, {"ticket"});
  fails(Import(ticket.substr(0, ticket.size() - 1)).result, CP_RESULT_ERROR_INVALID_ARGUMENT, {"ticket"});
  for (size_t i = 0; i < ticket.size(); ++i) {
    std::string damaged = ticket;
    damaged[i] ^= 1;
    fails(Import(damaged).result, CP_RESULT_ERROR_INVALID_ARGUMENT, {"ticket"});
  }
  {
    const Import first(ticket);
    ok(first.result);
    fails(Import(ticket).result, CP_RESULT_ERROR_INVALID_ARGUMENT, {"already"});
    const void* again = nullptr;
    size_t size = 0;
    fails(cpMemExport(context(), first.at(), &again, &size), CP_RESULT_ERROR_INVALID_ARGUMENT,
          {"another process"});
  }
  REQUIRE(partner.end());
  CHECK(Import(ticket).result != CP_RESULT_SUCCESS);
  check_adds(basic_kernel());
}

TEST_CASE("Imports that were freed leave no file open", "[transfer][sharing]") {
  NEEDS(CP_FEATURE_MEMORY_EXPORT);
  const Partner partner("contents");
  const auto files_after_imports = [&] {
    for (int i = 0; i < 4; ++i) ok(Import(partner.ticket()).result);
    return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
  };
  const auto warm = files_after_imports();
  CHECK(files_after_imports() == warm);
}

TEST_CASE("Only exportable allocations are exported, and they bypass the pool",
          "[transfer][sharing][no-results]") {
  NEEDS(CP_FEATURE_MEMORY_EXPORT, CP_FEATURE_MEMORY_POOLS, CP_FEATURE_PINNED_MEMORY);
  const Context owner = make_context({device()});
  cp_memory_desc_t desc{.flags = CP_MEMORY_EXPORTABLE};
  void* pointer = nullptr;
  const void* ticket = nullptr;
  size_t size = 0;
  ok(cpMemAlloc(owner, 100, &desc, &pointer));
  fails(cpMemExport(owner, static_cast<char*>(pointer) + 1, &ticket, &size), CP_RESULT_ERROR_INVALID_ARGUMENT,
        {"start"});
  ok(cpMemExport(owner, pointer, &ticket, &size));
  fails(Import({static_cast<const char*>(ticket), size}).result, CP_RESULT_ERROR_INVALID_ARGUMENT, {"own"});
  ok(cpMemFree(owner, pointer));
  cp_pool_info_t pool{};
  ok(cpMemGetPoolInfo(owner, device(), &pool));
  CHECK(pool.cached_bytes + pool.used_bytes == 0);
  fails(cpMemAlloc(owner, size_t{1} << 50, &desc, &pointer), CP_RESULT_ERROR_OUT_OF_MEMORY);

  fails(cpMemExport(context(), Buffer(100).at(), &ticket, &size), CP_RESULT_ERROR_INVALID_ARGUMENT,
        {"CP_MEMORY_EXPORTABLE"});
  desc.kind = CP_MEMORY_KIND_PINNED;
  fails(cpMemAlloc(owner, 100, &desc, &pointer), CP_RESULT_ERROR_UNSUPPORTED, {"device memory"});
}
