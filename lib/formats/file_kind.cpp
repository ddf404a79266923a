#include "formats/file_kind.h"

#include <algorithm>
#include <array>

#include "base/gzip.h"
#include "base/lines.h"
#include "base/text.h"
#include "formats/importers/text_format.h"
#include "formats/stock/cache.h"

namespace ibx {
namespace {

struct KindMark {
  FileKind kind;
  std::string_view start;  // of the first line that is neither blank nor a comment, in lower case
  std::string_view also;   // anywhere
};

constexpr KindMark kind_marks[] = {
    {FileKind::node_list, "ca\t : 0x", " devid "},
    {FileKind::node_list, "switch\t : 0x", " devid "},
    {FileKind::node_list, "router\t : 0x", " devid "},
    {FileKind::json, "{", "\"origin\""},
    {FileKind::dot, "graph \"", "InfiniBand fabric"},
    {FileKind::slurm, "switchname=", ""},
    {FileKind::plan, "switch,port,node,port,rate,note", ""},
    {FileKind::metrics, "infiniband_", ""},
    {FileKind::page, "<!doctype html>", "content=\"ibx report\""},
};

// A diff looks like a topology, except that some of its lines begin with "< " or "> ".
bool is_marked_by_diff(std::string_view line) {
  if (!line.starts_with("< ") && !line.starts_with("> ")) return false;
  line.remove_prefix(2);
  return std::ranges::any_of(std::array{"[", "vendid=", "numports", "Switch\t", "Ca\t", "Rt\t"},
                             [line](const char* start) { return line.starts_with(start); });
}

std::optional<FileKind> kind_of_text(std::string_view text) {
  text = without_byte_order_mark(text);
  const std::vector<std::string_view> lines = split(text, '\n');
  const auto first =
      std::ranges::find_if(lines, [](std::string_view line) { return !trim(line).empty() && trim(line)[0] != '#'; });
  if (first == lines.end()) return std::nullopt;
  const std::string line = to_lower(trim(*first));
  for (const KindMark& mark : kind_marks) {
    if (line.starts_with(mark.start) && text.find(mark.also) != std::string_view::npos) return mark.kind;
  }
  if (std::ranges::any_of(lines, is_marked_by_diff)) return FileKind::diff;
  const std::optional<Source> source = recognize_text(text, {}).value_or(std::nullopt);
  if (source == Source::topology_text) return FileKind::topology;
  return source == Source::port_list ? std::optional(FileKind::port_list) : std::nullopt;
}

}  // namespace

std::optional<FileKind> kind_of_file(std::string_view beginning) {
  constexpr std::string_view snapshot_start = "ibx snapshot";
  if (looks_like_gzip(beginning)) {
    const bool is_snapshot = GzipReader(beginning).read(snapshot_start.size()).value_or("") == snapshot_start;
    return is_snapshot ? std::optional(FileKind::snapshot) : std::nullopt;
  }
  return looks_like_cache(beginning) ? FileKind::cache : kind_of_text(beginning);
}

std::string_view to_string(FileKind kind) {
  constexpr std::array<std::string_view, 12> names{"a snapshot",
                                                   "a cache",
                                                   "a topology",
                                                   "a list of ports",
                                                   "a list of nodes",
                                                   "a list of differences",
                                                   "a topology in JSON",
                                                   "a picture of a fabric",
                                                   "Slurm's tree of switches",
                                                   "a plan that ibx wrote",
                                                   "a file of InfiniBand metrics",
                                                   "a page that ibx wrote"};
  return names[raw(kind)];
}

}  // namespace ibx
