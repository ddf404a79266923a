#include "base/output.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

namespace ibx {
namespace {

constexpr size_t output_buffer_size = 65536;

}  // namespace

void Output::write(std::string_view text) {
  buffer_ += text;
  if (buffer_.size() > output_buffer_size) drain();
}

void Output::vprint(fmt::string_view format, fmt::format_args args) {
  // Appending to the large buffer directly would have fmt zero its spare capacity on every call.
  fmt::memory_buffer text;
  fmt::vformat_to(fmt::appender(text), format, args);
  write({text.data(), text.size()});
}

void Output::drain() {
  if (fd_ < 0) return;
  for (std::string_view rest = buffer_; !rest.empty() && first_errno_ == 0;) {
    const ssize_t written = ::write(fd_, rest.data(), rest.size());
    if (written >= 0) {
      rest.remove_prefix(static_cast<size_t>(written));
    } else if (errno == EAGAIN) {  // a terminal shares its non-blocking mode with stdin
      pollfd writable{fd_, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      first_errno_ = errno;
    }
  }
  buffer_.clear();
}

Result<> Output::flush() {
  drain();
  if (first_errno_ != 0) return fail("cannot write the output: {}", std::strerror(first_errno_));
  return {};
}

bool Output::is_terminal() const { return fd_ >= 0 && isatty(fd_) != 0; }

}  // namespace ibx
