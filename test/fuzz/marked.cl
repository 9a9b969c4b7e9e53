// A build leaves no marker of an access with a policy, so seeds.py renames these to markers afterwards.
__attribute__((noinline)) uint XZ30cp_load_needs_libcp_for_policyILj130EjE(global uint* p) { return *p; }
__attribute__((noinline)) void XZ31cp_store_needs_libcp_for_policyILj130EjE(global uint* p, uint v) { *p = v; }

kernel void k(global uint* a, global uint* b) {
  XZ31cp_store_needs_libcp_for_policyILj130EjE(b, XZ30cp_load_needs_libcp_for_policyILj130EjE(a) + b[1]);
}
