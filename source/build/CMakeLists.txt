find_library(CP_MD_LIBRARY md REQUIRED)
cp_add_folder(cp_build USES cp_api cp_embedding cp_policy ${CP_MD_LIBRARY})
