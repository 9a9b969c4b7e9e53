// Every request for a feature that a device does not advertise is refused.
#include "harness/builds.hpp"
#include "harness/table.hpp"

using namespace conformance;

namespace {

// Makes each feature's requests of one device.
class Prober {
 public:
  explicit Prober(cp_device_handle_t device)
      : device_(device), context_(make_context({device})), program_(make_program({basic_image()}, context_)) {
    ok(build(program_));
    kernel_ = get_kernel(program_, "add");
    if (has(CP_FEATURE_EXECUTION, device)) queue_ = make_queue(context_);
  }

  // Returns whether there was any request to make.
  bool probe(cp_feature_t feature) {
    requests_ = 0;
    probe_programs(feature);
    probe_context(feature);
    if (queue_) probe_queue(feature);
    return requests_ > 0;
  }

 private:
  void refused(cp_result_t result, Where where = Where::current()) {
    ++requests_;
    fails(result, CP_RESULT_ERROR_UNSUPPORTED, {}, where);
  }

  // A registration may be refused when the program is made, or when it is built.
  cp_result_t build_images(const std::vector<cp_image_handle_t>& images) {
    Program program;
    const cp_result_t created = cpProgramCreate(context_, images.size(), images.data(), program.out());
    return created ? created : build(program);
  }

  Image registering(cp_variable_kind_t kind) {
    Image image = builds(CP_FORMAT_SOURCE, device_)
                      ? source_image(std::string(kind == CP_VARIABLE_KIND_DEVICE ? "" : "extern ") +
                                     "CP_VARIABLE int v; CP_KERNEL void k() { ++v; }")
                      : basic_image();
    ok(register_variable(image, "v", kind, &pointer_, sizeof(int)));
    return image;
  }

  cp_result_t allocate(cp_memory_kind_t kind, cp_access_flags_t policy = 0) {
    const cp_memory_desc_t desc{.kind = kind, .policy = policy};
    return cpMemAlloc(context_, 16, &desc, &pointer_);
  }

  cp_result_t launch_with(cp_launch_flags_t flags, const void* extension = nullptr) {
    const void* const nothing = nullptr;
    return launch(queue_, kernel_, {extension, {1, 1, 1}, {1, 1, 1}, 0, flags}, nothing, nothing, 0U,
                  uint64_t{0});
  }

  void probe_programs(cp_feature_t feature);
  void probe_context(cp_feature_t feature);
  void probe_queue(cp_feature_t feature);

  cp_device_handle_t device_;
  Context context_;
  Program program_;
  Kernel kernel_;
  Queue queue_;
  size_t requests_ = 0;
  char memory_[64] = {};
  void* pointer_ = nullptr;
  uint32_t count_ = 0;
  uint64_t number_ = 0;
};

void Prober::probe_programs(cp_feature_t feature) {
  const Program fresh = make_program({basic_image()}, context_);
  Kernel kernel;
  switch (feature) {
    case CP_FEATURE_DEVICE_LISTS:
      refused(build(fresh, {.devices = {device_}}));
      return refused(submit(cpProgramBuild, fresh, {{}, {}}));
    case CP_FEATURE_OPERAND_POLICIES: {
      for (const PolicyFlag& flag : all_policy_flags(device_)) CHECK_FALSE(flag.advertised);
      const cp_report_entry_t* entries = nullptr;
      const cp_operand_info_t* operands = nullptr;
      refused(cpProgramListReport(program_, device_, &count_, &entries));
      refused(cpProgramListOperands(program_, device_, &count_, &operands));
      refused(build(fresh, {.policies = {"add:0=stream,best_effort"}}));
      refused(build(fresh, {.files = {{"given", "add:0=stream"}}}));
      const Scratch folder;
      const Setting setting("CP_POLICY_FILE", folder.write("deployed.policy", "add:0=stream"));
      return refused(build(fresh));
    }
    case CP_FEATURE_VARIANTS:
      refused(build(fresh, {.variants = {{"streamed", {"add:0=stream"}}}}));
      return refused(cpKernelGetVariant(kernel_, "streamed", kernel.out()));
    case CP_FEATURE_LINKING: {
      Program whole;
      cp_program_handle_t part = fresh;
      refused(build_images({basic_image(), basic_image()}));
      refused(cpProgramCompile(fresh, 0, nullptr));
      refused(cpProgramLink(fresh, 0, nullptr));
      return refused(cpProgramCombine(context_, 1, &part, whole.out()));
    }
    case CP_FEATURE_REFLECTION: {
      cp_build_info_t info{};
      const void* data = nullptr;
      size_t size = 0;
      const cp_kernel_info_t* kernels = nullptr;
      const cp_variable_info_t* variables = nullptr;
      refused(cpProgramGetBuildInfo(program_, device_, &info));
      refused(cpProgramGetOutput(program_, device_, CP_OUTPUT_BINARY, &data, &size));
      refused(cpProgramListKernels(program_, device_, &count_, &kernels));
      cp_kernel_info_t described{};
      refused(cpKernelGetInfo(kernel_, device_, &described));
      return refused(cpProgramListVariables(program_, device_, &count_, &variables));
    }
    case CP_FEATURE_VARIABLES: {
      Variable variable;
      refused(build_images({registering(CP_VARIABLE_KIND_DEVICE)}));
      refused(cpProgramGetVariable(program_, "v", variable.out()));
      refused(cpProgramGetVariableAt(program_, memory_, variable.out(), nullptr));
      return refused(cpProgramGetKernelAt(program_, memory_, kernel.out()));
    }
    case CP_FEATURE_HOST_VARIABLES:
      return refused(build_images({registering(CP_VARIABLE_KIND_HOST)}));
    case CP_FEATURE_MANAGED_VARIABLES:
      refused(cpImageInitManaged(registering(CP_VARIABLE_KIND_MANAGED), context_));
      return refused(build_images({registering(CP_VARIABLE_KIND_MANAGED)}));
    case CP_FEATURE_VARIABLE_IMPORT:
      return refused(cpProgramImportVariables(fresh, program_));
    case CP_FEATURE_SPECIALIZATION:
      return refused(build(fresh, {.constants = {{0, &count_, sizeof count_}}}));
    case CP_FEATURE_OCCUPANCY:
      refused(cpKernelGetProperty(kernel_, device_, CP_KERNEL_PROPERTY_MAX_BLOCK_THREADS, &number_));
      refused(cpKernelGetOccupancy(kernel_, device_, 1, 0, &count_));
      return refused(cpKernelSuggestBlockSize(kernel_, device_, 0, &count_));
    default:
      return;
  }
}

void Prober::probe_context(cp_feature_t feature) {
  Queue made;
  switch (feature) {
    case CP_FEATURE_EXECUTION: {
      cp_memory_info_t info{};
      refused(allocate(CP_MEMORY_KIND_DEVICE));
      refused(cpMemFree(context_, memory_));
      refused(cpMemGetInfo(context_, memory_, &info));
      refused(cpContextGetLimit(context_, device_, CP_LIMIT_STACK_BYTES, &number_));
      refused(cpContextSetLimit(context_, device_, CP_LIMIT_STACK_BYTES, 1));
      return refused(cpQueueCreate(context_, nullptr, made.out()));
    }
    case CP_FEATURE_PINNED_MEMORY:
      return refused(allocate(CP_MEMORY_KIND_PINNED));
    case CP_FEATURE_MANAGED_MEMORY:
      return refused(allocate(CP_MEMORY_KIND_MANAGED));
    case CP_FEATURE_ALLOCATION_POLICIES:
      return refused(allocate(CP_MEMORY_KIND_DEVICE, CP_ACCESS_BYPASS_L2));
    case CP_FEATURE_TRANSFER_POLICIES:
      return refused(cpContextBuildTransfers(context_, device_, CP_ACCESS_STREAM, 0, Program().out()));
    case CP_FEATURE_PEER_ACCESS: {
      cp_peer_info_t info{};
      refused(cpContextGetPeerInfo(context_, device_, device_, &info));
      return refused(cpContextSetPeerAccess(context_, device_, device_, true));
    }
    case CP_FEATURE_MEMORY_EXPORT: {
      const cp_memory_desc_t exportable{.flags = CP_MEMORY_EXPORTABLE};
      const cp_import_desc_t import{.ticket = memory_, .ticket_size = sizeof memory_};
      const void* ticket = nullptr;
      size_t size = 0;
      refused(cpMemAlloc(context_, 16, &exportable, &pointer_));
      refused(cpMemExport(context_, memory_, &ticket, &size));
      return refused(cpMemImport(context_, &import, &pointer_));
    }
    case CP_FEATURE_QUEUE_PRIORITIES: {
      const cp_queue_priority_t priority{nullptr, CP_EXTENSION_QUEUE_PRIORITY, 1};
      const cp_queue_desc_t desc{.next = &priority};
      return refused(cpQueueCreate(context_, &desc, made.out()));
    }
    case CP_FEATURE_L2_WINDOW:
      return refused(cpContextResetKeptLines(context_, device_));
    case CP_FEATURE_MEMORY_POOLS: {
      cp_pool_info_t info{};
      refused(cpMemGetPoolInfo(context_, device_, &info));
      refused(cpMemSetPoolLimit(context_, device_, 0));
      return refused(cpMemTrimPool(context_, device_, 0));
    }
    case CP_FEATURE_HOST_REGISTRATION:
      refused(cpMemRegister(context_, memory_, sizeof memory_));
      return refused(cpMemUnregister(context_, memory_));
    case CP_FEATURE_MEMORY_ADVICE:
      return refused(cpMemAdvise(context_, memory_, sizeof memory_, CP_ADVICE_READ_MOSTLY, nullptr));
    case CP_FEATURE_NATIVE_HANDLES: {
      Context imported;
      Event event;
      refused(cpDeviceGetNative(device_, &number_));
      refused(cpContextGetNative(context_, device_, &pointer_));
      refused(cpContextImportNative(device_, memory_, imported.out()));
      refused(cpMemImportNative(context_, reinterpret_cast<uintptr_t>(memory_), sizeof memory_, &pointer_));
      refused(cpMemGetNative(context_, memory_, &number_));
      refused(cpQueueImportNative(context_, device_, nullptr, made.out()));
      return refused(cpEventImportNative(context_, device_, memory_, 0, event.out()));
    }
    default:
      return;
  }
}

void Prober::probe_queue(cp_feature_t feature) {
  const cp_copy_2d_desc_t copy{nullptr, memory_, 0, memory_ + 32, 0, 4, 4};
  const cp_fill_2d_desc_t fill{nullptr, memory_, 0, "x", 1, 4, 4};
  const cp_launch_cluster_t cluster{nullptr, CP_EXTENSION_LAUNCH_CLUSTER, {1, 1, 1}};
  const cp_launch_l2_window_t window{nullptr, CP_EXTENSION_LAUNCH_L2_WINDOW, memory_, sizeof memory_};
  const cp_launch_offset_t offset{nullptr, CP_EXTENSION_LAUNCH_OFFSET, 1};
  Event event = record(queue_);
  double seconds = 0;
  switch (feature) {
    case CP_FEATURE_MEMORY_ADVICE:
      return refused(cpEnqueuePrefetch(queue_, memory_, sizeof memory_, nullptr));
    case CP_FEATURE_MEMORY_POOLS:
      refused(cpEnqueueAlloc(queue_, 16, &pointer_));
      return refused(cpEnqueueFree(queue_, nullptr));
    case CP_FEATURE_GRAPHS:
      refused(cpQueueBeginRecording(queue_));
      return refused(cpQueueEndRecording(queue_, Graph().out()));
    case CP_FEATURE_TRANSFER_2D:
      refused(cpEnqueueCopy2D(queue_, &copy));
      return refused(cpEnqueueFill2D(queue_, &fill));
    case CP_FEATURE_TRANSFER_POLICIES:
      refused(cpEnqueueCopyWithPolicy(queue_, memory_, memory_ + 32, 4, CP_ACCESS_STREAM, 0));
      refused(cpEnqueueCopyWithPolicy(queue_, memory_, memory_ + 32, 4, 0, CP_ACCESS_STREAM));
      return refused(cpEnqueueFillWithPolicy(queue_, memory_, "x", 1, 4, CP_ACCESS_STREAM));
    case CP_FEATURE_EVENT_TIMING:
      refused(cpEventGetElapsed(event, event, &seconds));
      return refused(cpEnqueueRecordEvent(queue_, CP_EVENT_TIMED, event.out()));
    case CP_FEATURE_HOST_FUNCTIONS:
      return refused(cpEnqueueHostFunction(queue_, [](void*) {}, nullptr));
    case CP_FEATURE_COOPERATIVE_LAUNCH:
      return refused(launch_with(CP_LAUNCH_COOPERATIVE));
    case CP_FEATURE_DEPENDENT_LAUNCH:
      return refused(launch_with(CP_LAUNCH_DEPENDENT));
    case CP_FEATURE_CLUSTER_LAUNCH:
      return refused(launch_with(0, &cluster));
    case CP_FEATURE_GLOBAL_OFFSET:
      return refused(launch_with(0, &offset));
    case CP_FEATURE_LOCAL_ARGUMENTS: {
      const void* const arguments[] = {nullptr, &pointer_, &count_, &number_};
      const size_t sizes[] = {64, sizeof pointer_, sizeof count_, sizeof number_};
      const cp_launch_desc_t desc{nullptr, {1, 1, 1}, {1, 1, 1}, 0, 0, 4, arguments, sizes};
      return refused(cpEnqueueLaunch(queue_, kernel_, &desc));
    }
    case CP_FEATURE_L2_WINDOW:
      return refused(launch_with(0, &window));
    case CP_FEATURE_NATIVE_HANDLES:
      refused(cpQueueGetNative(queue_, &pointer_));
      return refused(cpEventGetNative(event, &pointer_));
    default:
      return;
  }
}

}  // namespace

TEST_CASE("What a device does not advertise is refused", "[refusal][no-results]") {
  for (cp_device_handle_t one : devices()) {
    Prober prober(one);
    for (const cp_feature_t feature : all_features()) {
      // No call asks for pageable access: a kernel that tried it without the feature would fault.
      if (has(feature, one) || feature == CP_FEATURE_PAGEABLE_ACCESS) continue;
      INFO(label(one) << " lacks " << table::row(feature));
      table::evidence_for(table::row(feature));
      CHECK(prober.probe(feature));
    }
  }
}

TEST_CASE("What an offline device does not advertise is refused", "[refusal][offline][no-results]") {
  NEEDS(offline());
  Prober prober(offline_device());
  for (const cp_feature_t feature : all_features()) {
    INFO(table::row(feature));
    if (!has(feature, offline_device())) prober.probe(feature);
  }
}
