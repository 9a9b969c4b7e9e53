// The code in stored bundles still loads, builds again and runs.
#include <cmath>
#include <set>

#include "catch.hpp"
#include "samples.hpp"
#include "support/files.hpp"
#include "support/text.hpp"

namespace cp::stored {
namespace {

// That bundle of each version.
std::vector<std::string> samples(const std::string& name) {
  std::vector<std::string> paths;
  for (int version = 1; is_file(cat("test/stored/", version, "/sample.cu")); ++version)
    paths.push_back(cat("test/stored/", version, '/', name, ".bundle"));
  REQUIRE(!paths.empty());
  return paths;
}

// "variant operand requested" of each access to an operand that was changed.
std::set<std::string> applied(const Program& program, Device device) {
  std::set<std::string> lines;
  for (const cp_report_entry_t& entry : program.report(device)) {
    if (entry.outcome == CP_OUTCOME_APPLIED && is_one_of(entry.operand, {"in", "out"}))
      lines.insert(cat(entry.variant, ' ', entry.operand, ' ', policy::flags_to_string(entry.requested)));
  }
  return lines;
}

void check_runs(Device device, const std::string& bundle) {
  const Context context(device);
  Variables variables;
  const Image image = variables.image_of(bundle, "stored.bundle");
  const Program program(context, image);
  program.build();
  *variables.managed = 300;
  *variables.outside = 50;
  const Buffer<int> in(context, 8);
  const Buffer<int> out(context, 8);
  const Queue queue(context);
  queue.write(in, {1, 2, 3, 4, 5, 6, 7, 8});
  std::vector<Kernel> kernels = {program.kernel("mirror")};
  if (!build::read_bundle(bundle, "").at(0).job.rules.empty()) kernels.push_back(kernels[0].variant("plain"));
  const struct {
    char factor = 2;
    long long addend = 600000;
  } step;
  const int base = 600350 + (device.has(CP_FEATURE_SPECIALIZATION) ? 40000 : 0);
  for (const Kernel& kernel : kernels) {
    queue.fill(out, -base);
    queue.launch(kernel, {2, 4, 16}, in, out, step);
    std::vector<int> got = queue.read(out);
    for (int& each : got) each -= base;
    CHECK(got == std::vector{2008, 1006, 2004, 1002, 2016, 1014, 2012, 1010});
  }
  CHECK(queue.read<int>(program.variable("calls")) == 5 + 16 * static_cast<int>(kernels.size()));
  if (std::string_view(device.adapter()) != "host") return;
  const Buffer<float> x(context, 1);
  queue.write(x, {1});
  queue.launch(program.kernel("runtime"), {}, x);
  CHECK(std::abs(queue.read(x)[0] - 2.7182818) < 1e-6);
}

std::vector<std::string> samples_for(Device device) {
  const std::string adapter = device.adapter();
  return samples(adapter == "cuda"         ? "sm_90"
                 : adapter == "hip"        ? "gfx942"
                 : adapter == "level_zero" ? "pvc"
                                           : adapter);
}

}  // namespace

TEST_CASE("A stored bundle gives its own binary and report, and takes a new policy", "[offline]") {
  const std::string target(GENERATE(from_range(split(TARGETS, ','))));
  const Device device = Device::offline(target);
  for (const std::string& path : samples(target)) {
    INFO(path);
    const std::string bundle = read_file(path);
    Variables variables;
    const Program program(Context(device), variables.image_of(bundle, path));
    program.build();
    CHECK(program.output(device, CP_OUTPUT_BINARY) == build::read_bundle(bundle, path).at(0).binary);
    std::set<std::string> expected = applied(program, device);
    CHECK(expected.contains(" out stream"));
    CHECK(expected.contains("plain in cached"));

    const Program bare(Context(device),
                       variables.image_of(program.output(device, CP_OUTPUT_BINARY), "binary"));
    bare.build();
    CHECK(bare.kernels(device).size() == program.kernels(device).size());
    CHECK(bare.variables(device).size() == program.variables(device).size());

    program.build({.policies = {"mirror:in=load.stream"}});
    expected.insert(" in stream");
    CHECK(applied(program, device) == expected);
  }
}

TEST_CASE("A stored binary runs", "[binary]") {
  const Device device = Device::best();
  for (const std::string& path : samples_for(device)) check_runs(device, read_file(path));
}

TEST_CASE("Stored host code with warp functions runs, from its binary and from its IR", "[warps]") {
  const Device device = Device::all().back();
  REQUIRE(std::string_view(device.adapter()) == "host");
  const std::string path = cat("test/stored/", GENERATE(1, 2, 3), "/warps.bundle");
  build::Artifact entry = build::read_bundle(read_file(path), path).at(0);
  entry.target = GENERATE("host", "elsewhere");
  CAPTURE(path, entry.target);
  const Context context(device);
  const Program program(context, Image::from_code(build::write_bundle(entry), path));
  program.build();
  const Buffer<int> out(context, 64);
  const Queue queue(context);
  queue.fill(out, 0);
  queue.launch(program.kernel("warps"), {1, 64}, out);
  const std::vector<int> got = queue.read(out);
  for (int t = 0; t < 64; ++t) CHECK(got[t] == (t ^ 1) + 800);
}

TEST_CASE("Stored IR builds and runs where its binary cannot", "[ir]") {
  const Device device = Device::best();
  for (const std::string& path : samples_for(device)) {
    build::Artifact entry = build::read_bundle(read_file(path), path).at(0);
    if (std::string_view(device.adapter()) == "opencl") entry.job.target = "an-earlier-driver";
    entry.target = "elsewhere";
    check_runs(device, build::write_bundle(entry));
  }
}

}  // namespace cp::stored
