#include "input/selection.h"

enum {
    HAS_FOCUS = 1,
    HAS_IGNORED = 2
};

bool selection_add_label(struct selection *selection, const char *text)
{
    size_t key_length = strcspn(text, "=");
    if (!key_length || !text[key_length])
        return false;
    char *key = xstrdup(text);
    key[key_length] = '\0';
    vec_push(&selection->labels, (struct label_test){key, key + key_length + 1});
    return true;
}

static void free_pattern(regex_t *pattern)
{
    if (pattern)
        regfree(pattern);
    free(pattern);
}

void selection_free(struct selection *selection)
{
    vec_foreach (test, &selection->labels)
        free(test->key);
    vec_free(&selection->labels);
    free_pattern(selection->focus);
    free_pattern(selection->ignore);
}

static bool passes(const struct label_test *test, const struct profile *profile,
                   const struct label *labels, size_t count)
{
    char number[24];
    for (size_t i = 0; i < count; i++)
        if (strcmp(profile_text(profile, labels[i].key), test->key) == 0 &&
            strcmp(profile_label_text(profile, &labels[i], number), test->value) == 0)
            return true;
    return false;
}

bool selection_takes_labels(const struct selection *selection, const struct profile *profile,
                            const struct label *labels, size_t count)
{
    vec_foreach (test, &selection->labels) {
        bool has_key_passed = false;
        vec_foreach (alternative, &selection->labels)
            has_key_passed |= strcmp(alternative->key, test->key) == 0 &&
                              passes(alternative, profile, labels, count);
        if (!has_key_passed)
            return false;
    }
    return true;
}

static uint8_t marks_of(const struct selection *selection, const char *text)
{
    return (selection->focus && regexec(selection->focus, text, 0, NULL, 0) == 0 ? HAS_FOCUS : 0) |
           (selection->ignore && regexec(selection->ignore, text, 0, NULL, 0) == 0 ? HAS_IGNORED
                                                                                   : 0);
}

void selection_filter_stacks(const struct selection *selection, struct profile *profile)
{
    if (!selection->focus && !selection->ignore)
        return;
    AUTO_FREE uint8_t *of_string = xcalloc(profile->strings.count, 1);
    AUTO_FREE uint8_t *of_stack = xcalloc(profile->stacks.count, 1);
    for (uint32_t id = 1; id < profile->strings.count; id++)
        of_string[id] = marks_of(selection, profile_text(profile, id));
    for (size_t id = 1; id < profile->stacks.count; id++) {
        struct stack stack = profile->stacks.items[id];
        struct location location = profile->locations.items[stack.location];
        of_stack[id] =
            of_stack[stack.callers] | of_string[profile->mappings.items[location.mapping].file];
        for (uint32_t i = location.first_line; i < location.first_line + location.line_count; i++) {
            struct function function = profile->functions.items[profile->lines.items[i].function];
            of_stack[id] |= of_string[function.name] | of_string[function.file];
        }
    }
    for (size_t id = 1; id < profile->samples.count; id++)
        if (of_stack[profile->samples.items[id].stack] != (selection->focus ? HAS_FOCUS : 0))
            memset(profile_values(profile, id), 0, profile->type_count * sizeof(int64_t));
}
