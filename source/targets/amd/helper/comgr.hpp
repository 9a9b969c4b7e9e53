// A wrapper of comgr, AMD's code object manager, which compiles, links and disassembles.
#pragma once

#include "targets/amd/helper/protocol.hpp"
#include "targets/amd/helper/rocm.hpp"

namespace cp::compile {

class Comgr {
 public:
  // Fails with UNSUPPORTED if it does not know the target, on which hiprtc would crash.
  explicit Comgr(const Request& request);

  const rocm::Actions& actions() const { return actions_; }

  void read_source_as_ir() const;

  // Runs one comgr action on the inputs and returns its output. The log goes to stderr.
  std::string act(int action, rocm::DataKind from, const Strings& inputs, rocm::DataKind to,
                  const Strings& options) const;

  std::string disassemble(const std::string& code_object, bool with_lines) const;

 private:
  rocm::Handle data(rocm::DataKind kind, const std::string& bytes, const std::string& name) const;
  std::string first_in(rocm::Handle set, rocm::DataKind kind) const;

  rocm::ComgrApi api_{};
  rocm::Actions actions_{};
  std::string isa_;
  rocm::Handle settings_{};
};

}  // namespace cp::compile
