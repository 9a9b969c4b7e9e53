// The device's side of printf and assert. messages.hpp has the host's.

extern "C" __device__ cp::spirv::Mailbox __cp_mailbox;

namespace cp::spirv {
namespace {

// Writes a message into a ring, or with no ring only measures it.
struct Writer {
  volatile Word* ring;
  Word ring_words;
  Word start;
  Word longest_string;
  Word size = message_size + 1;
  Word check = start;

  __device__ void put(Word word) {
    if (ring) ring[(start + size) & (ring_words - 1)] = word;
    check = with_word(check, word);
    ++size;
  }

  __device__ void put(const char* text, Word most) {
    Word word = 0;
    for (Word at = 0; at < most && at < longest_string && text[at]; ++at) {
      word |= Word(static_cast<unsigned char>(text[at])) << at % 8 * 8;
      if (at % 8 != 7) continue;
      put(word);
      word = 0;
    }
    put(word);
  }
};

struct Call {
  const char* format;
  const Word* arguments;
  unsigned count;
  Word floats;
};

__device__ bool is_digit(char c) { return c >= '0' && c <= '9'; }

__device__ bool is_in(char c, const char* set) {
  while (*set && *set != c) ++set;
  return *set;
}

// Calls visit(index, precision) for each argument of %s. It reads the format as printed_text() does.
template <class Visit>
__device__ void for_each_string(const Call& call, Visit visit) {
  unsigned index = 0;
  for (const char* at = call.format; *at && index < call.count;) {
    if (*at++ != '%') continue;
    long precision = -1;
    for (; is_digit(*at) || is_in(*at, "-+ #.*hlzjt"); ++at) {
      if (*at == '.') precision = 0;
      if (is_digit(*at) && precision >= 0) precision = 10 * precision + (*at - '0');
      if (*at == '*' && precision >= 0 && index < call.count) precision = int(call.arguments[index]);
      index += *at == '*';
    }
    if (*at == 's' && index < call.count && call.arguments[index]) visit(index, precision);
    index += is_in(*at, "diouxXcaAeEfFgGsp");
    at += *at != 0;
  }
}

// Returns the message's size.
__device__ __attribute__((noinline)) Word write(const Call& call, Writer writer) {
  Word strings = 0;
  for_each_string(call, [&](unsigned index, long) { strings |= 1UL << index; });
  writer.put(call.count);
  writer.put(call.floats);
  writer.put(strings);
  for (unsigned index = 0; index < call.count; ++index) writer.put(call.arguments[index]);
  writer.put(call.format, ~0UL);
  for_each_string(call, [&](unsigned index, long most) { writer.put((const char*)call.arguments[index], most); });
  if (!writer.ring) return writer.size;
  writer.ring[(writer.start + message_size) & (writer.ring_words - 1)] = writer.size;
  writer.ring[(writer.start + message_check) & (writer.ring_words - 1)] = with_word(writer.check, writer.size);
  return writer.size;
}

__device__ MessageCounts& counts() { return *(MessageCounts*)__cp_mailbox.counts; }

}  // namespace

// As CUDA's printf, it returns the number of arguments, -1 for no format, or -2 for a failure.
extern "C" __device__ __attribute__((noinline)) int __cp_print(const char* format, const Word* arguments, unsigned count, Word floats) {
  if (!format) return -1;
  volatile Mailbox& mailbox = __cp_mailbox;
  const Call call{format, arguments, count < most_arguments ? count : most_arguments, floats};
  const Word size = write(call, {nullptr, 0, 0, ~0UL});
  Word start = __spirv_AtomicLoad(&counts().reserved, __cp_device, __cp_relaxed);
  for (;;) {
    if (start + size > mailbox.consumed + Mailbox::ring_words) {
      mailbox.overflowed = 1;
      return -2;
    }
    const Word seen = __cp_compare_exchange<__cp_scope_device>(&counts().reserved, start, start + size);
    if (seen == start) break;
    start = seen;
  }
  write(call, {mailbox.ring, Mailbox::ring_words, start, ~0UL});
  return count;
}

// `file` is null for a trap.
extern "C" __device__ __attribute__((noinline)) void __cp_report_fault(const char* kernel, const char* what, const char* file, unsigned line) {
  if (__cp_atomic<__cp_exchange, __cp_scope_device>(&counts().faults, 1U) != 0) return;
  const Word arguments[] = {Word(kernel),
                            __spirv_BuiltInWorkgroupId(0),
                            __spirv_BuiltInWorkgroupId(1),
                            __spirv_BuiltInWorkgroupId(2),
                            Word(file),
                            line,
                            Word(what)};
  const char* format = file ? "kernel %s, block (%u, %u, %u): %s:%u: %s" : "kernel %s, block (%u, %u, %u): it trapped";
  constexpr Word longest_string = 2000;  // So that three fit.
  write({format, arguments, 7, 0}, {__cp_mailbox.fault, Mailbox::fault_words, 0, longest_string});
}

}  // namespace cp::spirv
