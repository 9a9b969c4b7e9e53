// Intel's driver moves shared memory to the device when it is given a command. What the host writes from then
// until the command runs is not in the device's copy. Here the host and kernels use the same addresses, so
// each command begins by putting the device's copy there.
#include <cstring>
#include <map>
#include <mutex>

#include "stand_in.hpp"

namespace stand_in {
namespace {

std::mutex mutex;
auto& device_copies = *new std::map<const void*, std::string>;  // Also used at exit.
int running = 0;

void save() {
  for (auto& [start, copy] : device_copies) std::memcpy(copy.data(), start, copy.size());
}

void restore() {
  for (const auto& [start, copy] : device_copies)
    std::memcpy(const_cast<void*>(start), copy.data(), copy.size());
}

}  // namespace

void start_migrating(char* start, size_t size) {
  const std::scoped_lock lock(mutex);
  device_copies.emplace(start, std::string(start, size));
}

void stop_migrating(const void* start) {
  const std::scoped_lock lock(mutex);
  device_copies.erase(start);
}

void migrate_to_device() {
  const std::scoped_lock lock(mutex);
  if (running == 0) save();
}

std::function<void()> on_device_copies(std::function<void()> command) {
  if (!is_set("STAND_IN_ONE_DEVICE")) return command;
  return [command = std::move(command)] {
    std::unique_lock lock(mutex);
    if (running++ == 0) restore();
    lock.unlock();
    command();
    lock.lock();
    if (--running == 0) save();
  };
}

}  // namespace stand_in
