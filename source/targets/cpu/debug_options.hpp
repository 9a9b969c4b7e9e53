// The build options that ask for debug information or for AddressSanitizer.
#pragma once

#include "support/text.hpp"

namespace cp::cpu {

struct DebugOptions {
  // Fails with UNSUPPORTED for another sanitizer, or a kind of debug information that the host lacks.
  explicit DebugOptions(const Strings& options);

  // Whether each of a block's threads gets a stack of its own, and no function is optimised as device code.
  bool fibers() const { return variables || sanitize; }
  // The front end's options. Clang's driver would give NVIDIA's target less than -g asks for.
  Strings for_clang() const;

  bool lines = false;      // The binary has a table of source lines.
  bool variables = false;  // It describes variables too, and is not optimised.
  bool sanitize = false;

  // The options that were read, by the step that they change, and the rest.
  Strings for_source;
  Strings for_generator;
  Strings others;
};

}  // namespace cp::cpu
