// What the preload library asks the cpctl that started the program, and the answers. cpctl builds all code
// and knows the policies; the library only does as it is told.
#pragma once

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

namespace cp::preload {

// The variable that holds the name of cpctl's socket.
inline constexpr const char* socket_variable = "LIBCP_EXEC_SOCKET";

enum class Subject : uint32_t { load, plain, kernel, size, graph, turns, timings, failure };

// cpctl numbers the images that it is shown. These numbers stand for the images that it is not shown.
enum : uint64_t { unseen_image, image_without_ptx, vendor_image, first_shown_image };

struct Nothing {
  auto fields() { return std::tie(); }
};

// The program is about to load PTX, or a fatbin that has some.
struct LoadRequest {
  static constexpr Subject subject = Subject::load;
  struct Reply {
    uint64_t image = unseen_image;
    std::string binary;        // To load in its place. Empty if it stays as it is.
    uint32_t ptx_version = 0;  // The architecture that the PTX was written for, such as 75; 0 if unknown.
    auto fields() { return std::tie(image, binary, ptx_version); }
  };
  std::string code;
  std::string origin;                // The file that it comes from.
  uint32_t architecture = 0;         // Of the GPU, such as 90. 0 if it is for GPUs of several kinds.
  std::vector<std::string> options;  // For the assembler.
  auto fields() { return std::tie(code, origin, architecture, options); }
};

// For an image that was rebuilt: the same build with no policies.
struct PlainRequest {
  static constexpr Subject subject = Subject::plain;
  using Reply = std::string;
  uint64_t image = unseen_image;
  auto fields() { return std::tie(image); }
};

// A copy of a kernel that runs in its place for some keys. A launch's key is its number of blocks, or while
// cpctl tunes, the candidate whose turn it is. cpctl may name the kernel itself, to hear of a launch of such
// a size.
struct Clone {
  std::string symbol;
  uint64_t first_key = 0;
  uint64_t last_key = 0;
  auto fields() { return std::tie(symbol, first_key, last_key); }
};

// How to time the launches of a kernel or a graph.
struct Timed {
  uint32_t unit = 0;   // Its number in a Timing. 0 if it is not timed.
  bool paces = false;  // Its launches are those by which turns are counted.
};

// The program uses a kernel for the first time.
struct KernelRequest {
  static constexpr Subject subject = Subject::kernel;
  struct Reply {
    Timed timed;
    bool changed = false;  // The kernel itself has policies.
    std::vector<Clone> clones;
    auto fields() { return std::tie(timed, changed, clones); }
  };
  uint64_t image = unseen_image;
  std::string symbol;
  uint32_t architecture = 0;  // Of the current context's GPU; 0 if there is none.
  auto fields() { return std::tie(image, symbol, architecture); }
};

// A kernel that has clones is launched for the first time with a size that has one, or with one that has
// none.
struct SizeRequest {
  static constexpr Subject subject = Subject::size;
  using Reply = Nothing;
  uint64_t image = unseen_image;
  std::string symbol;
  uint64_t blocks = 0;
  bool has_clone = false;
  auto fields() { return std::tie(image, symbol, blocks, has_clone); }
};

struct GraphNode {
  uint64_t unit;  // Of its kernel.
  uint64_t blocks;
  auto operator<=>(const GraphNode&) const = default;
};

// The program launches a graph for the first time, while cpctl tunes. With no nodes, its kernels are fixed.
struct GraphRequest {
  static constexpr Subject subject = Subject::graph;
  using Reply = Timed;
  std::vector<GraphNode> nodes;
  auto fields() { return std::tie(nodes); }
};

// Candidates take turns at the program's own launches. A turn has `warm` launches that are not timed, and
// then `timed` that are. With no candidates, every launch is timed as it is. `timed` is 0 unless cpctl tunes.
struct Turns {
  uint64_t warm = 0;
  uint64_t timed = 0;
  uint64_t skipped = 0;              // The first turn is shorter by this many launches.
  std::vector<uint32_t> candidates;  // One for each turn. After the last, launches are plain and not timed.
  auto fields() { return std::tie(warm, timed, skipped, candidates); }
};

// A process asks once, before its first timed launch.
struct TurnsRequest {
  static constexpr Subject subject = Subject::turns;
  using Reply = Turns;
  int32_t process = 0;
  std::string role;  // Its arguments and its rank, by which it is known again in the next run.
  auto fields() { return std::tie(process, role); }
};

struct Timing {
  uint32_t unit;  // 0 for empty kernels, which show what the events take. `blocks` then counts them: 1 or 2.
  uint32_t turn;
  uint32_t process;  // cpctl sets it, to a number that the process has in every run.
  uint64_t ordinal;  // Among the process's launches of this unit, from 0.
  uint64_t blocks;
  double seconds;  // Negative if the driver would not launch the candidate, so that the plain kernel ran.
};

struct TimingsRequest {
  static constexpr Subject subject = Subject::timings;
  using Reply = Nothing;
  int32_t process = 0;
  std::vector<Timing> timings;
  auto fields() { return std::tie(process, timings); }
};

// The library cannot go on.
struct FailureRequest {
  static constexpr Subject subject = Subject::failure;
  using Reply = Nothing;
  std::string message;
  auto fields() { return std::tie(message); }
};

}  // namespace cp::preload
