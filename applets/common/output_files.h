#pragma once

#include "applets/common/fabric_source.h"
#include "base/file_pieces.h"
#include "formats/file_kind.h"

namespace ibx::applets {

// Saves a command's results, and has its --force. Without that, these files stay as they are: an input of the command,
// a file of another kind, and one with a switch or a fabric that the new result lacks because something did not answer.
// The result is then saved beside the file, and the call fails.
class OutputFiles {
 public:
  // The source must outlive this.
  explicit OutputFiles(const FabricSource& source) : source_(source) {}

  void declare(CommandLine& line);
  // For a file that the command reads beside that of --from.
  void add_input(const std::string& path) { inputs_.push_back(path); }

  // For a record of these fabrics.
  Result<> save(const Context& context, const std::string& path, FileKind kind, std::string_view content,
                std::span<const Snapshot> fabrics) const;
  // For a report that must be current even when a fabric is out of reach, such as metrics.
  Result<> save(const std::string& path, FileKind kind, const NextPiece& next) const;

 private:
  [[nodiscard]] bool is_input(const std::string& path) const;
  [[nodiscard]] bool were_ports_named() const;
  [[nodiscard]] Result<> check_kind(const std::string& path, FileKind kind) const;
  [[nodiscard]] Failed save_beside(const std::string& path, std::string_view why, const NextPiece& next) const;

  const FabricSource& source_;
  std::vector<std::string> inputs_;
  bool force_ = false;
};

}  // namespace ibx::applets
