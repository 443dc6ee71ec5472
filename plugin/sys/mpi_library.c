#include "plugin/sys/mpi_library.h"

#include "common/base/escape.h"
#include "plugin/sys/symbol.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stddef.h>

#define FUNCTION(member, name)                                                                     \
  { offsetof(kp_mpi, member), "PMPI_" name }

static const struct {
  size_t offset;
  const char *name;
} functions[] = {
    FUNCTION(initialized, "Initialized"),
    FUNCTION(finalized, "Finalized"),
    FUNCTION(comm_rank, "Comm_rank"),
    FUNCTION(comm_size, "Comm_size"),
    FUNCTION(comm_dup, "Comm_dup"),
    FUNCTION(comm_free, "Comm_free"),
    FUNCTION(comm_set_errhandler, "Comm_set_errhandler"),
    FUNCTION(comm_create_keyval, "Comm_create_keyval"),
    FUNCTION(comm_set_attr, "Comm_set_attr"),
    FUNCTION(send, "Send"),
    FUNCTION(recv, "Recv"),
};

// How MPI_Get_library_version starts. A wrapper that names one of them later has handles of its
// own.
static const char *const open_mpi_family[] = {"Open MPI", "IBM Spectrum MPI", "FUJITSU MPI", NULL};
static const char *const mpich_family[] = {"MPICH", "MVAPICH", "Intel(R) MPI",
                                           "MPI VERSION    : CRAY MPICH", NULL};

typedef struct {
  size_t to_skip;
  char path[PATH_MAX];
} search;

static int take_next_mpi(struct dl_phdr_info *module, size_t bytes, void *context) {
  (void)bytes;
  search *s = context;
  if (!kp_starts_with(basename(module->dlpi_name), "libmpi") || s->to_skip--) {
    return 0;
  }
  kp_copy_text(s->path, sizeof s->path, module->dlpi_name);
  return 1;
}

// Python loads MPI privately, and then it is not in the global scope.
static bool find_scope(void **scope) {
  *scope = RTLD_DEFAULT;
  for (size_t i = 0; !kp_symbol_in(*scope, "PMPI_Initialized"); i++) {
    search s = {.to_skip = i};
    if (!dl_iterate_phdr(take_next_mpi, &s)) {
      return false;
    }
    void *library = dlopen(s.path, RTLD_LAZY | RTLD_NOLOAD);
    dlerror();
    *scope = library ? library : RTLD_DEFAULT;
  }
  return true;
}

// The global scope comes first: the executable may hold the object by a copy relocation.
static kp_mpi_handle object_named(void *scope, const char *name) {
  kp_function address = kp_symbol_in(RTLD_DEFAULT, name);
  return (kp_mpi_handle)(address ? address : kp_symbol_in(scope, name));
}

static bool is_among(const char *version, const char *const *family) {
  while (*family && !kp_starts_with(version, *family)) {
    family++;
  }
  return *family;
}

static bool find_handles(kp_mpi *mpi, void *scope, const char *version) {
  mpi->has_int_handles = is_among(version, mpich_family);
  if (mpi->has_int_handles) {
    mpi->world = KP_MPICH_COMM_WORLD;
    mpi->self = KP_MPICH_COMM_SELF;
    mpi->byte = KP_MPICH_BYTE;
    mpi->errors_return = KP_MPICH_ERRORS_RETURN;
  } else if (is_among(version, open_mpi_family)) {
    mpi->world = object_named(scope, KP_OPEN_MPI_COMM_WORLD);
    mpi->self = object_named(scope, KP_OPEN_MPI_COMM_SELF);
    mpi->byte = object_named(scope, KP_OPEN_MPI_BYTE);
    mpi->errors_return = object_named(scope, KP_OPEN_MPI_ERRORS_RETURN);
  }
  return mpi->world && mpi->self && mpi->byte && mpi->errors_return;
}

// The standard ABI comes under the same vendors' names, with other handles.
static bool has_standard_abi(kp_function function) {
  void *address;
  memcpy(&address, &function, sizeof address);
  Dl_info module;
  return dladdr(address, &module) && module.dli_fname &&
         strstr(basename(module.dli_fname), "mpi_abi");
}

const char *kp_mpi_find(kp_mpi *mpi) {
  static char reason[512];
  char version[KP_MPI_VERSION_BYTES + 1] = "";
  *mpi = (kp_mpi){0};
  void *scope;
  if (!find_scope(&scope)) {
    return "the program has no MPI library loaded, or only a serial stub";
  }
  kp_function get_version = kp_symbol_in(scope, "PMPI_Get_library_version");
  bool whole = get_version;
  for (size_t i = 0; i < KP_COUNT(functions); i++) {
    kp_function function = kp_symbol_in(scope, functions[i].name);
    memcpy((char *)mpi + functions[i].offset, &function, sizeof function);
    whole &= function != NULL;
  }
  mpi->type_size = (int (*)(kp_mpi_handle, int64_t *))kp_symbol_in(scope, "PMPI_Type_size_x");
  int bytes = 0;
  if (!whole || ((int (*)(char *, int *))get_version)(version, &bytes) != KP_MPI_SUCCESS) {
    return "the program's MPI is a stub, or older than MPI 3";
  }
  if (has_standard_abi(get_version)) {
    return "the program's MPI has the standard ABI (libmpi_abi), which kp does not speak";
  }
  if (find_handles(mpi, scope, version)) {
    return NULL;
  }
  version[strcspn(version, "\n")] = '\0';
  kp_out out = kp_out_over(reason, sizeof reason);
  kp_out_format(&out, "the program's MPI, \"%s\", is not of the Open MPI or the MPICH family",
                kp_excerpt_of(version).text);
  return kp_out_string(&out);
}
