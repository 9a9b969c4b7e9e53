// A relay is a library with a driver's name, which hands each call to the test and then to the driver. It is
// made from the adapter's own list of functions, so none can be missed.
#pragma once

#include <dlfcn.h>

#include <functional>
#include <type_traits>

namespace faults {

struct DriverError {
  int result;
  const char* text;  // What a message must hold.
};

// Each relay exports one, as `relay`.
struct Relay {
  DriverError unknown;
  DriverError out_of_memory;
  DriverError lost;
  // Set by the test.
  void* driver = nullptr;
  int (*intercept)(const char* function, const std::function<int()>& call) = nullptr;
};

extern "C" [[gnu::visibility("default")]] Relay relay;

template <const char* name, class Function>
struct Relayed;

template <const char* name, class Result, class... Arguments>
struct Relayed<name, Result (*)(Arguments...)> {
  static Result call(Arguments... arguments) {
    static const auto real = reinterpret_cast<Result (*)(Arguments...)>(dlsym(relay.driver, name));
    if constexpr (std::is_pointer_v<Result>) {
      return real(arguments...);
    } else {
      return static_cast<Result>(relay.intercept(name, [&] { return static_cast<int>(real(arguments...)); }));
    }
  }
};

}  // namespace faults

// Exports `Api::member` as `symbol`. An indirect function needs no parameters spelt out.
#define CP_RELAY(member, symbol) CP_RELAY_WITH(faults::Relayed, member, symbol)
// NOLINTBEGIN(bugprone-macro-parentheses): Wrapper names a template
#define CP_RELAY_WITH(Wrapper, member, symbol)                                                               \
  constexpr char name_of_##member[] = symbol;                                                                \
  extern "C" void (*resolve_##member())() {                                                                  \
    return reinterpret_cast<void (*)()>(Wrapper<name_of_##member, decltype(Api::member)>::call);             \
  }                                                                                                          \
  extern "C" [[gnu::visibility("default"), gnu::ifunc("resolve_" #member)]] void relayed_##member() __asm__( \
      symbol);
// NOLINTEND(bugprone-macro-parentheses)
