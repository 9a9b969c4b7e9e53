// The instructions that read or write memory. There are no caches, so a policy's qualifiers change nothing.
#include <cuda.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstring>

#include "instructions.hpp"
#include "support/text.hpp"

namespace stand_in::ptx {
namespace {

// An Op's `mode` is one of these spaces, and may have the flag `polls`.
enum Mode : unsigned { generic, global, shared, own, space_mask = 3, polls = 4 };

[[noreturn, gnu::noinline]] void fault_at(int result, const char* cause, uint64_t address) {
  fault(result, cause + cp::hex(address));
}

// Where these bytes are on the host. Faults if they are not aligned, or not the kernel's to use.
inline char* locate(const Thread& thread, unsigned mode, uint64_t address, size_t bytes) {
  Block& block = *thread.block;
  const unsigned space = mode & space_mask;
  if (space == shared) address = block.shared.start + static_cast<uint32_t>(address);
  if (address & (bytes - 1))
    fault_at(CUDA_ERROR_MISALIGNED_ADDRESS, "an access is not aligned, at ", address);
  if (space == shared && !block.shared.holds(address, bytes))
    fault_at(CUDA_ERROR_ILLEGAL_ADDRESS, "an access leaves shared memory, at ", address - block.shared.start);
  const Span stack{address_of(thread.stack.data()), thread.stack.size() * sizeof(uint64_t)};
  if (space == global ||
      (space == generic && !block.shared.holds(address, bytes) && !stack.holds(address, bytes)))
    block.require_global(address, bytes);
  return bytes_at(address);
}

// Every access is ordered as if it acquired or released, which costs nothing on x86.
template <class Word>
std::atomic_ref<Word> word_at(char* start, size_t index = 0) {
  return std::atomic_ref(reinterpret_cast<Word*>(start)[index]);
}

template <class Word>
struct Load {
  static void run(Thread& thread, const Op& op) {
    char* const start = locate(thread, op.mode, thread.get(op.operands[op.count]), op.count * sizeof(Word));
    for (unsigned i = 0; i < op.count; ++i)
      thread.set(op.operands[i], op.type.value_of(word_at<Word>(start, i).load(std::memory_order_acquire)));
    if (op.mode & polls) thread.state = Thread::State::polling;
  }
};

template <class Word>
struct Store {
  static void run(Thread& thread, const Op& op) {
    char* const start = locate(thread, op.mode, thread.get(op.operands[0]), op.count * sizeof(Word));
    for (unsigned i = 0; i < op.count; ++i)
      word_at<Word>(start, i).store(thread.get(op.operands[i + 1]), std::memory_order_release);
  }
};

enum class Update : unsigned { add, min, max, bit_and, bit_or, bit_xor, exchange, compare_exchange };

uint64_t sum(const Type& type, uint64_t a, uint64_t b) {
  if (type.kind != 'f') return a + b;
  if (type.bits == 64) return std::bit_cast<uint64_t>(std::bit_cast<double>(a) + std::bit_cast<double>(b));
  const auto real = [](uint32_t bits) { return std::bit_cast<float>(bits); };
  return std::bit_cast<uint32_t>(real(a) + real(b));
}

// The operands are the result, the address and the values. `count` is the Update.
uint64_t updated(const Thread& thread, const Op& op, uint64_t old) {
  const uint64_t given = thread.get(op.operands[2]);
  switch (static_cast<Update>(op.count)) {
    case Update::add:
      return sum(op.type, old, given);
    case Update::min:
      return std::min(op.type.value_of(old), op.type.value_of(given));
    case Update::max:
      return std::max(op.type.value_of(old), op.type.value_of(given));
    case Update::bit_and:
      return old & given;
    case Update::bit_or:
      return old | given;
    case Update::bit_xor:
      return old ^ given;
    case Update::exchange:
      return given;
    default:
      return old == (given & op.type.mask) ? thread.get(op.operands[3]) : old;
  }
}

template <class Word>
struct Atomic {
  static void run(Thread& thread, const Op& op) {
    const auto word = word_at<Word>(locate(thread, op.mode, thread.get(op.operands[1]), sizeof(Word)));
    Word old = word;
    while (!word.compare_exchange_weak(old, updated(thread, op, old))) continue;
    thread.set(op.operands[0], old);
    thread.state = Thread::State::polling;  // It may be spinning on a lock.
  }
};

template <template <class> class Access>
Op::Run sized(const Type& type) {
  return type.bits == 8    ? Access<uint8_t>::run
         : type.bits == 16 ? Access<uint16_t>::run
         : type.bits == 32 ? Access<uint32_t>::run
         : type.bits == 64 ? Access<uint64_t>::run
                           : nullptr;
}

// `count` is 1 if the instruction says how many of the bytes to read.
void start_copy(Thread& thread, const Op& op) {
  const size_t size = thread.get(op.operands[2]);
  const size_t from_size =
      op.count ? std::min<size_t>(size, static_cast<uint32_t>(thread.get(op.operands[3]))) : size;
  const uint64_t from = thread.get(op.operands[1]);
  if (from % size) fault_at(CUDA_ERROR_MISALIGNED_ADDRESS, "a copy is not aligned, at ", from);
  if (from_size) thread.block->require_global(from, from_size);
  thread.copies.push_back(
      {locate(thread, shared, thread.get(op.operands[0]), size), bytes_at(from), size, from_size});
}

void finish_copies(Thread& thread, const Op& /*op*/) {
  for (const auto& copy : thread.copies)
    std::fill(std::copy_n(copy.from, copy.from_size, copy.to), copy.to + copy.size, 0);
  thread.copies.clear();
}

void nothing(Thread& /*thread*/, const Op& /*op*/) {}

Mode take_space(Statement& statement) {
  if (statement.take({".shared", ".shared::cta"})) return shared;
  if (statement.take({".local", ".param", ".param::func", ".param::entry"})) return own;
  return statement.take({".global", ".const"}) ? global : generic;
}

// Returns whether one of the qualifiers adds a last operand.
bool take_cache_qualifiers(Statement& statement) {
  const bool hinted = statement.take({".L2::cache_hint"});
  statement.take({".ca", ".cg", ".cs", ".lu", ".cv", ".wb", ".wt", ".nc"});
  std::erase_if(statement.qualifiers,
                [](auto word) { return word.starts_with(".L1::") || word.starts_with(".L2::"); });
  return hinted;
}

// Returns whether the access may be one that waits for another thread.
bool take_order(Statement& statement) {
  statement.take({".weak", ".cta", ".gpu", ".sys"});
  return statement.take({".volatile", ".relaxed", ".acquire", ".release", ".acq_rel", ".sc"});
}

Op::Run decode_atomic(Statement& statement, Op& op) {
  if (statement.name == "red") op.operands.insert(op.operands.begin(), Operand{sink_slot});
  for (const char* update :
       {".add", ".min", ".max", ".and", ".or", ".xor", ".exch", ".cas"}) {  // As in Update.
    if (statement.take({update})) return sized<Atomic>(op.type);
    ++op.count;
  }
  return nullptr;
}

Op::Run decode_copy(Statement& statement, Op& op) {
  if (statement.take({".commit_group"})) return nothing;
  if (statement.take({".wait_all", ".wait_group"})) return finish_copies;
  const bool hinted = take_cache_qualifiers(statement);
  op.count = op.operands.size() > (hinted ? 4 : 3);
  const Mode to = take_space(statement);
  const Mode from = take_space(statement);
  return to == shared && from == global ? start_copy : nullptr;
}

// `count` is the factor for the start of shared memory: 1 to a generic address, -1 from one, otherwise 0.
void convert_address(Thread& thread, const Op& op) {
  thread.set(op.operands[0],
             thread.get(op.operands[1]) + static_cast<int>(op.count) * thread.block->shared.start);
}

}  // namespace

Op::Run decode_access(Statement& statement, Op& op) {
  const std::string_view name = statement.name;
  if (name == "cp") return statement.take({".async"}) ? decode_copy(statement, op) : nullptr;
  if (name == "createpolicy" || name == "prefetch") {
    statement.qualifiers.clear();
    return nothing;
  }
  if (name == "fence" || name == "membar") {
    take_order(statement);
    statement.take({".gl"});
    return [](Thread&, const Op&) { std::atomic_thread_fence(std::memory_order_seq_cst); };
  }
  if (!cp::is_one_of(name, {"ld", "st", "atom", "red", "cvta"})) return nullptr;
  op.type = statement.take_type();
  op.mode = take_space(statement);
  if (name == "cvta") {
    const int direction = statement.take({".to"}) ? -1 : 1;
    op.count = op.mode == shared ? direction : 0;
    return op.type.bits == 64 ? convert_address : nullptr;
  }
  take_cache_qualifiers(statement);
  if (take_order(statement)) op.mode |= polls;
  if (name == "atom" || name == "red") return decode_atomic(statement, op);
  op.count = statement.take({".v2"}) ? 2 : statement.take({".v4"}) ? 4 : 1;
  if (op.operands.size() <= op.count) return nullptr;
  return name == "ld" ? sized<Load>(op.type) : sized<Store>(op.type);
}

}  // namespace stand_in::ptx
