#include "applets/common/process_arguments.h"

#include <algorithm>
#include <span>

namespace ibx::applets {
namespace {

std::span<char*> original_arguments;

}  // namespace

std::vector<std::string> take_process_arguments(int argc, char** argv) {
  original_arguments = {argv + std::min(argc, 1), argv + argc};
  return {original_arguments.begin(), original_arguments.end()};
}

void erase_from_process_arguments(std::string_view secret) {
  for (char* const argument : original_arguments) {
    const std::string_view word = argument;
    if (word == secret || (word.starts_with('-') && word.ends_with(secret))) {
      std::fill_n(argument + (word.size() - secret.size()), secret.size(), 'x');
    }
  }
}

}  // namespace ibx::applets
