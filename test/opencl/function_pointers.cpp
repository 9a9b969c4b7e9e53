// Calls through pointers, which the SPIR-V toolchain turns into direct ones. Each kernel's choice of callee
// depends on an argument, so that the optimiser cannot make it.
#include "rig.hpp"

TEST_CASE_METHOD(Rig, "Virtual functions are called", "[language]") {
  const cp::Image image = source(R"(
    struct Shape {
      CP_DEVICE virtual uint32_t sides() const = 0;
      // Both have one type, and neither is recursive.
      CP_DEVICE virtual uint32_t twice() const { return 2 * sides(); }
      CP_DEVICE virtual ~Shape() {}
    };
    struct Triangle : Shape { CP_DEVICE uint32_t sides() const override { return 3; } };
    namespace {
    struct Paint { CP_DEVICE virtual uint32_t cost() const { return 1; } };
    struct Square : Shape, Paint {
      uint32_t* destroyed;
      CP_DEVICE uint32_t sides() const override { return 4; }
      CP_DEVICE uint32_t cost() const override { return 10 + sides(); }
      CP_DEVICE ~Square() { *destroyed = 99; }
    };
    }
    struct Base { uint32_t a = 1; CP_DEVICE virtual uint32_t get() { return a; } };
    struct Left : virtual Base { uint32_t b = 20; CP_DEVICE uint32_t get() override { return a + b; } };
    struct Right : virtual Base {};
    struct Both : Left, Right {};
    CP_KERNEL void k(uint32_t* out, bool first) {
      Triangle triangle; Square square; Paint paint; Both both; Right right;
      square.destroyed = out + 3;
      out[0] = (first ? (Shape*)&triangle : &square)->twice();
      out[1] = (first ? &paint : &square)->cost();
      out[2] = (first ? &right : &both)->get();
    })");
  const cp::Kernel kernel = build({image}, {GENERATE("-O2", "-O0")}).kernel("k");
  CHECK(run(kernel, 4, {}, true) == Words{6, 1, 1, 99});
  CHECK(run(kernel, 4, {}, false) == Words{8, 14, 21, 99});
}

TEST_CASE_METHOD(Rig, "Pointers to functions and to members are called", "[language]") {
  const cp::Kernel kernel = build({source(R"(
    struct Wide { uint32_t words[9]; };
    CP_DEVICE uint32_t next(uint32_t v) { return v + 1; }
    CP_DEVICE uint32_t twice(uint32_t v) { return v * 2; }
    CP_DEVICE Wide same(Wide w) { return w; }
    CP_DEVICE Wide raised(Wide w) { w.words[8] += 100; return w; }
    CP_VARIABLE uint32_t (*table[3])(uint32_t) = {next, twice, nullptr};
    CP_DEVICE __attribute__((noinline)) uint32_t apply(uint32_t (*f)(uint32_t), uint32_t v) { return f ? f(v) : 77; }
    struct Counter {
      uint32_t count = 5;
      CP_DEVICE uint32_t plain() { return count; }
      CP_DEVICE virtual uint32_t squared() { return count * count; }
    };
    CP_KERNEL void k(uint32_t* out, uint32_t i) {
      out[0] = table[i](10);
      out[1] = apply(table[i + 1], 20);
      out[2] = table[i] == twice;
      out[3] = (i ? raised : same)(Wide{{0, 0, 0, 0, 0, 0, 0, 0, 7}}).words[8];
      Counter counter;
      out[4] = (counter.*(i ? &Counter::squared : &Counter::plain))();
      for (uint32_t step = 0; step < 3 + i; ++step) out[5] = table[step % 2](out[5]);
    })")})
                                .kernel("k");
  CHECK(run(kernel, 6, {}, 0U) == Words{11, 40, 0, 7, 5, 3});
  CHECK(run(kernel, 6, {}, 1U) == Words{20, 77, 1, 107, 25, 6});
}

TEST_CASE_METHOD(Rig, "A virtual call reaches a class of another image", "[language]") {
  const std::string base =
      "struct Base { CP_DEVICE virtual uint32_t get() const { return 1; } };"
      "CP_DEVICE uint32_t ask(const Base& base);";
  const cp::Image caller = source(base + "CP_DEVICE uint32_t ask(const Base& base) { return base.get(); }");
  const cp::Image kernel = source(base + R"(
    struct Derived : Base { CP_DEVICE uint32_t get() const override { return 2; } };
    CP_KERNEL void k(uint32_t* out) { Base b; Derived d; out[cp_thread_id(0)] = ask(cp_thread_id(0) ? d : b); })");
  CHECK(run(build({caller, kernel}).kernel("k"), 2, {1, 2}) == Words{1, 2});
}

TEST_CASE_METHOD(Rig, "What SPIR-V cannot express is refused by name", "[language]") {
  const auto [statement, cause] = GENERATE(table<std::string, std::string>(
      {{"((void (*)())p[0])()", "a call through a pointer to no function"},
       {R"(asm volatile("nop" ::: "memory"))", "inline assembly"},
       {"auto* q = (long*)__builtin_alloca(p[0]); q[p[1]] = 1; p[0] = q[p[2]]", "a local array"}}));
  CHECK_FAILS(build({source("CP_KERNEL void k(long* p) { " + statement + "; }")}),
              CP_RESULT_ERROR_UNSUPPORTED, "'k' has " + cause);
}
