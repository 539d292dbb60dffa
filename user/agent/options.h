/* The agent's own options. */
#pragma once

#include "input/selection.h"

typedef VEC(char *) text_list;

struct agent_options {
    const char *folder;
    uint64_t interval, retain, retain_size;
    const char *listen, *token_file, *certificate_file, *key_file;
    uint64_t seconds_limit;
    const char *push_url, *push_ca_file, *push_token_file, *push_basic_file, *tenant;
    uint64_t queue_size;
    struct selection added; /* only its labels */
    const char *node;
    text_list pod_labels, namespaces, skipped_namespaces, pods, skipped_pods;
};
