; Each kernel moves `size` bytes, or a fixed number, from `in` to `out` by one shape of access.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @uniform(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out, i64 %size) {
  %value = load i64, ptr addrspace(1) %in, align 8
  store i64 %value, ptr addrspace(1) %out, align 8
  ret void
}

define amdgpu_kernel void @vector(ptr addrspace(1) %in, ptr addrspace(1) %out, i64 %size) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr <7 x float>, ptr addrspace(1) %in, i32 %lane
  %value = load <7 x float>, ptr addrspace(1) %from, align 16
  store <7 x float> %value, ptr addrspace(1) %out, align 4
  ret void
}

define amdgpu_kernel void @neighbours(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out, i64 %size) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i64, ptr addrspace(1) %in, i32 %lane
  %from.next = getelementptr i32, ptr addrspace(1) %from, i32 1
  %out.next = getelementptr i32, ptr addrspace(1) %out, i32 1
  %first = load i32, ptr addrspace(1) %from, align 8
  %second = load i32, ptr addrspace(1) %from.next, align 4
  store i32 %first, ptr addrspace(1) %out, align 8
  store i32 %second, ptr addrspace(1) %out.next, align 4
  ret void
}

define amdgpu_kernel void @generic(ptr %in, ptr %out, i64 %size) {
  %value = load <2 x ptr>, ptr %in, align 8
  store <2 x ptr> %value, ptr %out, align 2
  ret void
}

define amdgpu_kernel void @fixed_copy(ptr addrspace(1) %in, ptr addrspace(1) %out, i64 %size) {
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) align 16 %out, ptr addrspace(1) align 16 %in, i64 31, i1 false)
  ret void
}

define amdgpu_kernel void @copy(ptr addrspace(1) %in, ptr addrspace(1) %out, i64 %size) {
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) align 4 %out, ptr addrspace(1) align 8 %in, i64 %size, i1 false)
  ret void
}

define amdgpu_kernel void @move(ptr addrspace(1) %in, ptr addrspace(1) %out, i64 %size) {
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) %out, ptr addrspace(1) %in, i64 %size, i1 false)
  ret void
}

define amdgpu_kernel void @fill(ptr addrspace(1) %in, ptr addrspace(1) %out, i64 %size) {
  %byte = load i8, ptr addrspace(1) %in, align 1
  call void @llvm.memset.p1.i64(ptr addrspace(1) align 8 %out, i8 %byte, i64 %size, i1 false)
  ret void
}

define amdgpu_kernel void @masked(ptr addrspace(1) %in, ptr addrspace(1) %out, i64 %size) {
  %low = trunc i64 %size to i4
  %mask = bitcast i4 %low to <4 x i1>
  %value = call <4 x i32> @llvm.masked.load.v4i32.p1(ptr addrspace(1) %in, i32 4, <4 x i1> %mask, <4 x i32> zeroinitializer)
  %places = getelementptr i32, ptr addrspace(1) %out, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  call void @llvm.masked.scatter.v4i32.v4p1(<4 x i32> %value, <4 x ptr addrspace(1)> %places, i32 4, <4 x i1> %mask)
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.memcpy.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)
declare void @llvm.memmove.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i1)
declare void @llvm.memset.p1.i64(ptr addrspace(1), i8, i64, i1)
declare <4 x i32> @llvm.masked.load.v4i32.p1(ptr addrspace(1), i32, <4 x i1>, <4 x i32>)
declare void @llvm.masked.scatter.v4i32.v4p1(<4 x i32>, <4 x ptr addrspace(1)>, i32, <4 x i1>)
