// <cp/heap.hpp> on the host, with a forked process as the second rank.
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cp/heap.hpp>

#include "catch.hpp"
#include "failure.hpp"

namespace {

constexpr size_t heap_bytes = 1024;

// Sends its ticket, and when it is told to, exits with the word at byte 256 of its heap.
int be_second_rank(int socket) {
  const cp::Device device = cp::Device::best();
  cp::Heap heap(cp::Context(device), device, heap_bytes);
  heap.allocate<char>(1);
  const int* word = heap.allocate<int>(1);
  const cp::HeapTicket ticket = heap.ticket();
  char nothing = 0;
  if (write(socket, &ticket, sizeof ticket) != sizeof ticket || read(socket, &nothing, 1) != 0) return 1;
  return *word;
}

}  // namespace

TEST_CASE("A heap opens only if its use holds on every rank, and then reaches them") {
  int ends[2] = {};
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
  const pid_t child = fork();
  close(ends[child == 0 ? 0 : 1]);
  if (child == 0) _exit(be_second_rank(ends[1]));
  cp::HeapTicket other{};
  REQUIRE(recv(ends[0], &other, sizeof other, MSG_WAITALL) == sizeof other);

  const cp::Device device = cp::Device::best();
  const cp::Context context(device);
  cp::Heap heap(context, device, heap_bytes);
  const cp::HeapTicket own = heap.ticket();
  const auto refused = CP_RESULT_ERROR_INVALID_ARGUMENT;
  CHECK_FAILS(heap.view(), refused, "not open");
  CHECK_FAILS(heap.open(1, {own, other}), refused, "rank 1 is not this heap's own");
  CHECK_FAILS(heap.open(0, std::vector(17, own)), refused, "at most 16 ranks");
  CHECK_FAILS(heap.open(0, {own}, {.stores = CP_ACCESS_BYPASS_L1}), CP_RESULT_ERROR_UNSUPPORTED,
              "the stores of host cannot be CP_ACCESS_BYPASS_L1");
  cp::HeapTicket larger = other;
  ++larger.heap_bytes;
  CHECK_FAILS(heap.open(0, {own, other, larger}), refused, "the heap of rank 2: it has 1025 bytes");

  // That failure unmapped rank 1 again, or this would import it twice.
  heap.open(0, {own, other},
            {CP_ACCESS_STREAM | CP_ACCESS_KEEP, CP_ACCESS_BYPASS_L1 | CP_ACCESS_BEST_EFFORT, true});
  CHECK((heap.view().rank == 0 && heap.view().size == 2));
  CHECK_FAILS(heap.open(0, {own, other}), refused, "already open");
  heap.allocate<char>(1);
  int* word = heap.allocate<int>(1);
  CHECK_FAILS(heap.allocate<int>(129), CP_RESULT_ERROR_OUT_OF_MEMORY, "no room for 129");
  CHECK_FAILS(heap.allocate<int>(SIZE_MAX), CP_RESULT_ERROR_OUT_OF_MEMORY, "no room");
  CHECK_FAILS(heap.translate(word, 2), refused, "no rank 2");
  CHECK_FAILS(heap.translate(&other, 1), refused, "not in this rank's heap");
  CHECK(heap.translate(word, 0) == word);
  CHECK(*heap.translate(word, 1) == 0);
  *heap.translate(word, 1) = 42;
  CHECK(*word == 0);

  heap.close();
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  CHECK(WEXITSTATUS(status) == 42);
}
