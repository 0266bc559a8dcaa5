/* See entry.h. */
#ifdef __x86_64__
#include <cet.h>

.macro FUNCTION name
    .globl \name
    .hidden \name
    .type \name, @function
    .balign 16
\name:
    .cfi_startproc
    _CET_ENDBR
.endm

.macro END name
    .cfi_endproc
    .size \name, . - \name
.endm

    .text

/* eax: the request. Returns the record's place in r11, and the time in edx:eax. */
FUNCTION entry_slow
    .cfi_undefined %rip /* a stub cannot be unwound */
    push %rbp
    mov %rsp, %rbp
    push %rcx
    push %rsi
    push %rdi
    push %r8
    push %r9
    push %r10
    and $-16, %rsp
    mov %eax, %edi
    call ring_reserve
    mov %rax, %r11
    mov %edx, %eax
    shr $32, %rdx
    lea -48(%rbp), %rsp
    pop %r10
    pop %r9
    pop %r8
    pop %rdi
    pop %rsi
    pop %rcx
    pop %rbp
    ret
END entry_slow

/* x87, SSE, AVX and AVX-512. The C library leaves AMX alone. */
#define STATE_MASK 0xe7
#define STATE_BYTES 2688
#define STATE_HEADER 512

FUNCTION entry_call
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    sub $STATE_BYTES, %rsp
    and $-64, %rsp
    cmpb $0, entry_has_wide_state(%rip)
    je 1f
    mov %rdx, %r9
    xor %edx, %edx
.irp word, 0, 1, 2, 3, 4, 5, 6, 7
    mov %rdx, STATE_HEADER + 8 * \word(%rsp)
.endr
    mov $STATE_MASK, %eax
    xsave (%rsp)
    mov %r9, %rdx
    call *%r8
    mov %rax, %r9
    xor %edx, %edx
    mov $STATE_MASK, %eax
    xrstor (%rsp)
    mov %r9, %rax
    jmp 2f
1:  fxsave (%rsp)
    call *%r8
    fxrstor (%rsp)
2:  leave
    .cfi_def_cfa %rsp, 8
    ret
END entry_call

FUNCTION entry_kernel
    mov %rcx, %rax
    syscall
    ret
END entry_kernel

#endif
    .section .note.GNU-stack, "", %progbits
