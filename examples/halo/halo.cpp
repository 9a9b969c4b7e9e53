// Heat spreads over a plate that is cut into one strip of rows for each rank. After each step neighbours
// exchange their edge rows: through the symmetric heap inside a machine, and through MPI between machines.
//
//   mpirun -n 4 cp-halo
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cinttypes>
#include <cp/heap.hpp>
#include <cstdio>
#include <numeric>
#include <optional>

#include "embedded/halo_kernels.hpp"
#include "ranks.hpp"

namespace halo {
namespace {

struct Options {
  uint32_t width = 512;
  uint32_t height = 510;
  uint32_t steps = 100;
  double timeout = 60;
  int group = cp::Heap::most_ranks;
};

// The devices of the best adapter.
std::vector<cp::Device> local_devices() {
  std::vector<cp::Device> devices = cp::Device::all();
  const std::string adapter = devices.front().adapter();
  std::erase_if(devices, [&](cp::Device device) { return device.adapter() != adapter; });
  return devices;
}

cp::Program built(const cp::Context& context) {
  cp::Program program(context, cp::Image::from_code(cp::embedded::halo_kernels, "kernels.cu"));
  program.build();
  return program;
}

// One rank's rows, in the heap.
class Strip {
 public:
  Strip(const Options& options, const Ranks& world)
      : options_(options),
        world_(world),
        machine_(world.machine()),
        group_(machine_.group(options.group)),
        device_(devices_[machine_.rank() % devices_.size()]) {
    for (float*& grid : grids_) grid = heap_.allocate<float>(grid_floats());
    flags_ = heap_.allocate<uint32_t>(2);
    late_ = heap_.allocate<uint32_t>(1);
    std::vector<float> start(size_t{rows_of(world.rank()) + 2} * options.width);
    for (size_t i = 0; i < start.size(); ++i)
      start[i] = static_cast<float>(1 + (first_index() + i) * 7919 % 1009);
    for (float* grid : grids_) queue_.copy(grid, start.data(), start.size() * sizeof(float));
    queue_.wait();
    heap_.open(group_.rank(), group_.gather(heap_.ticket()),
               {.loads = CP_ACCESS_CACHED, .stores = CP_ACCESS_BYPASS_L1 | CP_ACCESS_BEST_EFFORT});

    const std::vector<int> members = group_.gather(world.rank());
    for (const uint32_t side : {0, 1}) {
      const int rank = world.rank() + (side ? 1 : -1);
      if (rank < 0 || rank >= world.size()) continue;
      Neighbour& neighbour = neighbours_.emplace_back(Neighbour{rank, side});
      if (const auto found = std::ranges::find(members, rank); found != members.end())
        neighbour.heap_rank = found - members.begin();
    }
    // With even ranks going down first and odd ones up, all pairs exchange at once.
    if (world.rank() % 2 == 0) std::ranges::reverse(neighbours_);
  }

  void step(uint32_t number) {
    float* next = grids_[number % 2];
    const uint32_t rows = rows_of(world_.rank());
    queue_.launch(relax_, covering(size_t{rows} * options_.width), next, grids_[1 - number % 2],
                  options_.width, rows);
    for (const Neighbour& neighbour : neighbours_) {
      if (neighbour.heap_rank) put_row(neighbour, next, number);
    }
    for (const Neighbour& neighbour : neighbours_) {
      neighbour.heap_rank ? await_row(neighbour, number) : exchange_row(neighbour, next);
    }
    if (number % 16 == 0 || number == options_.steps) require_punctual();
  }

  // A sum over the points, so that the strips' add up to the plate's however it is cut.
  uint64_t checksum() const {
    std::vector<uint32_t> bits(size_t{rows_of(world_.rank())} * options_.width);
    queue_.copy(bits.data(), grids_[options_.steps % 2] + options_.width, bits.size() * sizeof(float));
    queue_.wait();
    uint64_t sum = 0;
    for (size_t i = 0; i < bits.size(); ++i) sum += bits[i] * (2 * (first_index() + i) + 1);
    return sum;
  }

  // No heap may end while another rank has it mapped.
  void close() {
    queue_.wait();
    heap_.close();
    group_.barrier();
  }

  std::string describe() const {
    std::string text =
        std::string(device_.adapter()) + ':' + std::to_string(device_.property(CP_DEVICE_PROPERTY_INDEX));
    for (const Neighbour& neighbour : neighbours_) {
      text += "; rank " + std::to_string(neighbour.rank) + " through " +
              (neighbour.heap_rank ? "the heap" : "MPI");
      if (neighbour.heap_rank) text += takes_turns() ? ", waiting on the host" : ", waiting in a kernel";
    }
    return text;
  }

 private:
  struct Neighbour {
    int rank;
    uint32_t side;  // 0 is above, 1 below.
    std::optional<uint32_t> heap_rank{};
  };

  static cp::LaunchShape covering(size_t threads) {
    return {static_cast<uint32_t>((threads + 255) / 256), 256};
  }
  uint32_t first_row(int rank) const { return uint64_t{options_.height} * rank / world_.size(); }
  uint32_t rows_of(int rank) const { return first_row(rank + 1) - first_row(rank); }
  uint64_t first_index() const { return uint64_t{first_row(world_.rank())} * options_.width; }
  size_t grid_floats() const { return size_t{options_.height / world_.size() + 3} * options_.width; }

  float* edge_row(float* grid, uint32_t side) const {
    return grid + size_t{side ? rows_of(world_.rank()) : 1} * options_.width;
  }
  float* halo_row(float* grid, int rank, uint32_t side) const {
    return grid + size_t{side ? rows_of(rank) + 1 : 0} * options_.width;
  }

  // The kernels of processes that share a GPU take turns, so one that waited for another would hold it up.
  bool takes_turns() const {
    return device_.property(CP_DEVICE_PROPERTY_TYPE) == CP_DEVICE_TYPE_GPU &&
           static_cast<size_t>(machine_.size()) > devices_.size();
  }

  void put_row(const Neighbour& to, float* grid, uint32_t number) const {
    queue_.launch(put_row_, covering(options_.width), heap_.view(), halo_row(grid, to.rank, 1 - to.side),
                  *to.heap_rank, edge_row(grid, to.side), options_.width);
    if (!takes_turns())
      queue_.launch(announce_, {}, heap_.view(), flags_ + 1 - to.side, *to.heap_rank, number);
  }

  void await_row(const Neighbour& from, uint32_t number) const {
    if (takes_turns()) {
      queue_.wait();
      return world_.exchange(from.rank, nullptr, nullptr, 0);
    }
    queue_.launch(expect_, {}, flags_ + from.side, number, static_cast<uint64_t>(options_.timeout * 1e9),
                  late_, from.rank);
  }

  void exchange_row(const Neighbour& with, float* grid) const {
    float* sent = message_.data();
    float* received = sent + options_.width;
    queue_.copy(sent, edge_row(grid, with.side), options_.width * sizeof(float));
    require_punctual();
    world_.exchange(with.rank, sent, received, static_cast<int>(options_.width));
    queue_.copy(halo_row(grid, world_.rank(), with.side), received, options_.width * sizeof(float));
  }

  // Waits for the queue.
  void require_punctual() const {
    uint32_t late = 0;
    queue_.copy(&late, late_, sizeof late);
    queue_.wait();
    if (late) throw std::runtime_error("rank " + std::to_string(late - 1) + " did not answer in time");
  }

  const Options& options_;
  const Ranks& world_;
  Ranks machine_;
  Ranks group_;  // Those that share a heap.
  std::vector<cp::Device> devices_ = local_devices();
  cp::Device device_;
  cp::Context context_{device_};
  cp::Program program_ = built(context_);
  cp::Kernel relax_ = program_.kernel("relax");
  cp::Kernel put_row_ = program_.kernel("put_row");
  cp::Kernel announce_ = program_.kernel("announce");
  cp::Kernel expect_ = program_.kernel("expect");
  cp::Heap heap_{context_, device_, 2 * grid_floats() * sizeof(float) + 1024};
  cp::Buffer<float> message_{context_, size_t{2} * options_.width, {.kind = CP_MEMORY_KIND_PINNED}};
  cp::Queue queue_{context_};
  std::array<float*, 2> grids_{};
  uint32_t* flags_ = nullptr;  // The last step whose row has come from each side.
  uint32_t* late_ = nullptr;   // One more than the rank that a kernel gave up on.
  std::vector<Neighbour> neighbours_;
};

void run(const Options& options, const Ranks& world) {
  if (options.height < static_cast<uint32_t>(world.size()))
    throw std::runtime_error("there are more ranks than rows");
  Strip strip(options, world);
  std::printf("rank %d: %s\n", world.rank(), strip.describe().c_str());
  std::fflush(stdout);
  for (uint32_t number = 1; number <= options.steps; ++number) strip.step(number);
  const std::vector<uint64_t> sums = world.gather(strip.checksum());
  strip.close();
  if (world.rank() == 0)
    std::printf("checksum %016" PRIx64 "\n", std::accumulate(sums.begin(), sums.end(), uint64_t{0}));
}

}  // namespace
}  // namespace halo

int main(int argc, char** argv) try {
  halo::Options options;
  CLI::App app("A halo exchange between the ranks of mpirun.");
  app.option_defaults()->always_capture_default();
  app.add_option("--width", options.width)->check(CLI::Range(3, 1 << 24));
  app.add_option("--height", options.height)->check(CLI::Range(1, 1 << 24));
  app.add_option("--steps", options.steps)->check(CLI::Range(1, INT32_MAX));
  app.add_option("--timeout", options.timeout, "seconds to wait for another rank")
      ->check(CLI::Range(0.001, 1e6));
  app.add_option("--group", options.group, "so many ranks of a machine share a heap")
      ->check(CLI::Range(1, 16));
  CLI11_PARSE(app, argc, argv);

  MPI_Init(&argc, &argv);
  const halo::Ranks world(MPI_COMM_WORLD, options.timeout);
  try {
    halo::run(options, world);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "rank %d: %s\n", world.rank(), error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
