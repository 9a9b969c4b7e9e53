// The feature table: what the devices advertise, and what the tests found of it.
#pragma once

#include <cp/cp.h>

#include <iosfwd>
#include <string>

namespace conformance::table {

// The names of rows: "device_lists" and "load.stream".
std::string row(cp_feature_t feature);
std::string row(cp_access_kind_t side, cp_access_flags_t flag);

// The running test uses what the row advertises, or checks that it is refused if the row does not.
// That counts for nothing if the test then lacks something, or makes no check.
void evidence_for(const std::string& row);
void not_run(const std::string& lacking);
void end_test(const std::string& name, size_t passed_checks, size_t failed_checks);

size_t tests_passed();

void print(std::ostream& out);
void print_json(std::ostream& out);

}  // namespace conformance::table
