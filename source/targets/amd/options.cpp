#include "targets/amd/options.hpp"

#include <filesystem>

#include "support/error.hpp"
#include "targets/amd/fixed_modes.hpp"
#include "targets/clang/math_options.hpp"

namespace cp::amd {
namespace {

// Such a macro may be meant for hiprtc's own header.
bool configures_hip(std::string_view macro) {
  return macro.starts_with('_') || macro.starts_with("HIP_") || macro.starts_with("OCML_") ||
         macro.starts_with("NDEBUG");
}

std::string definition(std::string macro) {
  macro.resize(std::min(macro.size(), macro.find_first_of("\r\n")));
  const size_t equals = macro.find('=');
  // The empty line ends a definition that ends in a backslash.
  return cat("#define ", equals == macro.npos ? macro + " 1" : macro.replace(equals, 1, " "), "\n\n");
}

}  // namespace

Options::Options(std::span<const std::string> options) {
  const clang::MathOptions math(options);
  source = math.for_clang();
  // Clang has one switch for the two.
  if (!math.exact_division && !math.exact_root)
    source.emplace_back("-fno-hip-fp32-correctly-rounded-divide-sqrt");
  source_only = math.given;
  if (math.flush) libraries = math.for_clang() + Strings{"-cl-denorms-are-zero"};
  if (math.exact_root) libraries.emplace_back("-cl-fp32-correctly-rounded-divide-sqrt");
  Strings in_preamble;
  const std::vector<std::string>& given = math.others;
  for (size_t at = 0; at < given.size(); ++at) {
    std::string option = given[at];
    const auto next = [&]() -> const std::string& {
      if (++at == given.size())
        fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the option ", option, " lacks its value");
      return given[at];
    };
    if (is_one_of(option, {"-D", "-U", "-I"})) option += next();
    const std::string start = option.substr(0, 2);
    if (option.starts_with("--offload-arch=") || option.starts_with("--gpu-architecture=")) {
      targets.push_back(option.substr(option.find('=') + 1));
    } else if (is_one_of(start, {"-D", "-U"}) && !configures_hip(option.substr(2))) {
      preamble += start == "-D" ? definition(option.substr(2)) : cat("#undef ", option.substr(2), '\n');
      in_preamble.push_back(option);
    } else if (option == "-include") {
      const std::string& file = next();
      std::error_code absent;
      const std::filesystem::path here = std::filesystem::canonical(file, absent);
      preamble += cat("#include \"", absent ? file : here.string(), "\"\n");
      source_only.push_back(cat(option, ' ', file));
      in_preamble = in_preamble + Strings{option, file};
    } else if (is_one_of(start, {"-O", "-m"})) {
      optimises |= start == "-O";
      source.push_back(backend.emplace_back(option));
      if (option == "-mllvm") {
        source.push_back(backend.emplace_back(next()));
      } else if (start == "-m" && !option.starts_with("-mcpu=") && !option.starts_with("-mllvm=") &&
                 !sets_a_mode(option)) {
        source_only.push_back(option);  // As with -munsafe-fp-atomics, only the front end acts on it.
      }
    } else {
      source.push_back(source_only.emplace_back(option));
    }
  }
  whole_file = source + in_preamble;
}

}  // namespace cp::amd
