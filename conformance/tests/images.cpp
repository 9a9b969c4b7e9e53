// Images and their registrations, which need no device.
#include "harness/builds.hpp"

using namespace conformance;

namespace {

Image image_at(const void* address) {
  Image found;
  ok(cpGetImageAt(address, found.out()));
  return found;
}

}  // namespace

TEST_CASE("A bad image is refused with its name", "[image][no-results]") {
  const Scratch folder;
  const auto create = [](const cp_image_desc_t& desc) {
    Image image;
    return cpImageCreate(&desc, image.out());
  };
  const std::string missing = folder.path() + "/missing.cu";
  const std::string empty = folder.write("empty.cu", "");
  fails(create({}), CP_RESULT_ERROR_INVALID_ARGUMENT, {"data", "path"});
  fails(create({.path = missing.c_str()}), CP_RESULT_ERROR_SYSTEM, {missing, "No such file"});
  fails(create({.path = folder.path().c_str()}), CP_RESULT_ERROR_SYSTEM, {folder.path()});
  fails(create({.path = empty.c_str()}), CP_RESULT_ERROR_INVALID_IMAGE, {empty, "empty"});
  fails(create({.path = "noise", .data = "a\0b", .size = 3}), CP_RESULT_ERROR_INVALID_IMAGE,
        {"noise", "NUL"});
  fails(create({.data = "text", .format = CP_FORMAT_BUNDLE}), CP_RESULT_ERROR_INVALID_IMAGE, {"BUNDLE"});
}

TEST_CASE("A registration is found by any address in it, until its image ends", "[variable][no-results]") {
  static uint32_t storage[6];
  Image first = source_image("");
  const Image second = source_image("");
  ok(register_variable(first, "table", CP_VARIABLE_KIND_DEVICE, &storage[1], 16));
  ok(register_variable(second, "table", CP_VARIABLE_KIND_DEVICE, &storage[1], 16));
  ok(cpImageRegisterKernel(first, "kernel", &storage[0]));
  CHECK(image_at(&storage[0]).get() == first.get());
  CHECK(image_at(&storage[4]).get() == first.get());
  Image none;
  fails(cpGetImageAt(&storage[5], none.out()), CP_RESULT_ERROR_NOT_FOUND);
  first.reset();
  CHECK(image_at(&storage[4]).get() == second.get());
  fails(cpGetImageAt(&storage[0], none.out()), CP_RESULT_ERROR_NOT_FOUND);
}

TEST_CASE("Registrations that disagree are refused", "[variable][no-results]") {
  static char storage[100];
  constexpr auto kind = CP_VARIABLE_KIND_DEVICE;
  constexpr auto invalid = CP_RESULT_ERROR_INVALID_ARGUMENT;
  const Image first = source_image("");
  const Image second = source_image("");
  ok(register_variable(first, "table", kind, storage, 40));
  fails(register_variable(second, "table", kind, storage, 24), invalid, {"table", "40 bytes", "24 bytes"});
  fails(register_variable(second, "other", kind, storage, 40), invalid, {"table", "other"});
  fails(register_variable(second, "other", kind, storage + 39, 4), invalid, {"table", "other"});
  fails(register_variable(second, "table", CP_VARIABLE_KIND_HOST, storage, 40), invalid, {"KIND_HOST"});
  fails(register_variable(first, "table", kind, storage + 40, 40), invalid, {"table"});
  fails(cpImageRegisterKernel(second, "kernel", storage + 8), invalid, {"kernel", "table"});
  fails(register_variable(second, "empty", kind, storage + 40, 0), invalid, {"empty", "0"});
  fails(register_variable(second, "", kind, storage + 40, 4), invalid, {"name"});
  fails(register_variable(second, "lost", kind, nullptr, 4), invalid, {"host_address"});
  fails(register_variable(second, "plain", kind, storage + 40, 4, "abcd"), invalid, {"initial_value"});
}
