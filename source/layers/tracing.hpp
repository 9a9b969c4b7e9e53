// The tracing layer: one line on standard error for each call, once it has returned.
#pragma once

#include <cp/adapter.h>

#include <cstdio>
#include <string>

#include "support/api/arguments.hpp"
#include "support/text.hpp"

namespace cp::layers {

// The layer's table, which passes calls on to `next`.
const cp_dispatch_t* tracing_table(const cp_dispatch_t* next);

class TraceLine {
 public:
  explicit TraceLine(const char* function) : line_(cat("libcp trace: ", function, '(')) {}

  void text(const char* text) { line_ += text; }
  void value(const char* string);
  void value(bool truth) { text(truth ? "true" : "false"); }
  void name(const char* type, uint32_t value);
  void flags(const char* type, uint32_t value);

  template <class Value>
  void value(const Value& value) {
    if constexpr (std::is_pointer_v<Value>) {
      if (!value) return text("NULL");
    }
    append(line_, value);
  }

  template <class Value>
  void output(const Value& written) {
    text("&");
    value(written);
  }

  template <class Item, class Show>
  void array(const Item* items, size_t count, Show show) {
    constexpr size_t most = 16;
    if (!items) return text("NULL");
    text("[");
    for (size_t i = 0; i < std::min(count, most); ++i) {
      if (i) text(", ");
      show(items[i]);
    }
    text(count > most ? ", ...]" : "]");
  }

  void print(const cp_dispatch_t& below, cp_result_t result);

 private:
  std::string line_;
};

template <class Describe>
void trace(const cp_dispatch_t& below, const char* function, cp_result_t result, Describe describe) noexcept {
  try {
    TraceLine line(function);
    describe(line);
    line.print(below, result);
  } catch (const std::bad_alloc&) {
    std::fprintf(stderr, "libcp trace: %s(no memory to show the arguments) -> %d\n", function, result);
  }
}

}  // namespace cp::layers
