// No fuzzer guesses a SHA-256, so the fields behind it would never be read.
#pragma once

#include <sha2.h>

#include <array>
#include <cstring>
#include <string>

namespace cp::fuzz {

// Makes the size and checksum of the bundle entry at `start` fit all that follows them.
inline std::string sealed(std::string_view input, size_t start = 0) {
  constexpr size_t checksum_at = 24;
  constexpr size_t size_at = checksum_at + 64;
  constexpr size_t payload_at = size_at + 8;
  std::string bytes(input);
  if (bytes.size() < start + payload_at) return bytes;
  const uint64_t size = bytes.size() - start - payload_at;
  std::array<char, SHA256_DIGEST_STRING_LENGTH> digits{};
  SHA256Data(reinterpret_cast<const uint8_t*>(&bytes[start + payload_at]), size, digits.data());
  std::memcpy(&bytes[start + checksum_at], digits.data(), size_at - checksum_at);
  std::memcpy(&bytes[start + size_at], &size, sizeof size);
  return bytes;
}

}  // namespace cp::fuzz
