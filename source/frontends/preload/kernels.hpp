// What is known of the program's kernels, by their handles. A handle is a CUfunction or a CUkernel: the
// driver launches both.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>

#include "frontends/preload/driver.hpp"
#include "frontends/preload/protocol/messages.hpp"

namespace cp::preload {

struct Image {
  uint64_t number = unseen_image;
  bool rebuilt = false;
  uint32_t ptx_version = 0;
};

// The program has loaded this module or library.
void note_image(const void* handle, const Image& image);

// What cpctl has said of a kernel, and whether it has been told of a size without a clone, and of one with.
struct Facts : KernelRequest::Reply {
  explicit Facts(KernelRequest::Reply reply) : KernelRequest::Reply(std::move(reply)) {}
  mutable std::array<std::atomic<bool>, 2> told{};
};

// It is never freed, and only `quick` changes, so any thread may use it.
struct alignas(64) Kernel {
  // Null if it has none for this key.
  void* clone_for(uint64_t key) const {
    for (size_t index = 0; index < clones.size(); ++index) {
      if (facts->clones[index].first_key <= key && key <= facts->clones[index].last_key) return clones[index];
    }
    return nullptr;
  }
  void* handle_for(uint64_t key) const {
    void* const clone = clone_for(key);
    return clone ? clone : handle;
  }
  // The same for a launch of this size, of which cpctl may have to be told.
  void* handle_for_launch(uint64_t blocks) const {
    if (clones.empty()) return handle;
    void* const clone = clone_for(blocks);
    const bool has_clone = clone;
    if (!facts->told[has_clone].load(std::memory_order_relaxed)) tell(blocks, has_clone);
    return clone ? clone : handle;
  }
  void tell(uint64_t blocks, bool has_clone) const;
  // The driver's launch of a CUkernel takes about 2 ns for each character of its name, and a clone's is long.
  // So for one of `clones` this gives its CUfunction, if its context is both the current one and the
  // stream's.
  void* quickest(void* clone, CUstream stream) const {
    if (functions.empty()) return clone;
    CUcontext current = nullptr;
    CUcontext of_stream = nullptr;
    CP_DRIVER(cuCtxGetCurrent)(&current);
    if (current == context) CP_DRIVER(cuStreamGetCtx)(stream, &of_stream);
    return of_stream == context ? functions[std::ranges::find(clones, clone) - clones.begin()] : clone;
  }
  bool operator<(const Kernel& other) const {
    return std::tie(handle, in_library, facts, clones, context, functions) <
           std::tie(other.handle, other.in_library, other.facts, other.clones, other.context,
                    other.functions);
  }

  // All that most launches need, in the handle's cache line: what runs for the sizes of the first clone, or
  // for all sizes if there is none. It is set once cpctl need not be told of such a launch.
  struct Quick {
    void* chosen = nullptr;
    uint64_t min_blocks = 0;
    uint64_t max_blocks = UINT64_MAX;
  };

  void* handle;
  mutable Quick quick;
  bool in_library;  // The handle is a CUkernel.
  uint64_t image;
  const std::string* symbol;
  const Facts* facts;
  std::vector<void*> clones;  // One for each of the facts'.
  // Clones that are CUkernels, as CUfunctions of the context that first used the kernel. Otherwise none.
  CUcontext context = nullptr;
  std::vector<CUfunction> functions;
};

// The kernels that were used last, so that a launch takes no lock.
inline constexpr int recent_bits = 12;
inline constinit std::array<std::atomic<const Kernel*>, 1 << recent_bits> recent_kernels{};

inline std::atomic<const Kernel*>& recent_slot(const void* handle) {
  return recent_kernels[reinterpret_cast<uintptr_t>(handle) * 0x9E3779B97F4A7C15 >> (64 - recent_bits)];
}

// Has the driver load a CUkernel in the current context, and notes which module it is in there. A graph's
// node names that module's CUfunction, though the program only ever had the CUkernel.
void load_in_context(void* handle);

const Kernel* find_kernel(void* handle);

// Null if the handle is not a kernel's. The first use of a kernel that cannot have its policies stops the
// program.
inline const Kernel* kernel_of(void* handle) {
  const Kernel* const recent = recent_slot(handle).load(std::memory_order_acquire);
  return recent && recent->handle == handle ? recent : find_kernel(handle);
}

// The program's own handle for a clone's. Any other stays as it is.
void* original_of(void* handle);

// For when code is unloaded, after which the driver may give its handles to other kernels.
void forget_kernels();

}  // namespace cp::preload
