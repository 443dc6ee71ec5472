#include "plugin/host/process.h"

#include "common/base/out.h"
#include "plugin/host/io.h"
#include "plugin/host/symbol.h"
#include "plugin/host/sync.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

kp_process_facts kp_process;

static int (*get_openmp_threads)(void);
static int (*in_openmp_team)(void);
static int openmp_threads;

// Slurm comes last: under mpirun inside an allocation its rank is wrong.
static const struct {
  const char *rank, *size;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
    {"PMI_RANK", "PMI_SIZE"},
    {"PALS_RANKID", "PMI_SIZE"},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
    {"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE"},
    {"ALPS_APP_PE", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_NTASKS"},
};

static const char *const job_variables[] = {"SLURM_JOB_ID", "PBS_JOBID",    "LSB_JOBID",
                                            "FLUX_JOB_ID",  "COBALT_JOBID", "PMIX_NAMESPACE"};

static void set_text(char *field, size_t capacity, const char *text) {
  kp_out out = kp_out_over(field, capacity);
  kp_out_text(&out, text);
  kp_out_string(&out);
}

static int number_in(const char *variable) {
  const char *text = getenv(variable);
  if (!text || !kp_is_digit(*text)) {
    return -1;
  }
  char *end;
  long value = strtol(text, &end, 10);
  return *end || value > INT_MAX ? -1 : (int)value;
}

static void read_launcher(void) {
  kp_process.rank = -1;
  kp_process.world_size = 1;
  for (size_t i = 0; i < KP_COUNT(launchers) && kp_process.rank < 0; i++) {
    kp_process.rank = number_in(launchers[i].rank);
    if (kp_process.rank >= 0) {
      int size = number_in(launchers[i].size);
      kp_process.world_size = size > kp_process.rank ? size : -1;
    }
  }
  for (size_t i = 0; i < KP_COUNT(job_variables) && !*kp_process.job; i++) {
    const char *job = getenv(job_variables[i]);
    set_text(kp_process.job, sizeof kp_process.job, job ? job : "");
  }
}

static void read_command(void) {
  char *command = kp_process.command;
  size_t bytes = kp_io_read_file("/proc/self/cmdline", command, sizeof kp_process.command);
  for (size_t i = 0; i + 1 < bytes; i++) {
    if (!command[i]) {
      command[i] = ' ';
    }
  }
  if (!bytes) {
    set_text(command, sizeof kp_process.command, program_invocation_name);
  }
  set_text(kp_process.program, sizeof kp_process.program, program_invocation_short_name);
}

void kp_process_init(void) {
  read_command();
  read_launcher();
  kp_process.pid = getpid();
  gethostname(kp_process.host, sizeof kp_process.host - 1);
  if (!getcwd(kp_process.folder, sizeof kp_process.folder)) {
    kp_process.folder[0] = '\0';
  }
  time_t now = time(NULL);
  struct tm utc;
  if (gmtime_r(&now, &utc)) {
    (void)strftime(kp_process.start_time, sizeof kp_process.start_time, "%Y-%m-%dT%H:%M:%SZ", &utc);
  }
  get_openmp_threads = (int (*)(void))kp_symbol_find("omp_get_max_threads", "libgomp.so.1");
  in_openmp_team = (int (*)(void))kp_symbol_find("omp_in_parallel", "libgomp.so.1");
}

void kp_process_note_openmp(void) {
  if (get_openmp_threads && !KP_PEEK(openmp_threads)) {
    KP_POKE(openmp_threads, get_openmp_threads());
  }
}

bool kp_process_in_openmp_team(void) {
  return in_openmp_team && KP_PEEK(openmp_threads) && in_openmp_team();
}

static double positive_or_unknown(int value) {
  return value > 0 ? (double)value : NAN;
}

void kp_process_collect(kp_run *run) {
  run->program = kp_process.program;
  run->command = kp_process.command;
  run->host = kp_process.host;
  run->job = *kp_process.job ? kp_process.job : NULL;
  run->start_time = kp_process.start_time;
  run->pid = kp_process.pid;
  run->rank = kp_process_rank();
  run->world_size = positive_or_unknown(kp_process.world_size);
  run->openmp_threads = positive_or_unknown(KP_PEEK(openmp_threads));
}
