// The loader's part in making programs: it reads policy files, and holds images to the declared features.
#include <algorithm>
#include <deque>
#include <vector>

#include "generated/loader_api.hpp"
#include "loader/deployed_policies.hpp"
#include "loader/dispatch.hpp"
#include "loader/errors.hpp"
#include "loader/image.hpp"
#include "policy/syntax/names.hpp"
#include "policy/syntax/rule.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/limits.hpp"

namespace cp::loader {
namespace {

// Copies of the caller's descriptors, with CP_POLICY_FILE added and every file's text read.
class Descriptors {
 public:
  Descriptors(uint32_t count, const cp_build_desc_t* descs, bool with_environment)
      : descs_(descs, descs + count) {
    if (descs_.empty()) descs_.emplace_back();
    const std::string& deployed =
        strings_.emplace_back(with_environment ? environment("CP_POLICY_FILE") : "");
    for (cp_build_desc_t& desc : descs_) {
      auto& files = files_.emplace_back(desc.policy_files, desc.policy_files + desc.policy_file_count);
      for (cp_policy_file_t& file : files) {
        if (!file.text) file.text = read(file.path, "the policy file");
      }
      if (!deployed.empty() && !(desc.flags & CP_BUILD_IGNORE_POLICY_ENVIRONMENT)) {
        const char* text = read(deployed, "CP_POLICY_FILE");
        if (!policy::parse_rules(text, deployed).empty()) files.push_back({deployed.c_str(), text});
      }
      desc.policy_file_count = files.size();
      desc.policy_files = files.data();
    }
  }

  void pass(cp_program_handle_t program, decltype(cp_dispatch_t::ProgramBuild) cp_dispatch_t::* slot) const {
    const Tables& tables = tables_of(program);
    if (descs_.size() > 1) require_declared(tables, bit(CP_FEATURE_DEVICE_LISTS));
    if (descs_[0].policy_file_count && !(tables.declared & bit(CP_FEATURE_OPERAND_POLICIES))) {
      fail(CP_RESULT_ERROR_UNSUPPORTED, "the ", tables.name,
           " adapter has no policies, so it cannot honour '", descs_[0].policy_files[0].path, "'");
    }
    check((tables.routed.*slot)(program, descs_.size(), descs_.data()));
  }

  // As pass(), for the steps that apply policies.
  void apply(cp_program_handle_t program, decltype(cp_dispatch_t::ProgramBuild) cp_dispatch_t::* slot) const {
    pass(program, slot);
    note_builds(program, descs_);
  }

 private:
  const char* read(const std::string& path, const char* what) {
    try {
      strings_.push_back(read_file(path, policy_limit));
    } catch (const Error& error) {
      fail(error.code(), what, ": ", error.what());
    }
    if (strings_.back().find('\0') != std::string::npos) {
      fail(CP_RESULT_ERROR_INVALID_POLICY, path, " is not UTF-8 text: it has NUL bytes, as UTF-16 does");
    }
    return strings_.back().c_str();
  }

  std::vector<cp_build_desc_t> descs_;
  std::deque<std::vector<cp_policy_file_t>> files_;
  std::deque<std::string> strings_;
};

// The handle of a kernel, only to be compared with others. Null if `name` stands for none.
cp_kernel_handle_t identity_of(cp_program_handle_t program, const char* name) {
  const KeepLastError quiet;
  cp_kernel_handle_t kernel = nullptr;
  if (table_of(program).ProgramGetKernel(program, name, &kernel) != CP_RESULT_SUCCESS) return nullptr;
  check(table_of(program).KernelRelease(kernel));
  return kernel;
}

}  // namespace

void api::program_create(cp_context_handle_t context, uint32_t image_count, const cp_image_handle_t* images,
                         cp_program_handle_t& program) {
  if (image_count == 0) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "a program needs at least one image");
  Features needs = image_count > 1 ? bit(CP_FEATURE_LINKING) : 0;
  for (uint32_t i = 0; i < image_count; ++i) needs |= features_used(images[i]);
  require_declared(tables_of(context), needs);
  check(table_of(context).ProgramCreate(context, image_count, images, &program));
}

void api::program_build(cp_program_handle_t program, uint32_t desc_count, const cp_build_desc_t* descs) {
  Descriptors(desc_count, descs, true).apply(program, &cp_dispatch_t::ProgramBuild);
}

void api::program_compile(cp_program_handle_t program, uint32_t desc_count, const cp_build_desc_t* descs) {
  Descriptors(desc_count, descs, false).pass(program, &cp_dispatch_t::ProgramCompile);
}

void api::program_link(cp_program_handle_t program, uint32_t desc_count, const cp_build_desc_t* descs) {
  Descriptors(desc_count, descs, true).apply(program, &cp_dispatch_t::ProgramLink);
}

void api::program_describe_kernel(cp_program_handle_t program, cp_device_handle_t device, const char* name,
                                  cp_kernel_info_t& info) {
  uint32_t count = 0;
  const cp_kernel_info_t* kernels = nullptr;
  check(table_of(program).ProgramListKernels(program, device, &count, &kernels));
  try {
    info = policy::find_kernel({kernels, count}, name, "the program");
  } catch (const Error&) {
    // Only the adapter knows how a template's instance was spelled when it was built.
    const cp_kernel_handle_t wanted = identity_of(program, name);
    const auto is_it = [&](const cp_kernel_info_t& each) {
      return identity_of(program, each.symbol) == wanted;
    };
    const cp_kernel_info_t* found = wanted ? std::find_if(kernels, kernels + count, is_it) : kernels + count;
    if (found == kernels + count) throw;
    info = *found;
  }
}

}  // namespace cp::loader
