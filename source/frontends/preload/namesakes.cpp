// A library that loads the driver by itself often keeps each function's address in a variable of the same
// name, such as `cuLaunchKernel`. The dynamic linker binds the uses of that variable to our exported
// function, which comes first. This binds them to the variable again, before any code of that library runs.
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include "frontends/preload/driver.hpp"
#include "frontends/preload/exports.hpp"
#include "frontends/preload/objects.hpp"

namespace cp::preload {
namespace {

template <class Type>
Type* at(uintptr_t address) {
  return reinterpret_cast<Type*>(
      address);  // NOLINT(performance-no-int-to-ptr): ELF gives addresses as numbers.
}

// An entry of the dynamic section, or 0. The dynamic linker has added the base to those that are addresses.
uintptr_t dynamic_entry(const Object& object, Elf64_Sxword tag) {
  const auto segment = std::ranges::find(object.segments, uint32_t{PT_DYNAMIC}, &Elf64_Phdr::p_type);
  if (segment == object.segments.end() || !(segment->p_flags & PF_W)) return 0;
  for (const auto* entry = at<Elf64_Dyn>(object.base + segment->p_vaddr); entry->d_tag != DT_NULL; ++entry)
    if (entry->d_tag == tag) return entry->d_un.d_val;
  return 0;
}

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
  const auto* symbols = at<Elf64_Sym>(dynamic_entry(object, DT_SYMTAB));
  const auto* names = at<char>(dynamic_entry(object, DT_STRTAB));
  const std::span relocations(at<Elf64_Rela>(dynamic_entry(object, DT_RELA)),
                              dynamic_entry(object, DT_RELASZ) / sizeof(Elf64_Rela));
  // The first ones, which can be millions, have no symbol.
  for (const Elf64_Rela& relocation : relocations.subspan(dynamic_entry(object, DT_RELACOUNT))) {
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

}  // namespace
}  // namespace cp::preload

// The C library's start-up code in every program and library calls this, if it exists, before the
// constructors. NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] void __gmon_start__() {
  if (const auto object = cp::preload::object_at(__builtin_return_address(0)))
    cp::preload::rebind_variables(*object);
}
