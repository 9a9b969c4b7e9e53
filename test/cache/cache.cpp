// The disk cache, as separate processes see it.
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <future>

#include "catch.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/text.hpp"
#include "support/tool.hpp"

namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

struct Cache {
  Cache() {
    fs::create_directories(folder / "first");
    fs::create_directories(folder / "second");
    cp::write_file(folder / "second/value.h", "#  include \"deep.h\"\n");
    cp::write_file(folder / "second/deep.h", "#define VALUE 1111\n");
    write_kernel("#include <value.h>\n");
  }

  void write_kernel(const std::string& head) const {
    cp::write_file(
        folder / "k.cu",
        head + "extern \"C\" __global__ void k(int* out, const int* in) { *out = *in + VALUE; }\n");
  }

  // `prefix` is a program that runs the builder.
  cp::ProcessResult run(const Words& more = {}, Words variables = {}, Words prefix = {}) const {
    prefix.insert(prefix.end(),
                  {BUILDER, target, folder / source, "-I" + folder / "first", "-I" + folder / "second"});
    prefix.insert(prefix.end(), more.begin(), more.end());
    variables.push_back("CP_CACHE_DIR=" + path);
    return cp::run_process(prefix, variables);
  }

  std::string build(const Words& more = {}, const Words& variables = {}, const Words& prefix = {}) const {
    const cp::ProcessResult result = run(more, variables, prefix);
    INFO(result.output);
    REQUIRE(result.status == 0);
    return result.output;
  }

  Words entries() const { return cp::list_folder(path); }

  cp::TemporaryFolder folder;
  std::string path = folder / "a cache/libcp";
  std::string source = "k.cu";
  std::string target = HAS_CUDA ? "sm_90" : "host";
};

std::string tool(const std::string& name) { return cp::Tool(name, cp::on_path({name}), "").path(); }

}  // namespace

TEST_CASE_METHOD(Cache, "a second process gets the same code and report, with no compiler") {
  target = GENERATE_COPY(as<std::string>(), "host", std::string(HAS_CUDA ? "sm_90" : "host"));
  const std::string cold = build({"k:in=stream"});
  CHECK_THAT(cold, contains("[miss]") && contains("stream"));
  // With nowhere for temporary files, no compiler could run as a child either.
  const std::string warm = build({"k:in=stream"}, {"TMPDIR=/nonexistent"});
  CHECK(warm == "[hit]" + cold.substr(cold.find('\n')));
  CHECK(fs::status(path).permissions() == fs::perms::owner_all);
  CHECK(fs::status(path + "/" + entries().at(0)).permissions() ==
        (fs::perms::owner_read | fs::perms::owner_write));
}

TEST_CASE_METHOD(Cache, "whatever can change the output changes the key") {
  CHECK_THAT(build(), contains("[miss]") && contains("1111"));
  CHECK_THAT(build({"-DOTHER"}), contains("[miss]"));
  CHECK_THAT(build({"k:1=stream"}), contains("[miss]"));
  cp::write_file(folder / "second/deep.h", "#define VALUE 2222\n");
  CHECK_THAT(build(), contains("[miss]") && contains("2222"));
  cp::write_file(folder / "first/value.h", "#define VALUE 3333\n");
  CHECK_THAT(build(), contains("[miss]") && contains("3333"));
  fs::remove(folder / "first/value.h");
  CHECK_THAT(build(), contains("[hit]") && contains("2222"));
  CHECK_THAT(build({"no-cache"}), contains("[miss]"));
  target = "host";
  CHECK_THAT(build({"-DOTHER"}), contains("[miss]"));
}

TEST_CASE_METHOD(Cache, "another compiler changes the key") {
  target = "host";
  const std::string compiler = folder / "clang";
  const std::string script = "#!/bin/sh\nexec " + tool("clang-19") + " \"$@\"\n";
  cp::write_file(compiler, script, 0700);
  build({}, {"CP_CLANG=" + compiler});
  CHECK_THAT(build({}, {"CP_CLANG=" + compiler}), contains("[hit]"));
  cp::write_file(compiler, script + "# upgraded\n", 0700);
  CHECK_THAT(build({}, {"CP_CLANG=" + compiler}), contains("[miss]"));
}

// The adapter holds the built-in headers. Reproducible packages and images give all files one time.
TEST_CASE_METHOD(Cache, "another build of the adapter changes the key, even with the same size and time") {
  target = "host";
  const std::string installed = folder / "libcp_adapter_host.so";
  const Words variables{"CP_ADAPTER_PATH=" + folder.path()};
  std::string adapter = cp::read_file(HOST_ADAPTER);
  const auto install = [&] {
    cp::write_file(installed, adapter, 0700);
    fs::last_write_time(installed, fs::last_write_time(HOST_ADAPTER));
  };
  install();
  build({}, variables);
  install();
  CHECK_THAT(build({}, variables), contains("[hit]"));
  constexpr std::string_view before_build_id("\3\0\0\0GNU\0", 8);  // The note's type and owner.
  const size_t note = adapter.find(before_build_id);
  REQUIRE(note != adapter.npos);
  adapter[note + before_build_id.size()] ^= 1;
  install();
  CHECK_THAT(build({}, variables), contains("[miss]"));
}

TEST_CASE_METHOD(Cache, "source whose inputs cannot be known is not cached") {
  write_kernel(GENERATE("#define NAME <value.h>\n#include NAME\n", "#define VALUE __TIME__[7]\n"));
  CHECK_THAT(build({}, {"CP_LOG=info"}), contains("is not cached, because of"));
  CHECK(entries().empty());
}

TEST_CASE_METHOD(Cache, "the system's headers do not keep source from being cached") {
  target = "host";
  write_kernel(
      "#if 0\n#include <limits.h>\n#include <math.h>\n#include <pthread.h>\n#include <stdio.h>\n"
      "#include <stdlib.h>\n#include <unistd.h>\n#include <vector>\n#endif\n#define VALUE 1\n");
  build();
  CHECK_THAT(build({}, {"CP_LOG=info"}), contains("[hit]"));
}

TEST_CASE_METHOD(Cache, "an edited header is seen, however the compiler is led to it") {
  struct Way {
    std::string target;
    Words options;
    std::string head = "#include <far.h>\n";
    Words variables = {};
    bool cached = false;
  };
  const std::string far = folder / "far";
  const std::string header = far + "/far.h";
  fs::create_directories(far);
  const std::string probe =
      "#if HAS(\"far/later.h\")\n#define VALUE 2222\n#else\n#define VALUE 1111\n#endif\n";
  const std::vector<Way> ways = {
      {"sm_90", {"-I " + far}},
      {"sm_90", {"-I" + far + ' '}},
      {"sm_90", {"--pre-include=" + header + ' '}, ""},
      {"sm_90", {"--include-path=" + far, "-Xptxas=-O1", "--use_fast_math"}, "#include <far.h>\n", {}, true},
      {"host", {"-cxx-isystem" + far}},
      {"host", {"--imacros=" + header}, ""},
      {"host", {"-Wp,-I" + far}},
      {"host", {}, "#include <far.h>\n", {"CCC_OVERRIDE_OPTIONS=+-I" + far}},
      {"host", {}, "#include <far.h>\n", {"CPATH=" + far}, true},
      {"host", {"-I" + far}, "#inc\\\nlude <far.h>\n", {}, true},
      {"host", {"-I" + far}, "int unused;\n%:include <far.h>\n", {}, true},
      {"host", {"-I" + far}, "#include <cp/kernel.h>\n", {}, true},  // It includes <stddef.h>.
      {"host", {"-isystem" + far}, "#include <far.h>\n", {}, true},
      {"host", {"-include" + header}, "", {}, true},
      {"host", {}, "#define HAS __has_include\n" + probe},
      {"host", {"-DHAS=__has_include"}, probe}};
  const Way& way = ways.at(GENERATE_COPY(range(size_t{0}, ways.size())));
  if (way.target != "host" && !HAS_CUDA) return;
  CAPTURE(way.target, way.options, way.head, way.variables);
  target = way.target;
  write_kernel(way.head);
  const bool unasked = way.head.find("kernel.h") != std::string::npos;
  for (const std::string value : {"1111", "2222"}) {
    cp::write_file(unasked ? far + "/stddef.h" : header,
                   cp::cat(unasked ? "#include_next <stddef.h>\n" : "", "#define VALUE ", value, '\n'));
    CHECK_THAT(build(way.options, way.variables), contains("[miss]") && contains(value));
    cp::write_file(far + "/later.h", "");
  }
  CHECK(entries().empty() == !way.cached);
}

TEST_CASE_METHOD(Cache, "folders that swap places change the key") {
  target = "host";
  cp::write_file(folder / "first/swapped.h", "#define VALUE 3333\n");
  cp::write_file(folder / "second/swapped.h", "#define VALUE 4444\n");
  write_kernel("#include <swapped.h>\n");
  const auto swap = [&] {
    fs::rename(folder / "first", folder / "third");
    fs::rename(folder / "second", folder / "first");
    fs::rename(folder / "third", folder / "second");
  };
  for (const std::string name : {"first", "second"}) {
    fs::rename(folder / name, folder / (name + "-real"));
    fs::create_directory_symlink(name + "-real", folder / name);
  }
  CHECK_THAT(build(), contains("3333"));
  swap();
  CHECK_THAT(build(), contains("4444"));
}

TEST_CASE_METHOD(Cache, "an option that is not known to read no file is not cached, also for IR") {
  if (!HAS_CUDA) return;
  const std::string built = build();
  source = "k.ptx";
  cp::write_file(folder / source, built.substr(built.find('\n') + 1));
  cp::write_file(folder / "options", "-O1");
  CHECK_THAT(build({"-Xptxas=--options-file=" + folder / "options"}), contains("[miss]"));
  cp::write_file(folder / "options", "--nonsense");
  CHECK_THAT(run({"-Xptxas=--options-file=" + folder / "options"}).output, contains("nonsense"));
}

TEST_CASE_METHOD(Cache, "a damaged entry is rebuilt and replaced") {
  build();
  const std::string entry = path + "/" + entries().at(0);
  const std::string good = cp::read_file(entry);
  std::string flipped = good;
  flipped[good.size() / 2] ^= 1;
  build({"-DOTHER"});
  const Words both = entries();
  const std::string other = cp::read_file(path + "/" + both.at(entry.ends_with(both[0]) ? 1 : 0));
  for (const std::string& bad : {std::string(), good.substr(0, good.size() - 1), flipped, other}) {
    cp::write_file(entry, bad);
    CHECK_THAT(build(), contains("[miss]") && contains("1111"));
    CHECK_THAT(build(), contains("[hit]"));
  }
}

TEST_CASE_METHOD(Cache, "the least recently used entry goes when the limit is passed, and no other file") {
  build({"-DA"});
  const std::string limit = cp::cat("CP_CACHE_SIZE=", fs::file_size(path + "/" + entries().at(0)) * 5 / 2);
  cp::write_file(path + "/notes.txt", std::string(1 << 20, 'x'));
  const std::string abandoned = path + "/" + std::string(64, 'a') + ".cpb.0x1.tmp";
  cp::write_file(abandoned, "half");
  fs::last_write_time(abandoned, fs::last_write_time(abandoned) - std::chrono::hours(1));
  build({"-DB"}, {limit});
  CHECK_THAT(build({"-DA"}, {limit}), contains("[hit]"));
  build({"-DC"}, {limit});
  CHECK(entries().size() == 3);
  CHECK(fs::exists(path + "/notes.txt"));
  CHECK_THAT(build({"-DA"}, {limit}), contains("[hit]"));
  CHECK_THAT(build({"-DB"}, {limit}), contains("[miss]"));
  CHECK_THAT(build({"-DA"}, {"CP_CACHE_SIZE=0"}), contains("[miss]"));
  CHECK_THAT(run({}, {"CP_CACHE_SIZE=lots"}).output, contains("CP_CACHE_SIZE is 'lots'"));
}

TEST_CASE_METHOD(Cache, "a folder that cannot be written or trusted does not stop a build") {
  SECTION("read-only, even to root") { path = "/proc/self"; }
  SECTION("a file") { cp::write_file(path = folder / "file", "x"); }
  SECTION("writable by everyone") {
    build();
    chmod(path.c_str(), 0777);
  }
  CHECK_THAT(build(), contains("[miss]") && contains("1111") && contains("builds are not being cached"));
}

TEST_CASE_METHOD(Cache, "a full disk does not stop a build") {
  build();
  const std::string entry = path + "/" + entries().at(0);
  fs::remove(entry);
  fs::create_symlink("/dev/full", entry);
  CHECK_THAT(build(), contains("1111") && contains("No space left on device"));
}

TEST_CASE_METHOD(Cache, "processes that race, and some that are killed, leave only whole entries") {
  const std::string timeout = tool("timeout");
  REQUIRE_FALSE(timeout.empty());
  std::vector<std::future<cp::ProcessResult>> racers;
  racers.reserve(4);
  for (int i = 0; i < 4; ++i) racers.push_back(std::async(std::launch::async, [&] { return run(); }));
  for (int step = 1; step <= 10; ++step) {
    run({"-DKILLED"}, {"TMPDIR=" + folder.path()}, {timeout, "--signal=KILL", cp::cat(step * 0.03)});
  }
  for (auto& racer : racers) CHECK_THAT(racer.get().output, contains("1111") && !contains("warning"));
  CHECK_THAT(build({"-DKILLED"}, {"CP_LOG=info"}), contains("1111") && !contains("not using a cache entry"));
  CHECK_THAT(build(), contains("[hit]"));
}

TEST_CASE_METHOD(Cache, "the default is under the XDG cache folder") {
  path.clear();
  build({}, {"XDG_CACHE_HOME=" + folder / "xdg"});
  CHECK(cp::list_folder(folder / "xdg/libcp").size() == 1);
  build({}, {"XDG_CACHE_HOME=", "HOME=" + folder / "home"});
  CHECK(cp::list_folder(folder / "home/.cache/libcp").size() == 1);
}
