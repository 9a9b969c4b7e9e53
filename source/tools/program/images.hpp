// The code that a program has shown cpctl, and builds of it.
#pragma once

#include <cp/cp.hpp>
#include <deque>
#include <list>
#include <map>
#include <span>

#include "frontends/preload/protocol/messages.hpp"
#include "support/text.hpp"

namespace cp::tools {

// One PTX module or fatbin, for one kind of GPU.
struct ShownImage {
  // Builds its PTX with the assembler's options that it came with, and these. Fails as a build does.
  Program build(BuildOptions options, std::span<const cp_policy_file_t> files = {}) const;
  // The same on all cores, and with no cache. The code may differ slightly from what `cpctl exec` would run.
  Program build_quickly(BuildOptions options) const;
  // The answer that has the program load `built`, or with no build its own code.
  preload::LoadRequest::Reply reply(const Program& built = {}) const;

  uint64_t number = 0;
  preload::LoadRequest request;
  std::string obstacle;  // Why its kernels can take no policy. If it is empty, all that follows is set.
  Device device;
  Context context;
  Image image;
  Strings assembler_options;
  uint32_t ptx_version = 0;
  Program plain;        // Tells its kernels and operands, and is never loaded.
  Program built_ahead;  // With the policies, if that was done before the program asked.
};

class Images {
 public:
  // The same request, from any process, gives the same image.
  ShownImage& add(const preload::LoadRequest& request);
  // Does add()'s work for a request that may come, if that needs no assembler and meets no obstacle; else
  // null. The image gets its number only when the request does come.
  ShownImage* guess(const preload::LoadRequest& request);
  // Null for the images that were not shown.
  const ShownImage* find(uint64_t number) const;
  // Why an image's kernels can take no policy, such as "it has no PTX". Empty if they can.
  std::string obstacle(uint64_t number) const;

 private:
  ShownImage look_at(const preload::LoadRequest& request, bool cache_only);

  std::deque<ShownImage> images_;
  std::list<ShownImage> guesses_;
  std::map<std::tuple<uint32_t, Strings, std::string_view>, ShownImage*> by_request_;
  std::map<std::string, std::string> vendor_libraries_;  // By origin: the one that is linked into it, if any.
};

// Loads the CUDA adapter, which the first Images::add would otherwise wait for.
void load_adapter();

}  // namespace cp::tools
