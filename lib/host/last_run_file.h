#pragma once

#include "host/last_run.h"

namespace ibx::host {

// Where the last run is kept: in the state folder or, for a user who cannot write there, in XDG_STATE_HOME. Each host
// name and each sysfs root has a file of its own, since a home folder can be shared and a saved tree is another host's.
//
// Of runs at the same time, only the one that holds the lock writes, and none waits for an adapter that hangs another.
// Nothing is lost by that: the counters keep what the others saw.
class LastRunFile {
 public:
  enum class Mode : uint8_t { keep, forget };

  // Call it before sysfs is read. A run that wrote in between would have higher counters, which would pass for a reset.
  static Result<LastRunFile> open(const std::string& sysfs, Mode mode);

  [[nodiscard]] Result<LastRun> read() const;
  [[nodiscard]] Result<> write(const LastRun& run) const;

 private:
  std::string path_;
  Descriptor lock_;                  // none if another run has it
  std::optional<std::string> text_;  // none if there was no file, or it is to be forgotten
};

// Empty without /proc.
std::string read_boot_id();

}  // namespace ibx::host
