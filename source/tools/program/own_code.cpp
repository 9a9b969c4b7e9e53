#include "tools/program/own_code.hpp"

#include <filesystem>

#include "frontends/preload/protocol/fatbin_entries.hpp"
#include "support/elf.hpp"
#include "support/files.hpp"
#include "support/library.hpp"
#include "support/tool.hpp"

namespace cp::tools {
namespace {

// There is no time to read more while the driver starts.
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

// The licence of NVIDIA's libraries forbids reading or changing their code. Linked statically, it cannot be
// told from the file's own, so this looks for a function that most users of such a library call.
std::string vendor_library_in(const std::string& path) try {
  constexpr std::pair<std::string_view, const char*> marks[] = {
      {"cublasCreate_v2", "cuBLAS"},    {"cublasLtMatmul", "cuBLAS"},
      {"cudnnCreate", "cuDNN"},         {"cudssCreate", "cuDSS"},
      {"cufftDestroy", "cuFFT"},        {"curandCreateGenerator", "cuRAND"},
      {"cusolverDnCreate", "cuSOLVER"}, {"cusparseCreate", "cuSPARSE"},
      {"cusparseLtInit", "cuSPARSELt"}, {"custatevecCreate", "cuStateVec"},
      {"cutensorCreate", "cuTENSOR"},   {"ncclCommInitRank", "NCCL"},
      {"nppGetLibVersion", "NPP"},      {"nvjpegCreateSimple", "nvJPEG"}};
  const MappedFile file(path);
  const Elf elf(Bytes(file.contents(), path));
  for (const uint32_t table : {SHT_DYNSYM, SHT_SYMTAB}) {
    for (const Elf::Symbol& symbol : elf.symbols(table)) {
      if (symbol.entry.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol.entry.st_info) != STT_FUNC) continue;
      for (const auto& [function, library] : marks)
        if (symbol.name == function) return library;
    }
  }
  return "";
} catch (const Error&) {
  return "";  // It is a file of device code, or is gone.
}

std::deque<preload::LoadRequest> likely_loads(const std::string& program,
                                              const std::set<uint32_t>& architectures) try {
  const std::string path = path_of(program);
  if (!vendor_library_in(path).empty()) return {};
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
