#include "job.hpp"

#include <algorithm>
#include <atomic>
#include <optional>

namespace faults {
namespace {

constexpr const char* source = R"(
#include <cp/kernel.h>
CP_VARIABLE uint32_t bias;
CP_EXTERN_VARIABLE uint32_t table[4];
CP_EXTERN_VARIABLE uint32_t scale;
__global__ void weigh(CP_GLOBAL uint32_t* sums, const CP_GLOBAL uint32_t* values) {
  sums[cp_global_id(0)] = values[cp_global_id(0)] * scale + table[1] + bias;
}
)";

constexpr uint32_t count = 64;
using Words = std::vector<uint32_t>;
using Buffer = std::optional<cp::Buffer<uint32_t>>;
using Graph = cp::detail::Counted<cp_graph_handle_t, cpGraphRetain, cpGraphRelease>;

void require(bool condition, const char* otherwise) {
  if (!condition) throw std::runtime_error(otherwise);
}

bool is_simulated(cp::Device device) {
  return device.property(CP_DEVICE_PROPERTY_TYPE) == CP_DEVICE_TYPE_CPU ||
         std::string_view(device.name()).find("stand-in") != std::string::npos;
}

class Job {
 public:
  Job(const Step& step, cp::Device device, cp::Context context)
      : step_(step), device_(device), context_(std::move(context)) {
    if (!has_policies_) return;
    options_.policies = {"weigh:1=stream"};
    options_.variants = {{"streamed", {"weigh:0=stream"}}};
  }

  void create_program() {
    if (!context_) step_("context", [&] { context_ = cp::Context(cp::Device::all()); });
    step_("image", [&] { image_ = cp::Image::from_code(source, "weigh.cu"); });
    step_("device variable", [&] { image_.register_variable("bias", bias_); });
    step_("host variable", [&] { image_.register_variable("table", table_, CP_VARIABLE_KIND_HOST); });
    step_("managed variable", [&] {
      // Misused managed memory can hang a real GPU, which others may share.
      if (is_simulated(device_)) return image_.register_managed("scale", scale_);
      image_.register_variable("scale", *(scale_ = &unmanaged_scale_), CP_VARIABLE_KIND_HOST);
    });
    step_("program", [&] { program_ = cp::Program(context_, image_); });
  }

  void build(cp_build_flags_t flags) {
    options_.flags = flags;
    step_("build", [&] { program_.build(options_); });
    if (has_policies_) check_report();
  }

  // Returns the code after its policies, and the report.
  std::string compile_and_link(const Step& step) {
    step("compile",
         [&] { cp::check(cpProgramCompile(program_.get(), 1, cp::BuildDesc({{device_}}).get())); });
    step("link", [&] { cp::check(cpProgramLink(program_.get(), 1, cp::BuildDesc(options_).get())); });
    return std::string(program_.output(device_, CP_OUTPUT_LOWERED))
        .append(program_.output(device_, CP_OUTPUT_REPORT));
  }

  void prepare() {
    step_("kernel", [&] { kernel_ = program_.kernel("weigh"); });
    step_("variant", [&] { variant_ = has_policies_ ? kernel_.variant("streamed") : kernel_; });
    step_("variable", [&] { variable_ = program_.variable_at(&bias_); });
    step_("device memory", [&] { values_.emplace(context_, count); });
    step_("pinned memory",
          [&] { sums_.emplace(context_, count, cp_memory_desc_t{.kind = CP_MEMORY_KIND_PINNED}); });
    step_("queue", [&] { queue_ = cp::Queue(context_, device_); });
    step_("write a variable", [&] { queue_.write(variable_, uint32_t{42}); });
    step_("read a variable", [&] { require(queue_.read<uint32_t>(variable_) == 42, "a variable is wrong"); });
    *scale_ = 2;
  }

  void launch() {
    step_("write", [&] { queue_.write(*values_, Words(count, 5)); });
    step_("first event", [&] { start_ = queue_.record(CP_EVENT_TIMED); });
    step_("launch", [&] { queue_.launch(kernel_, {1, count}, *sums_, *values_); });
    step_("last event", [&] { end_ = queue_.record(CP_EVENT_TIMED); });
    step_("time", [&] { require(end_.seconds_since(start_) >= 0, "a time is negative"); });
    check_sums(5);
  }

  void replay() {
    step_("record a graph", [&] { record_graph(); });
    step_("replay", [&] { cp::check(cpEnqueueGraph(queue_.get(), graph_.get())); });
    check_sums(6);
  }

  // On the last device, so that copies cross from one to another.
  void use_second_queue() {
    const cp::Device other = cp::Device::all().back();
    step_("second queue", [&] { second_ = cp::Queue(context_, other); });
    step_("wait for an event", [&] { second_.wait_for(end_); });
    void* scratch = nullptr;
    step_("allocate in a queue", [&] { cp::check(cpEnqueueAlloc(second_.get(), sums_->bytes(), &scratch)); });
    step_("fill with a long pattern",
          [&] { cp::check(cpEnqueueFill(second_.get(), scratch, table_, sizeof table_, sums_->bytes())); });
    step_("copy between devices", [&] { second_.copy(values_->data(), scratch, values_->bytes()); });
    step_("free in a queue", [&] { cp::check(cpEnqueueFree(second_.get(), scratch)); });
    step_("host function", [&] {
      const auto note = [](void* job) { static_cast<Job*>(job)->called_ = true; };
      cp::check(cpEnqueueHostFunction(second_.get(), note, this));
    });
    step_("wait", [&] { second_.wait(); });
    require(called_, "a host function was not called");
    step_("read", [&] { require(queue_.read(*values_).back() == table_[3], "a copy is wrong"); });
  }

  void transfer_with_policies() {
    if (!device_.has(CP_FEATURE_TRANSFER_POLICIES)) return;
    step_("fill with a policy", [&] { queue_.fill(*values_, 7, CP_ACCESS_STREAM); });
    step_("copy with a policy", [&] {
      queue_.copy(sums_->data(), values_->data(), sums_->bytes(), CP_ACCESS_STREAM, CP_ACCESS_STREAM);
    });
    check_words(7);
  }

  void share() {
    const cp::Device other = cp::Device::all().back();
    cp_peer_info_t peer{};
    if (device_.has(CP_FEATURE_PEER_ACCESS) && other.get() != device_.get()) {
      step_("ask about a peer",
            [&] { cp::check(cpContextGetPeerInfo(context_.get(), device_.get(), other.get(), &peer)); });
    }
    if (peer.accessible) {
      step_("peer access",
            [&] { cp::check(cpContextSetPeerAccess(context_.get(), device_.get(), other.get(), true)); });
    }
    if (!device_.has(CP_FEATURE_MEMORY_EXPORT)) return;
    step_("exportable memory",
          [&] { exported_.emplace(context_, count, cp_memory_desc_t{.flags = CP_MEMORY_EXPORTABLE}); });
    const void* ticket = nullptr;
    size_t size = 0;
    step_("export", [&] { cp::check(cpMemExport(context_.get(), exported_->data(), &ticket, &size)); });
  }

  void release() {
    step_("release the graph", [&] { graph_ = {}; });
    step_("release the first queue", [&] { queue_ = {}; });
    step_("release the second queue", [&] { second_ = {}; });
    step_("release the events", [&] { start_ = end_ = {}; });
    step_("free", [&] { values_.reset(), sums_.reset(), exported_.reset(); });
    step_("release the program", [&] { kernel_ = variant_ = {}, variable_ = {}, program_ = {}; });
    step_("release the image", [&] { image_ = {}; });
    step_("release the context", [&] { context_ = {}; });
  }

 private:
  void check_report() {
    step_("report", [&] {
      const std::vector<cp_report_entry_t> entries = program_.report(device_);
      for (const cp_access_kind_t kind : {CP_ACCESS_KIND_LOAD, CP_ACCESS_KIND_STORE})
        require(std::ranges::count(entries, kind, &cp_report_entry_t::kind), "the report lacks an access");
    });
  }

  // A failure anywhere ends the recording, so that the next try starts afresh.
  void record_graph() {
    cp::check(cpQueueBeginRecording(queue_.get()));
    cp_graph_handle_t graph = nullptr;
    try {
      queue_.fill(*values_, 6);
      queue_.launch(variant_, {1, count}, *sums_, *values_);
    } catch (const cp::Exception&) {
      if (cpQueueEndRecording(queue_.get(), &graph) == CP_RESULT_SUCCESS) cpGraphRelease(graph);
      throw;
    }
    cp::check(cpQueueEndRecording(queue_.get(), &graph));
    graph_ = Graph(graph);
  }

  void check_sums(uint32_t value) { check_words(value * 2 + table_[1] + 42); }

  void check_words(uint32_t expected) {
    Words sums;
    step_("read the sums", [&] { sums = queue_.read(*sums_); });
    require(sums == Words(count, expected), "a kernel's result is wrong");
  }

  const Step& step_;
  const cp::Device device_;
  const bool has_policies_ = device_.has(CP_FEATURE_OPERAND_POLICIES);
  cp::BuildOptions options_{.devices = {device_}};
  uint32_t bias_ = 0;
  uint32_t table_[4] = {10, 20, 30, 40};
  uint32_t unmanaged_scale_ = 0;
  uint32_t* scale_ = nullptr;
  std::atomic<bool> called_ = false;
  cp::Context context_;
  cp::Image image_;
  cp::Program program_;
  cp::Kernel kernel_, variant_;
  cp::Variable variable_;
  Buffer values_, sums_, exported_;
  cp::Event start_, end_;
  Graph graph_;
  cp::Queue queue_, second_;
};

}  // namespace

void ask_for_policies(const Step& step) {
  const cp::Device device = cp::Device::best();
  cp_access_flags_t loads = 0;
  cp_access_flags_t stores = 0;
  step("policies",
       [&] { cp::check(cpDeviceGetPolicies(device.get(), CP_POLICY_SITE_OPERAND, &loads, &stores)); });
  require(loads & stores & CP_ACCESS_STREAM, "the device does not offer to stream");
}

void run_job(const Step& step, const cp::Context& context, cp_build_flags_t flags) {
  if (cp::Device::best().has(CP_FEATURE_OPERAND_POLICIES)) ask_for_policies(run_once);
  Job job(step, cp::Device::best(), context);
  job.create_program();
  job.build(flags);
  job.prepare();
  job.launch();
  job.replay();
  job.use_second_queue();
  job.transfer_with_policies();
  job.share();
  job.release();
}

void run_cold_build(const Step& step) {
  const auto build = [](const Step& with) {
    cp::check(cpCacheClear());
    const Step plain = run_once;
    const cp::Device best = cp::Device::best();
    // OpenCL's compilers are its drivers'.
    const cp::Device device =
        std::string_view(best.adapter()) == "opencl" ? best : cp::Device::offline(best.target());
    Job job(plain, device, cp::Context(device));
    job.create_program();
    return job.compile_and_link(with);
  };
  const std::string made = build(step);
  static const std::string undisturbed = build(run_once);
  require(made == undisturbed, "a fault changed what a build gave");
}

}  // namespace faults
