// A program's images, and the variables and kernels that were registered in them when the program was made.
#pragma once

#include <cp/adapter.h>

#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

namespace cp::runtime {

using ImageView = std::shared_ptr<const cp_image_view_t>;

ImageView acquire_view(cp_image_handle_t image);

class Registrations {
 public:
  struct Registered {
    const cp_registered_variable_t* record;
    const cp_image_view_t* view;
    uint32_t index;  // Its index among the view's variables.
    size_t size;     // Bytes at the host address: only a pointer, if the variable is managed.
  };

  explicit Registrations(std::vector<ImageView> images);

  const std::vector<ImageView>& images() const { return images_; }
  // By host address; one that several images register is there once.
  const std::map<uintptr_t, Registered>& variables() const { return variables_; }
  const std::vector<std::string>& managed_names() const { return managed_names_; }

  // Find what is registered at a host address; null if nothing is. kernel_at() gives the kernel's name.
  const Registered* variable_at(const void* host_address) const;
  const char* kernel_at(const void* host_address) const;

 private:
  std::vector<ImageView> images_;
  std::map<uintptr_t, Registered> variables_;
  std::vector<std::string> managed_names_;
  std::unordered_map<const void*, const char*> kernels_;
};

}  // namespace cp::runtime
