// From the command line's options to a built program and a launch, for the commands that share them.
#pragma once

#include <cp/cp.hpp>
#include <map>
#include <optional>

#include "tools/commands.hpp"

namespace cp::tools {

std::vector<Image> load_images(const SourceOptions& source);
BuildOptions build_options(const SourceOptions& source);

// Splits at the first `=`. Without text on both sides of one, it is a UsageError that shows `shape`.
std::pair<std::string, std::string> split_assignment(const std::string& text, std::string_view option,
                                                     std::string_view shape);

// One kernel on one device, with its arguments and variables in place.
class Workload {
 public:
  // Device memory that a command can show.
  struct Region {
    std::string type;
    void* address;
    size_t bytes;
    std::optional<std::vector<uint64_t>> shape;  // If a .npy file gave all of its contents.
  };

  explicit Workload(const WorkloadOptions& options, cp_build_flags_t flags = 0);

  // `name` is a buffer's position among the arguments, or @variable.
  Region region(const std::string& name) const;
  std::string read(const Region& region) const;
  void enqueue() const;

  Device device;
  Context context;
  std::vector<Image> images;
  BuildOptions build;
  Program program;
  std::string kernel_name;
  cp_launch_desc_t launch{};
  std::map<size_t, Buffer<char>> buffers;  // By position.
  Queue queue;

 private:
  Kernel kernel_;
  std::map<std::string, Region> regions_;  // The buffers and the variables that were set.
  std::vector<std::string> values_;
  std::vector<const void*> pointers_;
  std::vector<size_t> sizes_;
};

}  // namespace cp::tools
