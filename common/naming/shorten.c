#include "common/naming/shorten.h"

#include "common/base/escape.h"
#include "common/base/hash.h"
#include "common/naming/type_rules.h"

enum {
  MAX_RESTORED = 4,
  MAX_NAMESPACES = 32,
  DEEPEST_TYPES_DROPPED = 5,
  DIFFERENCE_COLUMNS = 14,
  BRIEF_BYTES = 1024,
};

typedef struct item {
  kp_link link;
  kp_name *name;
  struct item *leader; // The first item with the same brief.
  // In a leader, about all the items that share its brief:
  uint32_t members, unwrapped_members, common_bytes;
  uint32_t restored[MAX_RESTORED]; // Offsets at which the text differs from a look-alike's.
  uint32_t restored_count;
  uint32_t number; // The last resort for telling look-alikes apart.
  bool unwrapped, marked_as_reduce;
} item;

typedef struct {
  kp_arena *arena;
  size_t columns;
  item *items;
  size_t count;
  char home_namespace[64];
  kp_type_name type;
  char rendered[KP_TYPE_NAME_MAX_BYTES + 1];
} shortener;

static bool fits(const char *text, size_t columns) {
  size_t bytes = strlen(text);
  return kp_escape_fit(text, bytes, columns) == bytes;
}

static bool looks_like_type(const char *text) {
  return (strstr(text, "::") && (strchr(text, '<') || strstr(text, "{lambda"))) ||
         strstr(text, "(lambda at ");
}

static bool needs_shortening(const kp_name *name, size_t columns) {
  return name->of_row && (looks_like_type(name->text) || !fits(name->text, columns));
}

// The namespace that most type names are in, if at least two are.
static void find_home_namespace(shortener *s) {
  struct {
    const char *text;
    size_t bytes, count;
  } seen[MAX_NAMESPACES] = {0};
  size_t best = 0;
  for (size_t i = 0; i < s->count; i++) {
    const char *text = s->items[i].name->text;
    if (!looks_like_type(text) || !kp_type_name_parse(&s->type, text)) {
      continue;
    }
    size_t index = kp_type_own_namespace(&s->type);
    for (size_t k = 0; index < s->type.count && k < MAX_NAMESPACES; k++) {
      const kp_token *token = &s->type.tokens[index];
      if (!seen[k].text) {
        seen[k].text = text + token->start;
        seen[k].bytes = token->bytes;
      }
      if (seen[k].bytes == token->bytes &&
          !memcmp(seen[k].text, text + token->start, token->bytes)) {
        seen[k].count++;
        best = seen[k].count > seen[best].count ? k : best;
        break;
      }
    }
  }
  if (seen[best].count >= 2 && seen[best].bytes < sizeof s->home_namespace) {
    memcpy(s->home_namespace, seen[best].text, seen[best].bytes);
  }
}

// Renders the type with the item's differences restored. Gives where the last of them stands.
static size_t render(shortener *s, const item *it) {
  kp_type_name *type = &s->type;
  size_t located = type->count;
  size_t offset_in_word = 0;
  for (size_t k = 0; k < it->restored_count; k++) {
    for (located = 0; located < type->count; located++) {
      kp_token *token = &type->tokens[located];
      bool is_text = token->kind == KP_TOKEN_WORD || token->kind == KP_TOKEN_OTHER;
      bool says_nothing = token->depth && kp_token_is(type, located, "Kokkos");
      if (is_text && !says_nothing && token->start + token->bytes > it->restored[k]) {
        token->dropped = false;
        offset_in_word = it->restored[k] - KP_MIN(it->restored[k], token->start);
        break;
      }
    }
  }
  kp_out out = kp_out_over(s->rendered, sizeof s->rendered);
  size_t located_at = kp_type_name_render(type, &out, located);
  kp_out_string(&out);
  return KP_MIN(located_at + offset_in_word, out.used);
}

// Drops more and more of the parsed type until it fits.
static size_t render_within(shortener *s, item *it, size_t columns) {
  unsigned wrappers = kp_type_drop_noise(&s->type, s->home_namespace);
  it->unwrapped = wrappers > 0;
  size_t difference_at = render(s, it);
  if (!fits(s->rendered, columns)) {
    kp_type_drop_namespaces(&s->type);
    difference_at = render(s, it);
  }
  // The functor itself lies as deep as its wrappers are many.
  for (unsigned depth = DEEPEST_TYPES_DROPPED; depth > wrappers && !fits(s->rendered, columns);
       depth--) {
    kp_type_drop_types_from(&s->type, depth);
    difference_at = render(s, it);
  }
  return difference_at;
}

// Cuts off the end. If that would hide the difference from a look-alike, it follows the dots.
static void put_within(kp_out *out, const char *text, size_t columns, size_t difference_at) {
  size_t bytes = strlen(text);
  if (fits(text, columns)) {
    kp_out_bytes(out, text, bytes);
    return;
  }
  size_t head = kp_escape_fit(text, bytes, columns - 3);
  size_t tail_at = bytes;
  if (difference_at >= head) {
    head = kp_escape_fit(text, bytes, columns - 3 - KP_MIN(DIFFERENCE_COLUMNS, columns / 2));
    tail_at = difference_at;
    while (tail_at > head && kp_is_word_byte(text[tail_at - 1]) &&
           (difference_at - tail_at < DIFFERENCE_COLUMNS / 2 || (text[tail_at] & 0xc0) == 0x80)) {
      tail_at--;
    }
  }
  kp_out_bytes(out, text, head);
  kp_out_text(out, "...");
  size_t room = columns - 3 - kp_escape_columns(text, head);
  kp_out_bytes(out, text + tail_at, kp_escape_fit(text + tail_at, bytes - tail_at, room));
}

static void set_brief(shortener *s, item *it) {
  KP_LOCAL_OUT(suffix, 32);
  if (it->number) {
    kp_out_format(&suffix, " #%u", it->number);
  } else if (it->marked_as_reduce) {
    kp_out_text(&suffix, " (reduce)");
  }
  size_t columns = s->columns - suffix.used;
  const char *text = it->name->text;
  size_t difference_at = it->restored_count ? it->restored[it->restored_count - 1] : 0;
  if ((looks_like_type(text) || strchr(text, '<')) && kp_type_name_parse(&s->type, text)) {
    difference_at = render_within(s, it, columns);
    text = *s->rendered ? s->rendered : text;
  } else if (kp_starts_with(text, "Kokkos::") && (!difference_at || difference_at > 8)) {
    text += 8;
    difference_at -= KP_MIN(difference_at, 8);
  }
  KP_LOCAL_OUT(brief, BRIEF_BYTES);
  put_within(&brief, text, columns, difference_at);
  kp_out_text(&brief, kp_out_string(&suffix));
  if (strcmp(kp_out_string(&brief), it->name->brief) != 0) {
    const char *copy = kp_arena_copy(s->arena, brief.data, brief.used);
    it->name->brief = copy ? copy : it->name->brief;
  }
}

static void join_group(item *it, item *leader) {
  uint32_t common = 0;
  const char *text = it->name->text;
  while (it != leader && text[common] && text[common] == leader->name->text[common]) {
    common++;
  }
  it->leader = leader;
  leader->members++;
  leader->unwrapped_members += it->unwrapped;
  leader->common_bytes = it == leader ? UINT32_MAX : KP_MIN(leader->common_bytes, common);
}

// Returns whether any two briefs are equal.
static bool group_by_brief(shortener *s) {
  kp_index leaders = {0};
  for (item *it = s->items; it < s->items + s->count; it++) {
    const char *brief = it->name->brief;
    uint64_t hash = kp_hash_bytes(brief, strlen(brief), 0);
    item *leader = it;
    KP_EACH_WITH_HASH (item, other, &leaders, hash) {
      leader = strcmp(other->name->brief, brief) == 0 ? other : leader;
    }
    if (leader == it) {
      it->members = it->unwrapped_members = 0;
      kp_index_add(&leaders, s->arena, &it->link, hash);
    }
    join_group(it, leader);
  }
  return leaders.count < s->count;
}

static void tell_apart(shortener *s, bool by_number) {
  for (item *it = s->items; it < s->items + s->count; it++) {
    const item *group = it->leader;
    if (group->members == 1 || !needs_shortening(it->name, s->columns)) {
      continue;
    }
    if (by_number) {
      it->number = (uint32_t)(it - s->items) + 1;
    } else if (group->unwrapped_members && group->unwrapped_members < group->members &&
               !it->marked_as_reduce) {
      it->marked_as_reduce = it->unwrapped;
    } else {
      it->restored[it->restored_count++] = group->common_bytes;
    }
    set_brief(s, it);
  }
}

void kp_shorten_names(kp_list *names, kp_arena *arena, size_t columns) {
  size_t count = 0;
  bool needed = false;
  KP_EACH (const kp_name, name, names->rows) {
    count += name->of_row;
    needed = needed || needs_shortening(name, columns);
  }
  shortener *s = needed ? kp_arena_alloc(arena, sizeof *s) : NULL;
  item *items = s ? kp_arena_alloc(arena, count * sizeof *items) : NULL;
  if (!items) {
    return;
  }
  s->arena = arena;
  s->columns = columns;
  s->items = items;
  KP_EACH (kp_name, name, names->rows) {
    if (name->of_row) {
      items[s->count++].name = name;
    }
  }
  find_home_namespace(s);
  for (item *it = items; it < items + count; it++) {
    if (needs_shortening(it->name, columns)) {
      set_brief(s, it);
    }
  }
  for (unsigned round = 0; round <= MAX_RESTORED && group_by_brief(s); round++) {
    tell_apart(s, round == MAX_RESTORED);
  }
}
