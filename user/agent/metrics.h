/* The agent's counters in Prometheus's text format. */
#pragma once

#include "agent/agent.h"

#include <event2/buffer.h>

void metrics_write(const struct agent *agent, struct evbuffer *output);
