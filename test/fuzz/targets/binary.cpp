// The readers of vendors' binaries and of the host's, and the scanners of source.
#include "targets/cpu/binary.hpp"

#include "build/parameter_names.hpp"
#include "loader/format.hpp"
#include "target.hpp"
#include "targets/amd/code_object.hpp"
#include "targets/amd/offload_bundle.hpp"
#include "targets/intel/binary.hpp"
#include "targets/nvidia/cubin.hpp"
#include "targets/nvidia/fatbin.hpp"

namespace cp::fuzz {
namespace {

void read_nvidia(const build::Unit& unit) {
  const auto cubin = nvidia::is_fatbin(unit) ? nvidia::choose_from_fatbin(unit, {90}).cubin : unit;
  if (cubin) nvidia::read_cubin(cubin->code, cubin->name);
}

void read_amd(const build::Unit& unit) {
  amd::read_code_object(amd::unbundle(unit.code, unit.name, "gfx942").code_object, unit.name);
}

void read_host(const build::Unit& unit) {
  std::string library = unit.code;
  accepts([&] { cpu::bind_imports(library, [](const std::string&) { return nullptr; }); });
  cpu::unpack(unit.code, unit.name);
}

// The folders do not exist. Names that would lead out of them are left out, so that no file is read.
void scan_source(const build::Unit& unit) {
  if (unit.code.find("\"/") != std::string::npos || unit.code.find("</") != std::string::npos) return;
  const std::vector<build::Signature> kernels = {{"_Z1kPf", 0}, {"_Z1kPf", 1}, {"_Z1kPf", 2}, {"_Z1kPf", 3}};
  build::find_parameter_names(unit, kernels);
}

}  // namespace

bool feed(std::string_view input) {
  build::Unit unit{"/nonexistent/input", CP_FORMAT_AUTO, std::string(input)};
  if (!accepts([&] { unit.format = loader::settle_format(unit.code, unit.format, unit.name); })) return false;
  if (cpu::starts_with_manifest(unit.code))
    return accepts([&] { cpu::parse_manifest(unit.code, unit.name); });
  if (unit.format != CP_FORMAT_BINARY) return accepts([&] { scan_source(unit); });
  // Any adapter may be given any binary.
  int readers = 0;
  for (const auto read : {read_nvidia, read_amd, read_host}) readers += accepts([&] { read(unit); });
  return accepts([&] { intel::spirv_of(unit.code, unit.name); }) || readers > 0;
}

}  // namespace cp::fuzz
