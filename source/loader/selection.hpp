// CP_ADAPTER: terms such as `cuda`, `cuda:0,1` and `!opencl`, parted by semicolons.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace cp::loader {

class Selection {
 public:
  struct Term {
    std::string adapter;
    std::vector<uint32_t> devices;  // Empty means all.
    bool covers(uint32_t device) const;
  };

  // Fails on bad syntax, and on a name that is not one of `installed`.
  Selection(std::string_view text, const std::vector<std::string>& installed);

  // The terms without `!`, in order. With none, every adapter that is not excluded is selected.
  const std::vector<Term>& wanted() const { return wanted_; }
  bool names(std::string_view adapter) const;
  bool selects(std::string_view adapter) const;
  bool selects(std::string_view adapter, uint32_t device) const;

 private:
  std::vector<Term> wanted_;
  std::vector<Term> excluded_;
};

}  // namespace cp::loader
