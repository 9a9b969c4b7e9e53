/* Removes the macros of begin.h, and the prefix. */
#undef __CP
#undef __CP_CALL
#undef __CP_NEW_NODE
#undef __CP_OR
#undef __CP_PTDS
#undef __CP_PTSZ
