/* cp-bench-startup LOADER: prints the seconds that a C program takes to load it and register an image. */
#define _POSIX_C_SOURCE 200809L
#include <cp/adapter.h>
#include <dlfcn.h>
#include <stdio.h>
#include <time.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char** argv) {
  static int variable;
  const cp_image_desc_t code = {.data = "__device__ int variable;"};
  const cp_variable_desc_t registration = {
      .name = "variable", .host_address = &variable, .size = sizeof variable};
  cp_image_handle_t image = NULL;
  cp_dispatch_t api;

  const double start = now();
  void* const loader = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
  if (!loader) {
    fprintf(stderr, "%s\n", argc == 2 ? dlerror() : "usage: cp-bench-startup LOADER");
    return 1;
  }
  *(void**)&api.ImageCreate = dlsym(loader, "cpImageCreate");
  *(void**)&api.ImageRegisterVariable = dlsym(loader, "cpImageRegisterVariable");
  if (api.ImageCreate(&code, &image) || api.ImageRegisterVariable(image, &registration)) return 1;
  printf("%.9f\n", now() - start);
  return 0;
}
