// The program that the benchmark runs, with and without `cpctl exec`. It uses the driver as a static CUDA
// runtime does.
#pragma once

namespace cp::bench {

// Loads the code in a file and launches its kernel `copy` once. Prints the seconds that the driver took to
// start and to end its context.
void start_and_launch(const char* path);

// The launch function that the program is given takes turns with the driver's own. Prints whether they
// differ, the nanoseconds of the driver's, and the quartiles and median of how many more the given one takes.
void time_launches(const char* path);

}  // namespace cp::bench
