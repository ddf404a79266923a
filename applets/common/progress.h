#pragma once

#include <csignal>

#include "applets/common/applet.h"

namespace ibx::applets {

// Shows a line of progress on stderr, if that is a terminal and the work takes over a second. The line rewrites itself,
// and is wiped at the end and before a Context::report().
//
// SIGALRM draws it, so it also moves during work that does not run the event loop. A Progress may be made while another
// lives: the inner one's text is shown meanwhile, and the seconds go on counting.
class Progress {
 public:
  // `work` is such as "Reading the file".
  Progress(const Context& context, std::string_view work);
  // `status` is asked from the event loop, a few times a second.
  Progress(const Context& context, std::function<std::string()> status);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // Clears the line, if there is one, until it is next drawn.
  static void wipe();

 private:
  void refresh();

  std::function<std::string()> status_;
  Timer refresh_;
  bool is_shown_;
  Progress* outer_ = nullptr;
  struct sigaction earlier_action_ {};
};

// Runs the loop for the time between two looks at a fabric.
void wait_for_interval(const Context& context, Duration interval);

}  // namespace ibx::applets
