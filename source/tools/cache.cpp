// cpctl cache info|clear
#include <cp/cp.hpp>
#include <iostream>

#include "tools/commands.hpp"
#include "tools/json.hpp"

namespace cp::tools {
namespace {

cp_cache_info_t cache_info() {
  cp_cache_info_t info{};
  check(cpCacheGetInfo(&info));
  return info;
}

}  // namespace

void show_cache(bool json) {
  const cp_cache_info_t info = cache_info();
  if (json) {
    print({{"path", info.path},
           {"entries", info.entries},
           {"bytes", info.bytes},
           {"limit_bytes", info.limit_bytes}});
  } else if (*info.path) {
    std::cout << "path:    " << info.path << "\nentries: " << info.entries << "\nbytes:   " << info.bytes
              << "\nlimit:   " << info.limit_bytes << '\n';
  } else {
    std::cout << "the cache is off\n";
  }
}

void clear_cache() {
  const cp_cache_info_t before = cache_info();
  check(cpCacheClear());
  std::cout << "removed " << before.entries << (before.entries == 1 ? " entry, " : " entries, ")
            << before.bytes << " bytes\n";
}

}  // namespace cp::tools
