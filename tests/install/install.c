/* Installs into the scratch folder, and uses the result as an ordinary user would. */
#include "tests/support/shell.h"

/* The clone takes over this build's objects, and compiles only what differs from HEAD. */
static void clone_and_build(void)
{
    if (sh("git -C \"$NANOLAP_SOURCE\" rev-parse HEAD").status)
        cr_skip_test("the source is not a git checkout");
    sh_ok("git clone -q \"file://$NANOLAP_SOURCE\" checkout && cd checkout && mkdir build && "
          "cp -a \"$NANOLAP_BUILD\"/{obj,generated} build && now=$(date +@%%s.%%N) && "
          "find build -type f -exec touch -d $now {} + && sleep 0.02 && "
          "git -C \"$NANOLAP_SOURCE\" diff --name-only HEAD | xargs -r touch -c");
    sh_ok("awk '/^```/ { if (inside) exit; inside = /^```c$/; next } inside' checkout/README.md "
          "> app.c && grep -q NANOLAP_BEGIN app.c");
    write_file("own.c", "#include <nanolap.h>\n#include <nanolap_session.h>\n"
                        "int main(void)\n{\n    const int status = nanolap_start(NULL);\n"
                        "    NANOLAP_BEGIN(a);\n    NANOLAP_END(b);\n    return status;\n}\n");
}

static const char *make(const char *words)
{
    return sh_ok("env -u MAKEFLAGS -u MAKELEVEL -u BUILD make -C checkout %s", words);
}

/* With nothing of this build in its environment. */
static const char *as_user(const char *prefix, const char *script)
{
    write_file("script", script);
    return sh_ok(
        "chmod 777 . && chmod a+r script *.c && "
        "$([ $UID = 0 ] && echo setpriv --reuid 65534 --regid 65534 --clear-groups) "
        "env -i HOME=\"$PWD\" P=\"$PWD/%s\" PATH=\"$PWD/%s/bin:/usr/bin:/bin\" bash -e script",
        prefix, prefix);
}

static void assert_it_records(const char *prefix)
{
    const char *out =
        as_user(prefix, "cc -O2 -I \"$P/include\" app.c -o app\n"
                        "nanolap record -c allocations -- ./app\n"
                        "nanolap report --json nanolap.lap | grep '\"transactions\"'\n"
                        "nanolap run -- bash -c 'cat /proc/self/maps' > maps\n"
                        "grep -q \"$P/.*libnanolap.so\" maps\n"
                        "grep -q \"$P/.*libnanolap-functions.so\" maps\n");
    assert_contains(out, "10000");
}

static void assert_cmake_finds_it(const char *prefix)
{
    write_file("CMakeLists.txt",
               "cmake_minimum_required(VERSION 3.13)\nproject(user C)\n"
               "find_package(nanolap 0.1 REQUIRED)\n"
               "add_executable(app app.c)\n"
               "target_link_libraries(app nanolap::probes)\n"
               "add_executable(shared own.c)\n"
               "target_link_libraries(shared nanolap::nanolap)\n"
               "add_executable(static own.c)\n"
               "target_link_libraries(static nanolap::static)\n"
               "add_executable(gold app.c)\n"
               "target_link_libraries(gold nanolap::static -fuse-ld=gold)\n"
               "add_custom_target(list ALL nanolap::command probes $<TARGET_FILE:app>)\n");
    assert_contains(as_user(prefix, "cmake -B out -DCMAKE_PREFIX_PATH=\"$P\"\nmake -C out\n"
                                    "out/shared\nout/static\nnanolap txns nanolap.lap\n"
                                    "nm out/gold | grep 'T nanolap_listen'\n"
                                    "ldd out/shared | grep -F \"libnanolap.so.0 => $P\"\n"),
                    "parsed");
}

Test(install, from_a_clone_with_the_checkout_gone)
{
    clone_and_build();
    make("install PREFIX=\"$PWD/my tools\"");
    sh_ok("rm -rf checkout");
    assert_it_records("my tools");
    assert_cmake_finds_it("my tools");
    as_user("my tools",
            "export PKG_CONFIG_PATH=$P/lib/pkgconfig\n"
            "eval cc own.c -o shared $(pkg-config --cflags --libs nanolap)\n"
            "eval cc own.c -o static -static $(pkg-config --static --cflags --libs nanolap)\n"
            "eval cc app.c -o gold -static -fuse-ld=gold "
            "$(pkg-config --static --cflags --libs nanolap)\nnanolap record -- ./gold\n"
            "LD_LIBRARY_PATH=$P/lib ./shared\n./static\n"
            "[ \"nanolap $(pkg-config --modversion nanolap)\" = \"$(nanolap --version)\" ]\n"
            "readelf -V shared | grep NANOLAP_0\n");
    cr_assert_str_eq(
        sh_ok("for page in my*/share/man/man1/*; do groff -man -ww -z \"$page\"; done 2>&1"), "");
}

Test(install, from_the_package)
{
    if (sh("command -v dpkg-deb").status)
        cr_skip_test("this is not Debian or Ubuntu");
    clone_and_build();
    make("deb");
    sh_ok("mv checkout/build/*.deb . && rm -rf checkout && dpkg-deb -R *.deb root && "
          "cd root && md5sum --quiet -c DEBIAN/md5sums");
    assert_contains(sh_ok("dpkg-deb -f *.deb Depends"), "libjansson");
    assert_it_records("root/usr");
    assert_cmake_finds_it("root/usr");
}

Test(install, uninstall_removes_all_that_was_installed_and_no_more)
{
    const char *const make_here = "make -C \"$NANOLAP_SOURCE\" BUILD=\"$NANOLAP_BUILD\" -o all "
                                  "DESTDIR=\"$PWD/stage\" PREFIX=/opt/x LIBDIR=/opt/x/lib64";
    sh_ok("mkdir -p stage/opt/x/lib64 && touch stage/opt/x/lib64/libother.so && %s install",
          make_here);
    sh_ok("%s install && stage/opt/x/bin/nanolap run -- true && ! grep -rI /stage stage",
          make_here);
    sh_ok("%s uninstall", make_here);
    cr_assert_str_eq(sh_ok("find stage ! -type d"), "stage/opt/x/lib64/libother.so\n");
    cr_assert_neq(sh("%s install LIBDIR=relative", make_here).status, 0);
}
