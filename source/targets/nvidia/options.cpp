#include "targets/nvidia/options.hpp"

#include <algorithm>

#include "support/error.hpp"

namespace cp::nvidia {

Options::Options(std::span<const std::string> given, const std::string& device_target)
    : target(Target::parse(device_target).value()) {
  for (size_t at = 0; at < given.size(); ++at) {
    const std::string& option = given[at];
    const size_t equals = option.find('=');
    const std::string name = option.substr(0, equals);
    const auto value = [&] {
      if (equals != std::string::npos) return option.substr(equals + 1);
      if (++at == given.size())
        fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the option ", option, " lacks its value");
      return given[at];
    };
    if (is_one_of(name, {"-arch", "--gpu-architecture"})) {
      const std::string wanted = value();
      const auto parsed = Target::parse(wanted);
      if (!parsed || parsed->number != target.number) {
        fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the option ", name, " asks for ", wanted,
             ", but the device is ", device_target);
      }
      target = *parsed;
    } else if (is_one_of(name, {"-Xptxas", "--ptxas-options"})) {
      const std::string list = value();
      for (const std::string_view piece : split(list, ',')) ptxas.emplace_back(piece);
    } else if (option.starts_with("--ptxas=")) {
      ptxas_path = value();
      // A bundle brings its options along, and must not be able to run just any program.
      if (!std::string_view(ptxas_path).substr(ptxas_path.rfind('/') + 1).starts_with("ptxas"))
        fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the option ", option, " must name a file called ptxas");
    } else if (is_one_of(name, {"-maxrregcount", "--maxrregcount"})) {
      ptxas.push_back("--maxrregcount=" + value());
    } else if (is_one_of(option, {"-O0", "-O1", "-O2", "-O3"})) {
      ptxas.push_back(option);
    } else if (is_one_of(name, {"-fmad", "--fmad"})) {
      nvrtc.push_back(ptxas.emplace_back("--fmad=" + value()));
    } else if (is_one_of(option, {"-lineinfo", "--generate-line-info", "-G", "--device-debug"})) {
      nvrtc.push_back(option);
      ptxas.emplace_back(is_one_of(option, {"-G", "--device-debug"}) ? "--device-debug"
                                                                     : "--generate-line-info");
    } else if (is_one_of(option, {"-D", "-U", "-I", "-isystem", "-iquote", "-idirafter"})) {
      nvrtc.push_back(option + value());
    } else if (is_one_of(option, {"-include", "--pre-include", "--include-path", "-std", "--std", "-ftz",
                                  "--ftz", "-prec-div", "--prec-div", "-prec-sqrt", "--prec-sqrt"})) {
      nvrtc.push_back(source_only.emplace_back(cat(option, '=', value())));
    } else {
      nvrtc.push_back(source_only.emplace_back(option));
    }
  }
  // True only allows fusing, so false honours both where linked parts differ.
  if (std::ranges::count(ptxas, "--fmad=false")) std::erase(ptxas, "--fmad=true");
}

}  // namespace cp::nvidia
