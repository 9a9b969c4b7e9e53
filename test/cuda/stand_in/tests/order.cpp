// The stand-in's streams are asynchronous: work is ordered only where CUDA promises it.
#include "fixture.hpp"

namespace {

// Checks that the call succeeds, but only once the gate is open. The pause lets a call that does not wait
// return, and a right one passes however long that takes.
void check_waits(Gate& gate, CUcontext context, const std::function<CUresult()>& call) {
  std::future<CUresult> result = std::async(std::launch::async, [&] {
    cuCtxPushCurrent(context);
    return call();
  });
  CHECK(result.wait_for(std::chrono::milliseconds(50)) == std::future_status::timeout);
  gate.open();
  ok(result.get());
}

}  // namespace

TEST_CASE_METHOD(Driver, "without an event, one stream overtakes another") {
  Gate gate(one);
  ok(cuMemsetD8Async(memory, 1, 1, one));
  ok(cuMemsetD8Async(memory, 2, 1, other));
  ok(cuStreamSynchronize(other));
  CHECK(first_byte() == 2);
  CHECK(cuStreamQuery(one) == CUDA_ERROR_NOT_READY);
  check_waits(gate, first, cuCtxSynchronize);
  CHECK(first_byte() == 1);
}

TEST_CASE_METHOD(Driver, "a stream waits for the record that the event had at the time") {
  Gate gate(one);
  ok(cuMemsetD8Async(memory, 1, 1, one));
  ok(cuEventRecord(event, one));
  CHECK(cuEventQuery(event) == CUDA_ERROR_NOT_READY);
  ok(cuStreamWaitEvent(other, event, 0));
  ok(cuMemsetD8Async(memory, 2, 1, other));
  ok(cuEventRecord(event, nullptr));
  ok(cuEventSynchronize(event));
  check_waits(gate, first, [&] { return cuStreamSynchronize(other); });
  CHECK(first_byte() == 2);
}

TEST_CASE_METHOD(Driver, "a wait for an event lasts until its stream reaches it") {
  Gate gate(one);
  ok(cuEventRecord(event, one));
  check_waits(gate, first, [&] { return cuEventSynchronize(event); });
}

TEST_CASE_METHOD(Driver, "a copy reads pageable memory at once, and waits to write it") {
  char byte = 1;
  const auto pageable = reinterpret_cast<CUdeviceptr>(&byte);
  Gate gate(one);
  ok(cuMemcpyAsync(memory, pageable, 1, one));
  byte = 2;
  check_waits(gate, first, [&] { return cuMemcpyAsync(pageable, memory, 1, one); });
  CHECK(byte == 1);
}

TEST_CASE_METHOD(Driver, "a free waits for the device") {
  CUdeviceptr freed = 0;
  ok(cuMemAlloc(&freed, 16));
  Gate gate(one);
  check_waits(gate, first, [&] { return cuMemFree(freed); });
}
