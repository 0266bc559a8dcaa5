/* Compilers, linkers and flags. Their failures are silent, so each build is recorded. */
#include "tests/support/hits.h"
#include "tests/support/shell.h"

#define ARCHIVE "\"$NANOLAP_BUILD/libnanolap.a\" -lm -pthread"

#define BUILD(name, compiler, flags, libraries)   \
    Test(matrix, name)                            \
    {                                             \
        header_check(compiler, flags, libraries); \
    }
#define IN_C(name, flags)               \
    BUILD(gcc_##name, "gcc", flags, "") \
    BUILD(clang_##name, "clang", flags, "")
#define IN_CXX(name, flags)             \
    BUILD(gxx_##name, "g++", flags, "") \
    BUILD(clangxx_##name, "clang++", flags, "")
#define COLLECTED " -ffunction-sections -fdata-sections -Wl,--gc-sections"
#define WANTED " -Wl,-u,nanolap_listen"
#define FUSSY \
    " -Wconversion -Wsign-conversion -Wundef -Wcast-qual -Wcast-align -Wredundant-decls -Wvla"

IN_C(c11_unoptimised, "-std=c11 -O0 -g" FUSSY)
IN_C(c17_for_size_and_stripped, "-std=c17 -Os -s -fno-common")
IN_C(c2x_at_a_fixed_address, "-std=c2x -O3 -fno-pie -no-pie -fcommon")
IN_C(whole_program, "-O2 -flto" COLLECTED)
IN_C(hardened, "-O2 -fstack-protector-all -D_FORTIFY_SOURCE=2 -Wl,-z,now -fvisibility=hidden")
IN_C(without_patching, "-O2 -DNANOLAP_NO_PATCH -fPIC")
IN_C(with_coverage, "-O1 --coverage")
IN_C(undefined_sanitizer, "-O1 -fsanitize=undefined -fno-sanitize-recover=all")
IN_C(thread_sanitizer, "-O1 -fsanitize=thread")
IN_C(lld_at_a_fixed_address, "-O1 -fuse-ld=lld -fno-pie -no-pie")
IN_CXX(cxx11_unoptimised,
       "-std=c++11 -O0 -g -Wold-style-cast -Wzero-as-null-pointer-constant" FUSSY)
IN_CXX(cxx20_unoptimised, "-std=c++20 -O0 -fPIC")
IN_CXX(cxx20_without_patching, "-std=c++20 -O3 -DNANOLAP_NO_PATCH" COLLECTED)
IN_CXX(address_sanitizer, "-std=c++17 -O1 -fsanitize=address")
IN_CXX(gold_folding, "-std=c++14 -O2 -fuse-ld=gold -Wl,--icf=all" COLLECTED)
IN_CXX(lld_folding, "-std=c++17 -O2 -fuse-ld=lld -Wl,--icf=all" COLLECTED)
IN_CXX(mold_folding, "-std=c++20 -Os -fuse-ld=mold -Wl,--icf=all" COLLECTED)
IN_CXX(cxx20_whole_program, "-std=c++20 -O2 -flto")
BUILD(gcc_in_partitions, "g++", "-O2 -flto=2 -flto-partition=max", "")
BUILD(clang_thin_lto, "clang++", "-O2 -flto=thin -fuse-ld=lld" COLLECTED, "")
BUILD(gcc_mold_whole_program, "gcc", "-O2 -flto -fuse-ld=mold", "")
BUILD(clang_with_the_system_assembler, "clang", "-O2 -fno-integrated-as", "")
BUILD(gcc_c_as_cxx, "g++ -x c++", "-std=c++11 -O2", "")
BUILD(clang_c_as_cxx, "clang++ -x c++", "-std=c++20 -O2", "")

BUILD(static_bfd, "gcc", "-O2 -static" COLLECTED, ARCHIVE)
BUILD(static_gold, "gcc", "-O2 -static -fuse-ld=gold" WANTED, ARCHIVE)
BUILD(static_lld, "clang", "-O2 -static -fuse-ld=lld" WANTED COLLECTED, ARCHIVE)
BUILD(static_mold, "clang", "-O2 -static -fuse-ld=mold", ARCHIVE)
BUILD(static_pie, "g++", "-O2 -static-pie", ARCHIVE)
BUILD(static_whole_program, "gcc", "-O2 -static -flto -DNANOLAP_NO_PATCH", ARCHIVE)
BUILD(archive_in_a_dynamic_program, "clang", "-O2", ARCHIVE)

#ifdef __x86_64__
IN_C(intel_syntax, "-O2 -masm=intel")
IN_C(intel_syntax_without_patching, "-O0 -masm=intel -DNANOLAP_NO_PATCH")
IN_C(branch_tracking, "-O2 -fcf-protection=full -mno-red-zone")
IN_C(medium_model, "-O2 -mcmodel=medium")
IN_C(large_model, "-O2 -mcmodel=large")
IN_C(large_model_at_a_fixed_address, "-O2 -mcmodel=large -fno-pie -no-pie")
#else
IN_C(branch_protection, "-O2 -mbranch-protection=standard")
IN_C(large_model_at_a_fixed_address, "-O2 -mcmodel=large -fno-pie -no-pie")
#endif

#define SHARED(name, compiler, flags)          \
    Test(matrix, shared_##name)                \
    {                                          \
        header_build_shared(compiler, flags);  \
        sh_ok("./app");                        \
        hits_check("nanolap record -- ./app"); \
    }

SHARED(bfd, "g++", "-O2 -Wl,-z,defs,-z,text")
SHARED(gold, "gcc", "-O2 -fuse-ld=gold -DNANOLAP_NO_PATCH")
SHARED(lld, "clang++", "-O2 -fuse-ld=lld -flto")
SHARED(mold, "clang", "-O2 -fuse-ld=mold -s")

Test(matrix, the_header_is_clean_when_disabled)
{
    const char *const compilers[] = {"gcc -std=c11", "clang -std=c2x", "g++ -std=c++11",
                                     "clang++ -std=c++20"};
    for (size_t i = 0; i < sizeof(compilers) / sizeof(*compilers); i++) {
        header_build(compilers[i], "-DNANOLAP_DISABLE" FUSSY, "");
        sh_ok("./app");
    }
}

Test(matrix, probes_compile_out_on_other_targets)
{
    write_file("all.c", "#include <nanolap.h>\nint f(int n) { NANOLAP_SCOPE(a); NANOLAP_BEGIN(b); "
                        "NANOLAP_DATA2(c, &n, n++); NANOLAP_TAG(d, \"x\", n++); return n; }\n");
    sh_ok("for target in riscv64-linux-gnu i386-linux-gnu x86_64-linux-gnux32 arm-linux-gnueabihf "
          "aarch64_be-linux-gnu x86_64-freebsd arm64-apple-macos x86_64-windows-msvc; do "
          "for language in c c++; do clang --target=$target -x $language -ffreestanding "
          "-nostdlibinc -O1 -S "
          "-Wall -Wextra -Wpedantic -Werror -I \"$NANOLAP_SOURCE/probes\" all.c && "
          "! grep nanolap all.s || exit; done; done");
}
