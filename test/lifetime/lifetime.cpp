// libcp before main, in plug-ins, at exit and across fork, on whichever adapter CP_ADAPTER names. With no
// argument this runs each case in a process of its own, which must end with status 0 and print nothing.
#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <functional>
#include <map>
#include <source_location>
#include <stdexcept>
#include <thread>

#include "module.hpp"
#include "support/files.hpp"
#include "support/library.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

extern "C" const Module left_module;
extern "C" const Module right_module;

namespace {

using cp::cat;
using Where = std::source_location;

constexpr unsigned seconds_until_hung = 240;
constexpr int not_applicable = 77;

void expect(bool holds, const std::string& otherwise = "a check failed", Where where = Where::current()) {
  if (!holds) throw std::runtime_error(cat("line ", where.line(), ": ", otherwise));
}

std::string last_error() {
  const char* message = "";
  cpGetLastError(&message);
  return message;
}

void ok(cp_result_t result, Where where = Where::current()) { expect(!result, last_error(), where); }

int status_of(const std::function<int()>& work) {
  alarm(seconds_until_hung);
  try {
    return work();
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
  }
}

bool is_registered(const void* address) {
  cp_image_handle_t image = nullptr;
  return cpGetImageAt(address, &image) == CP_RESULT_SUCCESS && cpImageRelease(image) == CP_RESULT_SUCCESS;
}

cp_device_handle_t first_device() {
  uint32_t count = 0;
  const cp_device_handle_t* devices = nullptr;
  ok(cpListDevices(&count, &devices));
  return devices[0];
}

// A context, a queue and a word of memory on the first device.
struct Session {
  Session() = default;
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() {
    if (!queue) return;
    if (!cpQueueRelease(queue) && !cpMemFree(context, word) && !cpContextRelease(context)) return;
    const char* message = "";
    cpGetLastError(&message);
    std::puts(message);
  }

  uint32_t run(const Module& module) {
    if (!queue) {
      cp_device_handle_t device = first_device();
      ok(cpContextCreate(1, &device, &context));
      ok(cpMemAlloc(context, sizeof(uint32_t), nullptr, &word));
      ok(cpQueueCreate(context, nullptr, &queue));
    }
    ok(module.run(context, queue, word));
    uint32_t value = 0;
    ok(cpEnqueueCopy(queue, &value, word, sizeof value));
    ok(cpQueueWait(queue));
    return value;
  }

  cp_context_handle_t context = nullptr;
  cp_queue_handle_t queue = nullptr;
  void* word = nullptr;
};

// Made before any adapter is loaded, so destroyed after all that adapters and drivers set up for the exit.
Session static_session;

class PlugIn {
 public:
  explicit PlugIn(const std::string& name)
      : path_(cat(cp::own_folder(), "/../lib/liblifetime_", name, ".so")),
        handle_(dlopen(path_.c_str(), RTLD_NOW | RTLD_LOCAL)) {
    if (!handle_) throw std::runtime_error(dlerror());
    module_ = static_cast<const Module*>(dlsym(handle_, (name + "_module").c_str()));
  }

  const Module& module() const { return *module_; }

  void unload() {
    const void* const variable = module_->variable;
    expect(is_registered(variable));
    dlclose(handle_);
    expect(!dlopen(path_.c_str(), RTLD_NOW | RTLD_NOLOAD), "the plug-in is still loaded");
    expect(!is_registered(variable), "its variable is still registered");
  }

 private:
  std::string path_;
  void* handle_;
  const Module* module_;
};

void in_child(const std::function<int()>& work, void (*end)(int)) {
  const pid_t child = fork();
  if (child == 0) {
    const int status = status_of(work);
    std::fflush(stdout);
    end(status);
  }
  int status = -1;
  waitpid(child, &status, 0);
  expect(status == 0, cat("the child ended with wait status ", status));
}

int before_main() {
  expect(is_registered(left_module.variable) && is_registered(right_module.variable));
  const std::string mapped = cp::read_file("/proc/self/maps");
  expect(mapped.find("libcp_loader") != std::string::npos);
  expect(mapped.find("libcp_adapter_") == std::string::npos, "an adapter was loaded before main");
  Session session;
  expect(session.run(left_module) == 101 && session.run(right_module) == 201);
  return 0;
}

int plug_ins() {
  Session session;
  bool host_variables = false;
  ok(cpDeviceHasFeature(first_device(), CP_FEATURE_HOST_VARIABLES, &host_variables));
  PlugIn second("second");
  for (uint32_t round = 1; round <= 100; ++round) {
    PlugIn first("first");
    expect(session.run(first.module()) == 301);
    expect(*first.module().visits == (host_variables ? 1 : 0));
    first.unload();
    expect(session.run(second.module()) == 400 + round);
  }
  expect(*second.module().visits == (host_variables ? 100 : 0));
  second.unload();
  return 0;
}

// The libraries' static objects release their programs, and this one's its queue and memory.
int static_objects() {
  expect(static_session.run(left_module) == 101);
  for (int i = 0; i < 100; ++i) ok(cpEnqueueFill(static_session.queue, static_session.word, "x", 1, 4));
  return 0;
}

int fork_then_run() {
  const auto work = [] {
    expect(Session().run(left_module) == 101);
    return 0;
  };
  in_child(work, std::exit);
  return work();
}

int run_then_fork() {
  Session session;
  expect(session.run(left_module) == 101);
  const auto work = [&] {
    const cp_result_t result = left_module.run(session.context, session.queue, session.word);
    if (result == CP_RESULT_SUCCESS) expect(session.run(left_module) == 103);
    if (result != CP_RESULT_SUCCESS) {
      expect(result == CP_RESULT_ERROR_FORKED && last_error().find("fork") != std::string::npos,
             last_error());
    }
    return 0;
  };
  in_child(work, _exit);
#if !defined(__SANITIZE_ADDRESS__)  // Its leak check at exit would find what the parent's threads held.
  in_child(work, std::exit);        // The libraries' static objects now release their handles in the child.
#endif
  expect(session.run(left_module) == 102);
  return 0;
}

int foreign_context() {
  const char* adapter = nullptr;
  ok(cpDeviceGetString(first_device(), CP_DEVICE_STRING_ADAPTER, &adapter));
  if (std::string_view(adapter) != "cuda") return not_applicable;
  int (*create)(void**, unsigned, int) = nullptr;
  int (*current)(void**) = nullptr;
  int (*destroy)(void*) = nullptr;
  const cp::Library driver("libcuda.so.1");
  driver.bind(create, "cuCtxCreate_v2");
  driver.bind(current, "cuCtxGetCurrent");
  driver.bind(destroy, "cuCtxDestroy_v2");
  uint64_t device = 0;
  ok(cpDeviceGetNative(first_device(), &device));

  int status = 0;
  for (const bool foreign : {false, true}) {
    const auto work = [&] {
      void* before = nullptr;
      void* after = nullptr;
      expect(!foreign || create(&before, 0, static_cast<int>(device)) == 0);
      expect(Session().run(foreign ? left_module : right_module) == (foreign ? 101 : 201));
      expect(current(&after) == 0 && after == before, "the thread's current context changed");
      return foreign ? destroy(before) : 0;
    };
    std::thread([&] { status |= status_of(work); }).join();
  }
  return status;
}

}  // namespace

int main(int argc, char** argv) {
  return status_of([&] {
    const std::map<std::string, int (*)()> cases{
        {"before-main", before_main},       {"plug-ins", plug_ins},
        {"static-objects", static_objects}, {"fork-then-run", fork_then_run},
        {"run-then-fork", run_then_fork},   {"foreign-context", foreign_context}};
    if (argc > 1) {
      expect(cases.contains(argv[1]), cat("there is no case '", argv[1], "'"));
      return cases.at(argv[1])();
    }
    alarm(0);
    int failures = 0;
    for (const auto& [name, unused] : cases) {
      for (const char* layers : {"CP_LAYERS=", "CP_LAYERS=validate"}) {
        const auto [status, output] =
            cp::run_process({std::filesystem::read_symlink("/proc/self/exe"), name}, {layers});
        const bool passed = (status == 0 || status == not_applicable) && output.empty();
        const std::string verdict = !passed  ? cat("FAILED with status ", status)
                                    : status ? "not for this adapter"
                                             : "ok";
        std::printf("%-16s %-19s %s\n%s", name.c_str(), layers, verdict.c_str(), output.c_str());
        failures += passed ? 0 : 1;
      }
    }
    return failures ? 1 : 0;
  });
}
