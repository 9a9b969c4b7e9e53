#include "targets/cpu/manifest.hpp"

#include <iomanip>
#include <sstream>

#include "support/error.hpp"

namespace cp::cpu {
namespace {

constexpr std::string_view magic = "; libcp host code";
// The version of the manifest, and of abi.hpp too. Each so far only adds to the one before.
constexpr unsigned version = 3;

// Quotes a name as std::quoted would. No stream is used, as one silently cuts text short when out of memory.
std::string in_quotes(std::string_view name) {
  std::string text = "\"";
  for (const char letter : name) {
    if (letter == '"' || letter == '\\') text += '\\';
    text += letter;
  }
  return text + '"';
}

}  // namespace

std::string to_string(const Manifest& manifest) {
  std::string text = cat(magic, ' ', version, ' ', manifest.architecture, '\n');
  for (const auto& [info, shared_bytes, private_bytes, flushes, launch_bound, fibers, shared_variables] :
       manifest.kernels) {
    text += cat("; kernel ", in_quotes(info.symbol), ' ', shared_bytes, ' ', private_bytes, '\n');
    if (flushes) text += "; flushes\n";
    if (launch_bound != 0) text += cat("; bound ", launch_bound, '\n');
    if (fibers) text += "; fibers\n";
    for (const uint64_t bytes : shared_variables) text += cat("; shared ", bytes, '\n');
    for (const auto& [name, offset, size, pointer] : info.parameters) {
      text += cat("; parameter ", in_quotes(name), ' ', offset, ' ', size, '\n');
    }
  }
  for (const auto& [symbol, size, constant, external, initialised] : manifest.variables) {
    text += cat("; variable ", in_quotes(symbol), ' ', size, ' ', constant, ' ', external, ' ', initialised,
                '\n');
  }
  return text + "; end\n";
}

bool starts_with_manifest(std::string_view text) { return without_bom(text).starts_with(magic); }

Manifest parse_manifest(std::string_view text, std::string_view name) {
  Manifest manifest;
  std::istringstream in(starts_with_manifest(text) ? std::string(without_bom(text).substr(magic.size()))
                                                   : "");
  in.exceptions(std::ios::badbit);
  in.imbue(std::locale::classic());
  unsigned found = 0;
  if (in >> found >> manifest.architecture && (found == 0 || found > version)) {
    fail(CP_RESULT_ERROR_INVALID_IMAGE, name, " is host code of version ", found,
         "; this libcp reads versions up to ", version);
  }
  for (std::string mark, kind; in >> mark >> kind && mark == ";";) {
    if (kind == "end") return manifest;
    if (kind == "kernel") {
      Manifest::Kernel& kernel = manifest.kernels.emplace_back();
      in >> std::quoted(kernel.info.symbol) >> kernel.shared_bytes >> kernel.private_bytes;
    } else if (kind == "flushes" && !manifest.kernels.empty()) {
      manifest.kernels.back().flushes = true;
    } else if (kind == "bound" && !manifest.kernels.empty()) {
      in >> manifest.kernels.back().launch_bound;
    } else if (kind == "fibers" && !manifest.kernels.empty()) {
      manifest.kernels.back().fibers = true;
    } else if (kind == "shared" && !manifest.kernels.empty()) {
      in >> manifest.kernels.back().shared_variables.emplace_back();
    } else if (kind == "parameter" && !manifest.kernels.empty()) {
      auto& parameter = manifest.kernels.back().info.parameters.emplace_back();
      in >> std::quoted(parameter.name) >> parameter.offset >> parameter.size;
    } else if (kind == "variable") {
      auto& [symbol, size, constant, external, initialised] = manifest.variables.emplace_back();
      in >> std::quoted(symbol) >> size >> constant >> external >> initialised;
    } else {
      break;
    }
  }
  fail(CP_RESULT_ERROR_INVALID_IMAGE, name, ": the list of its kernels and variables is damaged");
}

}  // namespace cp::cpu
