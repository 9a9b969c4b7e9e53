/* The tuner, libcp_tune: it searches the operand policies of kernels for the fastest, and proves what they
 * gain. cpTune builds and times the code itself, and leaves the caller's data as it was. cpTuneWork is for a
 * caller with its own way to load and time code. docs/tuning.md has more. */
#ifndef CP_TUNE_H
#define CP_TUNE_H

#include <cp/cp.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The outcome of a search. */
typedef struct cp_tuning_s* cp_tuning_handle_t;

/* How to tune. */
typedef uint32_t cp_tune_flags_t;
enum {
  /* Try every combination of choices, however long it takes. Shares are still searched step by step. */
  CP_TUNE_EXHAUSTIVE = 0x1,
  /* The work may run again on its own output. Timed runs then follow each other with no reset between. */
  CP_TUNE_REPEATABLE = 0x2,
  /* What is timed has the kernels among their real neighbours. In cpTune, several steps imply it. Without it
   * the verdict says that they were timed alone, and also gives the gain from a cold cache. */
  CP_TUNE_AMONG_NEIGHBOURS = 0x4,
  /* Work that is timed alone must gain from a cold cache too, and the smaller gain is the one reported. */
  CP_TUNE_COLD = 0x8,
  /* Stop before the proof, so the verdict claims nothing. A later cpTuneWork can prove what was found. */
  CP_TUNE_SEARCH_ONLY = 0x10
};

/* What became of a candidate. */
typedef enum cp_candidate_state_t {
  /* It gave the right outputs, and was timed. */
  CP_CANDIDATE_STATE_TIMED = 0,
  /* Its code equals another's. */
  CP_CANDIDATE_STATE_DUPLICATE = 1,
  /* Its outputs differ from the unmodified run's. */
  CP_CANDIDATE_STATE_WRONG = 2,
  /* Its code could not be made. */
  CP_CANDIDATE_STATE_REFUSED = 3,
  /* Fixes the type's size. */
  CP_CANDIDATE_STATE_FORCE_32_BITS = 0x7fffffff
} cp_candidate_state_t;

/* One kernel of the sequence. */
typedef struct cp_tune_step_t {
  /* As cpProgramGetKernel takes it. */
  const char* kernel;
  /* NULL if, and only if, the `run` callback launches the kernels. */
  const cp_launch_desc_t* launch;
} cp_tune_step_t;

/* Memory that the kernels may write. */
typedef struct cp_tune_range_t {
  void* pointer;
  size_t size;
} cp_tune_range_t;

/* What a callback works with. Its handles are valid until the callback returns. */
typedef struct cp_tune_trial_t {
  cp_queue_handle_t queue;
  /* The scratch program, for its variables. */
  cp_program_handle_t program;
  /* One for each step, with the candidate's policies. */
  const cp_kernel_handle_t* kernels;
  /* True in the first run only, whose outputs the others must equal. */
  bool reference;
} cp_tune_trial_t;

/* How far the search is. */
typedef struct cp_tune_progress_t {
  /* Such as "screening". */
  const char* stage;
  uint32_t done;
  /* Of this stage. */
  uint32_t total;
  /* The best so far; 1 until something beats the default. */
  double speedup;
} cp_tune_progress_t;

/* What to tune. Zero means the default. Callbacks run on the calling thread; one that fails ends the search
 * with its result. */
typedef struct cp_tune_desc_t {
  /* A cp_tune_tolerance_t, or NULL. */
  const void* next;
  cp_context_handle_t context;
  /* NULL is the context's first. */
  cp_device_handle_t device;
  /* Optional. The queue of `device` to run in. Without one, work on the data must have finished. */
  cp_queue_handle_t queue;
  uint32_t image_count;
  const cp_image_handle_t* images;
  /* Optional. Options, and policies that candidates are laid over. It may list no devices and no variants. */
  const cp_build_desc_t* build;
  /* Optional. The caller's build of these images: trials start from the values of its variables. */
  cp_program_handle_t program;

  uint32_t step_count;
  const cp_tune_step_t* steps;
  /* These and the program's variables are saved, put back before each run and at the end, and compared. */
  uint32_t range_count;
  const cp_tune_range_t* ranges;

  /* Optional. Enqueues the work once. */
  cp_result_t (*run)(void* data, const cp_tune_trial_t* trial);
  /* Optional. Enqueues what puts the data back, before each run and at the end. */
  cp_result_t (*reset)(void* data, const cp_tune_trial_t* trial);
  /* Optional. Judges the outputs once a run has ended, in place of the bitwise comparison. It must
   * accept the reference run. */
  cp_result_t (*check)(void* data, const cp_tune_trial_t* trial, bool* right);
  /* Optional. */
  cp_result_t (*progress)(void* data, const cp_tune_progress_t* progress);
  void* data;

  /* What to try on each operand, such as "stream" or "load.keep". With none, what the device has of stream,
   * keep, keep(N%) and bypass_l1. */
  uint32_t choice_count;
  const char* const* choices;
  /* The least gain that is worth a policy. 0 means 0.01, one percent. */
  double min_gain;
  /* No new candidates are tried after this long. 0 means 6 seconds for each distinct kernel. */
  double max_seconds;
  cp_tune_flags_t flags;
} cp_tune_desc_t;

/* What a range holds. */
typedef enum cp_tune_element_t {
  /* Anything that must be equal bit for bit. */
  CP_TUNE_ELEMENT_EXACT = 0,
  CP_TUNE_ELEMENT_F16 = 1,
  CP_TUNE_ELEMENT_BF16 = 2,
  CP_TUNE_ELEMENT_F32 = 3,
  CP_TUNE_ELEMENT_F64 = 4,
  /* Fixes the type's size. */
  CP_TUNE_ELEMENT_FORCE_32_BITS = 0x7fffffff
} cp_tune_element_t;

/* The `type` of the tuner's extensions. */
enum { CP_TUNE_EXTENSION_TOLERANCE = 0x10001 };

/* Extends cp_tune_desc_t for results that vary from run to run, as sums by float atomics do. */
typedef struct cp_tune_tolerance_t {
  const void* next;
  /* CP_TUNE_EXTENSION_TOLERANCE. */
  uint32_t type;
  /* One for each of the descriptor's ranges. */
  const cp_tune_element_t* elements;
  /* How far a number may be from the unmodified run's, as a fraction of the largest in its range. 0 means a
   * few times as far as unmodified runs are from each other. */
  double tolerance;
} cp_tune_tolerance_t;

/* A kernel of the work that cpTuneWork tunes. */
typedef struct cp_tune_kernel_t {
  /* As policy lines are to name it. It is put in quotes where it needs them. */
  const char* name;
  /* A build for the work's device, which tells the kernel's operands. It is never run. Unused with `found`.
   */
  cp_program_handle_t program;
  /* The kernel's symbol in `program`. NULL means `name`. */
  const char* symbol;
  /* Optional. Rules to prove in place of a search, as cp_tune_code_t's `rules` has them. */
  const char* found;
  /* Its part of the work's time, up to 1; 0 if unknown. Larger kernels come first and get more of the time,
   * and those too small to gain `min_gain` are passed over. */
  double share;
  /* The blocks of its smallest and largest launch, to which its lines are limited. 0 and 0 if unknown. */
  uint64_t min_blocks;
  uint64_t max_blocks;
} cp_tune_kernel_t;

/* One loaded copy of the work's code. The tuner fills the first three fields, and `load` the others. */
typedef struct cp_tune_code_t {
  /* The lines of a policy file, with no target. Empty for plain code. */
  const char* policies;
  /* The same for each kernel in turn, as lines such as "1=stream" with no kernel and no launch sizes. */
  const char* const* rules;
  /* True the first time that these policies are loaded: their outputs are to be checked. The very first code
   * is plain, and gives the outputs to compare with. */
  bool check;

  /* The caller's own. */
  void* handle;
  /* Left as TIMED if the code is ready. After REFUSED, the tuner asks once more with best_effort. */
  cp_candidate_state_t state;
  /* Optional. A hash of the code, so that equal code is timed once; 0 if unknown. */
  uint64_t hash;
} cp_tune_code_t;

/* Work that the caller loads and times. Zero means the default. Callbacks run on the calling thread; one that
 * fails ends the search with its result. */
typedef struct cp_tune_work_t {
  /* An extension, or NULL. */
  const void* next;
  /* Gives the target and the policies that it has. It may be an offline device. */
  cp_device_handle_t device;
  uint32_t kernel_count;
  const cp_tune_kernel_t* kernels;

  /* Loads each code afresh, even if the same is loaded already: speed differs from one copy to the next. */
  cp_result_t (*load)(void* data, uint32_t count, cp_tune_code_t* codes);
  /* Gives one sample of the work's seconds for each handle, taken in this order; a handle may come several
   * times. With `cold`, each run starts with none of its data in the device's cache. That is only asked
   * without CP_TUNE_AMONG_NEIGHBOURS. */
  cp_result_t (*time)(void* data, uint32_t count, void* const* handles, bool cold, double* seconds);
  /* Optional. Called once for each code that a successful `load` left as TIMED, also if the search fails. */
  void (*unload)(void* data, void* handle);
  /* Optional. */
  cp_result_t (*progress)(void* data, const cp_tune_progress_t* progress);
  void* data;

  /* As in cp_tune_desc_t. */
  uint32_t choice_count;
  const char* const* choices;
  double min_gain;
  double max_seconds;
  cp_tune_flags_t flags;
} cp_tune_work_t;

/* One combination of policies. */
typedef struct cp_tune_candidate_t {
  /* One a line, as a build takes them. Empty for the default. */
  const char* policies;
  cp_candidate_state_t state;
  /* Of one run; 0 unless it was timed. */
  double seconds;
  /* Over the default, timed in turns with it; 0 unless it was timed. */
  double speedup;
} cp_tune_candidate_t;

/* What the search found. It lives as long as the handle. */
typedef struct cp_tuning_info_t {
  /* The winner's, one a line. Empty if the default was kept. */
  const char* policies;
  /* The same with the target and comments, for CP_POLICY_FILE. */
  const char* policy_file;
  /* The ranking and the verdict, for people. */
  const char* table;
  /* What the proof measured for the winner; 1 if the default was kept. */
  double speedup;
  /* How long the search took, with its builds. */
  double seconds;
  /* The timed ones come first, the fastest first. */
  uint32_t candidate_count;
  const cp_tune_candidate_t* candidates;
} cp_tuning_info_t;

/* A ratio of speeds with its 95% confidence interval. All are 0 if it was not measured. */
typedef struct cp_tune_ratio_t {
  double value;
  double low;
  double high;
} cp_tune_ratio_t;

/* What became of one kernel. */
typedef struct cp_tune_kernel_verdict_t {
  const char* name;
  /* The winner's, as cp_tune_code_t has them. */
  const char* rules;
  /* False if it was too small to matter, time had run out, or `found` was given. */
  bool searched;
  /* The work's gain in this kernel's search, over the kernels before it. It is no proof. */
  double speedup;
} cp_tune_kernel_verdict_t;

/* What the proof measured. It lives as long as the handle. */
typedef struct cp_tuning_verdict_t {
  /* The verdict in a few sentences. */
  const char* text;
  /* Whether the winner's gain was proved. */
  bool proved;
  bool among_neighbours;
  /* The best policies over plain code, also if that proved too little to keep them. */
  cp_tune_ratio_t gain;
  /* Plain code over another copy of it, which shows the noise. */
  cp_tune_ratio_t control;
  /* `gain` from a cold cache. */
  cp_tune_ratio_t cold;
  /* How many times each side was loaded. */
  uint32_t loads;
  /* The lines that the search found and the proof dropped, since they add nothing. */
  const char* dropped;
  /* In the order of cpTuneWork's kernels, or of cpTune's distinct ones. */
  uint32_t kernel_count;
  const cp_tune_kernel_verdict_t* kernels;
} cp_tuning_verdict_t;

/* Searches. Needs CP_FEATURE_VARIANTS and CP_FEATURE_EVENT_TIMING. */
CP_API cp_result_t cpTune(const cp_tune_desc_t* desc, cp_tuning_handle_t* tuning);

/* The same search and proof, for work that the caller loads and times. */
CP_API cp_result_t cpTuneWork(const cp_tune_work_t* work, cp_tuning_handle_t* tuning);

/* Describes the outcome. */
CP_API cp_result_t cpTuningGetInfo(cp_tuning_handle_t tuning, cp_tuning_info_t* info);

/* Describes the proof. */
CP_API cp_result_t cpTuningGetVerdict(cp_tuning_handle_t tuning, cp_tuning_verdict_t* verdict);

/* Frees the outcome. */
CP_API cp_result_t cpTuningRelease(cp_tuning_handle_t tuning);

/* The message of this thread's last failure in the calls above, valid until its next one. */
CP_API cp_result_t cpTuneGetLastError(const char** message);

#ifdef __cplusplus
}
#endif

#endif
