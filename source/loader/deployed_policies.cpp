#include "loader/deployed_policies.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <set>

#include "loader/dispatch.hpp"
#include "policy/syntax/rule.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace cp::loader {
namespace {

// A set that only grows. It has no lock, which a forked child or the exiting thread could find taken.
template <class Key>
class Seen {
 public:
  struct Entry {
    Key key;
    Entry* next;
    pid_t process = getpid();  // That added it.
    std::atomic<bool> matched = false;
  };

  Entry* first() const { return first_; }

  Entry& operator[](const Key& key) {
    for (Entry* head = first_;;) {
      for (Entry* entry = head; entry; entry = entry->next)
        if (entry->key == key) return *entry;
      auto* added = new Entry{key, head};
      if (first_.compare_exchange_strong(head, added)) return *added;
      delete added;
    }
  }

 private:
  std::atomic<Entry*> first_ = nullptr;
};

constinit Seen<cp_device_handle_t> known_devices;
constinit Seen<std::string> deployed_files;

std::vector<cp_device_handle_t> possible_devices(cp_program_handle_t program, const cp_build_desc_t& desc) {
  std::vector<cp_device_handle_t> devices(desc.devices, desc.devices + desc.device_count);
  for (const auto* known = known_devices.first(); known && !desc.device_count; known = known->next)
    if (dispatch_of(known->key) == dispatch_of(program)) devices.push_back(known->key);
  return devices;
}

// The adapter is asked what it passed over, which a build from the cache or from a bundle knows too.
bool any_matched(cp_program_handle_t program, const cp_build_desc_t& desc,
                 const std::vector<policy::Rule>& rules) {
  const KeepLastError quiet;
  for (cp_device_handle_t device : possible_devices(program, desc)) {
    const void* text = nullptr;
    size_t size = 0;
    const cp_result_t result =
        table_of(program).ProgramGetOutput(program, device, CP_OUTPUT_UNMATCHED_POLICIES, &text, &size);
    if (result == CP_RESULT_ERROR_INVALID_ARGUMENT) continue;  // The device is not in the program's context.
    if (result != CP_RESULT_SUCCESS) return true;              // The adapter cannot tell, so claim nothing.
    const std::vector<std::string_view> lines = split({static_cast<const char*>(text), size}, '\n');
    const std::set<std::string_view> passed_over(lines.begin(), lines.end());
    const auto matched = [&](const policy::Rule& rule) {
      return !passed_over.contains(cat(rule.source, ": ", policy::to_string(rule)));
    };
    if (std::ranges::any_of(rules, matched)) return true;
  }
  return false;
}

[[gnu::destructor]] void warn_of_unmatched_files() {
  for (const auto* file = deployed_files.first(); file; file = file->next) {
    if (file->matched || file->process != getpid()) continue;
    char message[4096];
    std::snprintf(
        message, sizeof message,
        "no line of CP_POLICY_FILE (%s) matched a target, kernel and operand that this process built; "
        "CP_LOG=info lists the lines",
        file->key.c_str());
    log(CP_LOG_LEVEL_WARNING, message);
  }
}

}  // namespace

void note_devices(std::span<const cp_device_handle_t> devices) {
  for (cp_device_handle_t device : devices) known_devices[device];
}

void note_builds(cp_program_handle_t program, std::span<const cp_build_desc_t> descs) {
  const std::string path = environment("CP_POLICY_FILE");
  for (const cp_build_desc_t& desc : descs) {
    // The file is known by its path, since Python's Triton integration passes it with its names translated.
    for (const cp_policy_file_t& file : std::span(desc.policy_files, desc.policy_file_count)) {
      if (path.empty() || path != file.path) continue;
      const std::vector<policy::Rule> rules = policy::parse_rules(file.text, path);
      if (rules.empty()) continue;
      std::atomic<bool>& matched = deployed_files[path].matched;
      if (!matched && any_matched(program, desc, rules)) matched = true;
    }
  }
}

}  // namespace cp::loader
