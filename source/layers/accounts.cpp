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
  bool abandoned = false;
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

// The call has succeeded by now, so failing it would lose what it made.
template <class Enter>
void enter(Enter work) {
  const std::scoped_lock lock(accounts().mutex);
  try {
    if (!accounts().abandoned) work();
  } catch (const std::bad_alloc&) {
    accounts().abandoned = true;
    std::fputs("libcp validation: out of memory; handles and leaks are no longer checked\n", stderr);
  }
}

}  // namespace

void require_live(const void* handle, const char* noun, const char* name) {
  if (!handle) return;
  const std::scoped_lock lock(accounts().mutex);
  if (accounts().abandoned) return;
  const Account& account = live_account(handle, name);
  if (account.noun != noun) {
    fail(CP_RESULT_ERROR_INVALID_HANDLE, name, " (", handle, ") is a handle of type ", account.noun, ", not ",
         noun);
  }
}

void handed_out(const void* handle, const char* noun, bool counted, const char* function) {
  enter([&] {
    ++accounts().handles.try_emplace(handle, Account{noun, function, counted, 0}).first->second.references;
  });
}

void dropped(const void* handle, const char* name) {
  const std::scoped_lock lock(accounts().mutex);
  if (!accounts().abandoned && --live_account(handle, name).references == 0) accounts().handles.erase(handle);
}

void allocated(const void* pointer, const char* function) {
  if (pointer) enter([&] { accounts().allocations[pointer] = function; });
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

void report_leaks() noexcept try {
  if (accounts().process != getpid()) return;  // A forked child holds only its parent's.
  const std::scoped_lock lock(accounts().mutex);
  if (accounts().abandoned) return;
  std::map<std::string, size_t> leaks;
  for (const auto& [handle, account] : accounts().handles) {
    if (account.counted) ++leaks[cat(account.noun, " handle(s) from ", account.origin)];
  }
  for (const auto& [pointer, origin] : accounts().allocations) ++leaks[cat("allocation(s) from ", origin)];
  for (const auto& [what, count] : leaks) {
    std::fprintf(stderr, "libcp validation: leaked %zu %s\n", count, what.c_str());
  }
} catch (const std::bad_alloc&) {
  std::fputs("libcp validation: out of memory; leaks cannot be listed\n", stderr);
}

}  // namespace cp::layers
