title: The disk cache
order: 12
doc: Builds are kept in CP_CACHE_DIR, keyed by a hash of everything that can change their output.

structs:
  - name: cp_cache_info_t
    kind: record
    doc: The cache's state.
    fields:
      - const char* path: Empty if the cache is off. Valid until this thread asks again.
      - uint64_t entries
      - uint64_t bytes
      - uint64_t limit_bytes

functions:
  - name: cpCacheGetInfo
    id: 85
    by: loader
    doc: Where the cache is, and how full.
    params:
      - cp_cache_info_t* info [out]

  - name: cpCacheClear
    id: 86
    by: loader
    doc: Removes every entry, and no other file of the folder.
    params: []
