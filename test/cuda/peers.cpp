// Peer access on the stand-in driver, where device 0 can reach device 1 and not the other way.
#include <cp/cp.hpp>

#include "catch.hpp"
#include "failure.hpp"
#include "stand_in.hpp"

namespace {

using Lines = std::vector<std::string>;

// The launches, copies and changes of peer access since the last look, each with its device.
Lines sent() {
  Lines lines;
  for (const auto& call : stand_in::take_calls()) {
    const std::string device = ' ' + std::to_string(call.device);
    if (call.function == "cuLaunchKernel")
      lines.push_back(call.detail.substr(0, call.detail.find(' ')) + device);
    if (call.function == "cuMemcpyAsync" || call.function.ends_with("ablePeerAccess"))
      lines.push_back(call.function + device);
  }
  return lines;
}

struct Peers {
  Peers() {
    as_application(cuCtxDisablePeerAccess);  // An earlier test may have left it on.
    stand_in::take_calls();
  }

  // Makes a call of the driver's on device 0, about device 1.
  CUresult as_application(CUresult (*call)(CUcontext peer)) const {
    const auto native = [&](cp::Device device) {
      return static_cast<CUcontext>(
          cp::detail::fetch<void*>(cpContextGetNative, context.get(), device.get()));
    };
    REQUIRE(cuCtxPushCurrent(native(a)) == CUDA_SUCCESS);
    const CUresult result = call(native(b));
    CUcontext popped = nullptr;
    cuCtxPopCurrent(&popped);
    return result;
  }

  cp_result_t turn(bool on, const cp::Context& in) const {
    return cpContextSetPeerAccess(in.get(), a.get(), b.get(), on);
  }
  void pull(cp_access_flags_t loads, cp_access_flags_t stores) const {
    queue.copy(on_a.data(), on_b.data(), on_a.bytes(), loads, stores);
  }

  std::vector<cp::Device> devices = cp::Device::all();
  cp::Device a = devices.at(0);
  cp::Device b = devices.at(1);
  cp::Context context{devices};
  cp::Buffer<char> on_a{context, 4096};
  cp::Buffer<char> on_b{context, 4096, {.device = b.get()}};
  cp::Queue queue{context, a};
};

}  // namespace

TEST_CASE_METHOD(Peers, "the query follows the driver, in each direction") {
  cp_peer_info_t info{};
  cp::check(cpContextGetPeerInfo(context.get(), a.get(), b.get(), &info));
  CHECK((info.accessible && !info.direct && !info.atomics));
  CHECK(info.loads == (CP_ACCESS_CACHED | CP_ACCESS_BYPASS_L1 | CP_ACCESS_VOLATILE | CP_ACCESS_BEST_EFFORT));
  CHECK(info.stores == (info.loads | CP_ACCESS_WRITE_THROUGH));
  CHECK_FAILS(cp::check(cpContextSetPeerAccess(context.get(), b.get(), a.get(), true)),
              CP_RESULT_ERROR_UNSUPPORTED, "cuda:1 (sm_90) cannot reach the memory of cuda:0");
}

TEST_CASE_METHOD(Peers, "while access is off, each side's policy is the work of the device that owns it") {
  pull(0, 0);
  CHECK(sent() == Lines{"cuMemcpyAsync 0"});
  pull(CP_ACCESS_STREAM, CP_ACCESS_KEEP);
  CHECK(sent() == Lines{"copy_lines 1", "copy_lines 0"});
  pull(0, CP_ACCESS_KEEP);
  CHECK(sent() == Lines{"cuMemcpyAsync 1", "copy_lines 0"});
}

TEST_CASE_METHOD(Peers, "while access is on, one kernel copies, with the policies that hold on a peer") {
  cp::check(turn(true, context));
  pull(CP_ACCESS_VOLATILE, CP_ACCESS_KEEP);
  CHECK(sent() == Lines{"cuCtxEnablePeerAccess 0", "copy_lines 0"});
  CHECK_FAILS(pull(CP_ACCESS_STREAM, 0), CP_RESULT_ERROR_UNSUPPORTED,
              "cannot be stream on another device's memory");
  pull(CP_ACCESS_STREAM | CP_ACCESS_BEST_EFFORT, 0);
  CHECK(sent() == Lines{"cuMemcpyAsync 0"});
}

TEST_CASE_METHOD(Peers, "access that libcp turned on stays on at the driver") {
  {
    const cp::Context other(devices);
    cp::check(turn(true, other));
    cp::check(turn(true, context));
    cp::check(turn(false, context));
  }
  CHECK(as_application([](CUcontext peer) { return cuCtxEnablePeerAccess(peer, 0); }) ==
        CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
}

TEST_CASE_METHOD(Peers, "access that the caller had turned on stays on") {
  CHECK(as_application([](CUcontext peer) { return cuCtxEnablePeerAccess(peer, 0); }) == CUDA_SUCCESS);
  CHECK(turn(true, context) == CP_RESULT_SUCCESS);
  CHECK(turn(false, context) == CP_RESULT_SUCCESS);
  CHECK(as_application(cuCtxDisablePeerAccess) == CUDA_SUCCESS);
}
