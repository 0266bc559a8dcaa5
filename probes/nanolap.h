/* nanolap's probes. This file is all that a program needs: it builds and runs with no library.
 *
 *   NANOLAP_BEGIN(name)                  a transaction starts on this thread
 *   NANOLAP_BEGIN_AT(name, realtime_ns)  the same, with an earlier point, name.arrived
 *   NANOLAP_END(name)                    it ends
 *   NANOLAP_CANCEL(name)                 it was no transaction after all
 *   NANOLAP_PROBE(name)                  a point
 *   NANOLAP_DATA(name, a)                a point with an integer or a pointer
 *   NANOLAP_DATA2(name, a, b)            a point with two
 *   NANOLAP_TAG(name, text, length)      a point with up to 16 bytes of text
 *   NANOLAP_SCOPE(name)                  a region, from here to the end of the block
 *   NANOLAP_TXN_SCOPE(name)              a region that is also a transaction
 *   NANOLAP_SUSPEND(name, key)           the transaction leaves this thread,
 *   NANOLAP_RESUME(name, key)            and continues on this one
 *   NANOLAP_FANOUT(name, key)            each resume of the key continues a copy
 *   NANOLAP_PARK(name, key)              the next resume continues all that are parked on the key
 *
 * -DNANOLAP_DISABLE compiles them out. -DNANOLAP_NO_PATCH makes them test a flag, for hosts that
 * forbid changing code. Arguments are evaluated once in every case. Names that end in an
 * underscore are private.
 *
 * Design. A site is one instruction that does nothing until the runtime turns it into a jump to
 * the site's stub. An ELF note tells the runtime of both. The runtime gives each stub a token: the
 * probe's id, and the offset of the runtime's thread-local state (runtime/thread_state.h).
 *
 * The stub first checks that the thread's state belongs to the current recording, which it does
 * not after any kind of fork. One add to the cursor, atomic against signals, then both reserves
 * the record and tells whether the chunk was full. If either check fails, the runtime's slow path
 * finds the place and reads the clock. The header word, 48 bits of time over the id, is stored
 * last and commits the record. A payload is preceded by a marker that gives its size, so that the
 * collector can step over a probe that a signal interrupted. */
#ifndef NANOLAP_H
#define NANOLAP_H

#include <stdint.h>

/* clang-format off */

/* The numbers are those of enum probe_kind. */
#define NANOLAP_PROBE(name)                 NANOLAP_POINT_(#name, 1)
#define NANOLAP_DATA(name, a)               NANOLAP_VALUE_(#name, 2, "", a)
#define NANOLAP_DATA2(name, a, b)           NANOLAP_VALUES_(#name, 3, a, b)
#define NANOLAP_TAG(name, text, length)     NANOLAP_QUIET_ NANOLAP_TEXT_(#name, 4, text, length) NANOLAP_LOUD_
#define NANOLAP_SCOPE(name)                 NANOLAP_SCOPE_(#name, 5)
#define NANOLAP_BEGIN(name)                 NANOLAP_POINT_(#name, 7)
#define NANOLAP_BEGIN_AT(name, realtime_ns) NANOLAP_VALUE_(#name, 8, "", realtime_ns)
#define NANOLAP_END(name)                   NANOLAP_POINT_(#name, 9)
#define NANOLAP_CANCEL(name)                NANOLAP_POINT_(#name, 10)
#define NANOLAP_TXN_SCOPE(name)             NANOLAP_SCOPE_(#name, 11)
#define NANOLAP_SUSPEND(name, key)          NANOLAP_VALUE_(#name, 13, "", key)
#define NANOLAP_FANOUT(name, key)           NANOLAP_VALUE_(#name, 14, "", key)
#define NANOLAP_PARK(name, key)             NANOLAP_VALUE_(#name, 15, "", key)
/* Unfenced, its clock read could come before that of the suspend. */
#define NANOLAP_RESUME(name, key)           NANOLAP_VALUE_(#name, 16, NANOLAP_FENCE_, key)

/* Recent clangs take __COUNTER__ for an extension, and a tag's temporary text for dangling. */
#if defined(__clang__) && __clang_major__ >= 19
#define NANOLAP_QUIET_                                                                           \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Wc2y-extensions\"")    \
    _Pragma("clang diagnostic ignored \"-Wdangling\"")
#define NANOLAP_LOUD_ _Pragma("clang diagnostic pop")
#else
#define NANOLAP_QUIET_
#define NANOLAP_LOUD_
#endif

#define NANOLAP_SCOPE_(name, kind)                                                               \
    NANOLAP_QUIET_ NANOLAP_REGION_(name, kind, NANOLAP_UNIQUE_(__COUNTER__)) NANOLAP_LOUD_
#define NANOLAP_UNIQUE_(number) NANOLAP_PASTE_(nanolap_region_, number)
#define NANOLAP_PASTE_(a, b) a##b

/* ---- Arguments ---- */

#define NANOLAP_NOT_REAL_ "nanolap: values are integers or pointers, not floating-point numbers"

#ifdef __cplusplus
#ifdef __GNUC__
#define NANOLAP_INLINE_ inline __attribute__((__always_inline__, __no_instrument_function__))
#else
#define NANOLAP_INLINE_ inline
#endif
#define NANOLAP_INTEGER_(value) ::nanolap_integer_(value)
extern "C++" {
template <bool> struct nanolap_sort_ { typedef int64_t if_scalar_; };
template <> struct nanolap_sort_<true> { typedef int64_t if_class_; };
template <class T_> struct nanolap_type_ : nanolap_sort_<__is_class(T_)> { };
template <class> struct nanolap_exact_ { enum { is_ = 1 }; };
template <> struct nanolap_exact_<float> { enum { is_ = 0 }; };
template <> struct nanolap_exact_<double> { enum { is_ = 0 }; };
template <> struct nanolap_exact_<long double> { enum { is_ = 0 }; };

template <class T_> NANOLAP_INLINE_ constexpr int64_t nanolap_scalar_(T_ value_)
{
    static_assert(nanolap_exact_<T_>::is_, NANOLAP_NOT_REAL_);
    return int64_t(value_);
}
/* By value, since a static constant may have no address. */
template <class T_>
NANOLAP_INLINE_ constexpr typename nanolap_type_<T_>::if_scalar_ nanolap_integer_(T_ value_)
{
    return ::nanolap_scalar_(value_);
}
/* By reference, since an atomic cannot be copied. The sum makes it convert itself. */
template <class T_>
NANOLAP_INLINE_ constexpr typename nanolap_type_<T_>::if_class_ nanolap_integer_(const T_ &value_)
{
    return ::nanolap_scalar_(value_ + 0);
}
}
#else
/* Not static, so that an extern inline function may hold a region. */
#define NANOLAP_INLINE_                                                                          \
    extern __inline__ __attribute__((__gnu_inline__, __always_inline__, __no_instrument_function__))
#ifdef __GNUC__ /* Classes 8 and 9 are the real and complex types. */
#define NANOLAP_INTEGER_(value)                                                                  \
    __extension__({                                                                              \
        _Static_assert(__builtin_classify_type(value) / 2 != 4, NANOLAP_NOT_REAL_);              \
        (int64_t)(value);                                                                        \
    })
#else
#define NANOLAP_INTEGER_(value) ((int64_t)(value))
#endif
#endif

#if defined(NANOLAP_DISABLE) || !defined(__linux__) || !defined(__GNUC__) || !defined(__LP64__) || \
    !(defined(__x86_64__) || defined(__AARCH64EL__))

#define NANOLAP_POINT_(name, kind) do { } while (0)
#define NANOLAP_REGION_(name, kind, token) do { } while (0)
#define NANOLAP_VALUE_(name, kind, fence, a) do { (void)NANOLAP_INTEGER_(a); } while (0)
#define NANOLAP_VALUES_(name, kind, a, b)                                                        \
    do { (void)NANOLAP_INTEGER_(a); (void)NANOLAP_INTEGER_(b); } while (0)
#define NANOLAP_TEXT_(name, kind, text, length)                                                  \
    do {                                                                                         \
        const volatile void *const nanolap_a_ = (text);                                          \
        (void)nanolap_a_;                                                                        \
        (void)NANOLAP_INTEGER_(length);                                                          \
    } while (0)

#else

#define NANOLAP_AT_(label) ".Lnanolap_" label "%="
#define NANOLAP_HERE_(label) NANOLAP_AT_(label) ":\n"
/* "?" keeps these sections in their function's COMDAT group. */
#define NANOLAP_STUBS_ ".pushsection .text.nanolap.stubs,\"ax?\",@progbits\n"
#define NANOLAP_TOKEN_DATA_(flag)                                                                \
    ".pushsection .data.nanolap.tokens,\"aw?\",@progbits\n"                                      \
    ".balign 8\n" NANOLAP_HERE_("token") ".quad 0\n" flag ".popsection\n"
#ifdef NANOLAP_NO_PATCH
#define NANOLAP_NOTE_TYPE_ "2"
#define NANOLAP_FLAG_ NANOLAP_HERE_("site") ".quad 0\n"
#else
#define NANOLAP_NOTE_TYPE_ "1"
#define NANOLAP_FLAG_ ""
#endif

/* Each architecture defines:
 *   SITE     goes to the label `stub` if the probe is on
 *   OPEN     starts a stub; OPEN_REGION does so and puts the token in %[token_]; OPEN_TOKEN starts
 *            from %[token_]
 *   RESERVE  takes a place and reads the clock, or goes to `slow`
 *   SLOW     does the same through the runtime, and goes to `reserved`
 *   STAMP    makes the header word; STAMP_TOKEN does so from %[token_]
 *   MENTION  is an instruction, never run, that refers to a label
 *   MARK, STORE_A, STORE_B, COPY_TEXT and COMMIT write the record. */

#ifdef __x86_64__ /* ---- r11: the state's offset, then the record. rax: the header word. ---- */

#define NANOLAP_I_(att, intel) "{" att "|" intel "}\n"
#define NANOLAP_CLOBBERS_ "rax", "rdx", "r11", "cc", "memory"
#define NANOLAP_TEXT_CLOBBERS_ "r10", NANOLAP_CLOBBERS_
#if defined(__code_model_large__) && !defined(__clang__) /* where no address is an immediate */
#define NANOLAP_SYMBOL_ "X"
#define NANOLAP_PRINT_(operand) "%p[" operand "]"
#else
#define NANOLAP_SYMBOL_ "i"
#define NANOLAP_PRINT_(operand) "%c[" operand "]"
#endif
#define NANOLAP_MENTION_(label) ".byte 0xa9\n.long " NANOLAP_AT_(label) "-.\n"
#define NANOLAP_OPERAND_ "er"
#define NANOLAP_FENCE_ "lfence\n"
#define NANOLAP_JUMP_(label) "jmp " NANOLAP_AT_(label) "\n"
#define NANOLAP_OPEN_TOKEN_                                                                      \
    NANOLAP_I_("mov %[token_],%%r11; sar $32,%%r11", "mov r11,%[token_]; sar r11,32")
#define NANOLAP_SHIFT_TIME_ NANOLAP_I_("shl $48,%%rdx; shl $16,%%rax", "shl rdx,48; shl rax,16")
#define NANOLAP_STAMP_TOKEN_                                                                     \
    NANOLAP_SHIFT_TIME_                                                                          \
    NANOLAP_I_("or %%rdx,%%rax; mov %w[token_],%%ax", "or rax,rdx; mov ax,%w[token_]")

#ifdef NANOLAP_NO_PATCH
#define NANOLAP_SITE_                                                                            \
    NANOLAP_TOKEN_DATA_(NANOLAP_FLAG_)                                                           \
    NANOLAP_I_("cmpb $0," NANOLAP_AT_("site") "(%%rip)", "cmp byte ptr [rip+" NANOLAP_AT_("site") "],0") \
    "jne " NANOLAP_AT_("stub") "\n"
#define NANOLAP_OPEN_                                                                            \
    NANOLAP_I_("movslq " NANOLAP_AT_("token") "+4(%%rip),%%r11",                                   \
               "movsxd r11,dword ptr [rip+" NANOLAP_AT_("token") "+4]")
#define NANOLAP_OPEN_REGION_                                                                     \
    NANOLAP_I_("mov " NANOLAP_AT_("token") "(%%rip),%[token_]",                                     \
               "mov %[token_],qword ptr [rip+" NANOLAP_AT_("token") "]")                            \
    NANOLAP_OPEN_TOKEN_
#define NANOLAP_STAMP_                                                                           \
    NANOLAP_SHIFT_TIME_                                                                          \
    NANOLAP_I_("or %%rdx,%%rax; mov " NANOLAP_AT_("token") "(%%rip),%%ax",                         \
               "or rax,rdx; mov ax,word ptr [rip+" NANOLAP_AT_("token") "]")
#else
/* `test $imm32,%eax`, whose first byte alone makes it `jmp stub`. */
#define NANOLAP_SITE_ NANOLAP_HERE_("site") ".byte 0xa9\n.long " NANOLAP_AT_("stub") "-.-4\n"
/* The token goes into the instructions, which costs no cache miss: `mov $offset,%r11` here, and
 * `lea id(%rax,%rdx),%rax` below. */
#define NANOLAP_OPEN_ ".byte 0x49,0xc7,0xc3\n.long 0\n"
#define NANOLAP_STAMP_                                                                           \
    NANOLAP_SHIFT_TIME_ ".byte 0x48,0x8d,0x84,0x10\n" NANOLAP_HERE_("token") ".long 0\n"
/* `movabs $token,%rax` */
#define NANOLAP_OPEN_REGION_                                                                     \
    ".byte 0x48,0xb8\n" NANOLAP_HERE_("token") ".quad 0\n"                                         \
    NANOLAP_I_("mov %%rax,%[token_]", "mov %[token_],rax") NANOLAP_OPEN_TOKEN_
#endif

#define NANOLAP_RESERVE_(words, fence)                                                           \
    NANOLAP_I_("mov %%fs:16(%%r11),%%rax; mov (%%rax),%%rax; cmp %%fs:8(%%r11),%%rax",           \
               "mov rax,fs:[r11+16]; mov rax,[rax]; cmp rax,fs:[r11+8]")                         \
    "jne " NANOLAP_AT_("slow") "\n"                                                                \
    NANOLAP_I_("mov $0x80001*(1+" #words "),%%eax; xadd %%rax,%%fs:(%%r11); shr $16,%%rax",      \
               "mov eax,0x80001*(1+" #words "); xadd fs:[r11],rax; shr rax,16")                  \
    "jc " NANOLAP_AT_("slow") "\n"                                                                 \
    NANOLAP_I_("mov %%rax,%%r11", "mov r11,rax") fence "rdtsc\n"
/* It steps over the red zone. */
#define NANOLAP_SLOW_(kind, words)                                                               \
    NANOLAP_I_("mov $" #kind "*256+" #words ",%%eax; add $-128,%%rsp; call *%%fs:24(%%r11);"     \
               "sub $-128,%%rsp",                                                                \
               "mov eax," #kind "*256+" #words "; add rsp,-128; call qword ptr fs:[r11+24];"     \
               "sub rsp,-128")                                                                   \
    NANOLAP_JUMP_("reserved")
#define NANOLAP_MARK_(words)                                                                     \
    NANOLAP_I_("movq $0x" #words "ffff,(%%r11)", "mov qword ptr [r11],0x" #words "ffff")
#define NANOLAP_STORE_A_ NANOLAP_I_("movq %[a_],8(%%r11)", "mov qword ptr [r11+8],%[a_]")
#define NANOLAP_STORE_B_ NANOLAP_I_("movq %[b_],16(%%r11)", "mov qword ptr [r11+16],%[b_]")
#define NANOLAP_COMMIT_ NANOLAP_I_("mov %%rax,(%%r11)", "mov [r11],rax")
/* Copies the first and last `bytes` of the text, which between them cover it. */
#define NANOLAP_COPY_ENDS_(bytes, reg)                                                           \
    NANOLAP_I_("mov (%[a_]),%%" #reg "; mov %%" #reg ",8(%%r11);"                                 \
               "mov -" #bytes "(%[a_],%%r10),%%" #reg "; mov %%" #reg ",8-" #bytes "(%%r11,%%r10)", \
               "mov " #reg ",[%[a_]]; mov [r11+8]," #reg ";"                                      \
               "mov " #reg ",[%[a_]+r10-" #bytes "]; mov [r11+r10+8-" #bytes "]," #reg)           \
    NANOLAP_JUMP_("copied")
#define NANOLAP_BELOW_(bytes, label)                                                             \
    NANOLAP_I_("cmp $" #bytes ",%%r10", "cmp r10," #bytes) "jl " NANOLAP_AT_(label) "\n"
#define NANOLAP_COPY_TEXT_                                                                       \
    "test %[a_],%[a_]; jz " NANOLAP_AT_("copied") "\n"                                               \
    NANOLAP_I_("mov $16,%%r10d; cmp %%r10,%[b_]; cmovl %[b_],%%r10",                               \
               "mov r10d,16; cmp %[b_],r10; cmovl r10,%[b_]")                                      \
    NANOLAP_BELOW_(8, "four") NANOLAP_COPY_ENDS_(8, rdx)                                           \
    NANOLAP_HERE_("four") NANOLAP_BELOW_(4, "two") NANOLAP_COPY_ENDS_(4, edx)                        \
    NANOLAP_HERE_("two") NANOLAP_BELOW_(2, "one") NANOLAP_COPY_ENDS_(2, dx)                          \
    NANOLAP_HERE_("one") NANOLAP_BELOW_(1, "copied")                                                 \
    NANOLAP_I_("mov (%[a_]),%%dl; mov %%dl,8(%%r11)", "mov dl,[%[a_]]; mov [r11+8],dl")            \
    NANOLAP_HERE_("copied")

#else /* ---- AArch64. x14: the token. x15: the state, then the record. x17: the header word. ---- */

#define NANOLAP_CLOBBERS_ "x13", "x14", "x15", "x16", "x17", "cc", "memory"
#define NANOLAP_TEXT_CLOBBERS_ NANOLAP_CLOBBERS_
#define NANOLAP_SYMBOL_ "S"
#define NANOLAP_PRINT_(operand) "%[" operand "]"
#define NANOLAP_MENTION_(label) "adrp x14," NANOLAP_AT_(label) "\n"
#define NANOLAP_OPERAND_ "r"
#define NANOLAP_FENCE_ "dsb ishld\nisb\n"
#define NANOLAP_JUMP_(label) "b " NANOLAP_AT_(label) "\n"
#define NANOLAP_LOAD_(label)                                                                     \
    "adrp x14," NANOLAP_AT_(label) "\nldr x14,[x14,:lo12:" NANOLAP_AT_(label) "]\n"              \
    "cbz x14," NANOLAP_AT_(label "_unset") "\n"

#ifdef NANOLAP_NO_PATCH
#define NANOLAP_SITE_                                                                            \
    NANOLAP_TOKEN_DATA_(NANOLAP_FLAG_) NANOLAP_LOAD_("site") NANOLAP_JUMP_("stub") NANOLAP_HERE_("site_unset")
#else
/* The relocation changes nothing, but shows the linker that no two sites are alike. */
#define NANOLAP_SITE_                                                                            \
    NANOLAP_TOKEN_DATA_("") NANOLAP_HERE_("site") ".reloc .,R_AARCH64_NONE," NANOLAP_AT_("stub") "\nnop\n"
#endif

/* A core may see the site turn on before it sees the token. */
#define NANOLAP_OPEN_ NANOLAP_LOAD_("token")
#define NANOLAP_OPEN_REGION_ NANOLAP_OPEN_ "mov %[token_],x14\n"
#define NANOLAP_OPEN_TOKEN_ "mov x14,%[token_]\n"
#define NANOLAP_RESERVE_(words, fence)                                                           \
    "mrs x15,tpidr_el0\nadd x15,x15,x14,asr #32\n"                                               \
    "ldp x16,x17,[x15,#8]\nldr x17,[x17]\ncmp x16,x17\nb.ne " NANOLAP_AT_("slow") "\n"             \
    NANOLAP_HERE_("again") "ldxr x16,[x15]\n"                                                      \
    "add x17,x16,#(1+" #words ")\nadd x17,x17,#(128*(1+" #words ")),lsl #12\n"                   \
    "stxr w13,x17,[x15]\ncbnz w13," NANOLAP_AT_("again") "\n"                                      \
    "tbnz x16,#15," NANOLAP_AT_("slow") "\nlsr x15,x16,#16\n" fence "mrs x17,cntvct_el0\n"
#define NANOLAP_SLOW_(kind, words)                                                               \
    "stp x14,x30,[sp,#-16]!\nmov w17,#(" #kind "*256+" #words ")\nldr x16,[x15,#24]\nblr x16\n"  \
    "ldp x14,x30,[sp],#16\n" NANOLAP_JUMP_("reserved")
#define NANOLAP_STAMP_ "and x14,x14,#0xffff\norr x17,x14,x17,lsl #16\n"
#define NANOLAP_STAMP_TOKEN_ NANOLAP_STAMP_
#define NANOLAP_MARK_(words) "mov x16,#0xffff\nmovk x16,#" #words ",lsl #16\nstr x16,[x15]\ndmb ishst\n"
#define NANOLAP_STORE_A_ "str %[a_],[x15,#8]\n"
#define NANOLAP_STORE_B_ "str %[b_],[x15,#16]\n"
#define NANOLAP_COMMIT_ "stlr x17,[x15]\n" NANOLAP_HERE_("token_unset")
#define NANOLAP_COPY_TEXT_                                                                       \
    "cbz %[a_]," NANOLAP_AT_("copied") "\nmov x13,#16\ncmp %[b_],x13\ncsel x13,%[b_],x13,lt\n"        \
    "add x14,x15,#8\n" NANOLAP_HERE_("next") "cmp x13,#0\nb.le " NANOLAP_AT_("copied") "\n"          \
    "sub x13,x13,#1\nldrb w16,[%[a_],x13]\nstrb w16,[x14,x13]\n" NANOLAP_JUMP_("next")              \
    NANOLAP_HERE_("copied")

#endif /* ---- Both ---- */

/* The stub's text must not count against inlining the function that holds the site. */
#if defined(__clang__) ? __clang_major__ >= 11 : __GNUC__ >= 9
#define NANOLAP_ASM_ __asm__ __volatile__ __inline__
#else
#define NANOLAP_ASM_ __asm__ __volatile__
#endif

/* runtime/note.c reads this. The stub mentions it, or a linker that folds identical code would
 * give two probes one site. */
#define NANOLAP_NOTE_(name, kind)                                                                \
    ".pushsection .note.nanolap,\"a?\",@note\n.balign 4\n"                                       \
    ".long 8," NANOLAP_AT_("noted") "-" NANOLAP_AT_("note") "," NANOLAP_NOTE_TYPE_ "\n"              \
    ".asciz \"nanolap\"\n" NANOLAP_HERE_("note")                                                   \
    ".long " NANOLAP_AT_("site") "-.\n.long " NANOLAP_AT_("stub") "-.\n.long " NANOLAP_AT_("token") "-.\n" \
    ".long " NANOLAP_PRINT_("file_") "-.\n.long " NANOLAP_PRINT_("function_") "-.\n"                   \
    ".long %c[line_]," #kind "\n.asciz \"" name "\"\n" NANOLAP_HERE_("noted")                       \
    ".balign 4\n.popsection\n" NANOLAP_STUBS_ NANOLAP_MENTION_("note") ".popsection\n"
#define NANOLAP_PLACE_                                                                           \
    [file_] NANOLAP_SYMBOL_(__FILE__), [function_] NANOLAP_SYMBOL_(__func__), [line_] "i"(__LINE__)

#define NANOLAP_STUB_(kind, words, open, fence, fill)                                            \
    NANOLAP_HERE_("back") NANOLAP_STUBS_ ".balign 16\n" NANOLAP_HERE_("stub")                        \
    open NANOLAP_RESERVE_(words, fence) NANOLAP_HERE_("reserved") fill NANOLAP_COMMIT_             \
    NANOLAP_JUMP_("back") NANOLAP_HERE_("slow") NANOLAP_SLOW_(kind, words) ".popsection\n"
#define NANOLAP_CODE_(name, kind, words, fence, payload)                                         \
    NANOLAP_SITE_ NANOLAP_STUB_(kind, words, NANOLAP_OPEN_, fence, NANOLAP_STAMP_ payload)       \
    NANOLAP_NOTE_(name, kind)

/* A probe in a constexpr function does nothing while the compiler evaluates it. */
#if defined(__cplusplus) && __cplusplus >= 202002L
#define NANOLAP_IF_RUNNING_ if (!__builtin_is_constant_evaluated())
#define NANOLAP_CONSTEXPR_ constexpr
#else
#define NANOLAP_IF_RUNNING_
#define NANOLAP_CONSTEXPR_
#endif
#define NANOLAP_RUN_ NANOLAP_IF_RUNNING_ NANOLAP_ASM_

#define NANOLAP_POINT_(name, kind)                                                               \
    do {                                                                                         \
        NANOLAP_RUN_(NANOLAP_CODE_(name, kind, 0, "", "") : : NANOLAP_PLACE_ : NANOLAP_CLOBBERS_); \
    } while (0)
#define NANOLAP_VALUE_(name, kind, fence, first)                                                 \
    do {                                                                                         \
        const int64_t nanolap_a_ = NANOLAP_INTEGER_(first);                                      \
        NANOLAP_RUN_(NANOLAP_CODE_(name, kind, 1, fence, NANOLAP_MARK_(1) NANOLAP_STORE_A_)      \
                     : : NANOLAP_PLACE_, [a_] NANOLAP_OPERAND_(nanolap_a_) : NANOLAP_CLOBBERS_); \
    } while (0)
#define NANOLAP_VALUES_(name, kind, first, second)                                               \
    do {                                                                                         \
        const int64_t nanolap_a_ = NANOLAP_INTEGER_(first);                                      \
        const int64_t nanolap_b_ = NANOLAP_INTEGER_(second);                                     \
        NANOLAP_RUN_(NANOLAP_CODE_(name, kind, 2, "",                                            \
                                   NANOLAP_MARK_(2) NANOLAP_STORE_A_ NANOLAP_STORE_B_)           \
                     : : NANOLAP_PLACE_, [a_] NANOLAP_OPERAND_(nanolap_a_),                      \
                         [b_] NANOLAP_OPERAND_(nanolap_b_) : NANOLAP_CLOBBERS_);                 \
    } while (0)
/* One expression, so that a temporary that holds the text lives until the text is copied. */
#define NANOLAP_TEXT_(name, kind, text, length)                                                  \
    do {                                                                                         \
        const volatile void *nanolap_a_;                                                         \
        (void)(nanolap_a_ = (text)), __extension__({                                             \
            const int64_t nanolap_b_ = NANOLAP_INTEGER_(length);                                 \
            NANOLAP_RUN_(NANOLAP_CODE_(name, kind, 2, "", NANOLAP_MARK_(2) NANOLAP_COPY_TEXT_)   \
                         : : NANOLAP_PLACE_, [a_] "r"(nanolap_a_), [b_] "r"(nanolap_b_)          \
                         : NANOLAP_TEXT_CLOBBERS_);                                              \
            (void)0;                                                                             \
        });                                                                                      \
    } while (0)

/* A region is one site. Its stub leaves the token behind, and the end is recorded if and only if
 * there is one, so a region cannot be half toggled. The end's id is the next one. */
#define NANOLAP_ENTER_(name, kind, variable)                                                     \
    do {                                                                                         \
        NANOLAP_RUN_(NANOLAP_SITE_                                                               \
                     NANOLAP_STUB_(kind, 0, NANOLAP_OPEN_REGION_, "", NANOLAP_STAMP_TOKEN_)      \
                     NANOLAP_NOTE_(name, kind) : [token_] "+r"(variable) : NANOLAP_PLACE_        \
                     : NANOLAP_CLOBBERS_);                                                       \
    } while (0)

/* Records the point that a token stands for. */
NANOLAP_INLINE_ void nanolap_fire_(uint64_t nanolap_token_)
{
    NANOLAP_ASM_(NANOLAP_JUMP_("stub") NANOLAP_STUB_(6, 0, NANOLAP_OPEN_TOKEN_, "", NANOLAP_STAMP_TOKEN_)
                 : : [token_] "r"(nanolap_token_) : NANOLAP_CLOBBERS_);
}

NANOLAP_INLINE_ void nanolap_leave_(const uint64_t *nanolap_token_)
{
    __asm__ __volatile__("" : : : "memory");
    if (__builtin_expect(*nanolap_token_ != 0, 0))
        nanolap_fire_(*nanolap_token_ + 1);
}

#ifdef __cplusplus
struct nanolap_region_ {
    uint64_t token_;
    NANOLAP_INLINE_ NANOLAP_CONSTEXPR_ ~nanolap_region_() { NANOLAP_IF_RUNNING_ nanolap_leave_(&token_); }
};
#define NANOLAP_REGION_(name, kind, variable)                                                    \
    ::nanolap_region_ variable{0};                                                               \
    NANOLAP_ENTER_(name, kind, variable.token_)
#else
/* gcc would let a goto or a case jump past the region's start, and then end it with a token that
 * was never set. It refuses to jump past a variably modified type, which makes no code. */
#ifdef __clang__
#define NANOLAP_NO_ENTRY_(variable)
#else
#define NANOLAP_NO_ENTRY_(variable)                                                              \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wvla\"")                   \
    typedef char variable##_needs_its_own_block[(int){1}] __attribute__((__unused__));           \
    _Pragma("GCC diagnostic pop")
#endif
#define NANOLAP_REGION_(name, kind, variable)                                                    \
    NANOLAP_NO_ENTRY_(variable)                                                                  \
    uint64_t variable __attribute__((__cleanup__(nanolap_leave_), __unused__)) =                 \
        __extension__({                                                                          \
            uint64_t nanolap_token_ = 0;                                                         \
            NANOLAP_ENTER_(name, kind, nanolap_token_);                                          \
            nanolap_token_;                                                                      \
        })
#endif

#ifndef NANOLAP_RUNTIME_
/* Tells the runtime, if there is one, of this module before its other constructors run. */
#ifdef __cplusplus
extern "C"
#endif
void nanolap_module_loaded_(void) __attribute__((__weak__, __visibility__("default")));

__attribute__((__constructor__(101), __no_instrument_function__)) static void nanolap_announce_(void)
{
    if (nanolap_module_loaded_)
        nanolap_module_loaded_();
}

/* A weak reference takes nothing from an archive, but a common symbol does: this is what makes
 * linking with libnanolap.a bring in the runtime. Some linkers need -u nanolap_listen instead. */
__asm__(".ifndef nanolap_linked_\n.comm nanolap_linked_,4,4\n.hidden nanolap_linked_\n.endif");
#endif

#endif
/* clang-format on */
#endif
