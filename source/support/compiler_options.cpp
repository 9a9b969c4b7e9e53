#include "support/compiler_options.hpp"

#include <algorithm>
#include <optional>
#include <span>

#include "support/files.hpp"
#include "support/text.hpp"

namespace cp {
namespace {

using Names = std::initializer_list<std::string_view>;

// The lists of options that read no file. Names have no leading dashes, since NVRTC takes one or two.
// clang-format off
bool is_plain_switch(std::string_view name) {
  return is_one_of(name, {
      "O", "O0", "O1", "O2", "O3", "Os", "Oz", "Og", "Ofast", "g", "g0", "g1", "g2", "g3", "gline-tables-only",
      "G", "device-debug", "lineinfo", "generate-line-info", "w", "disable-warnings", "pedantic", "v", "verbose",
      "use_fast_math", "restrict", "extra-device-vectorization", "default-device", "dw", "ewp",
      "device-as-default-execution-space", "device-int128", "device-float128", "dc", "device-c",
      "expt-relaxed-constexpr", "extended-lambda", "expt-extended-lambda", "no-cache", "minimal",
      "warn-spills", "warn-on-spills", "warn-lmem-usage", "warn-on-local-memory-usage",
      "mcumode", "mno-cumode", "mwavefrontsize64", "mno-wavefrontsize64", "munsafe-fp-atomics",
      "mno-unsafe-fp-atomics",
      "cl-opt-disable", "cl-mad-enable", "cl-no-signed-zeros", "cl-unsafe-math-optimizations",
      "cl-finite-math-only", "cl-fast-relaxed-math", "cl-denorms-are-zero", "cl-single-precision-constant",
      "cl-fp32-correctly-rounded-divide-sqrt", "cl-uniform-work-group-size", "cl-kernel-arg-info",
      "cl-intel-256-GRF-per-thread", "cl-intel-128-GRF-per-thread", "cl-intel-enable-auto-large-GRF-mode",
      "cl-intel-greater-than-4GB-buffer-required", "ze-opt-disable", "ze-opt-large-register-file",
      "ze-opt-greater-than-4GB-buffer-required", "ze-intel-enable-auto-large-GRF-mode"});
}

// What follows -f or -fno-.
bool is_plain_feature(std::string_view name) {
  return is_one_of(name, {
      "fast-math", "finite-math-only", "unsafe-math-optimizations", "associative-math", "reciprocal-math",
      "approx-func", "signed-zeros", "honor-nans", "honor-infinities", "math-errno", "trapping-math",
      "vectorize", "slp-vectorize", "tree-vectorize", "unroll-loops", "inline", "inline-functions", "builtin",
      "strict-aliasing", "wrapv", "signed-char", "unsigned-char", "exceptions", "rtti", "gpu-rdc",
      "gpu-flush-denormals-to-zero", "cuda-flush-denormals-to-zero", "gpu-approx-transcendentals",
      "hip-fp32-correctly-rounded-divide-sqrt", "omit-frame-pointer"});
}

// These take a word or a number.
bool is_plain_setting(std::string_view name) {
  return is_one_of(name, {
      "std", "cl-std", "arch", "gpu-architecture", "offload-arch", "march", "mcode-object-version", "fmad", "ftz",
      "prec-div", "prec-sqrt", "rdc", "relocatable-device-code", "maxrregcount", "dopt", "opt-level",
      "ze-opt-level", "dlcm", "dscm", "def-load-cache", "def-store-cache", "flcm", "fscm", "force-load-cache",
      "force-store-cache", "register-usage-level", "allow-expensive-optimizations", "diag-suppress",
      "diag-warn", "diag-error", "ffp-contract", "ffp-model", "ftemplate-depth", "fconstexpr-depth",
      "fconstexpr-steps", "ferror-limit", "gpu-max-threads-per-block", "Rpass", "Rpass-missed",
      "Rpass-analysis", "language", "cuid", "fsanitize", "fno-sanitize"});
}
// clang-format on

// Some drivers get their options as one string, where " -I x" inside a value would be another option.
bool hides_an_option(std::string_view word) {
  for (size_t at = 1; at < word.size(); ++at)
    if ((word[at] == '-' || word[at] == '@') && trim(word.substr(at - 1, 1)).empty()) return true;
  return word.starts_with('@');
}

// Compilers disagree on these paths: NVRTC trims blanks and a '=', which to clang stands for the sysroot.
bool is_ambiguous(std::string_view path) {
  return path.empty() || trim(path) != path || path.find_first_of("-=$") == 0 ||
         path.find_first_of("\"'\\") != path.npos;
}

class Reader {
 public:
  explicit Reader(std::span<const std::string> options) : rest_(options) {
    while (!rest_.empty()) {
      const std::string option = next();
      if (!read(option)) distrust(option);
    }
  }

  OptionInputs inputs;

 private:
  void distrust(std::string_view option) {
    if (inputs.doubt.empty()) inputs.doubt = cat("the option '", option, "'");
  }

  std::string next() {
    if (rest_.empty()) return {};
    std::string word = rest_.front();
    rest_ = rest_.subspan(1);
    if (hides_an_option(word)) distrust(word);
    return word;
  }

  // The value of `option` if it is one of `names`: joined to the name, or else the next word.
  std::optional<std::string> value_of(std::string_view option, Names names) {
    for (const std::string_view name : names) {
      if (option == name) return next();
      if (option.starts_with(name)) return std::string(option.substr(name.size()));
    }
    return std::nullopt;
  }

  // An ambiguous path is still searched as NVRTC reads it, for those who need the headers and not a key.
  static bool add_path(std::vector<std::string>& paths, std::string_view given) {
    paths.emplace_back(trim(given.starts_with('=') ? given.substr(1) : given));
    return !is_ambiguous(given);
  }

  // Returns whether all that the option reads is known.
  bool read(const std::string& given) {
    const std::string_view option = trim(given);
    if (const auto folder = value_of(
            option, {"-I", "--include-path=", "--include-path", "--include-directory=", "--include-directory",
                     "-isystem", "-iquote", "-idirafter"})) {
      // To clang, a file in a folder's place is a map of headers.
      return add_path(inputs.folders, *folder) && !is_file(*folder) && option == given;
    }
    if (const auto header = value_of(option, {"--pre-include=", "--pre-include", "--include=", "--include",
                                              "-include=", "-include", "-imacros"})) {
      // clang takes a precompiled header in place of the one beside it.
      return add_path(inputs.headers, *header) && !is_file(*header + ".pch") && !is_file(*header + ".gch") &&
             option == given;
    }
    if (value_of(option, {"-D", "-U", "--define-macro", "--undefine-macro"})) return true;
    if (const auto list = value_of(option, {"-Xptxas=", "-Xptxas", "--ptxas-options=", "--ptxas-options"})) {
      return std::ranges::all_of(
          split(*list, ','), [](std::string_view piece) { return parse_number(piece) || is_plain(piece); });
    }
    if (option.starts_with('-') && is_plain_setting(without_dashes(option))) return !next().starts_with('-');
    return is_plain(option);
  }

  static std::string_view without_dashes(std::string_view option) {
    return option.substr(option.starts_with("--") ? 2 : 1);
  }

  static bool is_plain(std::string_view option) {
    if (!option.starts_with('-')) return false;
    const std::string_view name = without_dashes(option);
    // Warnings, but not -Wp, -Wl, and -Wa, which hand options on.
    if (name.starts_with('W')) return name.find(',') == name.npos;
    return is_plain_switch(name) || is_plain_setting(name.substr(0, name.find('='))) ||
           (name.starts_with('f') && is_plain_feature(name.substr(name.starts_with("fno-") ? 4 : 1)));
  }

  std::span<const std::string> rest_;
};

}  // namespace

OptionInputs inputs_of(const std::vector<std::string>& options) { return std::move(Reader(options).inputs); }

}  // namespace cp
