cp_add_adapter(host USES cp_target_cpu)
