#include "tools/program/images.hpp"

#include <algorithm>

#include "frontends/preload/protocol/fatbin_entries.hpp"
#include "tools/program/own_code.hpp"

namespace cp::tools {
namespace {

using namespace preload;

// The newest entry of a kind that the GPU can use.
const FatbinEntry* newest(const std::vector<FatbinEntry>& entries, uint16_t kind, uint32_t architecture) {
  const FatbinEntry* best = nullptr;
  for (const FatbinEntry& entry : entries) {
    const bool same_major = entry.architecture / 10 == architecture / 10;
    const bool fits = entry.flags & fatbin::specific_flag ? entry.architecture == architecture
                      : kind == fatbin::cubin_kind || entry.flags & fatbin::family_flag
                          ? same_major && entry.architecture <= architecture
                          : entry.architecture <= architecture;
    if (entry.kind == kind && fits &&
        (!best || entry.architecture > best->architecture ||
         (entry.architecture == best->architecture && entry.flags & fatbin::specific_flag)))
      best = &entry;
  }
  return best;
}

// Returns the obstacle.
std::string examine(const LoadRequest& request, ShownImage& shown, bool cache_only) {
  if (request.architecture == 0)
    return "it is loaded for GPUs of several kinds; choose those of one with CUDA_VISIBLE_DEVICES";
  const std::string target = cat("sm_", request.architecture);
  const std::vector<FatbinEntry> entries = entries_of(request.code);
  const FatbinEntry* const ptx = newest(entries, fatbin::ptx_kind, request.architecture);
  const FatbinEntry* const cubin = newest(entries, fatbin::cubin_kind, request.architecture);
  if (!entries.empty() && !ptx) return "it has no PTX for " + target;
  // The host code may rely on what __CUDA_ARCH__ was for the code that runs.
  const auto rank = [](const FatbinEntry* entry) {
    return std::pair(entry->architecture, entry->flags & fatbin::specific_flag);
  };
  if (cubin && rank(cubin) > rank(ptx)) {
    return cat("its PTX is for sm_", ptx->architecture,
               ", and so may differ from the machine code that runs; build it with -arch=", target,
               cubin->flags & fatbin::specific_flag ? "a" : "");
  }
  if (ptx) {
    shown.ptx_version = ptx->architecture;
    for (const std::string_view word : split(ptx->options, ' '))
      if (!word.empty()) shown.assembler_options.emplace_back(word);
  }
  if (const size_t at = request.code.find("\n.target sm_"); !ptx && at != std::string::npos)
    shown.ptx_version = std::strtoul(request.code.c_str() + request.code.find('_', at) + 1, nullptr, 10);
  shown.assembler_options = shown.assembler_options + request.options;
  if (cache_only && std::ranges::count(shown.assembler_options, "--compile-only"))
    return "its cubin is relocatable, and would have to be linked";
  try {
    shown.device = Device::offline(target);
    shown.context = Context(shown.device);
    shown.image = Image::from_code(request.code, request.origin.substr(request.origin.rfind('/') + 1),
                                   ptx ? CP_FORMAT_BINARY : CP_FORMAT_PTX);
    shown.plain = Program(shown.context, shown.image);
    cp_build_flags_t use = cache_only ? uint32_t{CP_BUILD_CACHE_ONLY} : 0;
    // With a cubin at hand, there is nothing to assemble and so nothing worth caching.
    if (cubin) use = CP_BUILD_NO_CACHE;
    shown.plain.build({.flags = CP_BUILD_IGNORE_POLICY_ENVIRONMENT | use});
  } catch (const Exception& error) {
    return cat("its code cannot be built: ", trim(error.what()));
  }
  for (const cp_variable_info_t& variable : shown.plain.variables(shown.device))
    if (variable.imported)
      return cat("its code uses the variable '", variable.name, "', which other code defines");
  return {};
}

}  // namespace

Program ShownImage::build(BuildOptions options, std::span<const cp_policy_file_t> files) const {
  for (const std::string& option : assembler_options) options.options.push_back("-Xptxas=" + option);
  options.flags |= CP_BUILD_IGNORE_POLICY_ENVIRONMENT;
  const BuildDesc lists(std::move(options));
  cp_build_desc_t desc = *lists.get();
  desc.policy_file_count = files.size();
  desc.policy_files = files.data();
  Program program(context, image);
  check(cpProgramBuild(program.get(), 1, &desc));
  return program;
}

Program ShownImage::build_quickly(BuildOptions options) const {
  options.flags |= CP_BUILD_NO_CACHE;
  options.options.emplace_back("-Xptxas=--split-compile=0");
  return build(std::move(options));
}

LoadRequest::Reply ShownImage::reply(const Program& built) const {
  return {number, built ? std::string(built.output(device, CP_OUTPUT_BINARY)) : "", ptx_version};
}

ShownImage Images::look_at(const LoadRequest& request, bool cache_only) {
  ShownImage shown{.request = request};
  const auto [linked, added] = vendor_libraries_.try_emplace(request.origin);
  if (added) linked->second = vendor_library_in(request.origin);
  shown.obstacle = linked->second.empty() ? examine(request, shown, cache_only)
                                          : cat("it is in one file with NVIDIA's ", linked->second,
                                                ", whose code is left alone; link that as a shared library");
  return shown;
}

ShownImage* Images::guess(const LoadRequest& request) {
  ShownImage shown = look_at(request, true);
  return shown.obstacle.empty() ? &guesses_.emplace_back(std::move(shown)) : nullptr;
}

ShownImage& Images::add(const LoadRequest& request) {
  const auto key_of = [](const LoadRequest& own) {
    return std::tuple(own.architecture, own.options, std::string_view(own.code));
  };
  if (const auto found = by_request_.find(key_of(request)); found != by_request_.end()) return *found->second;
  const auto guessed = std::ranges::find_if(guesses_, [&](const ShownImage& each) {
    return each.request.origin == request.origin && key_of(each.request) == key_of(request);
  });
  ShownImage& kept =
      images_.emplace_back(guessed == guesses_.end() ? look_at(request, false) : std::move(*guessed));
  if (guessed != guesses_.end()) guesses_.erase(guessed);
  kept.number = first_shown_image + images_.size() - 1;
  by_request_.emplace(key_of(kept.request), &kept);
  return kept;
}

const ShownImage* Images::find(uint64_t number) const {
  return number - first_shown_image < images_.size() ? &images_[number - first_shown_image] : nullptr;
}

std::string Images::obstacle(uint64_t number) const {
  if (const ShownImage* shown = find(number)) return shown->obstacle;
  if (number == image_without_ptx) return "it is machine code with no PTX for this GPU";
  if (number == vendor_image) return "it is in one of NVIDIA's libraries, which are left alone";
  return "its code was loaded out of sight, as CUDA runtimes before 12.0 do";
}

void load_adapter() try {
  Device::offline("sm_90");  // Any of NVIDIA's targets will do.
} catch (const Exception&) {
  return;  // The program's code will meet the same error, and report it.
}

}  // namespace cp::tools
