// Registration with enough variables for the loader's indexes to grow, split and shrink.
#include <numeric>
#include <random>

#include "catch.hpp"
#include "failure.hpp"

TEST_CASE("addresses and names are found right while images come and go in a random order") {
  constexpr size_t count = 3000;
  struct Cell {
    int variable[2];
    int gap;
  };
  std::vector<Cell> cells(count);
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(1));

  // Runs of 100 neighbours share an image, so that releasing one empties whole stretches of addresses.
  std::array<cp::Image, 3> images;
  const auto image_of = [&](size_t cell) -> cp::Image& { return images[cell / 100 % images.size()]; };
  const auto name_of = [](size_t cell) { return "v" + std::to_string(cell); };
  const auto image_at = [](const void* address) {
    cp_image_handle_t found = nullptr;
    cpGetImageAt(address, &found);
    return cp::Image(found).get();
  };
  const auto wrong_answers = [&] {
    return std::ranges::count_if(order, [&](size_t cell) {
      return image_at(&cells[cell].variable[1]) != image_of(cell).get() || image_at(&cells[cell].gap);
    });
  };
  const auto renew = [&](cp::Image& image) {
    image = cp::Image::from_code("int unused;", "many.cu");
    for (const size_t cell : order) {
      if (&image_of(cell) == &image) image.register_variable(name_of(cell), cells[cell].variable);
    }
  };

  for (cp::Image& image : images) renew(image);
  CHECK(wrong_answers() == 0);
  for (const size_t cell : {size_t{0}, count / 2, count - 1}) {
    CHECK_NOTHROW(image_of(cell).register_variable(name_of(cell), cells[cell].variable));
    CHECK_FAILS(image_of(cell).register_variable(name_of(cell), cells[cell].gap),
                CP_RESULT_ERROR_INVALID_ARGUMENT, "already registers");
    CHECK_FAILS(image_of(cell).register_variable("other", cells[cell].variable[1]),
                CP_RESULT_ERROR_INVALID_ARGUMENT, "overlaps");
  }
  for (cp::Image& image : images) {
    image = {};
    CHECK(wrong_answers() == 0);
  }
  renew(images[1]);
  CHECK(wrong_answers() == 0);
}

TEST_CASE("an address that several images register belongs to the earliest that lives") {
  int variable = 0;
  std::array<cp::Image, 3> images;
  for (cp::Image& image : images)
    (image = cp::Image::from_code("int v;", "v.cu")).register_variable("v", variable);
  const auto owner = [&] {
    cp_image_handle_t found = nullptr;
    cpGetImageAt(&variable, &found);
    return cp::Image(found).get();
  };
  images[1] = {};
  CHECK(owner() == images[0].get());
  images[0] = {};
  CHECK(owner() == images[2].get());
  images[2] = {};
  CHECK(owner() == nullptr);
}
