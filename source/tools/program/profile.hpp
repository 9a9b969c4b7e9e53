// A program's kernels and graphs, and the GPU's time in each when the program runs as it is.
#pragma once

#include <map>
#include <set>
#include <span>

#include "tools/program/usual.hpp"

namespace cp::tools {

// What is launched and timed as one: a kernel, or a graph. Units are numbered from 1.
struct Unit {
  std::string symbol;                     // Empty for a graph.
  std::vector<preload::GraphNode> nodes;  // A graph's kernels.
  std::set<uint64_t> images;              // That have a kernel of this symbol which the program uses.
  std::string obstacle;                   // Why no policy can reach the kernel.

  // Of one run.
  uint64_t launches = 0;
  double seconds = 0;
  UsualTimes usual;
};

// A kernel's part in the run, alone and in graphs.
struct KernelUse {
  uint32_t unit = 0;
  uint64_t launches = 0;
  double seconds = 0;  // A graph's time is divided evenly among its kernels.
  uint64_t min_blocks = UINT64_MAX;
  uint64_t max_blocks = 0;
  bool in_graphs = false;
  uint32_t main_unit = 0;  // The kernel itself, or a graph: whichever has most of its time.
};

// For people: a kernel's name in the source, cut short if it is long.
std::string short_name(std::string_view symbol);

class Profile {
 public:
  // These give the same number in every run.
  uint32_t kernel(const std::string& symbol);
  uint32_t graph(std::vector<preload::GraphNode> nodes);

  Unit& operator[](uint32_t number) { return units_.at(number - 1); }
  const Unit& operator[](uint32_t number) const { return units_.at(number - 1); }

  // These take the times of the first plain run, and of the second.
  void measure(std::span<const preload::Timing> timings);
  void refine(std::span<const preload::Timing> timings);

  double seconds() const { return seconds_; }
  // A graph's launch counts as one.
  uint64_t launches() const { return launches_; }
  // The kernels that ran, and graphs whose kernels are out of reach; the longest first.
  std::vector<KernelUse> uses() const;
  // Where the time goes and which share of it policies can reach, for people.
  std::string table(double run_seconds) const;

 private:
  std::vector<Unit> units_;
  std::map<std::pair<std::string, std::vector<preload::GraphNode>>, uint32_t> numbers_;
  double seconds_ = 0;
  uint64_t launches_ = 0;
};

}  // namespace cp::tools
