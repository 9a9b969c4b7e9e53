# The syntax stands alone, so that the loader can check a policy file without carrying any lowering.
cp_add_folder(cp_policy_syntax USES cp_support)
