// The application in the loader's tests: `loader-probe COMMAND [ARGUMENT]`. It prints what it finds, and ends
// at its first failed call with that call's result as its status.
#include <cp/cp.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {

void must(cp_result_t result) {
  if (result == CP_RESULT_SUCCESS) return;
  const char* message = "";
  cpGetLastError(&message);
  std::printf("failed: %s\n", message);
  std::exit(result);
}

uint32_t device_count;
const cp_device_handle_t* devices;
cp_context_handle_t context;
cp_queue_handle_t queue;
cp_image_handle_t image;
void* memory;

void open_context() {
  must(cpListDevices(&device_count, &devices));
  must(cpContextCreate(1, devices, &context));
}

void print_devices() {
  must(cpListDevices(&device_count, &devices));
  std::printf("devices:");
  for (uint32_t i = 0; i < device_count; ++i) {
    const char* adapter = nullptr;
    uint64_t index = 0;
    must(cpDeviceGetString(devices[i], CP_DEVICE_STRING_ADAPTER, &adapter));
    must(cpDeviceGetProperty(devices[i], CP_DEVICE_PROPERTY_INDEX, &index));
    std::printf(" %s:%d", adapter, static_cast<int>(index));
  }
  std::printf("\n");
}

void print_adapters(bool with_info) {
  uint32_t count = 0;
  const cp_adapter_handle_t* adapters = nullptr;
  must(cpListAdapters(&count, &adapters));
  for (uint32_t i = 0; with_info && i < count; ++i) {
    cp_adapter_info_t info{};
    const char* state = nullptr;
    must(cpAdapterGetInfo(adapters[i], &info));
    must(cpGetEnumName("cp_adapter_state_t", info.state, &state));
    std::printf("%s is %s with %u (%s) at %s\n", info.name, state, info.device_count, info.reason, info.path);
  }
}

void build(const char* path) {
  open_context();
  const cp_image_desc_t desc{.path = path};
  cp_program_handle_t program = nullptr;
  must(cpImageCreate(&desc, &image));
  must(cpProgramCreate(context, 1, &image, &program));
  must(cpProgramBuild(program, 0, nullptr));
}

void use_handles(std::string_view mistake) {
  open_context();
  must(cpQueueCreate(context, nullptr, &queue));
  must(cpMemAlloc(context, 64, nullptr, &memory));
  if (mistake == "leak") return;
  if (mistake == "wrong-type") must(cpQueueWait(reinterpret_cast<cp_queue_handle_t>(context)));
  must(cpQueueRetain(queue));
  must(cpQueueRelease(queue));
  must(cpQueueWait(queue));
  must(cpQueueRelease(queue));
  if (mistake == "stale") must(cpQueueWait(queue));
  if (mistake == "released-twice") must(cpQueueRelease(queue));
  must(cpMemFree(context, memory));
  must(cpContextRelease(context));
}

// The last device is another adapter's.
void mix_adapters(std::string_view how) {
  open_context();
  const cp_queue_desc_t desc{.device = devices[device_count - 1]};
  cp_context_handle_t mixed = nullptr;
  must(how == "queue" ? cpQueueCreate(context, &desc, &queue)
                      : cpContextCreate(device_count, devices, &mixed));
}

}  // namespace

int main(int argc, char** argv) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  const std::string_view command = argc > 1 ? argv[1] : "";
  const char* const argument = argc > 2 ? argv[2] : "";
  cp_device_handle_t offline = nullptr;
  if (command == "devices") {
    print_devices();
  } else if (command == "adapters" || command == "list") {
    print_adapters(command == "adapters");
  } else if (command == "offline") {
    must(cpGetOfflineDevice(argument, &offline));
  } else if (command == "build") {
    build(argument);
  } else if (command == "handles") {
    use_handles(argument);
  } else if (command == "mix") {
    mix_adapters(argument);
  } else {
    return 100;
  }
  return 0;
}
