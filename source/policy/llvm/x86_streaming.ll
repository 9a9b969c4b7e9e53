; What x86.cpp calls for accesses that have no single instruction. This goes to the code generator as it is.

; Writes %size bytes with non-temporal stores. %advance is -1 for a copy, and 0 to repeat 16 equal bytes.
define internal void @cp.x86.stream(ptr %to, ptr %from, i64 %size, i64 %advance) nounwind {
entry:
  br label %next
next:
  %done = phi i64 [ 0, %entry ], [ %after16, %sixteen ], [ %after4, %four ], [ %after1, %one ]
  %left = sub i64 %size, %done
  %ended = icmp eq i64 %left, 0
  br i1 %ended, label %exit, label %more
more:
  %at = getelementptr i8, ptr %to, i64 %done
  %offset = and i64 %done, %advance
  %source = getelementptr i8, ptr %from, i64 %offset
  %address = ptrtoint ptr %at to i64
  %lane = and i64 %address, 15
  %aligned = icmp eq i64 %lane, 0
  %has16 = icmp uge i64 %left, 16
  %whole = and i1 %aligned, %has16
  br i1 %whole, label %sixteen, label %narrow
sixteen:
  %vector = load <2 x i64>, ptr %source, align 1
  call void asm sideeffect "movntdq $1, $0", "=*m,x"(ptr elementtype(<2 x i64>) %at, <2 x i64> %vector)
  %after16 = add i64 %done, 16
  br label %next
narrow:
  ; Single bytes are slow, so they are used only to reach an alignment that pays.
  %odd = and i64 %address, 3
  %even = icmp eq i64 %odd, 0
  %short = icmp ult i64 %left, 64
  %has4 = icmp uge i64 %left, 4
  %worth = or i1 %even, %short
  %word = and i1 %worth, %has4
  br i1 %word, label %four, label %one
four:
  %integer = load i32, ptr %source, align 1
  call void asm sideeffect "movnti $1, $0", "=*m,r"(ptr elementtype(i32) %at, i32 %integer)
  %after4 = add i64 %done, 4
  br label %next
one:
  ; maskmovdqu may fault on bytes that it does not write, so it is given the aligned 16 that hold this one.
  %byte = load i8, ptr %source, align 1
  %bytes = insertelement <16 x i8> zeroinitializer, i8 %byte, i64 %lane
  %mask = insertelement <16 x i8> zeroinitializer, i8 -1, i64 %lane
  %start = sub i64 %address, %lane
  call void asm sideeffect "maskmovdqu $1, $0", "x,x,{di},~{memory}"(<16 x i8> %bytes, <16 x i8> %mask, i64 %start)
  %after1 = add i64 %done, 1
  br label %next
exit:
  ret void
}

; Writes the elements of %size bytes whose bit in %mask is set.
define internal void @cp.x86.stream.masked(ptr %to, ptr %from, i64 %size, i64 %mask) nounwind {
entry:
  br label %next
next:
  %bits = phi i64 [ %mask, %entry ], [ %rest, %step ]
  %offset = phi i64 [ 0, %entry ], [ %following, %step ]
  %ended = icmp eq i64 %bits, 0
  br i1 %ended, label %exit, label %more
more:
  %set = trunc i64 %bits to i1
  br i1 %set, label %write, label %step
write:
  %at = getelementptr i8, ptr %to, i64 %offset
  %source = getelementptr i8, ptr %from, i64 %offset
  call void @cp.x86.stream(ptr %at, ptr %source, i64 %size, i64 -1)
  br label %step
step:
  %rest = lshr i64 %bits, 1
  %following = add i64 %offset, %size
  br label %next
exit:
  ret void
}

; Hints each line of a range: to keep it if %keep, and otherwise to stream it.
define internal void @cp.x86.prefetch(ptr %from, i64 %size, i1 %keep) nounwind {
entry:
  br label %next
next:
  %done = phi i64 [ 0, %entry ], [ %after, %kept ], [ %after, %streamed ]
  %at = getelementptr i8, ptr %from, i64 %done
  %after = add i64 %done, 64
  %ended = icmp uge i64 %done, %size
  br i1 %ended, label %exit, label %more
more:
  br i1 %keep, label %kept, label %streamed
kept:
  call void asm sideeffect "prefetcht0 $0", "*m"(ptr elementtype(i8) %at)
  br label %next
streamed:
  call void asm sideeffect "prefetchnta $0", "*m"(ptr elementtype(i8) %at)
  br label %next
exit:
  ret void
}
