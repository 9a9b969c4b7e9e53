#include "runtime/memory/sharing.hpp"

#include "generated/runtime_api.hpp"
#include "runtime/adapter.hpp"
#include "runtime/context.hpp"
#include "runtime/memory/ticket.hpp"
#include "runtime/queue/host_function.hpp"

namespace cp::runtime {
namespace {

void require_link(const Device& device, const Ticket& ticket, bool atomics) {
  const Device* owner = find_device(ticket.device_uuid);
  // The driver may still map the memory of a device that is hidden from this process.
  if (!owner) {
    if (!atomics) return;
    fail(CP_RESULT_ERROR_UNSUPPORTED, "the exporter's device is hidden from this process, so ",
         device.label(), " cannot tell whether atomics hold on its memory");
  }
  const Link link = device.link_to(*owner);
  if (!link.accessible && !link.exported_access)
    fail(CP_RESULT_ERROR_UNSUPPORTED, device.label(), " cannot reach the memory of ", owner->label());
  if (atomics && !link.atomics && !link.exported_atomics)
    fail(CP_RESULT_ERROR_UNSUPPORTED, device.label(), " has no atomics on the memory of ", owner->label());
}

}  // namespace

void* allocate_exportable(Context& context, uint32_t device, size_t size, cp_access_flags_t policy) {
  const DeviceInfo& info = context.device(device).info();
  auto sharing = std::make_unique<Sharing>();
  context.memory().with_room(
      size, [&] { sharing->memory = context.runtime(device)->allocate_exportable(size, policy); });
  sharing->ticket = write_ticket({size, info.uuid, sharing->memory->handle}, info.adapter);
  return context.memory().add_shared(std::move(sharing), device, size);
}

void api::mem_export(Context& context, const void* pointer, const void*& ticket, size_t& ticket_size) {
  const Sharing* sharing = context.memory().sharing_of(pointer);
  if (!sharing || sharing->imported) {
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, pointer,
         sharing ? " is another process's; pass on its own ticket"
                 : " was not allocated with CP_MEMORY_EXPORTABLE");
  }
  ticket = sharing->ticket.data();
  ticket_size = sharing->ticket.size();
}

void api::mem_import(Context& context, const cp_import_desc_t& desc, void*& pointer) {
  require_outside_host_function();
  const uint32_t index = context.index_of(unwrap_optional<Device>(desc.device, "desc->device"));
  const Device& device = context.device(index);
  auto sharing = std::make_unique<Sharing>();
  if (desc.ticket_size) sharing->ticket.assign(static_cast<const char*>(desc.ticket), desc.ticket_size);
  const Ticket ticket = read_ticket(sharing->ticket, device.info().adapter);
  sharing->imported = true;
  sharing->remote = ticket.device_uuid != device.info().uuid;
  if (sharing->remote) require_link(device, ticket, desc.atomics);

  // The flags describe many accesses and may contradict each other, so they are not validated as one policy.
  const policy::Policy offered = policies_of(device, sharing->remote);
  const char* place = sharing->remote ? "another device's memory" : "its own memory";
  narrow(desc.loads, offered.load, device, "loads", place);
  narrow(desc.stores, offered.store, device, "stores", place);

  if (const void* earlier = context.memory().find_import(sharing->ticket))
    fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the context has already imported this ticket, at ", earlier);
  sharing->memory = context.runtime(index)->open_exported(ticket.handle, ticket.size);
  pointer = context.memory().add_shared(std::move(sharing), index, ticket.size);
}

}  // namespace cp::runtime
