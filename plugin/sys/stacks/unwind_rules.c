// DWARF 5, section 6.4, describes the instructions, and the Linux Standard Base the tables.
#include "plugin/sys/stacks/unwind_rules.h"

#include "common/base/hash.h"
#include "plugin/sys/sync.h"

#ifdef __aarch64__
enum {
  FP = 29,
  SP = 31
};
const kp_unwind_rule kp_unwind_rule_on_entry = {.cfa_base = KP_FROM_SP};
#else
enum {
  FP = 6,
  SP = 7
};
const kp_unwind_rule kp_unwind_rule_on_entry = {
    .cfa_base = KP_FROM_SP, .cfa_offset = 8, .return_base = KP_FROM_CFA, .return_offset = -8};
#endif

enum {
  // Version 1, with four-byte addresses and count: what every linker writes.
  USUAL_INDEX = 0x3b031b01,
  OP_DEREF = 0x06,
  OP_BREG0 = 0x70,
  MOST_REMEMBERED = 4,
  MOST_ENTRY_BYTES = 1 << 20,
  CACHED_RULES = 8192,
};

typedef enum {
  NOP,
  ADVANCE_LOC1 = 0x02,
  ADVANCE_LOC2,
  ADVANCE_LOC4,
  OFFSET_EXTENDED,
  RESTORE_EXTENDED,
  UNDEFINED,
  SAME_VALUE,
  REGISTER,
  REMEMBER_STATE,
  RESTORE_STATE,
  DEF_CFA,
  DEF_CFA_REGISTER,
  DEF_CFA_OFFSET,
  DEF_CFA_EXPRESSION,
  EXPRESSION,
  OFFSET_EXTENDED_SF,
  DEF_CFA_SF,
  DEF_CFA_OFFSET_SF,
  NEGATE_RA_STATE = 0x2d,
  GNU_ARGS_SIZE,
  // These three carry an operand in their low six bits.
  ADVANCE_LOC = 0x40,
  OFFSET = 0x80,
  RESTORE = 0xc0,
} instruction;

typedef struct {
  kp_peeker *peeker;
  uintptr_t at, end;
  bool has_failed;
} cursor;

static uint64_t take(cursor *c, size_t bytes) {
  uint64_t value = 0;
  c->has_failed |= !kp_peek(c->peeker, &value, c->at, bytes);
  c->at += bytes;
  return value;
}

static int64_t take_leb(cursor *c, bool is_signed) {
  uint64_t value = 0;
  unsigned shift = 0;
  uint64_t byte;
  do {
    byte = take(c, 1);
    value |= (byte & 0x7f) << shift;
    shift += 7;
  } while (byte & 0x80 && shift < 63);
  return (int64_t)(is_signed && byte & 0x40 ? value - (UINT64_C(1) << shift) : value);
}

static uint64_t take_encoded(cursor *c, uint64_t encoding) {
  static const uint8_t sizes[8] = {8, 0, 2, 4, 8};
  return sizes[encoding & 7] ? take(c, sizes[encoding & 7]) : (uint64_t)take_leb(c, false);
}

static void take_length(cursor *c) {
  uint64_t bytes = take(c, 4);
  c->has_failed |= bytes > MOST_ENTRY_BYTES;
  c->end = c->at + bytes;
}

// A function's entry, and the common one that it refers to.
typedef struct {
  uintptr_t start, bytes;
  cursor common, own; // At their instructions.
  int64_t code_factor, data_factor, return_register;
} description;

// Returns how the function's entry encodes addresses.
static uint64_t read_common(description *d, bool *has_extras) {
  cursor *c = &d->common;
  take_length(c);
  c->at += 5; // Its id and version.
  char letters[8] = "";
  for (size_t i = 0; i + 1 < sizeof letters && (letters[i] = (char)take(c, 1));) {
    i++;
  }
  d->code_factor = take_leb(c, false);
  d->data_factor = take_leb(c, true);
  d->return_register = take_leb(c, false);
  *has_extras = *letters == 'z';
  uint64_t extra_bytes = *has_extras ? (uint64_t)take_leb(c, false) : 0;
  uintptr_t instructions = c->at + extra_bytes;
  uint64_t encoding = 0;
  for (const char *letter = letters; *letter; letter++) {
    uint64_t byte = strchr("RLP", *letter) ? take(c, 1) : 0;
    encoding = *letter == 'R' ? byte : encoding;
    if (*letter == 'P') {
      take_encoded(c, byte);
    }
  }
  c->at = instructions;
  return encoding;
}

static bool find(description *d, kp_peeker *peeker, const kp_module *module, uintptr_t address) {
  uintptr_t index = KP_PEEK(module->bias) + module->frame_index;
  uint32_t head[3];
  if (!module->frame_index || !kp_peek(peeker, head, index, sizeof head) || *head != USUAL_INDEX) {
    return false;
  }
  int32_t found[2] = {0}; // The function and its entry, from the index.
  for (size_t low = 0, high = head[2]; low < high;) {
    size_t middle = (low + high) / 2;
    int32_t pair[2] = {INT32_MAX};
    kp_peek(peeker, pair, index + sizeof head + middle * sizeof pair, sizeof pair);
    if (pair[0] <= (intptr_t)(address - module->frame_index)) {
      memcpy(found, pair, sizeof pair);
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  d->start = module->frame_index + (uintptr_t)found[0];
  d->own = (cursor){peeker, index + (uintptr_t)found[1], .has_failed = !found[1]};
  take_length(&d->own);
  d->common = d->own;
  d->common.at -= take(&d->own, 4);
  bool has_extras;
  uint64_t encoding = read_common(d, &has_extras);
  take_encoded(&d->own, encoding);
  d->bytes = take_encoded(&d->own, encoding);
  uint64_t extra_bytes = has_extras ? (uint64_t)take_leb(&d->own, false) : 0;
  d->own.at += extra_bytes;
  return !d->own.has_failed && !d->common.has_failed && address - d->start < d->bytes;
}

typedef struct {
  const description *d;
  uintptr_t address; // From which on the rule holds.
  kp_unwind_rule rule, initial, remembered[MOST_REMEMBERED];
  size_t depth;
} machine;

static uint8_t base_of(int64_t number) {
  if (number == SP) {
    return KP_FROM_SP;
  }
  return number == FP ? KP_FROM_FP : KP_UNKNOWN;
}

static void set_saved(machine *m, int64_t number, uint8_t base, int64_t offset) {
  if (number == FP) {
    m->rule.fp_base = base;
    m->rule.fp_offset = (int32_t)offset;
  } else if (number == m->d->return_register) {
    m->rule.return_base = base;
    m->rule.return_offset = (int32_t)offset;
  }
}

static void restore(machine *m, int64_t number) {
  const kp_unwind_rule *old = &m->initial;
  set_saved(m, number, number == FP ? old->fp_base : old->return_base,
            number == FP ? old->fp_offset : old->return_offset);
}

// Understands "register + offset", and with `is_stored` a load from there. Compilers use these to
// align a stack, and libc for a signal's frame.
static uint8_t take_expression(cursor *c, int64_t *offset, bool is_stored) {
  uint64_t bytes = (uint64_t)take_leb(c, false);
  uintptr_t end = c->at + bytes;
  uint8_t base = base_of((int64_t)take(c, 1) - OP_BREG0);
  *offset = take_leb(c, true);
  bool is_understood = (!is_stored || take(c, 1) == OP_DEREF) && c->at == end;
  c->has_failed |= bytes > MOST_ENTRY_BYTES;
  c->at = end;
  return is_understood ? base : KP_UNKNOWN;
}

static int64_t take_factored(const machine *m, cursor *c, bool is_signed) {
  return (int64_t)((uint64_t)take_leb(c, is_signed) * (uint64_t)m->d->data_factor);
}

static void define_cfa(machine *m, cursor *c, instruction code) {
  int64_t offset = m->rule.cfa_offset;
  if (code == DEF_CFA_EXPRESSION) {
    m->rule.cfa_base = take_expression(c, &offset, true);
  } else if (code != DEF_CFA_OFFSET && code != DEF_CFA_OFFSET_SF) {
    m->rule.cfa_base = base_of(take_leb(c, false));
  }
  if (code == DEF_CFA || code == DEF_CFA_OFFSET) {
    offset = take_leb(c, false);
  } else if (code == DEF_CFA_SF || code == DEF_CFA_OFFSET_SF) {
    offset = take_factored(m, c, true);
  }
  m->rule.cfa_is_stored = code == DEF_CFA_EXPRESSION;
  m->rule.cfa_offset = (int32_t)offset;
}

static void define_register(machine *m, cursor *c, instruction code, int64_t number) {
  int64_t offset = 0;
  if (code == RESTORE || code == RESTORE_EXTENDED) {
    restore(m, number);
  } else if (code == EXPRESSION) {
    uint8_t base = take_expression(c, &offset, false);
    set_saved(m, number, base, offset);
  } else if (code == OFFSET || code == OFFSET_EXTENDED || code == OFFSET_EXTENDED_SF) {
    set_saved(m, number, KP_FROM_CFA, take_factored(m, c, code == OFFSET_EXTENDED_SF));
  } else {
    offset = code == REGISTER ? take_leb(c, false) : 0;
    set_saved(m, number, code == SAME_VALUE ? KP_UNCHANGED : KP_UNKNOWN, offset);
  }
}

static void execute(machine *m, cursor *c) {
  uint64_t byte = take(c, 1);
  instruction code = (instruction)(byte >= ADVANCE_LOC ? byte & 0xc0 : byte);
  switch (code) {
  case ADVANCE_LOC:
    m->address += (byte & 0x3f) * (uint64_t)m->d->code_factor;
    break;
  case ADVANCE_LOC1:
  case ADVANCE_LOC2:
  case ADVANCE_LOC4:
    m->address += take(c, (size_t)1 << (code - ADVANCE_LOC1)) * (uint64_t)m->d->code_factor;
    break;
  case OFFSET:
  case RESTORE:
    define_register(m, c, code, (int64_t)(byte & 0x3f));
    break;
  case OFFSET_EXTENDED:
  case OFFSET_EXTENDED_SF:
  case RESTORE_EXTENDED:
  case UNDEFINED:
  case SAME_VALUE:
  case REGISTER:
  case EXPRESSION:
    define_register(m, c, code, take_leb(c, false));
    break;
  case DEF_CFA:
  case DEF_CFA_SF:
  case DEF_CFA_REGISTER:
  case DEF_CFA_OFFSET:
  case DEF_CFA_OFFSET_SF:
  case DEF_CFA_EXPRESSION:
    define_cfa(m, c, code);
    break;
  case REMEMBER_STATE:
    m->remembered[m->depth++ % MOST_REMEMBERED] = m->rule;
    break;
  case RESTORE_STATE:
    m->rule = m->remembered[--m->depth % MOST_REMEMBERED];
    break;
  case GNU_ARGS_SIZE:
    take_leb(c, false);
    break;
  default:
    c->has_failed |= code != NOP && code != NEGATE_RA_STATE;
  }
}

static bool run(machine *m, cursor c, uintptr_t address) {
  while (c.at < c.end && m->address <= address && !c.has_failed) {
    execute(m, &c);
  }
  return !c.has_failed;
}

static bool read_rule(kp_unwind_rule *rule, kp_peeker *peeker, const kp_module *module,
                      uintptr_t address) {
  description d;
  if (!find(&d, peeker, module, address)) {
    return false;
  }
  machine m = {.d = &d, .address = d.start};
  bool is_whole = run(&m, d.common, address);
  m.initial = m.rule;
  is_whole = is_whole && run(&m, d.own, address);
  *rule = m.rule;
  return is_whole;
}

kp_unwind_rule kp_unwind_rule_at(kp_peeker *peeker, const kp_module *module, uintptr_t address) {
  // Threads share it without a lock: an entry that two have written at once fails its check.
  static struct { uint64_t check, words[2]; } cache[CACHED_RULES];
  uint64_t key = kp_hash_mix(address, module->number);
  size_t slot = key % CACHED_RULES;
  uint64_t words[2] = {KP_PEEK(cache[slot].words[0]), KP_PEEK(cache[slot].words[1])};
  kp_unwind_rule rule;
  _Static_assert(sizeof rule == sizeof words, "a rule has no padding");
  if (KP_PEEK(cache[slot].check) == (key ^ kp_hash_mix(words[0], words[1]))) {
    memcpy(&rule, words, sizeof rule);
    return rule;
  }
  if (!read_rule(&rule, peeker, module, address)) {
    return (kp_unwind_rule){.cfa_base = KP_UNKNOWN};
  }
  memcpy(words, &rule, sizeof rule);
  KP_POKE(cache[slot].words[0], words[0]);
  KP_POKE(cache[slot].words[1], words[1]);
  KP_POKE(cache[slot].check, key ^ kp_hash_mix(words[0], words[1]));
  return rule;
}

uintptr_t kp_unwind_function_start(const kp_module *module, uintptr_t address) {
  kp_peeker peeker = {.may_vanish = true};
  description d;
  bool is_loaded = kp_known_module_at(&peeker, KP_PEEK(module->bias) + address) == module;
  return is_loaded && find(&d, &peeker, module, address) ? d.start : address;
}
