# CP_OFFLINE_TARGETS is one target of each adapter that builds with no hardware, parted by commas.
set(CP_OFFLINE_TARGETS host)
foreach(pair cuda:sm_90 hip:gfx942 level_zero:pvc)
  string(REPLACE ":" ";" pair ${pair})
  list(POP_FRONT pair adapter)
  if(TARGET cp_adapter_${adapter})
    string(APPEND CP_OFFLINE_TARGETS ,${pair})
  endif()
endforeach()
