// What policies gain on three plain kernels, against the size of the re-read operand: beside the same kernels
// with hand-written qualifiers, and beside the settings that hold for a whole kernel.
#include <algorithm>
#include <map>

#include "embedded/baseline_source.hpp"
#include "problems.hpp"
#include "support/text.hpp"

namespace cp::bench {
namespace {

constexpr std::array<uint64_t, 10> kHotMiB{1, 4, 8, 12, 16, 20, 24, 28, 32, 40};

// The baseline's template arguments for the streamed input, the re-read one and the output. It has two ways
// to stream, and the faster one is the mark.
constexpr std::array<const char*, 4> kByHand{"CS, DEF, CS", "NOL1_FIRST, DEF, CS", "CS, LAST, CS",
                                             "NOL1_FIRST, LAST, CS"};

// The baseline's own device code, without its host program.
Image hand_written(const char* kernel, const char* arguments) {
  const auto part = [](std::string_view from, std::string_view to) {
    const std::string_view rest = embedded::baseline_source.substr(embedded::baseline_source.find(from));
    return rest.substr(0, rest.find(to));
  };
  return Image::from_code(
      cat("#include <cp/kernel.h>\n", part("enum P", "const char"),
          part("template <P p>", "__global__ void fill"), "template __global__ void ", kernel, '<', arguments,
          ">(const uint4*, const uint4*, uint4*, size_t, unsigned);\n"),
      "policy_gain.cu");
}

enum Contender { kPlain, kStream, kStreamKeep, kCacheGlobal, kCacheStreaming, kFirstByHand };

std::vector<Kernel> contenders(const Harness& harness, const char* name) {
  std::vector<std::string> stream{cat(name, ":0=stream")};
  if (std::string_view(name) != "dot") stream.push_back(cat(name, ":2=stream"));  // As the baseline does.
  std::vector<std::string> keep = stream;
  keep.push_back(cat(name, ":1=keep"));
  const Kernel plain =
      harness.build(Streams::image(), {.variants = {{"stream", stream}, {"keep", keep}}}).kernel(name);
  std::vector<Kernel> kernels{plain, plain.variant("stream"), plain.variant("keep")};
  // -dlcm=cg does not reach the read-only loads that __restrict__ gives.
  for (const char* option : {"-Xptxas=-dlcm=cg", "-Xptxas=-dlcm=cs"})
    kernels.push_back(harness.build(Streams::image(), {.options = {"-DRESTRICT=", option}}).kernel(name));
  for (const char* arguments : kByHand) {
    const Program program = harness.build(hand_written(name, arguments));
    kernels.push_back(program.kernel(program.kernels(harness.device).at(0).symbol));
  }
  return kernels;
}

}  // namespace

void gain(Harness& harness) {
  std::map<std::string, std::vector<Kernel>> kernels;
  for (const char* name : Streams::kKernels) kernels[name] = contenders(harness, name);
  if (harness.offline()) return;

  const Streams data(harness);
  Json rows;
  for (const char* name : Streams::kKernels) {
    for (const uint64_t size : kHotMiB) {
      const std::vector<double> us =
          harness.compare(data.launch(name, size * kMiB), kernels[name], data.output);
      rows[name].push_back(
          {{"hot_mib", size},
           {"plain_us", us[kPlain]},
           {"stream", us[kPlain] / us[kStream]},
           {"stream_by_hand", us[kPlain] / std::min(us[kFirstByHand], us[kFirstByHand + 1])},
           {"keep", us[kPlain] / us[kStreamKeep]},
           {"keep_by_hand", us[kPlain] / std::min(us[kFirstByHand + 2], us[kFirstByHand + 3])},
           {"dlcm_cg", us[kPlain] / us[kCacheGlobal]},
           {"dlcm_cs", us[kPlain] / us[kCacheStreaming]}});
    }
  }
  // A window sets cache aside for as long as the context lasts, so these come last, the smallest first.
  for (size_t index = 0; index < kHotMiB.size(); ++index) {
    const cp_launch_l2_window_t window{
        .type = CP_EXTENSION_LAUNCH_L2_WINDOW, .pointer = data.hot.data(), .size = kHotMiB[index] * kMiB};
    for (const char* name : Streams::kKernels) {
      const double us =
          harness.compare(data.launch(name, window.size, &window), {kernels[name][kPlain]}, data.output)[0];
      rows[name][index]["window"] = rows[name][index]["plain_us"].get<double>() / us;
    }
  }
  for (const char* name : Streams::kKernels) harness.table(name, rows[name]);
}

}  // namespace cp::bench
