#include "applets/acmd/log_file.h"

#include <fcntl.h>
#include <unistd.h>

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
                          : ::open(place.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644));
    if (!file) return fail_errno(fmt::format("cannot open the log {}", place));
  }
  file_ = std::move(file);
  return {};
}

void LogFile::write(std::string_view message) const {
  const std::string line = fmt::format("{}: {}\n", file_ ? utc_time() : context_.program, without_controls(message));
  std::ignore = ::write(file_ ? file_.get() : STDERR_FILENO, line.data(), line.size());
}

}  // namespace ibx::applets::acmd
