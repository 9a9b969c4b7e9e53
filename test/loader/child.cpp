#include "child.hpp"

#include <algorithm>

StandIns::StandIns(const Strings& names) {
  const std::string library = cp::read_file(STAND_IN);
  for (const std::string& name : names) cp::write_file(*this / ("libcp_adapter_" + name + ".so"), library);
}

std::string probe(Strings arguments, Strings settings, cp_result_t expected, const Strings& parts,
                  std::source_location where) {
  for (const std::string name :
       {"CP_ADAPTER=", "CP_ADAPTER_PATH=", "CP_LAYERS=", "CP_LOG=", "CP_POLICY_FILE=", "CP_HOST_DEVICES="}) {
    const auto sets_it = [&](const std::string& setting) { return setting.starts_with(name); };
    if (std::ranges::none_of(settings, sets_it)) settings.push_back(name);
  }
  arguments.insert(arguments.begin(), PROBE);
  const cp::ProcessResult child = cp::run_process(arguments, settings);
  INFO(where.file_name() << ':' << where.line() << ": " << settings[0] << '\n' << child.output);
  CHECK(child.status == expected);
  for (const std::string& part : parts) CHECK_THAT(child.output, contains(part));
  return child.output;
}
