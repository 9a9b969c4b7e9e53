#include "targets/amd/fixed_modes.hpp"

#include <algorithm>
#include <map>

#include "support/error.hpp"
#include "targets/amd/module.hpp"
#include "targets/amd/target.hpp"
#include "targets/clang/rewriter.hpp"

namespace cp::amd {
namespace {

constexpr std::string_view version = "code-object-version";
constexpr std::string_view wide_wavefronts = "wavefrontsize64";

// "cumode" for -mcumode and for -mno-cumode.
std::string_view mode_of(std::string_view option) {
  if (!option.starts_with("-m")) return {};
  return option.substr(0, option.find('=')).substr(option.starts_with("-mno-") ? 5 : 2);
}

// What follows `start` in `text`, up to `end`.
std::optional<std::string_view> between(std::string_view text, std::string_view start, char end) {
  const size_t at = text.find(start);
  if (at == text.npos) return std::nullopt;
  text.remove_prefix(at + start.size());
  return text.substr(0, text.find(end));
}

bool allows_version(const build::Unit& ir, std::string_view option) {
  const auto fixed = between(ir.code, R"(_code_object_version", i32 )", '}');
  return !fixed || *fixed == cat(option.substr(option.find('=') + 1), "00");
}

bool allows_feature(const build::Unit& ir, const std::string& target, std::string_view option,
                    bool from_source) {
  const std::string_view feature = mode_of(option);
  const bool wanted = !option.starts_with("-mno-");
  // Generation 9 always has these two.
  const bool usual = generation_of(processor_of(target)) == 9 && feature != "tgsplit";
  const llvm::Module module = parse_for(ir, target);
  return std::ranges::all_of(module.functions, [&](const llvm::Function& function) {
    if (!llvm::has_word(function.prefix, "amdgpu_kernel")) return true;
    const std::string attributes = clang::attributes_of(function, module);
    const auto fixed = between(attributes, R"("target-features"=")", '"');
    // A whole file's IR lists no features, but its warp functions are for the usual wavefronts.
    if (!fixed) return wanted == usual || !from_source || feature != wide_wavefronts;
    const std::vector<std::string_view> listed = split(*fixed, ',');
    const auto has = [&](char sign) { return std::ranges::count(listed, cat(sign, feature)) > 0; };
    return wanted == (has('+') || (usual && !has('-')));
  });
}

}  // namespace

bool sets_a_mode(std::string_view option) {
  return is_one_of(mode_of(option), {version, wide_wavefronts, "cumode", "tgsplit"});
}

void require_known_modes(const Strings& options, const std::string& target) {
  const std::string processor = processor_of(target);
  const bool is_ninth = generation_of(processor) == 9;
  for (const std::string& option : options) {
    if ((is_ninth && is_one_of(option, {"-mno-wavefrontsize64", "-mno-cumode"})) ||
        (option == "-mtgsplit" && (!is_ninth || processor < "gfx90a")))
      fail(CP_RESULT_ERROR_UNSUPPORTED, "the option ", option, " asks for a mode that ", processor, " lacks");
  }
}

void require_modes(const build::Unit& ir, const build::Job& job, bool from_source) {
  std::map<std::string_view, std::string> last_options;
  for (const std::string& option : job.options) {
    if (sets_a_mode(option)) last_options[mode_of(option)] = option;
  }
  for (const auto& [mode, option] : last_options) {
    const auto has_it = [&](const build::Unit& part) { return std::ranges::count(part.options, option) > 0; };
    if (std::ranges::any_of(job.units, has_it)) continue;
    require_known_modes({option}, job.target);
    if (mode == version ? allows_version(ir, option) : allows_feature(ir, job.target, option, from_source))
      continue;
    fail(CP_RESULT_ERROR_UNSUPPORTED, "the option ", option, " cannot change ", ir.name,
         ", which is already compiled with another setting; give it when compiling the source");
  }
}

}  // namespace cp::amd
