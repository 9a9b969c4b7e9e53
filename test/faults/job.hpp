// The demo's whole path, and the calls around it, cut into steps that can be tried again.
#pragma once

#include <cp/cp.hpp>
#include <functional>

namespace faults {

// Runs `work` until it succeeds, or throws. The name is a literal.
using Step = std::function<void(const char* name, const std::function<void()>& work)>;

inline void run_once(const char* /*name*/, const std::function<void()>& work) { work(); }

// These throw if a result is wrong. Without a context, the job makes its own.
void run_job(const Step& step, const cp::Context& context = {}, cp_build_flags_t flags = 0);
// An adapter may run its compiler to answer this the first time, so the job does it outside its steps.
void ask_for_policies(const Step& step);
// Compiles and links the job's program for an offline device, after emptying the disk cache.
void run_cold_build(const Step& step);

}  // namespace faults
