// A ticket: the bytes that one process hands another, so that the second can map an allocation of the first.
#pragma once

#include <string>
#include <string_view>

#include "runtime/device.hpp"

namespace cp::runtime {

struct Ticket {
  uint64_t size;
  std::string device_uuid;
  std::string handle;  // The adapter's own; at most 128 bytes.
};

std::string write_ticket(const Ticket& ticket, const std::string& adapter);

// Fails with INVALID_ARGUMENT unless another process on this machine wrote the ticket, with this adapter.
Ticket read_ticket(std::string_view bytes, const std::string& adapter);

}  // namespace cp::runtime
