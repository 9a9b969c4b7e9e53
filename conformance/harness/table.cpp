#include "harness/table.hpp"

#include <algorithm>
#include <iomanip>
#include <map>
#include <nlohmann/json.hpp>
#include <ostream>
#include <set>

#include "harness/builds.hpp"

namespace conformance::table {
namespace {

struct Tally {
  size_t passed = 0;
  size_t failed = 0;
};

struct Row {
  std::string name;
  bool advertised;
  Tally tally;

  const char* result() const {
    if (tally.failed) return "FAILED";
    if (!tally.passed) return "not tested";
    return advertised ? "works" : "refused";
  }
};

std::set<std::string> running_rows;
std::set<std::string> running_lacks;
std::map<std::string, Tally> tallies;
std::map<std::string, Strings> tests_lacking;
Tally total;

std::string short_name(const char* type, uint32_t value, std::string_view prefix) {
  std::string name = enum_name(type, value).substr(prefix.size());
  for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
  return name;
}

std::vector<Row> rows() {
  std::vector<Row> all;
  for (const cp_feature_t feature : all_features()) all.push_back({row(feature), has(feature)});
  for (const PolicyFlag& flag : all_policy_flags()) all.push_back({flag.name, flag.advertised});
  for (Row& one : all) one.tally = tallies[one.name];
  return all;
}

}  // namespace

std::string row(cp_feature_t feature) { return short_name("cp_feature_t", feature, "CP_FEATURE_"); }

std::string row(cp_access_kind_t side, cp_access_flags_t flag) {
  return short_name("cp_access_kind_t", side, "CP_ACCESS_KIND_") + '.' +
         short_name("cp_access_flags_t", flag, "CP_ACCESS_");
}

void evidence_for(const std::string& row) { running_rows.insert(row); }
void not_run(const std::string& lacking) { running_lacks.insert(lacking); }

void end_test(const std::string& name, size_t passed_checks, size_t failed_checks) {
  if (passed_checks + failed_checks == 0 && running_lacks.empty()) not_run("anything to check");
  // A failure always counts. A pass counts only if no part of the test was left out.
  if (failed_checks != 0 || running_lacks.empty()) {
    const auto count = [&](Tally& tally) { ++(failed_checks ? tally.failed : tally.passed); };
    count(total);
    for (const std::string& row : running_rows) count(tallies[row]);
  }
  running_rows.clear();
  for (const std::string& lack : std::exchange(running_lacks, {})) tests_lacking[lack].push_back(name);
}

size_t tests_passed() { return total.passed; }

void print(std::ostream& out) {
  for (cp_device_handle_t one : devices()) {
    out << label(one) << "  " << text(CP_DEVICE_STRING_NAME, one) << " ("
        << text(CP_DEVICE_STRING_TARGET, one) << ")\n";
  }
  const auto line = [&](const auto& name, const auto& advertised, const auto& result, const auto& tests) {
    out << std::left << std::setw(22) << name << std::setw(12) << advertised << std::setw(12) << result
        << tests << '\n';
  };
  out << '\n';
  line("feature", "advertised", "result", "tests");
  for (const Row& one : rows()) {
    line(one.name, one.advertised ? "yes" : "no", one.result(), one.tally.passed + one.tally.failed);
  }
  for (const auto& [lack, tests] : tests_lacking) {
    out << "\nNot run, for lack of " << lack << ":\n";
    for (const std::string& test : tests) out << "  " << test << '\n';
  }
  out << '\n' << total.passed << " tests ran and passed, " << total.failed << " failed\n";
}

void print_json(std::ostream& out) {
  nlohmann::ordered_json json;
  json["adapter"] = text(CP_DEVICE_STRING_ADAPTER);
  for (cp_device_handle_t one : devices()) {
    json["devices"].push_back({{"name", text(CP_DEVICE_STRING_NAME, one)},
                               {"target", text(CP_DEVICE_STRING_TARGET, one)},
                               {"driver", text(CP_DEVICE_STRING_DRIVER, one)}});
  }
  for (const Row& one : rows()) {
    json["features"][one.name] = {{"advertised", one.advertised},
                                  {"result", one.result()},
                                  {"tests", one.tally.passed + one.tally.failed}};
  }
  json["not_run"] = tests_lacking;
  json["passed"] = total.passed;
  json["failed"] = total.failed;
  out << json.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
}

}  // namespace conformance::table
