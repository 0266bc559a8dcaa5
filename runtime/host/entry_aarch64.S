/* See entry.h. */
#ifdef __aarch64__
    .arch_extension sve

.macro FUNCTION name
    .globl \name
    .hidden \name
    .type \name, %function
    .balign 16
\name:
    .cfi_startproc
    hint #34 /* bti c */
.endm

.macro END name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro GENERAL op
    \op x0, x1, [sp, #16]
    \op x2, x3, [sp, #32]
    \op x4, x5, [sp, #48]
    \op x6, x7, [sp, #64]
    \op x8, x9, [sp, #80]
    \op x10, x11, [sp, #96]
    \op x12, x18, [sp, #112]
.endm

.macro NEON op
.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \op q\n, [sp, #16 * \n]
.endr
.endm

/* The predicates and the first-fault register take three vectors' room, at the bottom. */
.macro SVE op
.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \op z\n, [sp, #3 + \n, mul vl]
.endr
.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    \op p\n, [sp, #\n, mul vl]
.endr
.endm

    .text

/* w17: the request. Returns the record's place in x15, and the time in x17. */
FUNCTION entry_slow
    .cfi_undefined x30 /* a stub cannot be unwound */
    stp x29, x30, [sp, #-128]!
    mov x29, sp
    GENERAL stp
    mov w0, w17
    bl ring_reserve
    mov x15, x0
    mov x17, x1
    GENERAL ldp
    ldp x29, x30, [sp], #128
    ret
END entry_slow

FUNCTION entry_call
    stp x29, x30, [sp, #-16]!
    mov x29, sp
    .cfi_def_cfa x29, 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    adrp x9, entry_has_wide_state
    ldrb w9, [x9, :lo12:entry_has_wide_state]
    cbz w9, 1f
    addvl sp, sp, #-32
    addvl sp, sp, #-3
    SVE str
    rdffr p0.b
    str p0, [sp, #16, mul vl]
    blr x4
    ldr p0, [sp, #16, mul vl]
    wrffr p0.b
    SVE ldr
    b 2f
1:  sub sp, sp, #512
    NEON str
    blr x4
    NEON ldr
2:  mov sp, x29
    ldp x29, x30, [sp], #16
    .cfi_def_cfa sp, 0
    ret
END entry_call

FUNCTION entry_kernel
    mov x8, x3
    svc #0
    ret
END entry_kernel

/* Without this note, linking with libnanolap.a would turn off the whole program's branch guards. */
    .section .note.gnu.property, "a", %note
    .balign 8
    .long 4, 16, 5 /* NT_GNU_PROPERTY_TYPE_0 */
    .asciz "GNU"
    .long 0xc0000000, 4, 3, 0 /* GNU_PROPERTY_AARCH64_FEATURE_1_AND: BTI and PAC */
#endif
    .section .note.GNU-stack, "", %progbits
