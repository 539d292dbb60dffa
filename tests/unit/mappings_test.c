/* Mappings against a plain array of pages. */
#include "unit.h"

#include "process/mappings.h"

#define PAGES 64

TEST(a_later_mapping_replaces_what_it_overlaps)
{
    unsigned seed = 1;
    struct object *object = object_create("file");
    struct mappings mappings = {0};
    uint64_t offsets[PAGES] = {0};
    for (uint64_t round = 1; round <= 2000; round++) {
        uint64_t start = (uint64_t)rand_r(&seed) % (PAGES - 8),
                 end = start + 1 + (uint64_t)rand_r(&seed) % 8;
        mappings_add(&mappings, (struct mapping){start, end, round * 100, object});
        for (uint64_t page = start; page < end; page++)
            offsets[page] = round * 100 + page - start;
        for (uint64_t page = 0; page < PAGES; page++) {
            const struct mapping *found = mappings_find(&mappings, page);
            assert_int_equal(found ? found->offset + page - found->start : 0, offsets[page]);
        }
        assert_int_equal(object->references, 1 + mappings.list.count);
    }
    mappings_clear(&mappings);
    object_release(object);
}

RUN(CASE(a_later_mapping_replaces_what_it_overlaps))
