#include "tools/program/own_code.hpp"

#include <filesystem>

#include "frontends/preload/protocol/fatbin_entries.hpp"
#include "support/elf.hpp"
#include "support/files.hpp"
#include "support/library.hpp"
#include "support/tool.hpp"

namespace cp::tools {
namespace {

// More could not be read while the driver starts, and would only take memory.
constexpr size_t most_bytes = 32 << 20;

std::string path_of(const std::string& program) {
  const bool is_path = program.find('/') != program.npos;
  const Tool found(program, is_path ? Strings{program} : in_folders(search_path("PATH"), {program}), "");
  return std::filesystem::canonical(found.path());
}

std::set<uint32_t> architectures_of_ptx(std::string_view code) {
  std::set<uint32_t> found;
  for (const preload::FatbinEntry& entry : preload::entries_of(code))
    if (entry.kind == fatbin::ptx_kind) found.insert(entry.architecture);
  return found;
}

}  // namespace

std::deque<preload::LoadRequest> likely_loads(const std::string& program,
                                              const std::set<uint32_t>& architectures) try {
  const std::string path = path_of(program);
  const MappedFile file(path);
  const std::optional<Bytes> section = Elf(Bytes(file.contents(), path)).contents(".nv_fatbin");
  const std::string_view bytes = section ? section->view().substr(0, most_bytes) : "";
  std::deque<preload::LoadRequest> loads;
  size_t total = 0;
  for (size_t at = bytes.find(preload::fatbin_magic); at != bytes.npos;) {
    const std::string_view code = preload::fatbin_at(&bytes[at], bytes.size() - at);
    const std::set<uint32_t> own = architectures_of_ptx(code);
    for (const uint32_t architecture : own.empty() || architectures.empty() ? own : architectures) {
      total += code.size();
      if (total < most_bytes) loads.push_back({std::string(code), path, architecture});
    }
    at = bytes.find(preload::fatbin_magic, at + std::max<size_t>(code.size(), 1));
  }
  return loads;
} catch (const std::runtime_error&) {
  return {};
}

}  // namespace cp::tools
