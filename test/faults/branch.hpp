// Trying a cold build again for each fault would run its compilers thousands of times. So the process forks
// at each site instead: the branch has the fault, and the trunk goes on without it. A branch has only
// the thread that forked, so the others must be idle.
#pragma once

#include <string>

namespace faults {

inline constexpr unsigned hang_seconds = 240;

// Holds the disk cache and the temporary files. What a branch does there is undone.
void set_working_folder(const std::string& path);

// Returns true in the branch, and false in the trunk once the branch has ended, with its wait status.
bool branch(int& status);
bool in_branch();

}  // namespace faults
