#include "support/signals.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <span>

namespace cp {
namespace {

sighandler_t install_nothing(int /*signal*/, sighandler_t /*handler*/) { return SIG_DFL; }

// The value of an entry of the dynamic section, or 0. glibc has already made addresses absolute.
ElfW(Addr) dynamic_entry(const link_map& library, ElfW(Sxword) tag) {
  for (const ElfW(Dyn)* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry)
    if (entry->d_tag == tag) return entry->d_un.d_ptr;
  return 0;
}

}  // namespace

// A library calls the C library through a table of addresses of its own, so changing that table affects no
// other code in the process.
void deny_signal_handlers(const void* address) {
  Dl_info info{};
  link_map* library = nullptr;
  if (!dladdr1(address, &info, reinterpret_cast<void**>(&library), RTLD_DL_LINKMAP)) return;
  const auto* names = reinterpret_cast<const char*>(dynamic_entry(*library, DT_STRTAB));
  const auto* symbols = reinterpret_cast<const ElfW(Sym)*>(dynamic_entry(*library, DT_SYMTAB));
  const std::span imports(reinterpret_cast<const ElfW(Rela)*>(dynamic_entry(*library, DT_JMPREL)),
                          dynamic_entry(*library, DT_PLTRELSZ) / sizeof(ElfW(Rela)));
  for (const ElfW(Rela) & import : imports) {
    if (std::strcmp(names + symbols[ELF64_R_SYM(import.r_info)].st_name, "signal") != 0) continue;
    const ElfW(Addr) slot = library->l_addr + import.r_offset;
    // The table is read-only in a library that was linked with `-z now`.
    if (mprotect(reinterpret_cast<void*>(slot - slot % getpagesize()), 1, PROT_READ | PROT_WRITE) == 0)
      *reinterpret_cast<decltype(&install_nothing)*>(slot) = install_nothing;
  }
}

}  // namespace cp
