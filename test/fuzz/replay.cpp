// Stands in for libFuzzer in an ordinary build: feeds each file to the target, and prints those it refuses.
#include <cstdio>

#include "support/files.hpp"
#include "target.hpp"

int main(int count, char** paths) {
  for (int at = 1; at < count; ++at) {
    std::fprintf(stderr, "%s\n", paths[at]);
    if (!cp::fuzz::feed(cp::read_file(paths[at]))) std::puts(paths[at]);
  }
}
