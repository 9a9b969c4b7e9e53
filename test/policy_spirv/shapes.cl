// Every shape of access that a policy reaches. Each thread reads and writes 8 KiB of its own.
typedef struct { char c; long l; short s[3]; float2 f; } Mixed;
typedef struct __attribute__((packed)) { char c; int i; short s; long l; } Packed;
typedef struct { uint words[163]; } Large;
typedef struct { uchar bytes[19]; } Odd;
typedef global char* Pointer;

#define IN(T, slot) ((global const T*)(in + 128 * (slot)))
#define OUT(T, slot) ((global T*)(out + 128 * (slot)))
#define ADD(T, slot) *OUT(T, slot) = *IN(T, slot) + (T)(1)
// The fourth element of a vector of three is padding, which a compiler may read and write.
#define ADD3(T, slot) vstore3(vload3(1, IN(T, slot)) + (T)(1), 1, OUT(T, slot))

__attribute__((noinline)) uint through_generic(const uint* from, uint i) { return from[i]; }

kernel void shapes(global const uchar* restrict in, global uchar* restrict out, uint count) {
  in += 8192 * get_global_id(0);
  out += 8192 * get_global_id(0);
  ADD(uchar, 0); ADD(ushort, 1); ADD(uint, 2); ADD(ulong, 3);
  ADD(uchar2, 4); ADD(uchar4, 5); ADD(uchar16, 6); ADD(ushort8, 7); ADD(ushort16, 8);
  ADD(uint2, 9); ADD(uint4, 10); ADD(uint16, 11); ADD(ulong2, 12); ADD(ulong8, 13);
  *OUT(float, 14) = fabs(*IN(float, 14));
  *OUT(float4, 15) = IN(float4, 15)->wzyx;
  *OUT(Pointer, 16) = *IN(Pointer, 16) + 1;
  ADD3(uchar, 17); ADD3(uint, 18); ADD3(ulong, 19);
  vstore8(vload8(count % 3, IN(uint, 20) + 1), 1, OUT(uint, 20) + 3);
  vstore4(vload4(2, IN(ushort, 21) + 1), count % 2, OUT(ushort, 21) + 1);
  *OUT(Mixed, 22) = *IN(Mixed, 22);
  OUT(Packed, 23)[1].i = IN(Packed, 23)->i + 1;
  OUT(Packed, 23)[2].s = IN(Packed, 23)->s + 1;
  OUT(Packed, 23)[3].l = IN(Packed, 23)->l + 1;
  OUT(Odd, 24)[1] = IN(Odd, 24)[2];
  *OUT(uint, 25) = through_generic(IN(uint, 25), count % 7);
  *OUT(Large, 32) = *IN(Large, 32);
  __builtin_memcpy(OUT(uchar, 40), IN(uchar, 40), count);
  __builtin_memset(OUT(uchar, 48), 0, 72);
  __builtin_memset(OUT(uchar, 49), count, count);
}
