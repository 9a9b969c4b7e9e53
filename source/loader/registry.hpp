// The host addresses that live images have registered. The caller holds one lock around all of this.
#pragma once

#include <cp/cp.h>

#include <map>
#include <memory>
#include <memory_resource>
#include <string>
#include <utility>
#include <vector>

namespace cp::loader {

// A variable or kernel at one host address, shared by all the images that register it.
struct Registration {
  Registration() = default;
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;
  ~Registration();

  // A managed variable's storage. If there is none, it is allocated in `context`, unless that is null.
  void* managed_storage(cp_context_handle_t context);

  std::string name;
  bool is_kernel = false;
  cp_variable_kind_t kind = CP_VARIABLE_KIND_DEVICE;
  void* host_address = nullptr;
  size_t size = 0;
  std::string initial_value;
  cp_image_handle_t image = nullptr;  // The earliest that lives. Once null, the host address may be gone.
  std::vector<cp_image_handle_t> later_images;
  void* storage = nullptr;
  cp_context_handle_t storage_context = nullptr;
};

class Registry {
 public:
  // Adds `wanted` for `image`, or joins the equal registration at its address. Fails on any other overlap.
  std::shared_ptr<Registration> add(std::shared_ptr<Registration> wanted, cp_image_handle_t image);
  void remove(Registration& registration, cp_image_handle_t image) noexcept;
  const Registration* find(const void* host_address) const;

 private:
  struct Entry {
    uintptr_t end;
    std::shared_ptr<Registration> registration;
  };

  // Keeps freed nodes for reuse. libstdc++'s own pool resource crashes when an allocation fails.
  class Nodes final : public std::pmr::memory_resource {
    void* do_allocate(size_t size, size_t alignment) override {
      if (!spare_) return chunks_.allocate(size, alignment);
      void* const next = *static_cast<void**>(spare_);
      return std::exchange(spare_, next);
    }
    void do_deallocate(void* node, size_t /*size*/, size_t /*alignment*/) override {
      *static_cast<void**>(node) = std::exchange(spare_, node);
    }
    bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

    std::pmr::monotonic_buffer_resource chunks_;
    void* spare_ = nullptr;
  };

  // With many variables a search is bound by cache misses, so the nodes lie together and hold all that it
  // reads.
  Nodes nodes_;
  std::pmr::map<uintptr_t, Entry> by_address_{&nodes_};
};

}  // namespace cp::loader
