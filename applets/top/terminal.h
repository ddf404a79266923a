#pragma once

#include <termios.h>

#include "base/event_loop.h"
#include "base/output.h"
#include "top/screen.h"

namespace ibx::applets::top {

// Puts the terminal on stdout into full-screen mode. Its settings are restored on destruction, and while the process is
// suspended by Ctrl-Z.
class FullScreenTerminal {
 public:
  struct Events {
    std::function<void(ibx::top::Key)> key;
    std::function<void()> needs_drawing;  // after keys, a resize or a suspension
    std::function<void()> gone;           // it was closed, or sent SIGQUIT
  };

  // Whether `out` is a terminal that can place its cursor.
  static bool is_usable(const Output& out);

  FullScreenTerminal(EventLoop& loop, Output& out, Events events);
  FullScreenTerminal(const FullScreenTerminal&) = delete;
  FullScreenTerminal& operator=(const FullScreenTerminal&) = delete;
  ~FullScreenTerminal() { give_back(); }

  [[nodiscard]] static ibx::top::ScreenSize size();
  void draw(std::span<const StyledText> lines);

 private:
  void pass_keys_at_once() const;
  void take_over();
  void give_back();
  void read_keys();
  void on_signal(int signal);

  Output& out_;
  Events events_;
  bool with_colour_;
  termios original_{};
  std::unique_ptr<Task> signals_, keyboard_;
};

}  // namespace ibx::applets::top
