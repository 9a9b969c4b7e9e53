// What the host and SPIR-V share of their warps. The functions declared first are defined nowhere: the build
// turns each call into a pause, during which the result is computed for the lanes that met. The includer
// defines __CP_PAUSE, their attributes.
#pragma once
#pragma clang system_header

extern "C" {
__CP_PAUSE void __cp_warp_sync(unsigned __mask);
__CP_PAUSE unsigned __cp_warp_shuffle(unsigned __mask, unsigned __value, unsigned __lane);
__CP_PAUSE unsigned __cp_warp_add(unsigned __mask, unsigned __value);
__CP_PAUSE unsigned __cp_warp_min(unsigned __mask, unsigned __value);
__CP_PAUSE unsigned __cp_warp_max(unsigned __mask, unsigned __value);
__CP_PAUSE unsigned __cp_warp_and(unsigned __mask, unsigned __value);
__CP_PAUSE unsigned __cp_warp_or(unsigned __mask, unsigned __value);
__CP_PAUSE unsigned __cp_warp_xor(unsigned __mask, unsigned __value);
__CP_PAUSE unsigned __cp_warp_active();
}

__CP_INLINE unsigned __cp_lane() {
  const unsigned __row = __CP_READ_INDEX(tid, y) + __CP_READ_INDEX(ntid, y) * __CP_READ_INDEX(tid, z);
  return (__CP_READ_INDEX(tid, x) + __CP_READ_INDEX(ntid, x) * __row) % 32;
}

__CP_INLINE unsigned __cp_ballot(unsigned __mask, bool __predicate) {
  return __cp_warp_or(__mask, unsigned(__predicate) << __cp_lane());
}
