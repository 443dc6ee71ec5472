#include "cli/timeline/records.h"

#include "common/base/compiler.h"

#include <errno.h>
#include <inttypes.h>

static bool fail(kp_timeline_reader *reader, const char *cause) {
  (void)snprintf(reader->problem, sizeof reader->problem, "%s", cause);
  return false;
}

bool kp_timeline_reject(kp_timeline_reader *reader, const char *cause) {
  (void)snprintf(reader->problem, sizeof reader->problem,
                 "it is damaged: the record at byte %" PRIu64 " %s", reader->offset, cause);
  return false;
}

static bool is_known(uint32_t version) {
  return version && version <= KP_TIMELINE_VERSION;
}

static bool check_version(kp_timeline_reader *reader) {
  uint32_t version = reader->header.version;
  if (is_known(__builtin_bswap32(version))) {
    return fail(reader, "it is from a machine with another byte order; convert it there");
  }
  if (!is_known(version)) {
    (void)snprintf(
        reader->problem, sizeof reader->problem, "its version is %" PRIu32 ", %s", version,
        version ? "which is newer than the one that kp " KP_VERSION " reads. Use a newer kp"
                : "which no kp has written");
  }
  return is_known(version);
}

bool kp_timeline_begin(kp_timeline_reader *reader, FILE *file) {
  *reader = (kp_timeline_reader){.file = file, .next_offset = sizeof reader->header};
  if (fseek(file, 0, SEEK_SET)) {
    return fail(reader, "it is a pipe, but a timeline is read twice and must be a file");
  }
  kp_timeline_header *header = &reader->header;
  size_t bytes = fread(header, 1, sizeof *header, file);
  if (!bytes) {
    return fail(reader, ferror(file) ? strerror(errno) : "it is empty");
  }
  if (memcmp(header->magic, KP_TIMELINE_MAGIC, KP_MIN(bytes, sizeof header->magic)) != 0) {
    return fail(reader, "it is not a kp timeline. KP_TIMELINE=on writes one, as PREFIX.timeline");
  }
  if (bytes < sizeof *header) {
    return fail(reader, "it is cut short within its header");
  }
  header->host[sizeof header->host - 1] = header->program[sizeof header->program - 1] = '\0';
  return check_version(reader);
}

static bool read_bytes(kp_timeline_reader *reader, void *data, size_t bytes) {
  size_t got = (fread_unlocked)(data, 1, bytes, reader->file);
  reader->next_offset += got;
  if (got < bytes && ferror(reader->file)) {
    fail(reader, strerror(errno));
  }
  return got == bytes;
}

static bool read_long_record(kp_timeline_reader *reader, kp_long_record *head,
                             kp_timeline_record *record) {
  static char text[KP_LONGEST_RECORD_TEXT + 8];
  if (head->type - KP_FIRST_RECORD_TYPE >
      (reader->header.version > 1 ? KP_RECORD_WORK : KP_RECORD_END)) {
    return kp_timeline_reject(reader, "is of no known type");
  }
  if (head->text_bytes > KP_LONGEST_RECORD_TEXT) {
    return kp_timeline_reject(reader, "has a text of more than 1 MiB");
  }
  if (!read_bytes(reader, (char *)head + sizeof(kp_short_record),
                  sizeof *head - sizeof(kp_short_record)) ||
      !read_bytes(reader, text, kp_record_padded(head->text_bytes))) {
    return false;
  }
  text[head->text_bytes] = '\0';
  *record = (kp_timeline_record){(kp_record_type)(head->type - KP_FIRST_RECORD_TYPE),
                                 head->at_ticks,
                                 head->value,
                                 head->subject,
                                 text,
                                 head->text_bytes};
  return true;
}

bool kp_timeline_next(kp_timeline_reader *reader, kp_timeline_record *record) {
  union {
    kp_short_record call;
    kp_long_record other;
  } head;
  reader->offset = reader->next_offset;
  if (!read_bytes(reader, &head, sizeof head.call)) {
    return false;
  }
  if (head.call.node >= KP_FIRST_RECORD_TYPE) {
    return read_long_record(reader, &head.other, record);
  }
  *record = (kp_timeline_record){KP_RECORD_CALL,
                                 head.call.end_ticks,
                                 head.call.end_ticks - head.call.ticks,
                                 head.call.node,
                                 "",
                                 0};
  return head.call.end_ticks != 0; // When a node fails, a file can be left ending in zeros.
}
