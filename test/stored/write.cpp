// write-samples FOLDER TARGET...: adds the samples of today's formats. FOLDER must have sample.cu. The target
// `opencl` stands for the first device that CP_ADAPTER selects.
#include <iostream>

#include "samples.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace cp::stored {
namespace {

void add(const std::string& path, std::string_view contents) {
  if (is_file(path)) {
    std::cout << path << " stays as it is\n";
  } else {
    write_file(path, contents);
  }
}

std::string bundle_for(Device device, const std::string& source) {
  BuildOptions options{.flags = CP_BUILD_NO_CACHE | CP_BUILD_IGNORE_POLICY_ENVIRONMENT};
  if (std::string_view(device.adapter()) == "host") options.options = {"-march=x86-64"};
  if (device.has(CP_FEATURE_OPERAND_POLICIES)) {
    options.policies = {"mirror:out=store.stream"};
    options.variants = {{"plain", {"mirror:in=load.cached"}}};
  }
  const BuildDesc plain(options);
  cp_build_desc_t desc = *plain.get();
  const int value = 40000;
  const cp_constant_t constant{7, &value, sizeof value};
  const cp_build_specialization_t constants{nullptr, CP_EXTENSION_BUILD_SPECIALIZATION, 1, &constant};
  if (device.has(CP_FEATURE_SPECIALIZATION)) desc.next = &constants;
  Variables variables;
  const Program program(Context(device), variables.image_of(source, "sample.cu"));
  check(cpProgramBuild(program.get(), 1, &desc));
  return std::string(program.output(device, CP_OUTPUT_BUNDLE));
}

}  // namespace
}  // namespace cp::stored

int main(int count, char** words) try {
  using namespace cp::stored;
  if (count < 2) throw std::runtime_error("usage: write-samples FOLDER TARGET...");
  const std::string folder = words[1];
  const std::string source = cp::read_file(folder + "/sample.cu");
  add(folder + "/every_field.bundle", cp::build::write_bundle(every_field()));
  add(folder + "/every_field.cpb", cache_key + cp::build::write_bundle(every_field()));
  for (const std::string& target : std::vector<std::string>(words + 2, words + count)) {
    const cp::Device device = target == "opencl" ? cp::Device::best() : cp::Device::offline(target);
    add(cp::cat(folder, '/', target, ".bundle"), bundle_for(device, source));
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
