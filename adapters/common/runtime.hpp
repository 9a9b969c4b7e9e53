// The Runtime of one CUDA or HIP device: it allocates, loads code, makes queues and keeps spare events.
#pragma once

#include <mutex>
#include <vector>

#include "driver.hpp"
#include "runtime/runtime.hpp"
#include "support/spin_lock.hpp"

namespace cp::gpu {

class Marker;

// A new stream of the current context.
class Stream {
 public:
  // In the driver's numbers, which fall as the priority rises. 0 is the default.
  explicit Stream(int priority = 0) {
    check(priority ? api.stream_create_urgent(&handle_, stream_non_blocking, priority)
                   : api.stream_create(&handle_, stream_non_blocking),
          "creating a stream");
  }
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream() { static_cast<void>(api.stream_destroy(handle_)); }

  DriverStream get() const { return handle_; }

  // Done when all work from before the first cpQueueGetNative is. Set only if
  // events_read_their_stream.
  std::shared_ptr<Marker> early_work;

 private:
  DriverStream handle_{};
};

class Runtime final : public runtime::Runtime {
 public:
  Runtime(const Device& device, void* native) : context_(device, native) {}
  ~Runtime() override;

  DriverContext& context() { return context_; }

  void* allocate(cp_memory_kind_t kind, size_t size, cp_access_flags_t policy) override;
  void free(cp_memory_kind_t kind, void* pointer, size_t size) override;
  std::unique_ptr<runtime::SharedMemory> allocate_exportable(size_t size, cp_access_flags_t policy) override;
  std::unique_ptr<runtime::SharedMemory> open_exported(std::string_view handle, size_t size) override;
  std::shared_ptr<runtime::PeerAccess> reach(const std::shared_ptr<runtime::Runtime>& peer) override;
  cp_memory_info_t describe(const void* pointer) override;
  void register_host(void* pointer, size_t size) override;
  void unregister_host(void* pointer) override;
  void advise(const void* pointer, size_t size, cp_advice_t advice, const runtime::Device* location,
              const runtime::Context& context) override;
  void reset_kept_lines() override { context_.reset_kept_lines(); }
  uint64_t limit(cp_limit_t which) override;
  void set_limit(cp_limit_t which, uint64_t value) override;

  runtime::Queue& create_queue(runtime::Context& context, uint32_t index) override;
  runtime::Queue& create_urgent_queue(runtime::Context& context, uint32_t index, uint32_t priority) override;
  runtime::Queue& import_queue(runtime::Context& context, uint32_t index, void* native) override;
  runtime::Event& import_event(runtime::Context& context, uint32_t index, void* native,
                               cp_event_flags_t flags) override;
  std::unique_ptr<runtime::NativeGraph> create_graph(runtime::Context& context, uint32_t index) override;
  void* native() const override { return context_.native(); }

  std::unique_ptr<runtime::Module> load(const build::Artifact& artifact,
                                        const std::map<std::string, void*>& addresses) override;

  // Spare events. One may be recorded again at once: a wait that was enqueued on it keeps the state it saw.
  DriverEvent take_event(bool timed);
  void return_event(DriverEvent event, bool timed);

  // The stream of every Relay that follows `source`. A program may import one stream anew for each launch.
  std::shared_ptr<Stream> relay_stream(DriverStream source);

 private:
  DriverContext context_;
  std::mutex relays_mutex_;
  std::map<DriverStream, std::weak_ptr<Stream>> relay_streams_;
  SpinLock events_lock_;
  std::array<std::vector<DriverEvent>, 2> spare_events_;
};

}  // namespace cp::gpu
