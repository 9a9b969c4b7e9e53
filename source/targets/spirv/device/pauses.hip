// The device's side of warps, and of barriers that not all threads reach. pauses.hpp says how kernels use it.
// All threads of a block call each of these functions together.

__CP_PAUSE void __spirv_ControlBarrier(int, int, int);

namespace cp::spirv {
namespace {

using Lanes = unsigned;

// What each thread offers, and what it waits for.
__shared__ unsigned values[most_warp_threads];
__shared__ unsigned masks[most_warp_threads];     // A result takes the place of the mask.
__shared__ unsigned requests[most_warp_threads];  // The place in the code, the Wait, and a shuffle's source lane.
__shared__ Lanes released[most_warp_threads / 32];
// The last round in which a warp was busy with itself, and in which a thread had not finished.
__shared__ unsigned busy_round;
__shared__ unsigned running_round;

__CP_INLINE void barrier() { __spirv_ControlBarrier(__cp_workgroup, __cp_workgroup, __cp_both_ways | __cp_all_memory); }

__CP_INLINE unsigned thread() {
  const unsigned row = __CP_READ_INDEX(tid, y) + __CP_READ_INDEX(ntid, y) * __CP_READ_INDEX(tid, z);
  return __CP_READ_INDEX(tid, x) + __CP_READ_INDEX(ntid, x) * row;
}

// A block's last warp may lack some.
__CP_INLINE Lanes lanes_of_warp() {
  const unsigned left = __CP_READ_INDEX(ntid, x) * __CP_READ_INDEX(ntid, y) * __CP_READ_INDEX(ntid, z) - (thread() & ~31U);
  return left >= 32 ? ~0U : (1U << left) - 1;
}

#define FOR_EACH_LANE(lane, lanes) \
  for (Lanes rest = lanes, lane; rest != 0 && (lane = __builtin_ctz(rest), true); rest &= rest - 1)

__CP_INLINE unsigned reduction(Wait wait, Lanes met, const unsigned* offered) {
  unsigned result = wait == Wait::min || wait == Wait::bit_and ? ~0U : 0;
  FOR_EACH_LANE(lane, met) {
    const unsigned value = offered[lane];
    if (wait == Wait::add) result += value;
    if (wait == Wait::min && value < result) result = value;
    if (wait == Wait::max && value > result) result = value;
    if (wait == Wait::bit_and) result &= value;
    if (wait == Wait::bit_or) result |= value;
    if (wait == Wait::bit_xor) result ^= value;
  }
  return result;
}

__CP_INLINE Lanes equal_to(unsigned value, Lanes met, const unsigned* offered) {
  Lanes equal = 0;
  FOR_EACH_LANE(lane, met) equal |= Lanes(offered[lane] == value) << lane;
  return equal;
}

__CP_INLINE unsigned shuffled(unsigned source, Lanes met, const unsigned* offered) {
  return met >> source % 32 & 1 ? offered[source % 32] : 0;
}

// One warp in a round, as its first lane sees it.
class Warp {
 public:
  __CP_INLINE Warp(unsigned first, Lanes lanes) : first_(first) {
    FOR_EACH_LANE(lane, lanes) {
      const Wait wait = wait_of(lane);
      unfinished |= Lanes(wait != Wait::finished) << lane;
      taking_turns_ |= Lanes(wait == Wait::turn || wait == Wait::active) << lane;
      meeting_ |= Lanes(wait >= Wait::sync) << lane;
    }
  }

  // Lets some lanes go on and returns them, unless all have finished or wait at a barrier.
  __CP_INLINE Lanes release() {
    Lanes going = 0;
    for (Lanes left = meeting_; left != 0;) {
      const Lanes group = alike(left);
      left &= ~group;
      if ((masks[first_ + __builtin_ctz(group)] & unfinished & ~group) != 0) continue;
      compute(group);
      going |= group;
    }
    if (going != 0 || (taking_turns_ | meeting_) == 0) return going;
    // If no lane takes turns, a mask names lanes that will never come. The lanes that are there go on without them.
    going = earliest(taking_turns_ != 0 ? taking_turns_ : meeting_);
    compute(going);
    return going;
  }

  Lanes unfinished = 0;

 private:
  __CP_INLINE Wait wait_of(unsigned lane) const { return Wait(requests[first_ + lane] >> 5 & 15); }

  // Those that call the same function with the same mask as the first does.
  __CP_INLINE Lanes alike(Lanes lanes) const {
    const unsigned leader = __builtin_ctz(lanes);
    Lanes group = 0;
    FOR_EACH_LANE(lane, lanes)
    group |= Lanes(wait_of(lane) == wait_of(leader) && masks[first_ + lane] == masks[first_ + leader]) << lane;
    return group;
  }

  __CP_INLINE Lanes earliest(Lanes lanes) const {
    unsigned least = ~0U;
    Lanes group = 0;
    FOR_EACH_LANE(lane, lanes) {
      const unsigned place = requests[first_ + lane] >> 9;
      if (place < least) group = 0;
      if (place <= least) group |= 1U << lane;
      if (place < least) least = place;
    }
    return group;
  }

  __CP_INLINE void compute(Lanes met) {
    const Wait wait = wait_of(__builtin_ctz(met));
    const unsigned* offered = values + first_;
    const unsigned common = wait >= Wait::add && wait < Wait::equal ? reduction(wait, met, offered) : met;
    FOR_EACH_LANE(lane, met) {
      masks[first_ + lane] = wait == Wait::shuffle ? shuffled(requests[first_ + lane], met, offered)
                             : wait == Wait::equal ? equal_to(offered[lane], met, offered)
                                                   : common;
    }
  }

  unsigned first_;
  Lanes taking_turns_ = 0;
  Lanes meeting_ = 0;
};

}  // namespace

// A warp function that the whole block calls at one place.
extern "C" __device__ __attribute__((always_inline)) unsigned __cp_exchange_values(Wait wait, Lanes mask, unsigned value, unsigned source) {
  if (wait == Wait::active) return lanes_of_warp();
  values[thread()] = value;
  barrier();
  const unsigned* offered = values + (thread() & ~31U);
  const Lanes met = mask & lanes_of_warp();
  const unsigned result = wait == Wait::shuffle ? shuffled(source, lanes_of_warp(), offered)
                          : wait == Wait::equal ? equal_to(value, met, offered)
                                                : reduction(wait, met, offered);
  barrier();
  return result;
}

// Before the first round, whose number is 1. Each round starts with a barrier.
extern "C" __device__ __attribute__((always_inline)) void __cp_start_rounds() {
  if (thread() == 0) busy_round = running_round = 0;
}

// Ends a round in which threads wait only at barriers.
extern "C" __device__ __attribute__((always_inline)) unsigned long __cp_meet_at_barriers(unsigned round, unsigned /*place*/, Wait wait, Lanes, unsigned, unsigned) {
  if (wait != Wait::finished) running_round = round;
  barrier();
  return (running_round == round ? block_runs : 0) | (wait != Wait::finished ? may_go : 0);
}

// Ends any round. The first lane of each warp decides which of its lanes go on, and computes their results.
extern "C" __device__ __attribute__((always_inline)) unsigned long __cp_meet(unsigned round, unsigned place, Wait wait, Lanes mask, unsigned value, unsigned source) {
  const unsigned self = thread();
  values[self] = value;
  masks[self] = mask;
  requests[self] = place << 9 | unsigned(wait) << 5 | source % 32;
  barrier();
  if (self % 32 == 0) {
    Warp warp(self, lanes_of_warp());
    const Lanes going = warp.release();
    released[self / 32] = going;
    if (going != 0) busy_round = round;
    if (warp.unfinished != 0) running_round = round;
  }
  barrier();
  const bool goes = wait == Wait::barrier ? busy_round != round : released[self / 32] >> self % 32 & 1;
  return masks[self] | (goes ? may_go : 0) | (running_round == round ? block_runs : 0);
}

}  // namespace cp::spirv
