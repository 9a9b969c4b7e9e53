// How a tuning's lines join a policy file that has others.
#include "tools/policy_file.hpp"

#include "catch.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace {

// After tuning the kernel k with 64 blocks, with `line` as the winner.
std::string merged(const std::string& earlier, const std::string& line, bool underlay = false) {
  const cp::TemporaryFolder folder;
  cp::write_file(folder / "app.policy", earlier);
  const std::string file = cp::cat("version 2\n", line.empty() ? "" : "host ", line);
  const cp_tuning_info_t info{.policies = line.c_str(), .policy_file = file.c_str()};
  return cp::tools::merged_policy_file(folder / "app.policy", info, "host", underlay, {{"k", 64, 64}});
}

const std::string kLine = "k:0=stream for 64 blocks\n";

}  // namespace

TEST_CASE("only lines that hold at the tuned size are replaced, also where the default stays") {
  const std::string others = "version 2\nhost k:0=keep for 65.. blocks\nhost other:0=keep\n";
  const std::string earlier = others + "host k:1=keep for 64 blocks\nhost k:2=keep\n";
  CHECK(merged(earlier, kLine) == others + "host " + kLine);
  CHECK(merged(earlier, "") == others);
}

TEST_CASE("a line with a wider range keeps the sizes that were not tuned") {
  CHECK(merged("version 2\nhost k:1=keep for 8..4096 blocks # mine\n", "") ==
        "version 2\nhost k:1=keep for 8..63 blocks # mine\nhost k:1=keep for 65..4096 blocks # mine\n");
}

TEST_CASE("a line for all sizes that the kernel was timed with stays under the new one") {
  const std::string general = "version 2\nhost k:0=keep\n";
  CHECK(merged(general + "host k:0=keep for 64 blocks\n", kLine, true) == general + "host " + kLine);
}

TEST_CASE("a file that gets a line with sizes says that it is of version 2") {
  const std::string rest = "\r\na:0=keep\r\n";
  CHECK(merged("\xEF\xBB\xBF# mine\r\n Version 1 # old" + rest, kLine) ==
        "\xEF\xBB\xBF# mine\r\n version 2 # old" + rest + "host " + kLine);
  CHECK(merged("\xEF\xBB\xBFversioned:0=keep\n", kLine) ==
        "\xEF\xBB\xBFversion 2\nversioned:0=keep\nhost " + kLine);
}
