// A short search, which must leave the caller's data as it was wherever it fails.
#pragma once

#include "job.hpp"

namespace faults {

// While every allocation fails, nothing can put the data back.
void run_tuning(const Step& step, bool data_must_hold);

}  // namespace faults
