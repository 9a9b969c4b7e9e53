// Compiles and links device code, through libcp's API.
#pragma once

#include <atomic>
#include "frontends/cpcc/source.hpp"
#include "frontends/cpcc/targets.hpp"

namespace cp::cpcc {

// A bundle, and the targets that it has entries for.
struct DeviceCode {
  std::string bytes;
  Strings targets;
};

// The message without the name of the call that failed, which means nothing to cpcc's user.
std::string_view message_of(const Exception& failure);

class DeviceCompiler {
 public:
  DeviceCompiler(const Command& command, Steps& steps) : command_(command), steps_(steps) {}

  // For every target. Under -ptx and -cubin the bytes are those, and not a bundle.
  DeviceCode compile(const Source& source);

  // Links compiled code. Fails if a function or variable is missing.
  std::string link(const std::vector<Image>& parts, const std::string& target);

  // Says which --policy named no kernel of anything that was built.
  void check_policies();

 private:
  Strings options_for(const Source& source, const Target& target) const;
  std::string compile_for(const Source& source, const Target& target);
  void build(const Program& program, Device device, const Strings& options, bool links);

  const Command& command_;
  Steps& steps_;
  std::once_flag chosen_;
  std::vector<Target> targets_;
  Strings host_macros_;
  std::atomic<bool> built_ = false;
  std::mutex mutex_;
  std::optional<std::set<std::string>> unmatched_;  // The policies that every build so far passed over.
};

}  // namespace cp::cpcc
