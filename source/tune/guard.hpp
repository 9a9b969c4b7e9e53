// Saves, restores and compares the memory that trials may write: the caller's ranges and the variables.
#pragma once

#include <optional>

#include "tune/job.hpp"

namespace cp::tune {

class Guard {
 public:
  // Where one scratch program has its own instance of each region; null where it has none.
  using Instances = std::vector<void*>;

  // Fails with INVALID_ARGUMENT if the kernels are seen to write memory that nothing would put back.
  explicit Guard(const Job& job);

  // Gives a scratch program's variables their saved values.
  Instances adopt(const Program& scratch);
  // After the reference run: learns what it wrote, and keeps that to compare with.
  void remember(const Instances& instances);
  // Whether a run's outputs are right. An `unmodified` run also shows how far they may vary, if the job
  // leaves the tolerance open.
  bool matches(const Instances& instances, bool unmodified);
  // Whether each unmodified run so far has left some region further from the reference than the one before.
  bool may_drift() const;
  // Enqueues what puts back the regions that the reference run wrote.
  void restore(const Instances& instances) const;
  // Puts back whatever differs, and waits. Memory that did not change is not written: it may be read-only.
  void repair(const Instances& instances);

 private:
  struct Region {
    std::string symbol;  // Of a variable.
    bool scratch;        // Stands for the variable's instance in the scratch program at hand.
    void* address;
    size_t size;
    std::shared_ptr<Buffer<char>> saved;
    std::optional<Buffer<char>> expected;  // If the reference run changed it.
    cp_tune_element_t element = CP_TUNE_ELEMENT_EXACT;
    double spread = 0;   // The furthest that an unmodified run was from the reference.
    bool rising = true;  // Each of them has raised `spread`.
  };
  using Contents = const Buffer<char>& (*)(const Region&);

  void require_cover() const;
  void add(void* address, size_t size, const char* symbol, cp_tune_element_t element);
  bool is_close(size_t index, bool unmodified);
  Buffer<char> snapshot(const void* address, size_t size) const;
  void* address(size_t index, const Instances& instances) const;
  std::vector<uint32_t> differences(const Instances& instances, Contents contents);

  const Job& job_;
  std::vector<Region> regions_;
  bool may_vary_ = false;  // The kernels have atomics, or unmodified runs were seen to differ.
  Kernel compare_;
  std::optional<Buffer<uint32_t>> differs_;  // One for each region.
};

}  // namespace cp::tune
