#include "plugin/sys/imports.h"

#include "common/base/out.h"
#include "plugin/sys/sync.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

// A call goes through the first kind of slot, or with -fno-plt through the second.
#if defined(__x86_64__) && defined(__LP64__)
#define IS_SLOT(type) ((type) == R_X86_64_JUMP_SLOT || (type) == R_X86_64_GLOB_DAT)
const bool kp_imports_can_be_rewritten = true;
#elif defined(__aarch64__) && defined(__LP64__)
#define IS_SLOT(type) ((type) == R_AARCH64_JUMP_SLOT || (type) == R_AARCH64_GLOB_DAT)
const bool kp_imports_can_be_rewritten = true;
#else
#define IS_SLOT(type) false
const bool kp_imports_can_be_rewritten = false;
#endif

// NOLINTBEGIN(performance-no-int-to-ptr): ELF gives its addresses as numbers.

typedef struct {
  size_t to_skip;
  void *handle;
  uintptr_t base;
  const ElfW(Phdr) * segments;
  size_t segment_count;
  char path[PATH_MAX];
} object;

static int take_object(struct dl_phdr_info *info, size_t bytes, void *context) {
  (void)bytes;
  object *o = context;
  if (o->to_skip--) {
    return 0;
  }
  o->base = info->dlpi_addr;
  o->segments = info->dlpi_phdr;
  o->segment_count = info->dlpi_phnum;
  kp_out path = kp_out_over(o->path, sizeof o->path);
  kp_out_text(&path, info->dlpi_name);
  kp_out_string(&path);
  return 1;
}

// False past the last object. The handle keeps it loaded, and is NULL if it has gone. Asking for it
// also waits for a dlopen that is still relocating it, which inside dl_iterate_phdr would deadlock.
static bool open_object(object *o, size_t index) {
  o->to_skip = index;
  if (!dl_iterate_phdr(take_object, o)) {
    return false;
  }
  o->handle = dlopen(index ? o->path : NULL, RTLD_LAZY | RTLD_NOLOAD);
  struct link_map *map;
  if (!o->handle) {
    dlerror();
  } else if (dlinfo(o->handle, RTLD_DI_LINKMAP, &map) || map->l_addr != o->base) {
    dlclose(o->handle);
    o->handle = NULL;
  }
  return true;
}

static const ElfW(Phdr) * segment_of(const object *o, uint32_t type) {
  for (size_t i = 0; i < o->segment_count; i++) {
    if (o->segments[i].p_type == type) {
      return &o->segments[i];
    }
  }
  return NULL;
}

static bool holds(const object *o, uintptr_t address) {
  for (size_t i = 0; i < o->segment_count; i++) {
    const ElfW(Phdr) *segment = &o->segments[i];
    if (segment->p_type == PT_LOAD && address - o->base - segment->p_vaddr < segment->p_memsz) {
      return true;
    }
  }
  return false;
}

static uintptr_t dynamic_value(const object *o, int64_t tag) {
  const ElfW(Phdr) *segment = segment_of(o, PT_DYNAMIC);
  const ElfW(Dyn) *entry = segment ? (const ElfW(Dyn) *)(o->base + segment->p_vaddr) : NULL;
  while (entry && entry->d_tag != DT_NULL && entry->d_tag != tag) {
    entry++;
  }
  return entry && entry->d_tag == tag ? entry->d_un.d_val : 0;
}

// The loader has added the base to these, unless the section is read-only.
static const void *dynamic_table(const object *o, int64_t tag) {
  uintptr_t address = dynamic_value(o, tag);
  return (const void *)(address && address < o->base ? address + o->base : address);
}

// The first library that defines it.
static kp_function find_in_libraries(const char *name) {
  kp_function found = NULL;
  object o;
  for (size_t i = 1; !found && open_object(&o, i); i++) {
    if (o.handle) {
      found = kp_symbol_in(o.handle, name);
      found = holds(&o, (uintptr_t)found) ? found : NULL;
      dlclose(o.handle);
    }
  }
  return found;
}

// Until its first call, a lazy slot leads to the loader, which would then overwrite the slot.
static kp_function target_of(const object *o, const ElfW(Sym) * symbol, const char *name,
                             kp_function held) {
  if (!holds(o, (uintptr_t)held)) {
    return held;
  }
  // An executable that takes the function's address makes its own stub that address.
  if (symbol->st_shndx == SHN_UNDEF && symbol->st_value) {
    return find_in_libraries(name);
  }
  kp_function global = kp_symbol_in(RTLD_DEFAULT, name);
  return global ? global : kp_symbol_in(o->handle, name);
}

// The loader has protected the whole pages of the RELRO segment.
static bool write_slot(const object *o, kp_function *slot, kp_function function) {
  const ElfW(Phdr) *relro = segment_of(o, PT_GNU_RELRO);
  uintptr_t page_bytes = (uintptr_t)sysconf(_SC_PAGESIZE);
  uintptr_t page = (uintptr_t)slot & -page_bytes;
  bool is_protected = relro && page >= ((o->base + relro->p_vaddr) & -page_bytes) &&
                      page < ((o->base + relro->p_vaddr + relro->p_memsz) & -page_bytes);
  if (is_protected && mprotect((void *)page, page_bytes, PROT_READ | PROT_WRITE)) {
    return false;
  }
  KP_POKE(*slot, function);
  if (is_protected) {
    mprotect((void *)page, page_bytes, PROT_READ);
  }
  return true;
}

static void rewrite_table(kp_import_scan *scan, const object *o, int64_t table_tag,
                          int64_t bytes_tag, size_t first) {
  const ElfW(Rela) *relocations = dynamic_table(o, table_tag);
  const ElfW(Sym) *symbols = dynamic_table(o, DT_SYMTAB);
  const char *names = dynamic_table(o, DT_STRTAB);
  size_t count = relocations ? dynamic_value(o, bytes_tag) / sizeof *relocations : 0;
  for (size_t i = first; i < count; i++) {
    const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
    if (!IS_SLOT(ELF64_R_TYPE(relocations[i].r_info)) || !scan->wants(names + symbol->st_name)) {
      continue;
    }
    const char *name = names + symbol->st_name;
    kp_function *slot = (kp_function *)(o->base + relocations[i].r_offset);
    kp_function target = *slot ? target_of(o, symbol, name, *slot) : NULL;
    kp_function replacement = target ? scan->replace(name, target) : NULL;
    if (replacement != target) {
      scan->has_failed |= !replacement || !write_slot(o, slot, replacement);
    }
  }
}

// NOLINTEND(performance-no-int-to-ptr)

static int take_counts(struct dl_phdr_info *info, size_t bytes, void *context) {
  (void)bytes;
  kp_import_scan *scan = context;
  bool changed = info->dlpi_adds != scan->loads || info->dlpi_subs != scan->unloads;
  // New objects come last, but one that goes shifts the others.
  scan->object_count = info->dlpi_subs == scan->unloads ? scan->object_count : 0;
  scan->loads = info->dlpi_adds;
  scan->unloads = info->dlpi_subs;
  return changed ? 1 : -1;
}

bool kp_imports_have_changed(kp_import_scan *scan) {
  return dl_iterate_phdr(take_counts, scan) > 0;
}

void kp_imports_rewrite(kp_import_scan *scan) {
  for (object o; open_object(&o, scan->object_count); scan->object_count++) {
    if (!o.handle) {
      continue;
    }
    if (!holds(&o, (uintptr_t)scan->spared) && !holds(&o, (uintptr_t)kp_imports_rewrite)) {
      rewrite_table(scan, &o, DT_JMPREL, DT_PLTRELSZ, 0);
      rewrite_table(scan, &o, DT_RELA, DT_RELASZ, dynamic_value(&o, DT_RELACOUNT));
    }
    dlclose(o.handle);
  }
}

bool kp_imports_is_in_program(kp_function function) {
  object o = {.to_skip = 0};
  return dl_iterate_phdr(take_object, &o) && holds(&o, (uintptr_t)function);
}
