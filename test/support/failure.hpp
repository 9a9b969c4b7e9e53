// What a call through <cp/cp.hpp> threw.
#pragma once

#include <cp/cp.hpp>

struct Failure {
  cp_result_t result = CP_RESULT_SUCCESS;
  std::string message;
};

template <class Work>
Failure failure_of(Work work) {
  try {
    work();
  } catch (const cp::Exception& error) {
    return {error.result(), error.what()};
  }
  return {};
}

#define CHECK_FAILS(statement, code, part)                  \
  do {                                                      \
    const Failure failure = failure_of([&] { statement; }); \
    INFO(failure.message);                                  \
    CHECK(failure.result == (code));                        \
    CHECK_THAT(failure.message, contains(part));            \
  } while (false)
