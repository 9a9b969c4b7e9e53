// The class behind each kind of handle, for the generated dispatch table.
#pragma once

#include "runtime/program/kernel.hpp"
#include "runtime/program/variable.hpp"
#include "runtime/queue/event.hpp"
#include "runtime/queue/graph.hpp"
