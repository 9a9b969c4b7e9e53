// Policies on asynchronous copies: Triton's matmul, a pipelined matmul in several tile sizes, and TMA.
#include <regex>
#include <set>

#include "embedded/pipelined_source.hpp"
#include "embedded/tma_source.hpp"
#include "problems.hpp"
#include "support/error.hpp"
#include "support/library.hpp"

namespace cp::bench {
namespace {

// The edit of ../baselines/grouped_matmul.py, which shares no code with libcp's lowering.
std::string stream_weights_by_hand(std::string_view ptx) {
  const std::regex origin(R"(ld.param.\w+\s+(%\w+), \[gmm_param_1\])");
  const std::regex move(R"((?:add.s64|mov.b64|mad.wide.\w+|mad.lo.s64)\s+(%rd\d+),([^;]*);)");
  const std::regex wide_register(R"(%rd\d+)");
  const std::regex copy(R"(cp.async.cg.shared.global \[ (%r\d+) \+ 0 \], (\[ (%rd\d+) [^;]*);)");
  const std::string text(ptx);
  std::smatch first;
  if (!std::regex_search(text, first, origin))
    fail(CP_RESULT_ERROR_INVALID_IMAGE, "the weights are never loaded");
  std::multimap<std::string, std::string> feeds;
  for (std::sregex_iterator it(text.begin(), text.end(), move), end; it != end; ++it)
    for (std::sregex_iterator source((*it)[2].first, (*it)[2].second, wide_register); source != end; ++source)
      feeds.emplace(source->str(), it->str(1));
  std::set<std::string> weights{first.str(1)};
  for (size_t known = 0; std::exchange(known, weights.size()) != weights.size();)
    for (const auto& [from, to] : feeds)
      if (weights.contains(from)) weights.insert(to);

  std::string edited;
  auto done = text.begin();
  for (std::sregex_iterator it(text.begin(), text.end(), copy), end; it != end; ++it) {
    if (!weights.contains(it->str(3))) continue;
    edited.append(done, (*it)[0].first) += it->format(
        "{ .reg .b32 %sa; prmt.b32 %sa, $1, 0, 0x3210; cp.async.cg.shared.global.L2::cache_hint [%sa], $2, "
        "%pol; }");
    done = (*it)[0].second;
  }
  if (edited.empty()) fail(CP_RESULT_ERROR_INVALID_IMAGE, "the hand edit found no copy of the weights");
  edited.append(done, text.end());
  return edited.insert(edited.find("ld.param"),
                       ".reg .b64 %pol; createpolicy.fractional.L2::evict_first.b64 %pol, 1.0;\n");
}

void triton(Harness& harness) {
  const Kernel plain =
      harness.build(GroupedMatmul::image(), {.variants = {{"stream", {"gmm:1=stream"}}}}).kernel("gmm");
  const Kernel by_hand =
      harness.build(Image::from_code(stream_weights_by_hand(GroupedMatmul::ptx()), "by_hand.ptx"))
          .kernel("gmm");
  if (harness.offline()) return;
  const GroupedMatmul data(harness);
  const auto us = harness.compare(data.launch(), {plain, plain.variant("stream"), by_hand}, data.output);
  harness.table(
      "triton",
      Json::array({{{"plain_us", us[0]}, {"stream", us[0] / us[1]}, {"stream_by_hand", us[0] / us[2]}}}));
}

// Times a kernel and its variants "stream" and "keep", once it has equalled the reference.
Json check_and_time(const Harness& harness, const Launch& launch, const Kernel& plain, uint64_t expected,
                    const Words& output) {
  if (harness.digest(launch, plain, output) != expected)
    fail(CP_RESULT_ERROR_INTERNAL, "a kernel's results differ from its reference's");
  const auto us = harness.compare(launch, {plain, plain.variant("stream"), plain.variant("keep")}, output);
  return {{"plain_us", us[0]}, {"stream", us[0] / us[1]}, {"keep", us[0] / us[2]}};
}

void pipelined(Harness& harness) {
  struct Tile {
    uint32_t m, n, k, stages, copy;
  };
  constexpr uint32_t kM = 128, kN = 16384, kK = 4096;
  Json rows;
  for (const Tile tile : {Tile{16, 16, 64, 2, 4}, Tile{32, 32, 64, 2, 8}, Tile{32, 64, 128, 3, 16},
                          Tile{64, 64, 64, 4, 16}, Tile{128, 64, 128, 3, 16}, Tile{128, 128, 256, 2, 16}}) {
    const Program program = harness.build(
        Image::from_code(embedded::pipelined_source, "pipelined.cu"),
        {.options = {cat("-DTILE_M=", tile.m), cat("-DTILE_N=", tile.n), cat("-DTILE_K=", tile.k),
                     cat("-DSTAGES=", tile.stages), cat("-DCOPY=", tile.copy)},
         .variants = {{"stream", {"pipelined:1=stream"}},
                      {"keep", {"pipelined:1=stream", "pipelined:0=keep"}}}});
    if (harness.offline()) continue;
    const Words x = harness.random(kM * kK / 4);
    const Words w = harness.random(kN * kK / 4);
    const Words y(harness.context, kM * kN);
    const auto launch = [&](LaunchShape shape) -> Launch {
      return [&, shape](const Queue& queue, const Kernel& kernel) {
        queue.launch(kernel, shape, x, w, y, kN, kK);
      };
    };
    const uint64_t expected = harness.digest(launch({{kN / 256, kM}, 256}), program.kernel("reference"), y);
    const LaunchShape shape{
        {kN / tile.n, kM / tile.m}, {16, 16}, tile.stages * (tile.m + tile.n) * (tile.k + 16)};
    rows.push_back({{"tile", cat(tile.m, 'x', tile.n, 'x', tile.k)},
                    {"stages", tile.stages},
                    {"copy_bytes", tile.copy}});
    rows.back().update(check_and_time(harness, launch(shape), program.kernel("pipelined"), expected, y));
  }
  if (!harness.offline()) harness.table("pipelined", rows);
}

constexpr uint32_t kTileRows = 16, kColumns = 256, kTileWords = kTileRows * kColumns;

struct alignas(64) TensorMap {
  char opaque[128];
};

TensorMap tensor_map(const Harness& harness, const Words& matrix) {
  // The last four are interleave, swizzle, L2 promotion and fill; 0 is none of each.
  int (*encode)(TensorMap*, int type, uint32_t rank, void* address, const uint64_t* sizes,
                const uint64_t* pitches, const uint32_t* box, const uint32_t* steps, int, int, int, int) =
      nullptr;
  int (*make_current)(void*) = nullptr;
  const Library driver("libcuda.so.1");
  driver.bind(encode, "cuTensorMapEncodeTiled");
  driver.bind(make_current, "cuCtxSetCurrent");
  void* native = nullptr;
  check(cpContextGetNative(harness.context.get(), harness.device.get(), &native));

  constexpr int kUint32 = 2;
  const uint64_t sizes[] = {kColumns, matrix.size() / kColumns};
  const uint64_t pitch = kColumns * sizeof(uint32_t);
  const uint32_t box[] = {kColumns, kTileRows};
  const uint32_t steps[] = {1, 1};
  TensorMap map{};
  int error = make_current(native);
  if (error == 0) error = encode(&map, kUint32, 2, matrix.data(), sizes, &pitch, box, steps, 0, 0, 0, 0);
  if (error != 0) fail(CP_RESULT_ERROR_DRIVER, "cuTensorMapEncodeTiled failed with error ", error);
  return map;
}

void tma(Harness& harness) {
  const Program program = harness.build(
      Image::from_code(embedded::tma_source, "tma.cu"),
      {.variants = {{"stream", {"tiles:0=stream"}}, {"keep", {"tiles:0=stream", "tiles:1=keep"}}}});
  if (program.report(harness.device).size() != 3)
    fail(CP_RESULT_ERROR_INTERNAL, "each policy should reach the one copy of its tensor map");
  if (harness.offline()) return;
  constexpr uint32_t kTiles = 65536;
  const auto hot_tiles = uint32_t(harness.cache_bytes() * 2 / 5 / sizeof(uint32_t) / kTileWords);
  const Words stream = harness.random(size_t{kTiles} * kTileWords);
  const Words hot = harness.random(size_t{hot_tiles} * kTileWords);
  const Words sums(harness.context, size_t{kTiles} * kColumns);
  const auto launch = [&](auto first, auto second) -> Launch {
    return [&, first, second](const Queue& queue, const Kernel& kernel) {
      queue.launch(kernel, {kTiles, kColumns}, first, second, sums, hot_tiles);
    };
  };
  const uint64_t expected =
      harness.digest(launch(stream.data(), hot.data()), program.kernel("reference"), sums);
  const Launch mapped = launch(tensor_map(harness, stream), tensor_map(harness, hot));
  harness.table("tma",
                Json::array({check_and_time(harness, mapped, program.kernel("tiles"), expected, sums)}));
}

}  // namespace

void matmul(Harness& harness) {
  triton(harness);
  pipelined(harness);
  tma(harness);
}

}  // namespace cp::bench
