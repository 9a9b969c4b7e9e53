// Short searches, which must leave the caller's data as it was wherever they fail.
#pragma once

#include "job.hpp"

namespace faults {

// cpTune on a device, with a reset before each run. While every allocation fails, nothing can put the data
// back.
void run_tuning(const Step& step, bool data_must_hold);
// cpTuneWork with made-up times, since only a sure gain always leads through the whole proof.
void run_proof(const Step& step);

}  // namespace faults
