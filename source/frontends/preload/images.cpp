// Shows cpctl the code that the program loads, and loads what cpctl gives back in its place.
#include <fcntl.h>
#include <sys/stat.h>

#include <climits>
#include <cstring>
#include <mutex>
#include <set>

#include "frontends/preload/ask.hpp"
#include "frontends/preload/hooks.hpp"
#include "frontends/preload/kernels.hpp"
#include "frontends/preload/objects.hpp"
#include "frontends/preload/protocol/fatbin_entries.hpp"

namespace cp::preload {
namespace {

// How the CUDA runtime passes a fatbin.
struct Wrapper {
  uint32_t magic;
  uint32_t version;
  const char* fatbin;
};
constexpr std::string_view wrapper_magic = "\xB1\x43\x62\x46";

// The assembler's options of one call.
struct JitOptions {
  unsigned count = 0;
  const CUjit_option* names = nullptr;
  void* const* values = nullptr;
};

// The program or library that holds an address. Empty for the heap.
std::string file_at(const void* address) {
  const std::optional<Object> object = object_at(address);
  if (!object) return "";
  if (object->path[0] == '/') return object->path;
  std::array<char, PATH_MAX> path{};
  return realpath(*object->path ? object->path : "/proc/self/exe", path.data()) ? path.data() : object->path;
}

// The licence of NVIDIA's libraries forbids reading or changing their code. The CUDA runtime is not among
// these, since it loads the program's.
bool is_vendor_library(std::string_view path) {
  constexpr std::string_view names[] = {
      "libcublas",   "libcudnn",      "libcufft",   "libcurand",  "libcusolver",   "libcusparse",
      "libcutensor", "libcudss",      "libcufile",  "libcupti",   "libcustatevec", "libcudensitymat",
      "libnccl",     "libnpp",        "libnvblas",  "libnvcomp",  "libnvcuvid",    "libnvidia-",
      "libnvinfer",  "libnvjpeg",     "libnvoptix", "libnvshmem", "libnvtiff",     "libcuda.so",
      "libcudla",    "libcupauliprop"};
  path.remove_prefix(path.rfind('/') + 1);
  return std::ranges::any_of(names, [&](std::string_view name) { return path.starts_with(name); });
}

bool begins_with(const void* image, std::string_view magic) {
  return std::strncmp(static_cast<const char*>(image), magic.data(), magic.size()) == 0;
}

// The PTX or fatbin at `image`, of which no more than `room` bytes can be read. Empty for anything else.
std::string_view code_at(const void* image, size_t room) {
  const char* const start = static_cast<const char*>(image);
  if (begins_with(image, fatbin_magic)) return fatbin_at(start, room);
  return begins_with(image, "\x7F") ? std::string_view() : start;  // A cubin starts so.
}

bool has_ptx(std::string_view code, uint32_t architecture) {
  if (!code.starts_with(fatbin_magic)) return code.find(".target") != code.npos;
  return std::ranges::any_of(entries_of(code), [&](const FatbinEntry& entry) {
    return entry.kind == fatbin::ptx_kind && (architecture == 0 || entry.architecture <= architecture);
  });
}

// A module is for the current context's device, and a library for every device.
std::set<uint32_t> architectures_for(const CUmodule*) {
  const uint32_t current = current_architecture();
  return current ? std::set{current} : std::set<uint32_t>();
}

std::set<uint32_t> architectures_for(const CUlibrary*) {
  std::set<uint32_t> all;
  int count = 0;
  if (CP_DRIVER(cuDeviceGetCount)(&count) != CUDA_SUCCESS) return all;
  for (CUdevice device = 0; device < count; ++device) all.insert(architecture_of(device));
  return all;
}

std::vector<std::string> assembler_options(const JitOptions& options) {
  std::vector<std::string> words;
  for (unsigned index = 0; options.names && options.values && index < options.count; ++index) {
    const auto value = static_cast<unsigned>(reinterpret_cast<uintptr_t>(options.values[index]));
    const CUjit_option name = options.names[index];
    const std::string number = std::to_string(value);
    if (name == CU_JIT_OPTIMIZATION_LEVEL && value < 3) words.push_back("-O" + number);
    if (value == 0) continue;
    if (name == CU_JIT_MAX_REGISTERS) words.push_back("--maxrregcount=" + number);
    if (name == CU_JIT_THREADS_PER_BLOCK || name == CU_JIT_MAX_THREADS_PER_BLOCK)
      words.push_back("--maxntid=" + number);
    if (name == CU_JIT_MIN_CTA_PER_SM) words.push_back("--minnctapersm=" + number);
    if (name == CU_JIT_OVERRIDE_DIRECTIVE_VALUES) words.emplace_back("--override-directive-values");
    if (name == CU_JIT_CACHE_MODE)
      words.emplace_back(value == CU_JIT_CACHE_OPTION_CG ? "-dlcm=cg" : "-dlcm=ca");
  }
  return words;
}

std::string contents_of(const char* path) {
  const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  struct stat status{};
  std::string contents(fstat(file, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0, '\0');
  contents.resize(std::max<ssize_t>(pread(file, contents.data(), contents.size(), 0), 0));
  close(file);
  return contents;
}

// The driver may read an image at any time after its load, so each different one stays.
const char* kept(std::string binary) {
  static constinit std::mutex mutex;
  static auto& binaries = *new std::set<std::string>;
  const std::scoped_lock lock(mutex);
  return binaries.insert(std::move(binary)).first->c_str();
}

// Code in memory, or else in a file.
struct Source {
  const void* image = nullptr;
  const char* path = nullptr;
  JitOptions options;
};

LoadRequest::Reply decide(const Call& call, Source source, const std::set<uint32_t>& architectures) {
  if (architectures.empty() || (!source.image && !source.path)) return {};  // The driver will refuse it.
  const std::string caller = file_at(call.caller);
  std::string origin = source.path ? source.path : file_at(source.image);
  if (is_vendor_library(caller) || is_vendor_library(origin)) return {vendor_image};
  if (origin.empty()) origin = caller;

  const std::string file = source.path ? contents_of(source.path) : "";
  if (!source.path && begins_with(source.image, wrapper_magic))
    source.image = static_cast<const Wrapper*>(source.image)->fatbin;
  const std::string_view code =
      source.path ? code_at(file.c_str(), file.size()) : code_at(source.image, SIZE_MAX);
  const uint32_t architecture = architectures.size() == 1 ? *architectures.begin() : 0;
  if (!has_ptx(code, architecture)) return {image_without_ptx};
  return ask(LoadRequest{std::string(code), origin, architecture, assembler_options(source.options)});
}

// Calls `as_given()`, or `replaced(binary)`.
template <class Handle, class AsGiven, class Replaced>
CUresult load(const Call& call, Handle* handle, const Source& source, AsGiven as_given, Replaced replaced) {
  LoadRequest::Reply reply = decide(call, source, architectures_for(handle));
  const bool rebuilt = !reply.binary.empty();
  const CUresult result = rebuilt ? replaced(kept(std::move(reply.binary))) : as_given();
  if (rebuilt && (result == CUDA_ERROR_INVALID_IMAGE || result == CUDA_ERROR_NO_BINARY_FOR_GPU)) {
    stop("the driver does not load the code that has the policies (error " + std::to_string(result) +
         "); if the CUDA toolkit is newer than the driver, name an older one in CUDA_HOME");
  }
  if (result == CUDA_SUCCESS) note_image(*handle, {reply.image, rebuilt, reply.ptx_version});
  return result;
}

CUresult load_module_from(const Call& call, CUmodule* module, const Source& source, const void* given) {
  return load(
      call, module, source, [&] { return call(module, given); },
      [&](const void* binary) { return CP_DRIVER(cuModuleLoadData)(module, binary); });
}

template <class... Options>
CUresult load_library_from(const Call& call, CUlibrary* library, const Source& source, const void* given,
                           Options... options) {
  return load(
      call, library, source, [&] { return call(library, given, options...); },
      [&](const void* binary) { return CP_DRIVER(cuLibraryLoadData)(library, binary, options...); });
}

}  // namespace

CUresult hooks::load_module(const Call& call, CUmodule* module, const void* image) {
  return load_module_from(call, module, {.image = image}, image);
}

CUresult hooks::load_module_file(const Call& call, CUmodule* module, const char* path) {
  return load_module_from(call, module, {.path = path}, path);
}

CUresult hooks::load_module_ex(const Call& call, CUmodule* module, const void* image, unsigned count,
                               CUjit_option* names, void** values) {
  const auto from = [&](const void* code) { return call(module, code, count, names, values); };
  return load(call, module, {image, nullptr, {count, names, values}}, [&] { return from(image); }, from);
}

CUresult hooks::load_library(const Call& call, CUlibrary* library, const void* image, CUjit_option* names,
                             void** values, unsigned count, CUlibraryOption* own_names, void** own_values,
                             unsigned own_count) {
  return load_library_from(call, library, {image, nullptr, {count, names, values}}, image, names, values,
                           count, own_names, own_values, own_count);
}

CUresult hooks::load_library_file(const Call& call, CUlibrary* library, const char* path, CUjit_option* names,
                                  void** values, unsigned count, CUlibraryOption* own_names,
                                  void** own_values, unsigned own_count) {
  return load_library_from(call, library, {nullptr, path, {count, names, values}}, path, names, values, count,
                           own_names, own_values, own_count);
}

}  // namespace cp::preload
