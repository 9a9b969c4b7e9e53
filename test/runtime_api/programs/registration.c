/* Registers code as flang does: with no wrapper, with names after the end, and with a host-resident variable.
 * It is plain C, and its code is PTX, so it needs the cuda adapter. */
#include <cuda_runtime_api.h>
#include <stdio.h>

void** __cudaRegisterFatBinary(void* code);
void __cudaRegisterFatBinaryEnd(void** handle);
void __cudaRegisterFunction(void** handle, const char* stub, char* device_function, const char* name,
                            int threads, void* thread, void* block, void* block_size, void* grid_size,
                            int* warp_size);
void __cudaRegisterHostVar(void** handle, const char* name, char* storage, size_t size);

static char code[] =
    ".version 8.0\n.target sm_80\n.address_size 64\n"
    ".extern .global .align 4 .u32 visits;\n"
    ".visible .entry visit(.param .u32 step) {\n"
    "  .reg .b32 %r<3>;\n"
    "  ld.param.u32 %r0, [step];\n"
    "  ld.global.u32 %r1, [visits];\n"
    "  add.s32 %r2, %r1, %r0;\n"
    "  st.global.u32 [visits], %r2;\n"
    "  ret;\n"
    "}\n";

static int visits = 40;
static char stub;

int main(void) {
  void** handle = __cudaRegisterFatBinary(code);
  __cudaRegisterFatBinaryEnd(handle);
  __cudaRegisterFunction(handle, &stub, "visit", "visit", -1, NULL, NULL, NULL, NULL, NULL);
  __cudaRegisterHostVar(handle, "visits", (char*)&visits, sizeof visits);
  const dim3 one = {1, 1, 1};
  int step = 2;
  void* arguments[] = {&step};
  if (cudaLaunchKernel(&stub, one, one, arguments, 0, NULL) || cudaDeviceSynchronize() || visits != 42)
    return 1;
  puts("passed");
  return 0;
}
