// A wrapper of AMD's comgr, which it links. It adds to each code object the IR that it was generated from.
#include <dlfcn.h>

#include "targets/amd/helper/rocm.hpp"
#include "translate.hpp"

using namespace cp::rocm;

namespace {

ComgrApi real() {
  ComgrApi api{};
#define CP_NEXT(member, symbol, ...) \
  api.member = reinterpret_cast<decltype(api.member)>(dlsym(RTLD_NEXT, #symbol));
  CP_COMGR_FUNCTIONS(CP_NEXT)
  CP_NEXT(version, amd_comgr_get_version)
  return api;
}

void add_own_text(const ComgrApi& api, Handle data) {
  size_t size = 0;
  api.get_data(data, &size, nullptr);
  std::string text(size, '\0');
  api.get_data(data, &size, text.data());
  std::string assembly = "\nmodule asm \".pushsection " + std::string(cp::hip::ir_section) + "\\0A.byte 10";
  for (const unsigned char byte : text) assembly += ',' + std::to_string(byte);
  text += assembly + "\\0A.popsection\"\n";
  api.set_data(data, text.size(), text.data());
}

}  // namespace

extern "C" [[gnu::visibility("default")]] int amd_comgr_do_action(int action, Handle settings, Handle input,
                                                                  Handle output) {
  const ComgrApi api = real();
  size_t major = 0;
  size_t minor = 0;
  api.version(&major, &minor);
  Handle data{};
  if (action == actions_of(major).to_relocatable && api.get_from_set(input, bitcode_data, 0, &data) == 0)
    add_own_text(api, data);
  return api.act(action, settings, input, output);
}
