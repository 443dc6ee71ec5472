#include "common/base/hash.h"
#include "common/model/names.h"
#include "tests/support/checks.h"

typedef struct {
  kp_entry entry;
  struct {
    uint64_t number;
  } key;
  double weight;
} item;

TEST(arena_aligns_and_refuses_what_does_not_fit) {
  _Alignas(64) char memory[200] = {0};
  kp_arena arena = {.next = memory, .end = memory + sizeof memory};
  assert_string_equal(kp_arena_copy(&arena, "abcdef", 3), "abc");
  assert_ptr_equal(kp_arena_alloc_aligned(&arena, 100, 64), memory + 64);
  assert_false(arena.failed);
  assert_null(kp_arena_alloc(&arena, 33));
  assert_true(arena.failed);
  assert_ptr_equal(kp_arena_alloc(&arena, 32), memory + 168);
}

TEST(hash_depends_on_every_byte_and_on_the_length) {
  char text[100];
  memset(text, 'a', sizeof text);
  for (size_t bytes = 1; bytes <= sizeof text; bytes++) {
    uint64_t hash = kp_hash_bytes(text, bytes, 0);
    assert_int_not_equal(hash, kp_hash_bytes(text, bytes - 1, 0));
    for (size_t i = 0; i < bytes; i++) {
      text[i] = 'b';
      assert_int_not_equal(hash, kp_hash_bytes(text, bytes, 0));
      text[i] = 'a';
    }
  }
}

static size_t count_with_hash(kp_index *index, uint64_t hash) {
  size_t count = 0;
  KP_EACH_WITH_HASH (kp_link, link, index, hash) {
    count++;
  }
  return count;
}

static void add_and_remove(kp_arena *arena) {
  static kp_link links[1000];
  kp_index index = {0};
  for (size_t i = 0; i < KP_COUNT(links); i++) {
    kp_index_add(&index, arena, &links[i], i / 2);
  }
  for (size_t i = 0; i < KP_COUNT(links); i += 4) {
    kp_index_remove(&index, &links[i]);
  }
  for (uint64_t hash = 0; hash < KP_COUNT(links) / 2; hash++) {
    assert_int_equal(count_with_hash(&index, hash), hash % 2 ? 2 : 1);
  }
  assert_int_equal(index.count, 750);
  assert_false(arena->failed);
}

TEST(index_works_with_and_without_memory_to_grow) {
  add_and_remove(fresh_arena());
  add_and_remove(&(kp_arena){0});
}

static double weight_of(const void *row) {
  return ((const item *)row)->weight;
}

TEST(list_finds_rows_and_sorts_them_stably) {
  kp_arena *arena = fresh_arena();
  kp_list list = {0};
  uint64_t seed = 1;
  for (uint64_t i = 0; i < 3000; i++) {
    KP_LIST_ROW(item, &list, arena, i % 1000)->weight += random_below(&seed, 10);
  }
  kp_sequence_sort(&list.rows, weight_of);
  size_t count = 0;
  KP_EACH (const item, row, list.rows) {
    const item *next = (const item *)row->entry.next;
    assert_true(next ? row->weight > next->weight ||
                           (row->weight == next->weight && row->key.number < next->key.number)
                     : list.rows.last == &row->entry);
    count++;
  }
  assert_int_equal(count, 1000);
}

TEST(equal_names_are_equal_pointers) {
  kp_arena *arena = fresh_arena();
  kp_list names = {0};
  char reused[] = "one";
  const kp_name *one = kp_names_copy(&names, arena, reused);
  reused[0] = 'O';
  assert_ptr_not_equal(one, kp_names_copy(&names, arena, reused));
  assert_ptr_equal(one, kp_names_keep(&names, arena, "one"));
  assert_string_equal(kp_names_keep(&names, &(kp_arena){0}, "two")->text, "(other)");
}

RUN_TESTS(T(arena_aligns_and_refuses_what_does_not_fit),
          T(hash_depends_on_every_byte_and_on_the_length),
          T(index_works_with_and_without_memory_to_grow), T(list_finds_rows_and_sorts_them_stably),
          T(equal_names_are_equal_pointers))
