#include "cli/views/order.h"

#include <stdlib.h>
#include <strings.h>

kp_sort_value kp_by_figure_at(const void *row, size_t offset) {
  return (kp_sort_value){.figure = *(const double *)((const char *)row + offset)};
}

kp_sort_value kp_by_name_at(const void *row, size_t offset) {
  const kp_name *name = *(const kp_name *const *)((const char *)row + offset);
  return (kp_sort_value){.text = name ? name->brief : ""};
}

kp_sort_value kp_by_metric(const void *row, size_t metric) {
  return (kp_sort_value){.figure = ((const kp_row *)row)->metrics[metric]};
}

kp_sort_value kp_by_weight(const void *row, size_t unused) {
  (void)unused;
  return (kp_sort_value){.figure = kp_metrics_weight(((const kp_row *)row)->metrics)};
}

const kp_sort_key *kp_sort_key_named(const kp_sort_key *keys, const char *name) {
  for (; name && keys->name; keys++) {
    if (strcasecmp(keys->name, name) == 0) {
      return keys;
    }
  }
  return NULL;
}

void kp_sort_keys_list(kp_out *list, const kp_sort_key *keys) {
  for (; keys->name; keys++) {
    KP_LOCAL_OUT(listed, 512);
    KP_LOCAL_OUT(wanted, 64);
    kp_out_format(&listed, " %s,", kp_out_string(list));
    kp_out_format(&wanted, " %s,", keys->name);
    if (!strstr(kp_out_string(&listed), kp_out_string(&wanted))) {
      kp_out_format(list, "%s%s", list->used ? ", " : "", keys->name);
    }
  }
}

typedef struct {
  kp_sort_value value;
  kp_entry *entry;
  size_t position;
} item;

static int compare(const void *first, const void *second) {
  const item *a = first;
  const item *b = second;
  int order = a->value.text
                  ? strverscmp(a->value.text, b->value.text)
                  : (a->value.figure < b->value.figure) - (a->value.figure > b->value.figure);
  return order ? order : (a->position > b->position) - (a->position < b->position);
}

void kp_sort(kp_chain *rows, const kp_sort_key *key, kp_arena *arena) {
  size_t count = 0;
  for (const kp_entry *entry = rows->first; key && entry; entry = entry->next) {
    count++;
  }
  item *items = count > 1 ? kp_arena_alloc(arena, count * sizeof *items) : NULL;
  if (!items) {
    return;
  }
  size_t position = 0;
  for (kp_entry *entry = rows->first; entry; entry = entry->next, position++) {
    kp_sort_value value = key->value(entry, key->detail);
    value.figure = isnan(value.figure) ? -INFINITY : value.figure;
    items[position] = (item){value, entry, position};
  }
  qsort(items, count, sizeof *items, compare);
  *rows = (kp_chain){0};
  for (size_t i = 0; i < count; i++) {
    kp_chain_append(rows, items[i].entry);
  }
}

bool kp_parse_row_count(const char *text, size_t *count) {
  char *end;
  *count = strtoul(text, &end, 10);
  return kp_is_digit(*text) && !*end && *count > 0;
}
