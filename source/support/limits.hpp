// Limits on input, which docs/limits.md states. Those of one language are beside its parser.
#pragma once

#include <algorithm>
#include <string>

#include "support/bytes.hpp"

namespace cp {

struct SizeLimit {
  uint64_t mebibytes;
  const char* of;
  cp_result_t refusal;

  uint64_t bytes() const { return mebibytes << 20; }
  void check(uint64_t size, std::string_view name) const {
    if (size > bytes()) fail(refusal, name, " is over the limit of ", mebibytes, " MiB for ", of);
  }
};

inline constexpr SizeLimit image_limit{2048, "an image", CP_RESULT_ERROR_INVALID_IMAGE};
inline constexpr SizeLimit policy_limit{16, "policies", CP_RESULT_ERROR_INVALID_POLICY};

// An archive's members, and the pieces of device code in one file.
inline constexpr size_t parts_limit = 65536;
// A longer name is cut short.
inline constexpr size_t member_name_limit = 1024;

// As read_file, but a file that is too large is not read, nor a pipe or device past the limit.
std::string read_file(const std::string& path, const SizeLimit& limit);

// Room for what `packed` says that it decompresses to. Fails if that is out of all proportion.
inline std::string room_to_unpack(Bytes packed, uint64_t claimed) {
  const uint64_t most = std::clamp<uint64_t>(packed.size() * 1024, 256 << 20, image_limit.bytes() - 1);
  if (claimed > most) {
    packed.refuse("claims that ", packed.size(), " compressed bytes hold ", claimed,
                  ", and the limit for them is ", most, "; if that is so, build it without compression");
  }
  std::string room(claimed, '\0');
  return room;
}

// The tables of a binary can all point at one long name or section, so that reading them takes quadratic time
// and memory. A reader counts what it visits.
class Visits {
 public:
  explicit Visits(Bytes file) : file_(file), left_(file.size() * 16 + (1 << 20)) {}

  // Takes Bytes or a string_view, and returns it.
  template <class Part>
  Part operator()(Part part) {
    if (part.size() > left_)
      file_.refuse("is damaged: its tables overlap past the limit of 16 times its size");
    left_ -= part.size();
    return part;
  }

 private:
  Bytes file_;
  uint64_t left_;
};

}  // namespace cp
