#include "tools/status.hpp"

#include <cp/cp.hpp>
#include <iostream>

#include "support/text.hpp"
#include "tools/commands.hpp"

namespace cp::tools {

int complain() {
  const auto say = [](const char* message, int status) {
    std::cerr << cat("cpctl: ", trim(message), '\n');
    return status;
  };
  try {
    throw;
  } catch (const UsageError& error) {
    return say(error.what(), exit_bad_usage);
  } catch (const Failure& error) {
    return say(error.what(), error.status);
  } catch (const Exception& error) {
    const bool refused =
        error.result() == CP_RESULT_ERROR_UNSUPPORTED || error.result() == CP_RESULT_ERROR_POLICY_REFUSED;
    return say(error.what(), refused ? exit_refused : exit_failed);
  } catch (const std::bad_alloc&) {
    return say("out of host memory", exit_failed);
  } catch (const std::exception& error) {
    return say(error.what(), exit_failed);
  }
}

}  // namespace cp::tools
