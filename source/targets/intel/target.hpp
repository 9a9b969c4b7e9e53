// The names of Intel's targets.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace cp::intel {

// The chip's name, such as "pvc", or else "intel-" and the PCI device id in hexadecimal.
std::string target_of(uint32_t device_id);

// Fails with NOT_FOUND if that is no target's name.
void require_offline_target(const std::string& target);

// The target by its chip's name, if it has one: "bmg-g21" for "intel-e20b".
std::string chip_of(const std::string& target);

// The names by which a policy line or a bundle can mean this target.
std::vector<std::string> names_of(const std::string& target);

bool is_ponte_vecchio(const std::string& target);

// What follows ocloc's -device.
std::string device_option(const std::string& target);

}  // namespace cp::intel
