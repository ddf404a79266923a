#pragma once

#include "applets/common/applet.h"
#include "base/file.h"

namespace ibx::applets::acmd {

// Where the daemon's messages go. At first that is stderr.
class LogFile {
 public:
  explicit LogFile(const Context& context) : context_(context) {}

  // `place` is a path, "stdout" or "stderr". After a failure the old place stays in use.
  Result<> open(const std::string& place);
  // A line that cannot be written at once is lost, and counted: a full disk or pipe must not stop the service.
  void write(std::string_view message);

 private:
  [[nodiscard]] bool write_line(std::string_view message) const;

  const Context& context_;
  Descriptor file_;
  size_t lost_lines_ = 0;
};

}  // namespace ibx::applets::acmd
