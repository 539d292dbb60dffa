#include "agent/server.h"
#include "cli/commands.h"
#include "cli/session.h"

int run_agent(struct options *options)
{
    struct agent agent;
    struct server server = {&agent};
    struct error error;
    bool is_open = agent_open(&agent, &options->agent, &options->capture, options->unwind,
                              options->symbols, &error) &&
                   server_open(&server, &agent, &error);
    if (is_open) {
        drop_privileges(getenv("SUDO_UID") != NULL);
        agent_run(&agent);
    } else {
        log_line("%s", error.text);
    }
    server_close(&server);
    agent_close(&agent);
    return is_open ? EXIT_SUCCESS : EXIT_FAILURE;
}
