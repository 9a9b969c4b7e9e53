#include "injector.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <mutex>
#include <new>
#include <utility>

#include "branch.hpp"

namespace faults {
namespace {

struct Site {
  uint64_t key;
  uint32_t failed_in;  // A round, or 0.
  uint32_t seen_in;    // A try.
  uint32_t passes;     // In that try.
  bool counted;
};

// In memory that parent and children share. It cannot allocate, since the allocator asks it.
struct Ledger {
  Plan plan;
  uint32_t site_count;
  uint32_t round;
  uint32_t tries;
  size_t faults;
  uint32_t faults_in_round;
  Fault last;
  std::array<Site, 1 << 19> sites;
};
Ledger* ledger = nullptr;

std::mutex mutex;
const char* armed_step = nullptr;
bool fired = false;

uint64_t mix(uint64_t hash, uint64_t word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return hash ^ hash >> 32;
}

Site& site_of(uint64_t key) {
  if (ledger->site_count > ledger->sites.size() / 2) std::abort();
  for (size_t slot = key;; ++slot) {
    Site& site = ledger->sites[slot % ledger->sites.size()];
    ledger->site_count += site.key ? 0 : 1;
    if (!site.key) site.key = key;
    if (site.key == key) return site;
  }
}

Site& site_at(const Stack& stack) {
  uint64_t key = reinterpret_cast<uintptr_t>(armed_step);
  for (size_t i = 0; i < std::min(ledger->plan.depth, stack.size()); ++i) key = mix(key, stack[i]);
  Site& first = site_of(key);
  first.passes = first.seen_in == ledger->tries ? first.passes + 1 : 0;
  first.seen_in = ledger->tries;
  return ledger->plan.exhaustive && first.passes ? site_of(mix(key, first.passes)) : first;
}

}  // namespace

void start_plan(const Plan& plan) {
  if (ledger) munmap(ledger, sizeof *ledger);
  void* memory = mmap(nullptr, sizeof *ledger, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  ledger = static_cast<Ledger*>(memory);
  ledger->plan = plan;
}

void begin_round() {
  ++ledger->round;
  ledger->faults_in_round = 0;
}

void rewind_round() {
  const std::scoped_lock lock(mutex);
  for (Site& site : ledger->sites) {
    if (ledger->faults_in_round == 0) return;
    if (site.failed_in != ledger->round) continue;
    site.failed_in = 0;
    --ledger->faults_in_round;
  }
}

void arm(const char* step) {
  const std::scoped_lock lock(mutex);
  ++ledger->tries;
  armed_step = in_branch() ? nullptr : step;
  fired = false;
}

bool disarm() {
  const std::scoped_lock lock(mutex);
  armed_step = nullptr;
  return fired;
}

Verdict judge(Source source, const Stack& stack) {
  const std::scoped_lock lock(mutex);
  if (!armed_step || source != ledger->plan.source) return Verdict::pass;
  const bool in_background = gettid() != getpid();
  if (fired) {
    ledger->last.in_background |= in_background && ledger->plan.lasting;
    return ledger->plan.lasting ? Verdict::later_fault : Verdict::pass;
  }
  const Stack counted = ledger->plan.only_tuner_frames ? from_tuner_on(stack) : stack;
  if (ledger->plan.only_tuner_frames && !counted[0]) return Verdict::pass;
  Site& site = site_at(counted);
  if (site.failed_in) return Verdict::pass;
  site.failed_in = ledger->round;
  ++ledger->faults_in_round;
  ledger->faults += std::exchange(site.counted, true) ? 0 : 1;
  ledger->last = {armed_step, stack, in_background};
  if (int status = 0; ledger->plan.after_branch && !branch(status)) {
    ledger->plan.after_branch(status);
    return Verdict::pass;
  }
  fired = true;
  return Verdict::first_fault;
}

size_t faults_so_far() { return ledger->faults; }
const Fault& last_fault() { return ledger->last; }

}  // namespace faults
