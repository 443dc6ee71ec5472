// Copying and merging records, field by field.
#include "common/model/layout.h"

size_t kp_field_bytes(const kp_field *field) {
  static const size_t sizes[] = {
      [KP_AS_NUMBER] = sizeof(double),
      [KP_AS_SIGNED] = sizeof(double),
      [KP_AS_FLAG] = sizeof(bool),
      [KP_AS_LINE] = sizeof(size_t),
      [KP_AS_STATUS] = sizeof(kp_status),
      [KP_AS_TEXT] = sizeof(void *),
      [KP_AS_NAME] = sizeof(void *),
      [KP_AS_PATH] = sizeof(void *),
      [KP_AS_USAGE] = KP_USAGE_COUNT * sizeof(double),
      [KP_AS_WINDOW] = KP_WINDOW_COUNT * sizeof(double),
      [KP_AS_SPREAD] = KP_SPREAD_COUNT * sizeof(double),
      [KP_AS_TIME_SPREAD] = KP_SPREAD_COUNT * sizeof(double),
  };
  return sizes[field->type];
}

double kp_field_number(const kp_field *field, const void *record) {
  if (field->type != KP_AS_LINE) {
    return KP_FIELD(double, record, field);
  }
  return KP_FIELD(size_t, record, field) ? (double)KP_FIELD(size_t, record, field) : NAN;
}

const char *kp_field_text(const kp_field *field, const void *record) {
  if (field->type == KP_AS_STATUS) {
    return kp_status_name(KP_FIELD(kp_status, record, field));
  }
  return field->type == KP_AS_TEXT ? KP_FIELD(const char *, record, field)
                                   : kp_name_text(KP_FIELD(const kp_name *, record, field));
}

void *kp_record_blank(kp_profile *profile, const kp_layout *layout) {
  bool fits = kp_buffer_fit(&profile->blank_record, profile->arena, layout->record_bytes);
  return fits ? memset(profile->blank_record.data, 0, layout->record_bytes) : NULL;
}

void kp_record_import(kp_profile *profile, const kp_layout *layout, void *to, const void *from) {
  KP_EACH_FIELD (field, layout) {
    if (field->type == KP_AS_TEXT) {
      KP_FIELD(const char *, to, field) =
          kp_name_text(kp_profile_copy_name(profile, KP_FIELD(const char *, from, field)));
    } else if (field->type == KP_AS_NAME) {
      KP_FIELD(const kp_name *, to, field) =
          kp_profile_import_name(profile, KP_FIELD(const kp_name *, from, field));
    } else if (field->type == KP_AS_PATH) {
      KP_FIELD(const kp_path *, to, field) =
          kp_profile_import_path(profile, KP_FIELD(const kp_path *, from, field));
    } else {
      memcpy(&KP_FIELD(char, to, field), &KP_FIELD(char, from, field), kp_field_bytes(field));
    }
  }
}

// From the earliest start to the latest stop.
static void merge_window(double *into, const double *from) {
  for (size_t i = 0; i < KP_WINDOW_COUNT; i++) {
    into[i] = kp_operator_apply(i == KP_WINDOW_START_NS ? KP_LEAST : KP_GREATEST, into[i], from[i]);
  }
}

void kp_record_merge(const kp_layout *layout, void *into, const void *from) {
  KP_EACH_FIELD (field, layout) {
    if (kp_field_is_spread(field)) {
      kp_spread_merge(&KP_FIELD(double, into, field), &KP_FIELD(double, from, field));
    } else if (field->type == KP_AS_WINDOW) {
      merge_window(&KP_FIELD(double, into, field), &KP_FIELD(double, from, field));
    } else if (field->type == KP_AS_FLAG) {
      bool *flag = &KP_FIELD(bool, into, field);
      *flag = kp_operator_apply(field->merge, *flag, KP_FIELD(bool, from, field)) > 0;
    } else if (field->merge != KP_KEEP) {
      double *numbers = &KP_FIELD(double, into, field);
      for (size_t i = 0; i < kp_field_bytes(field) / sizeof(double); i++) {
        numbers[i] =
            kp_operator_apply(field->merge, numbers[i], (&KP_FIELD(double, from, field))[i]);
      }
    }
  }
}

void *kp_record_add(kp_profile *profile, kp_list *list, const kp_layout *layout,
                    const void *record) {
  size_t known = kp_list_count(list);
  const char *body = (const char *)record + sizeof(kp_entry);
  kp_entry *entry =
      kp_list_row(list, profile->arena, body, layout->key_bytes, layout->record_bytes);
  if (kp_list_count(list) > known) {
    memcpy(entry + 1, body, layout->record_bytes - sizeof *entry);
  } else if (entry) {
    kp_record_merge(layout, entry, record);
  }
  return entry;
}
