#include "frontends/cpcc/embedding.hpp"

#include "frontends/cpcc/outline.hpp"
#include "frontends/cpcc/relocatable.hpp"

namespace cp::cpcc {
namespace {

// Clang registers a file's kernels after its static objects are constructed, which may already launch one. So
// this calls clang's function earlier too. A file with no kernel or variable lacks it, and .weakref then
// gives null.
constexpr const char* early_registration = R"(#pragma clang system_header
__asm__(".weakref __cp_weak_constructor, __hip_module_ctor\n"
        ".pushsection .data.rel.ro,\"aw\"\n.balign 8\n"
        "__cp_module_constructor: .quad __cp_weak_constructor\n.popsection");
extern "C" __attribute__((__visibility__("hidden"))) void (*const __cp_module_constructor)();
__attribute__((__constructor__(102), __nodebug__)) static void __cp_register_early() {
  if (__cp_module_constructor) __cp_module_constructor();
}
)";

// Until a kernel is loaded, gdb would put its breakpoints on the next line of host code.
constexpr const char* early_loading = R"(
extern "C" void __cpLoadDeviceCode();
__attribute__((__constructor__(103), __nodebug__)) static void __cp_load_early() { __cpLoadDeviceCode(); }
)";

}  // namespace

Strings embedding_options(const Command& command, const Source& source, DeviceCode code, Steps& steps) {
  const bool debug = command.debug || command.device_debug;
  const Strings outline = debug && !command.relocatable ? outline_options(code, steps) : Strings();
  std::string header = cat(early_registration, debug ? early_loading : "");
  const std::string code_file = steps.temporary("device-code");
  if (command.relocatable) {
    write_file(code_file, embedded({.kind = EmbeddedCode::Kind::relocatable, .id = source.id}, ""));
    header += piece_source({source.id, source.path, std::move(code)}, steps);
  } else {
    write_file(code_file, embedded({.kind = EmbeddedCode::Kind::whole}, code.bytes));
  }
  const std::string header_file = steps.temporary("registration.h");
  write_file(header_file, header);
  // Link-time optimisation would leave bitcode, in which no tool finds the device code.
  return outline + Strings{"-fno-lto", "-Xclang",  "-fcuda-include-gpubinary", "-Xclang", code_file,
                           "-include", header_file};
}

}  // namespace cp::cpcc
