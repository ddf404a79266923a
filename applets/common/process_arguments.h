// The process's own command line, which every user of the host can read in /proc.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ibx::applets {

// Copies the words after the program's name, and remembers where the originals are.
std::vector<std::string> take_process_arguments(int argc, char** argv);
// Overwrites a secret in the originals, be it a word of its own or the end of an option such as -y5 or --m_key=5.
void erase_from_process_arguments(std::string_view secret);

}  // namespace ibx::applets
