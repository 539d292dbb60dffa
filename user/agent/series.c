#include "agent/series.h"

#include "base/text.h"
#include "base/units.h"
#include "output/pprof_write.h"
#include "profile/extract.h"
#include "push.pb-c.h"

#define SAMPLE_LIMIT 16000
#define DEPTH_LIMIT 1000
#define UNPACKED_LIMIT (3 * MIB) /* of 4 MiB, by an estimate */
#define LABEL_LIMIT 28           /* of 30: the server adds its own */
#define VALUE_LIMIT 2048
#define REQUEST_BYTES MIB

struct member {
    uint32_t series, sample;
};

struct cutter {
    const struct profile *profile;
    struct profile *series; /* its label sets are the series */
    VEC(uint8_t) request;
    FILE *stream;
};

/* Each value of these would make a series of its own, and a tenant may have 5,000. */
static bool is_too_fine(const char *key)
{
    static const char *const keys[] = {"pid",     "tid",          "thread",
                                       "process", "executable",   "container_id",
                                       "pod_uid", "systemd_unit", "service_name"};
    for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
        if (strcmp(key, keys[i]) == 0)
            return true;
    return false;
}

static const char *text_of(const struct profile *profile, uint32_t labels, const char *key)
{
    const struct label *label = profile_find_label(profile, labels, key);
    return label ? profile_text(profile, label->text) : NULL;
}

static char *service_of(const struct profile *profile, uint32_t labels)
{
    const char *stated = text_of(profile, labels, "service_name"),
               *unit = text_of(profile, labels, "systemd_unit");
    const char *namespace = text_of(profile, labels, "namespace"),
               *container = text_of(profile, labels, "container");
    const char *executable = text_of(profile, labels, "executable");
    if (stated)
        return xstrdup(stated);
    if (namespace)
        return xasprintf("%s/%s", namespace, container ? container : "pod");
    if (unit && ends_with(unit, ".service"))
        return xstrndup(unit, strlen(unit) - strlen(".service"));
    return xstrdup(executable ? path_basename(executable) : "kernel");
}

static uint32_t series_of(struct cutter *cutter, uint32_t id)
{
    const struct profile *from = cutter->profile;
    struct profile *to = cutter->series;
    const char *type = profile_text(from, from->types[1].type);
    AUTO_FREE char *service = service_of(from, id);
    struct label labels[LABEL_LIMIT] = {
        {profile_string(to, "__name__"),
         profile_string(to, strcmp(type, "cpu") == 0 ? "process_cpu" : type)},
        {profile_string(to, "service_name"), profile_bytes(to, service, VALUE_LIMIT / 4)},
    };
    size_t count = 2;
    struct label_set set = from->label_sets.items[id];
    for (uint32_t i = set.first; i < set.first + set.count && count < LABEL_LIMIT; i++) {
        struct label label = from->labels.items[i];
        if (label.text && !is_too_fine(profile_text(from, label.key)))
            labels[count++] =
                (struct label){profile_string(to, profile_text(from, label.key)),
                               profile_bytes(to, profile_text(from, label.text), VALUE_LIMIT / 4)};
    }
    return profile_labels(to, labels, count);
}

static void flush_request(struct cutter *cutter)
{
    uint32_t size = (uint32_t)cutter->request.count;
    if (!size)
        return;
    fwrite(&size, sizeof(size), 1, cutter->stream);
    fwrite(cutter->request.items, 1, size, cutter->stream);
    cutter->request.count = 0;
}

/* Requests that follow each other merge, so one with a single series is appended. */
static void add_series(struct cutter *cutter, uint32_t id, const struct profile *part)
{
    AUTO_FREE char *pprof = NULL;
    Push__Profile profile = PUSH__PROFILE__INIT;
    FILE *memory = open_memstream(&pprof, &profile.pprof.len);
    pprof_write(part, memory);
    fclose(memory);
    profile.pprof.data = (uint8_t *)pprof;

    Push__Label labels[LABEL_LIMIT], *pointers[LABEL_LIMIT];
    struct label_set set = cutter->series->label_sets.items[id];
    for (uint32_t i = 0; i < set.count; i++) {
        struct label label = cutter->series->labels.items[set.first + i];
        labels[i] = (Push__Label){PROTOBUF_C_MESSAGE_INIT(&push__label__descriptor),
                                  cutter->series->strings.items[label.key],
                                  cutter->series->strings.items[label.text]};
        pointers[i] = &labels[i];
    }
    Push__Series series = {PROTOBUF_C_MESSAGE_INIT(&push__series__descriptor), set.count, pointers,
                           1, (Push__Profile *[]){&profile}};
    Push__Request request = {PROTOBUF_C_MESSAGE_INIT(&push__request__descriptor), 1,
                             (Push__Series *[]){&series}};
    size_t size = push__request__get_packed_size(&request);
    if (cutter->request.count + size > REQUEST_BYTES)
        flush_request(cutter);
    vec_reserve(&cutter->request, cutter->request.count + size);
    cutter->request.count +=
        push__request__pack(&request, cutter->request.items + cutter->request.count);
}

static int compare_members(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct member));
}

void series_write(const struct profile *profile, FILE *stream)
{
    AUTO_PROFILE struct profile *series = profile_create();
    struct cutter cutter = {profile, series, .stream = stream};
    VEC(struct member) members = {0};
    AUTO_FREE uint32_t *series_of_labels = xcalloc(profile->label_sets.count, sizeof(uint32_t));
    for (uint32_t id = 1; id < profile->samples.count; id++) {
        uint32_t labels = profile->samples.items[id].labels;
        if (!profile_values(profile, id)[1])
            continue;
        if (!series_of_labels[labels])
            series_of_labels[labels] = series_of(&cutter, labels);
        vec_push(&members, (struct member){series_of_labels[labels], id});
    }
    vec_sort(&members, compare_members);
    for (size_t at = 0, parts = 0; at < members.count; parts++) {
        uint32_t current = members.items[at].series;
        struct extract extract;
        extract_begin(&extract, profile);
        /* The server takes profiles of one series with the same time for repeats. */
        extract.part->start += parts;
        for (; at < members.count && members.items[at].series == current &&
               extract.part->samples.count <= SAMPLE_LIMIT && extract.bytes < UNPACKED_LIMIT;
             at++)
            extract_sample(&extract, members.items[at].sample, DEPTH_LIMIT);
        add_series(&cutter, current, extract.part);
        extract_end(&extract);
    }
    flush_request(&cutter);
    vec_free(&members);
    vec_free(&cutter.request);
}
