// What runs in place of the driver's functions. Each takes the driver's own parameters after the Call.
#pragma once

#include "frontends/preload/driver.hpp"

namespace cp::preload::hooks {

// images.cpp
CUresult load_module(const Call&, CUmodule*, const void*);
CUresult load_module_ex(const Call&, CUmodule*, const void*, unsigned, CUjit_option*, void**);
CUresult load_module_file(const Call&, CUmodule*, const char*);
CUresult load_library(const Call&, CUlibrary*, const void*, CUjit_option*, void**, unsigned, CUlibraryOption*,
                      void**, unsigned);
CUresult load_library_file(const Call&, CUlibrary*, const char*, CUjit_option*, void**, unsigned,
                           CUlibraryOption*, void**, unsigned);

// kernels.cpp
CUresult get_library_module(const Call&, CUmodule*, CUlibrary);
CUresult get_kernel_function(const Call&, CUfunction*, CUkernel);
CUresult unload(const Call&, void*);
CUresult set_function_attribute(const Call&, void*, CUfunction_attribute, int);
CUresult set_function_config(const Call&, void*, int);
CUresult set_kernel_attribute(const Call&, CUfunction_attribute, int, void*, CUdevice);
CUresult set_kernel_config(const Call&, void*, CUfunc_cache, CUdevice);
CUresult get_function_attribute(const Call&, int*, CUfunction_attribute, void*);
CUresult get_kernel_attribute(const Call&, int*, CUfunction_attribute, void*, CUdevice);

// launches.cpp. The hooks for launches themselves are in launches.hpp.
CUresult destroy_context(const Call&, CUcontext);
CUresult release_context(const Call&, CUdevice);

// graph_nodes.cpp. Each of these types has a kernel node's parameters.
using NodeV1 = CUDA_KERNEL_NODE_PARAMS_v1;
using NodeV2 = CUDA_KERNEL_NODE_PARAMS_v2;
using AnyNode = CUgraphNodeParams;
template <class Node>
CUresult add_node(const Call&, CUgraphNode*, CUgraph, const CUgraphNode*, size_t, Node*);
CUresult add_node_with_edges(const Call&, CUgraphNode*, CUgraph, const CUgraphNode*, const void*, size_t,
                             AnyNode*);
template <class Node>
CUresult get_node(const Call&, CUgraphNode, Node*);
template <class Node>
CUresult set_node(const Call&, CUgraphNode, Node*);
template <class Node>
CUresult set_executable_node(const Call&, CUgraphExec, CUgraphNode, Node*);

// graph_turns.cpp
CUresult instantiate(const Call&, CUgraphExec*, CUgraph, uint64_t);
CUresult instantiate_with_log(const Call&, CUgraphExec*, CUgraph, CUgraphNode*, char*, size_t);
CUresult update_executable(const Call&, CUgraphExec, CUgraph, void*);
CUresult update_executable_v1(const Call&, CUgraphExec, CUgraph, void*, void*);
CUresult launch_graph(const Call&, CUgraphExec, CUstream);
CUresult destroy_executable(const Call&, CUgraphExec);
CUresult destroy_graph(const Call&, CUgraph);
CUresult destroy_node(const Call&, CUgraphNode);

}  // namespace cp::preload::hooks
