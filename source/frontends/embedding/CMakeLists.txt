add_library(cp_embedding INTERFACE)
cp_show_headers(cp_embedding INTERFACE .)
