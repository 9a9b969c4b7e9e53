// The host's mathematics: the compiler's built-ins, and through them the C library.
#pragma once
#pragma clang system_header

#define __CP_FLOAT(name) __builtin_##name##f
#define __CP_DOUBLE(name) __builtin_##name
