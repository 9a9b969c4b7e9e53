// What an adapter asks of cp-compile, the program that runs compilers outside the caller's process:
//
//   cp-compile COMMAND TARGET FOLDER LIBRARY... -- OPTION...
//
// It reads FOLDER/input0, input1 and so on, and writes FOLDER/output0 and so on. What it prints is the log.
// Last it writes FOLDER/result: a cp_result_t, and for a failure a space and a message.
#pragma once

#include <string>
#include <vector>

#include "support/files.hpp"
#include "support/text.hpp"

namespace cp::compile {

struct Request {
  std::string command;
  std::string target;
  Strings libraries;  // Paths, loaded in this order.
  Strings options;
  Strings inputs;  // Contents.
};

inline void write_numbered(const std::string& stem, const Strings& contents) {
  for (size_t i = 0; i < contents.size(); ++i) write_file(cat(stem, i), contents[i]);
}

inline Strings read_numbered(const std::string& stem) {
  Strings contents;
  while (is_file(cat(stem, contents.size()))) contents.push_back(read_file(cat(stem, contents.size())));
  return contents;
}

}  // namespace cp::compile
