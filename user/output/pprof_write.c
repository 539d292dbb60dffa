/* Messages that follow each other merge, so each entry goes out as a profile of its own. */
#include "output/pprof_write.h"

#include "profile.pb-c.h"

#include <zlib.h>

#define CHUNK_BYTES (64 << 10)
#define GZIP_WINDOW (16 + MAX_WBITS)

struct writer {
    const struct profile *profile;
    FILE *stream;
    z_stream zipper;
    VEC(uint8_t) pending;
};

static void compress_pending(struct writer *writer, int flush)
{
    uint8_t chunk[CHUNK_BYTES];
    writer->zipper.next_in = writer->pending.items;
    writer->zipper.avail_in = (unsigned)writer->pending.count;
    do {
        writer->zipper.next_out = chunk;
        writer->zipper.avail_out = sizeof(chunk);
        deflate(&writer->zipper, flush);
        fwrite(chunk, 1, sizeof(chunk) - writer->zipper.avail_out, writer->stream);
    } while (!writer->zipper.avail_out);
    writer->pending.count = 0;
}

static void emit(struct writer *writer, const Pprof__Profile *part)
{
    vec_reserve(&writer->pending, writer->pending.count + pprof__profile__get_packed_size(part));
    writer->pending.count +=
        pprof__profile__pack(part, writer->pending.items + writer->pending.count);
    if (writer->pending.count > CHUNK_BYTES)
        compress_pending(writer, Z_NO_FLUSH);
}

#define MESSAGE(name, ...)                                                                         \
    {                                                                                              \
        .base = PROTOBUF_C_MESSAGE_INIT(&pprof__##name##__descriptor), __VA_ARGS__                 \
    }

#define emit_entry(writer, field, entry)                                                           \
    emit(writer, &(Pprof__Profile)MESSAGE(profile, .n_##field = 1,                                 \
                                          .field = (__typeof__(entry) *[]){&(entry)}))

static void write_header(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    for (size_t i = 0; i < profile->type_count; i++) {
        Pprof__ValueType type = MESSAGE(value_type, profile->types[i].type, profile->types[i].unit);
        emit_entry(writer, types, type);
    }
    Pprof__ValueType period =
        MESSAGE(value_type, profile->period_type.type, profile->period_type.unit);
    emit(writer, &(Pprof__Profile)MESSAGE(profile, .start = (int64_t)profile->start,
                                          .duration = (int64_t)profile->duration,
                                          .period_type = &period, .period = profile->period,
                                          .default_type = profile->default_type));
    vec_foreach (comment, &profile->comments)
        emit(writer,
             &(Pprof__Profile)MESSAGE(profile, .n_comments = 1, .comments = (int64_t[]){*comment}));
}

static bool has_value(const struct profile *profile, size_t sample)
{
    for (size_t type = 0; type < profile->type_count; type++)
        if (profile_values(profile, sample)[type])
            return true;
    return false;
}

static void write_samples(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    VEC(uint64_t) locations = {0};
    Pprof__Label labels[LABELS_PER_SAMPLE_LIMIT], *pointers[LABELS_PER_SAMPLE_LIMIT];
    for (size_t id = 1; id < profile->samples.count; id++) {
        struct sample sample = profile->samples.items[id];
        if (!has_value(profile, id))
            continue;
        locations.count = 0;
        for (uint32_t at = sample.stack; at; at = profile->stacks.items[at].callers)
            vec_push(&locations, profile->stacks.items[at].location);
        struct label_set set = profile->label_sets.items[sample.labels];
        for (uint32_t i = 0; i < set.count; i++) {
            struct label from = profile->labels.items[set.first + i];
            labels[i] = (Pprof__Label)MESSAGE(label, from.key, from.text, from.number, from.unit);
            pointers[i] = &labels[i];
        }
        Pprof__Sample entry = MESSAGE(sample, locations.count, locations.items, profile->type_count,
                                      profile_values(profile, id), set.count, pointers);
        emit_entry(writer, samples, entry);
    }
    vec_free(&locations);
}

/* pprof takes the first mapping for the main program, so those two change places. */
static uint32_t swapped(const struct profile *profile, uint32_t mapping)
{
    uint32_t main = profile->main_mapping ? profile->main_mapping : 1;
    return mapping == main ? 1 : mapping == 1 ? main : mapping;
}

static void write_locations(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    VEC(Pprof__Line) lines = {0};
    VEC(Pprof__Line *) pointers = {0};
    for (size_t id = 1; id < profile->locations.count; id++) {
        struct location from = profile->locations.items[id];
        vec_reserve(&lines, from.line_count);
        vec_reserve(&pointers, from.line_count);
        for (uint32_t i = 0; i < from.line_count; i++) {
            struct line call = profile->lines.items[from.first_line + i];
            lines.items[i] = (Pprof__Line)MESSAGE(line, call.function, call.number);
            pointers.items[i] = &lines.items[i];
        }
        Pprof__Location entry = MESSAGE(location, id, swapped(profile, from.mapping), from.address,
                                        from.line_count, pointers.items);
        emit_entry(writer, locations, entry);
    }
    vec_free(&lines);
    vec_free(&pointers);
}

static void write_names(struct writer *writer)
{
    const struct profile *profile = writer->profile;
    for (size_t id = 1; id < profile->mappings.count; id++) {
        struct profile_mapping from = profile->mappings.items[swapped(profile, (uint32_t)id)];
        Pprof__Mapping entry =
            MESSAGE(mapping, id, from.start, from.limit, from.offset, from.file, from.build_id,
                    from.has_functions, from.has_lines, from.has_lines, from.has_lines);
        emit_entry(writer, mappings, entry);
    }
    for (size_t id = 1; id < profile->functions.count; id++) {
        struct function from = profile->functions.items[id];
        Pprof__Function entry =
            MESSAGE(function, id, from.name, from.system_name, from.file, from.start_line);
        emit_entry(writer, functions, entry);
    }
    vec_foreach (string, &profile->strings) {
        ProtobufCBinaryData text = {strlen(*string), (uint8_t *)*string};
        emit(writer, &(Pprof__Profile)MESSAGE(profile, .n_strings = 1, .strings = &text));
    }
}

void pprof_write(const struct profile *profile, FILE *stream)
{
    struct writer writer = {profile, stream};
    /* The fastest level: compression is a large part of what a recording costs. */
    if (deflateInit2(&writer.zipper, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, 8, Z_DEFAULT_STRATEGY))
        abort();
    write_header(&writer);
    write_samples(&writer);
    write_locations(&writer);
    write_names(&writer);
    compress_pending(&writer, Z_FINISH);
    deflateEnd(&writer.zipper);
    vec_free(&writer.pending);
}
