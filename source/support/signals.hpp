// Keeps a vendor's library away from the application's signals.
#pragma once

namespace cp {

// From now on, calls of signal() by the shared library that holds `address` do nothing.
void deny_signal_handlers(const void* address);

}  // namespace cp
