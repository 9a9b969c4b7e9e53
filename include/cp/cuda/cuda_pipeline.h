// The primitives for asynchronous copies to shared memory.
#pragma once
#include "cuda_pipeline_primitives.h"
