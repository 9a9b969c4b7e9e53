// What the loader makes of image files and of CP_POLICY_FILE, as an adapter sees it.
#include "child.hpp"
#include "support/text.hpp"

using namespace std::string_literals;

namespace {

std::string build(const StandIns& folder, const std::string& file, const std::string& contents,
                  cp_result_t expected, const Strings& parts) {
  INFO(file << ": " << contents);
  cp::write_file(folder / file, contents);
  return probe({"build", folder / file}, {"CP_ADAPTER=alpha", folder.setting()}, expected, parts);
}

}  // namespace

TEST_CASE("An image's format is told from its contents, or else its name") {
  const StandIns folder({"alpha"});
  for (const auto& [file, contents, format] : std::vector<std::tuple<std::string, std::string, cp_format_t>>{
           {"k", "#include <cp/kernel.h>\n", CP_FORMAT_SOURCE},
           {"k", "// .version 8.0\nint x;", CP_FORMAT_SOURCE},
           {"k", "/*/ never closed", CP_FORMAT_SOURCE},
           {"k", "//\n// by nvcc\n/* more */\r\n.version 8.0\n", CP_FORMAT_PTX},
           {"k.ptx", ".target sm_90", CP_FORMAT_PTX},
           {"k", "; ModuleID = 'k'\nsource_filename = \"k\"\n", CP_FORMAT_LLVM_IR},
           {"k", "define void @k() { ret void }", CP_FORMAT_LLVM_IR},
           {"k.cl", "kernel void k() {}", CP_FORMAT_OPENCL_C},
           {"k", "\x03\x02\x23\x07\0\0\1\0"s, CP_FORMAT_SPIRV},
           {"k.ptx", "\177ELF\2\1\1\0"s, CP_FORMAT_BINARY},
           {"k", "\x50\xED\x55\xBA\1\0"s, CP_FORMAT_BINARY},
           {"k", "__CLANG_OFFLOAD_BUNDLE__\0"s, CP_FORMAT_BINARY},
           {"k", "\211CPB\r\n\x1a\n\0"s, CP_FORMAT_BUNDLE}}) {
    build(folder, file, contents, CP_RESULT_SUCCESS,
          {cp::cat("format ", format, ", ", contents.size(), " bytes")});
  }
}

TEST_CASE("A byte-order mark and final NULs are no part of a text") {
  build(StandIns({"alpha"}), "k", "\xEF\xBB\xBF.version 8.0\0\0"s, CP_RESULT_SUCCESS,
        {cp::cat("format ", CP_FORMAT_PTX, ", 12 bytes")});
}

TEST_CASE("A file that is no image is explained") {
  const StandIns folder({"alpha"});
  for (const auto& [contents, reason] : {std::pair{" \n"s, "empty"},
                                         {"\0\0"s, "empty"},
                                         {"BC\xC0\xDE"s, "llvm-dis"},
                                         {"\xFF\xFEi\0n\0"s, "UTF-16"},
                                         {"PK\3\4\0x"s, "byte 4 is NUL"}}) {
    build(folder, "odd.bin", contents, CP_RESULT_ERROR_INVALID_IMAGE, {"odd.bin", reason});
  }
}

TEST_CASE("CP_POLICY_FILE reaches the adapter, or fails the build") {
  const StandIns folder({"alpha", "plain"});
  const std::string path = folder / "tuned.policy";
  cp::write_file(folder / "k.cu", "int x;");
  const auto build_on = [&](const std::string& adapter, cp_result_t expected, const Strings& parts) {
    return probe({"build", folder / "k.cu"},
                 {"CP_ADAPTER=" + adapter, "CP_POLICY_FILE=" + path, folder.setting()}, expected, parts);
  };
  build_on("alpha", CP_RESULT_ERROR_SYSTEM, {"CP_POLICY_FILE", path, "No such file"});

  cp::write_file(path, "k:0=stream");
  build_on("alpha", CP_RESULT_SUCCESS, {"policy file " + path + ": k:0=stream"});
  build_on("plain", CP_RESULT_ERROR_UNSUPPORTED, {"plain adapter has no policies", path});

  cp::write_file(path, "# nothing is asked for\n");
  CHECK_THAT(build_on("plain", CP_RESULT_SUCCESS, {}), !contains("policy file"));

  cp::write_file(path, "\nk:0=straem");
  build_on("alpha", CP_RESULT_ERROR_INVALID_POLICY, {path + ":2", "did you mean 'stream'"});
  cp::write_file(path, "k\0:\0"s);
  build_on("alpha", CP_RESULT_ERROR_INVALID_POLICY, {path, "UTF-16"});
}
