/* A file is a row of TFRecords, each with one `Event` of tensorboard/compat/proto/event.proto. */
#include "data/formats/events.h"

#include "base/files.h"
#include "base/text.h"

#include <endian.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#define OWN_PREFIX KINO_EVENTS_PREFIX "kino."

/* A field's key is its number times 8, plus 0 for a varint, 2 for counted bytes or 5 for a float. */
enum {
    EVENT_STEP = 2 * 8,
    EVENT_VERSION = 3 * 8 + 2,
    EVENT_SUMMARY = 5 * 8 + 2,
    SUMMARY_VALUE = 1 * 8 + 2,
    VALUE_TAG = 1 * 8 + 2,
    VALUE_NUMBER = 2 * 8 + 5,
};

typedef KINO_LIST(uint8_t) message;

static void add_bytes(message *out, const void *bytes, size_t size, kino_arena *arena)
{
    for (size_t i = 0; i < size; i++)
        KINO_PUSH(arena, out, ((const uint8_t *)bytes)[i]);
}

static void add_varint(message *out, uint8_t key, uint64_t value, kino_arena *arena)
{
    KINO_PUSH(arena, out, key);
    for (; value > 0x7f; value >>= 7)
        KINO_PUSH(arena, out, (uint8_t)(value | 0x80));
    KINO_PUSH(arena, out, (uint8_t)value);
}

static void add_counted(message *out, uint8_t key, const void *bytes, size_t size, kino_arena *arena)
{
    add_varint(out, key, size, arena);
    add_bytes(out, bytes, size, arena);
}

/* CRC-32C, whose polynomial is not zlib's. */
static uint32_t masked_checksum(const void *bytes, size_t size)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < size; i++) {
        crc ^= ((const uint8_t *)bytes)[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1) * 0x82f63b78U;
    }
    return (~crc >> 15 | ~crc << 17) + 0xa282ead8U;
}

static void put_checked(FILE *file, const void *bytes, size_t size)
{
    const uint32_t checksum = htole32(masked_checksum(bytes, size));
    fwrite(bytes, 1, size, file);
    fwrite(&checksum, sizeof checksum, 1, file);
}

static void put_record(FILE *file, const message *event)
{
    const uint64_t size = htole64(event->count);
    put_checked(file, &size, sizeof size);
    put_checked(file, event->items, event->count);
}

static void put_reading(FILE *file, const kino_reading *reading)
{
    KINO_SCOPED_ARENA(arena);
    message value = {0}, summary = {0}, event = {0};
    uint32_t bits;
    memcpy(&bits, &reading->value, sizeof bits);
    add_counted(&value, VALUE_TAG, reading->tag, strlen(reading->tag), &arena);
    KINO_PUSH(&arena, &value, VALUE_NUMBER);
    add_bytes(&value, &(uint32_t){htole32(bits)}, sizeof bits, &arena);
    add_counted(&summary, SUMMARY_VALUE, value.items, value.count, &arena);
    add_varint(&event, EVENT_STEP, reading->step, &arena);
    add_counted(&event, EVENT_SUMMARY, summary.items, summary.count, &arena);
    put_record(file, &event);
}

static void put_events(FILE *file, const void *content)
{
    KINO_SCOPED_ARENA(arena);
    static const char version[] = "brain.Event:2";
    const kino_readings *readings = content;
    message first = {0};
    add_counted(&first, EVENT_VERSION, version, strlen(version), &arena);
    put_record(file, &first);
    for (size_t i = 0; i < readings->count; i++)
        put_reading(file, &readings->items[i]);
}

bool kino_write_events(const char *folder, const kino_readings *readings, kino_error *err)
{
    KINO_SCOPED_ARENA(arena);
    const char *name =
        kino_format(&arena, OWN_PREFIX "%010ld", readings->count ? readings->items[readings->count - 1].step : 0);
    kino_strings names;
    if (!kino_write_file(kino_join_path(&arena, folder, name), put_events, readings, err) ||
        !kino_list_folder(folder, &arena, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (kino_starts_with(names.items[i], OWN_PREFIX) && strcmp(names.items[i], name) != 0)
            unlink(kino_join_path(&arena, folder, names.items[i]));
    return true;
}
