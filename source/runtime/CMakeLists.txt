cp_add_folder(cp_runtime USES cp_build SUBFOLDERS memory program queue transfer)
target_sources(cp_runtime PRIVATE ${CP_GENERATED}/runtime_table.cpp)
add_dependencies(cp_runtime cp_generated)
cp_embed(cp_runtime transfer_source transfer/transfer_kernels.cu)
