// How relocatable device code waits in objects and archives for its device link.
#pragma once

#include <set>

#include "frontends/cpcc/device_code.hpp"
#include "frontends/embedding/embedded_code.hpp"

namespace cp::cpcc {

// One source file's device code, compiled but not linked.
struct Piece {
  uint64_t id = 0;
  std::string name;
  DeviceCode code;
};

// What a file holds of separate compilation.
struct Relocatables {
  std::vector<Piece> pieces;
  std::set<uint64_t> linked;  // The ids of the pieces that a device link in it already serves.
};

// C++ source that puts the piece in its object.
std::string piece_source(const Piece& piece, Steps& steps);

// C source of the object that holds a device link's result, and registers it for these pieces.
std::string linked_code_source(const std::string& bundle, const std::vector<uint64_t>& ids, Steps& steps);

// Reads an object, an archive, a shared library or an executable.
Relocatables find_relocatables(const std::string& path);

// An EmbeddedCode and its bundle, as bytes.
std::string embedded(EmbeddedCode header, std::string_view bundle);

}  // namespace cp::cpcc
