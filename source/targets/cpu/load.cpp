#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <filesystem>
#include <tuple>

#include "support/elf.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "targets/cpu/architecture.hpp"
#include "targets/cpu/binary.hpp"
#include "targets/cpu/code.hpp"
#include "targets/cpu/fiber_blocks.hpp"
#include "targets/cpu/float_mode.hpp"
#include "targets/cpu/runtime.hpp"
#include "targets/cpu/sanitizer.hpp"

namespace cp::cpu {
namespace {

struct alignas(memory_alignment) Line {
  std::array<char, memory_alignment> bytes;
};

size_t lines_for(uint64_t bytes) { return (bytes + sizeof(Line) - 1) / sizeof(Line); }

bool has_debugger() {
  const std::string status = read_file("/proc/self/status");
  return status.find("TracerPid:") != std::string::npos &&
         status.find("TracerPid:\t0\n") == std::string::npos;
}

class LoadedEntry : public Entry {
 public:
  LoadedEntry(Manifest::Kernel kernel, EntryFunction* function)
      : kernel_(std::move(kernel)), function_(function) {}

  bool is_being_debugged() const override { return kernel_.fibers && has_debugger(); }
  uint32_t static_shared_bytes() const override { return kernel_.shared_bytes; }
  uint32_t max_threads() const override {
    return kernel_.launch_bound != 0 ? kernel_.launch_bound : max_block_threads;
  }

  void run(const Launch& launch, uint64_t first, uint64_t end) const override {
    const uint64_t threads = uint64_t{launch.block[0]} * launch.block[1] * launch.block[2];
    if (first >= end || threads == 0) return;
    if (threads > max_block_threads) {
      fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "a block of ", threads, " threads is more than the host's ",
           max_block_threads);
    }
    BlockState state{launch.grid, launch.block};
    if (kernel_.fibers) {
      const FiberBlocks blocks(kernel_, function_, launch.arguments, launch.shared_bytes, rejoins_, state);
      return run_rows(FiberBlocks::run, &blocks, launch, state, first, end);
    }
    give_memory(state, threads, launch.shared_bytes);
    run_rows(function_, launch.arguments, launch, state, first, end);
  }

 private:
  // One call of `entry` runs blocks that differ only in x.
  void run_rows(EntryFunction* entry, const void* arguments, const Launch& launch, BlockState& state,
                uint64_t first, uint64_t end) const {
    const FloatMode mode(kernel_.flushes);
    const auto hand_over_later_blocks = [&] {
      const uint64_t next = first - first % launch.grid[0] + state.block_id[0] + 1;
      if (launch.hand_over == nullptr || !launch.hand_over(next, end)) return;
      end = next;
      state.end_x = state.block_id[0] + 1;
    };
    while (first < end) {
      const uint64_t row = first / launch.grid[0];
      state.block_id = {static_cast<uint32_t>(first % launch.grid[0]),
                        static_cast<uint32_t>(row % launch.grid[1]),
                        static_cast<uint32_t>(row / launch.grid[1])};
      const uint64_t count = std::min<uint64_t>(end - first, launch.grid[0] - state.block_id[0]);
      state.end_x = state.block_id[0] + count;
      run_blocks(entry, arguments, state, kernel_.info.symbol, std::cref(hand_over_later_blocks));
      first += count;
    }
  }

  void give_memory(BlockState& state, uint64_t threads, uint32_t dynamic_bytes) const {
    const size_t fixed = lines_for(kernel_.shared_bytes);
    const size_t shared = fixed + lines_for(dynamic_bytes);
    const size_t all = shared + lines_for(threads) * kernel_.private_bytes;
    thread_local std::vector<Line> memory;
    if (memory.size() <= all) memory = std::vector<Line>(all + 1);
    state.static_shared = memory.data();
    state.dynamic_shared = &memory[fixed];
    state.private_memory = &memory[shared];
  }

  Manifest::Kernel kernel_;
  EntryFunction* function_;
  mutable uint32_t rejoins_ = 1;  // For schedule(), with fibers. Other code has its own.
};

// The path of the open file `file`, given the open folder /proc/self. Three things shape it:
//   - A debugger opens the path too, so it has this process's number; "self" would be the debugger.
//   - A debugger may attach once both are closed, and would hang if the file's number were a pipe's by then.
//     The way through the folder then leads nowhere.
//   - dlopen returns the library that it already has for a path, so each load spells it in its own way.
std::string unique_path(const FileDescriptor& process, const FileDescriptor& file) {
  static std::atomic<uint64_t> loads;
  std::error_code unreadable;  // dlopen then reports the path.
  std::string path = cat("/proc/", std::filesystem::read_symlink("/proc/self", unreadable).string(), "/fd/",
                         process.get(), "/fd/");
  for (uint64_t bits = ++loads; bits != 0; bits /= 2) path += bits % 2 == 0 ? "./" : ".//";
  return cat(path, file.get());
}

// Counts unloads, only for ThreadSanitizer. A library may get the addresses of one that another thread
// unloaded; the dynamic linker's lock orders the two, but the sanitizer does not see that lock.
std::atomic<uint64_t> unloads;

struct Unload {
  void operator()(void* handle) const {
    unloads.fetch_add(1, std::memory_order_release);
    dlclose(handle);
  }
};

// A library that is loaded from memory.
class MemoryLibrary {
 public:
  explicit MemoryLibrary(std::string_view library) {
    const FileDescriptor& file = file_.emplace(memfd_create("libcp-kernels", MFD_CLOEXEC));
    if (file.get() < 0) fail(CP_RESULT_ERROR_SYSTEM, "memfd_create: ", system_message(errno));
    file.write_all(library, "the kernels' memory file");
    const FileDescriptor& process = process_.emplace(open("/proc/self", O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (process.get() < 0) fail(CP_RESULT_ERROR_SYSTEM, "cannot open /proc/self: ", system_message(errno));
    handle_.reset(dlopen(unique_path(process, file).c_str(), RTLD_NOW | RTLD_LOCAL));
    if (!handle_) fail(CP_RESULT_ERROR_SYSTEM, "cannot load the kernels: ", dlerror());
    std::ignore = unloads.load(std::memory_order_acquire);
    // A sanitizer's report, or a debugger that attaches later, reads the source lines through the path.
    if (Elf({library, "the host binary"}).contents(".debug_line")) return;
    process_.reset();
    file_.reset();
  }

  void* find(const std::string& symbol) const { return dlsym(handle_.get(), symbol.c_str()); }

 private:
  std::optional<FileDescriptor> file_;
  std::optional<FileDescriptor> process_;
  std::unique_ptr<void, Unload> handle_;
};

class LoadedCode : public Code {
 public:
  LoadedCode(Binary binary, const std::map<std::string, void*>& addresses) {
    for (const auto& variable : binary.manifest.variables) {
      if (const auto given = addresses.find(variable.symbol); variable.external && given != addresses.end()) {
        variables_.insert(*given);
      }
    }
    bind_imports(binary.library, [&](const std::string& symbol) {
      const auto& listed = binary.manifest.variables;
      if (std::ranges::find(listed, symbol, &build::VariableInfo::symbol) != listed.end())
        return variable(symbol);
      void* function = is_sanitizer_symbol(symbol) ? sanitizer_function(symbol) : runtime_function(symbol);
      if (function == nullptr)
        fail(CP_RESULT_ERROR_INVALID_IMAGE, "this machine's C library has no ", symbol);
      return function;
    });
    library_.emplace(binary.library);
    for (const auto& variable : binary.manifest.variables) {
      if (!variable.external) variables_[variable.symbol] = exported(variable.symbol);
    }
    for (const Manifest::Kernel& kernel : binary.manifest.kernels) {
      auto* function = reinterpret_cast<EntryFunction*>(exported(cat(entry_prefix, kernel.info.symbol)));
      entries_.try_emplace(kernel.info.symbol, kernel, function);
    }
  }

  const Entry& entry(const std::string& symbol) const override {
    const auto found = entries_.find(symbol);
    if (found == entries_.end()) fail(CP_RESULT_ERROR_NOT_FOUND, "the kernel '", symbol, "' was not found");
    return found->second;
  }

  void* variable(const std::string& symbol) const override {
    const auto found = variables_.find(symbol);
    if (found == variables_.end())
      fail(CP_RESULT_ERROR_NOT_FOUND, "the variable '", symbol, "' was not found");
    return found->second;
  }

 private:
  void* exported(const std::string& symbol) const {
    void* address = library_->find(symbol);
    if (address == nullptr)
      fail(CP_RESULT_ERROR_INVALID_IMAGE, "the binary lists '", symbol, "' but lacks it");
    return address;
  }

  std::optional<MemoryLibrary> library_;
  std::map<std::string, void*> variables_;
  std::map<std::string, LoadedEntry> entries_;
};

}  // namespace

std::unique_ptr<Code> load(const build::Artifact& artifact, const std::map<std::string, void*>& addresses) {
  Binary binary = unpack(artifact.binary, "the binary");
  if (!runs_here(binary.manifest.architecture)) {
    fail(CP_RESULT_ERROR_INVALID_IMAGE, "the binary is for ", binary.manifest.architecture,
         ", and this processor is ", native_architecture());
  }
  return std::make_unique<LoadedCode>(std::move(binary), addresses);
}

}  // namespace cp::cpu
