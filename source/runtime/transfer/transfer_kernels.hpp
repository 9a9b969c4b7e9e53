// The kernels that copy and fill with a policy, and a context's builds of them.
#pragma once

#include <map>
#include <tuple>

#include "runtime/program/program.hpp"
#include "runtime/queue/queue.hpp"

namespace cp::runtime {

// The transfer kernels, built for one device with one policy for loads and one for stores.
class TransferKernels {
 public:
  TransferKernels(Context& context, uint32_t device, const policy::Policy& policy);

  Program& program() const { return *program_; }
  void keep_for_capture(Queue& queue) const { queue.keep_for_capture(*program_, build_); }
  void copy(Queue& queue, char* to, const char* from, size_t size) const;
  // The pattern divides the size.
  void fill(Queue& queue, char* to, std::string_view pattern, size_t size) const;

 private:
  template <class... Arguments>
  static void launch(Queue& queue, Function* function, size_t blocks, size_t threads,
                     const Arguments&... arguments);

  Ref<Program> program_;
  std::shared_ptr<Build> build_;
  size_t fill_rounds_;
  Function* copy_lines_ = nullptr;
  Function* copy_shifted_ = nullptr;
  Function* copy_edges_ = nullptr;
  Function* fill_lines_ = nullptr;
  Function* fill_edges_ = nullptr;
};

class TransferBuilds {
 public:
  explicit TransferBuilds(const Context& context);

  // The kernels for this device and policy, built on first use. They live as long as this object.
  const TransferKernels& get(uint32_t device, const policy::Policy& policy);

 private:
  Ref<Context> twin_;  // Owns the programs: each holds its context, so the real one would form a cycle.
  std::mutex mutex_;
  std::map<std::tuple<uint32_t, cp_access_flags_t, cp_access_flags_t>, TransferKernels> builds_;
};

}  // namespace cp::runtime
