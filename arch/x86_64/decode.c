/* x86 instructions: the length of each, and the effect of those that move the stack. */
#include "arch/decoders.h"

#define LONGEST_INSTRUCTION 15
#define SP 4 /* in the instruction set's numbering */
#define BP 5

/*
 * What follows each opcode. m: ModRM; b, w, z, v: an immediate of 1, 2, 2 or 4, or up to 8 bytes;
 * B, Z: ModRM and one of those; t: ModRM, and an immediate for `test`; o: an address; p: this is a
 * prefix; x: not followed here.
 */
static const char one_byte_map[] =
    "mmmmbzxxmmmmbzxxmmmmbzxxmmmmbzxxmmmmbzpxmmmmbzpxmmmmbzpxmmmmbzpx"
    "................................xxxmppppzZbBxxxxbbbbbbbbbbbbbbbb"
    "BZxBmmmmmmmmmmmm..........x.....oooo....bz......bbbbbbbbvvvvvvvv"
    "BBw.xxBZx.xxxbxxmmmmxxx.mmmmmmmmbbbbxxxxzzxbxxxxpxppx.tt......mm";
static const char two_byte_map[] =
    "mmmmx.xxxxxxxmxxmmmmmmmmmmmmmmmmxxxxxxxxmmmmmmmmx.x..xxxxxxxxxxx"
    "mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmBBBBmmm.mmxxmmmm"
    "zzzzzzzzzzzzzzzzmmmmmmmmmmmmmmmmxx.mBmxxxxxmBmmmmmmmmmmmmxBmmmmm"
    "mmBmBBBm........mmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmmx";
_Static_assert(sizeof(one_byte_map) == 257 && sizeof(two_byte_map) == 257, "one per opcode");

struct parts {
    struct bytes code;
    size_t length;
    unsigned word_size, rex, map, opcode;
    bool short_operand, is_vector;
    unsigned reg, rm; /* `rm` is the base of a memory operand, or NO_REGISTER if it has more */
    bool rm_is_register, is_absolute;
    int64_t displacement, immediate;
};

static uint64_t take(struct parts *parts, size_t size)
{
    parts->length += size;
    return bytes_uint(parts->code, parts->length - size, size);
}

static int64_t take_signed(struct parts *parts, unsigned size)
{
    return sign_extend(take(parts, size), size * 8);
}

static void take_modrm(struct parts *parts)
{
    uint64_t modrm = take(parts, 1);
    unsigned mode = bit_field(modrm, 6, 2), base = bit_field(modrm, 0, 3);
    bool indexed = false;
    parts->reg = bit_field(modrm, 3, 3) | (parts->rex & 4) << 1;
    parts->rm_is_register = mode == 3;
    if (mode != 3 && base == SP) {
        uint64_t sib = take(parts, 1);
        base = bit_field(sib, 0, 3);
        indexed = bit_field(sib, 3, 3) != SP || parts->rex & 2;
    }
    bool has_no_base = mode == 0 && base == BP;
    parts->is_absolute = has_no_base && !indexed;
    parts->rm = has_no_base || indexed ? NO_REGISTER : base | (parts->rex & 1) << 3;
    if (mode == 1 || mode == 2 || has_no_base)
        parts->displacement = take_signed(parts, mode == 1 ? 1 : 4);
}

/* Returns the opcode's letter in the maps above. */
static char take_opcode(struct parts *parts)
{
    unsigned byte;
    while (one_byte_map[byte = (unsigned)take(parts, 1)] == 'p')
        parts->short_operand |= byte == 0x66;
    if (parts->word_size == 8 && byte >> 4 == 4) {
        parts->rex = byte;
        byte = (unsigned)take(parts, 1);
    }
    if (byte == 0xc5 || byte == 0xc4 || byte == 0x62) {
        unsigned map = (unsigned)take(parts, 1) & 7;
        parts->map = byte == 0xc5 ? 1 : map;
        parts->length += byte == 0xc5 ? 0 : byte == 0xc4 ? 1 : 2;
        parts->is_vector = true;
        byte = (unsigned)take(parts, 1);
    } else if (byte == 0x0f) {
        byte = (unsigned)take(parts, 1);
        parts->map = byte == 0x38 ? 2 : byte == 0x3a ? 3 : 1;
        if (parts->map > 1)
            byte = (unsigned)take(parts, 1);
    }
    parts->opcode = byte;
    if (parts->map > 1 || (parts->is_vector && (byte == 0x7a || byte == 0x7b)))
        return parts->map == 3 ? 'B' : 'm';
    return (parts->map ? two_byte_map : one_byte_map)[byte];
}

static bool take_parts(struct parts *parts)
{
    char form = take_opcode(parts);
    if (strchr("mBZt", form))
        take_modrm(parts);
    if (form == 't' && parts->reg % 8 < 2)
        form = parts->opcode & 1 ? 'z' : 'b';
    if (form == 'b' || form == 'B')
        parts->immediate = take_signed(parts, 1);
    else if (form == 'w')
        parts->immediate = (int64_t)take(parts, 2);
    else if (form == 'o' || (form == 'v' && parts->rex & 8))
        parts->length += parts->word_size;
    else if (strchr("zZv", form))
        parts->immediate = take_signed(parts, parts->short_operand && !(parts->rex & 8) ? 2 : 4);
    return form != 'x' && form != 'p' && parts->length <= parts->code.size;
}

static unsigned dwarf(const struct parts *parts, unsigned number)
{
    static const uint8_t numbers[] = {0, 2, 1, 3, 7, 6, 4, 5};
    return parts->word_size == 8 && number < 8 ? numbers[number] : number;
}

static void push(const struct parts *parts, struct instruction *to, unsigned subject)
{
    unsigned sp = dwarf(parts, SP);
    add_effect(to, EFFECT_STORE, subject, sp, -(int64_t)parts->word_size);
    add_effect(to, EFFECT_ADD, sp, sp, -(int64_t)parts->word_size);
}

static void pop(const struct parts *parts, struct instruction *to, unsigned subject)
{
    unsigned sp = dwarf(parts, SP);
    add_effect(to, EFFECT_ADD, sp, sp, parts->word_size);
    add_effect(to, EFFECT_LOAD, subject, sp, -(int64_t)parts->word_size);
}

static void leave_function(const struct parts *parts, struct instruction *to)
{
    pop(parts, to, parts->word_size == 8 ? arch_x86_64.link_register : arch_i386.link_register);
    add_effect(to, EFFECT_ADD, dwarf(parts, SP), dwarf(parts, SP), parts->immediate);
    to->flow = FLOW_RETURN;
}

static void describe_indirect(const struct parts *parts, struct instruction *to)
{
    unsigned operation = parts->reg % 8;
    /* A jump through one fixed word is a PLT entry. One through a register may be a switch. */
    bool through_got =
        parts->is_absolute || (parts->word_size == 4 && !parts->rm_is_register && parts->rm == 3);
    if (operation == 2)
        to->flow = FLOW_CALL;
    else if (operation == 4 && through_got)
        leave_function(parts, to);
    else if (operation == 6)
        push(parts, to, NO_REGISTER);
    else if (operation > 2)
        to->flow = FLOW_UNKNOWN;
}

static void describe_arithmetic(const struct parts *parts, struct instruction *to)
{
    unsigned opcode = parts->opcode, reg = dwarf(parts, parts->reg), rm = dwarf(parts, parts->rm);
    unsigned operation = parts->reg % 8;
    if (parts->word_size == 8 && !(parts->rex & 8))
        return;
    if (opcode == 0x8d)
        add_effect(to, EFFECT_ADD, reg, rm, parts->displacement);
    else if (opcode == 0x8b)
        add_effect(to, parts->rm_is_register ? EFFECT_ADD : EFFECT_LOAD, reg, rm,
                   parts->displacement);
    else if (opcode == 0x89 && parts->rm_is_register)
        add_effect(to, EFFECT_ADD, rm, reg, 0);
    else if (opcode == 0x89)
        add_effect(to, EFFECT_STORE, reg, rm, parts->displacement);
    else if ((opcode == 0x81 || opcode == 0x83) && parts->rm_is_register && operation != 7)
        add_effect(to, operation == 0 || operation == 5 ? EFFECT_ADD : EFFECT_CLOBBER, rm, rm,
                   operation == 5 ? -parts->immediate : parts->immediate);
    else if (opcode < 0x38 && opcode % 8 == 1 && parts->rm_is_register)
        add_effect(to, EFFECT_CLOBBER, rm, 0, 0);
    else if (opcode < 0x38 && opcode % 8 == 3)
        add_effect(to, EFFECT_CLOBBER, reg, 0, 0);
}

static void describe(const struct parts *parts, struct instruction *to)
{
    unsigned opcode = parts->opcode, named = dwarf(parts, opcode % 8 | (parts->rex & 1) << 3);
    int64_t target = (int64_t)parts->length + parts->immediate;
    if (parts->map || parts->is_vector) {
        if (parts->map == 1 && !parts->is_vector && opcode >> 4 == 8)
            set_flow(to, FLOW_BRANCH, target);
    } else if (opcode >> 4 == 7 || (opcode >= 0xe0 && opcode <= 0xe3)) {
        set_flow(to, FLOW_BRANCH, target);
    } else if (opcode == 0xe9 || opcode == 0xeb) {
        set_flow(to, FLOW_JUMP, target);
    } else if (opcode == 0xe8 && parts->immediate != 0) {
        to->flow = FLOW_CALL;
    } else if (opcode >> 3 == 0x50 >> 3) {
        push(parts, to, named);
    } else if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c || opcode == 0xe8) {
        push(parts, to, NO_REGISTER); /* a call of the next instruction only pushes its address */
    } else if (opcode >> 3 == 0x58 >> 3) {
        pop(parts, to, named);
    } else if (opcode == 0x8f || opcode == 0x9d) {
        pop(parts, to, NO_REGISTER);
    } else if (opcode == 0xc9) {
        add_effect(to, EFFECT_ADD, dwarf(parts, SP), dwarf(parts, BP), 0);
        pop(parts, to, dwarf(parts, BP));
    } else if (opcode == 0xc2 || opcode == 0xc3) {
        leave_function(parts, to);
    } else if (opcode == 0xff) {
        describe_indirect(parts, to);
    } else {
        describe_arithmetic(parts, to);
    }
}

static bool decode(struct bytes code, size_t offset, unsigned word_size, struct instruction *to)
{
    struct parts parts = {.code = bytes_from(code, offset), .word_size = word_size};
    if (parts.code.size > LONGEST_INSTRUCTION)
        parts.code.size = LONGEST_INSTRUCTION;
    if (!take_parts(&parts))
        return false;
    *to = (struct instruction){.size = (uint8_t)parts.length};
    describe(&parts, to);
    return true;
}

bool decode_x86_64(struct bytes code, size_t offset, struct instruction *instruction)
{
    return decode(code, offset, 8, instruction);
}

bool decode_i386(struct bytes code, size_t offset, struct instruction *instruction)
{
    return decode(code, offset, 4, instruction);
}
