#include "tools/program/profile.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "policy/syntax/names.hpp"

namespace cp::tools {
namespace {

constexpr size_t most_rows = 10;
constexpr size_t longest_name = 60;

std::string name_of(const Unit& unit) { return unit.symbol.empty() ? "(graphs)" : short_name(unit.symbol); }

std::map<uint32_t, std::vector<preload::Timing>> by_unit(std::span<const preload::Timing> timings) {
  std::map<uint32_t, std::vector<preload::Timing>> launches;
  for (const preload::Timing& timing : timings) launches[timing.unit].push_back(timing);
  return launches;
}

}  // namespace

std::string short_name(std::string_view symbol) {
  const std::string name = policy::display_name(std::string(symbol));
  return name.size() > longest_name ? name.substr(0, longest_name - 3) + "..." : name;
}

uint32_t Profile::kernel(const std::string& symbol) {
  const auto [entry, added] = numbers_.try_emplace({symbol, {}}, units_.size() + 1);
  if (added) units_.push_back({.symbol = symbol});
  return entry->second;
}

uint32_t Profile::graph(std::vector<preload::GraphNode> nodes) {
  std::ranges::sort(nodes);
  const auto [entry, added] = numbers_.try_emplace({"", nodes}, units_.size() + 1);
  if (added) {
    const char* obstacle = nodes.empty() ? "their kernels cannot be exchanged while the program runs" : "";
    units_.push_back({.nodes = std::move(nodes), .obstacle = obstacle});
  }
  return entry->second;
}

void Profile::measure(std::span<const preload::Timing> timings) {
  for (const auto& [number, launches] : by_unit(timings)) {
    Unit& unit = (*this)[number];
    unit.usual = UsualTimes(launches);
    unit.launches = launches.size();
    unit.seconds = unit.usual.total();
    seconds_ += unit.seconds;
    launches_ += unit.launches;
  }
}

void Profile::refine(std::span<const preload::Timing> timings) {
  for (const auto& [number, launches] : by_unit(timings)) (*this)[number].usual.refine(launches);
}

std::vector<KernelUse> Profile::uses() const {
  std::map<uint32_t, KernelUse> by_kernel;
  const auto add = [&](uint32_t kernel, uint32_t within, double seconds, uint64_t least, uint64_t most) {
    KernelUse& use =
        by_kernel.try_emplace(kernel, KernelUse{.unit = kernel, .main_unit = within}).first->second;
    if ((*this)[within].seconds > (*this)[use.main_unit].seconds) use.main_unit = within;
    use.launches += (*this)[within].launches;
    use.seconds += seconds;
    use.min_blocks = std::min(use.min_blocks, least);
    use.max_blocks = std::max(use.max_blocks, most);
    use.in_graphs |= kernel != within;
  };
  for (uint32_t number = 1; number <= units_.size(); ++number) {
    const Unit& unit = (*this)[number];
    if (unit.launches == 0) continue;
    if (unit.nodes.empty())
      add(number, number, unit.seconds, unit.usual.min_blocks(), unit.usual.max_blocks());
    for (const preload::GraphNode& node : unit.nodes)
      add(node.unit, number, unit.seconds / double(unit.nodes.size()), node.blocks, node.blocks);
  }
  std::vector<KernelUse> all;
  all.reserve(by_kernel.size());
  for (const auto& [number, use] : by_kernel) all.push_back(use);
  std::ranges::stable_sort(all, std::greater(), &KernelUse::seconds);
  return all;
}

std::string Profile::table(double run_seconds) const {
  std::ostringstream text;
  text << std::fixed << std::setprecision(3) << "The run took " << run_seconds << " s, and its kernels "
       << seconds_ << " s.\n share   time (ms)  launches  kernel\n";
  const std::vector<KernelUse> all = uses();
  double reachable = 0;
  double rest = 0;
  bool in_graphs = false;
  for (size_t row = 0; row < all.size(); ++row) {
    const KernelUse& use = all[row];
    const Unit& unit = (*this)[use.unit];
    if (unit.obstacle.empty()) reachable += use.seconds;
    in_graphs |= use.in_graphs;
    if (row >= most_rows) {
      rest += use.seconds;
      continue;
    }
    text << std::setprecision(1) << std::setw(5) << 100 * use.seconds / seconds_ << '%'
         << std::setprecision(3) << std::setw(12) << use.seconds * 1e3 << std::setw(10) << use.launches
         << "  " << name_of(unit) << (use.in_graphs ? " *" : "")
         << (unit.obstacle.empty() ? "" : ", out of reach: ") << unit.obstacle << '\n';
  }
  text << std::setprecision(1);
  if (all.size() > most_rows)
    text << std::setw(5) << 100 * rest / seconds_ << "% in " << all.size() - most_rows << " more\n";
  if (in_graphs) text << "* A graph is timed as a whole, and its time divided evenly among its kernels.\n";
  text << "Policies can reach " << 100 * reachable / seconds_ << "% of the kernels' time.\n";
  return text.str();
}

}  // namespace cp::tools
