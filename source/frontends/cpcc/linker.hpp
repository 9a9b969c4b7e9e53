// Links a program: host code with the system's linker, and relocatable device code through libcp.
#pragma once

#include "frontends/cpcc/relocatable.hpp"

namespace cp::cpcc {

// `inputs` are the command's, with an object in place of each source. Each function returns its output's
// bytes.
class Linker {
 public:
  Linker(const Command& command, Steps& steps, DeviceCompiler& device, std::vector<Input> inputs)
      : command_(command), steps_(steps), device_(device), inputs_(std::move(inputs)) {}

  std::string link();
  std::string link_device_code();
  std::string archive();

 private:
  std::string link_host_code(const std::vector<Input>& more);
  Strings files(bool only_archives) const;
  Strings targets_of(const std::vector<Piece>& pieces);
  std::string link_for(const std::string& target, std::vector<Piece> pieces, std::vector<Piece> spare);
  std::string linked_object(const std::vector<Piece>& pieces, const std::vector<Piece>& spare);

  const Command& command_;
  Steps& steps_;
  DeviceCompiler& device_;
  std::vector<Input> inputs_;
};

}  // namespace cp::cpcc
