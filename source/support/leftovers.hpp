// Finds the temporary files and folders of this process, for a program that must end in the middle of its
// work.
#pragma once

#include <string>

namespace cp {

// Removes this process's TemporaryFolders, whichever of libcp's libraries made them.
void remove_own_temporary_folders();

// Removes this process's PendingFiles from a folder.
void remove_own_pending_files(const std::string& folder);

}  // namespace cp
