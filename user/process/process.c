#include "process/process.h"

#include "base/clock.h"
#include "base/text.h"
#include "process/procfs.h"
#include "process/reach.h"
#include "process/runtime.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

#define RESCAN_PAUSE (NS_PER_SECOND / 4)
#define FULL_SWEEP_EVERY 16
#define SITE_LIMIT 200000
#define DELETED " (deleted)"

static void forget_program(struct process *process)
{
    mappings_clear(&process->mappings);
    object_release(process->program);
    object_release(process->generated);
    free(process->jitdump);
    process->program = process->generated = NULL;
    process->jitdump = NULL;
    process->start_stack = 0;
    process->has_own_root = false;
}

static void destroy(struct process *process)
{
    if (!process)
        return;
    forget_program(process);
    root_release(process->root);
    free(process->cgroup);
    free(process);
}

void processes_free(struct processes *processes)
{
    size_t cursor = 0;
    for (struct process *process; (process = map_next(&processes->by_pid, &cursor));)
        destroy(process);
    for (size_t i = 0; i < ARRAY_SIZE(processes->vdsos); i++)
        object_release(processes->vdsos[i]);
    /* A profile may hold an object for longer. */
    cursor = 0;
    for (struct object *object; (object = map_next(&processes->objects, &cursor));)
        object->registry = NULL;
    map_free(&processes->by_pid);
    map_free(&processes->objects);
}

static struct process *create(struct processes *processes, pid_t pid)
{
    struct process *process = xcalloc(1, sizeof(*process));
    process->pid = pid;
    process->serial = ++processes->serials;
    destroy(map_get(&processes->by_pid, (uint64_t)pid));
    map_put(&processes->by_pid, (uint64_t)pid, process);
    return process;
}

struct process *processes_get(struct processes *processes, pid_t pid)
{
    struct process *process = map_get(&processes->by_pid, (uint64_t)pid);
    return process ? process : create(processes, pid);
}

static bool is_same_file(const struct object *object, const struct file_id *id)
{
    return (!id->generation || !object->id.generation || id->generation == object->id.generation) &&
           (object->was_reached ? !object_has_changed(object) : !object->was_sought);
}

/* The caller releases it. */
static struct object *object_of_file(struct processes *processes, const struct change *change)
{
    size_t length = strlen(change->name) - (ends_with(change->name, DELETED) ? strlen(DELETED) : 0);
    uint64_t key = hash_mix(hash_mix(hash_bytes(change->name, length), change->file.device),
                            change->file.inode);
    struct object *object = map_get(&processes->objects, key);
    if (object && is_same_file(object, &change->file))
        return object_hold(object);
    if (object)
        object->registry = NULL;
    AUTO_FREE char *path = xstrndup(change->name, length);
    object = object_create(path);
    object->id = change->file;
    object->registry = &processes->objects;
    object->key = key;
    map_put(&processes->objects, key, object);
    return object;
}

static bool is_anonymous(const struct change *change)
{
    return !change->file.inode || starts_with(change->name, "/dev/zero") ||
           starts_with(change->name, "/anon_hugepage") || starts_with(change->name, "/SYSV");
}

static void add_mapping(void *context, const struct change *change)
{
    struct process_view *view = context;
    struct process *process = view->process;
    const char *name = path_basename(change->name);
    /* A runtime maps its jitdump only to announce it. */
    if (starts_with(name, "jit-") && ends_with(name, ".dump")) {
        bool is_new = !process->jitdump || strcmp(process->jitdump, change->name) != 0;
        free(process->jitdump);
        process->jitdump = xstrdup(change->name);
        if (process->generated && is_new)
            jit_use_dump(process->generated->jit, process->jitdump);
        return;
    }
    bool is_vdso = strcmp(change->name, VDSO_NAME) == 0;
    struct object *object = is_vdso                ? object_create(VDSO_NAME)
                            : is_anonymous(change) ? NULL
                                                   : object_of_file(view->processes, change);
    mappings_add(&process->mappings,
                 (struct mapping){change->start, change->start + change->size,
                                  is_vdso ? 0 : change->offset, object, change->time});
    if (!process->program && process->is_known && !is_vdso)
        process->program = object_hold(object);
    object_release(object);
}

static void apply_fork(struct processes *processes, const struct change *change)
{
    struct process *child = create(processes, change->pid);
    const struct process *parent = map_get(&processes->by_pid, (uint64_t)change->parent);
    child->ancestors[0] = change->parent;
    if (!parent)
        return;
    memcpy(child->ancestors + 1, parent->ancestors, sizeof(child->ancestors) - sizeof(pid_t));
    child->root = root_hold(parent->root);
    child->program = object_hold(parent->program);
    child->is_known = parent->is_known;
    child->start_stack = parent->start_stack;
    mappings_copy(&child->mappings, &parent->mappings);
}

static void distrust_all(struct processes *processes)
{
    size_t cursor = 0;
    for (struct process *process; (process = map_next(&processes->by_pid, &cursor));)
        process->is_known = false;
}

void processes_apply(struct processes *processes, const struct change *change)
{
    struct process *process = map_get(&processes->by_pid, (uint64_t)change->pid);
    if (change->kind == CHANGE_FORK) {
        apply_fork(processes, change);
    } else if (change->kind == CHANGE_LOST) {
        distrust_all(processes);
    } else if (change->kind == CHANGE_EXEC) {
        process = processes_get(processes, change->pid);
        forget_program(process);
        free(process->cgroup);
        process->cgroup = NULL;
        process->serial = ++processes->serials;
        process->is_known = true;
    } else if (process && change->kind == CHANGE_MAP) {
        add_mapping(&(struct process_view){processes, process}, change);
    } else if (process && change->kind == CHANGE_EXIT) {
        process->main_thread_ended = true;
    }
}

/* The sampled thread may have ended since, while its process lives on. */
static pid_t live_task(const struct process_view *view)
{
    return procfs_live_thread(view->process->pid, view->task);
}

static void find_root(struct process_view *view)
{
    struct process *process = view->process;
    if (process->has_own_root)
        return;
    process->has_own_root = true;
    struct root *root = root_of_task(live_task(view));
    /* It has ended. Its nearest living ancestor most likely shares its root. */
    for (size_t i = 0;
         !root && !process->root && i < ARRAY_SIZE(process->ancestors) && process->ancestors[i];
         i++)
        root = root_of_task(process->ancestors[i]);
    if (root) {
        root_release(process->root);
        process->root = root;
    }
}

static void seek_file(struct process_view *view, struct mapping *mapping)
{
    struct object *object = mapping->object;
    /* Once it has sites, its addresses are offsets for good. A later mapping gets a new object. */
    if (object->was_reached || !object->id.inode || object->sites.count)
        return;
    object->was_sought = true;
    int fd = reach_file(mapping, live_task(view), view->process->root);
    if (fd >= 0)
        object_use_file(object, fd, root_hold(view->process->root));
}

static void seek_files(struct process_view *view)
{
    find_root(view);
    vec_foreach (mapping, &view->process->mappings.list)
        if (mapping->object && !mapping->object->was_sought)
            seek_file(view, mapping);
}

/* Reads the mappings of `task`, if it still has the address space that the view is of. */
static bool scan(struct process_view *view, pid_t task)
{
    struct process *process = view->process;
    struct task_facts facts;
    if (!task || !procfs_facts(task, &facts) ||
        (view->start_stack && facts.start_stack != view->start_stack))
        return false;
    /* The old mappings keep their objects alive until the new ones hold them. */
    struct mappings old = process->mappings;
    process->mappings = (struct mappings){0};
    process->is_known = false;
    if (!procfs_mappings(task, add_mapping, view)) {
        process->mappings = old;
        return false;
    }
    mappings_clear(&old);
    const struct mapping *main = mappings_find(&process->mappings, facts.start_code);
    if (main && !process->program)
        process->program = object_hold(main->object);
    process->is_known = true;
    process->start_stack = facts.start_stack;
    seek_files(view);
    return true;
}

static bool rescan(struct process_view *view)
{
    struct process *process = view->process;
    uint64_t now = monotonic_ns();
    if (process->scanned_at && now - process->scanned_at < RESCAN_PAUSE)
        return false;
    process->scanned_at = now;
    /* A child that has gone since its fork left the same address space in its parent. */
    return scan(view, live_task(view)) ||
           (!process->is_known && view->start_stack && scan(view, process->ancestors[0]));
}

struct process *processes_attach(struct processes *processes, pid_t pid)
{
    struct process_view view = {processes, processes_get(processes, pid), pid};
    scan(&view, live_task(&view));
    return view.process;
}

void processes_note_exec(struct processes *processes, pid_t pid)
{
    seek_files(&(struct process_view){processes, processes_get(processes, pid), pid});
}

struct process_view processes_view(struct processes *processes, pid_t pid, pid_t task,
                                   uint64_t start_stack)
{
    struct process *process = processes_get(processes, pid);
    struct process_view view = {processes, process, task, start_stack};
    if (process->start_stack && process->start_stack != start_stack) {
        forget_program(process);
        process->is_known = false;
        process->scanned_at = 0;
    }
    if (!process->is_known)
        rescan(&view);
    process->start_stack = start_stack;
    if (!process->has_own_root)
        seek_files(&view);
    return view;
}

void processes_sweep(struct processes *processes)
{
    uint64_t now = monotonic_ns();
    if (now - processes->swept_at < NS_PER_SECOND / 2)
        return;
    processes->swept_at = now;
    bool is_full = ++processes->sweeps % FULL_SWEEP_EVERY == 0; /* an exit record can be lost */
    VEC(struct process *) ended = {0};
    size_t cursor = 0;
    for (struct process *process; (process = map_next(&processes->by_pid, &cursor));) {
        /* It stays for one more round, in which its last samples are drained. */
        if (process->was_seen_gone)
            vec_push(&ended, process);
        else if (process->main_thread_ended || is_full)
            process->was_seen_gone = kill(process->pid, 0) != 0 && errno == ESRCH;
    }
    vec_foreach (process, &ended) {
        map_remove(&processes->by_pid, (uint64_t)(*process)->pid);
        destroy(*process);
    }
    vec_free(&ended);
}

void processes_trim(struct processes *processes)
{
    size_t sites = 0, cursor = 0;
    for (struct object *object; (object = map_next(&processes->objects, &cursor));) {
        sites += object->sites.count;
        if (sites > SITE_LIMIT && object->image)
            object_forget_sites(object);
        /* The pages stay in the page cache, but no longer count as ours. */
        if (object->image && object->image->fd >= 0 && object->sites.count != object->sites_at_trim)
            madvise((void *)object->image->file.data, object->image->file.size, MADV_DONTNEED);
        object->sites_at_trim = object->sites.count;
    }
}

static void share_vdso(struct process_view *view, struct mapping *mapping, const struct arch *arch)
{
    bool is_compat = arch != arch_host();
    struct object **shared = &view->processes->vdsos[is_compat];
    /* One that could not be read has sites without rules, so each try gets a new object. */
    if (!*shared || !(*shared)->image) {
        object_release(*shared);
        *shared = object_create(VDSO_NAME);
        object_use_image(*shared, reach_vdso(mapping, live_task(view), is_compat));
    }
    object_release(mapping->object);
    mapping->object = object_hold(*shared);
}

/* Segments can share a page of the file, so the executable one counts. */
static uint64_t bias_of(const struct mapping *mapping, const struct image *image)
{
    uint64_t bias = mapping->start - mapping->offset;
    for (size_t i = 0; image && i < image->segments.count; i++) {
        const GElf_Phdr *segment = &image->segments.items[i];
        if (segment->p_type != PT_LOAD ||
            mapping->offset >= segment->p_offset + segment->p_filesz ||
            segment->p_offset >= mapping->offset + (mapping->end - mapping->start))
            continue;
        bias = mapping->start - mapping->offset + segment->p_offset - segment->p_vaddr;
        if (segment->p_flags & PF_X)
            break;
    }
    return bias;
}

static void make_ready(struct process_view *view, struct mapping *mapping, const struct arch *arch)
{
    mapping->is_ready = true;
    if (strcmp(mapping->object->path, VDSO_NAME) == 0)
        share_vdso(view, mapping, arch);
    seek_file(view, mapping);
    struct object *object = mapping->object;
    mapping->bias = bias_of(mapping, object_image(object));
    /* A container's mounts go when it ends, and its debug files with them. */
    if (!root_is_ours(object->root))
        object_debug_image(object);
    /* Some runtimes write their code into a memfd, to map it twice. */
    if (!object->image && object->was_reached && starts_with(object->path, "/memfd:")) {
        object_release(object);
        mapping->object = NULL;
    }
}

struct site *process_find_site(void *context, const struct arch *arch, uint64_t pc,
                               enum pc_kind kind)
{
    struct process_view *view = context;
    struct mappings *mappings = &view->process->mappings;
    uint64_t address = kind == PC_EXACT ? pc : arch_call_address(arch, pc);
    struct mapping *mapping = mappings_find(mappings, address);
    /* mremap() moves code without a record. Only a leaf may rescan: that frees sites. */
    if (!mapping && !view->has_found_site && rescan(view))
        mapping = mappings_find(mappings, address);
    if (!mapping && kind != PC_EXACT)
        mapping = mappings_find(mappings, pc); /* a trampoline at the start of its page */
    view->has_found_site = true;
    if (!mapping)
        return NULL;
    if (mapping->object && !mapping->is_ready)
        make_ready(view, mapping, arch);
    if (!mapping->object)
        return &runtime_object(view->process, view->task)->jit_site;
    return site_at(mapping->object, arch, pc - mapping->bias, kind);
}
