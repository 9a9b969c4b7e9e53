/* The tuner, libcp_tune: it searches the operand policies of a kernel, or of a sequence of kernels, for the
 * fastest. Trials run in scratch programs and leave the caller's data as it was. docs/tuning.md has more. */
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
  /* Try every combination of choices, however long it takes. */
  CP_TUNE_EXHAUSTIVE = 0x1,
  /* The work may run again on its own output. Timed runs then follow each other with no reset between. */
  CP_TUNE_REPEATABLE = 0x2
};

/* What became of a candidate. */
typedef enum cp_candidate_state_t {
  /* It gave the right outputs, and was timed. */
  CP_CANDIDATE_STATE_TIMED = 0,
  /* Its code equals another's. */
  CP_CANDIDATE_STATE_DUPLICATE = 1,
  /* Its outputs differ from the unmodified run's. */
  CP_CANDIDATE_STATE_WRONG = 2,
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
  /* An extension, or NULL. */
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
   * keep and bypass_l1. */
  uint32_t choice_count;
  const char* const* choices;
  /* The least gain that is worth a policy. 0 means 0.01, one percent. */
  double min_gain;
  /* No new candidates are tried after this long. 0 means 6 seconds for each distinct kernel. */
  double max_seconds;
  cp_tune_flags_t flags;
} cp_tune_desc_t;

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
  /* The winner's, in a fresh round; 1 if the default was kept. */
  double speedup;
  /* How long the search took, with its builds. */
  double seconds;
  /* The timed ones come first, the fastest first. */
  uint32_t candidate_count;
  const cp_tune_candidate_t* candidates;
} cp_tuning_info_t;

/* Searches. Needs CP_FEATURE_VARIANTS and CP_FEATURE_EVENT_TIMING. */
CP_API cp_result_t cpTune(const cp_tune_desc_t* desc, cp_tuning_handle_t* tuning);

/* Describes the outcome. */
CP_API cp_result_t cpTuningGetInfo(cp_tuning_handle_t tuning, cp_tuning_info_t* info);

/* Frees the outcome. */
CP_API cp_result_t cpTuningRelease(cp_tuning_handle_t tuning);

/* The message of this thread's last failure in the calls above, valid until its next one. */
CP_API cp_result_t cpTuneGetLastError(const char** message);

#ifdef __cplusplus
}
#endif

#endif
