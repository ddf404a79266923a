#include "applets/acmd/log_file.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <climits>
#include <ctime>

#include "base/text.h"

namespace ibx::applets::acmd {
namespace {

std::string utc_time() {
  const time_t now = time(nullptr);
  tm parts{};
  gmtime_r(&now, &parts);
  return fmt::format("{}-{:02}-{:02}T{:02}:{:02}:{:02}Z", parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday,
                     parts.tm_hour, parts.tm_min, parts.tm_sec);
}

}  // namespace

Result<> LogFile::open(const std::string& place) {
  Descriptor file;
  if (to_lower(place) != "stderr") {
    file = Descriptor(to_lower(place) == "stdout"
                          ? dup(STDOUT_FILENO)
                          : ::open(place.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_CLOEXEC, 0644));
    if (!file) return fail_errno(fmt::format("cannot open the log {}", place));
  }
  file_ = std::move(file);
  return {};
}

void LogFile::write(std::string_view message) {
  if (lost_lines_ > 0 && write_line(fmt::format("the log was full: {} lost", count_of(lost_lines_, "line")))) {
    lost_lines_ = 0;
  }
  if (lost_lines_ > 0 || !write_line(message)) ++lost_lines_;
}

// Must not block, and cannot set O_NONBLOCK on stderr, which other programs share. So it polls first, and writes at
// most PIPE_BUF bytes, which a writable pipe always accepts.
bool LogFile::write_line(std::string_view message) const {
  std::string line = fmt::format("{}: {}", file_ ? utc_time() : context_.program, without_controls(message));
  line.resize(std::min<size_t>(line.size(), PIPE_BUF - 1));
  line += '\n';
  pollfd log{file_ ? file_.get() : STDERR_FILENO, POLLOUT, 0};
  return poll(&log, 1, 0) == 1 && (log.revents & POLLOUT) != 0 && ::write(log.fd, line.data(), line.size()) > 0;
}

}  // namespace ibx::applets::acmd
