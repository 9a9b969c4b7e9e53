// The readers of vendors' binaries and of the host's, and the scanners of source.
#include "code/binary.hpp"

#include "core/includes.hpp"
#include "core/parameter_names.hpp"
#include "cuda/cubin.hpp"
#include "cuda/fatbin.hpp"
#include "cuda/nvrtc.hpp"
#include "hip/code_object.hpp"
#include "hip/offload_bundle.hpp"
#include "level_zero/binary.hpp"
#include "loader/format.hpp"
#include "target.hpp"

// The readers load no compiler.
std::vector<unsigned> cp::cuda::nvrtc_targets() { return {}; }

namespace cp::fuzz {
namespace {

void read_nvidia(const core::Unit& unit) {
  const auto cubin = cuda::is_fatbin(unit) ? cuda::choose_from_fatbin(unit, {90}).cubin : unit;
  if (cubin) cuda::read_cubin(cubin->code, cubin->name);
}

void read_amd(const core::Unit& unit) {
  hip::read_code_object(hip::unbundle(unit.code, unit.name, "gfx942").code_object, unit.name);
}

void read_host(const core::Unit& unit) {
  std::string library = unit.code;
  accepts([&] { host::bind_imports(library, [](const std::string&) { return nullptr; }); });
  host::unpack(unit.code, unit.name);
}

// The folders do not exist. Names that would lead out of them are left out, so that no file is read.
void scan_source(const core::Unit& unit) {
  if (unit.code.find("\"/") != std::string::npos || unit.code.find("</") != std::string::npos) return;
  const std::vector<core::Signature> kernels = {{"_Z1kPf", 0}, {"_Z1kPf", 1}, {"_Z1kPf", 2}, {"_Z1kPf", 3}};
  core::find_parameter_names(unit, {"-I/nonexistent/include"}, kernels);
}

}  // namespace

bool feed(std::string_view input) {
  core::Unit unit{"/nonexistent/input", CP_FORMAT_AUTO, std::string(input)};
  if (!accepts([&] { unit.format = loader::settle_format(unit.code, unit.format, unit.name); })) return false;
  if (host::starts_with_manifest(unit.code))
    return accepts([&] { host::parse_manifest(unit.code, unit.name); });
  if (unit.format != CP_FORMAT_BINARY) return accepts([&] { scan_source(unit); });
  // Any adapter may be given any binary.
  int readers = 0;
  for (const auto read : {read_nvidia, read_amd, read_host}) readers += accepts([&] { read(unit); });
  return accepts([&] { level_zero::spirv_of(unit.code, unit.name); }) || readers > 0;
}

}  // namespace cp::fuzz
