// Builds, the cache, registration and start-up, on the best device's adapter.
#include <malloc.h>

#include <cstdlib>
#include <random>

#include "measure.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/library.hpp"
#include "support/process.hpp"

namespace cp::bench {
namespace {

constexpr const char* matmul = R"(
#include <cp/kernel.h>
CP_KERNEL void matmul(CP_GLOBAL const float* a, CP_GLOBAL const float* b, CP_GLOBAL float* c, uint32_t n) {
  CP_SHARED float left[16][16];
  CP_SHARED float right[16][16];
  const uint32_t x = cp_thread_id(0), y = cp_thread_id(1);
  const uint64_t column = cp_global_id(0), row = cp_global_id(1);
  float sum = 0;
  for (uint32_t tile = 0; tile < n; tile += 16) {
    left[y][x] = a[row * n + tile + x];
    right[y][x] = b[(tile + y) * n + column];
    cp_barrier();
    for (int k = 0; k < 16; ++k) sum += left[y][k] * right[k][x];
    cp_barrier();
  }
  c[row * n + column] = sum;
}
)";

double build_seconds(const Context& context, const std::vector<Device>& devices, bool from_cache) {
  const Program program(context, Image::from_code(matmul, "matmul.cu"));
  const BuildOptions options{.devices = devices,
                             .flags = from_cache ? 0 : cp_build_flags_t{CP_BUILD_NO_CACHE}};
  const double seconds = seconds_each(1, [&] { program.build(options); });
  if (program.build_info(devices[0]).cached != from_cache)
    fail(CP_RESULT_ERROR_INTERNAL, "the cache was not used as meant");
  return seconds;
}

// `count` variables of 16 bytes.
struct Registered {
  Registered(size_t count, bool shuffled) : storage(count) {
    for (size_t i = 0; i < count; ++i) entries.emplace_back(cat("module_variable_", i), &storage[i]);
    if (shuffled) std::shuffle(entries.begin(), entries.end(), std::mt19937(1));
  }

  double register_all() {
    image = {};
    malloc_trim(0);  // As in a new process, and not on the holes that the last round left.
    image = Image::from_code(matmul, "variables.cu");
    return seconds_each(1, [&] {
      for (const auto& [name, variable] : entries) image.register_variable(name, *variable);
    });
  }

  // In the loader's map. A program's is a std::map.
  double look_up(size_t distinct) {
    size_t next = 0;
    return seconds_each(100000, [&] {
      cp_image_handle_t found = nullptr;
      check(cpGetImageAt(&(*entries[next++ % distinct].second)[1], &found));
      cpImageRelease(found);
    });
  }

  std::vector<std::array<int, 4>> storage;
  std::vector<std::pair<std::string, std::array<int, 4>*>> entries;
  Image image;
};

// Two builds in turn, from the disk cache, each launched once.
void rebuilds(const Context& context) {
  const Program program(context, Image::from_code("#include <cp/kernel.h>\nCP_KERNEL void k() {}", "k.cu"));
  const Queue queue(context);
  size_t turn = 0;
  const Sample hundred = [&] {
    return seconds_each(100, [&] {
      program.build({.options = {cat("-DTURN=", turn++ % 2)}});
      queue.launch(program.kernel("k"), {});
    });
  };
  compare("a rebuild and a launch, the first 1,000", 9, hundred);
  const size_t heap_before = mallinfo2().uordblks;
  while (turn < 19000) hundred();
  compare("a rebuild and a launch, the last of 20,000", 9, hundred);
  std::printf("heap kept for each rebuild: %.1f bytes\n",
              (static_cast<double>(mallinfo2().uordblks) - static_cast<double>(heap_before)) / 19000);
}

double startup_seconds() {
  const ProcessResult result =
      run_process({own_folder() + "/cp-bench-startup", own_folder() + "/../lib/libcp_loader.so"});
  if (result.status != 0) fail(CP_RESULT_ERROR_INTERNAL, result.output);
  return std::stod(result.output);
}

}  // namespace

void builds() {
  const TemporaryFolder cache;
  setenv("CP_CACHE_DIR", cache.path().c_str(), 1);
  setenv("CP_HOST_DEVICES", "4", 0);
  std::vector<Device> devices = Device::all();
  std::erase_if(devices, [first = devices[0]](Device other) {
    return std::string_view(other.target()) != first.target();
  });
  const Context context(devices);
  const std::vector<Device> one = {devices[0]};
  Program(context, Image::from_code(matmul, "matmul.cu")).build({.devices = one});

  const std::string target = cat(", ", devices[0].target());
  compare(
      "cold build against a warm one" + target, 9, [&] { return build_seconds(context, one, false); },
      [&] { return build_seconds(context, one, true); });
  if (devices.size() > 1) {
    compare(
        cat("cold build for ", devices.size(), " equal devices against 1", target), 9,
        [&] { return build_seconds(context, devices, false); },
        [&] { return build_seconds(context, one, false); });
  }
  rebuilds(Context(devices[0]));
  for (const bool shuffled : {false, true}) {
    Registered variables(100000, shuffled);
    compare(shuffled ? "registering 100,000 variables, in a random order"
                     : "registering 100,000 variables, by address",
            5, [&] { return variables.register_all(); });
  }
  for (const size_t count : {100, 1000, 10000, 100000}) {
    Registered variables(count, true);
    variables.register_all();
    compare(cat("look-up by address, 100 variables among ", count), 9,
            [&] { return variables.look_up(100); });
    compare(cat("look-up by address, each of ", count), 9, [&] { return variables.look_up(count); });
  }
  compare("loading the loader and registering an image", 21, startup_seconds);
}

}  // namespace cp::bench
