// What the runtime itself costs. docs/performance.md explains the rows.
#include <cstdio>
#include <map>
#include <nlohmann/json.hpp>

#include "../support/spread.hpp"
#include "measure.hpp"
#include "support/files.hpp"

namespace cp::bench {
namespace {

nlohmann::ordered_json& rows() {
  static auto all = nlohmann::ordered_json::array();
  return all;
}

std::string shown(double seconds) {
  const double size = std::abs(seconds);
  const auto [scale, unit] = size < 2e-6   ? std::pair(1e9, "ns")
                             : size < 2e-3 ? std::pair(1e6, "us")
                                           : std::pair(1e3, "ms");
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.1f %s", seconds * scale, unit);
  return text.data();
}

}  // namespace

void compare(const std::string& name, int rounds, const Sample& ours, const Sample& baseline) {
  std::map<std::string, std::vector<double>> series;
  // The first round warms up, and the two take turns at going first.
  for (int round = 0; round <= rounds; ++round) {
    double other = baseline && round % 2 ? baseline() : 0;
    const double own = ours();
    if (baseline && round % 2 == 0) other = baseline();
    if (round == 0) continue;
    series["libcp"].push_back(own);
    if (!baseline) continue;
    series["baseline"].push_back(other);
    series["difference"].push_back(own - other);
    series["ratio"].push_back(own / other);
  }
  auto& row = rows().emplace_back();
  row["name"] = name;
  std::printf("%-52s", name.c_str());
  for (const std::string key : {"libcp", "baseline", "difference", "ratio"}) {
    if (!series.contains(key)) continue;
    const auto [low, median, high] = spread(series[key]);
    row[key] = {{"low", low}, {"median", median}, {"high", high}};
    if (key == "ratio") {
      std::printf("  ratio %.3f (%.3f to %.3f)", median, low, high);
    } else if (key == "difference" || !baseline) {
      std::printf("  %s %s (%s to %s)", key.c_str(), shown(median).c_str(), shown(low).c_str(),
                  shown(high).c_str());
    } else {
      std::printf("  %s %-10s", key.c_str(), shown(median).c_str());
    }
  }
  std::puts("");
  std::fflush(stdout);
}

}  // namespace cp::bench

int main(int argc, char** argv) try {
  using namespace cp::bench;
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 3 && words[0] == "count") {
    count(words[1], std::stoul(words[2]));
    return 0;
  }
  std::map<std::string, void (*)()> groups = {{"builds", builds}, {"frees", frees}, {"transfers", transfers}};
#ifdef CP_BENCH_CUDA
  groups["driver"] = against_driver;
  groups["copies"] = copies;
#endif
  const bool with_json = words.size() == 3 && words[1] == "--json";
  if ((words.size() != 1 && !with_json) || !groups.contains(words[0])) {
    std::fputs(
        "usage: cp-bench-runtime builds|frees|transfers|driver|copies [--json FILE]\n       cp-bench-runtime "
        "count "
        "empty|launch|own-launch|raw-launch|event|allocate TIMES\n",
        stderr);
    return 2;
  }
  groups[words[0]]();
  if (with_json) cp::write_file(words[2], rows().dump(2) + '\n');
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
