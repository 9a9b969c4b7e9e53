// A library that loads the driver by itself often keeps each function's address in a variable of the same
// name, such as `cuLaunchKernel`. The dynamic linker binds the uses of that variable to our exported
// function, which comes first. This binds them to the variable again, before any code of that library runs.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <utility>

#include "frontends/preload/driver.hpp"
#include "frontends/preload/exports.hpp"
#include "frontends/preload/objects.hpp"

namespace cp::preload {
namespace {

template <class Type>
Type* at(uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): ELF gives addresses as numbers.
  return reinterpret_cast<Type*>(address);
}

class DynamicSection {
 public:
  explicit DynamicSection(const Object& object) {
    const auto segment = std::ranges::find(object.segments, uint32_t{PT_DYNAMIC}, &Elf64_Phdr::p_type);
    if (segment == object.segments.end()) return;
    entries_ = at<Elf64_Dyn>(object.base + segment->p_vaddr);
    // The dynamic linker has already added the base to the addresses in a section that it can write.
    if (!(segment->p_flags & PF_W)) base_ = object.base;
  }

  // 0 if there is no such entry.
  uintptr_t number(Elf64_Sxword tag) const {
    for (const Elf64_Dyn* entry = entries_; entry && entry->d_tag != DT_NULL; ++entry)
      if (entry->d_tag == tag) return entry->d_un.d_val;
    return 0;
  }
  template <class Type>
  const Type* table(Elf64_Sxword tag) const {
    return at<Type>(base_ + number(tag));
  }

 private:
  const Elf64_Dyn* entries_ = nullptr;
  uintptr_t base_ = 0;
};

// What the name would mean to the object without our export.
void* hidden_variable(const Object& object, const char* name) {
  if (void* const global = real_dlsym()(RTLD_NEXT, name)) return global;
  void* const handle = dlopen(object.path, RTLD_LAZY | RTLD_NOLOAD);
  if (!handle) return nullptr;
  void* const local = real_dlsym()(handle, name);
  dlclose(handle);
  return local;
}

void store(const Object& object, void** slot, void* value) {
  const uintptr_t size = getpagesize();
  char* const page = at<char>(reinterpret_cast<uintptr_t>(slot) / size * size);
  const bool read_only = object.holds(PT_GNU_RELRO, page + size - 1);
  if (read_only) mprotect(page, size, PROT_READ | PROT_WRITE);
  *slot = value;
  if (read_only) mprotect(page, size, PROT_READ);
}

void rebind_variables(const Object& object) {
  const DynamicSection dynamic(object);
  const auto* symbols = dynamic.table<Elf64_Sym>(DT_SYMTAB);
  const auto* names = dynamic.table<char>(DT_STRTAB);
  const std::span relocations(dynamic.table<Elf64_Rela>(DT_RELA),
                              dynamic.number(DT_RELASZ) / sizeof(Elf64_Rela));
  // The first ones, which can be millions, have no symbol.
  for (const Elf64_Rela& relocation : relocations.subspan(dynamic.number(DT_RELACOUNT))) {
    const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
    if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || !is_exported(names + symbol.st_name)) continue;
    void** const slot = at<void*>(object.base + relocation.r_offset);
    void* const variable = hidden_variable(object, names + symbol.st_name);
    if (!variable) continue;
    if (is_ours(*slot)) store(object, slot, variable);
    // A program has its own copy of a library's variable. Our exports have no size, so nothing was copied.
    if (relocation.r_offset == symbol.st_value && !*slot) store(object, slot, *static_cast<void**>(variable));
  }
}

// Rebinds the variables of the program and of the libraries that it starts with. False if that was done
// before.
bool rebind_at_start() {
  static constinit bool done = false;
  if (std::exchange(done, true)) return false;
  for_each_object(rebind_variables);
  return true;
}

// A program that is built for gprof has its own __gmon_start__.
[[gnu::constructor]] void start() { rebind_at_start(); }

}  // namespace
}  // namespace cp::preload

// The C library's start-up code in every program and library calls this, if it exists, before the
// constructors.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] void __gmon_start__() {
  using namespace cp::preload;
  if (rebind_at_start()) return;
  const auto object = object_at(__builtin_return_address(0));
  if (object && *object->path) rebind_variables(*object);  // The program's own were done at the start.
}
