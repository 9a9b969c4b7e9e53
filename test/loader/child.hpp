// The loader reads its settings once, so each test runs loader-probe in a process of its own.
#pragma once

#include <cp/cp.h>

#include <source_location>

#include "catch.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

using Strings = std::vector<std::string>;

// A folder with a copy of the stand-in adapter under each name.
class StandIns : public cp::TemporaryFolder {
 public:
  explicit StandIns(const Strings& names);
  std::string setting() const { return "CP_ADAPTER_PATH=" + path(); }
};

// No CP_ variable that the loader reads is set but those in `settings`. Checks the status, and returns the
// output, which must hold each of `parts`.
std::string probe(Strings arguments, Strings settings, cp_result_t expected = CP_RESULT_SUCCESS,
                  const Strings& parts = {}, std::source_location where = std::source_location::current());
