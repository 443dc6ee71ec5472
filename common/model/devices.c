#include "common/model/devices.h"

#include "common/base/out.h"
#include "common/model/merge.h"

enum {
  LONGEST_DEVICE = 64,
  LONGEST_LIST = 256,
};

typedef struct {
  char text[LONGEST_DEVICE];
} device_name;

static bool is_numbered(const kp_name *device) {
  return device && strchr(device->text, ':') && strlen(device->text) < LONGEST_DEVICE;
}

// The first in alphabetical order after `last`, so that the rows' order plays no part; or "".
static device_name next_device(const kp_profile *profile, const device_name *last) {
  device_name next = {""};
  const kp_name *looked_at = NULL;
  KP_EACH (const kp_row, row, profile->rows.kernels) {
    if (row->device != looked_at && is_numbered(row->device)) {
      device_name candidate = {""};
      memcpy(candidate.text, row->device->text, strcspn(row->device->text, "#"));
      if (strcmp(candidate.text, last->text) > 0 &&
          (!*next.text || strcmp(candidate.text, next.text) < 0)) {
        next = candidate;
      }
    }
    looked_at = row->device;
  }
  return next;
}

const kp_name *kp_devices_used(kp_profile *profile) {
  KP_LOCAL_OUT(list, LONGEST_LIST);
  for (device_name device = next_device(profile, &(device_name){""}); *device.text;
       device = next_device(profile, &device)) {
    bool is_last = list.used > LONGEST_LIST - 2 * LONGEST_DEVICE;
    kp_out_format(&list, "%s%s", list.used ? " " : "", is_last ? "..." : device.text);
    if (is_last) {
      break;
    }
  }
  return kp_profile_copy_name(profile, kp_out_string(&list));
}

// A rank that does not say may have had several.
static bool ranks_have_one_at_most(const kp_profile *profile) {
  KP_EACH (const kp_rank, rank, profile->ranks.rows) {
    if (!rank->devices || strchr(rank->devices->text, ' ')) {
      return false;
    }
  }
  return true;
}

static bool numbers_differ(const kp_profile *profile) {
  const char *first = NULL;
  KP_EACH (const kp_rank, rank, profile->ranks.rows) {
    const char *number = rank->devices ? strchr(rank->devices->text, ':') : NULL;
    first = first ? first : number;
    if (number && strcmp(number, first) != 0) {
      return true;
    }
  }
  return false;
}

static kp_name *without_number(kp_profile *profile, const kp_name *device) {
  if (!is_numbered(device)) {
    return kp_profile_import_name(profile, device);
  }
  const char *colon = strchr(device->text, ':');
  KP_LOCAL_OUT(name, 2 * LONGEST_DEVICE);
  kp_out_bytes(&name, device->text, (size_t)(colon - device->text));
  kp_out_format(&name, ":*%s", colon + strcspn(colon, "#"));
  return kp_profile_copy_name(profile, kp_out_string(&name));
}

static void join(kp_profile *profile) {
  kp_rows *rows = &profile->rows;
  kp_rows joined = {.arena = profile->arena, .devices_are_joined = true};
  kp_merge_rows(profile, &joined, rows, without_number, NULL);
  if (profile->arena->failed) {
    return;
  }
  *rows = joined;
  KP_EACH (kp_row, row, rows->root.children) {
    row->parent = &rows->root;
  }
  kp_rows_order(rows);
}

bool kp_devices_differ(const kp_profile *profile) {
  return !profile->rows.devices_are_joined && numbers_differ(profile);
}

void kp_devices_join(kp_profile *profile) {
  if (ranks_have_one_at_most(profile) && numbers_differ(profile)) {
    join(profile);
  }
}

void kp_devices_join_alike(kp_profile *one, kp_profile *other) {
  if (ranks_have_one_at_most(one) && ranks_have_one_at_most(other) &&
      (numbers_differ(one) || numbers_differ(other))) {
    join(one);
    join(other);
  }
}
