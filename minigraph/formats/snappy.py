"""A decoder of raw Snappy, which some published checkpoints use for their table blocks."""

from minigraph.formats.encoding import MalformedError, decode_varint

# The densest element copies 64 bytes and takes three.
MAX_EXPANSION = 22


def decompress(data: bytes) -> bytes:
    """Decodes one unframed stream. Memory follows what is decoded, never the length that the stream claims."""
    claimed, position = decode_varint(data, 0)
    output = bytearray()

    def take(count: int) -> bytes:
        nonlocal position
        position += count
        if position > len(data):
            raise MalformedError("a Snappy block is cut short")
        return data[position - count : position]

    while position < len(data):
        upper, kind = divmod(take(1)[0], 4)
        if kind == 0:
            output += take(1 + (upper if upper < 60 else int.from_bytes(take(upper - 59), "little")))
            continue
        if kind == 1:
            length, distance = 4 + upper % 8, upper // 8 * 256 + take(1)[0]
        else:
            length, distance = 1 + upper, int.from_bytes(take(2 if kind == 2 else 4), "little")
        if not 0 < distance <= len(output):
            raise MalformedError("a Snappy block copies from before its start")
        start = len(output) - distance
        # A copy that is longer than its distance repeats itself.
        output += (output[start : start + length] * (length // distance + 1))[:length]
    if len(output) != claimed:
        raise MalformedError(f"a Snappy block holds {len(output)} bytes, not the {claimed} that it claims")
    return bytes(output)
