// The API's memory and pool functions: what they check before the context's Memory does the work.
#include "generated/runtime_api.hpp"
#include "runtime/memory/ranges.hpp"
#include "runtime/queue/queue.hpp"
#include "support/api/names.hpp"

namespace cp::runtime {
namespace {

void require_policy(const Device& device, const cp_memory_desc_t& desc) {
  const cp_access_flags_t offered = device.info().allocation_policies;
  if (desc.kind != CP_MEMORY_KIND_DEVICE)
    fail(CP_RESULT_ERROR_UNSUPPORTED, "only device memory takes a policy");
  if (desc.policy & ~offered) {
    fail(CP_RESULT_ERROR_UNSUPPORTED, "an allocation on ", device.label(), " cannot be ",
         policy::flags_to_string(desc.policy & ~offered), "; it offers ", policy::flags_to_string(offered));
  }
}

[[gnu::noinline]] void* allocate_as(Context& context, size_t size, const cp_memory_desc_t& desc) {
  if (desc.kind == CP_MEMORY_KIND_REGISTERED || desc.kind == CP_MEMORY_KIND_PAGEABLE)
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, enum_name("cp_memory_kind_t", desc.kind), " cannot be allocated");
  const uint32_t device = context.index_of(unwrap_optional<Device>(desc.device, "desc->device"));
  if (desc.policy) require_policy(context.device(device), desc);
  const bool exportable = desc.flags & CP_MEMORY_EXPORTABLE;
  if (exportable && desc.kind != CP_MEMORY_KIND_DEVICE)
    fail(CP_RESULT_ERROR_UNSUPPORTED, "only device memory can be exportable");
  if (size == 0) return nullptr;
  return exportable ? allocate_exportable(context, device, size, desc.policy)
                    : context.memory().allocate(desc.kind, device, size, desc.policy);
}

}  // namespace

void api::mem_alloc(Context& context, size_t size, const cp_memory_desc_t* desc, void*& pointer) {
  require_outside_host_function();
  if (desc) {
    pointer = allocate_as(context, size, *desc);
  } else if (size) {
    pointer = context.memory().allocate(CP_MEMORY_KIND_DEVICE, 0, size, 0);
  }
}

void api::mem_free(Context& context, void* pointer) {
  if (pointer) context.memory().free(pointer);
}

void api::mem_get_info(Context& context, const void* pointer, cp_memory_info_t& info) {
  info = context.memory().describe(pointer);
}

void api::mem_register(Context& context, void* pointer, size_t size) {
  require_outside_host_function();
  if (size == 0) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "size is 0");
  context.memory().register_host(pointer, size);
}

void api::mem_unregister(Context& context, void* pointer) {
  require_outside_host_function();
  context.memory().unregister_host(pointer);
}

void api::mem_advise(Context& context, const void* pointer, size_t size, cp_advice_t advice,
                     Device* location) {
  require_outside_host_function();
  const uint32_t index = context.index_of(location);
  if (size == 0) return;
  context.memory().require_managed(pointer, size);
  context.runtime(index)->advise(pointer, size, advice, location, context);
}

void api::mem_import_native(Context& context, uint64_t native, size_t size, void*& pointer) {
  if (size == 0) fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "size is 0");
  context.memory().import(reinterpret_cast<void*>(native), size);
  pointer = reinterpret_cast<void*>(native);
}

void api::mem_get_native(Context& context, const void* pointer, uint64_t& native) {
  if (context.memory().describe(pointer).kind == CP_MEMORY_KIND_PAGEABLE &&
      !context.has(CP_FEATURE_PAGEABLE_ACCESS)) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, pointer, " is pageable memory, which kernels cannot reach");
  }
  native = address_of(pointer);  // Every device that libcp lists shares the host's address space.
}

void api::enqueue_alloc(Queue& queue, size_t size, void*& pointer) {
  queue.require_running();
  if (size) pointer = queue.context().memory().allocate_in(queue, size);
}

void api::enqueue_free(Queue& queue, void* pointer) {
  queue.require_running();
  if (pointer) queue.context().memory().free_in(queue, pointer);
}

void api::mem_get_pool_info(Context& context, Device& device, cp_pool_info_t& info) {
  require_outside_host_function();
  info = context.memory().pool_info(context.index_of(&device));
}

void api::mem_set_pool_limit(Context& context, Device& device, uint64_t limit_bytes) {
  require_outside_host_function();
  context.memory().set_pool_limit(context.index_of(&device), limit_bytes);
}

void api::mem_trim_pool(Context& context, Device& device, uint64_t keep_bytes) {
  require_outside_host_function();
  context.memory().trim(context.index_of(&device), keep_bytes);
}

}  // namespace cp::runtime
