#include "runtime/program/part_modules.hpp"

#include <algorithm>

#include "build/parts.hpp"

namespace cp::runtime {
namespace {

// Hands each request to the module of the part that defines the symbol.
class PartModules final : public Module {
 public:
  PartModules(Runtime& runtime, std::vector<build::Artifact> parts,
              const std::map<std::string, void*>& addresses)
      : parts_(std::move(parts)) {
    for (const build::Artifact& part : parts_) {
      std::map<std::string, void*> own;
      for (const build::VariableInfo& variable : part.variables) {
        if (variable.external) own.emplace(variable.symbol, addresses.at(variable.symbol));
      }
      modules_.push_back(runtime.load(part, own));
      if (!own.empty()) binding_ = modules_.size() - 1;
    }
  }

  std::unique_ptr<Function> function(const build::KernelInfo& kernel) override {
    const auto [module, own] = find(&build::Artifact::kernels, kernel.symbol);
    return module->function(*own);
  }

  void* variable(const std::string& symbol) override {
    const auto [module, own] = find(&build::Artifact::variables, symbol);
    return module->variable(own->symbol);
  }

  cp_mechanism_t binding() const override { return modules_.at(binding_)->binding(); }

 private:
  template <class Info>
  std::pair<Module*, const Info*> find(std::vector<Info> build::Artifact::* list,
                                       const std::string& symbol) const {
    const auto [own, number] = build::split_part(symbol);
    for (size_t i = 0; i < parts_.size(); ++i) {
      if (number && number != i + 1) continue;
      const auto found = std::ranges::find(parts_[i].*list, own, &Info::symbol);
      if (found != (parts_[i].*list).end()) return {modules_[i].get(), &*found};
    }
    fail(CP_RESULT_ERROR_INVALID_IMAGE, "no part of the binary has '", symbol, "'");
  }

  std::vector<build::Artifact> parts_;
  std::vector<std::unique_ptr<Module>> modules_;
  size_t binding_ = 0;  // A module with external variables, if any has.
};

}  // namespace

std::unique_ptr<Module> load_parts(Runtime& runtime, const build::Toolchain& toolchain,
                                   const build::Artifact& artifact,
                                   const std::map<std::string, void*>& addresses) {
  if (!has_parts(artifact)) return runtime.load(artifact, addresses);
  return std::make_unique<PartModules>(runtime, parts_of(toolchain, artifact), addresses);
}

}  // namespace cp::runtime
