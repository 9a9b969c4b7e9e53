// The API's calls on variables.
#include "frontends/runtime/operation.hpp"

using namespace cp::runtime_api;

namespace {

char* place_in(const void* host_address, size_t offset, size_t size) {
  const Symbol symbol = symbol_at(host_address, current_device());
  require(offset <= symbol.size && size <= symbol.size - offset);
  return symbol.address + offset;
}

void copy_to_symbol(const void* symbol, const void* from, size_t size, size_t offset, cudaMemcpyKind kind,
                    cudaStream_t handle, bool wait) {
  require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyDeviceToHost, cudaErrorInvalidMemcpyDirection);
  copy(copy_of(place_in(symbol, offset, size), from, size, kind), handle, wait, VariableSide::to);
}

void copy_from_symbol(void* to, const void* symbol, size_t size, size_t offset, cudaMemcpyKind kind,
                      cudaStream_t handle, bool wait) {
  require(kind != cudaMemcpyHostToHost && kind != cudaMemcpyHostToDevice, cudaErrorInvalidMemcpyDirection);
  copy(copy_of(to, place_in(symbol, offset, size), size, kind), handle, wait, VariableSide::from);
}

}  // namespace

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return answer([&] { at(pointer) = symbol_at(symbol, current_device()).address; });
}

cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return answer([&] { at(size) = symbol_at(symbol, current_device()).size; });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t size, size_t offset,
                               cudaMemcpyKind kind) {
  return answer([&] { copy_to_symbol(symbol, from, size, offset, kind, nullptr, true); });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t size, size_t offset,
                                 cudaMemcpyKind kind) {
  return answer([&] { copy_from_symbol(to, symbol, size, offset, kind, nullptr, true); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t size, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return answer([&] { copy_to_symbol(symbol, from, size, offset, kind, stream, false); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t size, size_t offset,
                                      cudaMemcpyKind kind, cudaStream_t stream) {
  return answer([&] { copy_from_symbol(to, symbol, size, offset, kind, stream, false); });
}
