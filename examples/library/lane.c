/* Computes 2 * 3 + 1 as a vector core's lane does, through the C library. */
#include <ktsim.h>
#include <stdio.h>

int main(void) {
  const uint32_t one = ktsim_from_fp16(0x3c00);
  const uint32_t two = ktsim_from_fp16(0x4000);
  const uint32_t three = ktsim_from_fp16(0x4200);
  printf("%#x\n", ktsim_to_fp16(ktsim_fma(two, three, one)));
  return 0;
}
