// The device code that nvcc, hipcc, clang and cpcc put into objects, archives, libraries and executables.
#pragma once

#include "build/job.hpp"

namespace cp::build {

inline constexpr std::string_view fatbin_magic = "\x50\xED\x55\xBA";
inline constexpr std::string_view offload_bundle_magic = "__CLANG_OFFLOAD_BUNDLE__";
inline constexpr std::string_view compressed_bundle_magic = "CCOB";

// The device code of one source file: a fatbin, an offload bundle, a bundle, or a binary of libcp's.
struct Piece {
  Unit unit;
  bool relocatable = false;  // It waits for a link with others.
};

// Whether the unit is an archive, or an ELF file with a section of device code.
bool is_host_file(const Unit& unit);

// The host file without its host code: an archive of its pieces. Fails with INVALID_IMAGE if it is damaged,
// or has none.
std::string device_code_of(const Unit& host_file);

// These read and write such an archive.
std::vector<Piece> pieces_in(const Unit& archive);
void add_piece(std::string& archive, std::string_view name, std::string_view code, bool relocatable);

// For a binary that a toolchain refused with `refusal`: if it is a CPU's ELF file, fails with the better
// cause.
void explain_host_code(const Unit& unit, std::string_view refusal);

}  // namespace cp::build
