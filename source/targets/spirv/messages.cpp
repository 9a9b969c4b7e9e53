#include "targets/spirv/messages.hpp"

#include <bit>
#include <cstdio>
#include <cstring>
#include <vector>

#include "support/error.hpp"
#include "targets/clang/printing.hpp"
#include "targets/spirv/device/protocol.h"

namespace cp::spirv {
namespace {

// The message at a position of a ring. Empty if no kernel has written all of it yet.
std::vector<Word> message_at(const volatile Word* ring, Word ring_words, Word start) {
  const Word size = ring[(start + message_size) % ring_words];
  if (size <= message_arguments || size > ring_words) return {};
  std::vector<Word> words(size);
  Word check = start;
  for (Word at = 0; at < size; ++at) {
    words[at] = ring[(start + at) % ring_words];
    if (at > message_size) check = with_word(check, words[at]);
  }
  const bool whole = words[message_check] == with_word(check, size) && words[message_count] <= most_arguments;
  return whole ? words : std::vector<Word>();
}

std::string text_of(std::vector<Word> words) {
  const Word count = words[message_count];
  const Word end = words.size();
  words.resize(end + count + 1);  // Even in a damaged message, each argument is there and each string ends.
  Word next_string = message_arguments + count;
  const auto take_string = [&] {
    const auto* text = reinterpret_cast<const char*>(&words[std::min(next_string, end)]);
    next_string += std::strlen(text) / sizeof(Word) + 1;
    return text;
  };
  Word next = 0;
  return clang::printed_text(take_string(), [&](clang::PrintedKind kind) -> uint64_t {
    const Word index = next++;
    if (index >= count) return 0;
    const Word bits = words[message_arguments + index];
    if (kind == clang::PrintedKind::string)
      return words[message_strings] >> index & 1 ? reinterpret_cast<uintptr_t>(take_string()) : 0;
    if (!(words[message_floats] >> index & 1)) return bits;
    return std::bit_cast<uint64_t>(double{std::bit_cast<float>(static_cast<uint32_t>(bits))});
  });
}

}  // namespace

void* Messages::mailbox(const Allocate& pinned, const Allocate& device_zeros) {
  const std::scoped_lock lock(mutex_);
  if (mailbox_) return mailbox_;
  pinned_ = pinned(sizeof(Mailbox));
  counts_ = device_zeros(sizeof(MessageCounts));
  auto* const made = static_cast<Mailbox*>(std::memset(pinned_.get(), 0, sizeof(Mailbox)));
  made->counts = reinterpret_cast<uintptr_t>(counts_.get());
  mailbox_.store(made, std::memory_order_release);
  return made;
}

bool Messages::read() {
  const std::scoped_lock lock(mutex_);
  volatile Mailbox& mailbox = *mailbox_.load();
  std::string text;
  for (;;) {
    std::vector<Word> message = message_at(mailbox.ring, Mailbox::ring_words, mailbox.consumed);
    if (message.empty()) break;
    // After the ring has gone round, an old word could pass for the size of a message that each wait reads.
    for (Word at = 0; at < message.size(); ++at)
      mailbox.ring[(mailbox.consumed + at) % Mailbox::ring_words] = 0;
    std::atomic_thread_fence(std::memory_order_release);
    mailbox.consumed = mailbox.consumed + message.size();
    text += text_of(std::move(message));
  }
  if (!text.empty()) {
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
  }
  if (mailbox.overflowed) {
    mailbox.overflowed = 0;
    std::fprintf(stderr,
                 "libcp: some output of printf is lost, since kernels filled its %zu MiB between two waits\n",
                 sizeof mailbox.ring >> 20);
  }
  if (fault_.empty()) {
    if (std::vector<Word> fault = message_at(mailbox.fault, Mailbox::fault_words, 0); !fault.empty())
      fault_ = text_of(std::move(fault));
  }
  return !fault_.empty();
}

// The text never changes once it is there, so this needs no lock.
void Messages::report_fault() const { fail(CP_RESULT_ERROR_DEVICE_FAULT, fault_); }

}  // namespace cp::spirv
