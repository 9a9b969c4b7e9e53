// cpctl devices
#include <cp/cp.hpp>
#include <exception>
#include <iostream>

#include "support/text.hpp"
#include "tools/commands.hpp"
#include "tools/json.hpp"

namespace cp::tools {
namespace {

// Calls visit(value, word) for each value of an enum that counts from `first`.
template <class Enum, class Visit>
void for_each_value(const std::string& type, Enum first, Visit visit) {
  for (uint32_t value = first;; ++value) {
    const std::string word = enum_word(type, value);
    if (word.empty()) return;
    visit(static_cast<Enum>(value), word);
  }
}

Json describe(Device device) {
  Json json;
  for_each_value("cp_device_string_t", CP_DEVICE_STRING_NAME, [&](auto string, const std::string& word) {
    const char* value = "";
    const cp_result_t result = cpDeviceGetString(device.get(), string, &value);
    if (result != CP_RESULT_ERROR_UNSUPPORTED) check(result);  // An older adapter lacks some.
    json[word] = result == CP_RESULT_SUCCESS ? value : "";
  });
  json["type"] = enum_word("cp_device_type_t", device.property(CP_DEVICE_PROPERTY_TYPE));
  for_each_value("cp_device_property_t", CP_DEVICE_PROPERTY_INDEX,
                 [&](auto property, const std::string& word) {
                   uint64_t value = 0;
                   const cp_result_t result = cpDeviceGetProperty(device.get(), property, &value);
                   if (result == CP_RESULT_ERROR_UNSUPPORTED) return;
                   check(result);
                   json[word] = value;
                 });
  json["formats"] = Json::array();
  for_each_value("cp_format_t", CP_FORMAT_SOURCE, [&](auto format, const std::string& word) {
    if (device.property(CP_DEVICE_PROPERTY_FORMATS) >> format & 1) json["formats"].push_back(word);
  });
  for_each_value("cp_feature_t", CP_FEATURE_EXECUTION, [&](auto feature, const std::string& word) {
    json["features"][word] = device.has(feature);
  });
  for_each_value("cp_policy_site_t", CP_POLICY_SITE_OPERAND, [&](auto site, const std::string& word) {
    cp_access_flags_t loads = 0;
    cp_access_flags_t stores = 0;
    check(cpDeviceGetPolicies(device.get(), site, &loads, &stores));
    json["policies"][word] = {{"loads", flag_words("cp_access_flags_t", loads)},
                              {"stores", flag_words("cp_access_flags_t", stores)}};
  });
  return json;
}

Json describe_adapters() {
  uint32_t count = 0;
  const cp_adapter_handle_t* adapters = nullptr;
  check(cpListAdapters(&count, &adapters));
  Json json = Json::array();
  for (uint32_t index = 0; index < count; ++index) {
    cp_adapter_info_t info{};
    check(cpAdapterGetInfo(adapters[index], &info));
    json.push_back({{"name", info.name},
                    {"path", info.path},
                    {"state", enum_word("cp_adapter_state_t", info.state)},
                    {"reason", info.reason},
                    {"device_count", info.device_count}});
  }
  return json;
}

std::string text(const Json& value) { return value.is_string() ? value.get<std::string>() : value.dump(); }

constexpr size_t row_indent = 20;

void print_row(const std::string& label, const std::vector<std::string>& items) {
  constexpr size_t row_width = 100;
  std::string line = cat("  ", label, ':');
  line.resize(std::max(row_indent - 1, line.size()), ' ');
  for (const std::string& item : items) {
    if (line.size() >= row_indent && line.size() + item.size() >= row_width)
      std::cout << std::exchange(line, std::string(row_indent - 1, ' ')) << '\n';
    line += cat(' ', item, &item == &items.back() ? "" : ",");
  }
  std::cout << line << (items.empty() ? " none\n" : "\n");
}

void print_device(size_t number, const Json& device) {
  std::cout << "device " << number << ": " << text(device["name"]) << " (" << text(device["adapter"]) << ':'
            << device.value("index", 0) << ", " << text(device["type"]) << ", target "
            << text(device["target"]) << ")\n";
  if (!text(device["driver"]).empty()) print_row("driver", {text(device["driver"])});
  if (const std::string software = text(device["software"]); !software.empty())
    print_row("software", {join(split(software, '\n'), '\n' + std::string(row_indent, ' '))});
  std::vector<std::string> limits;
  const auto add_limit = [&](const char* key, int shift, const char* unit) {
    if (device.contains(key)) limits.push_back(cat(device[key].get<uint64_t>() >> shift, unit));
  };
  add_limit("memory_bytes", 20, " MiB of memory");
  add_limit("shared_cache_bytes", 10, " KiB of shared cache");
  add_limit("compute_units", 0, " compute units");
  add_limit("max_block_threads", 0, " threads a block");
  add_limit("max_shared_bytes", 10, " KiB of shared memory a block");
  print_row("size", limits);
  print_row("formats", device["formats"].get<std::vector<std::string>>());
  std::vector<std::string> has;
  std::vector<std::string> lacks;
  for (const auto& [word, present] : device["features"].items())
    (present.get<bool>() ? has : lacks).push_back(word);
  print_row("features", has);
  print_row("lacks", lacks);
  for (const auto& [site, sides] : device["policies"].items())
    for (const auto& [side, flags] : sides.items())
      print_row(cat(site, ' ', side), flags.get<std::vector<std::string>>());
  std::cout << '\n';
}

}  // namespace

void list_devices(bool json) {
  // With no device the adapters' states matter most, so they are printed before the error.
  Json report = {{"devices", Json::array()}, {"adapters", Json::array()}};
  std::exception_ptr failure;
  try {
    report["adapters"] = describe_adapters();
    for (const Device device : Device::all()) report["devices"].push_back(describe(device));
  } catch (const Exception& error) {
    report["error"] = error.what();
    failure = std::current_exception();
  }
  if (json) {
    print(report);
  } else {
    size_t number = 0;
    for (const Json& device : report["devices"]) print_device(number++, device);
    for (const Json& adapter : report["adapters"]) {
      const std::string reason = text(adapter["reason"]);
      std::cout << "adapter " << text(adapter["name"]) << ": " << text(adapter["state"])
                << (reason.empty() ? "" : ": ") << reason << '\n';
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace cp::tools
