#include "tests/support/script.h"

#include "common/base/compiler.h"

enum {
  FOR,
  REDUCE,
  SCAN,
  SINGLE,
  FENCE,
  REGION,
  COPY,
  KINDS,
};

static const char *label_of(uint8_t choice) {
  static const char *const labels[] = {"a",
                                       "b",
                                       "c",
                                       "",
                                       "q\"\\\n\x1b[0m%s",
                                       "\xff\xc0",
                                       "N2ns1FIiEE/4TagA",
                                       "(other)",
                                       "Scalar",
                                       "[unlabeled]",
                                       "Kokkos::View::initialization [a]",
                                       "Tool Requested Fence",
                                       NULL,
                                       "ns::F<Kokkos::OpenMP, ns::G<int, void>(long), 3>",
                                       "ns::F<Kokkos::Cuda, ns::G<int>(long), 3>"};
  return labels[choice % (choice < 128 ? 3 : KP_COUNT(labels))];
}

static kp_space_handle space_of(uint8_t choice) {
  static const char *const names[] = {"Host", "Cuda", "", "\n\xff"};
  return space_named(names[choice % KP_COUNT(names)]);
}

static void send_end(const kokkos_tool *tool, unsigned kind, uint64_t id) {
  end_callback *const ends[] = {tool->end_for, tool->end_reduce, tool->end_scan, tool->end_single,
                                tool->end_fence};
  if (kind == REGION) {
    tool->pop();
  } else if (kind == COPY) {
    tool->end_copy();
  } else {
    ends[kind](id);
  }
}

static void open_call(script *s, unsigned kind, uint8_t choice) {
  static const uint32_t devices[] = {SERIAL, SERIAL, OPENMP, CUDA, 5U << 24, UINT32_MAX};
  const kokkos_tool *tool = s->tool;
  begin_callback *const begins[] = {tool->begin_for, tool->begin_reduce, tool->begin_scan,
                                    tool->begin_single, tool->begin_fence};
  const char *label = label_of(choice);
  if (s->open_count == (s->tidy ? 12 : KP_COUNT(s->open))) {
    return;
  }
  bool is_shown = kind != FENCE || !(label && kp_starts_with(label, "Tool"));
  s->open[s->open_count].kind = kind;
  s->open[s->open_count].is_shown = is_shown;
  if (kind == REGION) {
    tool->push(label);
    s->regions++;
  } else if (kind == COPY) {
    tool->begin_copy(space_of(choice), label, NULL, space_of(choice / 4), "b", NULL, choice);
    s->copies++;
  } else {
    begins[kind](label, devices[choice / 3 % KP_COUNT(devices)], &s->open[s->open_count].id);
    s->kernels += kind != FENCE;
    s->fences += kind == FENCE && is_shown;
  }
  s->open_count++;
}

static void close_call(script *s, size_t index, bool sends_end) {
  if (sends_end) {
    send_end(s->tool, s->open[index].kind, s->open[index].id);
  }
  memmove(&s->open[index], &s->open[index + 1], (--s->open_count - index) * sizeof s->open[0]);
}

static void misbehave(script *s, uint8_t choice) {
  const kokkos_tool *tool = s->tool;
  uint32_t *section = &s->sections[choice / 8 % KP_COUNT(s->sections)];
  switch (choice % 8) {
  case 0:
  case 1:
    if (s->open_count) {
      close_call(s, choice / 8U % s->open_count, choice % 8);
    }
    break;
  case 2:
    send_end(tool, choice / 8 % KINDS, choice < 128 ? choice : 1000000000000U + choice % 16U);
    break;
  case 3:
    tool->create_section(label_of(choice), section);
    break;
  case 4:
    tool->start_section(*section);
    break;
  case 5:
    tool->stop_section(*section);
    break;
  case 6:
    tool->destroy_section(*section);
    break;
  default:
    tool->declare_metadata(label_of(choice), label_of(choice / 2));
  }
}

static void pass_time(script *s, uint64_t ns) {
  bool is_busy = false;
  for (size_t i = 0; i < s->open_count; i++) {
    is_busy |= s->open[i].is_shown;
  }
  s->pass_time(ns);
  s->passed_ns += ns;
  s->busy_ns += is_busy ? ns : 0;
}

static void note_free(script *s, script_block *block) {
  s->freed_bytes += block->bytes;
  *block = (script_block){0};
}

// Kokkos announces some blocks twice. Any other block at a live address has replaced it.
static void note_allocation(script *s, script_block *block, uint64_t bytes) {
  if (block->announcements != 1 || block->bytes != bytes) {
    note_free(s, block);
    s->allocated_bytes += block->bytes = bytes;
  }
  block->announcements++;
}

static void play_one(script *s, uint8_t action, uint8_t choice) {
  const kokkos_tool *tool = s->tool;
  const void *address = fake_address(choice % 16);
  script_block *block = &s->blocks[action / 16 % 4][choice % 16];
  switch (action % 16) {
  case 0:
  case 1:
  case 2:
  case 3:
    open_call(s, action / 16 % KINDS, choice);
    break;
  case 4:
  case 5:
  case 6:
  case 7:
  case 8:
    if (s->open_count) {
      close_call(s, s->open_count - 1, true);
    }
    break;
  case 9:
  case 10:
    pass_time(s, (uint64_t)choice << action / 16);
    break;
  case 11:
    tool->allocate(space_of(action / 16), label_of(choice), address, choice / 64);
    note_allocation(s, block, address ? choice / 64 : 0);
    break;
  case 12:
    tool->deallocate(space_of(action / 16), label_of(choice), address, choice);
    note_free(s, block);
    break;
  case 13:
    tool->mark(label_of(choice));
    (choice % 2 ? tool->dual_view_sync : tool->dual_view_modify)(label_of(choice), NULL,
                                                                 action & 16);
    break;
  default:
    if (!s->tidy) {
      misbehave(s, choice);
    }
  }
}

void script_play(script *s, const uint8_t *bytes, size_t count) {
  for (size_t i = 0; i + 1 < count; i += 2) {
    play_one(s, bytes[i], bytes[i + 1]);
    if (s->tidy && i % 120 == 0) {
      script_close(s); // A copy with scores of launches inside it is taken for dead.
    }
  }
}

void script_close(script *s) {
  while (s->open_count) {
    close_call(s, s->open_count - 1, true);
  }
}
