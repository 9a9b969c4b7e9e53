#include "build/part_jobs.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "build/entries.hpp"
#include "build/host_files.hpp"
#include "policy/syntax/names.hpp"

namespace cp::build {
namespace {

// A piece that has code for the target.
struct Usable {
  Piece piece;
  bool empty = false;
  bool has_ir = false;
  std::set<std::string> kernels;  // Those of its machine code.
};

void require_vendor(const Unit& unit, const std::string& target) {
  const bool nvidia = unit.code.starts_with(fatbin_magic);
  const bool amd =
      unit.code.starts_with(offload_bundle_magic) || unit.code.starts_with(compressed_bundle_magic);
  if ((nvidia && !target.starts_with("sm_")) || (amd && !target.starts_with("gfx"))) {
    throw NothingForTarget(unit.name, " has nothing that runs on ", target, "; its device code is for ",
                           nvidia ? "NVIDIA" : "AMD", " GPUs, and cpcc can compile its source for others");
  }
}

Usable examine(const Toolchain& toolchain, Piece piece, const Job& job) {
  require_vendor(piece.unit, job.target);
  Contents contents;
  if (piece.unit.format == CP_FORMAT_BUNDLE) {
    contents = {.whole_program = true, .code = pick_entry(toolchain, piece.unit, job.target), .ir = Unit()};
  } else {
    contents = toolchain.describe(piece.unit, job);
  }
  const Artifact& code = contents.code;
  piece.relocatable |= !code.binary.empty() && !contents.whole_program;
  Usable usable{.has_ir = contents.ir.has_value()};
  usable.empty = !piece.relocatable && !code.binary.empty() && code.kernels.empty() && code.variables.empty();
  usable.piece = std::move(piece);
  for (const KernelInfo& kernel : code.kernels) usable.kernels.emplace(policy::source_symbol(kernel.symbol));
  return usable;
}

// nvcc keeps relocatable code beside the result of its device link, which has no PTX. Policies need the
// former, so that is linked again.
void drop_device_links(std::vector<Usable>& pieces) {
  std::set<std::string> relocatable;
  for (const Usable& each : pieces) {
    if (each.piece.relocatable) relocatable.insert(each.kernels.begin(), each.kernels.end());
  }
  std::erase_if(pieces, [&](const Usable& each) {
    return !each.piece.relocatable && !each.has_ir && !each.kernels.empty() &&
           std::ranges::includes(relocatable, each.kernels);
  });
}

}  // namespace

std::vector<Job> part_jobs(const Toolchain& toolchain, const Job& job, std::string& log) {
  const Job blank{job.target, {}, job.options, {}, job.managed, job.constants};
  Job linked = blank;
  std::vector<Usable> pieces;
  Strings passed_over;
  for (const Unit& unit : job.units) {
    if (!is_host_file(unit)) {
      linked.units.emplace_back(unit).options = job.options;
      continue;
    }
    const size_t first = pieces.size();
    std::optional<NothingForTarget> mismatch;
    for (Piece& piece : pieces_in(unit)) {
      try {
        pieces.push_back(examine(toolchain, std::move(piece), blank));
      } catch (const NothingForTarget& error) {
        passed_over.emplace_back(mismatch.emplace(error).what());
      }
    }
    if (mismatch && std::all_of(pieces.begin() + first, pieces.end(), std::mem_fn(&Usable::empty)))
      throw NothingForTarget(*mismatch);
  }
  if (!passed_over.empty()) {
    log += cat("note: passed over ", passed_over.size(), " of the pieces of device code: ", passed_over[0],
               '\n');
  }
  drop_device_links(pieces);
  std::vector<Job> jobs;
  for (Usable& each : pieces) {
    if (each.empty) continue;
    (each.piece.relocatable ? linked : jobs.emplace_back(blank)).units.push_back(std::move(each.piece.unit));
  }
  if (jobs.empty() && linked.units.empty()) {
    if (pieces.empty()) fail(CP_RESULT_ERROR_INVALID_IMAGE, job.units[0].name, " has no device code");
    linked.units.push_back(std::move(pieces[0].piece.unit));
  }
  if (!linked.units.empty()) jobs.push_back(std::move(linked));
  return jobs;
}

}  // namespace cp::build
