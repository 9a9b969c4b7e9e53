#include "build/bundle.hpp"

#include "sealed.hpp"
#include "target.hpp"

namespace cp::fuzz {
namespace {

bool reads(std::string_view bytes) {
  std::vector<build::Artifact> artifacts;
  if (!accepts([&] { artifacts = build::read_bundle(bytes, "input.cpb"); })) return false;
  for (const build::Artifact& artifact : artifacts) {
    policy::to_string(artifact.report);
    const std::string written = build::write_bundle(artifact);
    require(build::write_bundle(build::read_bundle(written, "written").at(0)) == written,
            "an entry reads back as it was written");
  }
  return true;
}

}  // namespace

bool feed(std::string_view input) { return reads(input) || reads(sealed(input)); }

}  // namespace cp::fuzz
