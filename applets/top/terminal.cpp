#include "applets/top/terminal.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

namespace ibx::applets::top {
namespace {

// The alternate screen, no cursor and no wrapping; and the reverse.
constexpr std::string_view enter_sequence = "\x1b[?1049h\x1b[?25l\x1b[?7l";
constexpr std::string_view leave_sequence = "\x1b[?7h\x1b[?25h\x1b[?1049l";

}  // namespace

bool FullScreenTerminal::is_usable(const Output& out) {
  const char* const type = std::getenv("TERM");
  return out.is_terminal() && (type == nullptr || std::string_view(type) != "dumb");
}

FullScreenTerminal::FullScreenTerminal(EventLoop& loop, Output& out, Events events)
    : out_(out), events_(std::move(events)), with_colour_(takes_colour(out)) {
  signals_ =
      loop.watch_signals({SIGWINCH, SIGTSTP, SIGCONT, SIGHUP, SIGQUIT}, [this](int signal) { on_signal(signal); });
  if (isatty(STDIN_FILENO) != 0) {
    // Asio sets O_NONBLOCK on a descriptor that it watches. The shell shares stdin, so the flags are put back.
    const int flags = fcntl(STDIN_FILENO, F_GETFL);
    keyboard_ = loop.watch_readable(STDIN_FILENO, [this] { read_keys(); });
    fcntl(STDIN_FILENO, F_SETFL, flags);
  }
  tcgetattr(STDOUT_FILENO, &original_);
  take_over();
}

void FullScreenTerminal::pass_keys_at_once() const {
  termios keywise = original_;
  keywise.c_lflag &= ~static_cast<tcflag_t>(ICANON | ECHO);
  keywise.c_cc[VMIN] = 0;  // so that a read never waits
  keywise.c_cc[VTIME] = 0;
  tcsetattr(STDOUT_FILENO, TCSANOW, &keywise);
}

void FullScreenTerminal::take_over() {
  pass_keys_at_once();
  out_.write(enter_sequence);
}

void FullScreenTerminal::give_back() {
  // A console with no alternate screen keeps the picture, so the prompt gets a clean last line.
  out_.print("\x1b[{};1H\x1b[K{}", size().rows, leave_sequence);
  (void)out_.flush();  // a failure stays with `out_`, whose owner reports it
  tcsetattr(STDOUT_FILENO, TCSANOW, &original_);
}

ibx::top::ScreenSize FullScreenTerminal::size() {
  winsize window{};
  ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
  if (window.ws_col == 0 || window.ws_row == 0) return {};  // a serial console
  return {window.ws_col, window.ws_row};
}

void FullScreenTerminal::draw(std::span<const StyledText> lines) {
  const size_t columns = size().columns;
  for (size_t row = 0; row < lines.size(); ++row) {
    // A line that fills the width is not followed by "erase to end of line", which would erase its last character.
    out_.print("\x1b[{};1H{}{}", row + 1, lines[row].styled(with_colour_),
               lines[row].width() < columns ? "\x1b[K" : "");
  }
  if (!out_.flush()) events_.gone();
}

void FullScreenTerminal::read_keys() {
  std::array<char, 1024> typed{};
  const ssize_t count = read(STDIN_FILENO, typed.data(), typed.size());
  if (count <= 0) {
    if (isatty(STDIN_FILENO) == 0) events_.gone();
    return;
  }
  for (const ibx::top::Key key : ibx::top::parse_keys({typed.data(), static_cast<size_t>(count)})) events_.key(key);
  events_.needs_drawing();
}

void FullScreenTerminal::on_signal(int signal) {
  if (signal == SIGHUP || signal == SIGQUIT) return events_.gone();
  if (signal == SIGTSTP) {
    give_back();
    raise(SIGSTOP);
    take_over();
  }
  if (signal == SIGCONT) pass_keys_at_once();  // a shell puts its own settings back when a job stops
  events_.needs_drawing();
}

}  // namespace ibx::applets::top
