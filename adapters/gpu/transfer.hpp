// Copies and fills of any shape, from the driver's few. The stream's context is current.
#pragma once

#include "core/queue.hpp"
#include "driver.hpp"

namespace cp::gpu {

void copy_rows(DriverStream stream, const core::Rows& to, const core::Rows& from);

// For memory that the driver can reach.
void fill_rows(DriverStream stream, const core::Rows& to, std::string_view pattern);

}  // namespace cp::gpu
