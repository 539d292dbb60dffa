"""A second reader and writer of pprof, so that the tests do not trust the product's."""

import collections
import gzip
import types


def take_varint(data, at):
    value = shift = 0
    while True:
        value |= (data[at] & 0x7F) << shift
        at, shift = at + 1, shift + 7
        if data[at - 1] < 0x80:
            return value, at


def fields(data):
    found, at = collections.defaultdict(list), 0
    while at < len(data):
        tag, at = take_varint(data, at)
        value, at = take_varint(data, at)
        if tag & 7 == 2:
            value, at = data[at : at + value], at + value
        found[tag >> 3].append(value)
    return found


def numbers(values):
    for value in values:
        at = 0
        while isinstance(value, bytes) and at < len(value):
            number, at = take_varint(value, at)
            yield number
        if isinstance(value, int):
            yield value


def records(entries, *names):
    for entry in map(fields, entries):
        values = {name: (entry[i + 1] or [0])[-1] for i, name in enumerate(names)}
        yield types.SimpleNamespace(raw=entry, **values)


def read(data):
    top = fields(gzip.decompress(data))
    text = [string.decode("utf-8") for string in top[6]]
    mappings = list(records(top[3], "id", "start", "limit", "offset", "file", "build_id", "named"))
    for mapping in mappings:
        mapping.file, mapping.build_id = text[mapping.file], text[mapping.build_id]
    functions = list(records(top[5], "id", "name", "system_name", "file"))
    for each in functions:
        each.name, each.system_name, each.file = (
            text[each.name],
            text[each.system_name],
            text[each.file],
        )
    locations = list(records(top[4], "id", "mapping", "address"))
    for table in mappings, functions, locations:
        assert [entry.id for entry in table] == list(range(1, len(table) + 1))
    for location in locations:
        location.mapping = mappings[location.mapping - 1] if location.mapping else None
        location.lines = [
            (functions[line.function - 1], line.number)
            for line in records(location.raw[4], "function", "number")
        ]
    samples = [
        types.SimpleNamespace(
            locations=[locations[i - 1] for i in numbers(sample[1])],
            values=list(numbers(sample[2])),
            labels={
                text[label.key]: text[label.text] if label.text else label.number
                for label in records(sample[3], "key", "text", "number")
            },
        )
        for sample in map(fields, top[2])
    ]
    for sample in samples:
        sample.names = [f.name for location in sample.locations for f, _ in location.lines]
    return types.SimpleNamespace(
        types=[(text[t.type], text[t.unit]) for t in records(top[1], "type", "unit")],
        samples=samples,
        mappings=mappings,
        locations=locations,
        functions=functions,
        start=sum(top[9]),
        duration=sum(top[10]),
        period=sum(top[12]),
    )


def varint(value):
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varint(value >> 7)


def message(*pairs):
    return b"".join(
        (
            varint(number << 3) + varint(value)
            if isinstance(value, int)
            else varint(number << 3 | 2) + varint(len(value)) + value
        )
        for number, value in pairs
    )


def of_addresses(path, build_id, start, offset, addresses):
    """One sample for each address in one file, with no names."""
    strings = [b"", b"samples", b"count", str(path).encode(), build_id.encode()]
    return message(
        (1, message((1, 1), (2, 2))),
        *((6, string) for string in strings),
        (3, message((1, 1), (2, start), (3, max(addresses) + 1), (4, offset), (5, 3), (6, 4))),
        *((4, message((1, i + 1), (2, 1), (3, address))) for i, address in enumerate(addresses)),
        *((2, message((1, i + 1), (2, 1))) for i in range(len(addresses)))
    )
