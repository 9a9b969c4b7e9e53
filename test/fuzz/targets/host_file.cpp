// The readers of archives, and of the device code in objects, libraries and executables.
#include "build/host_files.hpp"
#include "target.hpp"

namespace cp::fuzz {

bool feed(std::string_view input) {
  build::Unit unit{"input", CP_FORMAT_BINARY, std::string(input)};
  if (!is_host_file(unit)) {
    accepts([&] { explain_host_code(unit, "it is refused"); });
    return false;
  }
  if (!accepts([&] { unit.code = device_code_of(unit); })) return false;
  require(!pieces_in(unit).empty(), "an accepted file has device code");
  require(device_code_of(unit) == unit.code, "the device code reads back");
  return true;
}

}  // namespace cp::fuzz
