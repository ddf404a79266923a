#pragma once

#include "applets/common/fabric_source.h"
#include "base/file_pieces.h"
#include "formats/file_kind.h"

namespace ibx::applets {

// Saves a command's results, and declares --force. Without --force it does not replace an input of the command, a file
// of another kind, or a file with a switch or fabric that is silent now. It then saves the result beside the file, and
// fails.
class OutputFiles {
 public:
  // The source must outlive this.
  explicit OutputFiles(const FabricSource& source) : source_(source) {}

  void declare(CommandLine& line);
  // Protects a further input. The file of --from is always protected.
  void add_input(const std::string& path) { inputs_.push_back(path); }

  // For a file that describes these fabrics, such as a snapshot or a topology.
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
