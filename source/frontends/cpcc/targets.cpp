#include "frontends/cpcc/targets.hpp"

#include <algorithm>

namespace cp::cpcc {
namespace {

using Reason = Target::Reason;

// Architectures that some release of nvcc has taken, oldest first.
const Strings nvidia_architectures{"sm_20",  "sm_21",  "sm_30",  "sm_32",  "sm_35", "sm_37", "sm_50",
                                   "sm_52",  "sm_53",  "sm_60",  "sm_61",  "sm_62", "sm_70", "sm_72",
                                   "sm_75",  "sm_80",  "sm_86",  "sm_87",  "sm_88", "sm_89", "sm_90",
                                   "sm_100", "sm_103", "sm_110", "sm_120", "sm_121"};

std::optional<Device> find_offline(const std::string& name) {
  cp_device_handle_t device = nullptr;
  if (cpGetOfflineDevice(name.c_str(), &device) != CP_RESULT_SUCCESS) return std::nullopt;
  return device;
}

class Chooser {
 public:
  explicit Chooser(Steps& steps) : steps_(steps) {}

  std::vector<Target> targets;

  void add(const std::string& name, Reason reason) {
    if (name.empty()) refuse("--target has an empty name");
    const Device device = Device::offline(name);
    Target added{device.target(), device, reason};
    for (Target& target : targets) {
      if (target.name == added.name || target.name == added.name + 'a') return;
      // Code for sm_90a may not build for sm_90, and runs on the same GPUs.
      if (added.is_nvidia() && added.name == target.name + 'a' && reason != Reason::listed) {
        target = {added.name, device, target.reason};
        return;
      }
    }
    targets.push_back(std::move(added));
  }

  void add_present_gpus() {
    for (const Device device : Device::all()) {
      const std::string adapter = device.adapter();
      // An OpenCL driver compiles for its own devices, so they all have one target.
      const std::string name = adapter == "opencl" ? adapter : device.target();
      if (adapter != "host" && find_offline(name)) add(name, Reason::present);
    }
  }

  void add_architecture(const std::string& given) {
    if (given == "native") return;
    if (given == "all" || given == "all-major") return add_all_nvidia(given);
    const bool is_virtual = given.starts_with("compute_") || given.starts_with("lto_");
    const std::string name = is_virtual ? "sm" + given.substr(given.find('_')) : given;
    if (!name.starts_with("sm_") && !name.starts_with("gfx"))
      refuse("'", given, "' is not an architecture, such as sm_90, compute_90, gfx942 or native");
    if (find_offline(name)) return add(name, Reason::architecture);
    if (!find_offline(name.starts_with("sm_") ? "sm_90" : "gfx942")) return note_no_adapter(given);

    // One that the tools have dropped stands for itself and all later ones.
    const auto known =
        std::find_if(std::ranges::find(nvidia_architectures, name), nvidia_architectures.end(), find_offline);
    if (known == nvidia_architectures.end())
      return add(name, Reason::architecture);  // Fails with the reason.
    oldest_known_ = *known;
  }

  void cover_dropped_architectures() {
    if (!oldest_known_.empty() && std::ranges::none_of(targets, &Target::is_nvidia))
      add(oldest_known_, Reason::architecture);
  }

 private:
  // A cubin also runs on the later GPUs of its major version.
  void add_all_nvidia(const std::string& given) {
    bool any = false;
    for (const std::string& name : nvidia_architectures) {
      if (!find_offline(name)) continue;
      if (given == "all" || !any || name.ends_with('0')) add(name, Reason::architecture);
      any = true;
    }
    if (!any) note_no_adapter(given);
  }

  void note_no_adapter(const std::string& given) {
    steps_.warn(cat("not building for ", given, ": this libcp has no adapter for it"));
  }

  Steps& steps_;
  std::string oldest_known_;
};

}  // namespace

std::vector<Target> choose_targets(const Command& command, Steps& steps) {
  Chooser chooser(steps);
  for (const std::string& name : command.targets) chooser.add(name, Reason::listed);
  const bool for_nvidia = command.goal == Goal::ptx || command.goal == Goal::cubin;
  if (command.targets.empty()) {
    if (!for_nvidia) chooser.add("host", Reason::host);
    const bool is_named =
        !command.architectures.empty() && !std::ranges::count(command.architectures, "native");
    if (!for_nvidia || !is_named) chooser.add_present_gpus();
    for (const std::string& name : command.architectures) chooser.add_architecture(name);
    if (for_nvidia) {
      std::erase_if(chooser.targets, [](const Target& target) { return !target.is_nvidia(); });
      if (chooser.targets.empty() && !is_named) chooser.add_architecture(nvidia_architectures[0]);
    }
    chooser.cover_dropped_architectures();
  }
  if (for_nvidia) {
    if (chooser.targets.size() != 1 || !chooser.targets[0].is_nvidia())
      refuse("-ptx and -cubin need exactly one NVIDIA target; name it with -arch or --target");
    chooser.targets[0].reason = Reason::listed;
  }
  return chooser.targets;
}

}  // namespace cp::cpcc
