target triple = "x86_64-unknown-linux-gnu"
%S = type { i32, ptr, [2 x <4 x float>] }
@g = global %S zeroinitializer, align 16
@t = constant [1 x ptr] [ptr getelementptr (i8, ptr @g, i64 8)]
@"a b" = alias i32, ptr @g
define internal ptr @f(ptr %0) #0 {
  %2 = load i16, ptr %0
  ret ptr %0
}
define void @k(ptr %a, ptr noalias %b, i64 %i, <4 x i1> %m, ptr byval(%S) %s) {
e:
  %l = alloca %S
  store ptr %b, ptr %l
  %v = call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %a, i32 4, <4 x i1> %m, <4 x i32> poison)
  %ps = getelementptr i32, ptr %a, <4 x i32> %v
  call void @llvm.masked.scatter.v4i32.v4p0(<4 x i32> %v, <4 x ptr> %ps, i32 4, <4 x i1> %m)
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %b, ptr %a, i64 32, i1 false)
  call void @llvm.memset.p0.i64(ptr %a, i8 0, i64 %i, i1 false)
  %mk = call i32 @_Z30cp_load_needs_libcp_for_policyILj130EjET0_PKS0_(ptr %b)
  call void @_Z31cp_store_needs_libcp_for_policyILj130EjEvPT0_S0_(ptr %b, i32 %mk)
  %o = atomicrmw add ptr %a, i32 1 monotonic
  switch i32 %o, label %x [
    i32 1, label %n
  ]
n: ; preds
  %p = phi ptr [ %a, %e ], [ %q, %n ]
  %q = getelementptr inbounds %S, ptr %p, i64 %i, i32 2, i32 1
  %w = load <8 x float>, ptr %q, align 32, !nontemporal !0
  %r = call ptr @f(ptr %b)
  %z = call ptr @f(ptr %a)
  store <8 x float> %w, ptr %r, align 32
  %in = getelementptr i8, ptr %s, i64 8
  %u = load ptr, ptr %in
  %n1 = ptrtoint ptr %u to i64
  %n2 = add i64 %n1, 4
  %n3 = inttoptr i64 %n2 to ptr
  %c = select i1 true, ptr %n3, ptr @g
  %ag = insertvalue { ptr, i32 } poison, ptr %c, 0
  %ex = extractvalue { ptr, i32 } %ag, 0
  store volatile i8 1, ptr %ex
  br i1 false, label %n, label %x
x:
  ret void
}
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
attributes #0 = { noinline }
!0 = !{i32 1}
