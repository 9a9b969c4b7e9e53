// The strings and lists that a program has returned. They live as long as the program, while the builds that
// they describe may go sooner. Equal ones are kept once, so asking again, or rebuilding, adds nothing.
#pragma once

#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace cp::runtime {

class Answers {
 public:
  // Returns a lasting copy of the bytes, followed by a NUL.
  const char* keep(std::string_view bytes) {
    const std::scoped_lock lock(mutex_);
    const auto found = kept_.find(bytes);
    return (found != kept_.end() ? found : kept_.emplace(bytes).first)->c_str();
  }

  // Returns a lasting copy of the list. Any strings that the items point at must have been kept first.
  template <class Item>
  const Item* keep_list(const std::vector<Item>& items) {
    static_assert(std::is_trivially_copyable_v<Item> && alignof(Item) <= alignof(std::string));
    const auto* bytes = reinterpret_cast<const char*>(items.data());
    return reinterpret_cast<const Item*>(keep({bytes, items.size() * sizeof(Item)}));
  }

  // Makes each pointer point at a kept copy of its string.
  template <class... Strings>
  void keep_strings(Strings*&... strings) {
    ((strings = keep(strings)), ...);
  }

 private:
  std::mutex mutex_;
  std::set<std::string, std::less<>> kept_;
};

}  // namespace cp::runtime
