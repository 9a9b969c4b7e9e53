#include "runtime/memory/ticket.hpp"

#include <unistd.h>

#include <chrono>
#include <cstring>

#include "support/files.hpp"

namespace cp::runtime {
namespace {

template <size_t Capacity>
struct Field {
  uint8_t size;
  std::array<char, Capacity> bytes;

  static Field of(std::string_view value) {
    if (value.size() > Capacity)
      fail(CP_RESULT_ERROR_DRIVER, "a ticket has no room for ", value.size(), " bytes");
    Field field{static_cast<uint8_t>(value.size()), {}};
    value.copy(field.bytes.data(), Capacity);
    return field;
  }
  std::string_view view() const { return {bytes.data(), std::min<size_t>(size, Capacity)}; }
};

constexpr std::array magic = {'c', 'p', 'T', '1'};

struct Layout {
  std::array<char, 4> magic;
  uint32_t process;
  uint64_t process_mark;
  uint64_t size;
  Field<36> boot;
  Field<16> adapter;
  Field<16> device_uuid;
  Field<128> handle;
  uint64_t checksum;
};
static_assert(sizeof(Layout) <= 256 && std::has_unique_object_representations_v<Layout>);

uint64_t checksum_of(const Layout& layout) {
  uint64_t sum = 0xcbf29ce484222325;  // FNV-1a.
  for (const char byte : std::string_view(reinterpret_cast<const char*>(&layout), offsetof(Layout, checksum)))
    sum = (sum ^ static_cast<uint8_t>(byte)) * 0x100000001b3;
  return sum;
}

// Tells apart processes that have the same pid in different namespaces.
uint64_t process_mark() {
  static const uint64_t mark = std::chrono::steady_clock::now().time_since_epoch().count();
  return mark;
}

std::string boot_id() {
  const std::string path = "/proc/sys/kernel/random/boot_id";
  return is_file(path) ? std::string(trim(read_file(path))) : "";
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... cause) {
  fail(CP_RESULT_ERROR_INVALID_ARGUMENT, "the ticket ", cause...);
}

}  // namespace

std::string write_ticket(const Ticket& ticket, const std::string& adapter) {
  Layout layout{magic,
                static_cast<uint32_t>(getpid()),
                process_mark(),
                ticket.size,
                Field<36>::of(boot_id()),
                Field<16>::of(adapter),
                Field<16>::of(ticket.device_uuid),
                Field<128>::of(ticket.handle)};
  layout.checksum = checksum_of(layout);
  return {reinterpret_cast<const char*>(&layout), sizeof layout};
}

Ticket read_ticket(std::string_view bytes, const std::string& adapter) {
  Layout layout{};
  bytes.copy(reinterpret_cast<char*>(&layout), sizeof layout);
  if (layout.magic != magic) refuse("is not one that this version's cpMemExport gives");
  if (bytes.size() != sizeof layout) refuse("has ", bytes.size(), " bytes, not ", sizeof layout);
  if (layout.checksum != checksum_of(layout)) refuse("is damaged");
  if (layout.boot.view() != boot_id()) refuse("is from another machine");
  if (layout.adapter.view() != adapter)
    refuse("is of the ", layout.adapter.view(), " adapter, not of ", adapter);
  if (layout.process == static_cast<uint32_t>(getpid()) && layout.process_mark == process_mark())
    refuse("is this process's own; use the allocation itself");
  return {layout.size, std::string(layout.device_uuid.view()), std::string(layout.handle.view())};
}

}  // namespace cp::runtime
