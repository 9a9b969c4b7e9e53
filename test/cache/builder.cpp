// builder TARGET FILE [OPTION | POLICY | no-cache]...: builds, and prints where the build came from and its
// code.
#include <cp/cp.hpp>
#include <fstream>
#include <iostream>
#include <sstream>

int main(int argc, char** argv) try {
  cp::BuildOptions options;
  for (const std::string word : std::vector(argv + 3, argv + argc)) {
    if (word == "no-cache") {
      options.flags |= CP_BUILD_NO_CACHE;
    } else {
      (word[0] == '-' ? options.options : options.policies).push_back(word);
    }
  }
  const cp::Device device = cp::Device::offline(argv[1]);
  const cp::Program program(cp::Context(device), cp::Image::from_file(argv[2]));
  program.build(options);
  std::stringstream maps;
  maps << std::ifstream("/proc/self/maps").rdbuf();
  std::cout << (program.build_info(device).cached ? "[hit]" : "[miss]")
            << (maps.str().find("libnv") == std::string::npos ? "" : "[compiler loaded]") << '\n'
            << program.output(device, CP_OUTPUT_REPORT) << program.output(device, CP_OUTPUT_LOWERED);
} catch (const std::exception& error) {
  std::cout << error.what() << '\n';
  return 1;
}
