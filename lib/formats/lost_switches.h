// Guards against overwriting a saved file with a result that lacks switches. The file may be the only record of how the
// fabric should be.
#pragma once

#include "formats/file_kind.h"
#include "model/snapshot.h"

namespace ibx {

// What a command is about to save.
struct NewResult {
  FileKind kind;
  std::string_view content;
  std::span<const Snapshot> fabrics;  // from which the content was made
  bool missed_a_port = false;         // a local port that may lead to a fabric was not used
  bool ports_were_named = false;      // with --via, so only these fabrics were meant
};

// Words for the switches or fabrics that an old file of the same kind has, and that the new result lacks because
// something did not answer: "the new result lacks 2 switches that it has". None if it lacks only hosts, or only what
// is behind links that are down.
std::optional<std::string> describe_loss(std::string_view old_content, const NewResult& result);

}  // namespace ibx
