#include "report/doctor/doctor.h"
#include "cli/command.h"
#include "cli/launch.h"

static int doctor_run(const struct arguments *arguments)
{
    if (arguments->operand_count)
        return cli_fail("doctor takes no operand: it examines the machine that it runs on.");
    struct trials trials = {0};
    struct diagnosis diagnoses[CHECK_COUNT];
    trials_run(&trials);
    trials.runtime =
        launch_find_library(RUNTIME_LIBRARY, trials.runtime_path, &trials.runtime_error);
    doctor_examine("", &trials, diagnoses);
    if (option_given(arguments, "json"))
        doctor_print_json(diagnoses);
    else
        doctor_print_text(diagnoses);
    for (size_t i = 0; i < CHECK_COUNT; i++)
        if (diagnoses[i].health == HEALTH_PROBLEM)
            return EXIT_CHECK_FAILED;
    return EXIT_DONE;
}

COMMAND(doctor) = {
    .name = "doctor",
    .rank = 142,
    .summary = "say what is wrong with this machine's set-up, and how to mend it",
    .usage = "[--json]",
    .about = "Checks the runtime library, whether code may be patched, the clock, perf\n"
             "permissions, counters, isolated cores and the frequency governor. It changes\n"
             "nothing. Run it as the user, and in the container, that will record.\n"
             "\n"
             "Each check is ok, unknown, advice (times could be steadier), a warning (times may\n"
             "be wrong, or a feature is out of use) or a problem (recording fails). It exits\n"
             "with 1 if there is a problem.",
    .example = "nanolap doctor\n"
               "docker exec app nanolap doctor --json",
    .options = {json_options},
    .run = doctor_run,
};
