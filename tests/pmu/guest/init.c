/* The only process of a QEMU guest. It runs /script, prints each trace in hex, and powers off. A
 * line is a command, run as an ordinary user, or "set PATH VALUE". */
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/reboot.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORDS_MAX = 32, NOBODY = 65534 };

static void run(char *const *words)
{
    if (strcmp(words[0], "set") == 0) {
        FILE *file = fopen(words[1], "w");
        if (!file || fputs(words[2], file) < 0 || fclose(file) != 0)
            perror(words[1]);
        return;
    }
    int status = 0;
    if (fork() == 0)
        _exit(setgid(NOBODY) || setuid(NOBODY) || execv(words[0], words));
    wait(&status);
    printf("%s ended with %#x\n", words[0], status);
}

static void print_trace(const char *path)
{
    FILE *file = fopen(path, "r");
    printf("trace %s ", path);
    for (int byte; file && (byte = getc(file)) != EOF;)
        printf("%02X", byte);
    puts("");
    if (file)
        fclose(file);
}

int main(void)
{
    mkdir("/proc", 0755);
    mkdir("/sys", 0755);
    mount("proc", "/proc", "proc", 0, NULL);
    mount("sysfs", "/sys", "sysfs", 0, NULL);
    chmod("/", 0777);
    FILE *script = fopen("/script", "r");
    for (char line[512]; script && fgets(line, sizeof(line), script);) {
        char *words[WORDS_MAX + 1] = {strtok(line, " \n")};
        for (size_t i = 1; i < WORDS_MAX && words[i - 1]; i++)
            words[i] = strtok(NULL, " \n");
        if (words[0])
            run(words);
    }
    glob_t traces = {0};
    glob("*.lap", 0, NULL, &traces);
    for (size_t i = 0; i < traces.gl_pathc; i++)
        print_trace(traces.gl_pathv[i]);
    puts("done");
    return reboot(RB_POWER_OFF);
}
