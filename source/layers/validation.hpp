// The validation layer: arguments, stale handles and leaks.
#pragma once

#include <cp/adapter.h>

namespace cp::layers {

// The layer's table, which passes calls on to `next`.
const cp_dispatch_t* validation_table(const cp_dispatch_t* next);

// Prints the handles and allocations that this process never gave back.
void report_leaks() noexcept;

// The accounts that the generated functions keep.
void require_live(const void* handle, const char* noun, const char* name);
void handed_out(const void* handle, const char* noun, bool counted, const char* function);
void dropped(const void* handle, const char* name);
void allocated(const void* pointer, const char* function);
const char* freed(const void* pointer);  // The function that allocated it, or null.

// Turns the exception in flight into a result, and prints it.
cp_result_t refuse(const char* function) noexcept;

}  // namespace cp::layers
