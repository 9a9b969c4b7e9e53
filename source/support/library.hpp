// Loading libraries at run time, and the folders in which to look for them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cp {

// A shared library that stays loaded: drivers and compilers do not survive being unloaded.
class Library {
 public:
  // `name` is a path or a SONAME. Fails with UNAVAILABLE, the name and dlerror's text.
  explicit Library(const std::string& name);

  void* find(const char* symbol) const noexcept;

  // These fail with UNAVAILABLE if the symbol is missing.
  void* require(const char* symbol) const;
  template <class Function>
  void bind(Function*& function, const char* symbol) const {
    function = reinterpret_cast<Function*>(require(symbol));
  }

 private:
  std::string name_;
  void* handle_;
};

// A library's function, with the type that its header declares. For calls too rare to need a table.
#define CP_FUNCTION(library, name) reinterpret_cast<decltype(&(name))>((library).require(#name))

// Lives for as long as a vendor's compiler library is being loaded or called. Once the process has begun to
// exit and has destroyed that library's statics, a call would crash, so making one of these fails with
// UNAVAILABLE.
struct CompilerUse {
  CompilerUse();
  CompilerUse(const CompilerUse&) = delete;
  CompilerUse& operator=(const CompilerUse&) = delete;
  ~CompilerUse();
};

// The folder of the shared library or program that this code is linked into.
std::string own_folder();

// That library's file_identity() and build ID. The ID tells builds apart where packages fix the files' times.
std::string own_identity();

// Where scripts/setup puts the package `name`, which the distribution lacks: libcp/<name> in the user's XDG
// data folder or in /usr/local/share.
std::vector<std::string> dependency_folders(std::string_view name);

// The absolute folders in a variable such as PATH. Relative ones are left out, so that nothing is ever run or
// loaded from the current folder.
std::vector<std::string> search_path(const char* variable);

}  // namespace cp
