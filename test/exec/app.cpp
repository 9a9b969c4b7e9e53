// A program of NVIDIA's driver that knows nothing of libcp. It prints "right" if its results are.
//
//   app CODE [load=wrapper|library_file|module|module_file] [handle=kernel|function|module]
//            [launch=plain|ex|cooperative|threads|capture|node|update] [stream=null|per_thread]
//            [blocks=N,N...] [steps=N] [others=N] [rows=N] [devices=N] [end=return|_exit]
//
// It gets its functions as a static CUDA runtime does: cuGetProcAddress_v2 by dlsym, cuGetProcAddress by
// that, and the rest by the result. With LINKED defined, it links the driver instead.
#include <cuda.h>
#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <map>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

namespace {

std::map<std::string, std::string> options{
    {"load", "wrapper"}, {"handle", "kernel"}, {"launch", "plain"}, {"stream", "own"}, {"blocks", "2"},
    {"steps", "2"},      {"others", "1"},      {"rows", "1"},       {"end", "return"}, {"devices", "1"}};

void require(bool condition, const std::string& what) {
  if (condition) return;
  std::printf("wrong: %s\n", what.c_str());
  std::exit(1);
}

void check(CUresult result, const char* name) {
  require(result == CUDA_SUCCESS, name + (" gave " + std::to_string(result)));
}

#ifdef LINKED
#define CALL(name, ...) check(name(__VA_ARGS__), #name)
#else
void* look_up(const char* name) {
  static const auto get = [] {
    void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
    require(driver, "there is no driver");
    const auto first = reinterpret_cast<decltype(&cuGetProcAddress)>(dlsym(driver, "cuGetProcAddress_v2"));
    void* second = nullptr;
    check(first("cuGetProcAddress", &second, 12000, 0, nullptr), "cuGetProcAddress_v2");
    return reinterpret_cast<decltype(&cuGetProcAddress)>(second);
  }();
  // The runtime asks for both kinds, and uses one.
  void* legacy = nullptr;
  void* per_thread = nullptr;
  get(name, &legacy, CUDA_VERSION, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr);
  get(name, &per_thread, CUDA_VERSION, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, nullptr);
  require(legacy, name + std::string(" is not found"));
  return options.at("stream") == "per_thread" ? per_thread : legacy;
}
#define CALL(name, ...) check(reinterpret_cast<decltype(&(name))>(look_up(#name))(__VA_ARGS__), #name)
#endif

constexpr unsigned threads = 4;
constexpr unsigned increment = 7;
constexpr unsigned shared_bytes = 50 << 10;  // More than a kernel may have without an attribute.

class App {
 public:
  App(const char* path, int device) : device_(device) {
    std::istringstream list(options["blocks"]);
    for (std::string size; std::getline(list, size, ',');) sizes_.push_back(std::stoul(size));
    CALL(cuInit, 0);
    CALL(cuDevicePrimaryCtxRetain, &context_, device_);
    CALL(cuCtxSetCurrent, context_);
    if (options["stream"] == "own") CALL(cuStreamCreate, &stream_, CU_STREAM_NON_BLOCKING);
    load(path);
    for (const unsigned size : sizes_) expected_.resize(std::max<size_t>(expected_.size(), size * threads));
    for (CUdeviceptr* buffer : {&in_, &out_}) {
      CALL(cuMemAlloc, buffer, expected_.size() * 4);
      CALL(cuMemsetD32Async, *buffer, buffer == &in_ ? 5 : 0, expected_.size(), stream_);
    }
    CALL(cuMemsetD32Async, variable("increment"), increment, 1, stream_);
  }

  void run() {
    const std::string how = options["launch"];
    const unsigned steps = std::stoul(options["steps"]);
    CUgraphExec graph = how == "capture" || how == "node" || how == "update" ? make_graph(how) : nullptr;
    for (unsigned step = 0; step < steps; ++step) {
      if (how == "update" && step == steps / 2) update(graph);
      if (graph) CALL(cuGraphLaunch, graph, stream_);
      for (const unsigned blocks : sizes_) {
        if (how == "threads") {
          std::thread([&] {
            CALL(cuCtxSetCurrent, context_);
            launch(blocks);
          }).join();
        } else if (!graph) {
          launch(blocks);
        }
        for (unsigned i = 0; i < blocks * threads; ++i) expected_[i] = expected_[i] * 3 + 5 + increment;
      }
    }
    void* arguments[] = {&out_};
    for (unsigned left = std::stoul(options["others"]); left > 0; --left) {
      const unsigned rows = 1 + left * left % std::stoul(options["rows"]);  // These launches differ in time.
      CALL(cuLaunchKernel, other_, 1, 1, 1, 1, rows, 1, 0, stream_, arguments, nullptr);
      ++expected_[0];
    }

    std::vector<unsigned> found(expected_.size());
    unsigned launches = 0;
    CALL(cuMemcpyAsync, reinterpret_cast<CUdeviceptr>(found.data()), out_, found.size() * 4, stream_);
    CALL(cuMemcpyAsync, reinterpret_cast<CUdeviceptr>(&launches), variable("launches"), 4, stream_);
    CALL(cuStreamSynchronize, stream_);
    require(found == expected_, "the output");
    require(launches == steps * sizes_.size(), "the count of launches");
    int version = 0;
    if (is_kernel_)
      CALL(cuKernelGetAttribute, &version, CU_FUNC_ATTRIBUTE_PTX_VERSION, as_kernel(step_), device_);
    if (!is_kernel_) CALL(cuFuncGetAttribute, &version, CU_FUNC_ATTRIBUTE_PTX_VERSION, step_);
    std::printf("right, with PTX for %d\n", version);
  }

 private:
  static CUkernel as_kernel(CUfunction handle) { return reinterpret_cast<CUkernel>(handle); }

  void load(const char* path) {
    std::ifstream file(path, std::ios::binary);
    code_.assign(std::istreambuf_iterator<char>(file), {});
    const struct {
      unsigned magic;
      unsigned version;
      const void* fatbin;
      const void* unused;
    } wrapper{0x466243b1, 1, code_.c_str(), nullptr};
    const std::string how = options["load"];
    if (how == "wrapper" && !library_)
      CALL(cuLibraryLoadData, &library_, &wrapper, nullptr, nullptr, 0, nullptr, nullptr, 0);
    if (how == "library_file" && !library_)
      CALL(cuLibraryLoadFromFile, &library_, path, nullptr, nullptr, 0, nullptr, nullptr, 0);
    if (how == "module") CALL(cuModuleLoadData, &module_, code_.c_str());
    if (how == "module_file") CALL(cuModuleLoad, &module_, path);
    is_kernel_ = library_ && options["handle"] == "kernel";
    step_ = function("step");
    other_ = function("other");
    const auto limit = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    if (is_kernel_) CALL(cuKernelSetAttribute, limit, shared_bytes, as_kernel(step_), device_);
    if (!is_kernel_) CALL(cuFuncSetAttribute, step_, limit, shared_bytes);
  }

  CUmodule module() {
    if (!module_) CALL(cuLibraryGetModule, &module_, library_);
    return module_;
  }

  CUfunction function(const char* name) {
    CUfunction found = nullptr;
    if (!library_ || options["handle"] == "module") {
      CALL(cuModuleGetFunction, &found, module(), name);
      return found;
    }
    CUkernel kernel = nullptr;
    CALL(cuLibraryGetKernel, &kernel, library_, name);
    if (is_kernel_) return reinterpret_cast<CUfunction>(kernel);
    CALL(cuKernelGetFunction, &found, kernel);
    return found;
  }

  CUdeviceptr variable(const char* name) {
    CUdeviceptr address = 0;
    size_t size = 0;
    if (library_) CALL(cuLibraryGetGlobal, &address, &size, library_, name);
    if (!library_) CALL(cuModuleGetGlobal, &address, &size, module_, name);
    return address;
  }

  void launch(unsigned blocks) {
    const CUlaunchConfig config{blocks, 1, 1, threads, 1, 1, shared_bytes, stream_, nullptr, 0};
    if (options["launch"] == "ex") {
      CALL(cuLaunchKernelEx, &config, step_, arguments_, nullptr);
    } else if (options["launch"] == "cooperative") {
      CALL(cuLaunchCooperativeKernel, step_, blocks, 1, 1, threads, 1, 1, shared_bytes, stream_, arguments_);
    } else {
      CALL(cuLaunchKernel, step_, blocks, 1, 1, threads, 1, 1, shared_bytes, stream_, arguments_, nullptr);
    }
  }

  CUDA_KERNEL_NODE_PARAMS node_for(unsigned blocks) {
    CUDA_KERNEL_NODE_PARAMS node{nullptr, blocks, 1, 1, threads, 1, 1, shared_bytes, arguments_};
    if (is_kernel_) node.kern = as_kernel(step_);
    if (!is_kernel_) node.func = step_;
    return node;
  }

  CUgraphExec make_graph(const std::string& how) {
    CUgraph graph = nullptr;
    if (how == "capture") {
      CALL(cuStreamBeginCapture, stream_, CU_STREAM_CAPTURE_MODE_GLOBAL);
      for (const unsigned blocks : sizes_) launch(blocks);
      CALL(cuStreamEndCapture, stream_, &graph);
    } else {
      CALL(cuGraphCreate, &graph, 0);
      for (const unsigned blocks : sizes_) {
        CUgraphNode before = last_node_;
        CUDA_KERNEL_NODE_PARAMS node = node_for(blocks);
        CALL(cuGraphAddKernelNode, &last_node_, graph, &before, before ? 1 : 0, &node);
        CALL(cuGraphKernelNodeGetParams, last_node_, &node);
        CUfunction own = step_;
        if (is_kernel_) CALL(cuKernelGetFunction, &own, as_kernel(step_));
        require(node.func == own || node.kern == as_kernel(step_), "a node's kernel");
      }
    }
    CUgraphExec executable = nullptr;
    CALL(cuGraphInstantiateWithFlags, &executable, graph, 0);
    if (how != "update") CALL(cuGraphDestroy, graph);
    return executable;
  }

  // The last launch gets half the blocks.
  void update(CUgraphExec graph) {
    const CUDA_KERNEL_NODE_PARAMS node = node_for(sizes_.back() /= 2);
    CALL(cuGraphExecKernelNodeSetParams, graph, last_node_, &node);
  }

  int device_;
  std::string code_;
  std::vector<unsigned> sizes_;
  std::vector<unsigned> expected_;
  CUcontext context_ = nullptr;
  CUstream stream_ = nullptr;
  static inline CUlibrary library_ = nullptr;  // All devices share it.
  CUmodule module_ = nullptr;
  bool is_kernel_ = false;  // The handles are CUkernels.
  CUfunction step_ = nullptr;
  CUfunction other_ = nullptr;
  CUgraphNode last_node_ = nullptr;
  CUdeviceptr in_ = 0;
  CUdeviceptr out_ = 0;
  void* arguments_[2] = {&in_, &out_};
};

}  // namespace

int main(int argc, char** argv) {
  require(argc > 1, "no code is named");
  for (int index = 2; index < argc; ++index) {
    const std::string word = argv[index];
    options.at(word.substr(0, word.find('='))) = word.substr(word.find('=') + 1);
  }
  for (int device = 0; device < std::stoi(options["devices"]); ++device) App(argv[1], device).run();
  std::fflush(stdout);
  if (options["end"] == "_exit") _exit(0);
}
