// Which handles and allocations the application holds.
#include <unistd.h>

#include <cstdio>
#include <map>
#include <mutex>
#include <string_view>
#include <unordered_map>

#include "layers/validation.hpp"
#include "loader/errors.hpp"
#include "support/error.hpp"

namespace cp::layers {
namespace {

struct Account {
  std::string_view noun;
  const char* origin;
  bool counted;
  uint64_t references;
};

struct Accounts {
  std::mutex mutex;
  std::unordered_map<const void*, Account> handles;
  std::unordered_map<const void*, const char*> allocations;
  pid_t process = getpid();
};

// Never destroyed: static objects may release handles at any point of the exit.
Accounts& accounts() {
  static auto& all = *new Accounts;
  return all;
}

Account& live_account(const void* handle, const char* name) {
  const auto found = accounts().handles.find(handle);
  if (found == accounts().handles.end()) {
    fail(CP_RESULT_ERROR_INVALID_HANDLE, name, " (", handle, ") was released, or never was a handle");
  }
  return found->second;
}

}  // namespace

void require_live(const void* handle, const char* noun, const char* name) {
  if (!handle) return;
  const std::scoped_lock lock(accounts().mutex);
  const Account& account = live_account(handle, name);
  if (account.noun != noun) {
    fail(CP_RESULT_ERROR_INVALID_HANDLE, name, " (", handle, ") is a handle of type ", account.noun, ", not ",
         noun);
  }
}

void handed_out(const void* handle, const char* noun, bool counted, const char* function) {
  const std::scoped_lock lock(accounts().mutex);
  ++accounts().handles.try_emplace(handle, Account{noun, function, counted, 0}).first->second.references;
}

void dropped(const void* handle, const char* name) {
  const std::scoped_lock lock(accounts().mutex);
  if (--live_account(handle, name).references == 0) accounts().handles.erase(handle);
}

void allocated(const void* pointer, const char* function) {
  const std::scoped_lock lock(accounts().mutex);
  if (pointer) accounts().allocations[pointer] = function;
}

const char* freed(const void* pointer) {
  const std::scoped_lock lock(accounts().mutex);
  const auto node = accounts().allocations.extract(pointer);
  return node ? node.mapped() : nullptr;
}

cp_result_t refuse(const char* function) noexcept {
  const cp_result_t result = loader::report(function);
  std::fprintf(stderr, "libcp validation: %s\n", loader::last_error());
  return result;
}

void report_leaks() {
  if (accounts().process != getpid()) return;  // A forked child holds only its parent's.
  const std::scoped_lock lock(accounts().mutex);
  std::map<std::string, size_t> leaks;
  for (const auto& [handle, account] : accounts().handles) {
    if (account.counted) ++leaks[cat(account.noun, " handle(s) from ", account.origin)];
  }
  for (const auto& [pointer, origin] : accounts().allocations) ++leaks[cat("allocation(s) from ", origin)];
  for (const auto& [what, count] : leaks) {
    std::fprintf(stderr, "libcp validation: leaked %zu %s\n", count, what.c_str());
  }
}

}  // namespace cp::layers
