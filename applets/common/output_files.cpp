#include "applets/common/output_files.h"

#include <algorithm>
#include <filesystem>

#include "formats/importers/topology_reader.h"
#include "formats/lost_switches.h"

namespace ibx::applets {
namespace {

// A suffix that no other program uses, so that node_exporter, for one, does not read the file.
constexpr std::string_view suffix_of_refused_result = ".ibxnew";

}  // namespace

void OutputFiles::declare(CommandLine& line) {
  line.flag("--force", "Replace a file even if it is the input, of another kind, or more complete", force_);
}

Result<> OutputFiles::save(const Context& context, const std::string& path, FileKind kind, std::string_view content,
                           std::span<const Snapshot> fabrics) const {
  if (force_ || !holds_data(path)) return replace_file(path, content);
  const auto refuse = [&](std::string_view why) {
    return save_beside(path, why, [&content] { return std::exchange(content, {}); });
  };
  if (const Result<> fits = check_kind(path, kind); !fits) return refuse(fits.error().message);
  const Result<std::string> old = read_file(path, max_topology_file_size);
  if (!old) return refuse(old.error().message);
  const auto loss = describe_loss(*old, {kind, content, fabrics, context.missed_a_port, were_ports_named()});
  return loss ? refuse(*loss) : replace_file(path, content);
}

Result<> OutputFiles::save(const std::string& path, FileKind kind, const NextPiece& next) const {
  const Result<> fits = force_ || !holds_data(path) ? Result<>() : check_kind(path, kind);
  return fits ? replace_file_in_pieces(path, next) : save_beside(path, fits.error().message, next);
}

bool OutputFiles::is_input(const std::string& path) const {
  const auto is_same = [&path](const std::string& input) {
    std::error_code absent;
    return std::filesystem::equivalent(path, input == "-" ? "/dev/stdin" : input, absent);
  };
  return is_same(source_.file()) || std::ranges::any_of(inputs_, is_same);
}

bool OutputFiles::were_ports_named() const {
  const std::vector<std::string> vias = source_.ports().named_ports();
  return !source_.is_live() || (!vias.empty() && std::ranges::count(vias, "all") == 0);
}

Result<> OutputFiles::check_kind(const std::string& path, FileKind kind) const {
  if (is_input(path)) return fail("it is this command's input");
  const std::optional<FileKind> found = kind_of_file(IBX_TRY(read_beginning(path, file_kind_sample_size)));
  if (!found) return fail("it is not {}", to_string(kind));
  if (found != kind) return fail("it is {}, not {}", to_string(*found), to_string(kind));
  return {};
}

Failed OutputFiles::save_beside(const std::string& path, std::string_view why, const NextPiece& next) const {
  std::string beside = path;
  do {
    beside += suffix_of_refused_result;
  } while (is_input(beside));
  const Result<> saved = replace_file_in_pieces(beside, next, permissions_of(path));
  return fail("{} is left as it was, because {}; {}; --force replaces it", path, why,
              saved ? "the new result is in " + beside : saved.error().message);
}

}  // namespace ibx::applets
